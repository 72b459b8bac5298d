"""One cell as a snapshot shows it."""

from dataclasses import dataclass

from tfmatrix.history.changes import CellChange
from tfmatrix.model.names import CellName, parse_cell
from tfmatrix.model.results import Result
from tfmatrix.model.status import Status, status_of


@dataclass(frozen=True)
class CellState:
    """Where a cell stands after a run, which may have left it out."""

    id: str
    name: CellName
    status: Status
    result: Result | None  # None when it has none that counts
    run: int  # where the status is from
    older: bool  # the snapshot's run left it out
    change: CellChange | None = None
    last: Result | None = None  # its latest result, even if that does not count: it has the title and tags

    @staticmethod
    def of(result: Result) -> "CellState":
        """A result by itself, with no past."""
        return CellState(result.id, parse_cell(result.id), status_of(result), result, 0, False, last=result)

    @property
    def schema_only(self) -> bool:
        return bool(self.result and self.result.ran and self.result.schema_only)

    @property
    def emulated(self) -> bool:
        return bool(self.result and self.result.ran and self.result.cloud == "emulated")
