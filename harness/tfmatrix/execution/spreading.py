"""Spreads a large run over processes. One Python process can keep only about eight cores busy."""

import io
import pickle
import queue
import socket
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from tfmatrix.execution.concurrency import usable_cores
from tfmatrix.execution.schedule import large_providers
from tfmatrix.execution.session import Session
from tfmatrix.execution.settings import Settings
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.project import Project
from tfmatrix.model.configuration import Rest
from tfmatrix.model.results import Result

# Below these, starting the processes costs more than they save.
_LEAST_JOBS = 6
_LEAST_CELLS_PER_JOB = 4


class SpreadingSession(Session):
    """Schedules as any session does, and hands the small cells of a large run to worker processes."""

    def __init__(self, project: Project, settings: Settings) -> None:
        super().__init__(project.installer, settings, project.resolver)
        self._jobs = settings.jobs or usable_cores()
        self._greeting = project.root, replace(settings, runtime=self.runtime.name, jobs=1)
        self._spreads = False
        self._workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def __exit__(self, *exception: object) -> None:
        self._spreads = False
        self.runtime.interrupt()  # or a cell whose worker ends would start again here
        for worker in self._workers:
            worker.hang_up()
        super().__exit__(*exception)
        for worker in self._workers:
            worker.close()

    def start(self, cells: Sequence[Cell]) -> list[Future[Result]]:
        self._spreads |= self._jobs >= _LEAST_JOBS and len(cells) >= _LEAST_CELLS_PER_JOB * self._jobs
        return super().start(cells)

    def run_cell(self, cell: Cell, *, conceal: bool = True) -> Result:
        # A cloud's cell spends its time in its provider, and shares this process's schemas and emulator.
        if self._spreads and conceal and not large_providers(cell) and not self.runner.preflight(cell):
            with suppress(OSError, EOFError):  # without a worker, the cell runs here
                worker = self._free_worker()
                result = worker.run(cell)
                self._idle.put(worker)
                if result:
                    return result
        return super().run_cell(cell, conceal=conceal)

    def _free_worker(self) -> "_Worker":
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        self._workers.append(worker := _Worker(*self._greeting))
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
        self._sent: dict[int, Rest] = {}

    def run(self, cell: Cell) -> Result | None:
        writer = _Writer(data := io.BytesIO())
        writer.dump(cell)
        self._connection.send({key: rest for key, rest in writer.shared.items() if key not in self._sent})
        self._sent |= writer.shared
        self._connection.send_bytes(data.getvalue())
        result: Result | None = self._connection.recv()
        return result

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        self._process.wait()
        self._connection.close()
        self._socket.close()


class _Writer(pickle.Pickler):
    """Leaves out a root's files, which many cells share and a worker needs only once."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: dict[int, Rest] = {}

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, Rest):
            return None
        self.shared[id(value)] = value
        return id(value)
