"""What one result proves. A version is blamed only where another got further with the same inputs."""

import re
from dataclasses import dataclass
from typing import Literal

from tfmatrix.model.not_run import MachineFailure, MissingVariables, NeedsCloud, NoBuild
from tfmatrix.model.results import Result
from tfmatrix.runtime.base import Box
from tfmatrix.workspace.layout import Layout
from tfmatrix.workspace.offline import OVERRIDE_FILE

State = Literal["planned", "validated", "fails", "untried"]
WORKS = ("planned", "validated")
VALIDATED, PLANNED = 2, 3

_STEPS_PASSED = {"init": 0, "validate": 1}
_NO_FILE = re.compile(r'no file exists at (?:"([^"]+)"|(\S+?);)|open (\S+): no such file')
_BAD_VALUE = re.compile(r"Invalid value for (input )?variable")


@dataclass(frozen=True)
class Reading:
    state: State
    reason: str = ""  # why it is untried


def depth(result: Result) -> int:
    """How many steps passed; -1 if the result says nothing about the configuration."""
    if result.outcome == "pass":
        return PLANNED
    if result.step is None or result.outcome not in ("fail", "crash", "blocked"):
        return -1
    return _STEPS_PASSED.get(result.step, VALIDATED)


def failed(result: Result) -> bool:
    return result.outcome in ("fail", "crash")


def read(result: Result, reference: Result) -> Reading:
    """`reference` is the result that got furthest with these inputs."""
    if result.outcome == "pass":
        return Reading("planned")
    if failed(result) and result.errors and all(OVERRIDE_FILE in (d.file or "") for d in result.errors):
        return Reading("untried", "it rejects the settings that keep a provider from calling its cloud")
    if failed(result) and depth(reference) >= VALIDATED and _is_its_own(result, reference):
        return Reading("fails")
    if depth(result) == VALIDATED:
        return Reading("validated")
    return Reading("untried", result.reason or "it stops at a failure that is not the version's")


def _is_its_own(result: Result, reference: Result) -> bool:
    """Engines meet one fault at different steps, so stopping earlier is not enough."""
    if reference.outcome == "pass":
        return True
    shared = {(d.file, d.line) for d in reference.errors if d.file}
    own = [d for d in result.errors if (d.file, d.line) not in shared and not _NO_FILE.search(d.message)]
    return depth(result) < depth(reference) and bool(own or not result.errors)


def lacks_input(result: Result) -> bool:
    return bool(result.errors) and all(_NO_FILE.search(d.message) for d in result.errors)


def exposes_secret(result: Result) -> bool:
    """Engines before 0.15 accept such an output, and show its value."""
    return any(d.summary == "Output refers to sensitive values" for d in result.errors)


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
    if missing := _NO_FILE.search(messages):
        path = next(filter(None, missing.groups())).replace(f"{Box.root}/{Layout.home}/", "~/")
        return f"Give --file '{path.removeprefix('./')}=FILE'."
    if _BAD_VALUE.search(messages):
        return "Give the variable another value with --var or --var-file."
    if result.stubs and failed(result) and "cannot be determined until apply" not in messages:
        return (
            f"If a stub's answer is the cause ({', '.join(result.stubs)}), give your own with --stubs FILE."
        )
    return ""


def why_stopped(result: Result) -> str:
    """The reason of a result that did not run to its end, less what `next_step` says."""
    match result.not_run:
        case MissingVariables():
            return "it needs values for variables"
        case NeedsCloud(data_sources=names, signs_in=False) if names:
            return "; ".join(f"{name} calls a cloud" for name in names)
    return result.reason or ""
