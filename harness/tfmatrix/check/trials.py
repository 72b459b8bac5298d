"""The trials of a check: each engine and provider release, with all else held at the baseline."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from tfmatrix.check.baselines import Baseline
from tfmatrix.check.cells import Cells
from tfmatrix.check.discovery import Options
from tfmatrix.check.inputs.guess import Guess
from tfmatrix.check.own_tests import blames, has_mocks
from tfmatrix.compare.evidence import (
    VALIDATED,
    WORKS,
    Reading,
    depth,
    failed,
    lacks_input,
    next_step,
    reading_of,
)
from tfmatrix.compare.facts import Varying, run_again, varying_facts
from tfmatrix.compare.releases import around_majors, gaps
from tfmatrix.data import is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder, lowest_bound
from tfmatrix.model.results import CellRun, Result
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain
from tfmatrix.model.versions import Version
from tfmatrix.text import some

PLACEHOLDER = "its plan fails, perhaps for an input that was made up or left blank"
# How many releases of a cloud's provider a check may try that no false declaration calls for.
_SPARE_RELEASES = 2

_Answer = Literal["works", "fails", "skipped"]


@dataclass(frozen=True)
class Trial:
    """One version of one package, with all else as in the baseline."""

    baseline: Baseline
    build: Build
    toolchain: Toolchain
    run: CellRun
    test: Result | None = None  # of the folder's own tests
    fails_tests: bool = False  # where another version passes them

    @property
    def plan(self) -> Result:
        """The result of `init`, `validate` and `plan`, however far they got."""
        return self.run.result

    @property
    def result(self) -> Result:
        """The one that the reading rests on."""
        return self.test if self.test and self.fails_tests else self.plan

    @cached_property
    def reading(self) -> Reading:
        if self.fails_tests:
            return Reading("fails")
        baseline = self.baseline
        reading = reading_of(self.run, baseline.run)
        if reading.state == "fails" and baseline.subject.blame.is_from_invented(baseline.guess, self.run):
            return Reading("validated", PLACEHOLDER)
        if reading.state == "planned" and baseline.plans_nothing:
            return Reading("validated", "its plan creates none of its resources; give inputs that do")
        return reading

    @property
    def shrink_command(self) -> str | None:
        """The command that cuts its failure down, if that needs no made-up input: `shrink` makes up none."""
        baseline = self.baseline
        has_guess = baseline.guess != Guess()
        if self.result.step == "test" or (self.result.step == "plan" and has_guess):
            return None
        held = {build.name: build for build in self.toolchain.providers} | dict(baseline.providers)
        good, bad = _as_side([baseline.engine, *held.values()]), _as_side(self.toolchain.builds)
        sides = self.toolchain.flags() if has_guess else ["--from", good, "--to", bad]
        return baseline.subject.command("shrink", *sides, "--out", "repro")


@dataclass(frozen=True, eq=False)
class Measurement:
    """A baseline, and what each version did against it."""

    baseline: Baseline
    trials: tuple[Trial, ...] = ()
    varying: Varying = ()
    are_engines_listed: bool = False

    @property
    def folder(self) -> Folder:
        return self.baseline.folder

    @property
    def packages(self) -> list[str]:
        return list(dict.fromkeys(trial.build.name for trial in self.trials))

    @property
    def tests(self) -> list[Result]:
        return list({trial.test.id: trial.test for trial in self.trials if trial.test}.values())

    @cached_property
    def breakage(self) -> Result | None:
        """How it fails, if every version tried does, and not for want of inputs or of an accepted version.

        A version that it does not accept may meet the same fault a step later, so it is no witness.
        """
        baseline = self.baseline
        tried = [*baseline.refusals, *((trial.toolchain, trial.run) for trial in self.trials)]
        accepted = [run for toolchain, run in tried if self._accepts(toolchain)]
        furthest = max(accepted, key=lambda run: depth(run.result), default=None)
        best = furthest if baseline.outside else baseline.run
        if not (best and failed(baseline.result) and baseline.is_the_modules_fault(best)):
            return None
        # The error to show is that of a version which was asked for, not of one that was tried in its place.
        asked = [trial.plan for trial in self.trials if trial.build.name in ENGINES and failed(trial.plan)]
        first = baseline.refusals[0][1].result if baseline.refusals else None
        return first if first in asked and self.are_engines_listed else best.result

    @property
    def next_step(self) -> str:
        """What would take it further."""
        baseline = self.baseline
        suspects = []
        if baseline.result.step == "plan" and not lacks_input(baseline.result):
            for error in baseline.run.seen.errors:
                suspects += baseline.subject.blame.suspects(baseline.guess, error)
        if suspects:
            return f"Give --var or --var-file for {some(list(dict.fromkeys(suspects)))}."
        return "" if self.breakage else next_step(baseline.result)

    def line(self, package: str) -> list[Trial]:
        """Its trials of a package, oldest first."""
        trials = [trial for trial in self.trials if trial.build.name == package and trial.build.version]
        return sorted(trials, key=lambda trial: trial.build.version or Version((0,)))

    def with_trials(self, more: Sequence[Trial]) -> "Measurement":
        """It with more trials. Whether a version fails the tests depends on all that ran them."""
        wider = replace(self, trials=tuple({trial.build: trial for trial in (*self.trials, *more)}.values()))
        if not (tests := wider.tests):
            return wider
        mocked = has_mocks(self.folder)
        judged = (
            replace(t, fails_tests=bool(t.test and blames(t.test, tests, mocked=mocked)))
            for t in wider.trials
        )
        return replace(wider, trials=tuple(judged))

    def _accepts(self, toolchain: Toolchain) -> bool:
        return all(
            self.folder.accepts(build.name, build.version) for build in toolchain.builds if build.version
        )


_Wanted = list[tuple[Baseline, Build]]


def run_trials(baselines: Sequence[Baseline], cells: Cells, options: Options) -> list[Measurement]:
    """Try the engines and the ends of each provider's range, then narrow down where answers differ."""
    search = _ReleaseChoice(cells.choices, options)
    measured = {
        baseline: Measurement(baseline, are_engines_listed=bool(cells.choices.flags.engines))
        for baseline in baselines
    }
    runnable = [baseline for baseline in baselines if baseline.can_run]
    validated = [baseline for baseline in runnable if depth(baseline.result) >= VALIDATED]
    wanted = [(one, engine) for one in runnable for engine in one.engines(cells.choices)]
    wanted += [(one, build) for one in validated for build in search.ends(one)]
    while wanted:
        trials = _tried(wanted, cells, options)
        for baseline in dict.fromkeys(trial.baseline for trial in trials):
            measured[baseline] = measured[baseline].with_trials([t for t in trials if t.baseline is baseline])
        wanted = [(one, build) for one in validated for build in search.further(measured[one])]
    return list(measured.values())


def with_what_varies(
    measured: Sequence[Measurement], doubted: Sequence[Measurement], cells: Cells
) -> list[Measurement]:
    """Run the doubted baselines again, so that no version is blamed for a timestamp."""
    baselines = [one.baseline for one in doubted]
    again = run_again(
        cells.run_apart, [cells.for_plan(b.subject, b.toolchain(cells.choices), b.guess) for b in baselines]
    )
    varying = {b: varying_facts([[b.run, run]]) for b, run in zip(baselines, again, strict=True)}
    return [replace(one, varying=varying.get(one.baseline, ())) for one in measured]


def _tried(wanted: _Wanted, cells: Cells, options: Options) -> list[Trial]:
    chosen = [(baseline, build, baseline.toolchain_with(build, cells.choices)) for baseline, build in wanted]
    runs = cells.run(
        cells.for_plan(baseline.subject, toolchain, baseline.guess) for baseline, _, toolchain in chosen
    )
    trials = [Trial(*choice, run) for choice, run in zip(chosen, runs, strict=True)]
    tested = [trial for trial in trials if options.settings.tests and _can_run_tests(trial)]
    tests = cells.run(cells.for_tests(trial.baseline.subject, trial.toolchain) for trial in tested)
    return trials + [replace(trial, test=test.result) for trial, test in zip(tested, tests, strict=True)]


def _as_side(builds: Sequence[Build]) -> str:
    """Builds as `--from` and `--to` take them."""
    known = [build for build in builds if build.version]
    return ",".join(f"{build.name.removeprefix('hashicorp/')}={build.version}" for build in known)


def _can_run_tests(trial: Trial) -> bool:
    folder = trial.baseline.folder
    has_tests = folder.role != "child" and bool(folder.test_files)
    return has_tests and Era.of(trial.toolchain.engine).has_command("test") and depth(trial.plan) >= VALIDATED


class _ReleaseChoice:
    """Chooses the releases to try. It aims to need few of them, since some take a gigabyte."""

    def __init__(self, choices: Choices, options: Options) -> None:
        self._choices = choices
        self._options = options
        self._chosen: dict[str, set[Version]] = defaultdict(set)  # for any folder, so in the store already
        self._spare_used: dict[str, int] = defaultdict(int)

    def ends(self, baseline: Baseline) -> Iterator[Build]:
        """For each provider: the baseline's, and the listed releases or the ends of its range."""
        folder, choices = baseline.folder, self._choices
        for package, held in baseline.providers.items():
            if package in folder.config(baseline.engine).providers:
                yield held
                yield from choices.listed(package) or self._builds(package, self._ends(folder, package))

    def further(self, measured: Measurement) -> Iterator[Build]:
        """The next releases.

        A boundary within a declared range is narrowed to the release; others get a few tries.
        """
        folder, choices = measured.folder, self._choices
        for package in measured.packages if self._options.narrows and folder.role != "child" else ():
            is_listed = choices.flags.engines if package in ENGINES else choices.listed(package)
            answers = _answers(measured, package)
            for version in self._candidates(folder, package, answers) if answers and not is_listed else ():
                if _borders_on_false(folder, package, version, answers) or self._may_spare(package, version):
                    yield from self._builds(package, {version})

    def _ends(self, folder: Folder, package: str) -> set[Version]:
        releases, versions = self._choices.releases(package), set(self._choices.floors(folder, package))
        for one in {folder, folder.named}:
            claimed = [version for version in releases if one.claims(package, version)]
            versions.update(claimed[-1:])
            if not self._options.settings.quick:
                versions.update(releases[-1:])
                if claimed and lowest_bound(one.claimed(package)):  # the floor, and the release before it
                    versions.update([version for version in releases if version <= claimed[0]][-2:])
        if folder.role == "child":  # it is there only to test the ends of its parent's range
            claimed = [version for version in releases if folder.named.claims(package, version)]
            versions &= {*claimed[:1], *claimed[-1:]}
        return versions

    def _candidates(
        self, folder: Folder, package: str, tried: Mapping[Version, _Answer | None]
    ) -> list[Version]:
        """One release in each gap that has a working end; while all work, the last of an older major."""
        releases = self._choices.releases(package)
        answers = {v: said for v, said in tried.items() if said}
        likely = self._chosen[package] | {*self._choices.accepted(folder, package)[:1]}
        untried = [version for version in releases if version not in tried]
        found = gaps(answers, lambda low, high: low != high and "works" in (low, high), untried)
        candidates = [gap.middle(likely, around_majors(releases)) for gap in found if gap.between]
        floor, oldest = lowest_bound(folder.claimed(package)), min(tried)
        lowest_major = floor.major - 1 if floor else max(tried).major if folder.parent else 0
        if tried[oldest] == "works":
            older = [version for version in releases if lowest_major <= version.major < oldest.major]
            candidates += older[-1:]
        return candidates

    def _may_spare(self, package: str, version: Version) -> bool:
        """Whether to try a release that no false declaration calls for. It counts the large ones."""
        if package in ENGINES or self._options.settings.quick:
            return False
        if version in self._chosen[package] or is_offline(package):
            return True
        self._spare_used[package] += 1
        return self._spare_used[package] <= _SPARE_RELEASES

    def _builds(self, package: str, versions: set[Version]) -> list[Build]:
        self._chosen[package] |= versions
        return [self._choices.resolver.build(package, version) for version in sorted(versions)]


def _answers(measured: Measurement, package: str) -> dict[Version, _Answer | None]:
    """What each release that was tried said; None where it said nothing."""
    folder, answers = measured.folder, dict[Version, _Answer | None]()
    for trial in measured.line(package):
        version = trial.build.version
        assert version
        if trial.reading.state != "untried":
            answers[version] = "works" if trial.reading.state in WORKS else "fails"
        else:
            # Where the engine's protocol begins matters only within a declared range.
            is_declared = lowest_bound(folder.claimed(package)) and folder.claims(package, version)
            answers[version] = "skipped" if trial.result.outcome == "skipped" and is_declared else None
    return answers


def _borders_on_false(
    folder: Folder, package: str, version: Version, tried: Mapping[Version, _Answer | None]
) -> bool:
    """Whether a version lies in a gap whose failing end is declared. Undeclared, `init` takes the newest."""
    answered = sorted(other for other in tried if tried[other])
    older = [other for other in answered if other < version]
    newer = [other for other in answered if other > version]
    failing = [end for end in (*older[-1:], *newer[:1]) if tried[end] == "fails"]
    for end in failing:
        is_taken_unasked = package not in ENGINES and end > version
        for one in (folder, folder.named):
            if one.claims(package, end) and (one.claimed(package, end) or is_taken_unasked):
                return True
    return False
