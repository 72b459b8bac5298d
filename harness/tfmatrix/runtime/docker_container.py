"""One container, which serves cell after cell."""

import os
import shlex
import socket
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import APIError, DockerException
from docker.types import LogConfig, Mount

from tfmatrix import limits
from tfmatrix.errors import MachineError
from tfmatrix.runtime.base import LISTENING_PORT, NOBODY, Box, Serve, count_failures, count_starvations
from tfmatrix.runtime.connections import pump, start_thread
from tfmatrix.runtime.shell import STDOUT, Shell

OWNER_LABEL = "tfmatrix.owner"
# The first process waits on a connection from the harness, so the container goes however the harness ends.
# It has a user of its own, which cells cannot signal.
_KEEPER = ["/bin/sh", "-c", "cat >/dev/null; exit"]
_KEEPER_USER = f"{NOBODY - 1}:{NOBODY - 1}"
# What a cell leaves in a folder shared with the host must be ours to remove.
_CELL_UID = os.getuid() or NOBODY
_STARVATIONS = (
    "{ cd /sys/fs/cgroup && cat pids.events pids/pids.events memory/memory.oom_control;"
    " grep oom_kill memory.events; cd /; } 2>/dev/null"
)
_WRITABLE = " ".join(
    f"{top}/{glob}" for top in ("/cell", "/tmp", "/dev/mqueue") for glob in ("*", ".[!.]*", "..?*")
)
# Run by a fresh shell. It fails unless no process, file or shared memory of an earlier cell is left.
_WIPE = f"""kill -9 -1 2>/dev/null
rm -rf {_WRITABLE} 2>/dev/null
clean=true
for left in {_WRITABLE}; do [ -e "$left" ] || [ -L "$left" ] && clean=false; done
for table in /proc/sysvipc/*; do {{ read -r _ && read -r _; }} <"$table" && clean=false; done
cat /proc/net/snmp; {_STARVATIONS}; $clean"""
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


class SocketChannel:
    """Docker frames each stream's bytes with its number and their length."""

    _HEADER = struct.Struct(">BxxxL")

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._socket: socket.socket = getattr(connection, "_sock", connection)
        self._buffer = b""

    def send(self, data: bytes) -> None:
        self._socket.settimeout(120)
        self._socket.sendall(data)

    def receive(self, seconds: float) -> tuple[int, bytes] | None:
        while True:
            if len(self._buffer) >= self._HEADER.size:
                stream, length = self._HEADER.unpack_from(self._buffer)
                if len(self._buffer) >= (end := self._HEADER.size + length):
                    data, self._buffer = self._buffer[self._HEADER.size : end], self._buffer[end:]
                    return stream, data
            self._socket.settimeout(seconds)
            try:
                more = self._socket.recv(1 << 16)
            except TimeoutError:
                return None
            if not more:
                raise EOFError
            self._buffer += more

    def end_input(self) -> None:
        self._socket.shutdown(socket.SHUT_WR)

    def interrupt(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        self._connection._response.close()  # the SDK ties the socket's life to the response
        self._connection.close()


class Container:
    def __init__(
        self, api: APIClient, image: str, mounts: list[Mount], host_tmp: Path | None, owner: str
    ) -> None:
        self.api = api
        self.host_tmp = host_tmp
        self._lifeline: SocketChannel | None = None
        in_memory = f"exec,mode=1777,size={limits.CELL_DISK_BYTES}"
        settings = api.create_host_config(
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            ipc_mode="none",
            mem_limit=limits.CELL_MEMORY_BYTES,
            memswap_limit=limits.CELL_MEMORY_BYTES,
            pids_limit=limits.CELL_TASKS,
            tmpfs={"/cell": in_memory} | ({} if host_tmp else {"/tmp": in_memory}),
            mounts=[*mounts, *([Mount("/tmp", str(host_tmp), type="bind")] if host_tmp else [])],
            log_config=LogConfig(type="none"),
            auto_remove=True,
        )
        self.id = api.create_container(
            image,
            entrypoint=_KEEPER,
            user=_KEEPER_USER,
            working_dir="/",
            stdin_open=True,
            stop_signal="SIGKILL",  # Podman signals before it removes, and would wait 10 s on SIGTERM
            labels={OWNER_LABEL: owner},
            host_config=settings,
            use_config_proxy=False,
        )["Id"]
        try:
            self._lifeline = SocketChannel(api.attach_socket(self.id, params={"stdin": 1, "stream": 1}))
            api.start(self.id)
        except BaseException:
            self.remove()
            raise

    def remove(self) -> None:
        with suppress(DockerException, OSError):  # a daemon that has gone takes its containers with it
            self.api.remove_container(self.id, force=True, v=True)
        if self._lifeline:
            self._lifeline.close()


class DockerBox(Box):
    def __init__(self, container: Container) -> None:
        super().__init__()
        self.container = container
        self.host_tmp = container.host_tmp
        self._counting: Shell | None = None
        self._failures_before = self._starvations_before = 0

    def wipe(self) -> bool:
        """Clear what an earlier cell left, and say whether all of it is gone."""
        done = self.shell.run(_WIPE)
        counters = done.stdout.decode(errors="replace")
        self._failures_before = count_failures(counters)
        self._starvations_before = count_starvations(counters)
        return done.status == 0

    def listen(self, serve: Serve) -> str:
        Relay(self, self._through_exec).start(serve)
        return f"http://127.0.0.1:{LISTENING_PORT}"

    def failed_connections(self) -> int:
        self._counting = self._counting or self.new_shell()  # the first may be busy
        return count_failures(self._counting.output("cat /proc/net/snmp").decode()) - self._failures_before

    def processor_seconds(self) -> float:
        with daemon_errors():
            statistics: Any = self.container.api.stats(self.container.id, stream=False, one_shot=True)
        return float(statistics["cpu_stats"]["cpu_usage"]["total_usage"]) / 1e9

    def was_starved(self, shell: Shell) -> bool:
        counters = shell.run(_STARVATIONS).stdout.decode(errors="replace")
        return count_starvations(counters) > self._starvations_before

    def close(self) -> None:
        for shell in self.shells:
            shell.channel.close()

    def _start_shell(self) -> Shell:
        return Shell(self._exec(["/bin/sh"]))

    def _exec(self, argv: list[str]) -> SocketChannel:
        api = self.container.api
        with daemon_errors():
            started = api.exec_create(self.container.id, argv, stdin=True, user=f"{_CELL_UID}:{NOBODY}")
            return SocketChannel(api.exec_start(started["Id"], socket=True))

    def _through_exec(self, script: str, end: socket.socket) -> None:
        """Join a script's input and output to a socket, until the output ends."""
        with closing(self._exec(["/bin/sh", "-c", script])) as channel, suppress(EOFError, OSError):
            start_thread(pump, end.recv, channel.send, channel.end_input)
            while True:
                if (received := channel.receive(60)) and received[0] == STDOUT:
                    end.sendall(received[1])


@contextmanager
def daemon_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise MachineError(f"Docker refused: {error.explanation}") from error
    except (DockerException, OSError) as error:  # requests' errors are OSErrors
        raise MachineError(f"Docker does not answer ({_root_cause(error)})") from error


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or error)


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
