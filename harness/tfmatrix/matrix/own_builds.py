"""Finds the version of a program that a flag names by its path alone."""

import re
import subprocess
import tempfile
from pathlib import Path

from tfmatrix.engine.commands import ENVIRONMENT
from tfmatrix.errors import Fatal

_VERSION = r"[0-9]+\.[0-9]+\.[0-9]+(?:-[0-9A-Za-z.-]+)?"


def engine_selector(text: str) -> str:
    """A flag's value as a selector. An engine is asked for its version."""
    if not _is_bare_path(text):
        return text
    try:
        with tempfile.TemporaryDirectory() as empty:
            command, env = (
                [str(Path(text).expanduser().absolute()), "version"],
                {**ENVIRONMENT, "HOME": empty},
            )
            said = subprocess.run(
                command, cwd=empty, env=env, input=b"", capture_output=True, timeout=60
            ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _unknown(text, f"it cannot be run here ({getattr(error, 'strerror', 'no answer')})") from error
    if not (found := re.search(rf"(?:Terraform|OpenTofu) v({_VERSION})", said.decode(errors="replace"))):
        raise _unknown(text, "it does not print one")
    return f"{found[1]}@{text}"


def provider_flag(flag: str) -> str:
    """NAME=VALUE, with the value as a selector. A provider has its version only in its file's name."""
    name, _, text = flag.partition("=")
    if not _is_bare_path(text):
        return flag
    if not (found := re.search(rf"_v({_VERSION})", Path(text).name)):
        raise _unknown(text, "its name has none")
    return f"{name}={found[1]}@{text}"


def _is_bare_path(text: str) -> bool:
    return "/" in text and not re.match(rf"v?{_VERSION}@", text)


def _unknown(path: str, why: str) -> Fatal:
    return Fatal(
        f"The version of {path} is not known: {why}.", f"Check the path, or write it like 9.0.0-dev@{path}."
    )
