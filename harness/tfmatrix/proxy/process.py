"""A real provider's process, started inside the cell's isolation."""

import os
import posixpath
import shlex
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count

import grpc

from tfmatrix.engine.commands import handshake
from tfmatrix.engine.output import panic_value
from tfmatrix.errors import Exhausted, MachineError
from tfmatrix.proxy.messages import IDENTITY_CALL, SCHEMA_CALLS
from tfmatrix.proxy.rpc import OPTIONS
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.runtime.base import Box
from tfmatrix.runtime.shell import Shell, command_line

_KILLED = 137
_numbers = count()


class ProviderProcess:
    def __init__(self, box: Box, shell: Shell, program: str, folder: str, env: Mapping[str, str]) -> None:
        assert box.host_tmp
        self._shell = shell
        self._log = shlex.quote(f"{box.root}/provider-{next(_numbers)}")
        start = command_line([program], folder, {**env, **handshake(*SCHEMA_CALLS)})
        # The first line is the handshake. The umask lets a harness of another user reach the socket.
        line = shell.output(
            f"{{ (umask 0; {start} 2>{self._log}.err; echo $? >{self._log}.status) 2>/dev/null & }} |"
            ' { read -r line; echo "$line"; exec 3<&0; cat <&3 >/dev/null 2>&1 & }'
        )
        match line.decode(errors="replace").strip().split("|"):
            case [_, protocol, "unix", address, *_] if protocol.isdigit():
                self.protocol = int(protocol)
            case _:
                said = shell.run(f"tail -n 5 {self._log}.err").stdout.decode(errors="replace").strip()
                raise Exhausted(f"{posixpath.basename(program)} could not start: {said or 'it said nothing'}")
        # The cell can write there, so a link is not followed. This also keeps the socket's path short.
        self._socket = os.open(box.host_tmp / posixpath.basename(address), os.O_PATH | os.O_NOFOLLOW)
        self._channel = grpc.insecure_channel(f"unix:/proc/self/fd/{self._socket}", OPTIONS)
        self.died = self._ended = False
        if self.protocol in SCHEMA_CALLS:
            threading.Thread(target=self._drain_output, daemon=True).start()

    def call(self, name: str, request: bytes) -> bytes:
        method: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        method = self._channel.unary_unary(f"/tfplugin{self.protocol}.Provider/{name}")
        with self._noting_death():
            return method(request)

    def stream(self, name: str, requests: Iterator[bytes]) -> Iterator[bytes]:
        method: grpc.StreamStreamMultiCallable[bytes, bytes]
        method = self._channel.stream_stream(f"/tfplugin{self.protocol}.Provider/{name}")
        with self._noting_death():
            yield from method(requests)

    def shut_down(self) -> None:
        """End it as an engine would, so that a cell of many steps does not pile up processes."""
        self._ended = True
        method: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        with suppress(grpc.RpcError, ValueError):
            method = self._channel.unary_unary("/plugin.GRPCController/Shutdown")
            method(b"", timeout=2)

    def schema(self) -> ProviderSchema:
        """A provider of protocol 4 has no schema to ask for."""
        if self.protocol not in SCHEMA_CALLS:
            return ProviderSchema(self.protocol, b"")
        answer = self.call(SCHEMA_CALLS[self.protocol], b"")
        try:
            return ProviderSchema(self.protocol, answer, self.call(IDENTITY_CALL, b""))
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                raise
            return ProviderSchema(self.protocol, answer)

    def last_words(self) -> tuple[str | None, str]:
        """The value and the trace of the panic that it died of, if it did."""
        wait = f"for _ in 1 2 3 4 5 6 7 8 9; do [ -s {self._log}.status ] || sleep 0.1; done"
        status = self._shell.run(f"{wait}; cat {self._log}.status").stdout.strip()
        found = self._shell.run(f"grep -E -A 40 '^(panic|fatal error): ' {self._log}.err | head -n 41")
        trace = found.stdout.decode(errors="replace")
        if status == str(_KILLED).encode() or "out of memory" in trace:
            raise Exhausted("a provider was killed, most likely for memory")
        if not status:
            raise MachineError("the connection to a provider was lost")
        return panic_value(trace), trace

    def close(self) -> None:
        self._channel.close()
        os.close(self._socket)

    @contextmanager
    def _noting_death(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            self.died |= error.code() == grpc.StatusCode.UNAVAILABLE and not self._ended
            raise

    def _drain_output(self) -> None:
        """What a provider prints is held for its client, and would block it once the pipe was full."""
        stream: grpc.UnaryStreamMultiCallable[bytes, bytes]
        with suppress(grpc.RpcError, ValueError):
            stream = self._channel.unary_stream("/plugin.GRPCStdio/StreamStdio")
            for _ in stream(b""):
                pass
