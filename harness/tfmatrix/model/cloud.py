"""What answers a cell's calls to an API."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from tfmatrix.model.toolchain import Build

EMULATOR = "moto"


@lru_cache(maxsize=1024)
def _pieces(pattern: str) -> list[str]:
    return re.split(r"\*+", pattern)


def fits(pattern: str, text: str) -> bool:
    """Whether the whole text fits a pattern in which * stands for any run of characters."""
    first, *rest = _pieces(pattern)
    if not rest:
        return text == first
    at = len(first)
    for piece in rest[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(rest[-1]) and at <= len(text) - len(rest[-1])


@dataclass(frozen=True)
class Reply:
    """A fixed answer to the requests that fit its pattern."""

    method: str
    host: str
    path: str  # with a ?, it is held against the query too
    containing: str = ""
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    times: int | None = None
    place: str = field(default="", repr=False, compare=False)  # FILE:LINE


@dataclass(frozen=True)
class CloudInputs:
    """A case's own replies, and the emulator if it asks for one."""

    replies: tuple[Reply, ...] = ()
    emulator: Build | None = None
