"""One shell inside a cell's isolation. Every runtime starts it once, and it starts everything else."""

import os
import shlex
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from tfmatrix import limits
from tfmatrix.errors import Exhausted, MachineError

STDOUT, STDERR = 1, 2
_TICK_SECONDS = 0.25
_HOUSEKEEPING_SECONDS = 120.0


class TimedOut(MachineError):
    """The command is still running; closing its box ends it."""


class Channel(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> tuple[int, bytes] | None:
        """A stream's number and its next bytes, or None after that long. EOFError when the shell is gone."""

    def interrupt(self) -> None:
        """Make `receive` fail, from any thread."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Completed:
    status: int
    stdout: bytes
    stderr: bytes


def command_line(argv: Sequence[str], folder: str, env: Mapping[str, str]) -> str:
    """Runs a program with exactly this environment. Every word is quoted: users' text stays text."""
    words = ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *argv]
    if any("\0" in word for word in words):
        raise MachineError("a variable holds a NUL character, which no program can be given")
    return f"(cd {shlex.quote(folder)} && exec {shlex.join(words)})"


class Shell:
    def __init__(self, channel: Channel, watch: Callable[[], None] = lambda: None) -> None:
        """`watch` is called a few times a second while a command runs, and may raise."""
        self.channel = channel
        self.stuck = False  # a command that timed out still holds it
        self._watch = watch
        self._turn = threading.Lock()

    def run(
        self,
        script: str,
        timeout: float = _HOUSEKEEPING_SECONDS,
        most_bytes: int | None = None,
        hopeless: Callable[[], bool] = bool,
    ) -> Completed:
        """Once `hopeless` holds, the command counts as timed out."""
        mark = _new_mark()
        with self._turn:
            self._send(os.fsencode(f"{{ {script}\n}} </dev/null; {_ending(mark)}\n"))
            return self._collect(mark, timeout, most_bytes, hopeless)

    def output(self, script: str) -> bytes:
        """Run one of the harness's own commands, which must succeed."""
        return _succeeded(self.run(script))

    def feed(self, script: str, data: bytes) -> None:
        """Run one of the harness's own commands with `data` as its input."""
        ready, done = _new_mark(), _new_mark()
        # What the command leaves unread must never reach the shell, which would run it.
        drained = f"{{ {script}; status=$?; cat >/dev/null; exit $status; }}"
        with self._turn:
            # The shell reads ahead, so the data may follow only once it has started on this line.
            self._send(f"{_ending(ready)}; head -c {len(data)} | {drained}; {_ending(done)}\n".encode())
            self._collect(ready, _HOUSEKEEPING_SECONDS)
            self._send(data)
            _succeeded(self._collect(done, _HOUSEKEEPING_SECONDS))

    def _send(self, data: bytes) -> None:
        try:
            self.channel.send(data)
        except (OSError, ValueError) as error:
            raise Exhausted("the cell's isolation ended early") from error

    def _collect(
        self, mark: str, timeout: float, most_bytes: int | None = None, hopeless: Callable[[], bool] = bool
    ) -> Completed:
        most_bytes = most_bytes or limits.STEP_OUTPUT_BYTES
        streams = {STDOUT: bytearray(), STDERR: bytearray()}
        ends: dict[int, int] = {}
        end = f" {mark}\n".encode()
        started = watched = time.monotonic()
        while len(ends) < 2:
            try:
                received = self.channel.receive(min(_TICK_SECONDS, timeout))
            except (EOFError, OSError, ValueError) as error:
                said = streams[STDERR][-300:].decode(errors="replace").strip()
                raise Exhausted(f"the cell's isolation ended early{': ' if said else ''}{said}") from error
            if received and received[0] not in ends:
                stream, data = received
                streams[stream] += data
                if (
                    at := streams[stream].find(end, max(len(streams[stream]) - len(data) - len(end), 0))
                ) >= 0:
                    ends[stream] = at
                if len(streams[STDOUT]) + len(streams[STDERR]) > most_bytes:
                    raise MachineError(f"a step printed more than {most_bytes // limits.MIB} MiB")
            if len(ends) < 2 and (now := time.monotonic()) - watched >= min(_TICK_SECONDS, timeout):
                watched = now
                self._watch()
                if now - started > timeout or hopeless():
                    self.stuck = True
                    raise TimedOut(f"no answer within {timeout:g} s")
        stdout, _, status = bytes(streams[STDOUT][: ends[STDOUT]]).rpartition(b" ")
        return Completed(int(status), stdout, bytes(streams[STDERR][: ends[STDERR]]))


def _new_mark() -> str:
    return os.urandom(12).hex()


def _ending(mark: str) -> str:
    return f'echo " $? {mark}"; echo " {mark}" >&2'


def _succeeded(done: Completed) -> bytes:
    if done.status:
        raise MachineError(f"a command in the cell failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
