"""A case's rows as the page shows them: a table for each engine, with like neighbours folded into ranges."""

from dataclasses import dataclass
from itertools import groupby

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.names import Release
from tfmatrix.render.grid import Row, by_engine, in_order
from tfmatrix.render.marks import mark_of, suffixes_of
from tfmatrix.render.ranges import releases_in_words
from tfmatrix.text import stretch

# Up to here, each release has a column or a row of its own.
_FEW_COLUMNS = 6
_FEW_ROWS = 6


@dataclass(frozen=True)
class FoldedRow:
    """One row of the grid, or several that are alike."""

    variant: str
    providers: str
    blocks: list[list[CellState]]  # for each column its cells, which look alike; the newest is last


@dataclass(frozen=True)
class Table:
    """One engine's part of a case. It has no empty row or column."""

    engine: str
    columns: list[str]
    rows: list[FoldedRow]


def tables_of(rows: list[Row]) -> list[Table]:
    engines = in_order(engine for row in rows for engine in row.cells)
    tables = []
    for title, releases in by_engine(engines):
        own = [row for row in rows if not row.cells.keys().isdisjoint(releases)]
        columns = _columns(own, releases, fold=len(engines) > _FEW_COLUMNS)
        folded = [_folded(group, columns, rows) for group in _like_rows(own, releases)]
        tables.append(Table(title, [stretch([r.text for r in column]) for column in columns], folded))
    return tables


def _look(cell: CellState | None) -> object:
    if cell is None:
        return None
    said = cell.result and (cell.result.step, cell.result.expected)
    return mark_of(cell), suffixes_of(cell), bool(cell.change), said


def _columns(rows: list[Row], releases: list[Release], *, fold: bool) -> list[list[Release]]:
    groups = groupby(releases, lambda r: [_look(row.cells.get(r)) for row in rows] if fold else r)
    return [list(group) for _, group in groups]


def _like_rows(rows: list[Row], releases: list[Release]) -> list[list[Row]]:
    """Only rows that differ in their last provider are folded, so that a range holds all that it names."""

    def likeness(row: Row) -> object:
        others = row.providers and (row.providers[:-1], row.providers[-1].name)
        return row.variant, others, [_look(row.cells.get(release)) for release in releases]

    if len(rows) <= _FEW_ROWS:
        return [[row] for row in rows]
    return [list(group) for _, group in groupby(rows, likeness)]


def _folded(group: list[Row], columns: list[list[Release]], all_rows: list[Row]) -> FoldedRow:
    variant = group[0].variant
    blocks = [[row.cells[r] for row in group for r in column if r in row.cells] for column in columns]
    used = {release for block in blocks for cell in block for release in cell.name.releases[1:]}
    cells = (cell for row in all_rows if row.variant == variant for cell in row.cells.values())
    tried = {release for cell in cells for release in cell.name.releases[1:]}
    built_in = "built in" if group[0].providers == () else ""
    return FoldedRow(variant, releases_in_words(used, tried) or built_in, blocks)
