"""Decides how a command ended, and whether that counts. It reads evidence, and does no I/O."""

import re
import signal
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from tfmatrix.engine.commands import Command
from tfmatrix.engine.output import Output, quotes_configuration
from tfmatrix.engine.phrases import (
    INCOMPATIBLE_PLUGIN,
    MACHINE_TROUBLE,
    MISSING_VARIABLE,
    MISSING_VARIABLE_NAME,
    NO_MODULE,
    NO_PROVIDER,
    NOT_BUILT_IN,
    PROVIDER_ASKED_FOR,
    PROVIDER_DID_NOT_START,
    PROVIDER_DIED,
    UNREADABLE_MODULE,
)
from tfmatrix.model.not_run import Excluded, MachineFailure, MissingVariables, NeedsCloud, NotRun, SetUpFailed
from tfmatrix.model.results import Diagnostic, Outcome, TestStatus
from tfmatrix.model.toolchain import provider_name

_REFUSALS = {
    ("plan", 2): Diagnostic("error", "The plan is not empty", "-detailed-exitcode gave exit status 2."),
    ("fmt", 3): Diagnostic("error", "Files are not formatted", "-check gave exit status 3."),
}


@dataclass(frozen=True)
class NotSupplied(MachineFailure):
    """The engine asked for a provider or a module that the cell lacks. The runner tries to mend that."""

    providers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """All that is known about one finished command."""

    command: Command
    output: Output
    tests: Mapping[str, TestStatus] | None = None
    machine: MachineFailure | None = None  # what the kernel, the disk or the proxy reported
    provider_crash: tuple[str | None, str] | None = None  # the panic and trace of one that the proxy saw die
    all_proxied: bool = False  # so no provider can have died unseen
    cloud: NeedsCloud | None = None
    excluded_by: str | None = None  # the constraint that rules out the toolchain
    set_up: str | None = None  # what the step is part of, if not the cell itself
    is_own_text: Callable[[str], bool] = lambda _phrase: False  # the configuration or its inputs hold it


@dataclass(frozen=True)
class Ending:
    """How the engine ended, and why that does not count, if it does not."""

    outcome: Outcome
    diagnostics: tuple[Diagnostic, ...] = ()
    not_run: NotRun | None = None
    trace: str = ""
    retry_alone: bool = False


def classify(evidence: Evidence) -> Ending:
    ending = _how_it_ended(evidence)
    not_run = _why_it_does_not_count(evidence, ending)
    if evidence.set_up and (not_run or ending.outcome != "pass"):
        errors = (d.message for d in ending.diagnostics if d.severity == "error")
        reason = f"{evidence.set_up}: {not_run.reason if not_run else next(errors, ending.outcome)}"
        kept = isinstance(not_run, Excluded | MachineFailure)
        not_run = replace(not_run, reason=reason) if not_run and kept else SetUpFailed(reason)
    return replace(ending, not_run=not_run)


def _how_it_ended(evidence: Evidence) -> Ending:
    output = evidence.output
    if output.status is None:
        return Ending("timeout", retry_alone=evidence.cloud is None)
    if output.status == 0:
        return Ending("pass", output.diagnostics)
    if evidence.provider_crash:
        panic, trace = evidence.provider_crash
        added = (Diagnostic("error", f"panic: {panic}"),) if panic else ()
        return Ending("crash", output.diagnostics + added, trace=trace, retry_alone=not panic)
    if output.panic or output.trace:
        return Ending("crash", output.diagnostics, trace=output.trace)
    if _said(PROVIDER_DIED, evidence):
        return Ending("crash", output.diagnostics, retry_alone=True)
    return Ending("fail", output.diagnostics + (() if output.errors else _silent_refusal(evidence)))


def _silent_refusal(evidence: Evidence) -> tuple[Diagnostic, ...]:
    """An error for the commands that say no by their exit status alone."""
    if failed := [name for name, status in (evidence.tests or {}).items() if status == "fail"]:
        return (Diagnostic("error", "A test failed", ", ".join(failed)),)
    refusal = _REFUSALS.get((evidence.command.name, evidence.output.status or 0))
    return (refusal,) if refusal else ()


def _why_it_does_not_count(evidence: Evidence, ending: Ending) -> NotRun | None:
    """Why an ending is not the configuration's: the machine, the toolchain, or what was not given."""
    if evidence.machine:
        return evidence.machine
    if ending.outcome == "pass":
        idle = evidence.tests is not None and "pass" not in evidence.tests.values()
        return Excluded("this engine found no test to run") if idle else None
    if ending.outcome == "timeout":
        return evidence.cloud
    if failure := _machine_failure(evidence, ending):
        return failure
    if ending.outcome == "crash":
        return evidence.cloud
    if incompatible := _said(INCOMPATIBLE_PLUGIN, evidence):
        return Excluded(incompatible[0])
    if absent := _said(NOT_BUILT_IN, evidence):
        return Excluded(f"this engine has no built-in provider {absent[1]}")
    if _said(PROVIDER_DID_NOT_START, evidence):
        return MachineFailure("a provider could not start", retry_alone=True)
    if evidence.excluded_by:
        return Excluded(evidence.excluded_by)
    errors = [d.message for d in ending.diagnostics if d.severity == "error"]
    if all(map(MISSING_VARIABLE.match, errors)):
        names = tuple(MISSING_VARIABLE_NAME.findall("\n".join(errors)))
        return MissingVariables(f"it needs a value for the variable {', '.join(names)}", names)
    return _not_supplied(ending) or evidence.cloud


def _not_supplied(ending: Ending) -> NotSupplied | None:
    """The providers or the module that the engine lacked, unless the code has an error of its own."""
    errors = [d for d in ending.diagnostics if d.severity == "error"]
    lacks = [d for d in errors if NO_PROVIDER.match(d.message) or NO_MODULE.match(d.message)]
    if not lacks or any((d.file or d.summary == UNREADABLE_MODULE) and d not in lacks for d in errors):
        return None
    said = " ".join(" ".join(d.message for d in lacks if NO_PROVIDER.match(d.message)).split())
    addresses = (
        "".join(groups).rpartition("/-/")[2].removeprefix("-/") for groups in PROVIDER_ASKED_FOR.findall(said)
    )
    names = set()
    for address in addresses:
        with suppress(ValueError):
            names.add(provider_name(address))
    what = (
        f"the provider {', '.join(sorted(names))}" if names else "a provider" if said else "a remote module"
    )
    return NotSupplied(
        f"the engine asked for {what}, which tfmatrix could not supply", providers=tuple(sorted(names))
    )


def _machine_failure(evidence: Evidence, ending: Ending) -> MachineFailure | None:
    output, status = evidence.output, evidence.output.status or 0
    if trouble := _said(MACHINE_TROUBLE, evidence):
        return MachineFailure(f"the machine failed: {trouble[0]}", retry_alone=True)
    if output.panic or output.trace or evidence.provider_crash:
        return None
    if status > 128:
        name = signal.strsignal(status - 128) if status - 128 < signal.NSIG else None
        return MachineFailure(f"the engine was stopped: {name}", retry_alone=True)
    errors = [d.message for d in ending.diagnostics if d.severity == "error"]
    if status not in evidence.command.failing_statuses or not errors:
        return MachineFailure(
            f"the engine exited with status {status}" + (f": {errors[0]}" if errors else " and said nothing")
        )
    if ending.outcome == "crash" and evidence.all_proxied:
        return MachineFailure(
            "the engine lost its connection to a provider that still runs", retry_alone=True
        )
    return None


def speaks_of_the_machine(errors: Iterable[Diagnostic]) -> bool:
    """Whether it is worth looking at the machine, whoever wrote these words."""
    return any(MACHINE_TROUBLE.search(error.message) for error in errors)


def _said(phrase: re.Pattern[str], evidence: Evidence) -> re.Match[str] | None:
    """The phrase in the engine's own words. A configuration's words never decide an outcome."""
    messages = (d.message for d in evidence.output.errors if not quotes_configuration(d))
    matches = (match for message in messages for match in phrase.finditer(message))
    return next((match for match in matches if not evidence.is_own_text(match[0])), None)
