"""Cells with no isolation: a private copy and a clean environment, but the host's files and network."""

import os
import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tfmatrix.model.toolchain import Build
from tfmatrix.runtime.base import Programs, Runtime, Serve
from tfmatrix.runtime.local import LIMITED_SHELL, LocalBox
from tfmatrix.runtime.shell import Shell
from tfmatrix.store.cache import Store


class Host(Runtime):
    name = "host"
    isolates = False
    shares_sockets = sys.platform == "linux"

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    @contextmanager
    def _new_box(self, programs: Programs) -> Iterator["HostBox"]:
        with ExitStack() as cleanup:
            yield HostBox(programs, cleanup.enter_context(self._store.temporary_folder()), cleanup)


class HostBox(LocalBox):
    def __init__(self, programs: Programs, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(folder, cleanup)
        self.root = str(folder)
        short = tempfile.TemporaryDirectory(prefix="tfm", dir="/tmp", ignore_cleanup_errors=True)
        self.tmp = cleanup.enter_context(short)
        self.host_tmp = Path(self.tmp)
        self._programs = programs

    def program(self, build: Build) -> str:
        return str(self._programs[build])

    def listen(self, serve: Serve) -> str:
        return self._accept_on(socket.create_server(("127.0.0.1", 0)), serve)

    def failed_connections(self) -> int:
        return 0  # the kernel counts for the whole machine

    def _start_shell(self) -> Shell:
        # The pipe closes however this process ends, and then the shell's whole group goes too.
        lifeline, held = os.pipe()
        self._cleanup.callback(os.close, held)
        watcher = f"(cat /dev/fd/{lifeline}; rm -rf {shlex.quote(self.tmp)}; kill -9 0) >/dev/null 2>&1 &"
        try:
            return self._shell_from(["/bin/sh", "-c", f"{watcher} {LIMITED_SHELL}"], [lifeline])
        finally:
            os.close(lifeline)
