"""What decides a check's exit status. Every output shows these same findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tfmatrix.check import own_tests
from tfmatrix.check.claims import Claim, errors_of
from tfmatrix.check.discovery import Options
from tfmatrix.check.fixes import Fix, fixes_of
from tfmatrix.check.trials import Measurement
from tfmatrix.compare.evidence import failed, why_stopped
from tfmatrix.matrix.folders import Folder
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.names import title
from tfmatrix.model.results import Diagnostic, Exit, Result
from tfmatrix.model.toolchain import package_name, refers_to
from tfmatrix.spec.check import Accepted
from tfmatrix.text import clipped, some

FindingKind = Literal["false", "broken", "tests", "unreached", "incomplete"]
TROUBLE = ("error", "timeout", "unavailable")
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Finding:
    """One reason why a check does not pass."""

    kind: FindingKind
    folder: Folder
    message: str
    file: Path | None = None
    line: int | None = None
    claim: Claim | None = None  # the one that is false
    fixes: Sequence[Fix] = ()
    result: Result | None = None  # of one that is broken
    where: str = ""  # such as " at plan", if every version fails there
    accepted: Accepted | None = None

    @property
    def name(self) -> str:
        """What `accept` calls it."""
        return self.claim.package.removeprefix("hashicorp/") if self.claim else self.kind

    @property
    def status(self) -> Exit:
        if self.accepted:
            return Exit.OK
        return Exit.INCOMPLETE if self.kind in ("unreached", "incomplete") else Exit.SURPRISE

    def with_acceptance(self, options: Options) -> "Finding":
        """The finding with the entry of `accept` that covers it. Nothing accepts machine trouble."""
        matching = (
            a
            for a in options.settings.accept
            if options.is_named_by(a.folder, self.folder.path) and self._is(a)
        )
        return self if self.kind == "incomplete" else replace(self, accepted=next(matching, None))

    def _is(self, accepted: Accepted) -> bool:
        if not self.claim:
            return accepted.finding == self.kind
        versions = accepted.versions
        within = not versions or all(versions.allows(version) for version in self.claim.broken)
        return within and refers_to(package_name(accepted.finding), self.claim.package)


def false_declaration(claim: Claim) -> Finding:
    folder, name, fixes = claim.folder, title(claim.package), fixes_of(claim)
    words = [f'{name} "{claim.declared}" is false.' if claim.declarations else f"{name} has no constraint."]
    words += ["No release can meet it."] if claim.is_impossible else []
    words += [f'{folder.place(child)} asks for "{child.constraint}".' for child in claim.stricter[:1]]
    places: list[tuple[Folder, Declaration | Diagnostic]] = [(folder, d) for d in claim.declarations]
    if trial := claim.witness:
        errors = errors_of(trial, folder)
        said = _said(trial.baseline.folder, errors)
        words += [f"{trial.build.version} fails at {trial.result.step}{said}.", *map(str, claim.crossed)]
        places += [(trial.baseline.folder, error) for error in errors]
    words += [f"Write `{fix.line}`." for fix in fixes[:1]]
    return Finding("false", folder, " ".join(words), *_first_place(places), claim=claim, fixes=fixes)


def broken(measurement: Measurement) -> Iterator[Finding]:
    if result := measurement.breakage:
        # The version that is shown may stop sooner than the one that got furthest.
        where = f" at {result.step}" if result.step == measurement.baseline.result.step else ""
        finding = _failure("broken", measurement, result, f"Every version tried fails{where}")
        yield replace(finding, where=where)


def broken_tests(measurement: Measurement, newest_engines: Sequence[str]) -> Iterator[Finding]:
    """A finding if its tests fail everywhere.

    A rejected test file counts only if the newest engine rejects it.
    """
    runs = measurement.tests
    failing = []
    for run in filter(own_tests.counts, runs):
        if own_tests.is_about_the_module(run) or title(run.engine.name, run.engine.version) in newest_engines:
            failing.append(run)
    if failing and not any(run.outcome == "pass" for run in runs):
        yield _failure("tests", measurement, failing[0], "Its tests fail on every version tried")


def unreached(folder: Folder, reached: str, required: str, measurements: Sequence[Measurement]) -> Finding:
    own = next((measurement for measurement in measurements if measurement.folder is folder), None)
    why, places = "", []
    if required == "test" and reached == "plan":
        why = ": no run of its tests passed" if folder.test_files else ": it has no test file"
    elif own and failed(own.baseline.result):
        why = _said(folder, own.baseline.result.errors)
        places = [(folder, e) for e in own.baseline.result.errors]
    elif own and (reason := why_stopped(own.baseline.result)):
        why = f": {reason}"
    return Finding("unreached", folder, f"It did not get as far as {required}{why}.", *_first_place(places))


def incomplete(folder: Folder, measurements: Sequence[Measurement]) -> Iterator[Finding]:
    """A finding if the machine failed, or a version that was chosen could not be had."""
    results = [
        result for measurement in measurements for result in (measurement.baseline.result, *measurement.tests)
    ]
    results = [result for result in results if result.outcome in ("error", "timeout")]
    results += [
        trial.plan
        for measurement in measurements
        for trial in measurement.trials
        if trial.plan.outcome in TROUBLE
    ]
    if reasons := list(dict.fromkeys(result.reason or result.outcome for result in results)):
        yield Finding("incomplete", folder, f"Not all of it could run: {some(reasons, 2)}.")


def beyond_the_sources(claim: Claim) -> Iterator[Finding]:
    """A finding if no source has any Terraform that a module accepts, so that nothing of its range ran."""
    if (
        claim.package == "terraform"
        and claim.status != "false"
        and claim.declarations
        and not claim.has_release
    ):
        problem = f'Terraform "{claim.declared}" could not be tried: no source has such a release.'
        yield Finding("incomplete", claim.folder, problem)


def _failure(kind: FindingKind, measurement: Measurement, result: Result, words: str) -> Finding:
    folder = measurement.folder
    if name := measurement.baseline.subject.inputs_name:
        words += f" with {name}"
    place = _first_place([(folder, error) for error in result.errors])
    return Finding(kind, folder, f"{words}{_said(folder, result.errors)}.", *place, result=result)


def _said(folder: Folder, errors: Sequence[Diagnostic]) -> str:
    if not errors:
        return ""
    words = clipped(errors[0].as_line(), _LONGEST_ERROR).removesuffix(".")
    return f" ({place}: {words})" if (place := folder.place(errors[0])) else f" ({words})"


def _first_place(places: Sequence[tuple[Folder, Declaration | Diagnostic]]) -> tuple[Path | None, int | None]:
    real = ((file, said.line) for folder, said in places if (file := folder.real_file(said)))
    return next(real, (None, None))
