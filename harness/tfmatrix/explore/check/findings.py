"""Everything that a check found, its exit status, and its JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from tfmatrix.explore.check.claims import Claim, claims_of, errors_of
from tfmatrix.explore.check.evidence import PLANNED, VALIDATED, depth, failed, next_step, why_stopped
from tfmatrix.explore.check.folders import Folder
from tfmatrix.explore.check.notes import Deprecation, Difference, deprecations, differences
from tfmatrix.explore.check.survey import Subject, Survey
from tfmatrix.matrix.input_flags import as_argument
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.results import Diagnostic, Exit, Result, document
from tfmatrix.model.toolchain import Build


@dataclass(frozen=True)
class ModuleFindings:
    """About one named folder, with its examples."""

    folder: Folder
    targets: list[Subject]
    claims: list[Claim]
    deprecations: list[Deprecation]
    differences: list[Difference]
    uncalled: list[Folder]  # they have `configuration_aliases`, and so do not run by themselves

    @property
    def false(self) -> list[Claim]:
        """A child that stands in has made its parent's claim false already."""
        false = [claim for claim in self.claims if claim.status == "false"]
        own = {claim.package for claim in false if claim.folder is self.folder}
        return [claim for claim in false if claim.folder.role != "child" or claim.package not in own]

    @property
    def was_checked(self) -> bool:
        return any(
            depth(target.reference) >= VALIDATED and self.folder.path in target.folder.modules
            for target in self.targets
        )

    @property
    def is_incomplete(self) -> bool:
        """The machine failed, or a version that was chosen could not be had."""
        results = (
            t.result for target in self.targets for line in target.trials.values() for t in line.values()
        )
        return any(result.outcome in ("error", "timeout", "unavailable") for result in results)

    def to_json(self) -> dict[str, Any]:
        return {
            "module": as_argument(self.folder.path),
            "needs_caller": self.folder.plain.needs_caller,
            "folders": [_target(target) for target in self.targets],
            "claims": [_claim(claim) for claim in self.claims],
            "deprecations": [
                {
                    "place": found.place,
                    "message": found.warning.message,
                    "since": _build(found.since),
                    "fails_on": _build(found.fails_on),
                }
                for found in self.deprecations
            ],
            "differences": [
                {
                    "folder": found.target.label,
                    "on": [_build(build) for build in found.builds],
                    "against": _build(found.reference),
                    **asdict(found.change),
                }
                for found in self.differences
            ],
        }


@dataclass(frozen=True)
class CheckReport:
    """What `check` found, for each folder that was named."""

    modules: list[ModuleFindings]
    results: list[Result]
    silent_sources: list[str]  # why each did not answer

    @property
    def status(self) -> Exit:
        if any(found.false for found in self.modules):
            return Exit.SURPRISE
        complete = all(found.was_checked and not found.is_incomplete for found in self.modules)
        return Exit.OK if complete else Exit.INCOMPLETE

    def to_json(self) -> dict[str, Any]:
        return document(self.results, modules=[found.to_json() for found in self.modules])


def findings_of(survey: Survey) -> list[ModuleFindings]:
    claims, found = claims_of(survey), []
    for folder in (folder for folder in survey.folders if folder.parent is None):
        targets = [target for target in survey.targets if target.folder.named is folder]
        own_claims = [claim for claim in claims if claim.folder.named is folder]
        uncalled = [other for other in survey.folders if other.named is folder and other.plain.needs_caller]
        found.append(
            ModuleFindings(
                folder, targets, own_claims, deprecations(targets), list(differences(targets)), uncalled
            )
        )
    return found


def depth_word(target: Subject) -> str:
    return {PLANNED: "planned", VALIDATED: "validated"}.get(depth(target.reference), "unchecked")


def _target(target: Subject) -> dict[str, Any]:
    reference = target.reference
    return {
        "folder": target.folder.label,
        "role": target.folder.role,
        "inputs": target.given.name or None,
        "depth": depth_word(target),
        "baseline": reference.id,
        "reason": why_stopped(reference) or None,
        "shared_errors": [_error(target.folder, error) for error in reference.errors if failed(reference)],
        "next_step": next_step(reference) or None,
    }


def _claim(claim: Claim) -> dict[str, Any]:
    folder = claim.folder
    return {
        "folder": folder.label,
        "name": claim.package,
        "status": claim.status,
        "declared": [_declaration(folder, declared) for declared in claim.declarations],
        "stricter_children": [_declaration(folder, declared) for declared in claim.stricter],
        "floor": claim.floor and str(claim.floor),
        **{state: list(map(str, claim.versions(state))) for state in ("planned", "validated")},
        "failures": [
            {
                "version": str(version),
                "declared": version in claim.broken,
                "cell": trial.result.id,
                "errors": [_error(trial.target.folder, error) for error in errors_of(trial, folder)],
            }
            for version, trial in claim.measured.items()
            if trial.reading.state == "fails"
        ],
        "untried": [{"versions": versions, "reason": reason} for reason, versions in claim.untried.items()],
    }


def _declaration(folder: Folder, declared: Declaration) -> dict[str, str]:
    return {"constraint": declared.constraint.text, "place": folder.place(declared)}


def _error(folder: Folder, error: Diagnostic) -> dict[str, str]:
    return {"place": folder.place(error), "message": error.message}


def _build(build: Build | None) -> dict[str, str | None] | None:
    return {"name": build.name, "version": build.version_text} if build else None
