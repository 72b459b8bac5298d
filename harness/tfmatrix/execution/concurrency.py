"""Who may run when. The locks are files in the store, so they hold across threads, workers and runs."""

import fcntl
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import MachineError

LARGE_PROVIDER_BYTES = 2 * limits.GIB
_POLL_SECONDS = 0.02


class Turns:
    def __init__(self, folder: Path, cancelled: threading.Event) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._cancelled = cancelled

    @contextmanager
    def take(self, *, alone: bool, large: bool) -> Iterator[None]:
        """`alone` waits for every other cell to end. A `large` one waits until there is memory for it."""
        with ExitStack() as held:
            if large:
                held.enter_context(
                    self._lock([f"large-{n}" for n in range(self._large_places)], fcntl.LOCK_EX)
                )
            # One who waits to be alone holds the door, so that no new cell gets in first.
            with self._lock(["door"], fcntl.LOCK_EX):
                held.enter_context(self._lock(["room"], fcntl.LOCK_EX if alone else fcntl.LOCK_SH))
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
