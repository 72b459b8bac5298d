"""Cells under bubblewrap: new namespaces of every kind, and nothing of the host but its system folders."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Exhausted, MachineError
from tfmatrix.runtime.base import (
    LISTENING_PORT,
    NOBODY,
    Programs,
    Runtime,
    Serve,
    count_failures,
    isolated_path,
)
from tfmatrix.runtime.local import LIMITED_SHELL, LocalBox, PipeChannel
from tfmatrix.runtime.shell import Shell
from tfmatrix.store.cache import Store
from tfmatrix.store.tools import bubblewrap_program

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--uid", str(NOBODY), "--gid", str(NOBODY), "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--hostname", "cell", "--proc", "/proc", "--dev", "/dev"),
]
# A backstop for what forks faster than it is watched. dash calls the limit -p, and bash -u.
_MOST_TASKS = 4 * limits.CELL_TASKS
_SHELL = f"{{ ulimit -u {_MOST_TASKS} || ulimit -p {_MOST_TASKS}; }} 2>/dev/null; {LIMITED_SHELL}"


class Sandbox(Runtime):
    name = "sandbox"

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._ports = Ports()
        self._command = [str(bubblewrap_program(store)), *_ISOLATION, *_system_mounts(store)]
        tried = subprocess.run([*self._command, "/bin/sh", "-c", ":"], capture_output=True, env={})
        if tried.returncode:
            raise MachineError(tried.stderr.decode(errors="replace").strip().rstrip("."))

    def close(self) -> None:
        super().close()
        self._ports.close()

    @contextmanager
    def _new_box(self, programs: Programs) -> Iterator["SandboxBox"]:
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(self._store.temporary_folder())
            yield SandboxBox(self._command, programs, folder, cleanup, self._ports)


class Ports:
    """Opens ports in sandboxes. Its helper starts with the first, and ends when this process does."""

    def __init__(self) -> None:
        self._helper: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._asking = threading.Lock()

    def open(self, pid: int, port: int) -> socket.socket:
        """A listener on the loopback that this process has."""
        with self._asking:
            _, line = self._helper = self._helper or _start_helper()
            line.send(f"{pid} {port}".encode())
            said, descriptors, _flags, _address = socket.recv_fds(line, 1024, 1)
        if not descriptors:
            cause = said.decode(errors="replace") or "its helper ended"
            raise MachineError(f"no port could be opened in the sandbox ({cause}); try `--runtime docker`")
        return socket.socket(fileno=descriptors[0])

    def close(self) -> None:
        with self._asking:
            if self._helper:
                process, line = self._helper
                line.close()
                process.wait()
                self._helper = None


class SandboxBox(LocalBox):
    def __init__(
        self, command: list[str], programs: Programs, folder: Path, cleanup: ExitStack, ports: Ports
    ) -> None:
        super().__init__(folder / "cell", cleanup)
        self.host_tmp: Path = folder / "tmp"
        self._ports = ports
        self._command = list(command)
        for source, target in ((self._folder, self.root), (self.host_tmp, self.tmp)):
            source.mkdir()
            self._command += ["--bind", str(source), target]
        if self.timed:
            self._command += ["--bind", self.timed, self.timed]
        for build, program in programs.items():
            self._command += ["--ro-bind", str(program), isolated_path(build)]

    def _start_shell(self) -> Shell:
        # The root and /dev live in memory that no limit counts.
        read_only = ["--remount-ro", "/", "--remount-ro", "/dev"]
        return self._shell_from([*self._command, *read_only, "/bin/sh", "-c", _SHELL])

    def side_shell(self) -> Shell:
        """The first shell starts it, on named pipes: a second bubblewrap would have a network of its own."""
        names = [f"shell-{os.urandom(8).hex()}" for _ in range(3)]
        streams = []
        for name, mode in zip(names, ("wb", "rb", "rb"), strict=True):
            os.mkfifo(self.host_tmp / name)
            # Neither way of opening waits for the other end.
            flags = os.O_RDWR if mode == "wb" else os.O_RDONLY | os.O_NONBLOCK
            streams.append(os.fdopen(os.open(self.host_tmp / name, flags | os.O_NOFOLLOW), mode))
        channel = PipeChannel(*streams)
        self._cleanup.callback(channel.close)
        stdin, stdout, stderr = (f"{self.tmp}/{name}" for name in names)
        self.shell.output(f"(exec /bin/sh <{stdin} >{stdout} 2>{stderr}) &")
        self.shells.append(shell := Shell(channel))
        shell.output(":")
        for name in names:
            (self.host_tmp / name).unlink()
        return shell

    def listen(self, serve: Serve) -> str:
        self.shell.output(":")  # once it answers, its namespaces exist
        return self._accept_on(self._ports.open(self._first_process, LISTENING_PORT), serve)

    def failed_connections(self) -> int:
        return count_failures(Path(f"/proc/{self._first_process}/net/snmp").read_text())

    @cached_property
    def _first_process(self) -> int:
        import psutil

        with suppress(psutil.Error):
            for process in psutil.Process(self._processes[self.shell]).children():
                return process.pid
        raise Exhausted("the cell's isolation ended early")


def _system_mounts(store: Store) -> Iterator[str]:
    for path in filter(os.path.exists, _SYSTEM):
        is_link = os.path.islink(path) and not path.startswith("/etc")
        yield from ("--symlink", os.readlink(path), path) if is_link else ("--ro-bind", path, path)
    # Some systems keep homes, and some images their projects, under /usr.
    for private in {Path.home().resolve(), Path.cwd().resolve(), store.root.resolve()}:
        if private.is_relative_to("/usr") and len(private.parts) > 3 and private.is_dir():
            yield from ("--tmpfs", str(private))


def _start_helper() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("listen_inside.py"))]
    with theirs:
        return subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True), ours
