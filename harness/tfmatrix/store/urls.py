"""Checking addresses, and showing them without their secrets."""

import os
import re
from urllib.parse import urlsplit

from tfmatrix.errors import Fatal

_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]*")
_LOOPBACK = re.compile(r"localhost|::1|127(\.[0-9]{1,3}){3}")


def without_secrets(text: str) -> str:
    """Drop each URL's user, password and query: signed download links keep their secret in the query."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


def is_confidential(url: str) -> bool:
    """Whether nobody on the network can read or change what passes."""
    parts = urlsplit(url)
    return parts.scheme == "https" or bool(_LOOPBACK.fullmatch(parts.hostname or ""))


def base_address(url: str, what: str) -> str:
    """`url` as a base to which paths are appended. It is not quoted back: it may hold a password."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
    except ValueError:
        usable = False
    if not usable:
        raise Fatal(f"{what} is not a web address.", "Write it as https://HOST/PATH, with no query.")
    return url.strip().rstrip("/")


def replaced_base(variable: str) -> str | None:
    url = os.environ.get(variable)
    return base_address(url, variable) if url else None
