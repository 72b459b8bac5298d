"""The emulator of AWS: moto, loaded once in a box of its own, and forked for each cell."""

import json
import os
import posixpath
import shlex
import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from tfmatrix import limits
from tfmatrix.cloud.messages import Request, Response
from tfmatrix.cloud.moto_program import SOCKET, receive, send
from tfmatrix.errors import Exhausted, MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry
from tfmatrix.runtime.base import Box, Programs, Runtime
from tfmatrix.runtime.connections import start_thread
from tfmatrix.runtime.shell import command_line

_PROGRAM = "moto_program.py"
_ANSWER_SECONDS = 240
# glibc has folded these into libc, and small images leave them out. Python's build still names them.
_LINK_LIBRARIES = """for libc in /lib*/libc.so.6 /lib/*/libc.so.6; do [ -e $libc ] && break; done
for name in dl.so.2 rt.so.1 util.so.1; do [ -e ${libc%/*}/lib$name ] || ln -s $libc lib$name; done"""


class Emulator(ExitStack):
    """A process that has loaded moto and only forks. Its box has no network and no cell's files."""

    def __init__(self, runtime: Runtime, programs: Programs, build: Build) -> None:
        """`programs` are an engine, whose image a container needs, and the emulator's folder."""
        super().__init__()
        self.backends: set[tuple[str, str]] = set()  # each service and region that some cell has called
        self._box = self.enter_context(runtime.box(programs))
        self._socket: Future[int] = Future()
        starting = start_thread(self._start, self._box, build)  # while the first cell runs `init`
        self.callback(self._stop, starting)

    def fork(self) -> socket.socket:
        """A connection to a new, empty AWS, which ends with it."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_ANSWER_SECONDS)
        connection.connect(f"/proc/self/fd/{self._socket.result()}")
        send(connection, json.dumps(sorted(self.backends.copy())).encode())
        return connection

    def _start(self, box: Box, build: Build) -> None:
        try:
            assert box.host_tmp
            box.put({_PROGRAM: Entry(Path(__file__).with_name(_PROGRAM).read_bytes())})
            python = posixpath.join(box.program(build), "bin/python")
            env = {"HOME": box.root, "TMPDIR": box.tmp, "LD_LIBRARY_PATH": box.root}
            start = command_line([python, "-I", "-B", _PROGRAM, str(limits.CELL_MEMORY_BYTES)], box.root, env)
            done = box.shell.run(f"(cd {shlex.quote(box.root)}; {_LINK_LIBRARIES}); {start}")
            if done.status:
                said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise MachineError(f"{build} could not start: {said}")
            # Once its name is gone, not even a fork can connect to it.
            descriptor = os.open(box.host_tmp / SOCKET, os.O_PATH | os.O_NOFOLLOW)
            (box.host_tmp / SOCKET).unlink()
            self._socket.set_result(descriptor)
        except Exception as error:  # for the cells that wait
            self._socket.set_exception(error)

    def _stop(self, starting: threading.Thread) -> None:
        self._box.shell.stuck = True
        self._box.shell.channel.interrupt()
        starting.join()
        if not self._socket.exception():
            os.close(self._socket.result())


class Account:
    """One cell's own AWS, forked at its first call. It answers one call at a time."""

    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator
        self._connection: socket.socket | None = None
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._connection:
            self._connection.close()

    def answer(self, request: Request, account: str | None) -> Response | None:
        """None for a call that the emulator does not implement."""
        headers = [*request.headers, *([("x-moto-account-id", account)] if account else [])]
        head = json.dumps([request.method, request.host, request.target, headers]).encode()
        try:
            with self._turn:
                connection = self._connection = self._connection or self._emulator.fork()
                send(connection, head, request.body)
                (status, answered, backend), body = json.loads(receive(connection)), receive(connection)
        except (OSError, EOFError) as error:
            raise Exhausted("the emulator ended or stopped answering") from error
        if status and backend:
            self._emulator.backends.add((backend[0], backend[1]))
        return Response(status, tuple(map(tuple, answered)), body) if status else None
