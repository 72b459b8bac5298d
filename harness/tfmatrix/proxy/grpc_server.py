"""The gRPC server that engines talk to. Each of their connections is one provider instance.

grpcio names every Unix peer alike, so a byte relay gives each connection an address of its own.
"""

import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

import grpc

from tfmatrix.proxy.messages import STREAMING_CALLS
from tfmatrix.proxy.rpc import OPTIONS
from tfmatrix.runtime.connections import accept_all, pump, start_thread


class Connection(Protocol):
    """Answers the calls of one of an engine's connections."""

    def call(self, name: str, request: bytes) -> bytes: ...

    def stream(self, name: str, requests: Iterator[bytes]) -> Iterator[bytes]: ...

    def close(self) -> None: ...


_MOST_CALLS = 512


class CallRefused(Exception):
    """Ends a call with a gRPC status."""

    def __init__(self, code: grpc.StatusCode, details: str) -> None:
        self.code, self.details = code, details


class GrpcServer(grpc.GenericRpcHandler):
    """One server for a whole run."""

    def __init__(self, private_folder: Path) -> None:
        # Through a descriptor, the socket's path is short however deep the store lies.
        self._folder = os.open(private_folder, os.O_PATH)
        self._address = f"/proc/self/fd/{self._folder}/gateway"
        self._connections: dict[str, Connection] = {}
        self._server = grpc.server(ThreadPoolExecutor(_MOST_CALLS), [self], options=OPTIONS)
        self._server.add_insecure_port(f"unix:{self._address}")
        self._server.start()

    def listen(self, path: Path, connected: Callable[[], Connection]) -> Callable[[], None]:
        """Serve a socket at `path`, with a new `Connection` for each. Returns what stops it."""
        listener = socket.socket(socket.AF_UNIX)
        folder = os.open(path.parent, os.O_PATH)
        try:
            listener.bind(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)
        path.chmod(0o666)  # a container's user is not ours
        listener.listen(64)
        return accept_all(listener, lambda engine: self._relay(engine, connected()))

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[bytes, bytes] | None":
        service, _, name = details.method.rpartition("/")
        if not service.startswith("/tfplugin"):
            return None

        def handle(request: bytes, context: grpc.ServicerContext) -> bytes:
            try:
                return self._connection(context).call(name, request)
            except CallRefused as refusal:
                context.abort(refusal.code, refusal.details)

        def handle_stream(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            try:
                yield from self._connection(context).stream(name, requests)
            except CallRefused as refusal:
                context.abort(refusal.code, refusal.details)

        if name in STREAMING_CALLS:
            return grpc.stream_stream_rpc_method_handler(handle_stream)
        return grpc.unary_unary_rpc_method_handler(handle)

    def close(self) -> None:
        self._server.stop(None).wait()
        os.close(self._folder)

    def _connection(self, context: grpc.ServicerContext) -> Connection:
        return self._connections[context.peer().rpartition(":")[2]]

    def _relay(self, engine: socket.socket, connection: Connection) -> None:
        name = f"tfmatrix-{os.urandom(8).hex()}"
        self._connections[name] = connection
        with engine, socket.socket(socket.AF_UNIX) as onward, suppress(OSError):
            onward.bind(f"\0{name}")
            onward.connect(self._address)
            back = start_thread(_copy, onward, engine)
            _copy(engine, onward)
            back.join()
        del self._connections[name]
        connection.close()


def _copy(source: socket.socket, target: socket.socket) -> None:
    pump(source.recv, target.sendall, partial(target.shutdown, socket.SHUT_RDWR))
