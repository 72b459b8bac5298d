"""Every run's results, in `.tfmatrix/history.db` under the project root."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from tfmatrix.history import entries
from tfmatrix.history.database import Database, unusable
from tfmatrix.history.recording import Recording
from tfmatrix.history.runs import RunKind
from tfmatrix.matrix.discovery import find_root
from tfmatrix.model.results import Result

__all__ = ["History", "Recording", "RunKind"]


class History:
    """A project's stored runs. Only their owner can read them."""

    def __init__(self, project_root: Path, *, create: bool = True) -> None:
        """With `create=False`, a project that has no history reads as empty and gains no file."""
        self.root = project_root
        # What modules' folders are named from. A history that is kept elsewhere is the working folder's.
        self._home = project_root if find_root(project_root) else Path.cwd()
        self.path = project_root / ".tfmatrix" / "history.db"
        self.recorded: int | None = None  # the number of the run that was started through this object
        if create:
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise unusable(self.path, error.strerror) from error
        self.database = Database(self.path if create or self.path.exists() else None)
        for path in (self.path.parent, *self.path.parent.glob(f"{self.path.name}*")):
            with suppress(OSError):  # absent, somebody else's, or on a read-only disk
                path.chmod(path.stat().st_mode & 0o700)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def start_run(
        self,
        command: str,
        planned: Iterable[str],
        shard: tuple[int, int] | None = None,
        *,
        kind: RunKind = "matrix",
        whole: bool = False,
    ) -> Recording:
        """Pass `whole=True` when nothing but `--shard` narrowed the project's matrix.

        That means no path, `-k`, `--changed` or version option. Reports then drop the cells that the run
        lacks (a deleted case, a retired version) instead of carrying their old results forward.
        """
        recording = Recording(self.database, self._home, command, kind, planned, shard or (1, 1), whole)
        self.recorded = recording.number
        return recording

    def latest(self, cell_id: str) -> Result | None:
        entry = entries.newest(self.database, cell_id)
        return entries.result_of(self.database, entry) if entry else None

    def cell_ids(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT name FROM cells ORDER BY name")]
