"""One container, which serves cell after cell."""

import os
import socket
import struct
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import DockerException
from docker.types import LogConfig, Mount

from tfmatrix import limits
from tfmatrix.runtime.base import LISTENING_PORT, NOBODY, Box, Serve, count_failures, count_starvations
from tfmatrix.runtime.connections import pump, start_thread
from tfmatrix.runtime.docker_errors import daemon_errors
from tfmatrix.runtime.docker_relay import Relay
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
