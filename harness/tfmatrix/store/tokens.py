"""`TF_TOKEN_*`, read as the engines read it."""

import os
import re
from urllib.parse import urlsplit

from tfmatrix.store.source import NoAnswer
from tfmatrix.store.urls import is_confidential

_PREFIX = "TF_TOKEN_"


def token_variable(host: str) -> str:
    return _PREFIX + host.replace("-", "__").replace(".", "_")


def authorization(url: str, registry: str | None = None) -> dict[str, str]:
    """The header for a request to `url`, with the token of the `registry` address, or else of its own."""
    variables = {
        name.removeprefix(_PREFIX).replace("__", "-").replace("_", ".").lower(): name
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and value.strip()
    }
    parts = urlsplit(registry or url)
    name = variables.get(f"{parts.hostname}:{parts.port}") or variables.get(parts.hostname or "")
    if not name or not is_confidential(url):
        return {}
    token = os.environ[name].strip()
    if not re.fullmatch(r"[ -~]+", token):
        raise NoAnswer(f"{name} holds characters that no token has; set it again")
    return {"Authorization": f"Bearer {token}"}
