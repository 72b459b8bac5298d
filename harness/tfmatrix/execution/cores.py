"""Lets so many cells work at once. One that only waits, as providers do in an apply, does not count."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tfmatrix import limits
from tfmatrix.errors import MachineError
from tfmatrix.runtime.base import Box

_LOOK_SECONDS = 0.5
_IDLE_SHARE = 0.03  # of a core
_SPARE_BYTES = 2 * limits.GIB


class Cores:
    """Gives cells their turns, in the order in which they ask."""

    def __init__(self, jobs: int, may_wait: Callable[[], list[Box]], cancelled: threading.Event) -> None:
        self._jobs = jobs
        self._may_wait = may_wait
        self._cancelled = cancelled
        self._changed = threading.Condition()
        self._queue: deque[object] = deque()
        self._running = 0
        self._idle: set[Box] = set()
        self._used: dict[Box, float] = {}
        self._looked = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        ticket = object()
        with self._changed:
            self._queue.append(ticket)
            while not (self._cancelled.is_set() or (self._queue[0] is ticket and self._has_room())):
                self._changed.wait(_LOOK_SECONDS)
            self._queue.remove(ticket)
            self._running += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _has_room(self) -> bool:
        if self._running < self._jobs:
            return True
        boxes = self._may_wait()
        if (seconds := time.monotonic() - self._looked) >= _LOOK_SECONDS:
            self._look(boxes, seconds)
        return self._running - len(self._idle.intersection(boxes)) < self._jobs and _has_memory()

    def _look(self, boxes: list[Box], seconds: float) -> None:
        before, self._used, self._looked = self._used, {}, time.monotonic()
        for box in boxes:
            with suppress(MachineError, LookupError):  # it has just ended
                self._used[box] = box.processor_seconds()
        shares = {box: abs(used - before[box]) / seconds for box, used in self._used.items() if box in before}
        self._idle = {box for box, share in shares.items() if share < _IDLE_SHARE}


def _has_memory() -> bool:
    import psutil

    return psutil.virtual_memory().available > _SPARE_BYTES
