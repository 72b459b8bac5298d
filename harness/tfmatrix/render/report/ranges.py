"""A case's affected versions, in words. A range never spans a version that gave no answer."""

from collections import defaultdict
from itertools import groupby

from tfmatrix.history.cell_state import CellState as Cell
from tfmatrix.model.names import Release
from tfmatrix.model.toolchain import ENGINE_TITLES
from tfmatrix.render.report.grid import Case, Row
from tfmatrix.text import listed, stretch

_VERBS = {"fail": "fails", "crash": "crashes", "timeout": "times out"}


def affected(case: Case) -> list[tuple[str, str]]:
    """The variants that do not pass somewhere, each with where. Those that agree share a sentence."""
    found = defaultdict(list)
    for variant, group in groupby(case.rows, lambda row: row.variant):
        rows = list(group)
        providers = defaultdict(list)
        for row in rows:
            if words := _failures(row):
                providers[words].append(row.providers)
        for words, names in providers.items():
            found[words if len(names) == len(rows) else f"with {listed(names)}, {words}"].append(variant)
    return [(", ".join(variants), words) for words, variants in found.items()]


def _failures(row: Row) -> str:
    places: dict[tuple[str, bool], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (engine, outcome, schema_only), group in groupby(row.cells.items(), lambda item: _likeness(*item)):
        if outcome in _VERBS:
            places[outcome, schema_only][engine].append(stretch([release.text for release, _ in group]))
    return "; ".join(
        f"{_VERBS[outcome]}{' (schema-only)' if schema_only else ''} on "
        + listed(f"{ENGINE_TITLES.get(name, name)} {', '.join(spans)}" for name, spans in engines.items())
        for (outcome, schema_only), engines in places.items()
    )


def _likeness(engine: Release, cell: Cell) -> tuple[str, str, bool]:
    return engine.name, cell.result.outcome if cell.result else "", cell.schema_only
