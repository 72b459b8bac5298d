"""The line along which `bisect` moves: one package's releases, with everything else held still."""

from dataclasses import dataclass

from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.matrix.expand import Variant
from tfmatrix.matrix.toolchains import VersionLists, engine_builds, pinned
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, check_used, refers_to, short_name
from tfmatrix.model.versions import Version

_FORM = "Give one range, such as --terraform '>= 1.5' or --provider random=3.x, and one version of the rest."


@dataclass(frozen=True)
class Line:
    """The releases to search, and what is held still."""

    variant: Variant
    package: str
    span: Selector
    held: tuple[Build, ...]
    releases: list[Version]

    def cell(self, version: Version) -> Cell | None:
        moving = self.variant.owner.expansion.resolver.build(self.package, version)
        builds = [moving, *self.held]
        engine = next(build for build in builds if build.name in ENGINES)
        return next(self.variant.cells_on(engine, pinned(builds)), None)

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


def line_of(variant: Variant, flags: VersionLists) -> Line:
    written, span = moving_package(flags)
    toolchain = newest_cell(variant).main.toolchain
    used = [build.name for build in toolchain.providers]
    check_used(flags.providers, used, "The configuration")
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


def newest_cell(variant: Variant) -> Cell:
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
