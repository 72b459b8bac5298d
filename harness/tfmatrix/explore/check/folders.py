"""The folders to check, and what each declares."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Case
from tfmatrix.matrix.input_flags import as_argument
from tfmatrix.model.configuration import ENGINE, Configuration, Declaration
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES, Build
from tfmatrix.model.versions import Version
from tfmatrix.text import listed
from tfmatrix.workspace.configuration import REMOTE_FOLDER, FetchModule
from tfmatrix.workspace.repository import config_files, repository_loader

_EXAMPLE_DEPTH = 3


@dataclass(frozen=True, eq=False)
class Folder:
    path: Path
    top: Path
    plain: Configuration
    with_tofu: Configuration
    # A child stands in for a named module that cannot run.
    role: Literal["named", "example", "child"] = "named"
    parent: "Folder | None" = None

    @staticmethod
    def load(
        path: Path,
        fetch: FetchModule,
        role: Literal["named", "example", "child"] = "named",
        parent: "Folder | None" = None,
    ) -> "Folder":
        path = path.resolve()
        loader = repository_loader(path, fetch, lift=True)
        plain = loader.load(path, with_tofu=False)
        with_tofu = loader.load(path, with_tofu=True) if plain.has_tofu_files else plain
        return Folder(path, loader.top, plain, with_tofu, role, parent)

    @property
    def named(self) -> "Folder":
        return self.parent or self

    @property
    def label(self) -> str:
        return os.path.relpath(self.path, self.named.path)

    @property
    def providers(self) -> list[str]:
        return sorted({*self.plain.providers, *self.with_tofu.providers})

    @property
    def variables(self) -> frozenset[str]:
        return self.plain.variables | self.with_tofu.variables

    @cached_property
    def modules(self) -> set[Path]:
        return {self.top / module for module in (*self.plain.modules, *self.with_tofu.modules)}

    @cached_property
    def is_tofu_only(self) -> bool:
        return all(".tofu" in file.suffixes for file in config_files(self.path))

    def case(self, base: Path) -> Case:
        return Case(self.path.relative_to(base).as_posix(), as_argument(self.path))

    def config(self, engine: Build) -> Configuration:
        return self.with_tofu if Era.of(engine).reads_tofu_files else self.plain

    def in_force(self, package: str, version: Version | None = None) -> list[Declaration]:
        """Its own constraints and its children's. OpenTofu heeds `required_version` as its era says."""
        if package not in ENGINES:
            config = self.plain if package in self.plain.providers else self.with_tofu
            return [declared for declared in config.declarations if declared.package == package]
        engine = Build(package, version)
        required = [declared for declared in self.config(engine).declarations if declared.package == ENGINE]
        return [d for d in required if Era.of(engine).enforces_required_version(d.file)]

    def claimed(self, package: str, version: Version | None = None) -> list[Declaration]:
        """A named module is held to its own word; an example, to what `init` would let through."""
        in_force = self.in_force(package, version)
        own = [declared for declared in in_force if declared.module == self.plain.root]
        return own if own and self.role == "named" else in_force

    def claims(self, package: str, version: Version) -> bool:
        return allowed(self.claimed(package, version), version)

    def accepts(self, package: str, version: Version) -> bool:
        return allowed(self.in_force(package, version), version)

    def file_of(self, diagnostic: Diagnostic) -> Path | None:
        return Path(os.path.normpath(self.path / diagnostic.file)) if diagnostic.file else None

    def place(self, said: Diagnostic | Declaration) -> str:
        """File and line, from the folder that the user named."""
        file = self.top / said.file if isinstance(said, Declaration) else self.file_of(said)
        if file is None:
            return ""
        start = self.top if REMOTE_FOLDER in file.parts else self.named.path
        return os.path.relpath(file, start) + (f":{said.line}" if said.line else "")


def allowed(declarations: Sequence[Declaration], version: Version) -> bool:
    return all(d.constraint.allows(version.release, for_provider=d.package != ENGINE) for d in declarations)


def lowest_bound(declarations: Sequence[Declaration]) -> Version | None:
    """Where the range starts, if it has a start."""
    terms = (term for declared in declarations for term in declared.constraint.terms)
    return max((term.bound for term in terms if term.operator in ("=", ">=", ">", "~>")), default=None)


def find_folders(paths: Sequence[Path], fetch: FetchModule, *, examples: bool) -> list[Folder]:
    """Each named folder, then its examples. A module that needs a caller always brings them."""
    folders: dict[Path, Folder] = {}
    for path in paths:
        if path.is_dir() and not config_files(path) and (own := list(_examples(path))):
            folders |= {example.resolve(): Folder.load(example, fetch) for example in own}
            continue
        named = folders[path.resolve()] = Folder.load(module_folder(path), fetch)
        if examples or named.plain.needs_caller:
            found = [Folder.load(example, fetch, "example", named) for example in _examples(named.path)]
            if named.plain.needs_caller and not found:  # a submodule's examples are the repository's
                others = [Folder.load(example, fetch, "example", named) for example in _examples(named.top)]
                found = [example for example in others if named.path in example.modules]
            folders |= {example.path: example for example in found if example.path not in folders}
    return list(folders.values())


def children_of(folder: Folder, fetch: FetchModule) -> list[Folder]:
    local = [path for path in sorted(folder.modules - {folder.path}) if config_files(path)]
    return [Folder.load(path, fetch, "child", folder) for path in local]


def module_folder(path: Path) -> Path:
    if not path.is_dir():
        problem = "is not a folder" if path.exists() else "does not exist"
        raise Fatal(f"{path} {problem}.", "Name the folder of a module.")
    if not config_files(path):
        below = [as_argument(folder) for folder in _modules_under(path, _EXAMPLE_DEPTH)][:3]
        raise Fatal(
            f"{path} holds no .tf file.",
            f"Name the folder of a module{', like ' * bool(below)}{listed(below)}.",
        )
    return path


def _examples(module: Path) -> Iterator[Path]:
    for folder in (module / "examples", module / "example"):
        yield from [folder] if config_files(folder) else []
        yield from _modules_under(folder, _EXAMPLE_DEPTH)


def _modules_under(folder: Path, depth: int) -> Iterator[Path]:
    for child in sorted(folder.glob("[!.]*")) if depth and not folder.is_symlink() else ():
        if child.is_dir() and not child.is_symlink() and os.access(child, os.R_OK):
            yield from [child] if config_files(child) else _modules_under(child, depth - 1)
