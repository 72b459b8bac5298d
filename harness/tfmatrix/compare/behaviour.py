"""What a cell did, less whatever changes from run to run or from machine to machine."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from tfmatrix.compare.verdict import same_value
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import SENSITIVE, UNKNOWN, Diagnostic, Outcome, Result, Step
from tfmatrix.text import ending

Run = Callable[[Sequence[Cell]], list[Result]]
Fact = tuple[str, str]  # "output", "action" or "value", and its name
VARIES = "(varies)"

_MOST_CHARS = 2_000
_NOISE = re.compile(
    r"""Call\ to\ function\ \S+\ failed: | panic\ in\ function\ implementation: | panic: | runtime\ error:
    | \(a\ line\ of\ a\ variable\ file\) | Did\ you\ mean\ [^?]*\? | \b(?:line|column|port|pid)\ [0-9]+
    | (?<!\S)\S*?(?: [/\\] | \(sensitive\) | [\w\]][.:]\w      # paths, addresses, versions and times
                   | 0x[0-9a-f] | (?<![A-Za-z0-9])[0-9]{3} | \b[0-9]+[mµn]?s\b
                   | \b(?=[a-f]*[0-9])[0-9a-f]{7}
                   | \b(?:Terraform|OpenTofu)\b | (?<![\w-])(?:terraform|tofu)(?![\w-]) )\S*""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|\n\s*\n")
_CLAUSE_END = re.compile(r"\0|[:;] ")
_DANGLING = re.compile(r"(?:[ ,]+(?:an?|the|at|in|inside|on|of|to|for|from|by|with|after|before|and|or))+$")
_LEAST_STEM = 5  # words
_QUOTED = re.compile(r'"[^" ]+"')


@dataclass(frozen=True)
class Message:
    """A diagnostic as the clauses that are worth quoting. Each occurs in it word for word."""

    title: tuple[str, ...]
    sentences: tuple[tuple[str, ...], ...]

    @staticmethod
    def of(diagnostic: Diagnostic, repeats: Iterable[Sequence[str]] = ()) -> "Message":
        """`repeats` holds the messages of other runs; what one of them lacks is left out."""
        others = ["\n".join(messages) for messages in repeats]
        parts = [diagnostic.summary[:_MOST_CHARS], *_SENTENCE_END.split(diagnostic.detail[:_MOST_CHARS])]
        title, *sentences = (_clauses(part, others) for part in parts)
        return Message(title, tuple(filter(None, sentences)))

    @property
    def body(self) -> tuple[str, ...]:
        return tuple(clause for sentence in self.sentences for clause in sentence) or self.title

    @property
    def gist(self) -> str:
        """Go wraps errors from the left, so the cause ends the first sentence."""
        whole = [c for sentence in self.sentences[:1] for c in sentence if not c.startswith(("and ", "or "))]
        clauses = whole or self.title or self.body
        return next((c for c in reversed(clauses) if c.count(" ") > 1), max(clauses, key=len))

    def says_the_same(self, other: "Message") -> bool:
        """Another title, one more hint or other last words make no other message."""
        return any(
            all(any(_same_stem(clause, counterpart) for counterpart in theirs) for clause in mine)
            for mine, theirs in ((self.body, other.body), (other.body, self.body))
        )

    def resembles(self, other: "Message") -> bool:
        mine, theirs = " ".join(self.body), " ".join(other.body)
        names, other_names = set(_QUOTED.findall(mine)), set(_QUOTED.findall(theirs))
        if not (names <= other_names or other_names <= names):
            return False
        likeness = SequenceMatcher(None, mine.lower().split(), theirs.lower().split(), autojunk=False).ratio()
        return self.says_the_same(other) or likeness >= (0.4 if self.title == other.title else 0.6)

    def __str__(self) -> str:
        return ": ".join(dict.fromkeys([*self.title[:1], self.gist]))


@dataclass(frozen=True)
class Behaviour:
    outcome: Outcome
    step: Step | None
    messages: tuple[Message, ...]  # a pass's warnings, or else the errors
    plan: dict[Fact, Any] | None

    @staticmethod
    def of(runs: Sequence[Result], varying: Collection[Fact] = ()) -> "Behaviour":
        """From the runs of one cell, which ended alike."""
        first, *others = runs
        repeats = [[d.message for d in telling_diagnostics(run)] for run in others]
        messages = (Message.of(diagnostic, repeats) for diagnostic in telling_diagnostics(first))
        plan = facts(first)
        if plan:
            plan |= {fact: VARIES for fact in varying if plan.get(fact, UNKNOWN) != UNKNOWN}
        return Behaviour(first.outcome, first.step, tuple(dict.fromkeys(m for m in messages if m.body)), plan)

    @property
    def ending(self) -> str:
        return ending(self.outcome, self.step)

    def changed_facts(self, other: "Behaviour") -> list[Fact]:
        """Old engines show no plan, and do not mark sensitive attributes: neither is a change."""
        if self.plan is None or other.plan is None:
            return []
        changed = []
        for fact in sorted(self.plan.keys() | other.plan.keys()):
            mine, theirs = self.plan.get(fact), other.plan.get(fact)
            if not same_value(mine, theirs) and not (fact[0] == "value" and SENSITIVE in (mine, theirs)):
                changed.append(fact)
        return changed

    def matches(self, other: "Behaviour", alike: Callable[[Message, Message], bool]) -> bool:
        """Whether the two differ in nothing but messages that are `alike`."""
        if self.ending != other.ending or self.changed_facts(other):
            return False
        return all(
            any(alike(message, counterpart) for counterpart in theirs)
            for mine, theirs in ((self.messages, other.messages), (other.messages, self.messages))
            for message in mine
        )


def telling_diagnostics(result: Result) -> list[Diagnostic]:
    """Of a crash only the panic: the rest depends on which call was cut off."""
    found = result.warnings if result.outcome == "pass" else result.errors
    if result.outcome == "crash":
        panics = [d for d in found if "panic" in d.message and "Plugin did not respond" not in d.message]
        # OpenTofu may exit before it has read what a dying provider printed.
        lost_provider = result.engine.name == "opentofu" and any("plugin" in d.message for d in found)
        found = [] if lost_provider else panics
    elif result.outcome == "timeout":
        found = []
    return sorted(found, key=lambda d: (d.file or "", d.line or 0, d.message))


def facts(result: Result) -> dict[Fact, Any] | None:
    if result.outputs is None or result.actions is None:
        return None
    found: dict[Fact, Any] = {("output", name): value for name, value in result.outputs.items()}
    for address, action in result.actions.items():
        found["action", address] = action
        if action != "no-op":
            values = (result.values or {}).get(address, {})
            found |= {("value", f"{address}.{name}"): value for name, value in values.items()}
    return found


def varying_facts(cells: Iterable[Sequence[Result]]) -> set[Fact]:
    """What differs between two runs of any one cell, or holds today's date and so will differ tomorrow."""
    today = re.compile(datetime.now(UTC).strftime("%Y-?%m-?%d"))
    varying = set()
    for runs in cells:
        plans = [plan for run in runs if (plan := facts(run)) is not None]
        for fact in {fact for plan in plans for fact in plan}:
            first, *others = (plan.get(fact) for plan in plans)
            if today.search(str(first)) or not all(same_value(first, other) for other in others):
                varying.add(fact)
    return varying


def ended_alike(runs: Sequence[Result]) -> bool:
    return len({(run.outcome, run.step) for run in runs}) == 1


def repeat(run: Run, cells: Sequence[Cell]) -> list[Result]:
    """Run cells again, in another second, so that a timestamp shows itself."""
    if cells:
        time.sleep(1 - time.time() % 1)
    return run(cells)


def trimmed(clause: str) -> str:
    """Without the punctuation and the small words that cutting left at its end."""
    return _DANGLING.sub("", clause.strip(" .,:;*-"))


def _same_stem(left: str, right: str) -> bool:
    """Whether two clauses part only near their end, and not over a name or a number."""
    words = [left.split(), right.split()]
    stem = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False)))
    tails = " ".join(word for clause in words for word in clause[stem:])
    long_enough = stem >= max(_LEAST_STEM, 0.6 * max(map(len, words)))
    return left == right or (long_enough and not re.search(r"[^a-z ,]", tails))


def _clauses(sentence: str, others: Sequence[str]) -> tuple[str, ...]:
    pieces = _CLAUSE_END.split(_NOISE.sub("\0", " ".join(sentence.split())))
    steady = (trimmed(shared_words(piece, others)) for piece in pieces)
    return tuple(clause for clause in steady if re.search(r"[^\W\d]{3}", clause))


def shared_words(clause: str, texts: Sequence[str]) -> str:
    """The longest run of its words that every text holds."""
    words = clause.split()
    best: list[str] = []
    for start in range(len(words)):
        while (end := start + len(best) + 1) <= len(words) and all(
            " ".join(words[start:end]) in text for text in texts
        ):
            best = words[start:end]
    return " ".join(best)
