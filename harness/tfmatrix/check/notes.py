"""What passing versions still have to tell: deprecations, and planned values that differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfmatrix.check.evidence import WORKS, depth
from tfmatrix.check.subject import Subject, Trial
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.changes import Change
from tfmatrix.engine.eras import Era
from tfmatrix.model.results import UNKNOWN, Diagnostic
from tfmatrix.model.toolchain import ENGINES, Build


@dataclass(frozen=True)
class Deprecation:
    place: str
    warning: Diagnostic
    since: Build | None  # the first version tried that warns; None if all do
    fails_on: Build | None  # the first later one that rejects that line


@dataclass(frozen=True)
class Difference:
    """`change.before` is what the builds plan, and `change.after` what the reference does."""

    target: Subject
    builds: tuple[Build, ...]
    reference: Build
    change: Change


def deprecations(targets: Sequence[Subject]) -> list[Deprecation]:
    """Those of the reference and of newer versions, each line once."""
    found: dict[str, Deprecation] = {}
    for target in targets:
        for held in (target.engine, *target.providers.values()):
            for trial in target.line(held.name):
                if trial.reading.state in WORKS and not _is_older(trial.build, held):
                    for warning in filter(_deprecates, trial.plan.warnings):
                        if (key := (place := target.folder.place(warning)) or warning.message) not in found:
                            since, fails_on = _since(target, warning), _fails_on(target, warning)
                            found[key] = Deprecation(place, warning, since, fails_on)
    return sorted(found.values(), key=lambda deprecation: not deprecation.fails_on)


def differences(targets: Sequence[Subject]) -> Iterator[Difference]:
    for target in targets:
        for package in target.trials if target.reference.outcome == "pass" else ():
            groups: dict[Change, list[Build]] = defaultdict(list)
            for trial in target.line(package):
                if trial.plan.values is not None and target.reference.values is not None:
                    own, reference = (
                        Behaviour.of([r], target.varying) for r in (trial.plan, target.reference)
                    )
                    for change in own.changes(reference):
                        # Nearly every release of a provider adds attributes.
                        if (
                            package in ENGINES
                            or change.kind in ("action", "changed")
                            or _is_known_output(change)
                        ):
                            groups[change].append(trial.build)
            held = target.providers.get(package, target.engine)
            yield from (Difference(target, tuple(builds), held, change) for change, builds in groups.items())


def _is_known_output(change: Change) -> bool:
    return change.kind == "output" and UNKNOWN not in (change.before, change.after)


def _deprecates(warning: Diagnostic) -> bool:
    return "deprecat" in warning.message.lower()


def _is_older(build: Build, other: Build) -> bool:
    return bool(build.version and other.version and build.version < other.version)


def _since(target: Subject, warning: Diagnostic) -> Build | None:
    """Providers come first: old engines drop or merge a provider's warnings, and so seem to lack them."""
    for package in (*target.providers, target.engine.name):
        line = [trial for trial in target.line(package) if trial.reading.state in WORKS]
        warning_ones = [trial for trial in line if _warns(trial, warning)]
        if warning_ones and any(
            depth(earlier.plan) >= depth(warning_ones[0].plan)
            for earlier in line[: line.index(warning_ones[0])]
        ):
            return warning_ones[0].build
    return None


def _warns(trial: Trial, warning: Diagnostic) -> bool:
    """Wording changes between releases. An engine that prints text gives only the first of its kind."""
    merges = trial.build.name in ENGINES and not Era.of(trial.build).plan_has_json
    return any(
        merges or _same_line(other, warning) or (not other.file and other.message == warning.message)
        for other in filter(_deprecates, trial.plan.warnings)
    )


def _fails_on(target: Subject, warning: Diagnostic) -> Build | None:
    for held in (*target.providers.values(), target.engine):
        for trial in target.line(held.name):
            if _is_older(held, trial.build) and any(_same_line(e, warning) for e in trial.plan.errors):
                return trial.build
    return None


def _same_line(one: Diagnostic, other: Diagnostic) -> bool:
    return bool(one.file) and (one.file, one.line) == (other.file, other.line)
