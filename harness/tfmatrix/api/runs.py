"""One command's cells on their way into history, and what `run` reports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tfmatrix.data import is_offline
from tfmatrix.execution.preflight import preflight
from tfmatrix.history import History, Recording, RunKind
from tfmatrix.history.unchanged import OnDone, unchanged_cells
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import CellRun, Exit, Reproduction, Result, document, exit_status
from tfmatrix.model.status import EXCUSED, EXPECTED
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.reproduction import reproduction
from tfmatrix.text import listed

if TYPE_CHECKING:
    from tfmatrix.api.harness import Harness


@dataclass(frozen=True)
class RunReport:
    """What `run` found."""

    results: list[Result]
    left_out: int | None = None  # how many unchanged cells did not run, with `changed`

    @property
    def status(self) -> Exit:
        return exit_status(self.results, may_be_idle=bool(self.left_out) or not self.results)

    def to_json(self) -> dict[str, Any]:
        return document(self.results) | ({} if self.left_out is None else {"left_out": self.left_out})


class RecordedRun:
    """Runs one command's cells, in as many batches as it takes."""

    def __init__(self, harness: "Harness", command: str, kind: RunKind) -> None:
        self.finished: dict[str, Result] = {}  # each cell's latest result, stored or not
        self._harness = harness
        self._command = command
        self._kind = kind
        self._recording: Recording | None = None

    def __call__(self, cells: Sequence[Cell]) -> list[CellRun]:
        """Run cells into history. The runs are in the order of the cells."""
        return self._run(cells, record=True)

    def run_unstored(self, cells: Sequence[Cell], on_done: OnDone | None = None) -> list[CellRun]:
        """Run cells, and store nothing. `on_done` gets each cell with its run as soon as that ends."""
        return self._run(cells, record=False, on_done=on_done)

    def begin(
        self, ids: Sequence[str], shard: tuple[int, int] | None = None, *, whole: bool = False
    ) -> Recording:
        """Tell history what the run means to do, so that an interrupted one shows what is missing."""
        if self._recording is None:
            history = self._harness.history
            self._recording = history.start_run(self._command, ids, shard, kind=self._kind, whole=whole)
        return self._recording

    def store(self, results: Sequence[Result]) -> Recording:
        """Store the chosen results of cells that ran unstored."""
        recording = self.begin([result.id for result in results])
        for result in results:
            recording.add(result)
        return recording

    def finish(self, status: int) -> None:
        if self._recording:
            self._recording.finish(status)

    def _run(self, cells: Sequence[Cell], *, record: bool, on_done: OnDone | None = None) -> list[CellRun]:
        if not cells:
            return []
        self._harness.tell_notices()
        session, runs = self._harness.session, {}
        recording = self.begin([cell.id for cell in cells]) if record else None
        if self._kind != "matrix":  # there, the user has named the versions
            self._announce_downloads(cells)
        with self._harness.listener.cells(len(cells)) as count:
            for position, done in session.run(cells):
                if recording:
                    recording.add(done.result)
                if on_done:
                    on_done(cells[position], done)
                self.finished[done.result.id] = done.result
                runs[position] = done
                count(done.result)
        return [runs[position] for position in range(len(cells))]

    def _announce_downloads(self, cells: Sequence[Cell]) -> None:
        store, notice = self._harness.project.store, self._harness.listener.notice
        needed = self._harness.session.needed_builds(cells)
        absent = [build for build in needed if build.sha256 and not store.program(build.sha256)]
        engines = [build for build in absent if build.name in ENGINES]
        if len(engines) > 1:
            notice(f"About to download {len(engines)} engines, about 100 MB each unpacked.")
        if large := [build for build in absent if build not in engines and not is_offline(build.name)]:
            notice(f"About to download {listed(map(str, large))}: up to about 1 GB each unpacked.")


def reproductions(project: Project, cells: Sequence[Cell]) -> dict[str, Reproduction]:
    """The files of each case, as far as they may be shown.

    Its cells have run, so its providers' marks are known.
    """
    cases: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        cases[cell.case.name].append(cell)
    found = {}
    for name, own in cases.items():
        from tfmatrix.execution.provider_marks import marks_in_store  # with no cell, no runner is loaded

        marked = {} if own[0].hides == "nothing" else marks_in_store(project.store, own)
        variants = {(cell.variant, cell.main.config.digest): cell for cell in own}.values()
        found[name] = reproduction(project.root, [Secrets(cell, marked, as_files=True) for cell in variants])
    return found


def cells_to_leave_out(history: History, cells: Sequence[Cell], *, strict: bool) -> set[str]:
    """The cells that last gave no cause for concern, on the very same inputs."""
    played = [cell for cell in cells if any(build.schema for build in cell.main.toolchain.providers)]
    if strict:
        return unchanged_cells(history, cells, (*EXPECTED, "skipped")) - {cell.id for cell in played}
    # A schema that could not be played then, say under --direct, may be playable now.
    playable = [cell for cell in played if not preflight(cell, may_proxy=True, strict=False)]
    unplayed = unchanged_cells(history, playable, ("optional",))
    retry = set()
    for name in unplayed:
        latest = history.latest(name)
        if not (latest and latest.commands):
            retry.add(name)
    return unchanged_cells(history, cells, (*EXPECTED, *EXCUSED)) - retry
