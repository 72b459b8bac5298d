"""Everything that a check found, and its exit status."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from tfmatrix.check import findings
from tfmatrix.check.claims import Claim, claims_of
from tfmatrix.check.discovery import Options
from tfmatrix.check.findings import Finding
from tfmatrix.check.fixes import Fix
from tfmatrix.check.notes import Deprecation, Difference, deprecations, differences
from tfmatrix.check.trials import Measurement
from tfmatrix.compare.evidence import PLANNED, VALIDATED
from tfmatrix.files import as_argument
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder
from tfmatrix.model.names import title
from tfmatrix.model.results import Exit, Result
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.spec.check import Accepted
from tfmatrix.text import listed

Depth = Literal["nothing", "validate", "plan", "test"]


@dataclass(frozen=True)
class ModuleReport:
    """About one module, with its examples."""

    folder: Folder
    measurements: list[Measurement]
    claims: list[Claim]
    reached: Depth
    findings: list[Finding]
    deprecations: list[Deprecation]
    differences: list[Difference]

    @property
    def name(self) -> str:
        return self.folder.path.name if self.folder.path == Path.cwd() else as_argument(self.folder.path)

    @property
    def own_claims(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.folder is self.folder]

    @property
    def false(self) -> list[Claim]:
        return [finding.claim for finding in self.findings if finding.claim]

    @property
    def status(self) -> Exit:
        return _worst([finding.status for finding in self.findings])

    @property
    def headline(self) -> str:
        """The answer in a few words, to follow the module's name."""
        open_ = [finding for finding in self.findings if not finding.accepted]
        first = {finding.kind: finding for finding in reversed(open_)}
        if broken := first.get("broken"):
            who = "it" if broken.folder is self.folder else broken.folder.label
            return f"{who} fails on every version tried"
        if false := first.get("false"):
            names = dict.fromkeys(title(finding.claim.package) for finding in open_ if finding.claim)
            who = "it" if false.folder is self.folder else "a folder of it"
            return f"what {who} declares for {listed(names)} is false"
        if "tests" in first:
            return "its tests fail on every version tried"
        if self.findings and not open_:
            return "it has only findings that are accepted"
        if self.reached == "nothing":
            return "it could not be checked"
        if "unreached" in first:
            return "it could only be validated" if self.reached == "validate" else "no test of it passed"
        if "incomplete" in first:
            return "the check is incomplete; see what was not tried"
        if untested := [title(claim.package) for claim in self.own_claims if claim.status == "untested"]:
            return f"nothing proved false; the range for {listed(untested)} is untested"
        if any(claim.status == "holding" for claim in self.own_claims):
            return "what it declares holds on the versions tried"
        return "it declares no versions"


@dataclass(frozen=True)
class CheckReport:
    """What `check` found, for each module."""

    modules: list[ModuleReport]
    results: list[Result]
    ran: int  # cells; the other results are from an earlier check
    options: Options
    left_out: dict[Path, str]  # and why
    unused_stubs: list[str]
    silent_sources: list[str]  # why each did not answer
    hides: bool = False  # some result lacks what depends on a secret or a private input
    fixed: bool = False  # the fixes have been written

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for module in self.modules for finding in module.findings]

    @property
    def fixes(self) -> list[Fix]:
        return [fix for finding in self.findings if not finding.accepted for fix in finding.fixes]

    @property
    def unused_accepts(self) -> list[Accepted]:
        """The entries of `accept` for a folder that was checked, and that has no such finding."""
        checked = {claim.folder.path for module in self.modules for claim in module.claims}
        unused = []
        for accepted in self.options.settings.accept:
            is_checked = any(self.options.is_named_by(accepted.folder, path) for path in checked)
            if is_checked and all(finding.accepted is not accepted for finding in self.findings):
                unused.append(accepted)
        return unused

    @property
    def status(self) -> Exit:
        return _worst([module.status for module in self.modules])

    def to_json(self) -> dict[str, Any]:
        from tfmatrix.check.documents import report_json

        return report_json(self)


def module_reports(
    measured: Sequence[Measurement], choices: Choices, options: Options
) -> Iterator[ModuleReport]:
    """A report for each module, from the trials of it and of its examples."""
    all_claims = claims_of(measured, choices)
    for folder in dict.fromkeys(one.folder for one in measured if one.folder.parent is None):
        measurements = [measurement for measurement in measured if measurement.folder.named is folder]
        claims = [claim for claim in all_claims if claim.folder.named is folder]
        reached = _reached(folder, measured)
        found = _findings(folder, measurements, claims, reached, choices, options)
        yield ModuleReport(
            folder,
            measurements,
            claims,
            reached,
            [finding.with_acceptance(options) for finding in found],
            deprecations(measurements),
            list(differences(measurements)),
        )


def _reached(folder: Folder, measurements: Sequence[Measurement]) -> Depth:
    """How far a module got, by itself or through whatever calls it."""
    depth = max((measurement.baseline.depth_of(folder.path) for measurement in measurements), default=-1)
    tests = (run for measurement in measurements if measurement.folder is folder for run in measurement.tests)
    if any(run.outcome == "pass" for run in tests):
        return "test"
    return "plan" if depth == PLANNED else "validate" if depth == VALIDATED else "nothing"


def _findings(
    folder: Folder,
    measurements: Sequence[Measurement],
    claims: Sequence[Claim],
    reached: Depth,
    choices: Choices,
    options: Options,
) -> list[Finding]:
    false = [claim for claim in claims if claim.status == "false"]
    # A child that stands in has made its parent's claim false already.
    own = {claim.package for claim in false if claim.folder is folder}
    found = [findings.false_declaration(c) for c in false if c.folder.role != "child" or c.package not in own]
    newest = [title(name, v) for name in ENGINES for v in choices.releases(name)[-1:]]
    for measurement in (measurement for measurement in measurements if measurement.folder.role != "child"):
        found += findings.broken(measurement)
        found += findings.broken_tests(measurement, newest)
    order, required = get_args(Depth), options.settings.require
    is_broken = any(finding.kind in ("broken", "tests") and finding.folder is folder for finding in found)
    if order.index(reached) < order.index(required) and not is_broken:
        found.append(findings.unreached(folder, reached, required, measurements))
    for claim in (claim for claim in claims if claim.folder is folder):
        found += findings.beyond_the_sources(claim)
    return [*found, *findings.incomplete(folder, measurements)]


def _worst(statuses: Sequence[Exit]) -> Exit:
    return next((status for status in (Exit.SURPRISE, Exit.INCOMPLETE) if status in statuses), Exit.OK)
