"""The plugin's state in one pytest process: it plans cells and runs them.

Under xdist the controller plans, and workers only run. A cell carries its modules' files, so a worker on
another machine needs the project only for what a cell reads around them.
"""

import os
import pickle
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tfmatrix.api.harness import Harness
from tfmatrix.arguments import VersionArguments
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import find_root
from tfmatrix.matrix.request import Request
from tfmatrix.model.results import CellRun, Result
from tfmatrix.pytest_plugin.history_recorder import HistoryRecorder

CELL = pytest.StashKey[Cell]()
RESULT = pytest.StashKey[Result]()
_NAME = "tfmatrix-cells"


class PluginState:
    """A harness for each project, and the cells of each case."""

    @staticmethod
    def of(config: pytest.Config) -> "PluginState":
        if not config.pluginmanager.has_plugin(_NAME):
            config.pluginmanager.register(PluginState(config), _NAME)
        state = config.pluginmanager.get_plugin(_NAME)
        assert isinstance(state, PluginState)
        return state

    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        self.versions = VersionArguments(
            terraform=option.tfmatrix_terraform,
            opentofu=option.tfmatrix_opentofu,
            providers=option.tfmatrix_provider,
        )
        self._config = config
        self._open = ExitStack()
        self._harnesses: dict[tuple[Path, bool], Harness] = {}
        self._futures: dict[Path, dict[str, Future[CellRun]]] = {}
        self._items: Sequence[pytest.Item] = ()
        self._planned: dict[str, list[Cell] | str] = {}  # by case file: its cells, or what is wrong with it
        config.add_cleanup(self._open.close)
        if given := getattr(config, "workerinput", None):
            self._planned = pickle.loads(given["tfmatrix"]) if "tfmatrix" in given else {}
            self._recorder = None
        else:
            self._recorder = HistoryRecorder(config, self.harness)
            config.pluginmanager.register(self._recorder)

    def harness(self, path: Path, *, direct: bool = False) -> Harness:
        """The harness of the project that `path` lies in."""
        option, root = self._config.option, find_root(path) or self._config.rootpath
        if (key := (root, direct or option.tfmatrix_direct)) not in self._harnesses:
            harness = Harness(
                root,
                runtime=option.tfmatrix_runtime,
                jobs=option.tfmatrix_jobs,
                direct=key[1],
                strict=option.tfmatrix_strict,
            )
            self._harnesses[key] = self._open.enter_context(harness)
        return self._harnesses[key]

    def cells(self, case: Path) -> list[Cell]:
        if (key := self._key(case)) not in self._planned:
            self._planned[key] = self._plan(case)
        if isinstance(planned := self._planned[key], str):
            raise Fatal(planned)
        return planned

    def prepare_for_workers(self, cases: Sequence[Path]) -> None:
        self._planned = {self._key(case): self._plan(case) for case in cases}

    def result(self, item: pytest.Item) -> Result:
        """The item's result. Without xdist, all selected cells start at once, and each item waits."""
        cell, harness = item.stash[CELL], self.harness(item.path.parent)
        if harness.root not in self._futures:
            own = [
                i.stash[CELL]
                for i in self._items
                if CELL in i.stash and i.path.resolve().is_relative_to(harness.root)
            ]
            self._futures[harness.root] = dict(
                zip((c.id for c in own), harness.session.start(own), strict=True)
            )
        future = self._futures[harness.root].pop(cell.id, None)
        return (future.result() if future else harness.session.run_here(cell)).result

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["tfmatrix"] = pickle.dumps(self._planned)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._recorder:
            self._items = session.items

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Put the result on the report, which xdist carries to the controller."""
        report = yield
        if report.when == "call" and RESULT in item.stash:
            report.__dict__["tfmatrix"] = item.stash[RESULT].to_json()
        return report

    def _plan(self, case: Path) -> list[Cell] | str:
        try:
            harness = self.harness(case.parent)
            # A case that these versions leave without a cell is no error here, as it is for a whole run.
            cells = harness.project.cells([case.parent], Request.of(self.versions).versions)
            if self._recorder:
                self._recorder.expect(harness.root, case, cells)
        except Fatal as error:
            return str(error)
        return cells

    def _key(self, case: Path) -> str:
        """A case's name on every machine, wherever the project lies."""
        return os.path.relpath(case.resolve(), self._config.rootpath.resolve())
