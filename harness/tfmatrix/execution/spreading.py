"""Spreads a large run over processes. One Python process can keep only about eight cores busy."""

import logging
import queue
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from tfmatrix.arguments import Settings
from tfmatrix.log import log
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import CellRun

# Below these, starting the processes costs more than they save.
_LEAST_JOBS = 6
_LEAST_CELLS_PER_JOB = 4


class Workers:
    """The worker processes of one session. Each is started when a cell first needs it."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.are_wanted = False
        self._jobs = settings.jobs or 1
        self._greeting = root, replace(settings, jobs=1)
        self._all: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def expect(self, cells: int) -> None:
        """Decide whether so many cells are worth the processes. A worker's log would reach nobody."""
        is_large = self._jobs >= _LEAST_JOBS and cells >= _LEAST_CELLS_PER_JOB * self._jobs
        self.are_wanted |= is_large and not log.isEnabledFor(logging.INFO)

    def run(self, cell: Cell) -> CellRun | None:
        """Run a cell in a worker. None means that the caller must run it, and so meets any error itself."""
        try:
            worker = self._free_worker()
            done = worker.run(cell)
        except (OSError, EOFError):
            return None
        self._idle.put(worker)
        return done

    def hang_up(self) -> None:
        self.are_wanted = False
        for worker in self._all:
            worker.hang_up()

    def close(self) -> None:
        for worker in self._all:
            worker.close()

    def _free_worker(self) -> "_Worker":
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        self._all.append(worker := _Worker(*self._greeting))
        return worker


class _Worker:
    """One worker process. It is started as a program, so that the user's own script is not imported again."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tfmatrix.execution.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        self._connection = Connection(self._socket.dup().detach())
        self._connection.send((root, settings))

    def run(self, cell: Cell) -> CellRun | None:
        self._connection.send(cell)
        done: CellRun | None = self._connection.recv()
        return done

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        self._process.wait()
        self._connection.close()
        self._socket.close()
