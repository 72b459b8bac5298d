"""Runs and judges cells, many at once."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Self

from tfmatrix.execution.attempts import judged_result
from tfmatrix.execution.concurrency import RunLock, jobs_within_file_limit, usable_cores
from tfmatrix.execution.runner import CellRunner
from tfmatrix.execution.schedule import large_providers, start_order
from tfmatrix.execution.secrets import Secrets
from tfmatrix.execution.settings import Settings
from tfmatrix.matrix.cells import Cell, real_builds
from tfmatrix.model.results import Observation, Result
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime import open_runtime
from tfmatrix.store.installer import Installer


class Session:
    """A runtime and a pool of workers. Closing it ends every cell that still runs."""

    def __init__(self, installer: Installer, settings: Settings) -> None:
        jobs = jobs_within_file_limit(settings.jobs or usable_cores())
        self._installer = installer
        self._settings = settings
        self.runtime = open_runtime(settings.runtime, installer.store)
        self.runner = CellRunner(installer, self.runtime, direct=settings.direct, strict=settings.strict)
        self._lock = RunLock(installer.store.root / "turns", installer.cancelled)
        self._pool = ThreadPoolExecutor(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._installer.cancelled.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self.runtime.interrupt()
        self._pool.shutdown()
        self.runner.close()
        self.runtime.close()
        self._installer.cancelled.clear()

    def run(self, cells: Sequence[Cell]) -> Iterator[tuple[int, Result]]:
        """Each result as soon as it is there, with the position of its cell."""
        positions = {future: position for position, future in enumerate(self.start(cells))}
        for future in as_completed(positions):
            yield positions[future], future.result()

    def start(self, cells: Sequence[Cell]) -> list[Future[Result]]:
        """Start every cell. Downloads come first, so that they take no time from one."""
        self._installer.install_all(self.needed_builds(cells))
        futures = {
            position: self._pool.submit(self.run_cell, cells[position]) for position in start_order(cells)
        }
        return [futures[position] for position in range(len(cells))]

    def needed_builds(self, cells: Sequence[Cell]) -> list[Build]:
        return real_builds([cell for cell in cells if not self.runner.preflight(cell)])

    def run_cell(self, cell: Cell) -> Result:
        """Run one cell in the calling thread."""
        keep = self._settings.keep / cell.id if self._settings.keep else None
        return judged_result(cell, self._attempt, self.runtime.name, keep)

    def _attempt(
        self, cell: Cell, secrets: Secrets, alone: bool, keep: Path | None
    ) -> tuple[Observation, float]:
        with self._lock.hold(exclusive=alone, large=bool(large_providers(cell))):
            started = time.monotonic()
            return self.runner.observe(cell, secrets, alone=alone, keep=keep), time.monotonic() - started
