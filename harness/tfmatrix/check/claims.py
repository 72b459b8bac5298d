"""What a folder declares about each engine and provider, set against what was measured."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from tfmatrix.check.trials import Measurement, Trial
from tfmatrix.compare.evidence import PLANNED, WORKS, State
from tfmatrix.compare.releases import gaps
from tfmatrix.matrix.choices import FIRST_OPENTOFU, OLDEST, USUAL_OLDEST, Choices
from tfmatrix.matrix.folders import Folder, allowed, lowest_bound
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.versions import Constraint, Version, can_be_met
from tfmatrix.text import counted, stretch

ClaimStatus = Literal["false", "holding", "untested", "undeclared"]

_FIRST_SERIES = {"terraform": OLDEST.series, "opentofu": FIRST_OPENTOFU.series}
_LAST_BEFORE_ONE = 15
_ENGINE_NUMBERS = (Constraint.parse(f"< 0.{_LAST_BEFORE_ONE + 1}"), Constraint.parse(">= 1.0"))
_VERBS = {"planned": "plans", "validated": "validates", "fails": "fails"}
_BY_WEIGHT: tuple[State, ...] = ("fails", "planned", "validated", "untried")


@dataclass(frozen=True)
class FailingEdge:
    """A version that works and one that fails, with no answer between them."""

    works: Version
    fails: Version
    planned: bool  # False: `works` was only validated
    untried: int  # releases on offer between the two

    @property
    def is_floor(self) -> bool:
        return self.fails < self.works

    @property
    def is_exact(self) -> bool:
        return self.planned and not self.untried

    def __str__(self) -> str:
        low, high = sorted((self.works, self.fails))
        if self.untried:
            what, untried = "floor" if self.is_floor else "break", counted(self.untried, "release")
            return f"The {what} lies between {low} and {high}, with {untried} not tried between them."
        if not self.planned:
            return (
                f"{self.works} validates; a plan may need {'a newer' if self.is_floor else 'an older'} one."
            )
        return f"The measured floor is {self.works}." if self.is_floor else f"It works up to {self.works}."


@dataclass(frozen=True, eq=False)
class Claim:
    """What one folder declares about one engine or provider, and the trials that bear on it."""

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
        telling = {trial.build.version: trial for trial in by_weight if trial.build.version}
        return {version: telling[version] for version in sorted(telling)}

    @property
    def declared(self) -> str:
        return ", ".join(dict.fromkeys(declared.constraint.text for declared in self.declarations))

    @property
    def stretches(self) -> list[tuple[str, list[Version]]]:
        """Neighbouring versions that did the same, each with a verb for it."""
        states = ((v, trial.reading.state) for v, trial in self.measured.items())
        groups = groupby((pair for pair in states if pair[1] in _VERBS), lambda pair: pair[1])
        return [(_VERBS[state], [version for version, _ in group]) for state, group in groups]

    @property
    def evidence(self) -> str:
        return "; ".join(f"{verb} on {stretch(versions)}" for verb, versions in self.stretches)

    def versions(self, *states: str) -> list[Version]:
        return [version for version, trial in self.measured.items() if trial.reading.state in states]

    @cached_property
    def broken(self) -> list[Version]:
        """The failing versions that it declares.

        Undeclared, only a provider's newest counts: `init` takes that.
        """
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
        refusing: list[Declaration] = []
        for version in witnesses:
            if self.folder.claims(package, version):
                in_force = self.folder.in_force(package, version)
                refusing += [declared for declared in in_force if not allowed([declared], version)]
        return sorted(dict.fromkeys(refusing), key=lambda d: lowest_bound([d]) or Version((0,)), reverse=True)

    @cached_property
    def is_impossible(self) -> bool:
        """Whether no release can meet what it declares, so that every `init` fails."""
        constraints = [declared.constraint for declared in self.declarations]
        if self.package not in ENGINES:
            return not can_be_met(constraints, for_provider=True)
        if not any(can_be_met([*constraints, span], for_provider=False) for span in _ENGINE_NUMBERS):
            return True
        floor, releases = lowest_bound(self.declarations), self.choices.releases(self.package)
        if not (floor and releases) or self.has_release:
            return False
        # Only the vendor lists every release. No other source lacks a whole major version, though.
        is_listed_whole = self.package == "terraform" and self.choices.resolver.lists_every_release
        return floor.major > releases[-1].major or is_listed_whole

    @property
    def has_release(self) -> bool:
        """Whether the sources have any release that it declares."""
        return any(
            self.folder.claims(self.package, version) for version in self.choices.releases(self.package)
        )

    @property
    def status(self) -> ClaimStatus:
        if self.broken or self.stricter or self.is_impossible:
            return "false"
        if not self.declarations:
            return "undeclared"
        inside = {v: trial for v, trial in self.measured.items() if self.folder.claims(self.package, v)}
        planned = any(trial.reading.state == "planned" for trial in inside.values())
        # A release of a provider that the engine cannot speak to is never installed with it.
        open_ = [t for t in inside.values() if t.reading.state != "planned" and t.result.outcome != "skipped"]
        return "holding" if planned and not open_ and self._floor_was_reached else "untested"

    @cached_property
    def boundaries(self) -> list[FailingEdge]:
        states = {version: trial.reading.state for version, trial in self.measured.items()}
        return boundaries(states, self.choices.releases(self.package))

    @property
    def crossed(self) -> list[FailingEdge]:
        """The boundaries beyond which a declared version fails."""
        return [b for b in self.boundaries if any((v < b.works) == b.is_floor for v in self.broken)]

    @property
    def floor(self) -> Version | None:
        """The version from which it works, if an older one was seen to fail."""
        return next((boundary.works for boundary in self.boundaries if boundary.is_floor), None)

    @property
    def witness(self) -> Trial | None:
        """The failure in the declared range that lies nearest to what works."""
        below = [version for version in self.broken if self.floor and version < self.floor]
        return next((self.measured[version] for version in below[-1:] or self.broken), None)

    @property
    def limits(self) -> list[Trial]:
        """The failures outside the declared range that lie nearest to what works, each cause once."""
        working, found = self.versions(*WORKS), dict[object, Trial]()
        failing = self.versions("fails") if working else []
        most = 1 if self.package in ENGINES else 2
        below = [version for version in reversed(failing) if version < working[0]][:most]
        for version in below + [version for version in failing if version > working[0]][:most]:
            trial = self.measured[version]
            if version not in self.broken:
                places = [trial.baseline.folder.place(error) for error in errors_of(trial, self.folder)]
                found.setdefault(tuple(places[:1]), trial)
        return list(found.values())

    @cached_property
    def untried(self) -> dict[str, list[str]]:
        """Declared versions and series without an answer, by reason."""
        found: dict[str, list[str]] = defaultdict(list)
        for trial in self.trials:
            version, text = trial.build.version, trial.build.version_text or ""
            if trial.reading.reason and (not version or self.measured[version] is trial):
                found[trial.reading.reason].append(text)
        offered = self.choices.releases(self.package)
        releases = {version.series for version in offered if self.folder.claims(self.package, version)}
        tried = {version.series for version in self.measured} | {t.build.wanted for t in self.trials}
        floor = self._declared_floor
        if floor and floor.series in tried and floor not in self.measured:
            found["not asked for" if floor in offered else "no source has a build"].append(str(floor))
        for series in self._declared_series() if self.trials else ():
            wanted = not self.choices.quick or (floor and series == floor.series)
            if wanted and series not in tried and (text := ".".join(map(str, series))) not in tried:
                found["not asked for" if series in releases else "no source has a build"].append(text)
        return dict(found)

    @cached_property
    def _declared_floor(self) -> Version | None:
        """The first release in the declared range, whether or not a source has it."""
        bound = lowest_bound(self.declarations)
        if bound is None or (self.package == "opentofu" and bound < FIRST_OPENTOFU):
            return None
        first = next(
            (v for v in self.choices.releases(self.package) if self.folder.claims(self.package, v)), None
        )
        # The vendors list every release, so there the bound is simply a number that none has.
        is_listed_whole = first in self.measured and self.measured[first].build.source == "official"
        return first if is_listed_whole or not self.folder.claims(self.package, bound) else bound

    @property
    def _floor_was_reached(self) -> bool:
        """Whether the floor itself was tried. That is mostly where a declaration is wrong."""
        floor, package = self._declared_floor, self.package
        if floor is None or floor not in self.measured:
            return floor is None
        # Where the engine cannot speak to the floor, the first release that it can speak to is the floor.
        skipped = {version for version, trial in self.measured.items() if trial.result.outcome == "skipped"}
        later = (v for v in self.choices.releases(package) if v > floor and v not in skipped)
        spoken = (version for version in later if self.choices.is_spoken(package, version))
        return floor not in skipped or next(spoken, None) in self.measured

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


def claims_of(measured: Sequence[Measurement], choices: Choices) -> list[Claim]:
    """A claim for each folder and each package that it uses, with the trials that bear on it."""
    folders = list(dict.fromkeys(one.folder for one in measured))
    trials: dict[tuple[Folder, str], list[Trial]] = defaultdict(list)
    for trial in (trial for one in measured for trial in one.trials):
        for folder in _concerned(trial, folders):
            trials[folder, trial.build.name].append(trial)
    not_asked = [name for name in ENGINES if name not in (choices.flags.engines or ENGINES)]
    claims = []
    for folder in folders:
        for package in (*ENGINES, *choices.searched(folder)):
            if trials[folder, package] or package not in not_asked:
                claims.append(Claim(folder, package, trials[folder, package], choices))
    return claims


def errors_of(trial: Trial, folder: Folder) -> list[Diagnostic]:
    """The errors of a trial, those in the folder's own modules first."""
    return sorted(trial.result.errors, key=lambda error: not _lies_in(folder, trial, error))


def _concerned(trial: Trial, folders: Sequence[Folder]) -> list[Folder]:
    """The folders whose claims a trial bears on.

    An example speaks for the modules that it calls, except by a failure in its own files. A child speaks only
    against its parent, and only by failing whatever the inputs.
    """
    baseline, package = trial.baseline, trial.build.name
    folder, fails = baseline.folder, trial.reading.state == "fails"
    if folder.role == "child":
        uses = package in (*ENGINES, *folder.named.providers)
        fails_anyway = fails and trial.result.step in ("init", "validate")
        return [folder, folder.named] if uses and fails_anyway else [folder]
    named = [other for other in folders if other.role == "named" and other is not folder]
    called = [
        other for other in named if other.path in folder.modules and package in (*ENGINES, *other.providers)
    ]
    if fails:
        blamed = [other for other in called if any(_lies_in(other, trial, e) for e in trial.result.errors)]
        return blamed if blamed and folder.role == "example" else [folder, *blamed]
    planned = trial.reading.state == "planned"
    return [folder, *(other for other in called if planned and baseline.depth_of(other.path) == PLANNED)]


def _lies_in(folder: Folder, trial: Trial, error: Diagnostic) -> bool:
    file = trial.baseline.folder.file_of(error)
    return file is not None and file.parent.resolve() in folder.modules


def boundaries(states: Mapping[Version, State], releases: Sequence[Version]) -> list[FailingEdge]:
    """The floor, above which nothing fails up to the newest that works; and the break after that one."""
    works = {version: state in WORKS for version, state in states.items() if state != "untried"}
    found = list(gaps(works, operator.ne, releases))
    floors = [
        FailingEdge(g.after, g.before, states[g.after] == "planned", len(g.between))
        for g in found
        if works[g.after]
    ]
    last = [gap for gap in found[-1:] if works[gap.before]]
    return floors[-1:] + [
        FailingEdge(g.before, g.after, states[g.before] == "planned", len(g.between)) for g in last
    ]
