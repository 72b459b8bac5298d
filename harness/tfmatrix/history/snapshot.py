"""The whole matrix as it stood after one run, which may have covered only some of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from tfmatrix.history import documents, entries
from tfmatrix.history.cell_state import CellState
from tfmatrix.history.changes import CellChange, change_between
from tfmatrix.history.database import Database
from tfmatrix.history.entries import Entry
from tfmatrix.history.modules import ModuleState, checked_modules
from tfmatrix.history.runs import Run, all_runs, entries_of, find_run, planned_cells
from tfmatrix.model.names import CellName, parse_cell
from tfmatrix.model.results import Reproduction, Result
from tfmatrix.model.status import Status
from tfmatrix.text import listed

# How long a cell that no run plans stays in view, in a history with no whole run to say that it is gone.
CARRY_MICROSECONDS = 30 * 86400 * 10**6
_COMPARABLE = """JOIN runs ON runs.id = run
    WHERE at < :started AND kind = :kind AND (kind = 'matrix' OR command = :command)"""


@dataclass(frozen=True)
class Snapshot:
    """All that a report says about one run."""

    run: Run
    earlier: list[Run]  # the runs that it can be compared with, oldest first
    cells: list[CellState]
    modules: list[ModuleState]
    reproductions: dict[str, Reproduction]  # by case

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(cell.status for cell in self.cells)

    @property
    def results(self) -> list[Result]:
        return [cell.result for cell in self.cells if cell.result]

    @property
    def changes(self) -> list[CellChange]:
        return [cell.change for cell in self.cells if cell.change]


def take(database: Database, number: int | None = None) -> Snapshot:
    runs = all_runs(database)
    run = find_run(runs, number)
    past = _Past(database, run)
    earlier = [other for other in runs[: runs.index(run)] if past.includes(other)]
    found = entries_of(database, run)
    own = dict.fromkeys([*planned_cells(database, run), *found])
    cells = [_own_cell(past, cell, found.get(cell)) for cell in own]
    for cell in _carried(database, run, earlier, set(own)):
        # Any of these may have belonged to the missing shard, so none may show its old result.
        cells.append(_own_cell(past, cell, None) if run.missing_shards else _older_cell(past, cell))
    if not earlier:
        cells = [replace(c, change=None) if c.change and c.change.kind == "added" else c for c in cells]
    known = runs if number is None else runs[: runs.index(run) + 1]
    modules = checked_modules(database, known) if number is None or run.kind != "probe" else []
    cases = {cell.name.case for cell in cells} if run.of_matrix else set()
    return Snapshot(run, earlier, cells, modules, _reproductions(database, [*earlier, run], cases))


def _reproductions(database: Database, runs: list[Run], cases: set[str]) -> dict[str, Reproduction]:
    """Each case's, from the newest of these runs that has it."""
    found: dict[str, Reproduction] = {}
    for run in reversed(runs):
        if cases <= found.keys():
            break
        for name, body in documents.of_run(database, run, "case", cases - found.keys()).items():
            found[name] = Reproduction(**body)
    return found


class _Past:
    """What was known before a run. Probes by `bisect` and the like are no part of the matrix's past."""

    def __init__(self, database: Database, run: Run) -> None:
        self.database, self.run = database, run
        self._bounds = {"started": run.started, "kind": run.kind, "command": run.command}

    def includes(self, other: Run) -> bool:
        return other.kind == self.run.kind and (other.of_matrix or other.command == self.run.command)

    def previous(self, cell: str, *, that_ran: bool = False) -> Entry | None:
        ran = "AND behaviour IS NOT NULL" if that_ran else ""
        clauses = f"{_COMPARABLE} AND name = :cell {ran} ORDER BY at DESC LIMIT 1"
        return next(iter(entries.select(self.database, clauses, {**self._bounds, "cell": cell})), None)

    @cached_property
    def _seen(self) -> set[object]:
        rows = self.database.rows(
            f"""SELECT name FROM cells WHERE EXISTS (SELECT 1 FROM results JOIN parts ON parts.id = part
                {_COMPARABLE} AND cell = cells.id)""",
            self._bounds,
        )
        names = [parse_cell(cell) for (cell,) in rows]
        return {key for name in names for key in (name.case, (name.case, name.variant), *name.releases)}

    def novelty(self, name: CellName) -> tuple[str, ...]:
        """Why a cell has no earlier result."""
        if not self._seen:
            return ()
        if name.case not in self._seen:
            return ("the case is new",)
        if releases := [str(release) for release in name.releases if release not in self._seen]:
            return (f"{listed(releases)} {'is' if len(releases) == 1 else 'are'} new",)
        return ("the variant is new",) if (name.case, name.variant) not in self._seen else ()


def _own_cell(past: _Past, cell: str, entry: Entry | None) -> CellState:
    database, name = past.database, parse_cell(cell)
    before = past.previous(cell)
    if entry and entry.behaviour and before and not before.behaviour:
        # A night lost to the machine must neither hide a change nor make an old one new.
        before = past.previous(cell, that_ran=True) or before
    change = change_between(database, cell, before, entry)
    if change and not before:
        change = replace(change, causes=past.novelty(name))
    latest = entry or before
    last = entries.result_of(database, latest) if latest else None
    status: Status = entry.status if entry else "not-run"
    return CellState(cell, name, status, last if entry else None, past.run.number, False, change, last)


def _older_cell(past: _Past, cell: str) -> CellState:
    entry = past.previous(cell)
    if entry is None:
        return CellState(cell, parse_cell(cell), "not-run", None, past.run.number, older=False)
    result = entries.result_of(past.database, entry)
    return CellState(cell, parse_cell(cell), entry.status, result, entry.run, older=True, last=result)


def _carried(database: Database, run: Run, earlier: list[Run], own: set[str]) -> list[str]:
    """The cells of earlier runs that this one left out and that still seem to be in the matrix."""
    if run.whole or not run.of_matrix:
        return []
    last_whole = next((other for other in reversed(earlier) if other.whole), None)
    horizon = last_whole.started if last_whole else run.started - CARRY_MICROSECONDS
    seen, carried = set(own), []
    lines = defaultdict(list)
    for cell in own:
        lines[parse_cell(cell).line].append(cell)
    plans_read = set()
    for other in reversed(earlier):
        plan = frozenset(part.planned for part in other.parts)
        if other.started < horizon or plan in plans_read:
            continue
        plans_read.add(plan)
        planned = dict.fromkeys(planned_cells(database, other))
        for cell in [cell for cell in planned if cell not in seen]:
            name = parse_cell(cell)
            if not any(
                later not in planned and _newer(parse_cell(later), name) for later in lines[name.line]
            ):
                carried.append(cell)
            seen.add(cell)
            lines[name.line].append(cell)
    return carried


def _newer(one: CellName, other: CellName) -> bool:
    return all(a.order >= b.order for a, b in zip(one.releases, other.releases, strict=True))
