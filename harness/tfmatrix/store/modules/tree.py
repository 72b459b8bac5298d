"""A package's files: making them safe to copy."""

import errno
import os
from pathlib import Path

from tfmatrix import limits
from tfmatrix.store.digests import tree_files
from tfmatrix.store.source import Rejected


def check_tree(folder: Path, name: str) -> None:
    """Refuse a package that is too large or links to anything outside itself. Dead links are dropped."""
    paths = tree_files(folder)
    if len(paths) > limits.TREE_FILES or sum(path.lstat().st_size for path in paths) > limits.TREE_BYTES:
        size = limits.TREE_BYTES // limits.MIB
        raise Rejected(f"{name} holds more than {limits.TREE_FILES} files or {size} MiB")
    for link in (path for path in paths if path.is_symlink()):
        inside = link.relative_to(folder)
        written = Path(os.path.normpath(inside.parent / link.readlink()))
        if written.is_absolute() or written.parts[:1] == ("..",) or _leads_outside(link, folder):
            raise Rejected(f"{name} has a link that leads outside it: {inside}")
        if not link.exists():
            link.unlink()


def _leads_outside(link: Path, folder: Path) -> bool:
    try:
        return not Path(os.path.realpath(link, strict=True)).is_relative_to(folder.resolve())
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
