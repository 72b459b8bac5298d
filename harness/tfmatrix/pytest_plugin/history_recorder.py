"""Takes results to history, in the one pytest process that sees them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tfmatrix.api.harness import Harness
from tfmatrix.api.runs import reproductions
from tfmatrix.errors import Fatal
from tfmatrix.history import History, Recording
from tfmatrix.history.cell_state import CellState
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import find_cases
from tfmatrix.model.results import Result, exit_status
from tfmatrix.model.status import status_of
from tfmatrix.model.words import stand_ins, steps_that_ran, unused
from tfmatrix.render.marks import mark_of, suffixes_of
from tfmatrix.render.report import check_folder, write_report
from tfmatrix.text import counted, printable


@dataclass
class _Run:
    history: History
    recording: Recording
    results: list[Result] = field(default_factory=list)


class HistoryRecorder:
    """Records one run for each project."""

    def __init__(self, config: pytest.Config, harness_of: Callable[[Path], Harness]) -> None:
        self._config = config
        self._harness_of = harness_of
        self._owners: dict[str, tuple[Path, Path]] = {}  # each cell's project and case file
        self._cells: dict[str, Cell] = {}
        self._selected: list[str] = []
        self._runs: dict[Path, _Run] = {}
        self._notes: list[str] = []

    def expect(self, root: Path, case: Path, cells: Sequence[Cell]) -> None:
        for cell in cells:
            _, other = self._owners.setdefault(cell.id, (root, case))
            self._cells[cell.id] = cell
            if other.resolve() != case.resolve():
                raise Fatal(f"Two cases have one name: {other} and {case}.", "Rename one of the folders.")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._select(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._select(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if data := getattr(report, "tfmatrix", None):
            result = Result.from_json(data)
            try:
                run = self._run(self._owners[result.id][0])
                run.recording.add(result)
            except Fatal as error:
                pytest.exit(str(error), error.status)
            run.results.append(result)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if not (report.passed and (data := getattr(report, "tfmatrix", None))):
            return None
        cell = CellState.of(Result.from_json(data))
        remarks = [mark.words for mark in (mark_of(cell), *suffixes_of(cell)) if mark.name != "pass"]
        return ("passed", ".", f"PASSED ({', '.join(remarks)})") if remarks else None

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        results = [result for run in self._runs.values() for result in run.results]
        if count := sum(result.ran and result.schema_only for result in results):
            self._notes.append(f"{counted(count, 'cell')} ran schema-only, which tests no provider logic")
        if count := sum(status_of(result) == "known" for result in results):
            self._notes.append(f"{counted(count, 'cell')} passed by showing a known bug, as expected")
        self._notes += stand_ins(results) + unused(results) + steps_that_ran(results)
        if results and not any(result.ran for result in results) and exitstatus == pytest.ExitCode.OK:
            self._notes.append("no cell ran, so this selection fails")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            for root, run in self._runs.items():
                cells = [self._cells[result.id] for result in run.results]
                run.recording.add_cases(reproductions(self._harness_of(root).project, cells))
                if exitstatus != pytest.ExitCode.INTERRUPTED:
                    run.recording.finish(exit_status(run.results))
                if folder := self._config.option.tfmatrix_report:
                    write_report(run.history, folder)
                    self._notes.append(f"the report is {folder / 'index.html'}")
        except Fatal as error:
            self._notes.append(str(error))
            session.exitstatus = error.status

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for note in self._notes:
            terminalreporter.write_line(f"tfmatrix: {printable(note)}")

    def _select(self, node_ids: Iterable[str]) -> None:
        names = (node_id.partition("::")[2] for node_id in node_ids)
        self._selected = [name for name in names if name in self._owners]
        try:
            if self._selected and (folder := self._config.option.tfmatrix_report):
                check_folder(folder)
        except Fatal as error:
            pytest.exit(str(error), error.status)

    def _run(self, root: Path) -> _Run:
        if root not in self._runs:
            history = self._harness_of(root).history
            planned = [name for name in self._selected if self._owners[name][0] == root]
            recording = history.start_run("pytest", planned, whole=self._is_whole(root, planned))
            self._runs[root] = _Run(history, recording)
        return self._runs[root]

    def _is_whole(self, root: Path, planned: list[str]) -> bool:
        option = self._config.option
        if option.tfmatrix_terraform or option.tfmatrix_opentofu or option.tfmatrix_provider:
            return False
        cases = [case.resolve() for owner, case in self._owners.values() if owner == root]
        return len(planned) == len(cases) and set(cases) == set(find_cases([root]))
