"""Conditions, and the rules that say what a case expects."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from tfmatrix.model.results import Action, TestStatus
from tfmatrix.model.selectors import Range
from tfmatrix.model.toolchain import ENGINES, package_name, refers_to
from tfmatrix.model.versions import Version
from tfmatrix.spec.fields import Lowered, Many, keys_named_by, text
from tfmatrix.spec.yaml_file import Json, Model, Unquoted
from tfmatrix.text import as_json, ending

Versions = Mapping[str, Version | None]  # a toolchain: one engine and its providers

_Range = Annotated[Range, PlainValidator(lambda v: Range.parse(text(v)), json_schema_input_type=str | float)]
Condition = Annotated[dict[str, _Range], keys_named_by(package_name)]


def holds(condition: Mapping[str, Range], versions: Versions) -> bool:
    """If it names engines, the cell's must be one of them and fit. Every provider named must fit."""
    engines = [name for name in condition if name in ENGINES]
    if engines and not any(name in versions and condition[name].holds(versions[name]) for name in engines):
        return False
    for name, span in condition.items():
        if name not in ENGINES:
            named = [versions[own] for own in versions if refers_to(name, own)]
            if not any(span.holds(version, for_provider=True) for version in named):
                return False
    return True


def any_holds(conditions: Sequence[Mapping[str, Range]], versions: Versions) -> bool:
    """No condition at all holds everywhere."""
    return not conditions or any(holds(condition, versions) for condition in conditions)


def is_regex(message: str) -> bool:
    return len(message) > 2 and message[0] == message[-1] == "/"


def pattern(message: str) -> re.Pattern[str]:
    if is_regex(message):
        return re.compile(message[1:-1])
    return re.compile(re.escape(" ".join(message.split())))


def found(message: str, among: Iterable[str]) -> bool:
    return any(map(pattern(message).search, among))


def _checked_message(message: str) -> str:
    if not message.strip():
        raise ValueError("an empty message matches everything\nQuote part of the diagnostic.")
    try:
        pattern(message)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{message} is not a regular expression: {error}") from None
    return message


Messages = Many[Annotated[str, AfterValidator(_checked_message)]]


def _file_content(value: Any) -> str | None:
    if value is None or (isinstance(value, Unquoted) and value in ("null", "~")):
        return None
    return _checked_message(text(value)) if is_regex(text(value)) else text(value)


_Outputs = Annotated[dict[str, Json] | None, Field(description="Output values, type and all.")]
_Actions = Annotated[
    dict[str, Annotated[Action, Lowered]] | None,
    Field(description="The action on each resource; one left out must have no change."),
]
_Stdout = Annotated[Messages, Field(description="Text or /regex/ that must all be found in what it prints.")]
_Tests = Annotated[
    dict[str, Annotated[TestStatus, Lowered]] | None, Field(description="How each `run` of a test ends.")
]
_Files = Annotated[
    dict[str, Annotated[str | None, PlainValidator(_file_content, json_schema_input_type=str | None)]] | None,
    Field(description="Text or /regex/ that each file must hold, or null if it must be absent."),
]


class Facts(Model):
    """What one step must have planned, printed and left."""

    outputs: _Outputs = None
    actions: _Actions = None
    stdout: _Stdout = []
    tests: _Tests = None
    files: _Files = None

    @property
    def reads_plan(self) -> bool:
        return self.outputs is not None or self.actions is not None

    def in_words(self) -> list[str]:
        parts = [f"output {name} = {as_json(value)}" for name, value in (self.outputs or {}).items()]
        parts += [f"{address}: {action}" for address, action in (self.actions or {}).items()]
        parts += ["no changes"] if self.actions == {} else []
        parts += [f"stdout: {message}" for message in self.stdout]
        parts += [f"test {name}: {status}" for name, status in (self.tests or {}).items()]
        files = (self.files or {}).items()
        return parts + [
            f"no file {path}" if held is None else f"{path} holds: {held}" for path, held in files
        ]


class Rule(Model):
    """What a cell must do where the rule applies."""

    when: Many[Condition] = []
    """Where the rule applies: a condition, or a list of which any may match."""
    bug: bool | None = None
    """Whether this behaviour is the bug. By default a failure is, and a pass is not."""
    unsupported: bool = False
    """The release does not have the feature yet, so it neither shows the bug nor has it fixed."""
    outcome: Annotated[Literal["pass", "fail", "crash", "timeout"], Lowered] = "pass"
    step: Annotated[str | None, Lowered] = None
    """The step that stops."""
    error: Messages = []
    """Text or /regex/ that must all be found in the errors."""
    warning: Messages = []
    """Text or /regex/ that must all be found in the warnings."""
    no_warning: Messages = []
    """Text or /regex/ that no warning may hold; /./ forbids every warning."""
    outputs: _Outputs = None
    actions: _Actions = None
    stdout: _Stdout = []
    tests: _Tests = None
    files: _Files = None
    at: Annotated[dict[str, Facts], keys_named_by(str.lower)] = {}
    """What earlier steps must show, by their names."""
    note: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.outcome == "fail" and not self.error:
            raise ValueError("a fail rule needs `error`\nQuote the error, so that no other failure fits.")
        if self.outcome == "pass" and (self.error or self.step):
            raise ValueError("a pass has no `error` or `step`\nAdd `outcome: fail`.")
        if self.outcome == "timeout" and self.error:
            raise ValueError("a timeout has no `error`\nRemove it.")
        if self.unsupported and self.bug:
            raise ValueError("a rule cannot be both `unsupported` and the `bug`\nRemove one of them.")
        if {"true", "false"} & {message.lower() for message in self.no_warning}:
            raise ValueError("`no_warning` takes a message\nWrite /./ to forbid every warning.")
        return self

    @property
    def facts(self) -> Facts:
        """What it says of the last plan or apply, and of the last step."""
        return Facts.model_construct(**{key: getattr(self, key) for key in Facts.model_fields})

    @property
    def reads_plan(self) -> bool:
        own = self.outputs is not None or self.actions is not None
        return own or any(facts.reads_plan for facts in self.at.values())

    def in_words(self) -> str:
        parts = [ending(self.outcome, self.step)]
        parts += [f"error: {message}" for message in self.error]
        parts += [f"warning: {message}" for message in self.warning]
        parts += [f"no warning: {message}" for message in self.no_warning]
        parts += [f"at {name}, {part}" for name, facts in self.at.items() for part in facts.in_words()]
        return "; ".join(parts + self.facts.in_words())


PASSES = Rule.model_construct()


def rule_for(rules: Sequence[Rule], versions: Versions) -> Rule:
    return next((rule for rule in rules if any_holds(rule.when, versions)), PASSES)


def first_unreachable(rules: Sequence[Rule]) -> int | None:
    """The first rule that no toolchain could reach: its range is empty, or earlier rules cover it."""
    probes: dict[str, set[Version | None]] = {name: {Version((0, 0, 0))} for name in ENGINES}
    for name, span in (item for rule in rules for condition in rule.when for item in condition.items()):
        near = probes.setdefault(name, {None, Version((0, 0, 0))})
        for major, minor, patch, *_ in (term.bound.numbers for term in span.terms):
            steps = [
                (major, minor, patch),
                (major, minor, patch + 1),
                (major, minor + 1, 0),
                (major + 1, 0, 0),
            ]
            near.update(map(Version, steps))
    engines = [(name, version) for name in ENGINES for version in probes.pop(name)]
    waiting = dict(enumerate(rules))
    for tried, (engine, *providers) in enumerate(product(engines, *probes.values())):
        reached = rule_for(rules, dict([engine, *zip(probes, providers, strict=True)]))  # type: ignore[list-item]
        waiting = {index: rule for index, rule in waiting.items() if rule is not reached}
        if not waiting or tried > 20_000:  # too many to be sure: accuse no rule
            return None
    return min(waiting)
