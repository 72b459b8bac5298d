"""Files in memory: what is hashed is what every cell gets."""

import hashlib
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Entry:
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
