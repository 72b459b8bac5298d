"""A call to an API, its answer, and the reply that fits it. They stay in memory."""

import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from string import Template
from urllib.parse import unquote

from tfmatrix.data import cloud_facts
from tfmatrix.model.steps import Reply, fits
from tfmatrix.spec.cloud import ReplySpec

Headers = tuple[tuple[str, str], ...]  # names in lower case

_MOST_LABEL_CHARS = 300


@dataclass(frozen=True)
class Request:
    """One HTTP request of a cell."""

    method: str
    host: str  # with its port, unless that is the usual one
    target: str  # the path and the query, as sent
    headers: Headers = ()
    body: bytes = b""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")

    def holds(self, text: str) -> bool:
        """Whether its body has the text, as it is or URL-encoded, or else its operation's header."""
        body = self.body.decode(errors="replace")
        return text in body or text in unquote(body) or text in self.header("x-amz-target")

    @cached_property
    def operation(self) -> str:
        """AWS sends many operations to one path, and names each in a header or in the form."""
        action = re.search(rb"(?:^|&)Action=([A-Za-z0-9]{1,80})(?:&|$)", self.body)
        return action[1].decode() if action else self.header("x-amz-target").rpartition(".")[2][:80]

    @property
    def pattern(self) -> str:
        """What a reply's `request` would say. It leaves out the query, which may hold a key."""
        return f"{self.method} {self.host}{self.path}"[:_MOST_LABEL_CHARS]

    @property
    def label(self) -> str:
        return f"{self.pattern} ({self.operation})" if self.operation else self.pattern


@dataclass(frozen=True)
class Response:
    """An answer. Its length and framing are the listener's to add."""

    status: int
    headers: Headers = ()
    body: bytes = b""


@dataclass(frozen=True)
class Broken:
    """A line that is not HTTP. A client cannot take it for an API's answer, and quotes it in its error."""

    line: str


def matches(reply: Reply, request: Request) -> bool:
    target = request.target if "?" in reply.path else request.path
    return (
        fits(reply.method, request.method)
        and fits(reply.host, request.host)
        and (fits(reply.path, target) or fits(reply.path, unquote(target)))
        and (not reply.containing or request.holds(reply.containing))
    )


class Replies:
    """A case's replies, and how often each has answered in one cell."""

    def __init__(self, replies: Sequence[Reply]) -> None:
        self._replies = replies
        self._uses: Counter[int] = Counter()
        self._counting = threading.Lock()

    @property
    def unused(self) -> tuple[str, ...]:
        return tuple(reply.place for at, reply in enumerate(self._replies) if not self._uses[at])

    def answer(self, request: Request) -> Response | None:
        with self._counting:
            for at, reply in enumerate(self._replies):
                if self._uses[at] != reply.times and matches(reply, request):
                    self._uses[at] += 1
                    return Response(reply.status, reply.headers, reply.body)
        return None


@cache
def shipped(provider_type: str, key: str) -> tuple[Reply, ...]:
    """A cloud's `sign_in` or `refusals`."""
    return tuple(ReplySpec.model_validate(data).reply() for data in cloud_facts(provider_type).get(key, ()))


def filled(reply: Reply, values: Mapping[str, str]) -> Response:
    """A shipped reply, with a value for each ${name}."""
    headers = tuple((name, Template(text).substitute(values)) for name, text in reply.headers)
    return Response(reply.status, headers, Template(reply.body.decode()).substitute(values).encode())
