"""What a cell produced. A `Result` is the unit of `--json`, history and every report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from tfmatrix.model.toolchain import Build, Mode

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Step = Literal["init", "validate", "plan"]
Outcome = Literal["pass", "fail", "crash", "timeout", "skipped", "unavailable", "blocked", "error"]
Verdict = Literal["expected", "regressed", "fixed", "changed"]
Action = Literal["create", "update", "replace", "delete", "forget", "read", "no-op"]

RAN = ("pass", "fail", "crash", "timeout")
UNKNOWN = "(unknown)"
SENSITIVE = "(sensitive)"
JSON_FORMAT = 1


@dataclass(frozen=True)
class Diagnostic:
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

    def as_text(self) -> str:
        lines = [f"{self.severity.capitalize()}: {self.summary}"]
        if self.place:
            lines.append(f"  on {self.place}" + (f", in {self.context}" if self.context else ""))
        lines += [f"  | {line}" for line in (self.code or "").splitlines()]
        return "\n".join(lines + self.detail.splitlines())

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


@dataclass(frozen=True)
class CommandLog:
    command: str
    status: int | None  # None: stopped by the harness
    output: str = ""  # kept for the command that failed


@dataclass(frozen=True)
class Observation:
    """What the runner saw, before any rule is held against it."""

    outcome: Outcome
    step: Step | None = None
    reason: str | None = None  # why it is skipped, unavailable, blocked, an error or a timeout
    diagnostics: tuple[Diagnostic, ...] = ()
    outputs: dict[str, Any] | None = None
    actions: dict[str, Action] | None = None
    values: dict[str, dict[str, Any]] | None = None  # each resource's planned attributes
    stubs: tuple[str, ...] = ()  # the data sources that a stub answered
    commands: tuple[CommandLog, ...] = ()
    optional: bool = False  # an `unavailable` that the run may succeed without
    trace: str = ""  # of a panic
    doubtful: bool = False  # a busy machine could have caused it
    guessed: tuple[str, ...] = ()  # the data sources whose values a recorded schema made up

    @property
    def cause(self) -> str:
        """Why it did not pass, in one message."""
        return self.reason or next(iter(self.messages("error")), self.outcome)

    def messages(self, severity: str) -> list[str]:
        return [d.message for d in self.diagnostics if d.severity == severity]


@dataclass(frozen=True)
class BuildInfo:
    name: str
    version: str | None  # None when built in; the selector when it matched nothing
    source: str | None
    sha256: str | None
    mode: Mode = "real"

    @staticmethod
    def of(build: Build) -> "BuildInfo":
        return BuildInfo(build.name, build.version_text, build.source, build.sha256, build.mode)


@dataclass(frozen=True, kw_only=True)
class Result:
    """A judged cell, with secrets removed."""

    id: str
    case: str
    variant: str
    engine: BuildInfo
    providers: tuple[BuildInfo, ...] = ()
    runtime: str
    outcome: Outcome
    step: Step | None = None
    verdict: Verdict | None = None
    seconds: float = 0.0
    diagnostics: tuple[Diagnostic, ...] = ()
    outputs: dict[str, Any] | None = None
    actions: dict[str, Action] | None = None
    reason: str | None = None
    optional: bool = False  # an `unavailable` that the run may succeed without
    expected: str = "pass"  # the rule, in words
    note: str | None = None  # the rule's note
    mismatches: tuple[str, ...] = ()  # where the observation departs from the rule
    stubs: tuple[str, ...] = ()
    commands: tuple[CommandLog, ...] = ()
    title: str = ""
    issue: str | None = None
    tags: tuple[str, ...] = ()
    repeat: str = ""  # the command that runs this cell again, from the project root
    case_hash: str = ""  # the variant's files, inputs and rules
    fingerprint: str = ""  # case_hash, every build, and tfmatrix's version
    # These two stay in this process: planned attributes may hold state, and the folder is a local path.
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

    @property
    def errors(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "warning"]

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = _adapter().dump_python(self, mode="json", exclude={"values", "kept"})
        return data

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Result":
        return _adapter().validate_python(data)


@cache
def _adapter() -> "TypeAdapter[Result]":
    from pydantic import TypeAdapter

    return TypeAdapter(Result)


def document(results: Iterable[Result], **more: object) -> dict[str, Any]:
    """What `--json` prints."""
    return {"format": JSON_FORMAT, "cells": [result.to_json() for result in results], **more}


def exit_status(results: Iterable[Result], *, may_be_idle: bool = False) -> int:
    """1 for a surprise; 3 if a cell that should have run did not, or none ran and some should have."""
    results = list(results)
    if any(result.surprise for result in results):
        return 1
    if any(result.incomplete for result in results) or not (
        may_be_idle or any(result.ran for result in results)
    ):
        return 3
    return 0
