"""Diagnostics as the clauses that stay the same from run to run, and those that come and go."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile

from tfmatrix.model.results import Diagnostic, Observation, Result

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
_LEAST_LIKENESS = 0.6
_LEAST_LIKENESS_UNDER_ONE_TITLE = 0.4
Said = Observation | Result  # the real words to compare, or those that may be shown and quoted
_QUOTED = re.compile(r'"[^" ]+"')


@dataclass(frozen=True)
class Message:
    """A diagnostic as the clauses that are worth quoting. Each occurs in it word for word."""

    title: tuple[str, ...]
    sentences: tuple[tuple[str, ...], ...]
    written: tuple[str, ...] = field(compare=False)  # the title and each sentence, as the engine has them

    @staticmethod
    def of(diagnostic: Diagnostic, repeats: Sequence[str] = ()) -> "Message":
        """The message of a diagnostic, less what its text in any of the other runs, `repeats`, lacks."""
        parts = [diagnostic.summary[:_MOST_CHARS], *_SENTENCE_END.split(diagnostic.detail[:_MOST_CHARS])]
        written = tuple(" ".join(part.split()) for part in parts)
        title, *sentences = (_clauses(part, repeats) for part in written)
        return Message(title, tuple(filter(None, sentences)), written)

    @property
    def body(self) -> tuple[str, ...]:
        return tuple(clause for sentence in self.sentences for clause in sentence) or self.title

    @property
    def gist(self) -> str:
        """The clause that names the cause. Go wraps errors from the left, so it ends the first sentence."""
        whole = [c for sentence in self.sentences[:1] for c in sentence if not c.startswith(("and ", "or "))]
        clauses = whole or self.title or self.body
        return next((c for c in reversed(clauses) if c.count(" ") > 1), max(clauses, key=len))

    def says_the_same(self, other: "Message") -> bool:
        """Whether the two differ in no more than their title, one more hint, or their last words."""
        return self._is_said_by(other) or other._is_said_by(self)

    def _is_said_by(self, other: "Message") -> bool:
        return all(any(_same_stem(clause, counterpart) for counterpart in other.body) for clause in self.body)

    def resembles(self, other: "Message") -> bool:
        mine, theirs = " ".join(self.body), " ".join(other.body)
        names, other_names = set(_QUOTED.findall(mine)), set(_QUOTED.findall(theirs))
        if not (names <= other_names or other_names <= names):
            return False
        least = _LEAST_LIKENESS_UNDER_ONE_TITLE if self.title == other.title else _LEAST_LIKENESS
        return self.says_the_same(other) or likeness(mine.lower(), theirs.lower()) >= least

    def __str__(self) -> str:
        return ": ".join(filter(None, self.written[:2])).removesuffix(".")


def messages_of(runs: Sequence[Said]) -> list[Message]:
    """What every one of the runs says, without the words that differ between them."""
    first, *others = map(telling_diagnostics, runs)
    messages = []
    for diagnostic in first:
        repeats = [_counterpart(diagnostic, other) for other in others]
        if all(repeats):
            messages.append(Message.of(diagnostic, repeats))
    return list(dict.fromkeys(message for message in messages if message.body))


def as_phrase(fragment: str, messages: Iterable[Message], texts: Sequence[str]) -> str:
    """The fragment, or if it was cut from the middle of a clause, a /regex/ of the clause up to there."""
    for clause in (c for m in messages for part in m.written for c in re.split(r"[:;] ", part)):
        before, found, _ = clause.partition(fragment)
        if found and before.strip():
            pieces = [shared_words(piece, texts) for piece in _NOISE.split(before)]
            if start := [escaped(piece) for piece in pieces if re.search(r"[^\W\d]{3}", piece)]:
                return f"/{'.+'.join([*start, escaped(fragment)])}/"
        if found:
            break
    return fragment


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common, in order."""
    return SequenceMatcher(
        None, one[:_MOST_CHARS].split(), other[:_MOST_CHARS].split(), autojunk=False
    ).ratio()


def is_same_finding(one: Diagnostic, other: Diagnostic) -> bool:
    """Whether two releases speak of the same thing: it has one line, or none and one text."""
    is_same_place = (one.file, one.line) == (other.file, other.line)
    return is_same_place and (bool(one.file) or one.message == other.message)


def escaped(text: str) -> str:
    return re.escape(text).replace("\\ ", " ")


def _counterpart(diagnostic: Diagnostic, among: Sequence[Diagnostic]) -> str:
    """The text of the same diagnostic in another run, where a few words may differ; else nothing."""
    texts = [other.message for other in among]
    if diagnostic.message in texts:
        return diagnostic.message
    closest = max(texts, key=partial(likeness, diagnostic.message), default="")
    return closest if likeness(diagnostic.message, closest) >= _LEAST_LIKENESS else ""


def telling_diagnostics(result: Said) -> list[Diagnostic]:
    """A pass's warnings or a failure's errors. Of a crash only the panic: the rest depends on timing."""
    found = result.warnings if result.outcome == "pass" else result.errors
    if result.outcome == "crash":
        panics = [d for d in found if "panic" in d.message and "Plugin did not respond" not in d.message]
        # OpenTofu may exit before it has read what a dying provider printed.
        lost_provider = (
            result.engine and result.engine.name == "opentofu" and any("plugin" in d.message for d in found)
        )
        found = [] if lost_provider else panics
    elif result.outcome == "timeout":
        found = []
    return sorted(found, key=lambda d: (d.file or "", d.line or 0, d.message))


def trimmed(clause: str) -> str:
    """The clause without the punctuation and the small words that cutting left at its end."""
    return _DANGLING.sub("", clause.strip(" .,:;*-"))


def _same_stem(left: str, right: str) -> bool:
    """Whether two clauses part only near their end, and not over a name or a number."""
    words = [left.split(), right.split()]
    stem = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False)))
    tails = " ".join(word for clause in words for word in clause[stem:])
    long_enough = stem >= max(_LEAST_STEM, 0.6 * max(map(len, words)))
    return left == right or (long_enough and not re.search(r"[^a-z ,]", tails))


def _clauses(sentence: str, others: Sequence[str]) -> tuple[str, ...]:
    pieces = _CLAUSE_END.split(_NOISE.sub("\0", sentence))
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


Races = Sequence[frozenset[Message]]  # each holds messages that have stood in for one another

SURE_RUNS = 12  # an error that comes one time in four is then missed about one time in thirty


def races_in(cells: Iterable[Sequence[Said]]) -> Races:
    """The messages that some runs of a cell have and others lack. What varies once is suspect everywhere."""
    races: list[frozenset[Message]] = []
    for runs in cells:
        each = [set(messages_of([run])) for run in runs]
        if unsteady := set.union(*each) - set.intersection(*each):
            # Without the words that vary, such a message is the one that other cells show.
            race = frozenset(unsteady | (set(messages_of(runs)) - set.intersection(*each)))
            joined = [other for other in races if any(takes_part(message, other) for message in race)]
            races = [other for other in races if other not in joined] + [race.union(*joined)]
    return races


def takes_part(message: Message, race: frozenset[Message]) -> bool:
    return any(map(message.resembles, race))


def may_race(result: Result) -> bool:
    """Whether another error could come in its place. `init` and `validate` report all that they find."""
    return result.outcome == "fail" and result.step not in ("init", "validate")
