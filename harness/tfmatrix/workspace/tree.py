"""Reads files from the disk into a tree, and writes a tree back."""

import os
import posixpath
import stat
from collections.abc import Callable
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal
from tfmatrix.model.tree import Entry, Tree, escapes, joined

# A committed lock file's hashes would reject another build of the same version.
_NEVER_COPIED = {
    ".git",
    ".terraform",
    ".terraform.lock.hcl",
    ".terragrunt-cache",
    ".tfmatrix",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
}
_MOST_LINK_HOPS = 40


def write_tree(tree: Tree, folder: Path) -> None:
    """Links come last, so that nothing is written through one."""
    made = {""}
    for path, entry in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
        parent = path if entry.kind == "folder" else posixpath.dirname(path)
        if parent not in made:
            os.makedirs(f"{folder}/{parent}", exist_ok=True)
            made.add(parent)
        if entry.kind == "link":
            os.symlink(entry.data, f"{folder}/{path}")
        elif entry.kind != "folder":
            with open(f"{folder}/{path}", "wb") as file:
                file.write(entry.data)
                if entry.kind == "program":
                    os.fchmod(file.fileno(), 0o755)


class Snapshot:
    """Takes files from under `top`, keeping their layout, names and links. It never reads outside `top`."""

    def __init__(self, top: Path, leave_out: Callable[[Path], bool] = lambda _path: False) -> None:
        self.entries: dict[str, Entry] = {}
        self._top = top.resolve()
        self._leave_out = leave_out
        self._taken: set[str] = set()
        self._bytes = 0

    def include(self, path: str) -> str | None:
        """Take a file or folder, and return where it really is; None if it is absent or outside."""
        real = self._follow(path, 0)
        if real is None or (real not in self.entries and not (self._top / real).exists()):
            return None
        if real not in self._taken:
            self._take(real)
        return real

    def graft(self, folder: Path, at: str) -> None:
        """Add another folder's files under `at`."""
        if at not in self.entries:
            other = Snapshot(folder)
            other.include(".")
            for path, entry in other.entries.items():
                self._add(joined(at, path), entry)
                self._taken.add(joined(at, path))

    def _follow(self, path: str, hops: int) -> str | None:
        if path.startswith("/") or hops > _MOST_LINK_HOPS:
            return None
        real: str | None = "."
        for part in path.split("/"):
            if real is None or escapes(real := joined(real, part)):
                return None
            if real not in self.entries and (self._top / real).is_symlink():
                self._add(real, self._link(real))
            if (entry := self.entries.get(real)) and entry.kind == "link":
                real = self._follow(joined(posixpath.dirname(real), os.fsdecode(entry.data)), hops + 1)
        return real

    def _link(self, path: str) -> Entry:
        link = self._top / path
        if not (target := Path(os.path.realpath(link))).is_relative_to(self._top):
            raise Fatal(f"{link} links to a place outside {self._top}.", "Copy the file there instead.")
        return Entry(os.fsencode(os.path.relpath(target, link.parent)), "link")

    def _take(self, path: str) -> None:
        self._taken.add(path)
        source = self._top / path
        try:
            status = source.lstat()
            if stat.S_ISLNK(status.st_mode):
                self.include(path)
            elif stat.S_ISDIR(status.st_mode):
                self._add(path, Entry(kind="folder"))
                for name in sorted(os.listdir(source)):
                    child = joined(path, name)
                    if not (name in _NEVER_COPIED or child in self._taken or self._leave_out(source / name)):
                        self._take(child)
            elif stat.S_ISREG(status.st_mode):
                self._check_size(status.st_size)
                self._add(path, Entry(source.read_bytes(), "program" if status.st_mode & 0o100 else "file"))
        except OSError as error:
            raise Fatal(f"{source}: {error.strerror}.", "Make it readable, or move it away.") from error

    def _add(self, path: str, entry: Entry) -> None:
        self._check_size(len(entry.data))
        self._bytes += len(entry.data)
        self.entries[path] = entry

    def _check_size(self, more: int) -> None:
        if self._bytes + more > limits.TREE_BYTES or len(self.entries) >= limits.TREE_FILES:
            raise Fatal(
                f"A configuration under {self._top} takes more than {limits.TREE_FILES:,} files or "
                f"{limits.TREE_BYTES // limits.MIB} MiB to copy.",
                "Move what it does not need out of its folder.",
            )
