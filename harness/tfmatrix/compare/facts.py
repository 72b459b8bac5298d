"""What a cell planned, printed and left, as named facts; and which of them vary from run to run."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal

from tfmatrix.log import log
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.marks import UNKNOWN, VARIES, Hidden, SteadyText, as_shown, real, same_value
from tfmatrix.model.results import BuildInfo, CellRun, Observation, StepResult
from tfmatrix.model.values import ValuePath, parts_of, with_leaf
from tfmatrix.text import counted

TEXTS = ("stdout", "file")
# What tells engines and builds apart in any text, and is no behaviour.
_MAKERS = r"registry\.(?:terraform\.io|opentofu\.org)|Terraform|OpenTofu|\b(?:terraform|tofu)(?= )"
_WORD_ENDS = re.compile(r'(\s+|(?<=["\]}]),|,(?="))')  # JSON on one line has no spaces
_HASH_LINE = re.compile(r'(?m)^ *"(h1|zh):\S+",\n')


@dataclass(frozen=True, order=True)
class Fact:
    """The name of one thing that a step shows."""

    kind: Literal["output", "action", "value", "stdout", "test", "file"]
    name: str = field(default="", repr=False)  # of the output, resource, test or file
    attribute: str = ""
    at: str = ""  # the step, if it is not the last plan or apply, or else the last of all
    hidden_as: str | None = field(default=None, compare=False)  # where the name may not be shown

    @property
    def shown_name(self) -> str:
        return self.hidden_as or self.name

    def __str__(self) -> str:
        name = f"{self.shown_name}.{self.attribute}" if self.attribute else self.shown_name
        what = name if self.kind in ("action", "value") else f"{self.kind} {name}".strip()
        return f"{what} at {self.at}" if self.at else what


Facts = dict[Fact, Any]
Varying = Collection[tuple[Fact, ValuePath]]  # facts, each with the place within it that varies
RunCells = Callable[[Sequence[Cell]], list[CellRun]]  # the runs in the order of the cells


def run_again(run: RunCells, cells: Sequence[Cell]) -> list[CellRun]:
    """Run cells again to see what varies: in another second, so that a timestamp shows itself."""
    if cells:
        log.info("%s again, to see what varies from run to run", counted(len(cells), "cell"))
        time.sleep(1 - time.time() % 1)
    return run(cells)


def varying_facts(cells: Iterable[Sequence[CellRun]]) -> set[tuple[Fact, ValuePath]]:
    """What differs between two runs of any one cell, or holds today's date and so will differ tomorrow."""
    today, varying = _today(), set()
    for runs in cells:
        shown = [facts_of(run.seen) for run in runs]
        for fact in {fact for facts in shown for fact in facts if fact.kind not in TEXTS}:
            varying |= {(fact, place) for place in _unsteady([facts.get(fact) for facts in shown], today)}
    return varying


def facts_of(seen: Observation) -> Facts:
    """All that a cell shows. Of one that did not pass, only what the step that stopped it shows of why."""
    if seen.outcome != "pass":
        stopped = (pair for step in seen.steps[-1:] for pair in _of_step(step, "", "", seen.shown_names))
        return {fact: value for fact, value in stopped if fact.kind in ("test", "action")}
    found: Facts = {}
    for step in seen.steps:
        plan_at = "" if step is seen.last_plan else step.name
        found.update(_of_step(step, plan_at, "" if step is seen.steps[-1] else step.name, seen.shown_names))
    return found


def steady_facts(runs: Sequence[CellRun], varying: Varying = ()) -> Facts:
    """The facts of one cell's runs, with a mark in place of whatever varies."""
    first, *others = (facts_of(run.seen) for run in runs)
    for fact, place in varying:
        if fact in first:
            first[fact] = _marked(first[fact], place)
    builds = (runs[0].result.engine, *runs[0].result.providers)
    for fact, text in first.items():
        if fact.kind in TEXTS and text is not None:
            repeats = [other.get(fact) or "" for other in others]
            first[fact] = _steady_text(real(text), real(repeats), builds)
            if isinstance(text, Hidden):
                first[fact] = Hidden(
                    first[fact], text=as_shown(_steady_text(text.text, as_shown(repeats), builds))
                )
    return first


def _of_step(step: StepResult, plan_at: str, at: str, names: Mapping[str, str]) -> Iterator[tuple[Fact, Any]]:
    for name, value in (step.outputs or {}).items():
        yield Fact("output", name, at=plan_at), value
    for address, action in (step.actions or {}).items():
        yield Fact("action", address, "", plan_at, names.get(address)), action
    for address, values in (step.values or {}).items():
        for name, value in values.items():
            yield Fact("value", address, name, plan_at, names.get(address)), value
    if step.stdout is not None:
        yield Fact("stdout", at=at), step.stdout
    for name, status in (step.tests or {}).items():
        yield Fact("test", name, at=at), status
    for place, text in (step.files or {}).items():
        yield Fact("file", place, "", at, names.get(place)), text


def _today() -> re.Pattern[str]:
    return re.compile(datetime.now(UTC).strftime("%Y-?%m-?%d"))


def _unsteady(values: list[Any], today: re.Pattern[str]) -> Iterator[ValuePath]:
    """The smallest places within a value at which its runs differ."""
    first, *others = values = real(values)
    keys = [key for key, _ in parts_of(first)]
    is_one_type = all(type(other) is type(first) for other in others)
    if keys and is_one_type and all(dict(parts_of(other)).keys() == set(keys) for other in others):
        for key in keys:
            yield from ((key, *place) for place in _unsteady([value[key] for value in values], today))
    elif today.search(str(first)) or not all(same_value(first, other) for other in others):
        yield ()


def _marked(value: Any, place: ValuePath) -> Any:
    if isinstance(value, Hidden):
        return replace(value, value=_marked(value.value, place))
    if not place:
        return value if value is UNKNOWN else VARIES
    key = place[0]
    return with_leaf(value, (key,), _marked(value[key], place[1:])) if key in dict(parts_of(value)) else value


def _steady_text(text: str, others: list[str], builds: Sequence[BuildInfo]) -> SteadyText:
    """What a text shares with the cell's own other runs. On another version its lines stand elsewhere."""
    text, others = _HASH_LINE.sub("", text), [_HASH_LINE.sub("", other) for other in others]
    words = _WORD_ENDS.split(text)
    others_words = [_WORD_ENDS.split(other) for other in others]
    today = _today()
    pieces = [""]
    if all(len(other) == len(words) for other in others_words):
        for word, *rest in zip(words, *others_words, strict=True):
            if all(word == other for other in rest) and not today.search(word):
                pieces[-1] += word
            else:
                pieces.append("")
    else:
        shared = set.intersection(*(set(other.splitlines()) for other in others))
        for is_shared, lines in groupby(text.splitlines(), shared.__contains__):
            if is_shared:
                pieces[-1] += "".join(f"{line}\n" for line in lines)
            else:
                pieces.append("\n")
    versions = "|".join(re.escape(build.version) for build in builds if build.version)
    makers = re.compile(rf'{_MAKERS}|(?<=version)(?:": ?"| += ")(?:{versions})(?=")')
    return SteadyText(tuple(part for piece in pieces for part in _split_at(makers, piece)))


def _split_at(makers: re.Pattern[str], text: str) -> Iterator[str]:
    """The text around each name or version of a build. What leads up to a version's quote stays."""
    done = 0
    for match in makers.finditer(text):
        yield text[done : match.start() + match[0].rfind('"') + 1]
        done = match.end()
    yield text[done:]
