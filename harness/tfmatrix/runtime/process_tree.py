"""Finds a box's processes, with one look at the machine's for all boxes."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

import psutil

_LOOKS_A_SECOND = 4
_looking = threading.Lock()


def descendants(pids: Iterable[int]) -> Iterator[psutil.Process]:
    """The processes under these, as they were up to a quarter of a second ago."""
    with _looking:
        children = _children(int(time.monotonic() * _LOOKS_A_SECOND))
    waiting = list(pids)
    while waiting:
        for process in children.get(waiting.pop(), ()):
            waiting.append(process.pid)
            yield process


@lru_cache(maxsize=1)
def _children(_moment: int) -> dict[int, list[psutil.Process]]:
    children = defaultdict(list)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            children[process.ppid()].append(process)
    return children
