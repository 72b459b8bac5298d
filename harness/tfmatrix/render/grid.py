"""The one layout of cells: a group of rows for each case, and a column for each release of an engine."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import groupby

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.names import Release
from tfmatrix.model.toolchain import ENGINE_TITLES
from tfmatrix.text import listed, printable, stretch


@dataclass(frozen=True)
class Row:
    """A variant across engines. It has several rows where an engine ran it with several sets of providers."""

    variant: str
    providers: tuple[Release, ...] | None  # None for a variant's only row
    cells: dict[Release, CellState]  # by engine

    @property
    def providers_in_words(self) -> str:
        releases = in_order(release for cell in self.cells.values() for release in cell.name.releases[1:])
        groups = groupby(releases, lambda release: release.name)
        words = " + ".join(f"{name} {listed(release.text for release in group)}" for name, group in groups)
        return words or ("" if self.providers is None else "built in")


@dataclass(frozen=True)
class CaseRows:
    """The rows of one case, and what its newest results say of it."""

    name: str
    title: str
    issue: str | None
    tags: tuple[str, ...]
    rows: list[Row]

    @property
    def variants(self) -> dict[str, list[CellState]]:
        groups = groupby(self.rows, lambda row: row.variant)
        return {name: [cell for row in rows for cell in row.cells.values()] for name, rows in groups}


@dataclass(frozen=True)
class Grid:
    """Cases against engines."""

    columns: list[Release]
    cases: list[CaseRows]

    @property
    def engines(self) -> list[tuple[str, list[Release]]]:
        return by_engine(self.columns)


def in_order(releases: Iterable[Release]) -> list[Release]:
    return sorted(set(releases), key=lambda release: release.order)


def by_engine(columns: Iterable[Release]) -> list[tuple[str, list[Release]]]:
    """Each engine's title, with its columns."""
    groups = groupby(columns, lambda column: column.name)
    return [(ENGINE_TITLES.get(name, name), list(members)) for name, members in groups]


def lay_out(cells: Iterable[CellState]) -> Grid:
    """Cases and their variants stay in the order in which they come."""
    cases: dict[str, dict[str, list[CellState]]] = defaultdict(lambda: defaultdict(list))
    engines = set()
    for cell in cells:
        cases[cell.name.case][cell.name.variant].append(cell)
        engines.add(cell.name.releases[0])
    return Grid(in_order(engines), [_case(name, variants) for name, variants in cases.items()])


def _case(name: str, variants: dict[str, list[CellState]]) -> CaseRows:
    rows = [row for variant, cells in variants.items() for row in _rows(variant, cells)]
    described = [cell for cells in variants.values() for cell in cells if cell.last]
    described.sort(key=lambda cell: (cell.result is None, cell.older, -cell.run))
    results = [cell.last for cell in described if cell.last]
    if not results:
        return CaseRows(name, "", None, (), rows)
    tags = tuple(map(printable, dict.fromkeys(tag for result in results for tag in result.tags)))
    return CaseRows(name, results[0].title, results[0].issue, tags, rows)


def _rows(variant: str, cells: list[CellState]) -> list[Row]:
    if len(only := {cell.name.releases[0]: cell for cell in cells}) == len(cells):
        return [Row(variant, None, only)]
    groups: dict[tuple[Release, ...], dict[Release, CellState]] = defaultdict(dict)
    for cell in cells:
        groups[cell.name.releases[1:]][cell.name.releases[0]] = cell
    keys = sorted(groups, key=lambda key: [release.order for release in key])
    return [Row(variant, key, groups[key]) for key in keys]


def runs_of(chosen: Container[Release], tried: Iterable[Release]) -> list[list[Release]]:
    """The chosen releases, in runs of one package that no other release interrupts."""
    groups = groupby(in_order(tried), lambda release: (release.name, release in chosen))
    return [list(run) for (_, is_chosen), run in groups if is_chosen]


def run_in_words(run: list[Release]) -> str:
    return f"{run[0].title} {stretch([release.text for release in run])}".strip()


def releases_in_words(chosen: Container[Release], tried: Iterable[Release]) -> str:
    """As in "Terraform 1.0.0 to 1.1.0, 1.3.0 and OpenTofu 1.6.0"."""
    parts = []
    for title, runs in groupby(runs_of(chosen, tried), lambda run: run[0].title):
        stretches = [stretch([release.text for release in run]) for run in runs]
        parts.append(f"{title} {', '.join(stretches)}")
    return listed(parts)


def blocks(chosen: Iterable[CellState], variant: Iterable[CellState]) -> list[tuple[str, CellState]]:
    """Some of a variant's cells as ranges of toolchains, each with its newest cell."""
    cells = {cell.name.releases: cell for cell in chosen}
    engines: dict[tuple[Release, ...], set[Release]] = defaultdict(set)  # by providers
    for cell in variant:
        engines[cell.name.releases[1:]].add(cell.name.releases[0])
    alike: dict[tuple[tuple[Release, ...], tuple[Release, ...], bool], list[Release]] = defaultdict(list)
    for providers, tried in engines.items():
        for run in runs_of({engine for engine in tried if (engine, *providers) in cells}, tried):
            alike[tuple(run), providers[:-1], bool(providers)] += providers[-1:]
    found = []
    for (span, fixed, _), last in alike.items():
        words = [run_in_words(list(span)), *map(str, fixed)]
        tried_last = [providers[-1] for providers in engines if providers and providers[:-1] == fixed]
        for run in runs_of(last, tried_last) or [[]]:
            label = " + ".join([*words, run_in_words(run)] if run else words)
            found.append((label, cells[span[-1], *fixed, *run[-1:]]))
    return sorted(found, key=lambda block: block[1].name.order)
