"""Remote child modules, fetched before the cells start."""

from tfmatrix.store.modules.address import ModuleUnavailable, lock_key
from tfmatrix.store.modules.fetcher import ModulePin, Modules, RemoteModule

__all__ = ["ModulePin", "ModuleUnavailable", "Modules", "RemoteModule", "lock_key"]
