"""Runs cells, many at once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from typing import Self

from tfmatrix.arguments import Settings
from tfmatrix.execution.concurrency import (
    Cores,
    jobs_within_file_limit,
    large_providers,
    start_order,
    usable_cores,
)
from tfmatrix.execution.provider_marks import ProviderMarks
from tfmatrix.execution.run_cell import run_cell
from tfmatrix.execution.runner import CellRunner
from tfmatrix.execution.spreading import Workers
from tfmatrix.matrix.cells import Cell, real_builds
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import CellRun
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime import open_runtime
from tfmatrix.store.scheduler import Scheduler

_MOST_CELLS_PER_JOB = 4  # all but one of them waiting


class Session:
    """A runtime and a pool of threads. Closing it ends every cell that still runs."""

    def __init__(self, project: Project, settings: Settings) -> None:
        installer = self._installer = project.installer
        self.jobs = jobs_within_file_limit(settings.jobs or usable_cores())
        self.runtime = open_runtime(settings.runtime, installer.store)
        self.runner = CellRunner(installer, self.runtime, settings, project.resolver)
        self.marks = ProviderMarks(self.runner)
        self._keep = settings.keep
        self._workers = Workers(project.root, replace(settings, runtime=self.runtime.name, jobs=self.jobs))
        self._cores = Cores(self.jobs, self.runtime.boxes_that_may_wait, installer.cancelled)
        self._pool = ThreadPoolExecutor(jobs_within_file_limit(self.jobs * _MOST_CELLS_PER_JOB))
        # A cell that runs alone has no download beside it either.
        beside_cells = partial(self.runner.lock.hold, exclusive=False, large=False)
        self._scheduler = Scheduler[CellRun](installer, self._pool, beside_cells)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._installer.cancelled.set()
        self._scheduler.stop()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self.runtime.interrupt()  # first, or a cell whose worker ends would start again here
        self._workers.hang_up()
        self._pool.shutdown()
        self._workers.close()
        self.runner.close()
        self.runtime.close()
        self._scheduler.close()
        self._installer.cancelled.clear()

    def run(self, cells: Sequence[Cell]) -> Iterator[tuple[int, CellRun]]:
        """Each cell's run as soon as it is over, with the position of the cell."""
        positions = {future: position for position, future in enumerate(self.start(cells))}
        for future in as_completed(positions):
            yield positions[future], future.result()

    def start(self, cells: Sequence[Cell]) -> list[Future[CellRun]]:
        """Start every cell, each as soon as its builds have arrived."""
        self._workers.expect(len(cells))
        order = start_order(cells)
        jobs = [(self.needed_builds([cells[at]]), partial(self._run_in_turn, cells[at])) for at in order]
        futures = dict(zip(order, self._scheduler.start(jobs), strict=True))
        return [futures[position] for position in range(len(cells))]

    def needed_builds(self, cells: Sequence[Cell]) -> list[Build]:
        return real_builds([cell for cell in cells if not self.runner.preflight(cell)])

    def needed_by(self, cells: Sequence[Cell]) -> tuple[str, ...]:
        """What these cells read beyond their modules' folders. They run, and nothing of that is shown."""
        runs = self.run([replace(cell, hides="nothing") for cell in cells])
        return tuple(sorted({path for _, done in runs for path in done.seen.needed}))

    def run_here(self, cell: Cell) -> CellRun:
        """Run one cell in the calling thread."""
        return run_cell(cell, self.runner, self.marks, self._keep / cell.id if self._keep else None)

    def _run_in_turn(self, cell: Cell) -> CellRun:
        with self._cores.turn():
            # A cloud's cell spends its time in its provider, and shares this process's schemas and emulator.
            is_small = self._workers.are_wanted and not (large_providers(cell) or self.runner.preflight(cell))
            return (self._workers.run(cell) if is_small else None) or self.run_here(cell)
