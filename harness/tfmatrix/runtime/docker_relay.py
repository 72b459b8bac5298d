"""Brings the connections to a container's port out to this process.

A container has no network, and only root could enter its namespace. So busybox's nc accepts each connection
and joins it to two named pipes: NAME.up carries what the client sends, and NAME.down the answer.
"""

import os
import shlex
import socket
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import FileIO
from pathlib import Path

from tfmatrix.errors import MachineError
from tfmatrix.runtime.base import LISTENING_PORT, Box, Serve
from tfmatrix.runtime.connections import pump, start_thread

_PIPES = "call"
_COPY = "dd bs=64k 2>/dev/null"  # busybox's cat splices, which locks a pipe while it waits
# Run for each connection. It announces its pipes on descriptor 5, which is `call-0.up`.
_ON_CONNECTION = f"""#!/bin/sh
p={Box.tmp}/{_PIPES}-$$
mkfifo -m 666 $p.up $p.down && echo $$ >&5
exec 3<&0 4<$p.down 5>$p.up
rm -f $p.up $p.down
{_COPY} <&3 >&5 &
exec 5>&-
{_COPY} <&4
kill $!
"""
_SCRIPT = f"{Box.root}/relay"
_START = f"""p={Box.tmp}/{_PIPES}-0
printf %s {shlex.quote(_ON_CONNECTION)} >{_SCRIPT} && chmod +x {_SCRIPT} && mkfifo -m 666 $p.up $p.down &&
{{ (exec >/dev/null 2>&1 4<$p.down 5>$p.up; rm -f $p.*; exec nc -ll -p {LISTENING_PORT} -e {_SCRIPT}) & }}"""
_AWAIT = f"""until grep -qs ':{LISTENING_PORT:04X} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do
kill -0 $! || break; sleep 0.01; done; kill -0 $!"""


class Relay:
    """One box's relay. It ends with the box's processes."""

    def __init__(self, box: Box, through_exec: Callable[[str, socket.socket], None]) -> None:
        """`through_exec` joins a script in the box to a socket, for a daemon that shares no folder."""
        self._box = box
        self._through_exec = through_exec

    def start(self, serve: Serve) -> None:
        self._box.shell.output(_START)
        start_thread(self._accept, self._connect(0), serve)
        if self._box.shell.run(_AWAIT).status:
            raise MachineError("the base image lacks busybox's nc, which a cell's cloud needs")

    def _accept(self, announcements: socket.socket, serve: Serve) -> None:
        with announcements, announcements.makefile("rb") as lines, suppress(OSError, ValueError):
            while line := lines.readline(16):
                start_thread(serve, self._connect(int(line)))

    def _connect(self, number: int) -> socket.socket:
        ours, theirs = socket.socketpair()
        start_thread(self._join, f"{_PIPES}-{number}", theirs)
        return ours

    def _join(self, name: str, end: socket.socket) -> None:
        with end, suppress(OSError, MachineError):
            if folder := self._box.host_tmp:
                with _pipe(folder / f"{name}.down", "wb") as down, _pipe(folder / f"{name}.up", "rb") as up:
                    answering = start_thread(pump, end.recv, partial(_write_all, down), down.close)
                    pump(up.read, end.sendall, partial(end.shutdown, socket.SHUT_WR))
                    answering.join()
            else:
                pipes = f"{Box.tmp}/{name}"
                self._through_exec(f"exec 3<&0; {_COPY} <&3 >{pipes}.down & exec {_COPY} <{pipes}.up", end)


def _pipe(path: Path, mode: str) -> FileIO:
    """The cell can write there, so nothing but a pipe is taken."""
    flags = (os.O_WRONLY if mode == "wb" else os.O_RDONLY) | os.O_NOFOLLOW
    pipe = FileIO(os.open(path, flags), mode)
    if not stat.S_ISFIFO(os.fstat(pipe.fileno()).st_mode):
        pipe.close()
        raise OSError(f"{path.name} is not a pipe")
    return pipe


def _write_all(pipe: FileIO, data: bytes) -> None:
    while data:
        data = data[pipe.write(data) :]
