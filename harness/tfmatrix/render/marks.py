"""The one table of marks, for the terminal and for every format of the report."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.status import WORDS, Status


@dataclass(frozen=True)
class CellMark:
    """How one kind of cell is drawn."""

    name: str  # its status, or a finer kind of it
    symbol: str
    ascii: str  # for a terminal without Unicode
    style: str  # on a terminal
    words: str


def _of_status(status: Status, symbol: str, ascii_symbol: str, style: str) -> CellMark:
    return CellMark(status, symbol, ascii_symbol, style, WORDS[status])


MARKS = {
    mark.name: mark
    for mark in (
        _of_status("pass", "✓", "+", "green"),
        _of_status("refused", "⊘", "/", "green"),
        _of_status("known", "✕", "x", "cyan"),
        CellMark("silent", "≠", "~", "cyan", "known bug: passes, wrongly"),
        CellMark("crash", "!", "!", "cyan bold", "known bug: crashes or hangs"),
        _of_status("unsupported", "…", "_", "dim"),
        CellMark("alternative", "a", "a", "", "passes differently; the bug is not marked"),
        _of_status("neutral", "○", "o", ""),
        CellMark("unrelated", "#", "#", "", "crashes or hangs, but not by this bug"),
        _of_status("works", "✓", "+", ""),
        _of_status("fails", "✕", "x", "red"),
        _of_status("regressed", "R", "R", "red bold"),
        _of_status("fixed", "F", "F", "magenta bold"),
        _of_status("changed", "C", "C", "red bold"),
        _of_status("error", "E", "E", "yellow bold"),
        _of_status("blocked", "B", "B", "yellow bold"),
        _of_status("unavailable", "?", "?", "yellow bold"),
        _of_status("not-run", "∅", "0", "yellow bold"),
        _of_status("skipped", "-", "-", "dim"),
        _of_status("optional", "·", ".", "dim"),
    )
}
# Written after a mark. Each is named for the attribute of a cell that it shows.
SUFFIXES = (
    CellMark("schema_only", "*", "*", "", "schema-only"),
    CellMark("emulated", "^", "^", "", "emulated cloud"),
    CellMark("older", "†", "'", "", "from an older run"),
)


def mark_of(cell: CellState) -> CellMark:
    result = cell.result
    match cell.status, result and result.outcome:
        case "known", "pass":
            return MARKS["silent"]
        case "known", "crash" | "timeout":
            return MARKS["crash"]
        case "refused", "crash" | "timeout":
            return MARKS["unrelated"]
        case "neutral", _ if result and result.alternative:
            return replace(MARKS["alternative"], symbol=result.alternative, ascii=result.alternative)
    return MARKS[cell.status]


def suffixes_of(cell: CellState) -> tuple[CellMark, ...]:
    return tuple(suffix for suffix in SUFFIXES if getattr(cell, suffix.name))


def legend(cells: Iterable[CellState]) -> list[tuple[CellMark, int]]:
    """The marks and suffixes that these cells have, with how many have each. The letters share an entry."""
    used = Counter(mark for cell in cells for mark in (mark_of(cell), *suffixes_of(cell)))
    entries = []
    for kind in (*MARKS.values(), *SUFFIXES):
        if alike := [mark for mark in used if mark.name == kind.name]:
            letters = " ".join(sorted(mark.symbol for mark in alike))
            mark = replace(kind, symbol=letters, ascii=letters) if kind.name == "alternative" else kind
            entries.append((mark, sum(used[mark] for mark in alike)))
    return entries
