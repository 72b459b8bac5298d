"""The line along which `bisect` moves: one package's releases, with everything else held still."""

from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.authoring.reproduction import config_folder, parse_prior, reach_of
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.execution.preflight import exclusion
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import CASE_NAMES, spec_file
from tfmatrix.matrix.expand import CaseFile, Expansion, Variant
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists, engine_builds
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, refers_to, short_name
from tfmatrix.model.versions import Version
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.spec.yaml_text import flow

_FORM = "Give one range, such as --terraform '>= 1.5' or --provider random=3.x, and one version of the rest."


@dataclass(frozen=True)
class Line:
    variant: Variant
    package: str
    span: Selector
    held: tuple[Build, ...]
    releases: list[Version]

    def cell(self, version: Version) -> Cell | None:
        moving = self.variant.owner.expansion.resolver.build(self.package, version)
        builds = [moving, *self.held]
        engine = next(build for build in builds if build.name in ENGINES)
        lists = VersionLists(providers={b.name: [_selector(b)] for b in builds if b is not engine})
        return next(self.variant.cells_on(engine, lists), None)

    def flags(self) -> list[str]:
        """The flags that select this line again, whatever is newest by then."""
        builds = [Build(self.package, wanted=self.span.text), *self.held]
        engine, *providers = sorted(builds, key=lambda build: build.name not in ENGINES)
        variant = ["--variant", self.variant.name] if self.variant.owner.spec.variants else []
        return variant + Toolchain(engine, tuple(providers)).flags()


def moving_package(flags: VersionLists) -> tuple[str, Selector]:
    """The flag with the widest kind of selector: a range moves before a series such as 1.5 does."""
    given = {**flags.engines, **flags.providers}
    if len(flags.engines) > 1:
        raise Fatal("Terraform and OpenTofu are two lines of releases.", "Bisect one at a time.")
    if twice := [name for name, selectors in given.items() if len(selectors) > 1]:
        raise Fatal(f"{short_name(twice[0])} is given more than once.", _FORM)
    wide = {name: selector for name, [selector] in given.items() if not selector.exact}
    wide = {name: selector for name, selector in wide.items() if selector.text != "latest"}
    ranges = {name: selector for name, selector in wide.items() if not selector.single} or wide
    if len(ranges) != 1:
        raise Fatal("Only one thing can move." if ranges else "There is no range to search.", _FORM)
    return ranges.popitem()


def variant_at(
    project: Project, path: Path, name: str | None, flags: VersionLists, prior: list[str]
) -> Variant:
    """Of the case at `path`. A plain folder is a case whose case.yaml says only what `--prior` does."""
    folder = path.resolve().parent if path.name.lower() in CASE_NAMES else path.resolve()
    top = project.root if project.matrix_path else reach_of(folder)
    if case_path := spec_file(folder, CASE_NAMES):
        if prior:
            raise Fatal("--prior is for a plain folder.", "Set `prior` in case.yaml.")
        file = YamlFile.read(case_path)
    else:
        settings, before = parse_prior(prior, config_folder(path))
        settings |= {"dir": str(before)} if before else {}
        file = YamlFile.parse(folder / "--prior", flow({"prior": settings} if settings else {}))
    case = CaseFile(file, Expansion(top, project.resolver, project.lists, flags, judged=False))
    variants = {variant.name: variant for variant in case.variants}
    if name is None and len(variants) > 1 and "broken" not in variants:
        raise Fatal("This case has several variants.", f"Add --variant with one of: {', '.join(variants)}.")
    if name is not None and name not in variants:
        raise Fatal(f"There is no variant '{name}'.", suggestion(name, variants))
    return variants.get(name or "broken", case.variants[0])


def line_of(variant: Variant, flags: VersionLists) -> Line:
    written, span = moving_package(flags)
    toolchain = _newest_cell(variant).main.toolchain
    used = [build.name for build in toolchain.providers]
    for name in flags.providers:
        if not any(refers_to(name, package) for package in used):
            known = suggestion(short_name(name), map(short_name, used))
            raise Fatal(f"The configuration does not use the provider '{short_name(name)}'.", known)
    package = next((name for name in used if refers_to(written, name)), written)
    held = tuple(build for build in toolchain.builds if build.name != package and build.mode != "builtin")
    if missing := next((build.missing for build in held if build.missing and not build.schema), None):
        raise Fatal(f"{missing}.", "Name another version, or add a source.", status=3)
    listed, silent = variant.owner.expansion.resolver.releases(package)
    recorded = [v for name, files in variant.spec.schemas.items() if refers_to(name, package) for v in files]
    versions = {release.version for release in listed} | set(map(Version.parse, recorded))
    releases = sorted(filter(span.admits, versions))
    if len(releases) < 2:
        found = f"only {releases[0]}" if releases else "no release"
        problem = "; ".join([f"The sources have {found} of {package} in '{span.text}'", *silent.values()])
        raise Fatal(f"{problem}.", "Widen the range, or add a source.", status=3)
    return Line(variant, package, span, held, releases)


def _newest_cell(variant: Variant) -> Cell:
    """The newest cell that can run, on Terraform if it is listed. It says where the rest is held."""
    lists = variant.lists
    engines = VersionLists(lists.engines or {"terraform": [Selector.parse("latest")]})
    builds = engine_builds(variant.owner.expansion.resolver, engines)
    cells = [cell for engine in builds for cell in variant.cells_on(engine, lists)]
    if not cells:
        raise Fatal(f"`only` leaves '{variant.name}' no cell among these versions.", "Choose others.")

    def fitness(cell: Cell) -> tuple[bool, ...]:
        toolchain = cell.main.toolchain
        lacking = any(build.missing and not build.schema for build in toolchain.builds)
        return not lacking, not exclusion(cell.main), toolchain.engine.name == "terraform"

    return max(reversed(cells), key=fitness)


def _selector(build: Build) -> Selector:
    return replace(Selector.parse(str(build.version)), path=build.path)
