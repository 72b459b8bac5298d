"""Remote child modules, fetched before the cells start."""

from dataclasses import dataclass
from pathlib import Path

from tfmatrix.store.cache import Store
from tfmatrix.store.http import Http


@dataclass(frozen=True)
class ModulePin:
    resolved: str  # the registry's version, or the git commit
    sha256: str  # of the package's files


@dataclass(frozen=True)
class RemoteModule:
    pin: ModulePin
    folder: Path  # the whole package, in the store
    subdir: str  # the module within it; "" for its root
    from_registry: bool


class Modules:
    def __init__(self, store: Store, http: Http) -> None:
        self._store = store
        self._http = http

    def fetch(self, source: str, version: str | None, pin: ModulePin | None) -> RemoteModule | None:
        """The module that a `module` block names; None if `source` is no address, which the engine reports."""
        raise NotImplementedError
