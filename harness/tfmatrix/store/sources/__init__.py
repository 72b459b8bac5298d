"""The sources that users can name."""

import os
from collections.abc import Sequence
from pathlib import Path

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.store.http import Http
from tfmatrix.store.source import Source
from tfmatrix.store.sources.conda_forge import CondaForge
from tfmatrix.store.sources.mirror import FilesystemMirror, NetworkMirror
from tfmatrix.store.sources.official import Official

DEFAULT_SOURCES = ("official", "conda-forge")


def open_sources(names: Sequence[str], *, project_root: Path, store_root: Path, http: Http) -> list[Source]:
    """Opening a source costs nothing: it imports nothing heavy and asks nothing until it is used."""
    return [_open(name.strip(), project_root, store_root, http) for name in names]


def _open(name: str, project_root: Path, store_root: Path, http: Http) -> Source:
    if name.lower() == "official":
        return Official(store_root / "keys", http)
    if name.lower() == "conda-forge":
        return CondaForge(store_root, http)
    if "://" in name:
        return NetworkMirror(name, http)
    if "/" in name or name in (".", "..", "~"):
        return FilesystemMirror(project_root / os.path.expanduser(name))
    raise Fatal(
        f"There is no source '{name}'.",
        f"{suggestion(name, DEFAULT_SOURCES)} A mirror is an https address or a path such as ./mirror.",
    )
