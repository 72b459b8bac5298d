"""Reads files from the disk into a tree, and writes a tree back."""

import os
import posixpath
import stat
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal
from tfmatrix.model.configuration import NOT_YET_GIVEN
from tfmatrix.model.tree import Entry, Tree, escapes, joined
from tfmatrix.workspace.root import IGNORE_FILE, OUTSIDE, Root

# `init` makes these afresh. A committed lock file's hashes would reject another build of the same version.
_MADE_AFRESH = {".terraform", ".terraform.lock.hcl"}
_BULKY = {"node_modules", "__pycache__", ".venv", "venv", ".tox", ".terragrunt-cache"}


class TooLarge(Fatal):
    """A copy would pass the limits."""


def write_tree(tree: Tree, folder: Path) -> None:
    """Write a tree into a folder. Links come last, so that nothing is written through one."""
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


class TreeBuilder:
    """Takes what a root allows, keeping layout, names and links, and notes what it had to leave."""

    def __init__(
        self, root: Root, leave_out: Callable[[Path], bool] | None = None, held: Tree | None = None
    ) -> None:
        """What `leave_out` picks is dropped, as if it were not on the disk. What is `held` stays as it is."""
        self.root = root
        self.entries: dict[str, Entry] = dict(held or {})
        self.withheld: dict[str, str] = {}  # what is on the disk and not here, and why; it may start with ../
        self._top = str(root.top)
        self._leave_out = leave_out
        self._taken: dict[str, bool] = {}  # whether it was taken lean
        self._bytes = sum(len(entry.data) for entry in self.entries.values())

    def include(self, path: str, *, lean: bool = False) -> str | None:
        """Take a file or folder, and return where it really is; None if it is absent or withheld.

        `lean` leaves the large folders of other tools, such as node_modules.
        """
        real = self._follow(path, 0)
        if real is not None and real not in self.entries and not os.path.exists(f"{self._top}/{real}"):
            return None
        if real is not None:
            self._take(real, lean=lean)
        return real if real in self.entries else None

    def graft(self, folder: Path, at: str) -> None:
        """Add another folder's files under `at`."""
        if at not in self.entries:
            other = TreeBuilder(Root(folder, (folder,)))
            other.include(".")
            for path, entry in other.entries.items():
                self._add(joined(at, path), entry)
                self._taken[joined(at, path)] = False

    def fringe(self) -> list[str]:
        """What lies beside the folders that lead to the taken and the withheld, and was not taken."""
        leading: set[str] = set()
        for path in (*self.entries, *(path for path in self.withheld if not escapes(path))):
            while path != "." and (path := posixpath.dirname(path) or ".") not in leading:
                leading.add(path)
        beside = [joined(up, name) for up in leading - self.entries.keys() for name in self.names_in(up)]
        if not self._taken.keys() >= self.entries.keys():  # a folder that is held may have been taken lean
            folders = (path for path, entry in self.entries.items() if entry.kind == "folder")
            beside += [joined(up, name) for up in folders for name in _BULKY.intersection(self.names_in(up))]
        known = leading | self.entries.keys() | self.withheld.keys()
        return sorted(path for path in beside if path not in known)

    def names_in(self, folder: str) -> list[str]:
        try:
            names = sorted(set(os.listdir(f"{self._top}/{folder}")) - _MADE_AFRESH)
        except OSError:
            return []
        return [name for name in names if not self.drops(f"{folder}/{name}")]

    def drops(self, path: str) -> bool:
        return bool(self._leave_out and self._leave_out(self.root.top / path))

    def _follow(self, path: str, hops: int) -> str | None:
        if path.startswith("/") or hops > limits.LINK_HOPS:
            return None
        if escapes(path):
            return self._follow_outside(path, hops)
        real: str | None = "."
        for part in path.split("/"):
            if real is None:
                return None
            if (real := joined(real, part)) not in self.entries:
                source = f"{self._top}/{real}"
                if not os.path.lexists(source):
                    continue
                if self.drops(real):
                    self.withheld[real] = "is of a kind that this command does not copy"
                    return None
                if part in _MADE_AFRESH or self._is_refused(real, is_folder=os.path.isdir(source)):
                    return None
                if os.path.islink(source) and not self._add_link(real):
                    return None
            if (entry := self.entries.get(real)) and entry.kind == "link":
                real = self._follow(joined(posixpath.dirname(real), os.fsdecode(entry.data)), hops + 1)
        return real

    def _follow_outside(self, path: str, hops: int) -> str | None:
        """A path may leave the root and come back by its name."""
        if not escapes(back := posixpath.relpath(joined(self._top, path), self._top)):
            return self._follow(back, hops + 1)
        if os.path.exists(joined(self._top, path)):
            parts = path.split("/")
            self.withheld["/".join(parts[: parts.count("..") + 1])] = OUTSIDE
        return None

    def _is_refused(self, path: str, *, is_folder: bool) -> bool:
        if why := self.root.refusal(path, is_folder=is_folder):
            self.withheld[path] = why
        return bool(why)

    def _add_link(self, path: str) -> bool:
        """Whether the link leads to a place within the root."""
        link = f"{self._top}/{path}"
        if Path(target := os.path.realpath(link)).is_relative_to(self._top):
            self._add(path, Entry(os.fsencode(os.path.relpath(target, os.path.dirname(link))), "link"))
            return True
        if os.path.exists(target):
            self.withheld[path] = f"links to a place that {OUTSIDE}"
        else:
            self._add(path, Entry(b".dangling", "link"))
        return False

    def _take(self, path: str, *, lean: bool) -> None:
        if path in self._taken and (lean or not self._taken[path]):
            return
        self._taken[path] = lean
        self.withheld.pop(path, None)
        source = f"{self._top}/{path}"
        try:
            status = os.lstat(source)
            if stat.S_ISLNK(status.st_mode):
                self.include(path, lean=lean)
            elif stat.S_ISDIR(status.st_mode):
                os.listdir(source)
                self._add(path, Entry(kind="folder"))
                for name in self.names_in(path):
                    self._take_child(joined(path, name), lean=lean)
            elif stat.S_ISREG(status.st_mode) and path not in self.entries:
                self._check_size(status.st_size)
                stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                self._add(path, _read(source, status.st_mode, stamp))
        except OSError as error:
            self.withheld[path] = f"could not be read ({error.strerror})"

    def _take_child(self, path: str, *, lean: bool) -> None:
        is_folder = os.path.isdir(f"{self._top}/{path}")
        if path not in self._taken and self._is_refused(path, is_folder=is_folder):
            return
        if lean and is_folder and path not in self._taken and posixpath.basename(path) in _BULKY:
            self.withheld[path] = NOT_YET_GIVEN
        else:
            self._take(path, lean=lean)

    def _add(self, path: str, entry: Entry) -> None:
        self._check_size(len(entry.data))
        self._bytes += len(entry.data)
        self.entries[path] = entry

    def _check_size(self, more: int) -> None:
        if self._bytes + more > limits.TREE_BYTES or len(self.entries) >= limits.TREE_FILES:
            raise TooLarge(
                f"A configuration under {self._top} takes more than {limits.TREE_FILES:,} files or "
                f"{limits.TREE_BYTES // limits.MIB} MiB to copy.",
                f"Move what it does not need out of its folder. Elsewhere, list it in {IGNORE_FILE}.",
            )


@lru_cache(maxsize=limits.TREE_FILES)
def _read(file: str, mode: int, _stamp: tuple[int, ...]) -> Entry:
    """A file's entry. Cases share it, so that it is read, held and pickled once."""
    with open(file, "rb") as opened:
        return Entry(opened.read(), "program" if mode & 0o100 else "file")
