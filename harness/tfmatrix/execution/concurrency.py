"""Which cell may run when: their order, their shards, the cores, and the locks between runs."""

import fcntl
import os
import re
import resource
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.data import is_offline
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.runtime.base import Box

LARGE_PROVIDER_BYTES = 2 * limits.GIB
_POLL_SECONDS = 0.02
_FILES_PER_CELL = 128
_AMPLE_FILES = 10_240
_LOOK_SECONDS = 0.5
_IDLE_SHARE = 0.03  # of a core
_SPARE_BYTES = 2 * limits.GIB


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


def large_providers(cell: Cell) -> tuple[str, ...]:
    """The cell's providers for a cloud, which are tens to hundreds of times the size of the others."""
    builds = (build for build in cell.builds if build.name not in ENGINES)
    return tuple(sorted({str(b) for b in builds if b.mode == "real" and not is_offline(b.name)}))


def _cost(cell: Cell) -> float:
    """Roughly, in seconds."""
    if cell.rule and cell.rule.outcome == "timeout":
        return cell.inputs.timeout
    return 2.0 * len(cell.targets) if large_providers(cell) else 0.2


def start_order(cells: Sequence[Cell]) -> list[int]:
    """The cells' positions, longest first. Those of one toolchain follow each other, to share a container."""
    return sorted(range(len(cells)), key=lambda at: (-_cost(cells[at]), str(cells[at].main.toolchain)))


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise Fatal(f"--shard {text} is not a share of the cells.", "Write it like 1/3, 2/3 and 3/3.")
    return int(match[1]), int(match[2])


def cells_of_shard(cells: Sequence[Cell], number: int, total: int) -> list[Cell]:
    """Cells that share a large download stay together; the others fill the shards up, engine by engine."""
    groups: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (str(cell.main.toolchain), cell.id)):
        groups[large_providers(cell)].append(cell)
    small = groups.pop((), [])
    loads = [0.0] * total
    owners: dict[str, int] = {}
    for _, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        lightest = loads.index(min(loads))
        loads[lightest] += sum(map(_cost, group))
        owners |= {cell.id: lightest for cell in group}
    fair, filling = (sum(loads) + sum(map(_cost, small))) / total, 0
    for cell in small:
        while filling < total - 1 and loads[filling] + _cost(cell) / 2 > fair:
            filling += 1
        loads[filling] += _cost(cell)
        owners[cell.id] = filling
    return [cell for cell in cells if owners[cell.id] == number - 1]
