"""Expands a case into its cells, in a fixed order: variant, engine, providers."""

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.matrix.case_checks import check_names, check_rules
from tfmatrix.matrix.case_root import CaseRoot, Expansion
from tfmatrix.matrix.cells import Case, Cell
from tfmatrix.matrix.script import BadStep, Line, Script
from tfmatrix.matrix.toolchains import Schemas, VersionLists, anchor, engine_builds, selected, toolchains
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import (
    DEFAULT_TIMEOUT,
    CloudInputs,
    InputKind,
    Inputs,
    Reads,
    Reply,
    Role,
    Step,
    Target,
)
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, short_name
from tfmatrix.spec.cloud import ReplySpec
from tfmatrix.spec.models import CaseSpec, OtherTarget, VariantSpec
from tfmatrix.spec.recorded_schema import checked_schema
from tfmatrix.spec.rules import Rule, any_holds, rule_for
from tfmatrix.spec.yaml_file import Location, YamlFile, entry
from tfmatrix.store.resolver import may_speak
from tfmatrix.store.source import Release
from tfmatrix.workspace.layout import fixture_path
from tfmatrix.workspace.repository import config_files


class LoadedCase:
    """A case with its variants: from a case.yaml, or a plain folder with what the flags say of it."""

    def __init__(
        self, folder: Path, spec: CaseSpec, expansion: Expansion, file: YamlFile | None = None
    ) -> None:
        self.folder = folder
        self.spec = spec
        self.expansion = expansion
        self.source = file
        self.case = Case(
            name=folder.name,
            path=folder.relative_to(expansion.root).as_posix(),
            title=spec.title,
            issue=spec.issue,
            tags=tuple(spec.tags),
            digest=hashlib.sha256(file.text.encode()).hexdigest() if file else "",
        )
        self.variants = [Variant(self, name, own) for name, own in spec.merged_variants().items()]
        self.root = CaseRoot(folder, spec, expansion, file)
        self._configs: dict[tuple[Path, bool], Configuration] = {}

    @staticmethod
    def read(file: YamlFile, expansion: Expansion) -> "LoadedCase":
        return LoadedCase(file.path.parent, file.load(CaseSpec), expansion, file)

    @property
    def file(self) -> YamlFile:
        assert self.source, "a plain folder has no case.yaml"
        return self.source

    def cells(self) -> list[Cell]:
        cells = [cell for variant in self.variants for cell in variant.cells()]
        for variant in self.variants:
            check_names(variant)
        return cells

    @property
    def providers(self) -> set[str]:
        return {name for config in self._configs.values() for name in config.providers}

    @property
    def is_whole(self) -> bool:
        """Whether every provider is known: a module that could not be fetched may use more."""
        configs = self._configs.values()
        return bool(configs) and not any(c.missing_module or c.has_unknown_modules for c in configs)

    def config(self, folder: Path, engine: Build) -> Configuration:
        if (folder, False) not in self._configs:
            self._configs[folder, False] = self.root.load(folder, with_tofu=False)
        with_tofu = Era.of(engine).reads_tofu_files and self._configs[folder, False].has_tofu_files
        if (folder, with_tofu) not in self._configs:
            self._configs[folder, True] = self.root.load(folder, with_tofu=True)
        return self._configs[folder, with_tofu]


@dataclass(frozen=True)
class Variant:
    """One variant of a case, which makes its cells."""

    owner: LoadedCase
    name: str
    spec: VariantSpec
    _known_reads: dict[tuple[int, bool], dict[str, Reads]] = field(
        default_factory=dict, init=False, compare=False
    )
    _known_folders: dict[str, Path] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def lists(self) -> VersionLists:
        own = VersionLists(self.spec.engines or {}, self.spec.providers).relative_to(self.owner.folder)
        return self.owner.expansion.matrix.under(own).under(self.owner.expansion.flags)

    def cells(self) -> list[Cell]:
        expansion = self.owner.expansion
        if not (engines := engine_builds(expansion.resolver, self.lists)):
            raise self.error("engines", "no engine is listed.", "Add `engines` here or in matrix.yaml.")
        cells = [cell for engine in engines for cell in self.cells_on(engine, self.lists)]
        if expansion.judged:
            check_rules(self, cells)
        return cells

    def cells_on(self, engine: Build, lists: VersionLists) -> Iterator[Cell]:
        expansion, spec = self.owner.expansion, self.spec
        of_engines = [{name: span for name, span in only.items() if name in ENGINES} for only in spec.only]
        if not engine.wanted and not any_holds(of_engines, {engine.name: engine.version}):
            return
        configs = [self.owner.config(folder, engine) for folder in self._folders]
        for toolchain in toolchains(expansion.resolver, engine, configs, lists, self._schemas):
            versions = {build.name: build.version for build in toolchain.builds}
            unresolved = any(build.wanted for build in toolchain.builds)
            if not (any_holds(spec.only, versions) or unresolved):
                continue
            yield self.cell(toolchain, rule_for(spec.expect, versions) if expansion.judged else None, lists)

    def cell(self, toolchain: Toolchain, rule: Rule | None = None, lists: VersionLists | None = None) -> Cell:
        main = Target(self.owner.config(self._folders[0], toolchain.engine), toolchain)
        return Cell(
            case=self.owner.case,
            variant=self.name,
            main=main,
            steps=(*self._set_up(toolchain), *self._steps(main, rule)),
            rule=rule,
            rules=tuple(self.spec.expect),
            encode=self.spec.inputs_from.encode if self.spec.inputs_from else "typed",
            repeat=self._repeat(toolchain),
            lists=lists or VersionLists(),
            hides=self.owner.expansion.hides,
        )

    @cached_property
    def script(self) -> Script:
        try:
            script = Script(self.spec.steps)
        except BadStep as error:
            raise self.error("steps", str(error), index=error.index) from None
        # Or a cell would be green for a version that never ran.
        pinned = [
            {*step.providers, *(["engine"] if step.terraform or step.opentofu else [])}
            for step in self.spec.steps
        ]
        if always := set.intersection(*pinned) if pinned else None:
            problem = f"every step names its own {short_name(min(always))}, so the cell's would never run."
            raise self.error("steps", problem, "Leave it out of the step that is under test.")
        return script

    def location(self, key: str) -> Location:
        own = self.owner.spec.variants.get(self.name)
        inherited = key in self.owner.spec.model_fields_set and not (own and key in own.model_fields_set)
        return (key,) if inherited or not own else ("variants", self.name, key)

    def _steps(self, main: Target, rule: Rule | None) -> Iterator[Step]:
        reads, target, last = self._reads(rule, main.toolchain.engine), main, None
        for line, inputs in zip(self.script.lines, self._step_inputs, strict=True):
            spec = line.spec
            if (own := (spec.dir, spec.terraform, spec.opentofu, spec.providers)) != last:
                target = self._other_target(spec, "steps", main.toolchain) if any(own) else main
                last = own
            yield Step(line.name, line.words, target, inputs, "main", spec.stdin, reads[line.name])

    def _set_up(self, toolchain: Toolchain) -> Iterator[Step]:
        def applying(role: Role, target: Target, inputs: Inputs) -> list[Step]:
            return [Step(name, (name,), target, inputs, role) for name in ("init", "apply")]

        if producer := self.spec.inputs_from:
            config = self.owner.config(self._config_folder("inputs_from", producer.dir), toolchain.engine)
            yield from applying(
                "inputs_from", Target(config, _needed(toolchain, config)), self._producer_inputs
            )
        if prior := self.spec.prior:
            target = self._other_target(prior, "prior", toolchain)
            needed = Target(target.config, _needed(target.toolchain, target.config))
            yield from applying("prior", needed, self.inputs)

    def _other_target(self, other: OtherTarget, key: str, own: Toolchain) -> Target:
        """The target of a step or of `prior`.

        What it leaves out is the cell's own, if its engine can use that.
        """
        resolver, folder = self.owner.expansion.resolver, self.owner.folder
        engine = own.engine
        for name, selector in (("terraform", other.terraform), ("opentofu", other.opentofu)):
            if selector:
                engine = selected(resolver, name, [anchor(selector, folder)])[-1]
        place = self._config_folder(key, other.dir) if other.dir else self._folders[0]
        config, era = self.owner.config(place, engine), Era.of(engine)
        lists = VersionLists(providers={n: [s] for n, s in other.providers.items()}).relative_to(folder)
        own_builds = {build.name: build for build in own.providers}
        providers = []
        for package in dict.fromkeys([*own_builds, *config.providers]):
            build = own_builds.get(package)
            if era.has_built_in(package):
                build = Build(package, mode="builtin")
            elif selectors := lists.of_provider(package):
                build = selected(resolver, package, selectors)[-1]
            elif not build or (engine is not own.engine and not _may_serve(build, era)):
                build = resolver.newest(package, (), era.protocols)
            providers.append(build)
        return Target(config, Toolchain(engine, tuple(providers)))

    def _reads(self, rule: Rule | None, engine: Build) -> dict[str, Reads]:
        # Where the bug is named, a cell is also held against the other rules, to see whether it has moved.
        marked = any(other.bug is not None for other in self.spec.expect) and Era.of(engine).has_json
        if (key := (id(rule), marked)) not in self._known_reads:
            rules = [rule, *(self.spec.expect if marked else ())] if rule else self.spec.expect
            self._known_reads[key] = self.script.reads(rules, everything=rule is None)
        return self._known_reads[key]

    def _repeat(self, toolchain: Toolchain) -> str:
        words = ["tfmatrix", "run", self.owner.case.path]
        if self.owner.expansion.flags or not self.owner.expansion.judged:
            words += toolchain.flags()
        return shlex.join([*words, "--cell", f"{self.owner.case.name}/{self.name}/{toolchain}"])

    @cached_property
    def _folders(self) -> list[Path]:
        """Every configuration that a cell runs, its own first: the last step's, if each names one."""
        spec, steps = self.spec, self.spec.steps
        named = [("steps", step.dir) for step in reversed(steps) if step.dir]
        own = [] if steps and len(named) == len(steps) else [("dir", spec.dir or ".")]
        others = (("prior", spec.prior), ("inputs_from", spec.inputs_from))
        set_up = [(key, other.dir) for key, other in others if other and other.dir]
        return [self._config_folder(key, path) for key, path in (*own, *named, *set_up)]

    @cached_property
    def inputs(self) -> Inputs:
        spec = self.spec
        expansion = self.owner.expansion
        timeout = expansion.request.spec.timeout or spec.timeout or DEFAULT_TIMEOUT
        for reply in spec.replies:
            if reply.file and (self.owner.folder / reply.file).exists():
                self._path("replies", reply.file)
        emulator = expansion.resolver.emulator if spec.cloud == "emulated" else None
        replies: tuple[Reply, ...] = ()
        if spec.replies:
            replies = read_replies(spec.replies, self.owner.file, self.location("replies"), expansion.root)
        try:
            files = {fixture_path(place): self.read("files", path) for place, path in spec.files.items()}
        except ValueError as error:
            raise self.error("files", str(error)) from None
        return Inputs(
            vars=spec.vars,
            var_flags=tuple(spec.var_flags),
            var_files=self._var_files("var_files", spec.var_files),
            env=spec.env,
            files=files,
            stubs=spec.stubs,
            timeout=timeout,
            state=self.read("state", spec.state) if spec.state else None,
            cloud=CloudInputs(replies, emulator),
            origins=dict.fromkeys(self._committed(), "committed"),
        )

    def _committed(self) -> Iterator[tuple[InputKind, str]]:
        """The inputs that the flags take from files which git tracks."""
        spec, committed = self.spec, self.owner.expansion.committed
        yield from (("var_file", str(at)) for at, path in enumerate(spec.var_files) if path in committed)
        yield from (("file", place) for place, path in spec.files.items() if path in committed)
        yield from (("stub", name) for name in spec.stubs if name in committed)

    @cached_property
    def _producer_inputs(self) -> Inputs:
        """The inputs of `inputs_from`. The variables and files are meant for the cell's own configuration."""
        return replace(self.inputs, vars={}, var_flags=(), var_files=(), files={}, state=None)

    @cached_property
    def _step_inputs(self) -> list[Inputs]:
        def inputs_of(line: Line, shared: Inputs) -> Inputs:
            own = line.spec
            if not (own.vars or own.var_files or own.env or own.timeout):
                return shared
            return shared.overlaid(own.vars, self._var_files("steps", own.var_files), own.env, own.timeout)

        return [inputs_of(line, self.inputs) for line in self.script.lines]

    def _var_files(self, key: str, paths: list[str]) -> tuple[tuple[str, bytes], ...]:
        return tuple((Path(path).name, self.read(key, path)) for path in paths)

    @cached_property
    def _schemas(self) -> Schemas:
        return {
            (name, version): checked_schema(self.read("schemas", path), self._path("schemas", path))
            for name, versions in self.spec.schemas.items()
            for version, path in versions.items()
        }

    def _config_folder(self, key: str, path: str) -> Path:
        if path not in self._known_folders:
            if not config_files(folder := self._path(key, path)):
                raise self.error(
                    key, f"the folder '{path}' holds no .tf file.", "Put the reproduction there."
                )
            self._known_folders[path] = folder
        return self._known_folders[path]

    def read(self, key: str, path: str) -> bytes:
        if path in self.owner.expansion.request.files:
            return self.owner.expansion.request.files[path]
        file = self._path(key, path)
        if not file.is_file():
            raise self.error(key, f"'{path}' is not a file.", "Check the path.")
        return file.read_bytes()

    def _path(self, key: str, path: str) -> Path:
        real = (self.owner.folder / path).resolve()
        if why := self.owner.root.refusal(real):
            raise self.error(key, f"'{path}' {why}.", "" if ":" in why else "Copy it into the case's folder.")
        if not real.exists():
            raise self.error(key, f"'{path}' does not exist.", "Paths are relative to case.yaml.")
        return real

    def error(self, key: str, problem: str, next_step: str = "", index: int | None = None) -> Fatal:
        if not self.owner.source:
            return Fatal(f"{problem[0].upper()}{problem[1:]}", next_step)
        location = [*self.location(key), *([] if index is None else [index])]
        return self.owner.file.error(location, problem, next_step)


def _needed(toolchain: Toolchain, config: Configuration) -> Toolchain:
    return replace(toolchain, providers=tuple(b for b in toolchain.providers if b.name in config.providers))


def _may_serve(build: Build, era: Era) -> bool:
    spoken = build.version is None or may_speak(build.name, Release(build.version), era.protocols)
    return spoken and build.mode != "builtin"


def read_replies(
    replies: list[ReplySpec], file: YamlFile, location: Location, root: Path
) -> tuple[Reply, ...]:
    """A variant's replies.

    `location` is that of `replies` in the case's file, and `root` the project's folder.
    """
    name = file.path.relative_to(root).as_posix()
    read = []
    for index, spec in enumerate(replies):
        contents = _contents(spec.file, file, [*location, index, "file"], root) if spec.file else b""
        read.append(spec.reply(contents, f"{name}:{_line(file, [*location, index])}"))
    return tuple(read)


def _contents(written: str, file: YamlFile, location: Location, root: Path) -> bytes:
    try:
        path = (file.path.parent / written.replace("\\", "/")).resolve()
        if not path.is_relative_to(root):
            raise file.error(location, f"'{written}' lies outside the project.", "Copy it into the case.")
        if not path.is_file():
            raise file.error(location, f"'{written}' is not a file.", "Paths are relative to case.yaml.")
        if path.stat().st_size > limits.STEP_OUTPUT_BYTES:
            most = limits.STEP_OUTPUT_BYTES // limits.MIB
            raise file.error(location, f"'{written}' is larger than {most} MiB.", "Cut it down.")
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except (OSError, ValueError) as error:
        raise file.error(location, f"'{written}' cannot be read: {error}.", "Check the path.") from error


def _line(file: YamlFile, location: Location) -> int:
    node, line = file.root, 1
    for key in location:
        if found := entry(node, key):
            line, node = found[0].start_mark.line + 1, found[1]
    return line
