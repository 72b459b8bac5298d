"""The sources that users can name."""

from collections.abc import Sequence
from pathlib import Path

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.store.http import Http
from tfmatrix.store.source import Source
from tfmatrix.store.sources.conda_forge import CondaForge

DEFAULT_SOURCES = ("official", "conda-forge")


def open_sources(names: Sequence[str], *, project_root: Path, store_root: Path, http: Http) -> list[Source]:
    """Opening a source costs nothing: it imports and asks nothing until it is used."""
    sources: list[Source] = []
    for name in names:
        if name.lower() == "conda-forge":
            sources.append(CondaForge(store_root / "conda", http))
        elif name.lower() != "official":
            raise Fatal(f"There is no source '{name}'.", suggestion(name, DEFAULT_SOURCES))
    return sources
