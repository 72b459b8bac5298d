"""Who may run when. The locks are files in the store, so they hold across threads, workers and runs."""

import fcntl
import os
import resource
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal, MachineError

LARGE_PROVIDER_BYTES = 2 * limits.GIB
_POLL_SECONDS = 0.02
_FILES_PER_CELL = 128
_AMPLE_FILES = 10_240


class RunLock:
    """A read/write lock over all cells that use one store."""

    def __init__(self, folder: Path, cancelled: threading.Event) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._cancelled = cancelled

    @contextmanager
    def hold(self, *, exclusive: bool, large: bool) -> Iterator[None]:
        """`exclusive` waits for every other cell to end. A `large` one waits until there is memory for it."""
        with ExitStack() as held:
            if large:
                held.enter_context(
                    self._lock([f"large-{n}" for n in range(self._large_places)], fcntl.LOCK_EX)
                )
            # A cell that waits for the exclusive lock holds the queue, so that no new cell gets in first.
            with self._lock(["queue"], fcntl.LOCK_EX):
                held.enter_context(self._lock(["running"], fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH))
            yield

    @contextmanager
    def _lock(self, names: Sequence[str], mode: int) -> Iterator[None]:
        """Hold any one of these."""
        with ExitStack() as opened:
            files = [opened.enter_context((self._folder / name).open("ab")) for name in names]
            while not any(_try_lock(file.fileno(), mode) for file in files):
                if self._cancelled.wait(_POLL_SECONDS):
                    raise MachineError("the run was interrupted")
            yield

    @cached_property
    def _large_places(self) -> int:
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        for limit in map(Path, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")):
            if limit.exists() and (text := limit.read_text().strip()).isdigit():
                memory = min(memory, int(text))
        return min(max(memory // LARGE_PROVIDER_BYTES - 1, 1), 64)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def jobs_within_file_limit(wanted: int) -> int:
    """As many cells at once as this process has file descriptors for. It raises its limit first."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = max(soft, _AMPLE_FILES if hard == resource.RLIM_INFINITY else min(hard, _AMPLE_FILES))
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
        soft = most
    if soft < 2 * _FILES_PER_CELL:
        raise Fatal(
            f"Only {soft} files may be open at once, and a cell needs {2 * _FILES_PER_CELL}.",
            "Raise the limit, as with `ulimit -n 4096`.",
            status=3,
        )
    return min(wanted, soft // _FILES_PER_CELL - 1)
