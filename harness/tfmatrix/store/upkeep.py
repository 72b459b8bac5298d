"""Measuring, checking and pruning the store."""

import os
from contextlib import suppress
from pathlib import Path

from tfmatrix.store.cache import Entry, Store
from tfmatrix.store.lock import Lock

_MADE_AGAIN_ON_DEMAND = ("conda", "listings", "schemas")


def disk_use(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # another run's temporary file
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def prune(store: Store, lock: Lock) -> None:
    """Keep only what the lock pins."""
    builds = (pin for versions in lock.builds.values() for pins in versions.values() for pin in pins.values())
    pinned = {pin.sha256 for pin in builds} | {module.sha256 for module in lock.modules.values()}
    for folder in (*store.root.glob("builds/*"), *store.root.glob("modules/*")):
        if folder.name not in pinned:
            with store.lock(folder.name):
                store.discard(folder)
    for name in _MADE_AGAIN_ON_DEMAND:
        store.discard(store.root / name)


def remove_damaged(store: Store) -> list[Entry]:
    damaged = [entry for entry in store.entries() if not store.program(entry.sha256, rehash=True)]
    for entry in damaged:
        store.discard(store.folder(entry.sha256))
    return damaged
