"""Tells from the times of a call's tries whether its client is still at it."""

import time
from collections.abc import Callable, Sequence

_HOPELESS_TRIES = 4
_HOPELESS_SECONDS = 15
_LOOK_SECONDS = 1


def is_retrying(tries: Sequence[float]) -> bool:
    """Clients back off, so the next try may take longer to come than all before it did."""
    return len(tries) >= 3 and time.monotonic() - tries[-1] < 2 * (tries[-1] - tries[0]) + 2


def is_hopeless(tries: Sequence[float]) -> bool:
    """Whether it has just tried again, after so long that it will not give up soon."""
    for_long = len(tries) >= _HOPELESS_TRIES and tries[-1] - tries[0] > _HOPELESS_SECONDS
    return for_long and time.monotonic() - tries[-1] < 2


class FailingConnections:
    """When connections that pass the listener by have failed, within one command."""

    def __init__(self, count: Callable[[], int]) -> None:
        self.tries: list[float] = []
        self._count = count
        self._counted: int | None = None
        self._next_look = time.monotonic() + 2 * _LOOK_SECONDS  # most commands have ended by then

    def look(self) -> None:
        if (now := time.monotonic()) >= self._next_look:
            before, self._counted, self._next_look = self._counted, self._count(), now + _LOOK_SECONDS
            if before is not None and self._counted > before:
                self.tries.append(now)
