"""What all of the harness's methods share: a project, its history, and a session."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tfmatrix.api.listener import Interrupted, Listener
from tfmatrix.data import is_offline
from tfmatrix.errors import Fatal
from tfmatrix.execution.settings import Settings
from tfmatrix.history import History, Recording, RunKind
from tfmatrix.history.modules import CheckedModule
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import find_root, history_root
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import Result
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.text import listed

if TYPE_CHECKING:
    from tfmatrix.execution.session import Session


class HarnessBase:
    """Opens each of its parts when it is first needed, and closes them at the end of the outermost `with`."""

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        runtime: str | None = None,
        jobs: int | None = None,
        direct: bool = False,
        strict: bool = False,
        keep: bool = False,
        listener: Listener | None = None,
    ) -> None:
        """`root` is any folder in a project, by default the working folder. Most methods need no project."""
        start = Path(root or Path.cwd()).resolve()
        self.root = find_root(start) or start
        runtime = runtime or os.environ.get("TFMATRIX_RUNTIME") or "auto"
        self.settings = Settings(
            runtime, jobs, direct, strict, history_root(self.root) / ".tfmatrix/kept" if keep else None
        )
        self.listener = listener or Listener()
        self._open = ExitStack()
        self._depth = 0

    def __enter__(self) -> Self:
        self._depth += 1
        return self

    def __exit__(self, *_exception: object) -> None:
        self._depth -= 1
        if not self._depth:
            self.tell_notices()
            for part in ("project", "history", "session"):
                self.__dict__.pop(part, None)
            self._open.close()

    @cached_property
    def project(self) -> Project:
        project = self._open.enter_context(Project(self.root, runtime=self.settings.runtime))
        project.installer.show_download = self.listener.download
        return project

    @cached_property
    def history(self) -> History:
        return self._open.enter_context(
            History(history_root(self.root if self.project.matrix_path else Path.cwd()))
        )

    @cached_property
    def session(self) -> "Session":
        from tfmatrix.execution.spreading import SpreadingSession

        return self._open.enter_context(SpreadingSession(self.project, self.settings))

    @contextmanager
    def recorded(self, command: str, kind: RunKind = "probe") -> Iterator["RecordedRun"]:
        """One run in history. If it is left without `finish`, it shows as interrupted."""
        with self:
            run = RecordedRun(self, command, kind)
            try:
                yield run
            except Fatal as error:
                run.finish(error.status)
                raise
            except KeyboardInterrupt:
                raise Interrupted(run.results) from None

    def tell_notices(self) -> None:
        """Pass on what the project has noticed so far."""
        notices = self.project.notices if "project" in self.__dict__ else []
        while notices:
            self.listener.notice(notices.pop(0))

    def _need_project(self, paths: Sequence[Path] = ()) -> None:
        if Project.root_of(paths or [self.root]) != self.root:
            raise Fatal(
                f"{paths[0]} is not in the project at {self.root}.", "Open a harness on its own project."
            )


class RecordedRun:
    """Runs one command's cells, in as many batches as it takes."""

    def __init__(self, harness: HarnessBase, command: str, kind: RunKind) -> None:
        self.results: list[Result] = []  # all that it has stored
        self._harness = harness
        self._command = command
        self._kind = kind
        self._recording: Recording | None = None

    def __call__(self, cells: Sequence[Cell]) -> list[Result]:
        """Run cells into history. The results are in the order of the cells."""
        return self._run(cells, record=True)

    def observe(self, cells: Sequence[Cell]) -> list[Result]:
        """The same, but nothing is stored."""
        return self._run(cells, record=False)

    def begin(
        self, ids: Sequence[str], shard: tuple[int, int] | None = None, *, whole: bool = False
    ) -> Recording:
        """Tell history what the run means to do, so that an interrupted one shows what is missing."""
        if self._recording is None:
            history = self._harness.history
            self._recording = history.start_run(self._command, ids, shard, kind=self._kind, whole=whole)
        return self._recording

    def add_module(self, module: CheckedModule) -> None:
        self.begin([]).add_module(module)

    def finish(self, status: int) -> None:
        if self._recording:
            self._recording.finish(status)

    def _run(self, cells: Sequence[Cell], *, record: bool) -> list[Result]:
        if not cells:
            return []
        self._harness.tell_notices()
        session, results = self._harness.session, {}
        recording = self.begin([cell.id for cell in cells]) if record else None
        if self._kind != "matrix":  # there, the user has named the versions
            self._announce_downloads(cells)
        with self._harness.listener.cells(len(cells)) as count:
            for position, result in session.run(cells):
                if recording:
                    recording.add(result)
                    self.results.append(result)
                results[position] = result
                count(result)
        return [results[position] for position in range(len(cells))]

    def _announce_downloads(self, cells: Sequence[Cell]) -> None:
        store, notice = self._harness.project.store, self._harness.listener.notice
        needed = self._harness.session.needed_builds(cells)
        absent = [build for build in needed if build.sha256 and not store.program(build.sha256)]
        engines = [build for build in absent if build.name in ENGINES]
        if len(engines) > 1:
            notice(f"About to download {len(engines)} engines, about 100 MB each unpacked.")
        if large := [build for build in absent if build not in engines and not is_offline(build.name)]:
            notice(f"About to download {listed(map(str, large))}: up to about 1 GB each unpacked.")
