"""One provider as one cell's engine sees it. Each connection is an instance with its own configuration."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tfmatrix.errors import MachineError
from tfmatrix.proxy import messages
from tfmatrix.proxy.grpc_server import Refusal
from tfmatrix.proxy.process import ProviderProcess
from tfmatrix.proxy.rpc import grpc
from tfmatrix.proxy.schema_only import SchemaOnlyProvider
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.stubs import Stubs
from tfmatrix.proxy.values import only_value, unpack


@dataclass
class Findings:
    """What the proxy learnt that the engine's own output does not tell."""

    stubs: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    needs: list[str] = field(default_factory=list)  # why the cell is blocked
    failure: MachineError | None = None


class Processes:
    """A configured process belongs to its instance. Until then one serves all, which saves a start a step."""

    def __init__(self, start: Callable[[], ProviderProcess]) -> None:
        self.all: list[ProviderProcess] = []
        self._start = start
        self._unconfigured: list[ProviderProcess] = []
        self._busy: Counter[ProviderProcess] = Counter()
        self._choosing = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[ProviderProcess]:
        with self._choosing:
            if not self._unconfigured:
                self._unconfigured.append(self._new())
            process = self._unconfigured[0]
            self._busy[process] += 1
        try:
            yield process
        finally:
            with self._choosing:
                self._busy[process] -= 1

    def take(self) -> ProviderProcess:
        with self._choosing:
            if self._unconfigured and not self._busy[self._unconfigured[0]]:
                return self._unconfigured.pop()
            return self._new()

    def _new(self) -> ProviderProcess:
        self.all.append(self._start())
        return self.all[-1]


@dataclass(frozen=True)
class ProviderProxy:
    name: str
    schema: ProviderSchema
    stubs: Stubs
    backend: Processes | SchemaOnlyProvider
    findings: Findings
    network_attempts: Callable[[], int]
    offline: bool  # it has no cloud, so a failure to configure it is the configuration's own


class Instance:
    def __init__(self, front: ProviderProxy) -> None:
        self._front = front
        self._own: ProviderProcess | None = None
        self._settings: Any = None
        self._attempts = 0

    def __call__(self, name: str, request: bytes) -> bytes:
        try:
            return self._answer(name, request)
        except grpc.RpcError as error:  # passed on, so that the engine says what it would have said
            raise Refusal(error.code(), error.details() or "") from error
        except Refusal:
            raise
        except Exception as error:  # the engine would report it as the configuration's fault
            failure = (
                error if isinstance(error, MachineError) else MachineError(f"the proxy failed: {error!r}")
            )
            self._front.findings.failure = self._front.findings.failure or failure
            raise Refusal(grpc.StatusCode.INTERNAL, str(failure)) from error

    def _answer(self, name: str, request: bytes) -> bytes:
        front = self._front
        if name == messages.SCHEMA_CALLS[front.schema.protocol]:
            return front.schema.answer
        if name == messages.IDENTITY_CALL:
            if front.schema.identities is None:
                raise Refusal(grpc.StatusCode.UNIMPLEMENTED, name)
            return front.schema.identities
        if name in messages.CONFIGURE_CALLS:
            self._settings = unpack(messages.decode("ConfigureRequest", request).config)
        if (
            name == "ReadDataSource"
            and (asked := messages.decode("ReadRequest", request)).type_name in front.stubs
        ):
            return self._stubbed(asked.type_name, unpack(asked.value))
        if isinstance(front.backend, SchemaOnlyProvider):
            return front.backend.call(name, request)
        if name in messages.CONFIGURE_CALLS:
            self._own = self._own or front.backend.take()
        if self._own is None:
            with front.backend.borrow() as process:
                return process.call(name, request)
        answer = self._own.call(name, request)
        if name in messages.CLOUD_CALLS:
            self._note(name, request, failed=messages.has_error(name, answer))
        return answer

    def _stubbed(self, type_name: str, asked: dict[str, Any]) -> bytes:
        self._front.findings.stubs.add(type_name)
        block = self._front.schema.block("data_sources", type_name)
        try:
            return only_value(self._front.stubs.answer(type_name, block, asked, self._settings))
        except ValueError as error:
            raise MachineError(f"a stub does not fit {self._front.name}'s schema: {error}") from error

    def _note(self, name: str, request: bytes, *, failed: bool) -> None:
        """A call needs a cloud if it failed and tried the network. Either alone proves nothing."""
        front = self._front
        if name in messages.CONFIGURE_CALLS:
            self._attempts = front.network_attempts()
            if failed and not front.offline:
                front.findings.needs.append(
                    f"{front.name} cannot be configured without a cloud or credentials"
                )
        elif failed and front.network_attempts() > self._attempts:
            type_name = messages.decode("Typed", request).type_name
            advice = f": add `stubs: {{{type_name}: {{id: ...}}}}`" if name == "ReadDataSource" else ""
            front.findings.needs.append(f"{type_name} calls a cloud{advice}")
