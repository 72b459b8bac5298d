"""Runs and judges cells. The CLI and the pytest plugin are thin layers over this."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Self

from tfmatrix.compare.verdict import Judgement, judge
from tfmatrix.execution.conclusion import conclude
from tfmatrix.execution.concurrency import Turns
from tfmatrix.execution.runner import Runner
from tfmatrix.execution.schedule import large_providers, longest_first
from tfmatrix.execution.secrets import Secrets
from tfmatrix.execution.settings import Settings
from tfmatrix.matrix.cells import Cell, real_builds
from tfmatrix.model.results import Result
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime import open_runtime
from tfmatrix.store.installer import Installer


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Session:
    def __init__(self, installer: Installer, settings: Settings) -> None:
        self._installer = installer
        self._settings = settings
        self.runtime = open_runtime(settings.runtime, installer.store)
        self.runner = Runner(installer, self.runtime, direct=settings.direct, strict=settings.strict)
        self._turns = Turns(installer.store.root / "turns", installer.cancelled)
        self._pool = ThreadPoolExecutor(settings.jobs or usable_cores())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        """Ends whatever still runs. Its results are nobody's."""
        self._installer.cancelled.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self.runtime.interrupt()
        self._pool.shutdown()
        self.runner.close()
        self.runtime.close()
        self._installer.cancelled.clear()

    def run(self, cells: Sequence[Cell]) -> Iterator[Result]:
        """Each result as soon as it is there."""
        for future in as_completed(self.start(cells).values()):
            yield future.result()

    def start(self, cells: Sequence[Cell]) -> dict[str, Future[Result]]:
        """Downloads come first, so that they take no time from a cell."""
        self._installer.install_all(self.needed_builds(cells))
        return {cell.id: self._pool.submit(self.run_cell, cell) for cell in longest_first(cells)}

    def needed_builds(self, cells: Sequence[Cell]) -> list[Build]:
        return real_builds([cell for cell in cells if not self.runner.obstacle(cell)])

    def run_cell(self, cell: Cell) -> Result:
        secrets = Secrets()
        for stage in cell.stages:
            secrets.learn(stage.config, cell.inputs)
        kept = self._settings.keep / cell.id if self._settings.keep else None
        judgement, seconds = self._attempt(cell, secrets, kept, alone=False)
        if judgement.seen.doubtful and judgement.verdict != "expected":
            judgement, seconds = self._attempt(cell, secrets, kept, alone=True)
        result = conclude(cell, judgement, secrets, self.runtime.name)
        return replace(result, seconds=round(seconds, 3), kept=str(kept) if kept and kept.exists() else None)

    def _attempt(
        self, cell: Cell, secrets: Secrets, kept: Path | None, *, alone: bool
    ) -> tuple[Judgement, float]:
        with self._turns.take(alone=alone, large=bool(large_providers(cell))):
            started = time.monotonic()
            seen = self.runner.observe(cell, secrets, alone=alone, keep=kept)
            return judge(seen, cell.rule), time.monotonic() - started
