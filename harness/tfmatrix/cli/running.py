"""Runs cells for a command: with progress, and into history."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.execution.settings import Settings
from tfmatrix.history import History, Recording
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import history_root
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import Result
from tfmatrix.render.progress import Progress

if TYPE_CHECKING:
    from tfmatrix.execution.session import Session


class Running(ExitStack):
    """One command's project, history and session. The last two open only when they are needed."""

    def __init__(self, command: str, root: Path, settings: Settings) -> None:
        super().__init__()
        self.project = self.enter_context(Project(root, runtime=settings.runtime))
        self._command = command
        self._settings = settings
        self._progress = Progress()
        self._recording: Recording | None = None
        self.project.installer.show_download = self._progress.download

    @cached_property
    def history(self) -> History:
        start = self.project.root if self.project.matrix_path else Path.cwd()
        return self.enter_context(History(history_root(start)))

    @cached_property
    def session(self) -> "Session":
        from tfmatrix.execution.session import Session

        return self.enter_context(Session(self.project.installer, self._settings))

    def begin(
        self, cells: Sequence[Cell], shard: tuple[int, int] | None = None, *, whole: bool = False
    ) -> Recording:
        """Tell history what the run means to do, so that an interrupted one shows what is missing."""
        if self._recording is None:
            self._recording = self.history.start_run(self._command, [c.id for c in cells], shard, whole=whole)
        return self._recording

    def run(self, cells: Sequence[Cell]) -> list[Result]:
        """The results, in the order of the cells. A command may call this several times."""
        if not cells:
            return []
        session, recording, results = self.session, self.begin(cells), {}
        with self._progress.cells(len(cells)) as count:
            for result in session.run(cells):
                recording.add(result)
                results[result.id] = result
                count(result)
        return [results[cell.id] for cell in cells]

    def finish(self, status: int) -> None:
        if self._recording:
            self._recording.finish(status)
