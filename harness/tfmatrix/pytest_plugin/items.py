"""One collector a case, and one item a cell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tfmatrix.errors import Fatal
from tfmatrix.history.cell_state import CellState
from tfmatrix.matrix.cells import Cell
from tfmatrix.pytest_plugin.cells import CELL, RESULT, PluginState
from tfmatrix.render.explain import explanation, headline
from tfmatrix.render.marks import mark_of
from tfmatrix.text import printable


class CaseCollector(pytest.File):
    """Collects the cells of one case.yaml."""

    def collect(self) -> Iterator[pytest.Item]:
        try:
            cells = PluginState.of(self.config).cells(self.path)
        except Fatal as error:
            # An error of collection would stop the session even if this case is not selected.
            self.warn(pytest.PytestCollectionWarning(problem := printable(str(error))))
            yield BadCaseItem.from_parent(self, name=self.path.parent.name, problem=problem)
            return
        for cell in cells:
            yield CellItem.from_parent(self, name=cell.id, cell=cell)


class BadCaseItem(pytest.Item):
    """Stands for a case that cannot be read, and fails with what is wrong."""

    def __init__(self, *, problem: str, **others: Any) -> None:
        super().__init__(**others)
        self._problem = problem

    def runtest(self) -> None:
        pytest.fail(self._problem, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[{self.name}]"


class CellItem(pytest.Item):
    """Passes if its cell does what its rule says."""

    def __init__(self, *, cell: Cell, **others: Any) -> None:
        super().__init__(**others)
        self.stash[CELL] = cell
        self.extra_keyword_matches.update(cell.case.tags)

    def runtest(self) -> None:
        try:
            result = self.stash[RESULT] = PluginState.of(self.config).result(self)
        except Fatal as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        if result.schema_only:
            self.user_properties.append(("mode", "schema-only"))
        if result.cloud != "none":
            self.user_properties.append(("cloud", result.cloud))
        if result.verdict == "expected" and (mark := mark_of(CellState.of(result))).name != "pass":
            self.user_properties.append(("mark", mark.words))
        if result.surprise or result.incomplete:
            pytest.fail(printable(f"{headline(result)}\n{explanation(result)}"), pytrace=False)
        if not result.ran:
            raise pytest.skip.Exception(
                printable(f"{result.outcome}: {result.reason}"), _use_item_location=True
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[{self.name}]"
