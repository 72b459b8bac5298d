"""Boxes on this machine's own disk: the host runtime, and what the sandbox shares with it."""

import os
import selectors
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tfmatrix import limits
from tfmatrix.errors import Exhausted, MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Tree
from tfmatrix.runtime.base import SYSTEM_PATH, Box, Programs, Runtime, Serve, count_starvations
from tfmatrix.runtime.connections import accept_all
from tfmatrix.runtime.shell import STDERR, STDOUT, Shell
from tfmatrix.store.cache import Store
from tfmatrix.store.scratch import remove_tree
from tfmatrix.workspace.tree import write_tree

if TYPE_CHECKING:
    import psutil

# `ulimit -f` counts blocks of 512 bytes.
LIMITED_SHELL = f"ulimit -c 0; ulimit -f {limits.CELL_DISK_BYTES // 512} 2>/dev/null; exec /bin/sh"
_MEMORY = Path("/dev/shm")


class PipeChannel:
    """A shell's three streams. The shell ends with its box."""

    def __init__(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> None:
        self._input = stdin
        self._streams = stdin, stdout, stderr
        self._ready = selectors.PollSelector()
        self._ready.register(stdout, selectors.EVENT_READ, STDOUT)
        self._ready.register(stderr, selectors.EVENT_READ, STDERR)

    def send(self, data: bytes) -> None:
        self._input.write(data)
        self._input.flush()

    def receive(self, seconds: float) -> tuple[int, bytes] | None:
        ready = self._ready.select(seconds)
        for key, _ in ready:
            if data := os.read(key.fd, 1 << 16):
                return key.data, data
        if ready:
            raise EOFError
        return None

    def interrupt(self) -> None:
        pass

    def close(self) -> None:
        for stream in self._streams:
            with suppress(BrokenPipeError):
                stream.close()


class ProcessChannel(PipeChannel):
    """A shell that is this process's child."""

    def __init__(self, argv: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            argv,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env={"PATH": SYSTEM_PATH},
            cwd="/",
            pass_fds=pass_fds,
            start_new_session=True,  # Ctrl-C is the harness's to handle
        )
        assert self.process.stdin and self.process.stdout and self.process.stderr
        super().__init__(self.process.stdin, self.process.stdout, self.process.stderr)

    def interrupt(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.interrupt()
        super().close()
        self.process.wait()


class LocalBox(Box):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        super().__init__()
        self.timed = cleanup.enter_context(timed_folder(folder.parent))
        self._folder = folder
        self._cleanup = cleanup
        self._processes: dict[Shell, int] = {}
        self._kills_before = _machine_kills()

    def put(self, tree: Tree) -> None:
        write_tree(tree, self._folder)

    def was_starved(self, shell: Shell) -> bool:
        return _machine_kills() > self._kills_before

    def processor_seconds(self) -> float:
        import psutil

        seconds = 0.0
        for process in self._descendants():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])  # its own, and its ended children's
        return seconds

    def _shell_from(self, argv: Sequence[str], pass_fds: Sequence[int] = ()) -> Shell:
        channel = ProcessChannel(argv, pass_fds)
        self._cleanup.callback(channel.close)
        shell = Shell(channel, self._enforce_limits)
        self._processes[shell] = channel.process.pid
        return shell

    def _accept_on(self, listener: socket.socket, serve: Serve) -> str:
        self._cleanup.callback(accept_all(listener, serve))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    def _descendants(self) -> "Iterator[psutil.Process]":
        from tfmatrix.runtime.process_tree import descendants

        return descendants(self._processes.values())

    def _enforce_limits(self) -> None:
        """There is no control group here, so the limits are kept by looking."""
        import psutil

        memory, tasks = bytes_in(self.timed) if self.timed else 0, 0
        for process in self._descendants():
            with suppress(psutil.Error), process.oneshot():
                usage = process.memory_info()
                memory += usage.rss - getattr(usage, "shared", 0)
                tasks += process.num_threads()
        if memory > limits.CELL_MEMORY_BYTES:
            raise Exhausted(
                f"it was stopped for using more than {limits.CELL_MEMORY_BYTES // limits.MIB} MiB"
            )
        if tasks > limits.CELL_TASKS:
            raise MachineError(
                f"it was stopped for starting more than {limits.CELL_TASKS} processes and threads"
            )


def _machine_kills() -> int:
    statistics = Path("/proc/vmstat")
    return count_starvations(statistics.read_text()) if statistics.exists() else 0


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


@contextmanager
def timed_folder(beside: Path) -> Iterator[str | None]:
    """A private folder in memory, if `beside` keeps no access times and the machine has one that does."""
    if keeps_times(beside) or not keeps_times(_MEMORY):
        yield None
        return
    folder = tempfile.mkdtemp(prefix="tfm", dir=_MEMORY)
    try:
        yield folder
    finally:
        remove_tree(Path(folder))


def bytes_in(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def keeps_times(folder: Path) -> bool:
    """Whether a folder's disk keeps access times.

    It is tried, since not every such file system is marked `noatime`.
    """
    link = folder / f"tfm{os.urandom(8).hex()}"
    try:
        link.symlink_to(".")
        try:
            os.utime(link, (0, 0), follow_symlinks=False)
            link.stat()
            return link.lstat().st_atime > 0
        finally:
            link.unlink()
    except OSError:
        return False
