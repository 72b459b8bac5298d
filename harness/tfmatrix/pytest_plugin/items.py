"""One collector a case, and one item a cell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.pytest_plugin.cells import CELL, RESULT, PluginState
from tfmatrix.render.explain import explanation, headline
from tfmatrix.text import printable


class CaseCollector(pytest.File):
    def collect(self) -> Iterator["CellItem"]:
        try:
            cells = PluginState.of(self.config).cells(self.path)
        except Fatal as error:
            raise self.CollectError(printable(str(error))) from None
        for cell in cells:
            yield CellItem.from_parent(self, name=cell.id, cell=cell)


class CellItem(pytest.Item):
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
        if result.surprise or result.incomplete:
            pytest.fail(printable(f"{headline(result)}\n{explanation(result)}"), pytrace=False)
        if not result.ran:
            raise pytest.skip.Exception(
                printable(f"{result.outcome}: {result.reason}"), _use_item_location=True
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[{self.name}]"
