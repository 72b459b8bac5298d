"""A package's files: making them safe to copy, and their digest."""

import errno
import hashlib
import os
from pathlib import Path

from tfmatrix import limits
from tfmatrix.store.cache import file_sha256
from tfmatrix.store.source import Rejected


def check_tree(folder: Path, name: str) -> None:
    """Refuse a package that is too large or links to anything outside itself. Dead links are dropped."""
    paths = _files(folder)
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


def tree_sha256(folder: Path) -> str:
    """Covers names, contents, links and what is executable: all that git records."""
    digest = hashlib.sha256()
    for path in _files(folder):
        if path.is_symlink():
            content = f"link {os.readlink(path)}"
        else:
            content = f"{'program' if path.stat().st_mode & 0o100 else 'file'} {file_sha256(path)}"
        digest.update(os.fsencode(f"{path.relative_to(folder)}\0{content}\0"))
    return digest.hexdigest()


def _leads_outside(link: Path, folder: Path) -> bool:
    try:
        return not Path(os.path.realpath(link, strict=True)).is_relative_to(folder.resolve())
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def _files(folder: Path) -> list[Path]:
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return sorted((path for path in paths if path.is_symlink() or not path.is_dir()), key=os.fsencode)
