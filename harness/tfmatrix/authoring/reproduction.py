"""Copies a reproduction into a case."""

import os
import posixpath
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from tfmatrix.files import shown
from tfmatrix.hcl.file_kinds import is_state
from tfmatrix.matrix.discovery import CASE_NAMES, MATRIX_NAMES
from tfmatrix.matrix.expand import LoadedCase
from tfmatrix.model.configuration import NOT_YET_GIVEN
from tfmatrix.model.tree import Entry, joined
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.root import PRIVATE, root_of

_NOT_COPIED = "was not copied, as nothing seemed to need it: name the root, with --root"
_LEFT_OUT = "may hold secrets, so it was not copied: give it with --state or --file"


@dataclass
class Copy:
    """The files of a case to be, taken from a configuration's folder and from what it refers to."""

    cases: Path
    root: Path | None = None  # that of --root
    commands: str = ""  # the text of the case's steps
    needed: tuple[str, ...] = ()  # what it reads beyond its modules' folders
    tree: dict[str, Entry] = field(default_factory=dict)
    left_out: set[Path] = field(default_factory=set)
    brought: set[Path] = field(default_factory=set)  # from outside the folders that were named
    _withheld: dict[str, str] = field(default_factory=dict)
    _origin: Path | None = None

    def take(self, folder: Path, name: str = "prior") -> str:
        """Add a folder, and return its place in the case.

        The first sets the layout; one outside it gets `name`.
        """
        is_under_root = self.root and (not self._origin or folder.is_relative_to(self.root.resolve()))
        top = root_of(folder, self.root if is_under_root else None)
        loader = Loader(top, lambda *_: None, self._leave_out, commands=self.commands, needed=self.needed)
        entries: dict[str, Entry] = {}
        withheld: dict[str, str] = {}
        for with_tofu in (False, True):
            config = loader.load(folder, with_tofu=with_tofu)
            entries |= config.tree
            withheld |= {
                path: _NOT_COPIED if why == NOT_YET_GIVEN else why for path, why in config.withheld.items()
            }
        origin = top / posixpath.commonpath(entries)
        outside = {top / path for path in entries if not (top / path).is_relative_to(folder)} - {top}
        self.brought |= {path for path in outside if path.parent not in outside}
        under = "."
        if self._origin and origin.is_relative_to(self._origin):
            origin = self._origin
        elif self._origin:
            under = name
            while any(path.split("/")[0] == under for path in self.tree):
                under += "_"
        self._origin = self._origin or origin

        def place(path: str | Path) -> str:
            return joined(under, os.path.relpath(top / path, origin))

        self.tree |= {place(path): entry for path, entry in entries.items()}
        # A reproduction starts without its own state.
        unsaid = (
            p
            for p in self.left_out
            if _is_never_copied(p) and not p.is_relative_to(folder / "terraform.tfstate.d")
        )
        self._withheld |= {
            place(p): _LEFT_OUT for p in unsaid if not (p.parent == folder and is_state(p.name))
        }
        self._withheld |= {place(path): why for path, why in withheld.items()}
        return place(folder)

    def guarded(self, case: LoadedCase) -> LoadedCase:
        """The case, such that a cell which looks for something that was not copied is an `error`."""
        withheld = {Path(os.path.normpath(case.folder / p)): why for p, why in self._withheld.items()}
        return LoadedCase.read(case.file, replace(case.expansion, withheld=withheld))

    def remarks(self) -> list[str]:
        # What a project keeps beside the folder was never part of the reproduction.
        left_out = {p for p in self.left_out if self._origin and p.is_relative_to(self._origin)}
        told = (("Brought along", self.brought), ("Left out", left_out))
        lines = [f"{verb} {', '.join(sorted(map(shown, paths)))}." for verb, paths in told if paths]
        if any(is_state(path.name) for path in left_out):
            lines.append("State may hold secrets. --prior makes it afresh in each cell.")
        return lines

    def _leave_out(self, path: Path) -> bool:
        if ".." in path.parts:  # it lies above the root, and was never part of the reproduction
            return False
        own = path == self.cases or path.name.lower() in (*CASE_NAMES, *MATRIX_NAMES, "matrix.lock")
        if (own or _is_never_copied(path)) and os.path.lexists(path):
            self.left_out.add(path)
        return path in self.left_out


def _is_never_copied(path: Path) -> bool:
    return is_state(path.name) or any(fnmatch(path.name, pattern) for pattern in PRIVATE)
