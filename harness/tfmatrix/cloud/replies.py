"""Finds the reply for a request: among a case's own, or among those that tfmatrix ships."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from string import Template
from urllib.parse import unquote

from tfmatrix.cloud.messages import Request, Response
from tfmatrix.data import cloud_facts
from tfmatrix.model.cloud import Reply, fits
from tfmatrix.spec.cloud import ReplySpec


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
