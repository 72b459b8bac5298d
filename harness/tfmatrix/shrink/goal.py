"""What a smaller configuration must still do: the same failure, or the same difference."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.changes import Change
from tfmatrix.compare.facts import TEXTS, Fact, Varying
from tfmatrix.compare.messages import telling_diagnostics
from tfmatrix.hcl.syntax import line_span
from tfmatrix.model.marks import as_shown
from tfmatrix.model.results import CellRun, Diagnostic, Result
from tfmatrix.model.tree import joined
from tfmatrix.shrink.candidate import Candidate

NEUTRAL = re.compile(r"[a-zA-Z][0-9]?|[0-9]|[xX1_-]+")
# Hints, stack traces, numbers, hashes, and the names that passes make.
_NOISE = re.compile(
    r"Did you mean [^?]*\?|\bgoroutine [0-9].*|\b(?:[0-9]\w*|\w+_2|(?=[a-f]*[0-9])[0-9a-f]{7,})\b"
)
_MAY_GO = frozenset(
    ("module", "var", "local", "main", "tf", "json", "tfvars", "tfmatrix", "modules", "remote")
)
_FRAME = re.compile(r"(?m)^(?!runtime|panic|testing|created by|.*[pP]anic)([\w./@*()-]+\.[\w.]+)\(")
_Words = tuple[str, ...]


class Clue(NamedTuple):
    """Where the bug seems to be."""

    text: str = ""  # which may hold addresses
    path: str = ""
    line: int = 0

    def span(self, candidate: Candidate) -> tuple[int, int]:
        return line_span(candidate.files.get(self.path, b""), self.line)


def _words(text: str) -> _Words:
    return tuple(re.findall(r"\w+", _NOISE.sub(" ", text[:4000])))


@dataclass(frozen=True)
class Vocabulary:
    """The author's own words, which shrinking may take out of a message or replace with neutral ones."""

    own: frozenset[str]

    def alike(self, old: _Words, new: _Words) -> bool:
        for step, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if step != "equal":
                lost = [word for word in old[i:j] if word not in self.own]
                if not all(word in _MAY_GO or NEUTRAL.fullmatch(word) for word in (*lost, *new[k:m])):
                    return False
        return True

    def among(self, old: _Words, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        return [d for d in diagnostics if self.alike(old, _words(d.message))]


def stopping_command(result: Result) -> str | None:
    """The command that stopped a cell. Its step's name would change when an earlier step goes."""
    return result.steps[-1].command.split()[0] if result.step and result.steps else None


def _frame(result: Result) -> list[str]:
    """The function that panicked. Many panics have the same words."""
    return _FRAME.findall(result.steps[-1].trace if result.steps else "")[:1]


@dataclass(frozen=True)
class Failure:
    """The goal where one toolchain fails. Any other must do no worse than it did."""

    like: Result
    error: Diagnostic | None  # None for a hang, or a crash that says nothing
    other: Result | None
    vocabulary: Vocabulary

    def fits(self, side: int, result: Result) -> bool:
        """Whether one side still does what it did. Side 0 is the one that fails."""
        like = self.other if side and self.other else self.like
        if side and result.outcome == "pass":
            return True
        if (result.outcome, stopping_command(result)) != (like.outcome, stopping_command(like)):
            return False
        known = [_words(d.message) for d in telling_diagnostics(like)]
        for diagnostic in telling_diagnostics(result):
            if not any(self.vocabulary.among(words, [diagnostic]) for words in known):
                return False
        if side:
            return result.outcome != self.like.outcome or not self._found(result)
        return (not self.error or bool(self._found(result))) and _frame(result) == _frame(like)

    def shown_by(self, runs: Sequence[CellRun], varying: Varying = ()) -> bool:
        return all(self.fits(side, run.result) for side, run in enumerate(runs))

    def clue(self, candidate: Candidate, runs: Sequence[CellRun]) -> Clue:
        found = self._found(runs[0].result) or runs[0].result.errors
        placed = [d for d in (*found, *runs[0].result.errors) if d.file and d.line]
        return _clue(candidate, (placed or found)[0]) if found else Clue()

    def _found(self, result: Result) -> list[Diagnostic]:
        return self.vocabulary.among(_words(self.error.message), result.errors) if self.error else []


def _clue(candidate: Candidate, diagnostic: Diagnostic) -> Clue:
    places = (joined(root, diagnostic.file or "") for root in candidate.roots)
    path = next((place for place in places if place in candidate.files), "")
    return Clue("" if path else diagnostic.message, path, diagnostic.line or 0)


@dataclass(frozen=True)
class PlanDifference:
    """One way in which two passes differ."""

    kind: tuple[str, ...]  # what must stay as it is: the kind of fact, and of its two values
    subject: _Words  # what may become neutral
    text: str  # for people
    fact: Fact | None = None
    warning: Diagnostic | None = None


def differences(runs: Sequence[CellRun], varying: Varying = ()) -> Iterator[PlanDifference]:
    """How the bad side, which is the first, differs from the good one. The most harmful come first."""
    after, before = (Behaviour.of([run], varying) for run in runs)
    for fact, change in sorted(before.differences(after), key=_harmlessness):
        subject = fact.name
        if fact.kind in ("action", "value"):
            subject = re.sub(r"\[[^]]*\]", "", fact.name).split(".")[-2] + f" {fact.attribute}"
        elif fact.kind in TEXTS:
            old, new = (_words(as_shown(side.facts.get(fact)) or "") for side in (before, after))
            subject = " ".join(sorted(set(old) ^ set(new)))
        kind = (fact.kind, *(_shape(text) for text in (change.before, change.after)))
        yield PlanDifference(kind, _words(subject), f"{fact}: {change.before} → {change.after}", fact)
    results = [run.result for run in runs]
    for side, (own, other) in enumerate((results, results[::-1])):
        known = {warning.summary for warning in other.warnings}
        for warning in (warning for warning in own.warnings if warning.summary not in known):
            text = f"{'a lost' if side else 'a new'} warning: {warning.as_line()}"
            yield PlanDifference(("warning", str(side)), _words(warning.message), text, warning=warning)


def _harmlessness(found: tuple[Fact, Change]) -> tuple[bool, ...]:
    fact, change = found
    is_vague = any(text.startswith("(") for text in (change.before, change.after)) and fact.kind != "action"
    return not change.destroys, is_vague, fact.kind == "value", change.kind in ("added", "removed")


def _shape(text: str) -> str:
    """A value's type. Marks, actions, booleans and empty values are kept exactly."""
    if text in ('""', "[]", "{}") or text[:1] == "(" or text[:1].isalpha():
        return text
    return text[:1] if text[:1] in '"[{' else "number"


@dataclass(frozen=True)
class Silent:
    """The goal where both toolchains pass."""

    like: PlanDifference
    vocabulary: Vocabulary

    def fits(self, side: int, result: Result) -> bool:
        return result.outcome == "pass"

    def shown_by(self, runs: Sequence[CellRun], varying: Varying = ()) -> bool:
        return all(run.result.outcome == "pass" for run in runs) and bool(self.found(runs, varying))

    def clue(self, candidate: Candidate, runs: Sequence[CellRun]) -> Clue:
        found = self.found(runs) or self.like
        if found.warning or not (fact := found.fact):
            return _clue(candidate, found.warning) if found.warning else Clue()
        return Clue(f"output.{fact.name}" if fact.kind == "output" else fact.name)

    def found(self, runs: Sequence[CellRun], varying: Varying = ()) -> PlanDifference | None:
        same_kind = (found for found in differences(runs, varying) if found.kind == self.like.kind)
        return next((d for d in same_kind if self.vocabulary.alike(self.like.subject, d.subject)), None)


Goal = Failure | Silent
