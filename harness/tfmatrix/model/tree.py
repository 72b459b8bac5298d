"""Files in memory: what is hashed is what every cell gets."""

import hashlib
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tfmatrix import limits


@dataclass(frozen=True)
class Entry:
    """A file, a link or a folder."""

    data: bytes = b""  # a link's target
    kind: Literal["file", "program", "link", "folder"] = "file"


Tree = Mapping[str, Entry]  # by relative POSIX path


def digest(tree: Tree) -> str:
    total = hashlib.sha256()
    for path, entry in sorted(tree.items()):
        total.update(os.fsencode(f"{path}\0{entry.kind}\0{len(entry.data)}\0") + entry.data)
    return total.hexdigest()


def joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def escapes(path: str) -> bool:
    return path.startswith("/") or path.split("/")[0] == ".."


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def behind_links(tree: Tree, path: str) -> str:
    """Where a path leads, if it is a link."""
    for _ in range(limits.LINK_HOPS):
        entry = tree.get(path)
        if not (entry and entry.kind == "link"):
            break
        path = joined(folder_of(path), os.fsdecode(entry.data))
    return path


def with_files(tree: Tree, files: Mapping[str, bytes]) -> Tree:
    """The tree with new text in these files. A program stays one, and a link becomes a file."""
    changed = dict(tree)
    for path, data in files.items():
        is_program = path in tree and tree[path].kind == "program"
        changed[path] = Entry(data, "program" if is_program else "file")
    return changed
