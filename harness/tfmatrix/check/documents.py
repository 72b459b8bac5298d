"""A check's report as `--json` prints it, and as history keeps it."""

from dataclasses import asdict
from typing import Any

from tfmatrix.check.claims import Claim, errors_of
from tfmatrix.check.findings import Finding
from tfmatrix.check.report import CheckReport, ModuleReport
from tfmatrix.check.trials import Measurement
from tfmatrix.compare.evidence import failed, why_stopped
from tfmatrix.files import as_argument
from tfmatrix.history.modules import CheckedModule, DeclaredRange
from tfmatrix.matrix.folders import Folder
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.results import Diagnostic, document
from tfmatrix.model.toolchain import Build


def report_json(report: CheckReport) -> dict[str, Any]:
    return document(
        report.results,
        status=int(report.status),
        require=report.options.settings.require,
        ran=report.ran,
        modules=[_module(module) for module in report.modules],
        left_out=[{"folder": as_argument(path), "reason": why} for path, why in report.left_out.items()],
        unused_stubs=report.unused_stubs,
        fixed=report.fixed,
    )


def for_history(module: ModuleReport, *, narrowed: bool) -> CheckedModule:
    results = [measurement.baseline.result for measurement in module.measurements]
    for measurement in module.measurements:
        for trial in measurement.trials:
            results += filter(None, (trial.plan, trial.test))
    problems = []
    for finding in module.findings:
        if not (finding.claim or finding.accepted):
            where = "" if finding.folder is module.folder else f"{finding.folder.label}: "
            problems.append(where + finding.message)
    return CheckedModule(
        folder=module.folder.path,
        cells=tuple(dict.fromkeys(result.id for result in results)),
        declarations=tuple(
            DeclaredRange(
                claim.folder.label,
                claim.package,
                claim.declared,
                "".join(map(claim.folder.place, claim.declarations[:1])),
                claim.status,
                claim.evidence,
            )
            for claim in module.claims
        ),
        narrowed=narrowed,
        summary=module.headline,
        problems=tuple(problems),
    )


def _module(module: ModuleReport) -> dict[str, Any]:
    return {
        "module": as_argument(module.folder.path),
        "needs_caller": module.folder.plain.needs_caller,
        "answer": module.headline,
        "reached": module.reached,
        "findings": [_finding(finding) for finding in module.findings],
        "folders": [_measurement(measurement) for measurement in module.measurements],
        "claims": [_claim(claim) for claim in module.claims],
        "deprecations": [
            {
                "place": found.place,
                "message": found.warning.message,
                "since": _build(found.since),
                "fails_on": _build(found.fails_on),
            }
            for found in module.deprecations
        ],
        "differences": [
            {
                "folder": found.label,
                "on": [_build(build) for build in found.builds],
                "against": _build(found.reference),
                **asdict(found.change),
            }
            for found in module.differences
        ],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "name": finding.name,
        "folder": finding.folder.label,
        "message": finding.message,
        "file": finding.file and as_argument(finding.file),
        "line": finding.line,
        "accepted": bool(finding.accepted),
        "fixes": [
            {"file": as_argument(f.file), "line": f.declared.line, "constraint": f.constraint, "text": f.line}
            for f in finding.fixes
        ],
    }


def _measurement(measurement: Measurement) -> dict[str, Any]:
    baseline = measurement.baseline
    reference, guess = baseline.result, baseline.guess
    return {
        "folder": measurement.folder.label,
        "role": measurement.folder.role,
        "inputs": baseline.subject.inputs_name,
        "depth": baseline.depth_word,
        "baseline": reference.id,
        "reason": why_stopped(reference) or None,
        "shared_errors": [
            _error(measurement.folder, error) for error in reference.errors if failed(reference)
        ],
        "next_step": measurement.next_step or None,
        "broken": measurement.breakage is not None,
        "made_up": baseline.made_up_values,
        "unknown": sorted({name for name, _ in guess.unknown}),
        "made_up_files": sorted(guess.files),
        "made_up_data": baseline.made_up_data,
        "found": {name: as_argument(file) for name, file in guess.found_in.items()},
        "tests": [{"cell": run.id, "outcome": run.outcome} for run in measurement.tests],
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
        "exact": all(boundary.is_exact for boundary in claim.crossed) if claim.crossed else None,
        **{state: list(map(str, claim.versions(state))) for state in ("planned", "validated")},
        "failures": [
            {
                "version": str(version),
                "declared": version in claim.broken,
                "cell": trial.result.id,
                "errors": [_error(trial.baseline.folder, error) for error in errors_of(trial, folder)],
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
