"""A plain folder and the flags that go with it, in the terms of a case."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal
from tfmatrix.matrix.discovery import CASE_NAMES, MATRIX_NAMES
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, package_name
from tfmatrix.spec.yaml_file import shown
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.repository import checkout_of, config_files
from tfmatrix.workspace.tree import Entry, joined

_STATE = re.compile(r"\.tfstate(\.|$)")
_PRIOR_FORM = "Write it like --prior terraform=1.5.7,random=3.1.0,dir=before."


def config_folder(path: Path) -> Path:
    if not path.is_dir():
        raise Fatal(f"{path} is not a folder.", "Name the folder that holds the .tf files.")
    if not config_files(path):
        raise Fatal(f"{path} holds no .tf file.", "Name the root module's own folder.")
    return path.resolve()


def reach_of(folder: Path) -> Path:
    """How far a configuration may refer outside its folder: its git repository, or else one level up."""
    return checkout_of(folder) or folder.parent


def parse_prior(flags: Iterable[str], folder: Path) -> tuple[dict[str, Any], Path | None]:
    """The `prior` key less its `dir`, and that folder: in the reproduction, beside it, or from here."""
    given: dict[str, str] = {}
    for part in (part for flag in flags for part in re.split(r",(?!\s*[<>!~=])", flag)):
        name, _, value = (word.strip() for word in part.partition("="))
        try:
            if not value:
                raise ValueError(f"'{part}' is not NAME=VALUE")
            if name != "dir":
                name, value = package_name(name).removeprefix("hashicorp/"), Selector.parse(value).text
        except ValueError as error:
            raise Fatal(f"--prior: {str(error).splitlines()[0]}.", _PRIOR_FORM) from None
        if name in given or (name in ENGINES and given.keys() & ENGINES):
            raise Fatal(f"--prior names more than one {'engine' if name in ENGINES else name}.", _PRIOR_FORM)
        given[name] = value
    found = None
    if written := given.pop("dir", None):
        places = [base / written for base in (folder, Path(), folder.parent)]
        found = config_folder(next((place for place in places if place.is_dir()), Path(written)))
    prior: dict[str, Any] = {name: given.pop(name) for name in ENGINES if name in given}
    return prior | ({"providers": given} if given else {}), found


@dataclass
class Copy:
    """The files of a case to be, taken from a configuration's folder and from what it refers to."""

    cases: Path
    tree: dict[str, Entry] = field(default_factory=dict)
    left_out: set[Path] = field(default_factory=set)
    brought: set[Path] = field(default_factory=set)  # from outside the folders that were named
    _origin: Path | None = None

    def take(self, folder: Path) -> str:
        """Returns the folder's place in the case. The first one taken sets the layout."""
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
            under = "prior"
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
