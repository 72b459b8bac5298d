"""Runs a check's cells: a baseline, then every engine, then each provider with the others held still."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tfmatrix.check import search
from tfmatrix.check.baselines import find_baselines
from tfmatrix.check.cells import Cells
from tfmatrix.check.choices import Choices
from tfmatrix.check.discovery import children_of
from tfmatrix.check.evidence import VALIDATED, WORKS, depth
from tfmatrix.check.folders import Folder, lowest_bound
from tfmatrix.check.inputs.guess import Guesser
from tfmatrix.check.options import Options
from tfmatrix.check.result_cache import ResultCache
from tfmatrix.check.subject import Subject, Trial
from tfmatrix.compare.behaviour import repeat
from tfmatrix.compare.facts import varying_facts
from tfmatrix.data import is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.input_flags import InputSet
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain
from tfmatrix.model.versions import Version

# How many releases of a cloud's provider a check may try that no false declaration calls for.
_SPARE_RELEASES = 2

_Wanted = Sequence[tuple[Subject, Build]]


class Survey:
    """All the trials of one check."""

    def __init__(
        self,
        folders: Sequence[Folder],
        sets: Sequence[InputSet],
        choices: Choices,
        cache: ResultCache,
        options: Options,
    ) -> None:
        self.choices = choices
        self.options = options
        self.folders = list(folders)
        self.cells = Cells(folders, choices, cache)
        self._chosen: dict[str, set[Version]] = defaultdict(set)
        self._spare_used: dict[str, int] = defaultdict(int)
        self.targets = [t for f in folders for t in self._targets(f, sets)]
        for folder in dict.fromkeys(t.folder for t in self.targets if not t.can_run and not t.folder.parent):
            for child in children_of(folder, choices.resolver.module):
                self.folders.append(child)
                self.targets += self._targets(child, sets[:1])

    def run(self) -> None:
        find_baselines(self.targets, self.choices, self.cells)
        targets = [target for target in self.targets if target.can_run]
        # An engine may take a baseline further, and providers are tried only on the one that is left.
        planned = [target for target in targets if target.reference.outcome == "pass"]
        self._try([*self._engines(targets), *self._providers(planned)])
        for target in targets:
            self._take_furthest(target)
        targets = [target for target in targets if depth(target.reference) >= VALIDATED]
        self._try(self._providers([target for target in targets if target not in planned]))
        while wanted := [
            (t, b) for t in targets for package in list(t.trials) for b in self._further(t, package)
        ]:
            self._try(wanted)

    def find_what_varies(self, targets: Sequence[Subject]) -> None:
        """Run their references again, so that no version is blamed for a timestamp."""
        run = partial(self.cells.cache.results, label="again")
        for target, again in zip(targets, repeat(run, list(map(self.cells.plan, targets))), strict=True):
            target.varying = varying_facts([[target.reference, again]])

    def _targets(self, folder: Folder, sets: Sequence[InputSet]) -> Iterator[Subject]:
        for given in (given.for_variables(folder.variables) for given in sets):
            guesser = Guesser(folder, given.inputs, self.options)
            yield Subject(folder, given, guesser, guesser.first(), *self.choices.baseline(folder))

    def _engines(self, targets: Sequence[Subject]) -> _Wanted:
        return [(t, b) for t in targets for b in dict.fromkeys([t.engine, *self.choices.engines(t.folder)])]

    def _providers(self, targets: Sequence[Subject]) -> _Wanted:
        return [
            (target, build)
            for target in targets
            for package in target.providers
            if package in target.folder.config(target.engine).providers
            for build in self._ends(target, package)
        ]

    def _take_furthest(self, target: Subject) -> None:
        for trial in target.all_trials:
            if depth(trial.plan) > depth(target.reference):
                target.reference, target.engine = trial.plan, trial.toolchain.engine
                used = {build.name: build for build in trial.toolchain.providers if build.version}
                target.providers = {**target.providers, **used}

    def _ends(self, target: Subject, package: str) -> Iterator[Build]:
        yield target.providers[package]
        if listed := self.choices.listed(package):
            yield from listed
            return
        releases, versions = self.choices.releases(package), set(self.choices.floors(target.folder, package))
        for folder in {target.folder, target.folder.named}:
            claimed = [version for version in releases if folder.claims(package, version)]
            has_floor = bool(lowest_bound(folder.claimed(package)))
            versions |= (
                {*claimed[-1:]}
                if self.options.settings.quick
                else search.ends(releases, claimed, has_floor=has_floor)
            )
        if target.folder.role == "child":  # it is there only to test the ends of its parent's range
            claimed = [version for version in releases if target.folder.named.claims(package, version)]
            versions &= {*claimed[:1], *claimed[-1:]}
        self._chosen[package] |= versions
        yield from (self.choices.resolver.build(package, version) for version in sorted(versions))

    def _further(self, target: Subject, package: str) -> Iterator[Build]:
        """A boundary within a declared range is narrowed to the release. Others get a few tries."""
        folder, choices, chosen = target.folder, self.choices, self._chosen[package]
        is_listed = choices.flags.engines if package in ENGINES else choices.listed(package)
        seen = {trial.build.version: _answer(trial) for trial in target.line(package) if trial.build.version}
        if is_listed or not seen or not self.options.narrows or folder.role == "child":
            return
        floor = lowest_bound(folder.claimed(package))
        for version in [
            v for v in seen if seen[v] == "skipped" and not (floor and folder.claims(package, v))
        ]:
            seen[version] = ""  # where the engine's protocol begins matters only within a declared range
        lowest_major = search.major(floor) - 1 if floor else search.major(max(seen)) if folder.parent else 0
        likely = chosen | {*choices.accepted(folder, package)[:1]}
        for version in search.further(choices.releases(package), seen, likely, lowest_major):
            if not _borders_on_false(folder, package, version, seen):
                if package in ENGINES or self.options.settings.quick:
                    continue
                if version not in chosen and not is_offline(package):
                    if self._spare_used[package] >= _SPARE_RELEASES:
                        continue
                    self._spare_used[package] += 1
            chosen.add(version)
            yield choices.resolver.build(package, version)

    def _toolchain(self, target: Subject, build: Build) -> Toolchain:
        if build.name in ENGINES:
            return self.choices.toolchain(
                target.folder, build, target.providers, adapt=build != target.engine
            )
        return self.cells.toolchain(target, providers={**target.providers, build.name: build})

    def _try(self, wanted: _Wanted) -> None:
        chosen = [(target, build, self._toolchain(target, build)) for target, build in wanted]
        plans = self.cells.run(self.cells.plan(target, toolchain) for target, _, toolchain in chosen)
        trials = [Trial(*choice, plan) for choice, plan in zip(chosen, plans, strict=True)]
        tested = [trial for trial in trials if self._runs_tests(trial)]
        tests = self.cells.run(self.cells.test(trial.target, trial.toolchain) for trial in tested)
        for trial in (*trials, *(replace(t, test=test) for t, test in zip(tested, tests, strict=True))):
            trial.target.trials[trial.build.name][trial.build] = trial

    def _runs_tests(self, trial: Trial) -> bool:
        folder, can = trial.target.folder, Era.of(trial.toolchain.engine).has_command("test")
        wanted = self.options.settings.tests and folder.role != "child" and bool(folder.test_files)
        return wanted and can and depth(trial.plan) >= VALIDATED


def _answer(trial: Trial) -> str:
    state = trial.reading.state
    if state == "untried":
        return "skipped" if trial.result.outcome == "skipped" else ""
    return "works" if state in WORKS else "fails"


def _borders_on_false(folder: Folder, package: str, version: Version, seen: Mapping[Version, str]) -> bool:
    """Whether a version lies in a gap whose failing end is declared. Undeclared, `init` takes the newest."""
    answered = sorted(other for other in seen if seen[other])
    ends = [*[v for v in answered if v < version][-1:], *[v for v in answered if v > version][:1]]
    return any(
        seen[end] == "fails"
        and one.claims(package, end)
        and (one.claimed(package, end) or (package not in ENGINES and end > version))
        for end in ends
        for one in (folder, folder.named)
    )
