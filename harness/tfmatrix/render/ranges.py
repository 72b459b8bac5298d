"""Sets of releases in words. A range covers every release that was tried between its ends."""

from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import groupby

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.names import Release
from tfmatrix.render.grid import in_order
from tfmatrix.text import listed, stretch


def runs_of(chosen: Container[Release], tried: Iterable[Release]) -> list[list[Release]]:
    """The chosen releases, in runs of one package that no other release interrupts."""
    groups = groupby(in_order(tried), lambda release: (release.name, release in chosen))
    return [list(run) for (_, is_chosen), run in groups if is_chosen]


def run_in_words(run: list[Release]) -> str:
    return f"{run[0].title} {stretch([release.text for release in run])}".strip()


def releases_in_words(chosen: Container[Release], tried: Iterable[Release]) -> str:
    """As in "Terraform 1.0.0 to 1.1.0, 1.3.0 and OpenTofu 1.6.0"."""
    return listed(
        f"{title} {', '.join(stretch([release.text for release in run]) for run in runs)}"
        for title, runs in groupby(runs_of(chosen, tried), lambda run: run[0].title)
    )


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
