"""What every runtime offers: a box for one cell."""

import io
import os
import posixpath
import re
import shlex
import socket
import tarfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import Build, program_name
from tfmatrix.model.tree import Entry, Tree, escapes, joined
from tfmatrix.runtime.shell import Shell

Programs = Mapping[Build, Path]  # each build's program in the store, the engine first
Serve = Callable[[socket.socket], None]  # answers one connection, and closes it

PROGRAMS_FOLDER = "/opt/tfmatrix"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
NOBODY = 65534
LISTENING_PORT = 3128
_FAILURE_COUNTERS = {"Ip:": "OutNoRoutes", "Tcp:": "AttemptFails", "Udp:": "NoPorts"}


def isolated_path(build: Build) -> str:
    """A folder for each, since old engines look for providers beside themselves."""
    return f"{PROGRAMS_FOLDER}/{(build.sha256 or '')[:16]}/{program_name(build.name)}"


class Box(ABC):
    """Private files, read-only programs and a network with nothing outside it.

    The host reads it only through a shell.
    """

    root = "/cell"
    tmp = "/tmp"  # short, because socket paths are
    host_tmp: Path | None = None  # the same folder on the host, where sockets can be shared
    timed: str | None = None  # a folder that keeps access times, if `root` does not

    def __init__(self) -> None:
        self.shells: list[Shell] = []
        self.may_wait = False  # its step may sleep for long, as providers do during an apply

    @property
    def shell(self) -> Shell:
        return self.shells[0] if self.shells else self.new_shell()

    def new_shell(self) -> Shell:
        """Another shell on the same files."""
        self.shells.append(self._start_shell())
        return self.shells[-1]

    def side_shell(self) -> Shell:
        """Another shell on the same files and the same network. The first must be free."""
        return self.new_shell()

    def program(self, build: Build) -> str:
        return isolated_path(build)

    def put(self, tree: Tree) -> None:
        """Write the cell's first files under `root`, before anything runs."""
        self.add(tree)

    def add(self, tree: Tree, under: str | None = None) -> None:
        """Write files, by default under `root`, from within: a link that the cell made leads nowhere."""
        self.shell.feed(f"tar -xof - -C {shlex.quote(under or self.root)}", packed(tree))

    def is_full(self, shell: Shell) -> bool:
        """Whether its files or its temporary folder have next to no room left."""
        table = shell.run(f"df -Pk {shlex.join([self.root, self.tmp])}").stdout.decode(errors="replace")
        return any(int(free) < 1024 for free in re.findall(r"([0-9]+) +[0-9]+% ", table))

    @abstractmethod
    def listen(self, serve: Serve) -> str:
        """Serve each connection to a port of its loopback, in a thread of its own. Returns the port's URL."""

    @abstractmethod
    def failed_connections(self) -> int:
        """How often its programs have found no route or no listener, by the kernel's count."""

    @abstractmethod
    def processor_seconds(self) -> float:
        """What its processes have used. Only a change in it has a meaning."""

    @abstractmethod
    def was_starved(self, shell: Shell) -> bool:
        """Whether the kernel may have killed or denied one of its processes for want of resources."""

    @abstractmethod
    def _start_shell(self) -> Shell: ...


class Runtime(ABC):
    """Opens boxes of one kind, and ends them all when a run is interrupted."""

    name: str
    isolates = True
    shares_sockets = True

    def __init__(self) -> None:
        self._open: set[Box] = set()
        self._changing = threading.Lock()
        self._interrupted = False

    @contextmanager
    def box(self, programs: Programs) -> Iterator[Box]:
        with self._new_box(programs) as box:
            if not box.shells:
                box.new_shell()  # now, so that `interrupt` finds it
            with self._changing:
                if self._interrupted:
                    raise MachineError("the run was interrupted")
                self._open.add(box)
            try:
                yield box
            finally:
                with self._changing:
                    self._open.remove(box)

    def boxes_that_may_wait(self) -> list[Box]:
        with self._changing:
            return [box for box in self._open if box.may_wait]

    def interrupt(self) -> None:
        """End every running cell, from any thread, and start no more."""
        with self._changing:
            self._interrupted = True
            for shell in (shell for box in self._open for shell in box.shells):
                shell.channel.interrupt()

    def close(self) -> None:
        self.interrupt()

    @abstractmethod
    def _new_box(self, programs: Programs) -> AbstractContextManager[Box]: ...


def count_failures(snmp: str) -> int:
    """/proc/net/snmp has a line of names and a line of numbers for each protocol."""
    rows = [line.split() for line in snmp.splitlines() if line.startswith(tuple(_FAILURE_COUNTERS))]
    pairs = zip(rows[::2], rows[1::2], strict=False)
    return sum(int(numbers[names.index(_FAILURE_COUNTERS[names[0]])]) for names, numbers in pairs)


def count_starvations(statistics: str) -> int:
    """Kills for memory and refused forks, from /proc/vmstat or a control group's event files."""
    return sum(map(int, re.findall(r"(?m)^(?:oom_kill|max) ([0-9]+)$", statistics)))


def packed(tree: Tree) -> bytes:
    archive, now = io.BytesIO(), time.time()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path, entry in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
            member = tarfile.TarInfo(path)
            member.mode, member.mtime = 0o644 if entry.kind == "file" else 0o755, now
            if entry.kind == "folder":
                member.type = tarfile.DIRTYPE
            elif entry.kind == "link":
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(entry.data)
            else:
                member.size = len(entry.data)
            tar.addfile(member, io.BytesIO(entry.data))
    return archive.getvalue()


def unpacked(archive: bytes) -> Tree:
    """The files, folders and links of one or more archives in a row. A link that leaves them is dropped."""
    tree = {}
    with tarfile.open(fileobj=io.BytesIO(archive), ignore_zeros=True) as tar:
        for member in tar:
            if escapes(path := joined(member.name)):
                continue
            if member.isdir():
                tree[path] = Entry(kind="folder")
            elif member.issym():
                if not escapes(joined(posixpath.dirname(path), member.linkname)):
                    tree[path] = Entry(os.fsencode(member.linkname), "link")
            elif file := tar.extractfile(member):
                tree[path] = Entry(file.read(), "program" if member.mode & 0o100 else "file")
    return tree
