"""What passing versions still have to tell: deprecations, and planned values that differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfmatrix.check.trials import Measurement, Trial
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.changes import Change
from tfmatrix.compare.evidence import WORKS, depth
from tfmatrix.compare.messages import is_same_finding
from tfmatrix.engine.eras import Era
from tfmatrix.model.marks import UNKNOWN
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.toolchain import ENGINES, Build


@dataclass(frozen=True)
class Deprecation:
    """A line that some versions warn of."""

    place: str
    warning: Diagnostic
    since: Build | None  # the first version tried that warns; None if all do
    fails_on: Build | None  # the first later one that rejects that line


@dataclass(frozen=True)
class Difference:
    """A value that some versions plan otherwise.

    `change.before` is what the builds plan, and `after` the baseline.
    """

    label: str  # of the folder and its inputs
    builds: tuple[Build, ...]
    reference: Build
    change: Change


def deprecations(measurements: Sequence[Measurement]) -> list[Deprecation]:
    """The deprecations of the baseline and of newer versions, each line once."""
    found: dict[str, Deprecation] = {}
    for measurement in measurements:
        for held in (measurement.baseline.engine, *measurement.baseline.providers.values()):
            for trial in measurement.line(held.name):
                if trial.reading.state in WORKS and not _is_older(trial.build, held):
                    for warning in filter(_deprecates, trial.plan.warnings):
                        if (
                            key := (place := measurement.folder.place(warning)) or warning.message
                        ) not in found:
                            since, fails_on = _since(measurement, warning), _fails_on(measurement, warning)
                            found[key] = Deprecation(place, warning, since, fails_on)
    return sorted(found.values(), key=lambda deprecation: not deprecation.fails_on)


def differences(measurements: Sequence[Measurement]) -> Iterator[Difference]:
    """What versions that pass plan otherwise than their baseline."""
    for measurement in (
        measurement for measurement in measurements if measurement.baseline.result.values is not None
    ):
        baseline = measurement.baseline
        reference = Behaviour.of([baseline.run], measurement.varying)
        for package in measurement.packages:
            groups: dict[Change, list[Build]] = defaultdict(list)
            for trial in (trial for trial in measurement.line(package) if trial.plan.values is not None):
                for change in Behaviour.of([trial.run], measurement.varying).changes(reference):
                    # Nearly every release of a provider adds attributes.
                    if package in ENGINES or change.kind in ("action", "changed") or _is_known_output(change):
                        groups[change].append(trial.build)
            held = baseline.providers.get(package, baseline.engine)
            for change, builds in groups.items():
                yield Difference(baseline.subject.label, tuple(builds), held, change)


def _is_known_output(change: Change) -> bool:
    return change.kind == "output" and UNKNOWN.value not in (change.before, change.after)


def _deprecates(warning: Diagnostic) -> bool:
    return "deprecat" in warning.message.lower()


def _is_older(build: Build, other: Build) -> bool:
    return bool(build.version and other.version and build.version < other.version)


def _since(measurement: Measurement, warning: Diagnostic) -> Build | None:
    """The first version tried that warns. Providers come first: old engines drop or merge their warnings."""
    for package in (*measurement.baseline.providers, measurement.baseline.engine.name):
        line = [trial for trial in measurement.line(package) if trial.reading.state in WORKS]
        warning_ones = [trial for trial in line if _warns(trial, warning)]
        for first in warning_ones[:1]:
            if any(depth(earlier.plan) >= depth(first.plan) for earlier in line[: line.index(first)]):
                return first.build
    return None


def _warns(trial: Trial, warning: Diagnostic) -> bool:
    """Whether a trial has the warning, in any words.

    An engine that prints text gives only the first of a kind.
    """
    merges = trial.build.name in ENGINES and not Era.of(trial.build).plan_has_json
    return any(
        merges or is_same_finding(other, warning) for other in filter(_deprecates, trial.plan.warnings)
    )


def _fails_on(measurement: Measurement, warning: Diagnostic) -> Build | None:
    for held in (*measurement.baseline.providers.values(), measurement.baseline.engine):
        for trial in measurement.line(held.name):
            if _is_older(held, trial.build) and any(
                e.file and is_same_finding(e, warning) for e in trial.plan.errors
            ):
                return trial.build
    return None
