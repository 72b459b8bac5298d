"""Cells laid out as cases against engine versions."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from tfmatrix.history.cell_state import CellState as Cell
from tfmatrix.model.names import Release
from tfmatrix.model.status import SURPRISES
from tfmatrix.model.toolchain import ENGINE_TITLES
from tfmatrix.text import listed, printable

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\x7f]+", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    variant: str
    providers: str
    cells: dict[Release, Cell]  # by engine, in the columns' order

    @property
    def surprising(self) -> bool:
        return any(cell.status in SURPRISES for cell in self.cells.values())

    @property
    def differs(self) -> bool:
        results = [cell.result for cell in self.cells.values() if cell.result and cell.result.ran]
        return len({(result.outcome, result.step, result.verdict) for result in results}) > 1


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    issue: str | None
    tags: tuple[str, ...]
    rows: list[Row]

    @property
    def link(self) -> str | None:
        """Only a web address may be followed; anything else is shown as text."""
        return self.issue if self.issue and _WEB_ADDRESS.fullmatch(self.issue) else None


@dataclass(frozen=True)
class Grid:
    columns: list[Release]
    cases: list[Case]

    @property
    def engines(self) -> list[tuple[str, list[Release]]]:
        groups = groupby(self.columns, lambda column: column.name)
        return [(ENGINE_TITLES.get(name, name), list(columns)) for name, columns in groups]

    @property
    def tags(self) -> list[str]:
        return sorted({tag for case in self.cases for tag in case.tags})


def lay_out(cells: list[Cell]) -> Grid:
    cases: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: cell.name.order):
        cases[cell.name.case][cell.name.variant].append(cell)
    columns = sorted({cell.name.releases[0] for cell in cells}, key=lambda column: column.order)
    return Grid(columns, [_case(name, variants) for name, variants in cases.items()])


def _case(name: str, variants: dict[str, list[Cell]]) -> Case:
    rows = [row for variant, cells in variants.items() for row in _rows(variant, cells)]
    described = [cell for cells in variants.values() for cell in cells if cell.last]
    described.sort(key=lambda cell: (cell.result is None, cell.older, -cell.run))
    results = [cell.last for cell in described if cell.last]
    if not results:
        return Case(name, "", None, (), rows)
    tags = tuple(dict.fromkeys(printable(tag) for result in results for tag in result.tags))
    return Case(name, results[0].title, results[0].issue, tags, rows)


def _rows(variant: str, cells: list[Cell]) -> list[Row]:
    by_engine = {cell.name.releases[0]: cell for cell in cells}
    if len(by_engine) == len(cells):  # each engine has one set of providers, so one row holds them all
        return [Row(variant, _providers(cells), by_engine)]
    groups: dict[tuple[Release, ...], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell.name.releases[1:]].append(cell)
    return [
        Row(variant, _providers(groups[key]) or "built in", {c.name.releases[0]: c for c in groups[key]})
        for key in sorted(groups, key=lambda key: [release.order for release in key])
    ]


def _providers(cells: list[Cell]) -> str:
    releases = sorted(
        {release for cell in cells for release in cell.name.releases[1:]}, key=lambda r: r.order
    )
    groups = groupby(releases, lambda release: release.name)
    return " + ".join(f"{name} {listed(release.text for release in group)}" for name, group in groups)
