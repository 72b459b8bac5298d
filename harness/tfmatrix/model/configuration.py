"""A root module with everything that it calls and reads, ready to be copied into cells."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tfmatrix.model.tree import Entry, Tree, digest, with_files
from tfmatrix.model.versions import Constraint

ENGINE = "engine"  # what `required_version` constrains, whichever engine runs
NOT_YET_GIVEN = "lies beyond its modules' folders"  # a cell that looks for it runs again, and gets it
TOOLS_OWN = "belongs to git or to tfmatrix, and no cell gets it"
BackendKind = Literal["local", "absolute", "remote"]  # `absolute` is local, at a path that no cell has


@dataclass(frozen=True)
class Declaration:
    """A version constraint, and where it is written."""

    package: str  # a provider, an engine, or ENGINE
    constraint: Constraint
    module: str
    file: str
    line: int
    of_tests: bool = False  # only a test file calls its module


@dataclass(frozen=True)
class Place:
    """Where a configuration lies on the disk, so that a cell can be given more of what is around it."""

    top: Path  # its root
    own: tuple[Path, ...]  # the folders in which nothing is withheld
    leave_out: Callable[[Path], bool] | None = None  # picks what is dropped, as if it were not there


@dataclass(frozen=True)
class Configuration:
    """The files that a cell gets, and a first guess at what they need."""

    tree: Tree  # its modules' folders, and what is `needed`
    top: str  # the name of the folder that the tree was taken from, which `abspath` can see
    root: str
    modules: tuple[str, ...]  # the folders of the root and of all that it calls
    variables: frozenset[str]  # the root's
    providers: tuple[str, ...]
    declarations: tuple[Declaration, ...]
    lifted: bool  # the copy no longer enforces its declarations
    words: frozenset[str]  # every name in the configuration, and so every type that it can use
    data_sources: frozenset[str]
    needs_caller: bool
    missing_module: str | None  # why a remote module could not be had
    module_trouble: bool
    place: Place = field(compare=False)
    withheld: Mapping[str, str] = field(default_factory=dict)  # what is on the disk and not here, and why
    needed: tuple[str, ...] = ()  # what a cell was seen to read beyond the modules' folders
    may_climb: bool = False  # its text has a way to name a path above its folder
    untracked: frozenset[str] | None = None  # its files that are not committed; None if nobody asked
    backend: BackendKind | None = None
    has_unknown_modules: bool = False  # some module's `source` is computed
    remote_modules: Mapping[str, str] = field(default_factory=dict)  # by folder, a name for people

    @cached_property
    def digest(self) -> str:
        return f"{self.root} {digest(self.tree)}"

    @property
    def circumstances(self) -> list[str]:
        """What else its result rests on: the names that it could look for around it, and what is private."""
        around = (path for path, why in self.withheld.items() if self.may_climb and why != TOOLS_OWN)
        return [*sorted(around), "untracked:", *sorted(self.untracked or ())]

    @cached_property
    def has_tofu_files(self) -> bool:
        return any(path.endswith((".tofu", ".tofu.json")) for path in self.tree)

    def constraints(self, package: str) -> list[Constraint]:
        return [declared.constraint for declared in self.declarations if declared.package == package]

    def with_files(self, files: Mapping[str, bytes]) -> "Configuration":
        """The configuration with new text in these files; the very same one if nothing changes."""
        changed = {
            path: data for path, data in files.items() if self.tree.get(path, Entry(kind="link")).data != data
        }
        return replace(self, tree=with_files(self.tree, changed)) if changed else self
