"""A root module with everything that it calls and reads, ready to be copied into cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tfmatrix.model.tree import Tree, digest
from tfmatrix.model.versions import Constraint

ENGINE = "engine"  # what `required_version` constrains, whichever engine runs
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
class Rest:
    """All of a root. Its cells share one."""

    tree: Tree

    @cached_property
    def digest(self) -> str:
        return digest(self.tree)


@dataclass(frozen=True)
class Configuration:
    """The files that a cell gets, and a first guess at what they need."""

    tree: Tree  # its modules' folders, and what they name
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
    rest: Rest | None = None  # lies under `tree`, where the configuration could read anything
    withheld: Mapping[str, str] = field(default_factory=dict)  # what is on the disk and not here, and why
    backend: BackendKind | None = None
    has_unknown_modules: bool = False  # some module's `source` is computed
    remote_modules: Mapping[str, str] = field(default_factory=dict)  # by folder, a name for people

    @cached_property
    def digest(self) -> str:
        return f"{self.root} {digest(self.tree)}{self.rest.digest if self.rest else ''}"

    @cached_property
    def has_tofu_files(self) -> bool:
        return any(path.endswith((".tofu", ".tofu.json")) for path in self.tree)

    def constraints(self, package: str) -> list[Constraint]:
        return [declared.constraint for declared in self.declarations if declared.package == package]
