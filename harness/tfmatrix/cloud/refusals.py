"""The calls that nothing answered. Each refusal carries a mark, which the error that it causes will quote."""

import hashlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfmatrix.cloud.messages import Broken, Request, Response, filled, matches
from tfmatrix.model.steps import Reply

MARK = "tfmatrix-refused-"
_MOST_CALLS = 1000
_BROKEN_TRIES = 2


@dataclass
class Refused:
    """One call, however often it was tried."""

    mark: str
    label: str
    host: str
    advice: str  # the reply that would answer it
    emulator_lacks_it: bool = False
    tries: list[float] = field(default_factory=list)  # when, in the latest step


class Refusals:
    """Refuses calls so that clients neither retry for long nor take the refusal for an API's answer."""

    def __init__(self) -> None:
        self.calls: dict[str, Refused] = {}  # by mark
        self.count = 0  # of all tries
        self.last: Refused | None = None  # None once a later call was answered
        self.crashed_on: Refused | None = None  # as the provider proxy found
        self.unreadable: set[str] = set()  # hosts, in the latest step
        self._changing = threading.Lock()

    @property
    def latest(self) -> list[Refused]:
        """Those of the latest step."""
        with self._changing:
            return sorted((call for call in self.calls.values() if call.tries), key=lambda call: call.label)

    @property
    def labels(self) -> list[str]:
        with self._changing:
            return sorted(call.label for call in self.calls.values())

    def begin_step(self) -> None:
        for call in self.latest:
            call.tries = []
        self.unreadable, self.crashed_on = set(), None

    def refuse(
        self, request: Request, forms: Sequence[Reply], *, emulator_lacks_it: bool, reads_statuses: bool
    ) -> Response | Broken:
        """`forms` are the errors of known APIs. With `reads_statuses`, the cell takes any status as data."""
        mark = f"{MARK}{hashlib.sha256(request.label.encode()).hexdigest()[:8]}"
        containing = f", containing: {request.operation}" if request.operation else ""
        advice = f"{{request: {request.pattern}{containing}, ...}}"
        call = Refused(mark, request.label, request.host, advice, emulator_lacks_it)
        with self._changing:
            call = (
                self.calls.setdefault(mark, call)
                if len(self.calls) < _MOST_CALLS
                else self.calls.get(mark, call)
            )
            self.count, self.last = self.count + 1, call
            call.tries.append(time.monotonic())
        form = next((form for form in forms if matches(form, request)), None)
        if form and (request.header("authorization") or not reads_statuses):
            return filled(form, {"mark": mark})
        if len(call.tries) <= _BROKEN_TRIES or reads_statuses:
            return Broken(mark)
        body = f'{{"error": "{mark}", "message": "{mark}", "errors": ["{mark}"]}}'
        return Response(400, (("content-type", "application/json"),), body.encode())
