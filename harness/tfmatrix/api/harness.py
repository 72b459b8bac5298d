"""`Harness`: everything that the command line does, as methods that return data and print nothing.

Each method turns its keywords into a `Request`, and loads its command's code only when it is called.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack, get_args

from tfmatrix.api.listener import Interrupted, Listener
from tfmatrix.arguments import (
    FolderArguments,
    InputArguments,
    ModuleArguments,
    PathLike,
    Paths,
    Settings,
    Texts,
    VersionArguments,
    as_paths,
    as_texts,
)
from tfmatrix.errors import Fatal
from tfmatrix.execution.concurrency import cells_of_shard, parse_shard
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import find_root, history_root
from tfmatrix.matrix.filter import Narrowing
from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.results import Exit
from tfmatrix.spec.check import Requirement
from tfmatrix.store.lock import LOCK_NAME, Lock

if TYPE_CHECKING:
    from tfmatrix.api.isolated_engine import IsolatedEngine
    from tfmatrix.api.runs import RecordedRun, RunReport
    from tfmatrix.api.store import CacheReport, FetchReport, LockReport
    from tfmatrix.authoring.record import Recorded
    from tfmatrix.bisect import Bisection
    from tfmatrix.check.report import CheckReport
    from tfmatrix.diff.comparison import Comparison
    from tfmatrix.doctor import DoctorReport
    from tfmatrix.execution.session import Session
    from tfmatrix.history import History, RunKind
    from tfmatrix.shrink.publishing import Shrunk


class Harness:
    """Runs, checks, compares, bisects, shrinks and records.

    Each call opens and closes what it needs. Within `with Harness() as harness`, calls share it, which is
    quicker. Bad input raises `Fatal`.
    """

    def __init__(
        self,
        root: PathLike | None = None,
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
        kept = history_root(self.root) / ".tfmatrix/kept" if keep else None
        self.settings = Settings(runtime, jobs, direct, strict, kept)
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

    # A project's cases

    def cells(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        ids: Texts = None,
        shard: str | None = None,
        **versions: Unpack[VersionArguments],
    ) -> list[Cell]:
        """The cells of the cases under `paths`, by default all. `keywords` is as pytest's -k."""
        request = Request.of(versions, VersionArguments)
        share = parse_shard(shard) if shard else None
        self._need_project(as_paths(paths))
        with self:
            cells = _selected(self.project, paths, request, Narrowing(keywords, as_texts(ids)))
        return cells_of_shard(cells, *share) if share else cells

    def run(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        ids: Texts = None,
        shard: str | None = None,
        changed: bool = False,
        **versions: Unpack[VersionArguments],
    ) -> "RunReport":
        """Run and judge those cells. With `changed`, leave out the ones that were as expected last time."""
        from tfmatrix.api.runs import RunReport, cells_to_leave_out, reproductions

        with self._recorded("run", "matrix") as run:
            cells = self.cells(paths, keywords=keywords, ids=ids, shard=shard, **versions)
            unchanged = (
                cells_to_leave_out(self.history, cells, strict=self.settings.strict) if changed else set()
            )
            if cells := [cell for cell in cells if cell.id not in unchanged]:
                _ = self.session  # it starts first, so that a runtime which cannot leaves no run in history
            whole = not (paths or keywords or ids or any(versions.values()) or changed)
            share = parse_shard(shard) if shard else None
            recording = run.begin([cell.id for cell in cells], share, whole=whole)
            report = RunReport([done.result for done in run(cells)], len(unchanged) if changed else None)
            recording.add_cases(reproductions(self.project, cells))
            run.finish(report.status)
        return report

    def new(
        self,
        name: str,
        source: PathLike,
        *,
        title: str | None = None,
        issue: str | None = None,
        bad: str | None = None,
        **given: Unpack[FolderArguments],
    ) -> "Recorded":
        """Make the case cases/NAME from a folder, and record what it does.

        `bad` is a release with the bug.
        """
        from tfmatrix.authoring.new import NewCase, new_case

        wanted = NewCase(name, Path(source), Request.of(given), title, issue, bad)
        self._need_project()
        with self._recorded("new") as run:
            recorded = new_case(self.project, wanted, run, self.session)
            self.project.add_pins()
            run.finish(Exit.OK)
        return recorded

    def record(
        self, path: PathLike, *, bad: str | None = None, **versions: Unpack[VersionArguments]
    ) -> list["Recorded"]:
        """Run each case under `path`, and write what it does into its rules."""
        from tfmatrix.authoring.case_text import save
        from tfmatrix.authoring.record import record

        flags, done = Request.of(versions, VersionArguments).versions, []
        self._need_project([Path(path)])
        with self._recorded("record") as run:
            cases = [
                self.project.case(file, flags, judged=False) for file in self.project.case_paths([Path(path)])
            ]
            for case in cases:
                done.append(recorded := record(case, run, bad))
                if recorded.written:
                    save(case.file, recorded.file.text)
            if not flags:
                self.project.add_pins()
            run.finish(Exit.OK)
        return done

    # Any folder

    def bisect(
        self,
        path: PathLike,
        *,
        variant: str | None = None,
        everything: bool = False,
        **given: Unpack[FolderArguments],
    ) -> "Bisection":
        """Find every release at which a case or a folder behaves differently. One version must be a range."""
        from tfmatrix.bisect import bisect_folder, moving_package

        request = Request.of(given)
        moving_package(request.versions)
        switches = [
            flag for flag, is_on in (("--all", everything), ("--direct", self.settings.direct)) if is_on
        ]
        with self._recorded("bisect") as run:
            found = bisect_folder(
                self.project, Path(path), variant, request, run, self.session.marks, switches
            )
            run.finish(found.status)
        return found

    def shrink(
        self,
        path: PathLike,
        out: PathLike,
        *,
        before: str | None = None,
        after: str | None = None,
        variant: str | None = None,
        match: str = "",
        keep: str = "",
        time_limit: float | None = None,
        show_values: bool = False,
        **given: Unpack[FolderArguments],
    ) -> "Shrunk":
        """Write to `out` the least that still fails on one toolchain, or differs between two.

        `before` and `after` are written like terraform=1.5.7,aws=5. `match`, or `keep`, is text of the error
        or the difference to keep, where there are several. After Ctrl-C it returns what it has.
        """
        from tfmatrix.shrink.publishing import check_out
        from tfmatrix.shrink.shrinking import Shrinking, shrink, sides_of

        request = Request.of(given)
        sides = sides_of(request.versions, before, after)
        check_out(Path(out))
        wanted = Shrinking(
            Path(path), Path(out), request, sides, variant, match or keep, time_limit, show_values
        )
        with self:
            if not self.session.runtime.isolates:
                raise Fatal(
                    "shrink runs commands and addresses with parts cut out of them, so it needs isolation.",
                    "Use --runtime sandbox or docker.",
                )
            with self.listener.shrinking() as progress:
                return shrink(wanted, self.project, self.session, progress)

    def check(
        self,
        paths: Paths = None,
        *,
        require: str | None = None,
        quick: bool | None = None,
        examples: bool | None = None,
        tests: bool | None = None,
        alone: bool = False,
        fix: bool = False,
        fresh: bool = False,
        show_values: bool = False,
        **given: Unpack[ModuleArguments],
    ) -> "CheckReport":
        """Find where modules really work, and whether what they declare is true.

        What is left at None is as `check:` in matrix.yaml says. The project's pins hold, but none is added.
        """
        from tfmatrix.check.checking import check_modules
        from tfmatrix.check.discovery import Options
        from tfmatrix.check.documents import for_history
        from tfmatrix.check.fixes import write_fixes
        from tfmatrix.history.unchanged import CachingRunner

        if require not in (None, *get_args(Requirement)):
            raise Fatal(f"--require {require} is not a depth.", "Give validate, plan or test.")
        folders, request = as_paths(paths) or (Path(),), Request.of(given, ModuleArguments)
        chosen = {"require": require, "quick": quick, "examples": examples, "tests": tests}
        with self._recorded("check", "modules") as run:
            overrides = {name: value for name, value in chosen.items() if value is not None}
            settings = self.project.matrix.check.model_copy(update=overrides)
            options = Options(settings, self.root, alone, request.root, fix, show_values)
            setting = f"{self.settings.runtime} {self.settings.direct}"
            runner = CachingRunner(self.history, run.run_unstored, setting, fresh=fresh)
            try:
                report = check_modules(self.project, folders, request, options, runner)
            except KeyboardInterrupt:
                if runner.to_keep:  # the next check goes on from here
                    run.begin([]).add_plans(runner.to_keep)
                raise
            is_whole = len(folders) == 1 and folders[0].is_dir() and False not in (examples, tests)
            narrowed = bool(request.versions or settings.quick or alone or not is_whole)
            if report.modules:
                recording = run.store(report.results)
                recording.add_plans(runner.to_keep)
                for module in report.modules:
                    recording.add_module(for_history(module, narrowed=narrowed))
            run.finish(report.status)
        if fix and report.fixes:
            write_fixes(report.fixes)
            return replace(report, fixed=True)
        return report

    def diff(
        self,
        path: PathLike = ".",
        *,
        before: str = "",
        after: str = "",
        show_values: bool = False,
        **given: Unpack[InputArguments],
    ) -> "Comparison":
        """What a plan does differently after an upgrade. A side is written like rev=main,terraform=1.5.7."""
        from tfmatrix.diff.diffing import diff_module
        from tfmatrix.diff.sides import Side

        request = Request.of(given, InputArguments)
        sides = (Side.parse("--from", before), Side.parse("--to", after))
        with self._recorded("diff") as run:
            found = diff_module(
                self.project, Path(path), sides, request, run.run_unstored, show_values=show_values
            )
            run.store(found.results)
            run.finish(found.status)
        return found

    # Engines for a program's own commands

    def toolchains(self, path: PathLike = ".", **given: Unpack[FolderArguments]) -> list[Cell]:
        """A folder on each toolchain of the matrix, or else on the newest Terraform. `engine` opens one."""
        request = Request.of(given)
        with self:
            variant = variant_at(self.project, Path(path), request)
            if not variant.lists.engines:
                newest = VersionLists.from_flags(["latest"], None, None)
                request = replace(request, versions=newest.under(request.versions))
                variant = variant_at(self.project, Path(path), request)
            cells = variant.cells()
            if self.project.matrix_path and not request.versions:
                self.project.add_pins()
        return cells

    @contextmanager
    def engine(
        self, path: PathLike | Cell = ".", **given: Unpack[FolderArguments]
    ) -> Iterator["IsolatedEngine"]:
        """An engine in isolation, on a copy of a folder. The versions must come to one toolchain."""
        from tfmatrix.api.isolated_engine import IsolatedEngine

        if isinstance(path, Cell) and given:
            raise Fatal("A cell has its versions and inputs already.", "Give the keywords to `toolchains`.")
        with self, ExitStack() as box:
            cell, *others = [path] if isinstance(path, Cell) else self.toolchains(path, **given)
            if others:
                raise Fatal(
                    f"That selects {len(others) + 1} toolchains.", "Name one, or loop over `toolchains`."
                )
            yield IsolatedEngine(self.session.runner, cell, box)

    # The lock, the store and the machine

    def lock(self, *, upgrade: bool = False, platform: str | None = None) -> "LockReport":
        """Pin every selector and build. With `upgrade`, move the pins to what the sources have now."""
        from tfmatrix.api.store import pin

        self._need_project()
        with self._new_project(platform, upgrade=upgrade) as project:
            return pin(project, upgrade=upgrade)

    def fetch(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        platform: str | None = None,
        **versions: Unpack[VersionArguments],
    ) -> "FetchReport":
        """Download all that those cells need, so that they can run without a network."""
        from tfmatrix.api.store import fetch_for

        request = Request.of(versions, VersionArguments)
        self._need_project(as_paths(paths))
        with self._new_project(platform) as project:
            return fetch_for(project, _selected(project, paths, request, Narrowing(keywords)))

    def cache(self, *, prune: bool = False, clear: bool = False, verify: bool = False) -> "CacheReport":
        """What the store holds, after removing what the lock does not pin, everything, or the damaged."""
        from tfmatrix.api.store import tidy

        if prunes := prune and not clear:
            self._need_project()
        return tidy(keeping=Lock.read(self.root / LOCK_NAME) if prunes else None, clear=clear, verify=verify)

    def doctor(self) -> "DoctorReport":
        """Run a cell in each runtime and verify a build from each source. Nothing goes into history."""
        from tfmatrix.doctor import examine

        with self:
            return examine(self.project)

    # What the methods share. Each part is opened at its first use, and closed with the outermost `with`.

    @cached_property
    def project(self) -> Project:
        return self._open.enter_context(self._new_project())

    @cached_property
    def history(self) -> "History":
        from tfmatrix.history import History

        return self._open.enter_context(
            History(history_root(self.root if self.project.matrix_path else Path.cwd()))
        )

    @cached_property
    def session(self) -> "Session":
        from tfmatrix.execution.session import Session

        return self._open.enter_context(Session(self.project, self.settings))

    def tell_notices(self) -> None:
        """Pass on what the project has noticed so far."""
        notices = self.project.notices if "project" in self.__dict__ else []
        while notices:
            self.listener.notice(notices.pop(0))

    @contextmanager
    def _recorded(self, command: str, kind: "RunKind" = "probe") -> Iterator["RecordedRun"]:
        """One run in history. If it is left without `finish`, it shows as interrupted."""
        from tfmatrix.api.runs import RecordedRun

        with self:
            run = RecordedRun(self, command, kind)
            try:
                yield run
            except Fatal as error:
                run.finish(error.status)
                raise
            except KeyboardInterrupt:
                raise Interrupted(list(run.finished.values())) from None

    def _new_project(self, platform: str | None = None, *, upgrade: bool = False) -> Project:
        project = Project(self.root, runtime=self.settings.runtime, platform=platform, upgrade=upgrade)
        project.installer.show_download = self.listener.download
        return project

    def _need_project(self, paths: Sequence[Path] = ()) -> None:
        if Project.root_of(paths or [self.root]) != self.root:
            raise Fatal(
                f"{paths[0]} is not in the project at {self.root}.", "Open a harness on its own project."
            )


def _selected(project: Project, paths: Paths, request: Request, narrowing: Narrowing) -> list[Cell]:
    return narrowing.select(project.cells(as_paths(paths), request.versions, narrowing), request.versions)
