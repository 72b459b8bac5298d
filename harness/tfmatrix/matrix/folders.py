"""A folder as cells: a case or a plain folder by its path, and a module with what it declares."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.files import as_argument
from tfmatrix.git import checkout_of
from tfmatrix.hcl.file_kinds import is_tofu_config
from tfmatrix.hcl.modules import Calls, Module, module_calls
from tfmatrix.matrix.case_root import Expansion
from tfmatrix.matrix.cells import Hides
from tfmatrix.matrix.discovery import CASE_NAMES, spec_file
from tfmatrix.matrix.expand import LoadedCase, Variant
from tfmatrix.matrix.own_calls import own_calls
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.configuration import ENGINE, Configuration, Declaration
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES, Build
from tfmatrix.model.versions import Version
from tfmatrix.spec.models import CaseSpec, StepSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.repository import LeftOutOfModule, config_files, test_files
from tfmatrix.workspace.root import root_of


@dataclass(frozen=True, eq=False)
class Folder:
    """A module or an example, loaded with its constraints lifted."""

    path: Path
    top: Path
    case: LoadedCase
    open_with_tests: Callable[[], LoadedCase]
    # A child stands in for a named module that cannot run.
    role: Literal["named", "example", "child"] = "named"
    parent: "Folder | None" = None

    @cached_property
    def plain(self) -> Configuration:
        """As Terraform reads it."""
        return self.config(Build("terraform"))

    @cached_property
    def with_tofu(self) -> Configuration:
        return self.config(Build("opentofu"))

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
        return all(is_tofu_config(file.name) for file in config_files(self.path))

    @cached_property
    def calls(self) -> dict[Calls, Module]:
        return module_calls(self.with_tofu, with_tofu=self.is_tofu_only)

    @cached_property
    def test_files(self) -> list[Path]:
        return test_files(self.path)

    @cached_property
    def with_tests(self) -> LoadedCase:
        """The same folder with its test files, to run `test` in."""
        return self.open_with_tests()

    def variant(self, name: str, *, tests: bool = False) -> Variant:
        return next(
            variant for variant in (self.with_tests if tests else self.case).variants if variant.name == name
        )

    @property
    def words(self) -> list[str]:
        """What names it on a command line. Outside a checkout, its root must be named too."""
        root = [] if root_of(self.path) == self.top else ["--root", as_argument(self.top)]
        return [as_argument(self.path), *root]

    def config(self, engine: Build, *, tests: bool = False) -> Configuration:
        return (self.with_tests if tests else self.case).config(self.path, engine)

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
        """The constraints that it is held to: a module's own, and for an example all that `init` heeds."""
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
        """The file on the disk; None for one that is not in the repository, such as a remote module's."""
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


@dataclass(frozen=True)
class FolderLoader:
    """Loads folders for one command. `requests` are its sets of inputs, by the name of each one's variant."""

    project: Project
    requests: Mapping[str, Request]
    hides: Hides
    address: str | None = None  # by which examples call their repository

    def load(self, path: Path, root: Path | None = None, *, named: Path | None = None) -> Folder:
        """`named` is the folder that it was found in. Nothing is withheld in that one."""
        path, named = path.resolve(), (named or path).resolve()
        top = root_of(named, root)
        own = {source: to for source, to in own_calls(path, self.address).items() if to.is_relative_to(top)}

        def opened(*, tests: bool) -> LoadedCase:
            def loading(loader: Loader) -> Loader:
                lifting = replace(
                    loader, leave_out=LeftOutOfModule(path, tests), lift=True, own=(path, named)
                )
                # The command may yet set any variable, so no default is taken for sure.
                return replace(lifting, own_module=own.get, trusts_defaults=False)

            steps = [StepSpec(run="test")] if tests else []
            specs = {name: own.spec_with(dir=".", steps=steps) for name, own in self.requests.items()}
            expansion = replace(self._expansion, root=top.parent, top=top, loading=loading)
            return LoadedCase(path, CaseSpec.model_construct(variants=specs), expansion)

        folder = Folder(path, top, opened(tests=False), partial(opened, tests=True))
        _ = folder.plain, folder.with_tofu  # a folder that cannot be loaded is refused before anything runs
        return folder

    @cached_property
    def _expansion(self) -> Expansion:
        request, project = next(iter(self.requests.values())), self.project
        committed = request.committed() if self.hides == "private" else frozenset()
        return Expansion(
            project.root,
            project.resolver,
            VersionLists(),
            request,
            False,
            hides=self.hides,
            committed=committed,
        )


def allowed(declarations: Sequence[Declaration], version: Version) -> bool:
    return all(
        d.constraint.allows(version.release, for_provider=d.package not in (ENGINE, *ENGINES))
        for d in declarations
    )


def lowest_bound(declarations: Sequence[Declaration]) -> Version | None:
    """Where the range starts, if it has a start."""
    terms = (term for declared in declarations for term in declared.constraint.terms)
    return max((term.bound for term in terms if term.operator in ("=", ">=", ">", "~>")), default=None)


def variant_at(
    project: Project,
    path: Path,
    request: Request,
    name: str | None = None,
    *,
    hides: Hides | None = None,
    needed: tuple[str, ...] = (),
    as_plain: bool = False,
) -> Variant:
    """The unjudged variant at `path`. With `as_plain`, a case.yaml there is passed over."""
    if not path.exists():
        raise Fatal(f"{path} does not exist.", "Name a case, or a folder of .tf files.")
    folder = path.resolve().parent if path.name.lower() in CASE_NAMES else path.resolve()
    in_project = project.matrix_path and folder.is_relative_to(project.root)
    case_path = None if as_plain else spec_file(folder, CASE_NAMES)
    is_own_case = in_project and case_path
    expansion = Expansion(
        root=project.root if in_project else checkout_of(folder) or folder.parent,
        resolver=project.resolver,
        matrix=project.lists,
        request=request,
        judged=False,
        top=project.root if is_own_case and not request.root else root_of(folder, request.root),
        hides=project.hides if is_own_case and project.hides == "nothing" else hides or "secrets",
        committed=request.committed() if hides == "private" else frozenset(),
        needed=needed,
    )
    if not case_path:
        spec = CaseSpec.model_construct(**dict(request.spec_at(path)))
        return _chosen(LoadedCase(folder, spec, expansion), name)
    if request.says_more_than_a_case:
        raise Fatal("Steps, inputs and --prior are for a plain folder.", "Set them in case.yaml.")
    return _chosen(LoadedCase.read(YamlFile.read(case_path), expansion), name)


def _chosen(case: LoadedCase, name: str | None) -> Variant:
    variants = {variant.name: variant for variant in case.variants}
    if name is None and len(variants) > 1 and "broken" not in variants:
        raise Fatal("This case has several variants.", f"Add --variant with one of: {', '.join(variants)}.")
    if name is not None and name not in variants:
        raise Fatal(f"There is no variant '{name}'.", suggestion(name, variants))
    return variants.get(name or "broken") or next(iter(variants.values()))
