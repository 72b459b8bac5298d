"""Runs and judges cells, many at once."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Self

from tfmatrix.execution.attempts import run_and_judge
from tfmatrix.execution.concurrency import RunLock, jobs_within_file_limit, usable_cores
from tfmatrix.execution.cores import Cores
from tfmatrix.execution.runner import CellRunner
from tfmatrix.execution.schedule import large_providers, start_order
from tfmatrix.execution.settings import Settings
from tfmatrix.matrix.cells import Cell, real_builds
from tfmatrix.model.results import Observation, Result
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime import open_runtime
from tfmatrix.store.installer import Installer
from tfmatrix.store.resolver import Resolver
from tfmatrix.store.supply import Supply

_MOST_CELLS_PER_JOB = 4  # all but one of them waiting


class Session:
    """A runtime and a pool of workers. Closing it ends every cell that still runs."""

    def __init__(self, installer: Installer, settings: Settings, resolver: Resolver | None = None) -> None:
        jobs = jobs_within_file_limit(settings.jobs or usable_cores())
        self._installer = installer
        self._settings = settings
        self.runtime = open_runtime(settings.runtime, installer.store)
        self.runner = CellRunner(
            installer, self.runtime, direct=settings.direct, strict=settings.strict, resolver=resolver
        )
        self._lock = RunLock(installer.store.root / "turns", installer.cancelled)
        self._cores = Cores(jobs, self.runtime.boxes_that_may_wait, installer.cancelled)
        self._pool = ThreadPoolExecutor(jobs_within_file_limit(jobs * _MOST_CELLS_PER_JOB))
        # A cell that runs alone has no download beside it either.
        self._supply = Supply[Result](
            installer, self._pool, partial(self._lock.hold, exclusive=False, large=False)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._installer.cancelled.set()
        self._supply.stop()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self.runtime.interrupt()
        self._pool.shutdown()
        self.runner.close()
        self.runtime.close()
        self._supply.close()
        self._installer.cancelled.clear()

    def run(self, cells: Sequence[Cell]) -> Iterator[tuple[int, Result]]:
        """Each result as soon as it is there, with the position of its cell."""
        positions = {future: position for position, future in enumerate(self.start(cells))}
        for future in as_completed(positions):
            yield positions[future], future.result()

    def start(self, cells: Sequence[Cell]) -> list[Future[Result]]:
        """Start every cell, each as soon as its builds have arrived."""
        order = start_order(cells)
        jobs = [(self.needed_builds([cells[at]]), partial(self._run_in_turn, cells[at])) for at in order]
        futures = dict(zip(order, self._supply.start(jobs), strict=True))
        return [futures[position] for position in range(len(cells))]

    def needed_builds(self, cells: Sequence[Cell]) -> list[Build]:
        return real_builds([cell for cell in cells if not self.runner.preflight(cell)])

    def run_cell(self, cell: Cell, *, conceal: bool = True) -> Result:
        """Run one cell in the calling thread. Without `conceal`, the result must not be shown or stored."""
        keep = self._settings.keep / cell.id if self._settings.keep else None
        return run_and_judge(
            cell, self._attempt, self.runtime, self._installer.install, keep, conceal=conceal
        )

    def _run_in_turn(self, cell: Cell) -> Result:
        with self._cores.turn():
            return self.run_cell(cell)

    def _attempt(self, cell: Cell, alone: bool, keep: Path | None) -> tuple[Observation, float]:
        with self._lock.hold(exclusive=alone, large=bool(large_providers(cell))):
            started = time.monotonic()
            return self.runner.observe(cell, alone=alone, keep=keep), time.monotonic() - started
