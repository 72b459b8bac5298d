"""A call to an API, and its answer. They stay in memory."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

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
