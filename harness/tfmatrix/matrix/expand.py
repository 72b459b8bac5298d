"""Expands a case into its cells, in a fixed order: variant, engine, providers."""

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.matrix.cells import DEFAULT_TIMEOUT, Case, Cell, Inputs, Target
from tfmatrix.matrix.toolchains import Schemas, VersionLists, anchor, engine_builds, selected, toolchains
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, refers_to, short_name
from tfmatrix.spec.models import CaseSpec, Prior, VariantSpec
from tfmatrix.spec.recorded_schema import checked_schema
from tfmatrix.spec.rules import PASSES, Rule, any_holds, first_unreachable, rule_for
from tfmatrix.spec.yaml_file import Location, YamlFile
from tfmatrix.store.resolver import Resolver
from tfmatrix.workspace.configuration import Configuration, Loader
from tfmatrix.workspace.layout import fixture_path
from tfmatrix.workspace.repository import config_files


@dataclass(frozen=True)
class Expansion:
    """What all cases of a run share."""

    root: Path
    resolver: Resolver
    matrix: VersionLists
    flags: VersionLists
    judged: bool = True  # False: the rules are ignored and every plan is read


class CaseFile:
    def __init__(self, file: YamlFile, expansion: Expansion) -> None:
        self.file = file
        self.spec = file.load(CaseSpec)
        self.expansion = expansion
        self.folder = file.path.parent
        self.case = Case(
            name=self.folder.name,
            path=self.folder.relative_to(expansion.root).as_posix(),
            title=self.spec.title,
            issue=self.spec.issue,
            tags=tuple(self.spec.tags),
            digest=hashlib.sha256(file.text.encode()).hexdigest(),
        )
        self.variants = [Variant(self, name, spec) for name, spec in self.spec.merged_variants().items()]
        self._loader = Loader(expansion.root, expansion.resolver.module)
        self._configs: dict[tuple[Path, bool], Configuration] = {}

    def cells(self) -> list[Cell]:
        cells = [cell for variant in self.variants for cell in variant.cells()]
        for variant in self.variants:
            variant.check_names()
        return cells

    @property
    def providers(self) -> set[str]:
        return {name for config in self._configs.values() for name in config.providers}

    @property
    def is_whole(self) -> bool:
        """Whether every provider is known: a module that could not be fetched may use more."""
        return bool(self._configs) and not any(config.missing_module for config in self._configs.values())

    def config(self, folder: Path, engine: Build) -> Configuration:
        if (folder, False) not in self._configs:
            self._configs[folder, False] = self._loader.load(folder, with_tofu=False)
        with_tofu = Era.of(engine).reads_tofu_files and self._configs[folder, False].has_tofu_files
        if (folder, with_tofu) not in self._configs:
            self._configs[folder, True] = self._loader.load(folder, with_tofu=True)
        return self._configs[folder, with_tofu]


@dataclass(frozen=True)
class Variant:
    owner: CaseFile
    name: str
    spec: VariantSpec

    @cached_property
    def lists(self) -> VersionLists:
        own = VersionLists(self.spec.engines or {}, self.spec.providers).relative_to(self.owner.folder)
        return self.owner.expansion.matrix.under(own).under(self.owner.expansion.flags)

    def cells(self) -> list[Cell]:
        expansion = self.owner.expansion
        if not (engines := engine_builds(expansion.resolver, self.lists)):
            raise self._error("engines", "no engine is listed.", "Add `engines` here or in matrix.yaml.")
        cells = [cell for engine in engines for cell in self.cells_on(engine, self.lists)]
        if expansion.judged:
            self._check_rules(cells)
        return cells

    def cells_on(self, engine: Build, lists: VersionLists) -> Iterator[Cell]:
        expansion, spec = self.owner.expansion, self.spec
        main, prior, producer = (folder and self.owner.config(folder, engine) for folder in self._folders)
        assert main
        configs = [config for config in (main, prior, producer) if config]
        for toolchain in toolchains(expansion.resolver, engine, configs, lists, self._schemas):
            versions = {build.name: build.version for build in toolchain.builds}
            unresolved = any(build.wanted for build in toolchain.builds)
            if not (any_holds(spec.only, versions) or unresolved):
                continue
            rule = rule_for(spec.expect, versions) if expansion.judged else None
            yield Cell(
                case=self.owner.case,
                variant=self.name,
                main=Target(main, toolchain),
                inputs=self._inputs,
                rule=rule,
                prior=self._prior(spec.prior, toolchain) if spec.prior else None,
                producer=Target(producer, _needed(toolchain, producer)) if producer else None,
                encode=spec.inputs_from.encode if spec.inputs_from else "typed",
                read_plan=rule is None or rule.reads_plan,
                repeat=self._repeat(toolchain),
            )

    def check_names(self) -> None:
        """A misspelt provider would otherwise make a list or a rule silently idle."""
        conditions = [("only", condition) for condition in self.spec.only]
        if self.owner.expansion.judged:
            conditions += [("expect", condition) for rule in self.spec.expect for condition in rule.when]
        named = [(key, name) for key, condition in conditions for name in condition if name not in ENGINES]
        named += [("providers", name) for name in self.spec.providers]
        named += [("prior", name) for name in (self.spec.prior.providers if self.spec.prior else ())]
        used = self.owner.providers
        for key, name in named if self.owner.is_whole else ():
            if not any(refers_to(name, package) for package in used):
                raise self._error(
                    key,
                    f"`{key}` names '{name.removeprefix('hashicorp/')}', which this case does not use, "
                    "so it can never match.",
                    suggestion(short_name(name), [*ENGINES, *map(short_name, used)]),
                )

    def location(self, key: str) -> Location:
        own = self.owner.spec.variants.get(self.name)
        inherited = key in self.owner.spec.model_fields_set and not (own and key in own.model_fields_set)
        return (key,) if inherited or not own else ("variants", self.name, key)

    def _check_rules(self, cells: list[Cell]) -> None:
        rules = self.spec.expect
        if (index := first_unreachable(rules)) is not None:
            raise self._error(
                "expect",
                "this rule can never match: its range is empty, or the rules before it cover it.",
                "Correct its `when`, or move it up.",
                index,
            )
        for cell in cells:
            engine = cell.main.toolchain.engine
            if cell.rule and cell.rule.reads_plan and not Era.of(engine).has_json:
                raise self._error(
                    "expect",
                    f"{engine} cannot show plan values, so this rule cannot be checked there.",
                    'Add `when: {terraform: ">= 0.12", opentofu: any}` to the rule.',
                    rules.index(cell.rule),
                )
        if self.owner.expansion.flags or any(b.wanted for cell in cells for b in cell.main.toolchain.builds):
            return
        if not cells:
            raise self._error(
                "only", f"`only` leaves '{self.name}' no cell.", "List a version that it allows."
            )
        if _expect_failure(rules) and not _expect_failure([cell.rule or PASSES for cell in cells]):
            raise self._error(
                "expect",
                f"every failure that '{self.name}' expects lies outside its versions: it reproduces nothing.",
                "Add a version that fails to the case's `engines` or `providers`.",
            )

    def _prior(self, prior: Prior, own: Toolchain) -> Target:
        resolver, folder = self.owner.expansion.resolver, self.owner.folder
        engine = own.engine
        for name, selector in (("terraform", prior.terraform), ("opentofu", prior.opentofu)):
            if selector:
                engine = selected(resolver, name, [anchor(selector, folder)])[-1]
        config = self.owner.config(self._folders[1] or self._folders[0], engine)
        lists = VersionLists(providers={n: [s] for n, s in prior.providers.items()}).relative_to(folder)
        own_builds = {build.name: build for build in own.providers if build.mode != "builtin"}
        providers = []
        for package in config.providers:
            if Era.of(engine).has_built_in(package):
                continue
            if selectors := lists.of_provider(package):
                providers.append(selected(resolver, package, selectors)[-1])
            else:
                protocols = Era.of(engine).protocols
                providers.append(own_builds.get(package) or resolver.newest(package, (), protocols))
        return Target(config, Toolchain(engine, tuple(providers)))

    def _repeat(self, toolchain: Toolchain) -> str:
        words = ["tfmatrix", "run", self.owner.case.path]
        if self.owner.expansion.flags or not self.owner.expansion.judged:
            words += toolchain.flags()
        return shlex.join([*words, "--cell", f"{self.owner.case.name}/{self.name}/{toolchain}"])

    @cached_property
    def _folders(self) -> tuple[Path, Path | None, Path | None]:
        prior, producer = self.spec.prior, self.spec.inputs_from
        return (
            self._config_folder("dir", self.spec.dir or "."),
            self._config_folder("prior", prior.dir) if prior and prior.dir else None,
            self._config_folder("inputs_from", producer.dir) if producer else None,
        )

    @cached_property
    def _inputs(self) -> Inputs:
        spec = self.spec
        try:
            files = {fixture_path(place): self._read("files", path) for place, path in spec.files.items()}
        except ValueError as error:
            raise self._error("files", str(error)) from None
        return Inputs(
            vars=spec.vars,
            var_files=tuple((Path(path).name, self._read("var_files", path)) for path in spec.var_files),
            env=spec.env,
            files=files,
            stubs=spec.stubs,
            timeout=spec.timeout or DEFAULT_TIMEOUT,
        )

    @cached_property
    def _schemas(self) -> Schemas:
        return {
            (name, version): checked_schema(self._read("schemas", path), self._path("schemas", path))
            for name, versions in self.spec.schemas.items()
            for version, path in versions.items()
        }

    def _config_folder(self, key: str, path: str) -> Path:
        folder = self._path(key, path)
        if not config_files(folder):
            raise self._error(key, f"the folder '{path}' holds no .tf file.", "Put the reproduction there.")
        return folder

    def _read(self, key: str, path: str) -> bytes:
        file = self._path(key, path)
        if not file.is_file():
            raise self._error(key, f"'{path}' is not a file.", "Check the path.")
        return file.read_bytes()

    def _path(self, key: str, path: str) -> Path:
        real = (self.owner.folder / path).resolve()
        if not real.is_relative_to(self.owner.expansion.root):
            raise self._error(key, f"'{path}' lies outside the project.", "Copy it into the case's folder.")
        if not real.exists():
            raise self._error(key, f"'{path}' does not exist.", "Paths are relative to case.yaml.")
        return real

    def _error(self, key: str, problem: str, next_step: str = "", index: int | None = None) -> Fatal:
        location = [*self.location(key), *([] if index is None else [index])]
        return self.owner.file.error(location, problem, next_step)


def _expect_failure(rules: list[Rule]) -> bool:
    return any(rule.outcome != "pass" for rule in rules)


def _needed(toolchain: Toolchain, config: Configuration) -> Toolchain:
    return replace(toolchain, providers=tuple(b for b in toolchain.providers if b.name in config.providers))
