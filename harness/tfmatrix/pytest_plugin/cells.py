"""The plugin's state in one pytest process: it plans cells and runs them.

Under xdist the controller plans, and workers only run. A cell carries its own files, so a worker on another
machine needs only its own store.
"""

import os
import pickle
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tfmatrix.errors import Fatal
from tfmatrix.execution.session import Session
from tfmatrix.execution.settings import Settings
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.results import Result

CELL = pytest.StashKey[Cell]()
RESULT = pytest.StashKey[Result]()
_NAME = "tfmatrix-matrix"


class Matrix:
    @staticmethod
    def of(config: pytest.Config) -> "Matrix":
        if not config.pluginmanager.has_plugin(_NAME):
            config.pluginmanager.register(Matrix(config), _NAME)
        matrix = config.pluginmanager.get_plugin(_NAME)
        assert isinstance(matrix, Matrix)
        return matrix

    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        runtime = option.tfmatrix_runtime or os.environ.get("TFMATRIX_RUNTIME") or "auto"
        self._settings = Settings(
            runtime, option.tfmatrix_jobs, option.tfmatrix_direct, option.tfmatrix_strict
        )
        self._config = config
        self._open = ExitStack()
        self._projects: dict[Path, Project] = {}
        self._sessions: dict[Path, Session] = {}
        self._futures: dict[tuple[Path, str], Future[Result]] = {}
        self._items: Sequence[pytest.Item] = ()
        self._planned: dict[str, list[Cell] | str] = {}  # by case file: its cells, or what is wrong with it
        config.add_cleanup(self._open.close)
        if given := getattr(config, "workerinput", None):
            self._planned = pickle.loads(given["tfmatrix"]) if "tfmatrix" in given else {}
            self._ledger = None
        else:
            from tfmatrix.pytest_plugin.history_recorder import HistoryRecorder

            self._ledger = HistoryRecorder(config)
            config.pluginmanager.register(self._ledger)

    def cells(self, case: Path) -> list[Cell]:
        if (key := self._key(case)) not in self._planned:
            self._planned[key] = self._plan(case)
        if isinstance(planned := self._planned[key], str):
            raise Fatal(planned)
        return planned

    def prepare_for_workers(self, cases: Sequence[Path]) -> None:
        self._planned = {self._key(case): self._plan(case) for case in cases}

    def result(self, item: pytest.Item) -> Result:
        """Without xdist, all selected cells start at once, and each item waits for its own."""
        cell, root = item.stash[CELL], Project.root_of([item.path])
        if root not in self._sessions:
            self._sessions[root] = self._open.enter_context(
                Session(self._project(root).installer, self._settings)
            )
            own = [
                i.stash[CELL]
                for i in self._items
                if CELL in i.stash and i.path.resolve().is_relative_to(root)
            ]
            self._futures |= {(root, id): future for id, future in self._sessions[root].start(own).items()}
        future = self._futures.pop((root, cell.id), None)
        return future.result() if future else self._sessions[root].run_cell(cell)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["tfmatrix"] = pickle.dumps(self._planned)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._ledger:
            self._items = session.items

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """The result rides on the report, which xdist carries to the controller."""
        report = yield
        if report.when == "call" and RESULT in item.stash:
            report.__dict__["tfmatrix"] = item.stash[RESULT].to_json()
        return report

    def _plan(self, case: Path) -> list[Cell] | str:
        option = self._config.option
        try:
            flags = VersionLists.from_flags(
                option.tfmatrix_terraform, option.tfmatrix_opentofu, option.tfmatrix_provider
            )
            project = self._project(Project.root_of([case]))
            cells = project.cells([case.parent], flags)
            if self._ledger:
                self._ledger.expect(project.root, case, cells)
        except Fatal as error:
            return str(error)
        return cells

    def _project(self, root: Path) -> Project:
        if root not in self._projects:
            self._projects[root] = self._open.enter_context(Project(root, runtime=self._settings.runtime))
        return self._projects[root]

    def _key(self, case: Path) -> str:
        """The same on every machine, wherever the project lies."""
        return os.path.relpath(case.resolve(), self._config.rootpath.resolve())
