"""One provider as one cell's engine sees it. Each connection is an instance with its own configuration."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import grpc

from tfmatrix.errors import MachineError
from tfmatrix.proxy import messages
from tfmatrix.proxy.given_state import GivenState
from tfmatrix.proxy.grpc_server import CallRefused
from tfmatrix.proxy.notes import ProxyNotes
from tfmatrix.proxy.process import ProviderProcess
from tfmatrix.proxy.refused_calls import RefusalTracer
from tfmatrix.proxy.schema_only import SchemaOnlyProvider
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.stubs import StubbedProvider, Stubs
from tfmatrix.proxy.values import unpack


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
    """What the instances of one provider share."""

    schema: ProviderSchema
    stubs: Stubs
    backend: Processes | SchemaOnlyProvider
    notes: ProxyNotes
    configuring: Callable[[Any], None]  # is told the settings of each instance, before its process is
    refused_calls: Callable[[], int]
    tracer: RefusalTracer | None
    given_state: GivenState | None


class Instance:
    """One connection of the engine, and the process that it has configured."""

    def __init__(self, proxy: ProviderProxy) -> None:
        self._proxy = proxy
        self._own: ProviderProcess | None = None
        self._configured_by: tuple[str, bytes] | None = None
        used, made_up = proxy.notes.stubs, proxy.notes.made_up
        self._stubbed = StubbedProvider(
            proxy.schema, proxy.stubs, used, made_up, self._answer, proxy.refused_calls
        )

    def call(self, name: str, request: bytes) -> bytes:
        with self._as_refusals():
            return self._stubbed.call(name, request)

    def stream(self, name: str, requests: Iterator[bytes]) -> Iterator[bytes]:
        with self._as_refusals():
            if self._own is None:  # only a configured provider is sent such a call, so it is a recorded one
                self._proxy.notes.guessed.add(name)
                raise CallRefused(grpc.StatusCode.UNIMPLEMENTED, name)
            yield from self._own.stream(name, requests)

    def close(self) -> None:
        if self._own:
            self._own.shut_down()

    @contextmanager
    def _as_refusals(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:  # passed on, so that the engine says what it would have said
            raise CallRefused(error.code(), error.details() or "") from error
        except CallRefused:
            raise
        except Exception as error:  # the engine would report it as the configuration's fault
            failure = (
                error if isinstance(error, MachineError) else MachineError(f"the proxy failed: {error!r}")
            )
            self._proxy.notes.failure = self._proxy.notes.failure or failure
            raise CallRefused(grpc.StatusCode.INTERNAL, str(failure)) from error

    def _answer(self, name: str, request: bytes) -> bytes:
        proxy = self._proxy
        if name == messages.SCHEMA_CALLS[proxy.schema.protocol]:
            return proxy.schema.answer
        if name == messages.IDENTITY_CALL:
            if proxy.schema.identities is None:
                raise CallRefused(grpc.StatusCode.UNIMPLEMENTED, name)
            return proxy.schema.identities
        if isinstance(proxy.backend, SchemaOnlyProvider):
            return proxy.backend.call(name, request)
        if name in messages.CONFIGURE_CALLS:
            proxy.configuring(unpack(messages.decode("ConfigureRequest", request).config))
            self._own, self._configured_by = self._own or proxy.backend.take(), (name, request)
        if self._own is None:
            with proxy.backend.borrow() as process:
                return process.call(name, request)
        state = proxy.given_state
        if state and name == "ReadResource" and (refreshed := state.refreshed(request)) is not None:
            return refreshed
        ask, ask_anew = partial(self._own.call, name, request), partial(self._ask_anew, name, request)
        answer = proxy.tracer.call(name, ask, ask_anew) if proxy.tracer else ask()
        if name in messages.CONFIGURE_CALLS and messages.has_error(name, answer):
            proxy.notes.unconfigured = True
        if state and name == "PlanResourceChange":
            state.learn(request, answer)
        return answer

    def _ask_anew(self, name: str, request: bytes) -> bytes:
        """Ask another process with the same settings, since this instance's own has died."""
        assert isinstance(self._proxy.backend, Processes) and self._configured_by
        process = self._proxy.backend.take()
        try:
            process.call(*self._configured_by)
            return process.call(name, request)
        finally:
            process.shut_down()
