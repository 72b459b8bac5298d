"""`bisect`: finds every release at which behaviour changes."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tfmatrix.compare.behaviour import Behaviour, ended_alike
from tfmatrix.compare.facts import RunCells, Varying, run_again, varying_facts
from tfmatrix.compare.messages import SURE_RUNS, Message, may_race, races_in
from tfmatrix.compare.releases import Gap, gaps, series_ends
from tfmatrix.errors import Fatal
from tfmatrix.execution.provider_marks import ProviderMarks
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.matrix.expand import Variant
from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists, engine_builds, pinned
from tfmatrix.model.results import CellRun, Exit, Result, document
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, check_used, refers_to, short_name
from tfmatrix.model.versions import Version
from tfmatrix.model.words import observed
from tfmatrix.secrets.case_settings import step_word

_FORM = "Give one range, such as --terraform '>= 1.5' or --provider random=3.x, and one version of the rest."


@dataclass(frozen=True)
class ReleaseLine:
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


@dataclass(frozen=True)
class Boundary:
    """Two neighbouring releases that behave differently."""

    before: Version
    after: Version
    reworded: bool  # nothing changed but the words


class Search:
    """Chooses releases and runs them. `cell_of` gives a release's cell, or None if the case leaves it out."""

    def __init__(
        self, releases: Sequence[Version], cell_of: Callable[[Version], Cell | None], run: RunCells
    ) -> None:
        self.releases = sorted(releases)
        self.runs: dict[Version, list[CellRun]] = {}
        self.stepped_round: dict[Version, str] = {}  # and why
        self.behaviours: dict[Version, Behaviour] = {}
        self._varying: Varying = ()
        self._cell_of = cell_of
        self._run = run

    def search(self, *, everything: bool = False) -> None:
        while True:
            usable = [version for version in self.releases if version not in self.stepped_round]
            wanted = [v for v in (usable if everything else series_ends(usable)) if v not in self.runs]
            if not (wanted := wanted or self._next()):
                return
            self._try(wanted)

    @property
    def boundaries(self) -> list[Boundary]:
        return [Boundary(gap.before, gap.after, self._is_reworded(gap)) for gap in self._gaps()]

    def shown_behaviours(self) -> dict[Version, Behaviour]:
        """`behaviours`, with only the words of their messages that may be shown."""
        races = races_in([run.result for run in self.runs[version]] for version in self.behaviours)
        return {v: Behaviour.of(self.runs[v], self._varying, races, to_show=True) for v in self.behaviours}

    @property
    def phases(self) -> list[list[Version]]:
        """The releases that were tried, divided at each change of behaviour."""
        starts = [boundary.after for boundary in self.boundaries if not boundary.reworded]
        return [list(group) for _, group in groupby(self.behaviours, lambda v: sum(s <= v for s in starts))]

    @property
    def not_tried(self) -> list[Version]:
        return [v for v in self.releases if v not in self.runs and v not in self.stepped_round]

    @property
    def results(self) -> list[Result]:
        return [self.runs[version][-1].result for version in sorted(self.runs)]

    @property
    def conclusive(self) -> bool:
        """Whether it compared releases and met no trouble. One that nobody has, or cannot pair, is none."""
        troubled = any(
            runs[-1].result.outcome in ("error", "blocked") or not ended_alike(runs)
            for runs in self.runs.values()
        )
        return len(self.behaviours) > 1 and not troubled

    def _gaps(self) -> Iterator[Gap]:
        return gaps(
            self.behaviours, lambda before, after: not before.matches(after, operator.eq), self.not_tried
        )

    def _is_reworded(self, gap: Gap) -> bool:
        return self.behaviours[gap.before].matches(self.behaviours[gap.after], Message.resembles)

    def _next(self) -> list[Version]:
        """The releases to run next: the middle of each gap, or its sides again where chance may be
        at work.
        """
        wanted = set()
        for gap in self._gaps():
            sides = (gap.before, gap.after)
            once = [version for version in sides if len(self.runs[version]) == 1]
            same_ending = len({self.behaviours[version].ending for version in sides}) == 1
            if once and (same_ending or not gap.between):
                wanted.update(once)
            elif gap.between:
                wanted.add(gap.middle())
            elif self._may_be_chance(gap):
                wanted.update(version for version in sides if len(self.runs[version]) < SURE_RUNS)
        return sorted(wanted)

    def _may_be_chance(self, gap: Gap) -> bool:
        """Whether it is one error in place of another, or another ending when some release's has varied."""
        if self.behaviours[gap.before].ending != self.behaviours[gap.after].ending:
            return not all(map(ended_alike, self.runs.values()))
        return not self._is_reworded(gap) and may_race(self.runs[gap.after][0].result)

    def _try(self, versions: list[Version]) -> None:
        cells = {version: cell for version in versions if (cell := self._cell_of(version))}
        self.stepped_round |= {v: "the case's `only` leaves it out" for v in versions if v not in cells}
        batch = list(cells.values())
        second_run = any(len(self.runs.get(version, ())) == 1 for version in cells)
        results = run_again(self._run, batch) if second_run else self._run(batch)
        for version, run in zip(cells, results, strict=True):
            runs, result = self.runs.setdefault(version, []), run.result
            runs.append(run)
            if not result.ran:
                self.stepped_round[version] = observed(result)
            elif not ended_alike(runs):
                self.stepped_round[version] = f"unsteady: {observed(runs[0].result)}, then {observed(result)}"
        steady = {v: self.runs[v] for v in sorted(self.runs) if v not in self.stepped_round}
        self._varying = varying_facts(steady.values())
        races = races_in([run.seen for run in runs] for runs in steady.values())
        self.behaviours = {
            version: Behaviour.of(runs, self._varying, races) for version, runs in steady.items()
        }


@dataclass(frozen=True)
class Bisection:
    """What `bisect` found."""

    line: ReleaseLine
    search: Search
    command: str  # repeats it

    @property
    def boundaries(self) -> list[Boundary]:
        """The changes of behaviour, without those of wording alone."""
        return [boundary for boundary in self.search.boundaries if not boundary.reworded]

    @property
    def rewordings(self) -> list[Boundary]:
        return [boundary for boundary in self.search.boundaries if boundary.reworded]

    @property
    def results(self) -> list[Result]:
        return self.search.results

    @property
    def status(self) -> Exit:
        return Exit.OK if self.search.conclusive else Exit.INCOMPLETE

    def to_json(self) -> dict[str, Any]:
        def pairs(boundaries: list[Boundary]) -> list[dict[str, str]]:
            return [{"before": str(boundary.before), "after": str(boundary.after)} for boundary in boundaries]

        return document(
            self.results,
            along=self.line.package,
            boundaries=pairs(self.boundaries),
            rewordings=pairs(self.rewordings),
            stepped_round={str(version): why for version, why in sorted(self.search.stepped_round.items())},
            not_tried=list(map(str, self.search.not_tried)),
        )


def bisect_folder(
    project: Project,
    path: Path,
    name: str | None,
    request: Request,
    run: RunCells,
    marks: ProviderMarks,
    switches: list[str],
) -> Bisection:
    """Search the variant `name` of a case, or a plain folder. `switches` are the flags that take no value."""
    variant = variant_at(project, path, request, name)
    line = line_of(variant, request.versions)
    command = request.command("bisect", str(path), *line.flags(), *switches)
    if request.steps:
        secrets = marks.secrets_of(newest_cell(variant))
        command += "".join(f" --step {step_word(step, secrets)}" for step in request.steps)

    def cell_of(version: Version) -> Cell | None:
        cell = line.cell(version)
        return cell and replace(cell, repeat=command)

    search = Search(line.releases, cell_of, run)
    search.search(everything="--all" in switches)
    return Bisection(line, search, command)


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


def line_of(variant: Variant, flags: VersionLists) -> ReleaseLine:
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
    return ReleaseLine(variant, package, span, held, releases)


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
