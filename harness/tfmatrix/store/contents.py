"""What tfmatrix keeps in a store, and how each kind is told from what others keep in the same folders.

Nothing is removed unless it passes one of these tests. A link never does.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from tfmatrix.store.checksums import tree_sha256
from tfmatrix.store.locks import locked

MANIFEST = "build.json"
# Marks a folder that its content cannot identify. A tool's marker holds the tool's size in bytes.
MARKER = ".made-by-tfmatrix"
SHA256 = "[0-9a-f]{64}"

_PROGRAM = re.compile(r"terraform|tofu|terraform-provider-.+")
_CONDA_FILE = r"[0-9a-f]{8}\.(json|info\.json|shards-cache-v1)"
# These are read for as long as a run lasts, so their users hold the whole kind and not one item.
_HELD_WHOLE = ("modules", "conda")


def candidates(root: Path) -> Iterator[tuple[str, Path]]:
    """Each kind's paths that have the right sort of name. Only `is_ours` reads them."""
    for kind, (name, _) in _KINDS.items():
        with suppress(OSError):
            yield from ((kind, path) for path in (root / kind).iterdir() if re.fullmatch(name, path.name))


def is_ours(kind: str, path: Path) -> bool:
    name, test = _KINDS[kind]
    try:
        return bool(re.fullmatch(name, path.name)) and not path.is_symlink() and test(path)
    except (OSError, ValueError):
        return False


def is_marked(folder: Path) -> bool:
    return not folder.is_symlink() and os.path.isfile(folder / MARKER)


def use_lock(root: Path, kind: str, name: str = "", *, remove: bool = False) -> AbstractContextManager[None]:
    """Shared by all who use an item. To `remove` it, this must be had alone, and is not waited for."""
    top = kind.partition("/")[0]
    key = top if top in _HELD_WHOLE else f"{top}-{name}"
    return locked(root / "locks" / f"in-use-{key}", shared=not remove, wait=not remove)


def disk_use(path: Path) -> int:
    if not path.is_dir():
        return path.lstat().st_size
    total = 0
    for parent, _, names in os.walk(path):
        for name in names:
            with suppress(FileNotFoundError):  # another run is removing it
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def sealed(data: bytes) -> bytes:
    return hashlib.sha256(data).digest() + data


def unsealed(stored: bytes) -> bytes | None:
    """None if the bytes are damaged, or were never `sealed`."""
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def _is_build(folder: Path) -> bool:
    """A manifest and at most one program. The manifest may be damaged only if the program is there."""
    others = [path for path in folder.iterdir() if path.name != MANIFEST]
    if not others:
        return f'"sha256": "{folder.name}"' in (folder / MANIFEST).read_text()
    [program] = others
    return (folder / MANIFEST).is_file() and bool(_PROGRAM.fullmatch(program.name)) and program.is_file()


def _is_listing(file: Path) -> bool:
    match json.loads(file.read_bytes()):
        case list(rows):
            return all(
                isinstance(row, list) and [type(field) for field in row] == [str, bool, list] for row in rows
            )
    return False


def _is_module_root(file: Path) -> bool:
    root, _, check = file.read_text().rpartition("\n")
    return check == hashlib.sha256(root.encode()).hexdigest()


def _is_conda_index(file: Path) -> bool:
    """rattler names the files of one index alike, and notes its address beside them."""
    if file.suffix == ".shards-cache-v1":
        return file.is_file()
    note = file.with_name(f"{file.name[:8]}.info.json").read_text()
    return file.is_file() and "/conda-forge/" in note and '"mtime_ns"' in note


def _is_sealed(file: Path) -> bool:
    return unsealed(file.read_bytes()) is not None


_KINDS: dict[str, tuple[str, Callable[[Path], bool]]] = {
    "builds": (SHA256, _is_build),
    "tools": (".+", is_marked),
    "modules": (SHA256, lambda folder: tree_sha256(folder) == folder.name),
    "module-roots": (SHA256, _is_module_root),
    "schemas": (SHA256, _is_sealed),
    "protocols": (SHA256, _is_sealed),
    "listings": (SHA256, _is_listing),
    "conda": (_CONDA_FILE, _is_conda_index),
    "conda/shards-v1": (rf"{SHA256}\.msgpack", Path.is_file),
}
