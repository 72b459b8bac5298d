"""What a cell produced. Logic reads the real `Observation`; a `Result` is what may be shown and stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal

from tfmatrix.model.not_run import MachineFailure, NotRun
from tfmatrix.model.steps import Role
from tfmatrix.model.toolchain import Build, Mode

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Outcome = Literal["pass", "fail", "crash", "timeout", "skipped", "unavailable", "blocked", "error"]
Verdict = Literal["expected", "regressed", "fixed", "changed"]
Action = Literal["create", "update", "replace", "delete", "forget", "read", "no-op"]
TestStatus = Literal["pass", "fail", "skip"]
Cloud = Literal["none", "replies", "emulated"]

RAN = ("pass", "fail", "crash", "timeout")
NO_CHANGE = ("no-op", "read")
JSON_FORMAT = 1


class Exit(IntEnum):
    """A command's exit status."""

    OK = 0
    SURPRISE = 1
    BAD_INPUT = 2
    INCOMPLETE = 3


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning of the engine."""

    severity: Literal["error", "warning"]
    summary: str
    detail: str = ""
    file: str | None = None  # relative to the root module
    line: int | None = None
    context: str | None = None  # the block, such as `data "aws_ami" "web"`
    code: str | None = None  # the quoted source line; never one of a variable file

    @property
    def message(self) -> str:
        """What rules search: summary and detail, with line wrapping removed."""
        return " ".join(f"{self.summary} {self.detail}".split())

    def as_line(self) -> str:
        return " ".join(": ".join(filter(None, [self.summary, self.detail])).split())

    def as_text(self) -> str:
        lines = [f"{self.severity.capitalize()}: {self.summary}"]
        if self.place:
            lines.append(f"  on {self.place}" + (f", in {self.context}" if self.context else ""))
        lines += [f"  | {line}" for line in (self.code or "").splitlines()]
        return "\n".join(lines + self.detail.splitlines())

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


def distinct(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each diagnostic once: engines repeat themselves, within a step and from step to step."""
    first: dict[object, Diagnostic] = {}
    for d in diagnostics:
        first.setdefault((d.severity, d.message, d.file, d.line), d)
    return list(first.values())


class HasDiagnostics:
    """Gives the errors and the warnings among `diagnostics`."""

    diagnostics: tuple[Diagnostic, ...]

    @property
    def errors(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "warning"]


@dataclass(frozen=True)
class CommandLog:
    """A command line as it really ran."""

    command: str
    status: int | None  # None: stopped by the harness
    output: str = ""  # kept for the command that failed


@dataclass(frozen=True)
class StepResult(HasDiagnostics):
    """How one step ended, and what was read from it. What was not read is None."""

    name: str
    command: str  # as the case has it
    outcome: Outcome
    seconds: float | None = None
    status: int | None = None  # the exit status; None if the harness stopped it
    outputs: dict[str, Any] | None = None
    actions: dict[str, Action] | None = None
    stdout: Any = None  # text; in an observation it may be `Hidden`, as may each of the files
    tests: dict[str, TestStatus] | None = None
    files: dict[str, Any] | None = None  # None for one that is absent
    # The rest stays in this process.
    values: dict[str, dict[str, Any]] | None = field(default=None, compare=False)  # of each resource
    diagnostics: tuple[Diagnostic, ...] = field(default=(), compare=False)
    commands: tuple[CommandLog, ...] = field(default=(), compare=False)
    role: Role = field(default="main", compare=False)
    not_run: NotRun | None = field(default=None, compare=False)  # why its outcome does not count
    failed_in: str | None = field(default=None, compare=False)  # the `show` that was to read it
    remark: str | None = field(default=None, compare=False)  # what tfmatrix can add to a failure
    trace: str = field(default="", compare=False)  # of a panic
    retry_alone: bool = field(default=False, compare=False)  # a busy machine could have caused it

    def to_json(self) -> dict[str, Any]:
        always = {key: getattr(self, key) for key in ("name", "command", "outcome", "seconds", "status")}
        read = {key: getattr(self, key) for key in ("outputs", "actions", "stdout", "tests", "files")}
        return always | {key: value for key, value in read.items() if value is not None}


@dataclass(frozen=True)
class Observation(HasDiagnostics):
    """What a cell's steps really did.

    Its values carry typed marks, and only `publish` may make it fit to show.
    """

    all_steps: tuple[StepResult, ...] = ()  # set-up included
    not_run: NotRun | None = None
    stubs: tuple[str, ...] = ()  # the data sources that a stub answered
    guessed: tuple[str, ...] = ()  # the types whose values a recorded schema made up
    made_up: tuple[str, ...] = ()  # the types whose answers were made from their schema
    cloud: Cloud = "none"
    refused: tuple[str, ...] = ()  # the calls that nothing answered, as METHOD HOST/PATH
    unused_replies: tuple[str, ...] = ()  # where each reply stands that no call matched
    supplied: tuple[Build, ...] = ()  # the providers that the engine asked for, beyond the cell's own
    needed: tuple[str, ...] = ()  # what it read of its root, beyond its modules' folders
    engine: "BuildInfo | None" = None
    seconds: float = field(default=0.0, compare=False)
    shown_names: Mapping[str, str] = field(
        default_factory=dict
    )  # for the addresses and files that are hidden

    @cached_property
    def steps(self) -> tuple[StepResult, ...]:
        """The cell's own. A rule must not take the errors of set-up for theirs."""
        return tuple(step for step in self.all_steps if step.role == "main")

    @property
    def outcome(self) -> Outcome:
        return self.not_run.outcome if self.not_run else self.steps[-1].outcome

    @property
    def step(self) -> str | None:
        """The name of the step that stopped the cell."""
        last = self.steps[-1] if self.steps else None
        if not last or (last.outcome == "pass" and not last.not_run):
            return None
        return last.failed_in or last.name

    @property
    def reason(self) -> str | None:
        return self.not_run.reason if self.not_run else self.steps[-1].remark

    @property
    def retry_alone(self) -> bool:
        busy = isinstance(self.not_run, MachineFailure) and self.not_run.retry_alone
        return busy or any(step.retry_alone for step in self.all_steps)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:  # type: ignore[override]
        """Each once, in the order of the files: engines work in parallel, so their own order varies."""
        said = distinct(d for step in self.steps for d in step.diagnostics)
        return tuple(
            sorted(said, key=lambda d: (d.severity, d.file is None, d.file or "", d.line or 0, d.message))
        )

    @property
    def last_plan(self) -> StepResult | None:
        """The last plan or apply that was read."""
        return next((step for step in reversed(self.steps) if step.outputs is not None), None)

    @property
    def outputs(self) -> dict[str, Any] | None:
        return self.last_plan.outputs if self.last_plan else None

    @property
    def actions(self) -> dict[str, Action] | None:
        return self.last_plan.actions if self.last_plan else None

    @property
    def values(self) -> dict[str, dict[str, Any]] | None:
        return self.last_plan.values if self.last_plan else None


@dataclass(frozen=True)
class Mismatch:
    """One way in which a cell departs from its rule."""

    kind: Literal[
        "outcome", "step", "error", "warning", "output", "action", "stdout", "test", "file", "other"
    ]
    text: str
    name: str = field(default="", compare=False)  # of the output, resource, test or file

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class BuildInfo:
    """The build that a result came from."""

    name: str
    version: str | None  # None when built in; the selector when it matched nothing
    source: str | None
    sha256: str | None
    mode: Mode = "real"

    @staticmethod
    def of(build: Build) -> "BuildInfo":
        return BuildInfo(build.name, build.version_text, build.source, build.sha256, build.mode)


@dataclass(frozen=True, kw_only=True)
class Result(HasDiagnostics):
    """A cell's run as it may be shown and stored. It is the unit of `--json`, history and every report."""

    id: str
    case: str
    variant: str
    engine: BuildInfo
    providers: tuple[BuildInfo, ...] = ()
    runtime: str
    outcome: Outcome
    step: str | None = None
    verdict: Verdict | None = None
    seconds: float = 0.0
    diagnostics: tuple[Diagnostic, ...] = ()
    outputs: dict[str, Any] | None = None
    actions: dict[str, Action] | None = None
    reason: str | None = None
    optional: bool = False  # an `unavailable` that the run may succeed without
    expected: str = "pass"  # the rule, in words
    note: str | None = None  # the rule's note
    mismatches: tuple[Mismatch, ...] = ()
    bug: bool | None = None  # whether the cell shows its case's bug; None where that is not known
    unsupported: bool = False  # its release does not have the feature yet
    alternative: str | None = None  # a, b, ...: which of several passes it is, when none is known as the bug
    not_run: NotRun | None = None
    steps: tuple[StepResult, ...] = ()  # those that ran, without set-up
    prior: str | None = None  # where the state that the steps began with came from
    cloud: Cloud = "none"
    refused: tuple[str, ...] = ()  # the calls that nothing answered, as METHOD HOST/PATH
    unused_replies: tuple[str, ...] = ()  # where each reply stands that no call matched
    stubs: tuple[str, ...] = ()
    made_up: tuple[str, ...] = ()  # the types whose answers were made from their schema
    unused_stubs: tuple[str, ...] = ()  # given, and nothing asked for them
    emulator: BuildInfo | None = None
    needed: tuple[str, ...] = ()  # what it read of its root, beyond its modules' folders
    commands: tuple[CommandLog, ...] = ()
    title: str = ""
    issue: str | None = None
    tags: tuple[str, ...] = ()
    repeat: str = ""  # the command that runs this cell again, from the project root
    case_hash: str = ""  # the variant's files, inputs and rules
    fingerprint: str = ""  # case_hash, every build, and tfmatrix's version
    # These stay in this process: planned attributes may hold state, and the folder is a local path.
    values: dict[str, dict[str, Any]] | None = field(default=None, compare=False)
    kept: str | None = field(default=None, compare=False)

    @property
    def ran(self) -> bool:
        return self.outcome in RAN

    @property
    def surprise(self) -> bool:
        return self.verdict not in (None, "expected")

    @property
    def incomplete(self) -> bool:
        """It should have run and did not."""
        return not self.ran and self.outcome != "skipped" and not self.optional

    @property
    def schema_only(self) -> bool:
        return any(provider.mode == "schema-only" for provider in self.providers)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = _adapter().dump_python(self, mode="json", exclude=_WRITTEN_APART)
        return data | {
            "mismatches": [mismatch.text for mismatch in self.mismatches],
            "mismatch_kinds": [mismatch.kind for mismatch in self.mismatches],
            "steps": [step.to_json() for step in self.steps],
        }

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Result":
        texts = data.get("mismatches", [])
        kinds = data.get("mismatch_kinds") or ["other"] * len(texts)
        mismatches = [Mismatch(kind, text) for kind, text in zip(kinds, texts, strict=True)]
        return _adapter().validate_python(data | {"mismatches": mismatches})


@dataclass(frozen=True)
class CellRun:
    """A cell that has run: what to reason about, and what to show."""

    seen: Observation = field(repr=False)
    result: Result
    hides: bool = False  # the result lacks something that depends on a secret or a private input
    hidden_variables: frozenset[str] = frozenset()  # those of the root that were given one


_WRITTEN_APART = {"values", "kept", "steps", "mismatches"}


@cache
def _adapter() -> "TypeAdapter[Result]":
    from pydantic import TypeAdapter

    return TypeAdapter(Result)


def document(results: Iterable[Result], **more: object) -> dict[str, Any]:
    """What `--json` prints."""
    return {"format": JSON_FORMAT, "cells": [result.to_json() for result in results], **more}


def exit_status(results: Iterable[Result], *, may_be_idle: bool = False) -> Exit:
    """1 for a surprise; 3 if a cell that should have run did not, or none ran and some should have."""
    results = list(results)
    if any(result.surprise for result in results):
        return Exit.SURPRISE
    is_idle = not any(result.ran for result in results)
    if any(result.incomplete for result in results) or (is_idle and not may_be_idle):
        return Exit.INCOMPLETE
    return Exit.OK


@dataclass(frozen=True)
class Reproduction:
    """A case's files, as far as they may be shown."""

    folder: str  # from the project root
    files: dict[str, str]
    left_out: list[str]  # the names of the others
    masked: bool  # the case may hold secrets, so its literal values are hidden
