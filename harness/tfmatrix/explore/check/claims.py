"""What a folder declares about each engine and provider, set against what was measured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tfmatrix.explore.check.choices import OLDEST, USUAL_OLDEST, Choices
from tfmatrix.explore.check.evidence import WORKS, State
from tfmatrix.explore.check.folders import Folder, allowed, lowest_bound
from tfmatrix.explore.check.survey import Survey, Trial
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.versions import Version

Status = Literal["false", "holding", "untested", "undeclared"]

_FIRST_SERIES = {"terraform": OLDEST.series, "opentofu": (1, 6)}
_LAST_BEFORE_ONE = 15
_BY_WEIGHT: tuple[State, ...] = ("fails", "planned", "validated", "untried")


@dataclass(frozen=True, eq=False)
class Claim:
    folder: Folder
    package: str
    trials: Sequence[Trial]
    choices: Choices

    @cached_property
    def declarations(self) -> list[Declaration]:
        versions: list[Version | None] = [*self.measured] or [*self.choices.releases(self.package)[:1]]
        found = (d for version in versions or [None] for d in self.folder.claimed(self.package, version))
        return list(dict.fromkeys(found))

    @cached_property
    def measured(self) -> dict[Version, Trial]:
        """The trial that says most about each version, oldest version first. One failure outweighs all."""
        by_weight = sorted(self.trials, key=lambda trial: _BY_WEIGHT.index(trial.reading.state), reverse=True)
        return dict(
            sorted({t.build.version: t for t in by_weight if t.build.version}.items(), key=lambda i: i[0])
        )

    def versions(self, *states: str) -> list[Version]:
        return [version for version, trial in self.measured.items() if trial.reading.state in states]

    @cached_property
    def broken(self) -> list[Version]:
        """The failures that the declaration lets through. With none, `init` takes the newest provider."""
        newest = [] if self.package in ENGINES else self.choices.releases(self.package)[-1:]
        return [
            version
            for version in self.versions("fails")
            if self.folder.claims(self.package, version)
            and (self.folder.claimed(self.package, version) or version in newest)
        ]

    @cached_property
    def stricter(self) -> list[Declaration]:
        """Children that refuse a version which the folder declares, the highest floor first."""
        package, floor = self.package, lowest_bound(self.declarations)
        witnesses = [*self.choices.releases(package), *([floor] if floor and package != "opentofu" else [])]
        refusing = (
            declared
            for version in witnesses
            if self.folder.claims(package, version)
            for declared in self.folder.in_force(package, version)
            if not allowed([declared], version)
        )
        return sorted(dict.fromkeys(refusing), key=lambda d: lowest_bound([d]) or Version((0,)), reverse=True)

    @property
    def status(self) -> Status:
        if self.broken or self.stricter:
            return "false"
        if not self.declarations:
            return "undeclared"
        inside = {v: trial for v, trial in self.measured.items() if self.folder.claims(self.package, v)}
        works = any(trial.reading.state in WORKS for trial in inside.values())
        troubled = any(trial.result.outcome in ("error", "timeout") for trial in inside.values())
        return "holding" if works and not troubled and self._floor_was_reached else "untested"

    @property
    def floor(self) -> Version | None:
        """The version from which it works, if an older one was seen to fail."""
        working = self.versions(*WORKS)
        below = [version for version in self.versions("fails") if working and version < working[-1]]
        return next((version for version in working if below and version > below[-1]), None)

    @cached_property
    def untried(self) -> dict[str, list[str]]:
        """Declared versions and series without an answer, by reason."""
        found: dict[str, list[str]] = defaultdict(list)
        for trial in self.trials:
            version, text = trial.build.version, trial.build.version_text or ""
            if trial.reading.state == "untried" and (not version or self.measured[version] is trial):
                found[trial.reading.reason].append(text)
        releases = {version.series for version in self.choices.releases(self.package)}
        tried = {version.series for version in self.measured} | {t.build.wanted for t in self.trials}
        for series in self._declared_series() if self.trials else ():
            if series not in tried and (text := ".".join(map(str, series))) not in tried:
                found["not asked for" if series in releases else "no source has a build"].append(text)
        return dict(found)

    @property
    def _floor_was_reached(self) -> bool:
        """A floor is mostly where a declaration is wrong, so passes above it are not enough."""
        floor = lowest_bound(self.declarations)
        if floor is None or self.package == "opentofu":  # the number is meant for Terraform
            return True
        return any(
            trial.reading.state in WORKS
            or (trial.result.outcome == "skipped" and self.package not in ENGINES)
            for version, trial in self.measured.items()
            if version.series <= floor.series
        )

    def _declared_series(self) -> Iterator[tuple[int, ...]]:
        """Every series of an engine in the declared range; of a provider, the one at its floor."""
        floor = lowest_bound(self.declarations)
        if self.package not in ENGINES:
            yield from [floor.series] if floor else []
            return
        first = max(_FIRST_SERIES[self.package], (floor or USUAL_OLDEST).series)
        last = max((v.series for v in self.choices.releases(self.package)), default=first)
        every = [(0, minor) for minor in range(_LAST_BEFORE_ONE + 1)] + [(1, n) for n in range(last[1] + 1)]
        for series in every:
            at_floor = floor and series == floor.series
            if first <= series <= last and (
                at_floor or self.folder.claims(self.package, Version((*series, 0)))
            ):
                yield series


def claims_of(survey: Survey) -> list[Claim]:
    trials: dict[tuple[Folder, str], list[Trial]] = defaultdict(list)
    for target in survey.targets:
        for package, line in target.trials.items():
            for trial in line.values():
                for folder in _concerned(trial):
                    trials[folder, package].append(trial)
    engines = [name for name in ENGINES if name in (survey.choices.flags.engines or ENGINES)]
    return [
        Claim(folder, package, trials[folder, package], survey.choices)
        for folder in survey.folders
        for package in (*ENGINES, *survey.choices.searched(folder))
        if trials[folder, package] or package in engines or package not in ENGINES
    ]


def errors_of(trial: Trial, folder: Folder) -> list[Diagnostic]:
    """The errors of a trial, those in the folder's own modules first."""
    return sorted(trial.result.errors, key=lambda error: not _lies_in(folder, trial, error))


def _concerned(trial: Trial) -> list[Folder]:
    """An example speaks for the module that it calls, except by a failure in its own files.

    A child speaks only against its parent, and only by failing whatever the inputs.
    """
    folder, package = trial.target.folder, trial.build.name
    parent, fails = folder.parent, trial.reading.state == "fails"
    if parent is None or package not in (*ENGINES, *parent.providers):
        return [folder]
    if folder.role == "child":
        return [folder, parent] if fails and trial.result.step != "plan" else [folder]
    if parent.path not in folder.modules:
        return [folder]
    if fails:
        return [parent] if any(_lies_in(parent, trial, error) for error in trial.result.errors) else [folder]
    return [folder, parent] if trial.reading.state in WORKS or parent.plain.needs_caller else [folder]


def _lies_in(folder: Folder, trial: Trial, error: Diagnostic) -> bool:
    file = trial.target.folder.file_of(error)
    return file is not None and file.parent.resolve() in folder.modules
