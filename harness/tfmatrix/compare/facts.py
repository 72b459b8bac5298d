"""What a cell planned, printed and left, as named facts; and which of them vary from run to run."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from tfmatrix.compare.values import same_value
from tfmatrix.model.hidden import Hidden, unhidden
from tfmatrix.model.results import UNKNOWN, Result, StepResult

VARIES = "(varies)"
TEXTS = ("stdout", "file")
# What tells engines and builds apart in any text, and is no behaviour.
_MAKERS = re.compile(r"registry\.(terraform\.io|opentofu\.org)|Terraform|OpenTofu|\b(terraform|tofu)(?= )")
_WORD_ENDS = re.compile(r'(\s+|(?<=["\]}]),|,(?="))')  # JSON on one line has no spaces
_HASH_LINE = re.compile(r'(?m)^ *"(h1|zh):\S+",\n')


class Fact(NamedTuple):
    """The name of one thing that a step shows."""

    kind: Literal["output", "action", "value", "stdout", "test", "file"]
    name: str = ""  # of the output, resource, test or file
    attribute: str = ""
    at: str = ""  # the step, if it is not the last plan or apply, or else the last of all

    def __str__(self) -> str:
        name = f"{self.name}.{self.attribute}" if self.attribute else self.name
        what = name if self.kind in ("action", "value") else f"{self.kind} {name}".strip()
        return f"{what} at {self.at}" if self.at else what


Facts = dict[Fact, Any]
Varying = Collection[tuple[Fact, tuple[str | int, ...]]]  # facts, each with the place within it that varies


def facts_of(result: Result) -> Facts:
    """Of a cell that did not pass, only what the step that stopped it shows of why."""
    last_plan = next((step for step in reversed(result.steps) if step.outputs is not None), None)
    if result.outcome != "pass":
        stopped = result.steps[-1:]
        return {f: v for step in stopped for f, v in _of_step(step, "", "") if f.kind in ("test", "action")}
    found = dict(_of_plan(result, ""))
    for step in result.steps:
        plan_at = None if step is last_plan else step.name
        found |= dict(_of_step(step, plan_at, "" if step is result.steps[-1] else step.name))
    return found


def steady_facts(runs: Sequence[Result], varying: Varying = ()) -> Facts:
    """The facts of one cell's runs, with a mark in place of whatever varies."""
    first, *others = map(facts_of, runs)
    for fact, place in varying:
        if fact in first:
            first[fact] = _marked(first[fact], place)
    for fact in (fact for fact in first if fact.kind in TEXTS and first[fact] is not None):
        text, repeats = first[fact], [other.get(fact) or "" for other in others]
        first[fact] = _steady_text(text, repeats, runs[0])
        if isinstance(text, Hidden):
            first[fact] = Hidden(_steady_text(unhidden(text), unhidden(repeats), runs[0]), first[fact])
    return first


def varying_facts(cells: Iterable[Sequence[Result]]) -> set[tuple[Fact, tuple[str | int, ...]]]:
    """What differs between two runs of any one cell, or holds today's date and so will differ tomorrow."""
    today, varying = _today(), set()
    for runs in cells:
        shown = list(map(facts_of, runs))
        for fact in {fact for facts in shown for fact in facts if fact.kind not in TEXTS}:
            varying |= {(fact, place) for place in _unsteady([facts.get(fact) for facts in shown], today)}
    return varying


def _of_plan(plan: Result | StepResult, at: str) -> Iterator[tuple[Fact, Any]]:
    yield from ((Fact("output", name, at=at), value) for name, value in (plan.outputs or {}).items())
    yield from ((Fact("action", address, at=at), action) for address, action in (plan.actions or {}).items())
    for address, values in (plan.values or {}).items():
        yield from ((Fact("value", address, name, at), value) for name, value in values.items())


def _of_step(step: StepResult, plan_at: str | None, at: str) -> Iterator[tuple[Fact, Any]]:
    if plan_at is not None:
        yield from _of_plan(step, plan_at)
    if step.stdout is not None:
        yield Fact("stdout", at=at), step.stdout
    yield from ((Fact("test", name, at=at), status) for name, status in (step.tests or {}).items())
    yield from ((Fact("file", place, at=at), text) for place, text in (step.files or {}).items())


def _today() -> re.Pattern[str]:
    return re.compile(datetime.now(UTC).strftime("%Y-?%m-?%d"))


def _unsteady(values: list[Any], today: re.Pattern[str]) -> Iterator[tuple[str | int, ...]]:
    """The smallest places within a value at which its runs differ."""
    first = values[0]
    keys: Iterable[Any] | None = None
    if all(isinstance(value, dict) and value.keys() == first.keys() for value in values):
        keys = first
    elif all(isinstance(value, list) and len(value) == len(first) for value in values):
        keys = range(len(first))
    if keys is not None:
        yield from ((key, *place) for key in keys for place in _unsteady([v[key] for v in values], today))
    elif today.search(str(first)) or not all(same_value(first, other) for other in values[1:]):
        yield ()


def _marked(value: Any, place: tuple[str | int, ...]) -> Any:
    if not place:
        return value if value == UNKNOWN else VARIES
    key, rest = place[0], place[1:]
    if isinstance(value, dict) and key in value:
        return value | {key: _marked(value[key], rest)}
    if isinstance(value, list):
        return [_marked(item, rest) if index == key else item for index, item in enumerate(value)]
    return value


def _steady_text(text: str, others: list[str], result: Result) -> str:
    """Text is held against the cell's own runs only: its lines stand elsewhere on another version."""
    words, today = _WORD_ENDS.split(text), _today()
    others_words = [_WORD_ENDS.split(other) for other in others]
    if any(len(other) != len(words) for other in others_words):
        common = (
            line if all(line in other.splitlines() for other in others) else VARIES
            for line in text.splitlines()
        )
        text = re.sub(rf"(?:{re.escape(VARIES)}\n)+", f"{VARIES}\n", "\n".join(common) + "\n")
    else:
        runs = zip(words, *others_words, strict=True)
        text = "".join(
            word if len({word, *rest}) == 1 and not today.search(word) else VARIES for word, *rest in runs
        )
    for build in (build for build in (result.engine, *result.providers) if build.version):
        text = re.sub(rf'(version": ?"){re.escape(build.version or "")}(?=")', rf"\1{VARIES}", text)
        text = re.sub(rf'(version += "){re.escape(build.version or "")}(?=")', rf"\1{VARIES}", text)
    return _MAKERS.sub(VARIES, _HASH_LINE.sub("", text))
