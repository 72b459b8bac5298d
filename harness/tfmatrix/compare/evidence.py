"""What one result proves. A version is blamed only where another got further with the same inputs."""

from dataclasses import dataclass
from typing import Literal

from tfmatrix.compare.messages import is_same_finding
from tfmatrix.engine.phrases import BAD_VARIABLE_VALUE, NO_FILE
from tfmatrix.model.not_run import MachineFailure, MissingVariables, NeedsCloud, NoBuild
from tfmatrix.model.results import CellRun, Diagnostic, Result
from tfmatrix.runtime.base import Box
from tfmatrix.workspace.layout import PROVIDERS_FILE, STUB_OVERRIDE_FILE, Layout

State = Literal["planned", "validated", "fails", "untried"]
WORKS = ("planned", "validated")
VALIDATED, PLANNED = 2, 3

_STEPS_PASSED = {"init": 0, "validate": 1}


@dataclass(frozen=True)
class Reading:
    """What one result says of the version that it ran on."""

    state: State
    reason: str = ""  # why it is untried, or only validated


def depth(result: Result) -> int:
    """How many steps passed; -1 if the result says nothing about the configuration."""
    if result.outcome == "pass":
        return PLANNED
    if result.step is None or result.outcome not in ("fail", "crash", "blocked"):
        return -1
    return _STEPS_PASSED.get(result.step, VALIDATED)


def failed(result: Result) -> bool:
    return result.outcome in ("fail", "crash")


def reading_of(run: CellRun, reference: CellRun) -> Reading:
    """What a run says of its version. `reference` is the run that got furthest with these inputs."""
    result = run.result
    if result.outcome == "pass":
        return Reading("planned")
    if failed(result) and result.errors and all(map(is_in_added_file, result.errors)):
        return Reading("untried", "it rejects a stub or a provider block that tfmatrix added")
    if failed(result) and depth(reference.result) >= VALIDATED and _is_its_own(run, reference):
        return Reading("fails")
    if depth(result) == VALIDATED:
        return Reading("validated", why_stopped(result) if reference.result.outcome == "pass" else "")
    return Reading("untried", result.reason or "it stops at a failure that is not the version's")


def is_in_added_file(error: Diagnostic) -> bool:
    return (error.file or "").endswith((PROVIDERS_FILE, STUB_OVERRIDE_FILE))


def _is_its_own(run: CellRun, reference: CellRun) -> bool:
    """Whether the reference lacks this failure.

    Engines meet one fault at different steps, so that is no sign.
    """
    if reference.result.outcome == "pass":
        return True
    if depth(run.result) >= depth(reference.result):
        return False
    placed = [error for error in reference.seen.errors if error.file]
    for error in run.seen.errors:
        if not missing_file(error) and not any(is_same_finding(error, other) for other in placed):
            return True
    return not run.seen.errors


def missing_file(error: Diagnostic) -> str | None:
    """The file that an error asks for, as `--file` names it."""
    if not (missing := NO_FILE.search(error.message)):
        return None
    return next(filter(None, missing.groups())).replace(f"{Box.root}/{Layout.home}/", "~/").removeprefix("./")


def lacks_input(result: Result) -> bool:
    return bool(result.errors) and all(map(missing_file, result.errors))


def next_step(result: Result) -> str:
    """What would take a result further."""
    match result.not_run:
        case MissingVariables(names=names):
            return f"Give --var or --var-file for {', '.join(names)}."
        case NoBuild(is_module=False):
            return "Name a source that has it in TFMATRIX_SOURCES: `official`, or a mirror."
        case MachineFailure(is_module=True):
            return "Run it where that host answers, or point the call's `source` at a copy."
        case NeedsCloud(signs_in=True):
            return "No input or stub takes it further: the provider signs in before it plans."
        case NeedsCloud(data_sources=[first, *_]):
            return f"Give --stubs FILE, with a line like `{first}: {{id: example}}`."
    messages = " ".join(d.message for d in result.errors)
    if path := next(filter(None, map(missing_file, result.errors)), None):
        return f"Give --file '{path}=FILE'."
    if BAD_VARIABLE_VALUE.search(messages):
        return "Give the variable another value with --var or --var-file."
    answered = ", ".join((*result.stubs, *result.made_up))
    if answered and failed(result) and "cannot be determined until apply" not in messages:
        return f"If a stub's answer is the cause ({answered}), give your own with --stubs FILE."
    return ""


def why_stopped(result: Result) -> str:
    """The reason of a result that did not run to its end, less what `next_step` says."""
    match result.not_run:
        case MissingVariables():
            return "it needs values for variables"
        case NeedsCloud(data_sources=names, signs_in=False) if names:
            return "; ".join(f"{name} calls a cloud" for name in names)
    return result.reason or ""
