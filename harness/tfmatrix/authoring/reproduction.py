"""Copies a reproduction into a case."""

import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from tfmatrix.matrix.discovery import CASE_NAMES, MATRIX_NAMES
from tfmatrix.matrix.plain_folder import reach_of
from tfmatrix.model.tree import Entry, joined
from tfmatrix.spec.yaml_file import shown
from tfmatrix.workspace.configuration import Loader

_STATE = re.compile(r"\.tfstate(\.|$)")


@dataclass
class Copy:
    """The files of a case to be, taken from a configuration's folder and from what it refers to."""

    cases: Path
    tree: dict[str, Entry] = field(default_factory=dict)
    left_out: set[Path] = field(default_factory=set)
    brought: set[Path] = field(default_factory=set)  # from outside the folders that were named
    _origin: Path | None = None

    def take(self, folder: Path, name: str = "prior") -> str:
        """Returns the folder's place in the case. The first sets the layout; one outside it gets `name`."""
        top = reach_of(folder)
        entries: dict[str, Entry] = {}
        for with_tofu in (False, True):
            entries |= Loader(top, lambda *_: None, self._leave_out).originals(folder, with_tofu=with_tofu)
        origin = top / posixpath.commonpath(entries)
        outside = {top / path for path in entries if not (top / path).is_relative_to(folder)}
        self.brought |= {path for path in outside if path.parent not in outside}
        under = "."
        if self._origin and origin.is_relative_to(self._origin):
            origin = self._origin
        elif self._origin:
            under = name
            while any(path.split("/")[0] == under for path in self.tree):
                under += "_"
        self._origin = self._origin or origin
        for path, entry in entries.items():
            self.tree[joined(under, (top / path).relative_to(origin).as_posix())] = entry
        return joined(under, folder.relative_to(origin).as_posix())

    def remarks(self) -> list[str]:
        told = (("Brought along", self.brought), ("Left out", self.left_out))
        lines = [f"{verb} {', '.join(sorted(map(shown, paths)))}." for verb, paths in told if paths]
        if any(_STATE.search(path.name) for path in self.left_out):
            lines.append("State may hold secrets. --prior makes it afresh in each cell.")
        return lines

    def _leave_out(self, path: Path) -> bool:
        own = path == self.cases or path.name.lower() in (*CASE_NAMES, *MATRIX_NAMES, "matrix.lock")
        if own or _STATE.search(path.name):
            self.left_out.add(path)
        return path in self.left_out
