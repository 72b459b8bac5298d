"""Hashes of files and folders, and SHA256SUMS lists."""

import base64
import hashlib
import os
import re
from pathlib import Path

from tfmatrix.store.http import Http
from tfmatrix.store.source import Rejected
from tfmatrix.store.urls import without_secrets

_LINE = re.compile(r"^\s*([0-9a-fA-F]{64})[ \t]+\*?(\S+)\s*$", re.MULTILINE)


def fetch_evidence(http: Http, url: str) -> bytes:
    """A checksum list or a signature. A release that lacks one fails its check."""
    reply = http.get(url)
    if reply is None:
        raise Rejected(f"{without_secrets(url)} is missing, so the release cannot be verified")
    return reply.body


def listed_sha256(checksums: bytes, filename: str) -> str:
    for sha256, name in _LINE.findall(checksums.decode(errors="replace")):
        if name == filename:
            return str(sha256).lower()
    raise Rejected(f"{filename} is not in its release's checksum list")


def h1(folder: Path) -> str:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    lines = "".join(f"{file_sha256(folder / name)}  {name}\n" for name in names)
    return "h1:" + base64.b64encode(hashlib.sha256(lines.encode()).digest()).decode()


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
