"""Finds the refused call behind a provider's failure, where the provider itself does not quote it."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import grpc

from tfmatrix.cloud.refusals import MARK, Refusals, Refused
from tfmatrix.proxy import messages

_UNREPEATABLE = ("ApplyResourceChange", "OpenEphemeralResource")


class RefusalTracer:
    """Watches one cell's calls to its providers. They overlap, so a failure in doubt is repeated alone."""

    def __init__(self, refusals: Refusals) -> None:
        self._refusals = refusals
        self._changed = threading.Condition()
        self._running = self._started = self._wanting_quiet = 0
        self._quiet = threading.Lock()

    def call(self, name: str, ask: Callable[[], bytes], ask_anew: Callable[[], bytes]) -> bytes:
        """The provider's answer, with the refusal's mark in its errors. `ask_anew` starts another process."""
        before = self._refusals.count
        try:
            with self._among_others() as was_alone:
                answer = ask()
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                self._refusals.crashed_on = self._refusals.crashed_on or self._cause(
                    name, before, was_alone(), lambda: _crashes(ask_anew)
                )
            raise
        if name not in messages.CLOUD_CALLS or not messages.has_error(name, answer):
            return answer
        if quoted := re.search(f"{MARK}[0-9a-f]{{8}}".encode(), answer):
            return messages.with_remark(name, answer, quoted[0].decode())
        cause = self._cause(name, before, was_alone(), lambda: messages.has_error(name, ask()))
        return messages.with_remark(name, answer, cause.mark) if cause else answer

    def _cause(self, name: str, before: int, alone: bool, fails_again: Callable[[], bool]) -> Refused | None:
        """The refusal that was the last thing a failed call heard from its cloud."""
        if self._refusals.count == before:
            return None
        if alone:
            return self._refusals.last
        if name in _UNREPEATABLE:
            return None
        with self._alone():
            before = self._refusals.count
            return self._refusals.last if fails_again() and self._refusals.count > before else None

    @contextmanager
    def _among_others(self) -> Iterator[Callable[[], bool]]:
        """Gives what tells, afterwards, whether no other call ran meanwhile."""
        with self._changed:
            self._changed.wait_for(lambda: not self._wanting_quiet)
            self._running += 1
            self._started += 1
            first, number = self._running == 1, self._started
        try:
            yield lambda: first and self._started == number
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._changed:
            self._wanting_quiet += 1
            self._changed.wait_for(lambda: not self._running)
        try:
            with self._quiet:
                yield
        finally:
            with self._changed:
                self._wanting_quiet -= 1
                self._changed.notify_all()


def _crashes(ask: Callable[[], bytes]) -> bool:
    try:
        ask()
    except grpc.RpcError as error:
        return bool(error.code() == grpc.StatusCode.UNAVAILABLE)
    return False
