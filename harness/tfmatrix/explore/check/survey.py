"""Runs a check's cells: a baseline, then every engine, then each provider with the others held still."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfmatrix.compare.behaviour import Run, repeat
from tfmatrix.compare.facts import Varying, varying_facts
from tfmatrix.data import is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.explore.check import search
from tfmatrix.explore.check.choices import Choices, Providers
from tfmatrix.explore.check.evidence import (
    VALIDATED,
    WORKS,
    Reading,
    depth,
    exposes_secret,
    failed,
    lacks_input,
    read,
)
from tfmatrix.explore.check.folders import Folder, children_of, lowest_bound
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.input_flags import InputSet
from tfmatrix.model.results import Result
from tfmatrix.model.steps import Target
from tfmatrix.model.toolchain import Build, Toolchain
from tfmatrix.model.versions import Version

# How many releases of a cloud's provider a check may try beyond the ends of the declared ranges.
_SPARE_RELEASES = 2
_SPARE_RELEASES_WHEN_FALSE = 4


@dataclass(frozen=True)
class Trial:
    """One version of one package, with all else as in the target's reference."""

    target: "Subject"
    build: Build
    result: Result

    @property
    def reading(self) -> Reading:
        return read(self.result, self.target.reference)


@dataclass(eq=False)
class Subject:
    """A folder with one set of inputs."""

    folder: Folder
    given: InputSet
    engine: Build  # these two are held still
    providers: Providers
    reference: Result = field(init=False)  # the result that got furthest
    varying: Varying = ()
    trials: dict[str, dict[Build, Trial]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def label(self) -> str:
        return self.folder.label + (f" with {self.given.name}" if self.given.name else "")

    @property
    def can_run(self) -> bool:
        lacks_provider = any(not build.version for build in self.providers.values())
        return not (self.folder.plain.missing_module or lacks_provider)

    def line(self, package: str) -> list[Trial]:
        """Its trials of a package, oldest first."""
        trials = [trial for trial in self.trials.get(package, {}).values() if trial.build.version]
        return sorted(trials, key=lambda trial: trial.build.version or Version((0,)))


class Survey:
    def __init__(
        self, folders: Sequence[Folder], sets: Sequence[InputSet], choices: Choices, run: Run
    ) -> None:
        self.choices = choices
        self.folders = list(folders)
        self.results: dict[str, Result] = {}
        self._run_cells = run
        self._base = Path(os.path.commonpath([folder.top.parent for folder in folders]))
        self._chosen: dict[str, set[Version]] = defaultdict(set)
        self._spare_used: dict[str, int] = defaultdict(int)
        self.targets = [t for f in folders if not f.plain.needs_caller for t in self._targets(f, sets)]
        for folder in dict.fromkeys(t.folder for t in self.targets if not t.can_run and not t.folder.parent):
            for child in children_of(folder, choices.resolver.module):
                known = any(child.path == other.path for other in self.folders)
                if not known and not child.plain.needs_caller:
                    self.folders.append(child)
                    self.targets += self._targets(child, sets[:1])

    def run(self) -> None:
        self._run_baselines()
        self._run_engines([target for target in self.targets if target.can_run])
        searches = [
            (target, package)
            for target in self.targets
            if depth(target.reference) >= VALIDATED
            for package in target.providers
            if package in target.folder.config(target.engine).providers
        ]
        wanted = [(target, build) for target, package in searches for build in self._ends(target, package)]
        while wanted:
            self._try([(t, b, self._toolchain(t, providers={**t.providers, b.name: b})) for t, b in wanted])
            wanted = [(target, b) for target, package in searches for b in self._further(target, package)]

    def find_what_varies(self, targets: Sequence[Subject]) -> None:
        """Run their references again, so that no version is blamed for a timestamp."""
        cells = [self._cell(target, self._toolchain(target)) for target in targets]
        for target, again in zip(targets, repeat(self._run_cells, cells), strict=True):
            target.varying = varying_facts([[target.reference, again]])

    def _targets(self, folder: Folder, sets: Sequence[InputSet]) -> list[Subject]:
        return [
            Subject(folder, s.for_variables(folder.variables), *self.choices.baseline(folder)) for s in sets
        ]

    def _run_baselines(self) -> None:
        """A baseline that fails may be too new for the module, so older ones get their turn."""
        results = self._results([(target, self._toolchain(target)) for target in self.targets])
        others = {}
        for target, result in zip(self.targets, results, strict=True):
            target.reference = result
            if (failed(result) and not lacks_input(result)) or result.outcome == "skipped":
                others[target] = self.choices.other_baselines(target.folder)
        while round_ := [(t, *other) for t, rest in others.items() if (other := next(rest, None))]:
            results = self._results([(t, self._toolchain(t, engine, held)) for t, engine, held in round_])
            for (target, engine, providers), result in zip(round_, results, strict=True):
                if depth(result) > depth(target.reference):
                    target.reference, target.engine, target.providers = result, engine, providers
                if depth(result) >= VALIDATED and not failed(result):
                    del others[target]

    def _run_engines(self, targets: Sequence[Subject]) -> None:
        wanted = [
            (t, engine, self.choices.toolchain(t.folder, engine, t.providers, adapt=engine != t.engine))
            for t in targets
            for engine in dict.fromkeys([t.engine, *self.choices.engines(t.folder)])
        ]
        for (target, engine, toolchain), trial in zip(wanted, self._try(wanted), strict=True):
            if depth(trial.result) > depth(target.reference):
                target.reference, target.engine = trial.result, engine
                target.providers = {
                    **target.providers,
                    **{b.name: b for b in toolchain.providers if b.version},
                }

    def _ends(self, target: Subject, package: str) -> Iterator[Build]:
        yield target.providers[package]
        if listed := self.choices.listed(package):
            yield from listed
            return
        releases, versions = self.choices.releases(package), set()
        for folder in {target.folder, target.folder.named}:
            claimed = [version for version in releases if folder.claims(package, version)]
            versions |= search.ends(releases, claimed, has_floor=bool(lowest_bound(folder.claimed(package))))
        if target.folder.role == "child":  # it is there only to test the ends of its parent's range
            claimed = [version for version in releases if target.folder.named.claims(package, version)]
            versions &= {*claimed[:1], *claimed[-1:]}
        self._chosen[package] |= versions
        yield from (self.choices.resolver.build(package, version) for version in sorted(versions))

    def _further(self, target: Subject, package: str) -> Iterator[Build]:
        if self.choices.listed(package) or target.folder.role == "child":
            return
        folder, releases, chosen = target.folder, self.choices.releases(package), self._chosen[package]
        floor = lowest_bound(folder.claimed(package))
        seen = {trial.build.version: _answer(trial) for trial in target.line(package) if trial.build.version}
        for version in [
            v for v in seen if seen[v] == "skipped" and not (floor and folder.claims(package, v))
        ]:
            seen[version] = ""  # where the engine's protocol begins matters only within a declared range
        is_false = any(answer == "fails" and folder.named.claims(package, v) for v, answer in seen.items())
        spare = _SPARE_RELEASES_WHEN_FALSE if floor and is_false else _SPARE_RELEASES
        lowest_major = search.major(floor) - 1 if floor else search.major(max(seen)) if folder.parent else 0
        likely = chosen | {*self.choices.accepted(folder, package)[:1]}
        for version in search.further(releases, seen, likely, lowest_major):
            if version not in chosen and not is_offline(package):
                if self._spare_used[package] >= spare:
                    continue
                self._spare_used[package] += 1
            chosen.add(version)
            yield self.choices.resolver.build(package, version)

    def _toolchain(
        self, target: Subject, engine: Build | None = None, providers: Providers | None = None
    ) -> Toolchain:
        return self.choices.toolchain(target.folder, engine or target.engine, providers or target.providers)

    def _try(self, wanted: Sequence[tuple[Subject, Build, Toolchain]]) -> list[Trial]:
        results = self._results((target, toolchain) for target, _, toolchain in wanted)
        trials = [
            Trial(target, build, result) for (target, build, _), result in zip(wanted, results, strict=True)
        ]
        for trial in trials:
            trial.target.trials[trial.build.name][trial.build] = trial
        return trials

    def _results(self, wanted: Iterable[tuple[Subject, Toolchain]]) -> list[Result]:
        """No cell runs twice."""
        cells = [self._cell(target, toolchain) for target, toolchain in wanted]
        new = {cell.id: cell for cell in cells if cell.id not in self.results}
        self.results |= {result.id: result for result in self._run_cells(list(new.values()))}
        return [self.results[cell.id] for cell in cells]

    def _cell(self, target: Subject, toolchain: Toolchain) -> Cell:
        case = target.folder.case(self._base)
        exposed = any(result.case == case.name and exposes_secret(result) for result in self.results.values())
        return Cell.for_folder(
            case,
            target.given.name or "check",
            Target(target.folder.config(toolchain.engine), toolchain),
            target.given.inputs,
            read_plan=Era.of(toolchain.engine).marks_sensitive or not exposed,
            repeat=target.given.command("check", case.path, "--no-examples", *toolchain.flags()),
        )


def _answer(trial: Trial) -> str:
    state = trial.reading.state
    if state == "untried":
        return "skipped" if trial.result.outcome == "skipped" else ""
    return "works" if state in WORKS else "fails"
