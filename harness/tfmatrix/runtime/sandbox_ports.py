"""Listening sockets inside sandboxes, made by one helper for the whole run."""

import socket
import subprocess
import sys
import threading
from pathlib import Path

from tfmatrix.errors import MachineError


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


def _start_helper() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("listen_inside.py"))]
    with theirs:
        return subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True), ours
