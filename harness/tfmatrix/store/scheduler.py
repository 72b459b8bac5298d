"""Starts each job as soon as its builds are in the store, and fetches no further ahead than the budget."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import ENGINES, Build
from tfmatrix.store import upkeep
from tfmatrix.store.installer import DOWNLOADS_AT_ONCE, Installer
from tfmatrix.store.upkeep import limit_bytes

T = TypeVar("T")


@dataclass(eq=False)
class _Job(Generic[T]):
    builds: dict[str, Build]  # by SHA-256
    work: Callable[[], T]
    absent: set[str] = field(default_factory=set)
    future: Future[T] = field(default_factory=Future)


@dataclass
class _Stock:
    """A build that some job still needs. From when it is asked for, no process can remove it."""

    build: Build
    hold: ExitStack = field(default_factory=ExitStack)
    expected: int = 0  # bytes
    arrived: bool = False


class Scheduler(Generic[T]):
    """Hands jobs to `workers`. Each download runs inside `turn`, as a job's own work would."""

    def __init__(
        self, installer: Installer, workers: Executor, turn: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._installer = installer
        self._workers = workers
        self._turn = turn
        self._downloads = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
        self._began = time.time() - 1  # a file's clock runs behind
        limit_bytes()  # a mistake in it is told before any job runs
        self._changing = threading.Lock()
        self._stock: dict[str, _Stock] = {}
        self._needed: Counter[str] = Counter()
        self._waiting: list[_Job[T]] = []
        self._started: set[_Job[T]] = set()
        self._fetching = 0
        self._stopped = False

    def start(self, work: Sequence[tuple[Sequence[Build], Callable[[], T]]]) -> list[Future[T]]:
        """Each job is its builds and a function. Those whose builds are there start in the order given."""
        jobs = [_Job({build.sha256 or "": build for build in builds}, run) for builds, run in work]
        with self._changing:
            for sha256, build in {sha: b for job in jobs for sha, b in job.builds.items()}.items():
                self._take_if_present(sha256, build)
            for job in jobs:
                self._needed.update(job.builds.keys())
                job.absent = {sha256 for sha256 in job.builds if not self._has_arrived(sha256)}
            self._waiting += _by_provider(jobs)
            self._advance()
        return [job.future for job in jobs]

    def stop(self) -> None:
        """Start nothing more."""
        with self._changing:
            self._stopped = True
            for job in (*self._waiting, *self._started):
                job.future.cancel()

    def close(self) -> None:
        """Call it when the workers have ended. It brings the store back within its budget."""
        self._downloads.shutdown()
        for stock in self._stock.values():
            stock.hold.close()
        with suppress(OSError):
            if self._installer.has_downloaded:
                upkeep.trim(self._installer.store)
            else:  # the machine may have no network, and have been given more than the budget by `fetch`
                upkeep.trim(self._installer.store, unused_since=self._began)

    def _has_arrived(self, sha256: str) -> bool:
        return sha256 in self._stock and self._stock[sha256].arrived

    def _take_if_present(self, sha256: str, build: Build) -> None:
        store = self._installer.store
        if sha256 not in self._stock:
            with suppress(OSError), ExitStack() as hold:
                hold.enter_context(store.using("builds", sha256))
                if store.program(sha256):
                    self._stock[sha256] = _Stock(build, hold.pop_all(), arrived=True)

    def _advance(self) -> None:
        """Start the jobs and the downloads that can start."""
        if self._stopped:
            return
        for job in (job for job in self._waiting if not job.absent):
            self._started.add(job)
            self._workers.submit(self._run, job)
        self._waiting = [job for job in self._waiting if job.absent]
        for sha256, build in (pair for job in self._waiting for pair in job.builds.items()):
            if self._fetching == DOWNLOADS_AT_ONCE:
                return
            if sha256 not in self._stock:
                size = self._installer.expected_bytes(build)
                # With nothing under way, no room will come, and the run must still finish.
                if (self._started or self._fetching) and not self._has_room_for(size):
                    return
                self._stock[sha256] = _Stock(build, expected=size)
                self._fetching += 1
                self._downloads.submit(self._fetch, sha256, self._stock[sha256])

    @cached_property
    def _budget(self) -> int:
        return upkeep.budget(self._installer.store)

    def _has_room_for(self, size: int) -> bool:
        arriving = sum(stock.expected for stock in self._stock.values() if not stock.arrived)
        return size + arriving + upkeep.claimed_bytes(self._installer.store) <= self._budget

    def _fetch(self, sha256: str, stock: _Stock) -> None:
        try:
            # A job that needs a failed build meets the failure again, and reports it.
            with suppress(MachineError), self._turn():
                stock.hold.enter_context(self._installer.using([stock.build]))
        finally:
            with self._changing:
                stock.arrived = True
                self._fetching -= 1
                for job in self._waiting:
                    job.absent.discard(sha256)
                self._advance()

    def _run(self, job: _Job[T]) -> None:
        try:
            if job.future.set_running_or_notify_cancel():
                job.future.set_result(job.work())
        except BaseException as error:
            job.future.set_exception(error)
        finally:
            self._finish(job)

    def _finish(self, job: _Job[T]) -> None:
        with self._changing:
            self._started.remove(job)
            self._needed.subtract(job.builds.keys())
            unneeded = [sha256 for sha256 in job.builds if not self._needed[sha256]]
            for sha256 in unneeded:
                self._stock.pop(sha256).hold.close()
            if unneeded or not self._started:
                self._advance()


def _by_provider(jobs: list[_Job[T]]) -> list[_Job[T]]:
    """Jobs that wait for the same providers follow each other, so that those can soon be let go."""
    groups: dict[frozenset[str], list[_Job[T]]] = {}
    for job in jobs:
        providers = frozenset(sha256 for sha256 in job.absent if job.builds[sha256].name not in ENGINES)
        groups.setdefault(providers, []).append(job)
    return [job for group in groups.values() for job in group]
