"""The store's budget, and measuring, checking and emptying it. What a run is using always stays."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix import limits
from tfmatrix.errors import Fatal
from tfmatrix.store.cache import Store, StoredBuild
from tfmatrix.store.contents import MARKER, candidates, disk_use, is_marked, is_ours, use_lock

if TYPE_CHECKING:
    from tfmatrix.store.lock import Lock

# Proving these ours means hashing them, so it waits until one is to be removed.
_COSTLY_TO_PROVE = ("modules", "schemas")
_RESERVED = "-reserves-"
LIMIT_VARIABLE = "TFMATRIX_CACHE_LIMIT"
_DEFAULT_LIMIT = "20GB"
_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) *([kmgt])(i?)b?|([0-9]{1,18}) *b|0")


@dataclass(frozen=True)
class Item:
    """Something in the store that can be removed by itself."""

    kind: str
    path: Path
    size: int
    last_used: float


def items(store: Store) -> list[Item]:
    """The least recently used first."""
    found = []
    for kind, path in candidates(store.root):
        if kind in _COSTLY_TO_PROVE or is_ours(kind, path):
            with suppress(OSError, ValueError):  # another run has just removed it
                size = int((path / MARKER).read_text()) if kind == "tools" else disk_use(path)
                found.append(Item(kind, path, size, path.stat().st_mtime))
    return sorted(found, key=lambda item: item.last_used)


def size_of(listed: Iterable[Item]) -> int:
    return sum(item.size for item in listed)


def budget(store: Store) -> int:
    return budget_bytes(store.root, size_of(items(store)))


@contextmanager
def reserving(store: Store, size: int) -> Iterator[None]:
    """Make room for something that is about to arrive, and keep other runs from counting on that room."""
    with tempfile.TemporaryDirectory(f"{_RESERVED}{size}", dir=store.scratch.path):
        trim(store)
        yield


def claimed_bytes(store: Store) -> int:
    """What any run is using, and what other runs have reserved. Trimming cannot free it."""
    others = [size for note, size in _reservations(store).items() if note.parent != store.scratch.path]
    with store.lock("trim"):  # while an item is being asked about, it cannot be removed
        return sum(others) + size_of(item for item in items(store) if _is_in_use(store, item))


def trim(store: Store, *, unused_since: float = math.inf) -> None:
    """Remove the least recently used items, until the rest and what is on its way fit the budget."""
    with store.lock("trim"):
        # In this order, a build that arrives meanwhile is counted twice rather than not at all.
        reserved, listed = sum(_reservations(store).values()), items(store)
        excess = size_of(listed) + reserved - budget_bytes(store.root, size_of(listed))
        for item in sorted(listed, key=_turn):
            if excess > 0 and item.last_used < unused_since and _remove(store, item):
                excess -= item.size


def prune(store: Store, lock: "Lock") -> None:
    """Keep only tools and what the lock pins, and of those no more than the budget."""
    builds = (pin for versions in lock.builds.values() for pins in versions.values() for pin in pins.values())
    pinned = {pin.sha256 for pin in builds} | {module.sha256 for module in lock.modules.values()}
    kept_kinds = ("tools", "module-roots")
    _remove_all(store, (i for i in items(store) if i.kind not in kept_kinds and i.path.name not in pinned))
    trim(store)


def clear(store: Store) -> None:
    _remove_all(store, items(store))


def remove_damaged(store: Store) -> list[StoredBuild]:
    damaged = [entry for entry in store.entries() if not store.program(entry.sha256, rehash=True)]
    return [e for e in damaged if _remove(store, Item("builds", store.folder(e.sha256), e.size, 0))]


def _reservations(store: Store) -> dict[Path, int]:
    """Each is an empty folder in a process's own, with the size in its name."""
    found: dict[Path, int] = {}
    for scratch in filter(is_marked, store.root.glob("tmp/*")):
        with suppress(OSError, ValueError):  # its process has just ended
            notes = scratch.glob(f"*{_RESERVED}*")
            found |= {note: int(note.name.rpartition(_RESERVED)[2]) for note in notes}
    return found


def _is_in_use(store: Store, item: Item) -> bool:
    if item.kind not in ("builds", "tools"):
        return False
    with suppress(OSError), use_lock(store.root, item.kind, item.path.name, remove=True):
        return False
    return True


def _turn(item: Item) -> int:
    """Indexes go late, since every download needs them. The note that proves an index ours goes after it."""
    if item.path.name.endswith(".info.json"):
        return 2
    return 0 if item.kind in ("builds", "tools", "modules", "schemas") else 1


def _remove_all(store: Store, unwanted: Iterable[Item]) -> None:
    for item in sorted(unwanted, key=_turn):
        _remove(store, item)


def _remove(store: Store, item: Item) -> bool:
    """False if it is in use, or is not ours."""
    with suppress(OSError), use_lock(store.root, item.kind, item.path.name, remove=True):
        if is_ours(item.kind, item.path):
            store.discard(item.path)
            return True
    return False


def limit_bytes() -> int:
    """A number with no unit is refused: `20` taken as bytes would empty the store."""
    text = os.environ.get(LIMIT_VARIABLE, "").strip() or _DEFAULT_LIMIT
    if not (match := _SIZE.fullmatch(text.lower())):
        raise Fatal(
            f"{LIMIT_VARIABLE} is '{text}'.", "Set it to a size with its unit, such as 20GB or 500MB."
        )
    number, prefix, binary, plain_bytes = match.groups()
    if not prefix:
        return int(plain_bytes or 0)
    return round(float(number) * float(1024 if binary else 1000) ** ("kmgt".index(prefix) + 1))


def budget_bytes(root: Path, held: int) -> int:
    """The limit, or less where that would leave the disk no room for a cell. The store now has `held`."""
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    spare = shutil.disk_usage(existing).free - limits.CELL_DISK_BYTES
    return max(min(limit_bytes(), held + spare), 0)
