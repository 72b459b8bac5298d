"""The folders to check, and what each declares."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tfmatrix.check.addresses import own_calls
from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.hcl.modules import Module
from tfmatrix.matrix.cells import Case
from tfmatrix.matrix.input_flags import as_argument
from tfmatrix.matrix.modules import Calls, modules_of
from tfmatrix.model.configuration import ENGINE, Configuration, Declaration
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES, Build
from tfmatrix.model.versions import Version
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.repository import config_files, repository_loader
from tfmatrix.workspace.root import root_of
from tfmatrix.workspace.walk import FetchModule

_TEST_FILE = re.compile(r".*\.(tf|tofu)test\.(hcl|json)")


@dataclass(frozen=True, eq=False)
class Folder:
    """A module or an example, loaded with its constraints lifted."""

    path: Path
    top: Path
    plain: Configuration
    with_tofu: Configuration
    test_loader: Loader
    # A child stands in for a named module that cannot run.
    role: Literal["named", "example", "child"] = "named"
    parent: "Folder | None" = None

    @staticmethod
    def load(
        path: Path,
        fetch: FetchModule,
        root: Path | None = None,
        *,
        named: Path | None = None,
        address: str | None = None,
    ) -> "Folder":
        """`named` is the folder that it was found in, and `address` the one by which examples call that."""
        path = path.resolve()
        top = root_of(named or path, root)
        own = {source: to for source, to in own_calls(path, address).items() if to.is_relative_to(top)}
        loader, test_loader = (
            replace(
                repository_loader(path, fetch, lift=True, tests=tests, root=root, named=named),
                own_module=own.get,
            )
            for tests in (False, True)
        )
        plain = loader.load(path, with_tofu=False)
        with_tofu = loader.load(path, with_tofu=True) if plain.has_tofu_files else plain
        return Folder(path, loader.top, plain, with_tofu, test_loader)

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

    @cached_property
    def calls(self) -> dict[Calls, Module]:
        return modules_of(self.with_tofu, with_tofu=self.is_tofu_only)

    @cached_property
    def test_files(self) -> list[Path]:
        files = [*sorted(self.path.glob("*")), *sorted(self.path.glob("tests/*"))]
        return [file for file in files if _TEST_FILE.fullmatch(file.name) and file.is_file()]

    @cached_property
    def _with_tests(self) -> dict[bool, Configuration]:
        return {tofu: self.test_loader.load(self.path, with_tofu=tofu) for tofu in (False, True)}

    def config_with_tests(self, engine: Build) -> Configuration:
        """Other runs go without the test files: one that an engine cannot read would fail its `init`."""
        return self._with_tests[Era.of(engine).reads_tofu_files]

    def case(self, base: Path) -> Case:
        return Case(self.path.relative_to(base).as_posix(), as_argument(self.path))

    @property
    def words(self) -> list[str]:
        """What names it on a command line. Outside a checkout, its root must be named too."""
        root = [] if root_of(self.path) == self.top else ["--root", as_argument(self.top)]
        return [as_argument(self.path), *root]

    def config(self, engine: Build) -> Configuration:
        return self.with_tofu if Era.of(engine).reads_tofu_files else self.plain

    def in_force(self, package: str, version: Version | None = None) -> list[Declaration]:
        """Its own constraints and its children's. OpenTofu heeds `required_version` as its era says."""
        if package not in ENGINES:
            config = self.plain if package in self.plain.providers else self.with_tofu
            return [declared for declared in config.declarations if declared.package == package]
        engine = Build(package, version)
        era, declarations = Era.of(engine), self.config(engine).declarations
        required = [d for d in declarations if d.package == ENGINE and era.enforces_required_version(d.file)]
        # `compatible_with` comes with the release that stops heeding `required_version` in .tf files.
        reads_language = not era.enforces_required_version("main.tf")
        return required + [d for d in declarations if d.package == package and reads_language]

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

    def real_file(self, said: Diagnostic | Declaration) -> Path | None:
        """None for one that is not in the repository, such as a remote module's."""
        file = self.top / said.file if isinstance(said, Declaration) else self.file_of(said)
        return file if file and file.is_relative_to(self.top) and file.is_file() else None

    def place(self, said: Diagnostic | Declaration) -> str:
        """File and line, from the folder that the user named, or in the remote module that holds it."""
        file = self.top / said.file if isinstance(said, Declaration) else self.file_of(said)
        if file is None:
            return ""
        line = f":{said.line}" if said.line else ""
        for folder, name in self.with_tofu.remote_modules.items():
            if file.is_relative_to(self.top / folder):
                return f"{file.relative_to(self.top / folder)}{line} of {name}"
        return os.path.relpath(file, self.named.path) + line


def allowed(declarations: Sequence[Declaration], version: Version) -> bool:
    return all(
        d.constraint.allows(version.release, for_provider=d.package not in (ENGINE, *ENGINES))
        for d in declarations
    )


def lowest_bound(declarations: Sequence[Declaration]) -> Version | None:
    """Where the range starts, if it has a start."""
    terms = (term for declared in declarations for term in declared.constraint.terms)
    return max((term.bound for term in terms if term.operator in ("=", ">=", ">", "~>")), default=None)


def module_folder(path: Path) -> Path:
    if not path.is_dir():
        problem = "is not a folder" if path.exists() else "does not exist"
        raise Fatal(f"{path} {problem}.", "Name the folder of a module.")
    if not config_files(path):
        raise Fatal(f"{path} holds no .tf file.", "Name the folder of a module.")
    return path
