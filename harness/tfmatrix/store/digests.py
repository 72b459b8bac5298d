"""The SHA-256 of a file, and of a folder's files."""

import hashlib
import os
from pathlib import Path


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tree_sha256(folder: Path) -> str:
    """Covers names, contents, links and what is executable: all that git records."""
    digest = hashlib.sha256()
    for path in tree_files(folder):
        if path.is_symlink():
            content = f"link {os.readlink(path)}"
        else:
            content = f"{'program' if path.stat().st_mode & 0o100 else 'file'} {file_sha256(path)}"
        digest.update(os.fsencode(f"{path.relative_to(folder)}\0{content}\0"))
    return digest.hexdigest()


def tree_files(folder: Path) -> list[Path]:
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return sorted((path for path in paths if path.is_symlink() or not path.is_dir()), key=os.fsencode)
