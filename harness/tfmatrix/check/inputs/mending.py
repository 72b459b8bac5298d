"""Changes made-up inputs in answer to the errors that they cause."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from operator import getitem
from typing import Any, NamedTuple

from tfmatrix.check.inputs.blame import Blame, Reached
from tfmatrix.check.inputs.guess import Chosen, Guess, Guesser
from tfmatrix.check.inputs.invented import Inventor, sample
from tfmatrix.check.inputs.unknowns import Part
from tfmatrix.compare.evidence import missing_file
from tfmatrix.engine.phrases import LACKING_KEY, WRONG_SHAPE
from tfmatrix.model.made_up import PLAIN, PUBLIC_KEY, text_for
from tfmatrix.model.marks import UNKNOWN
from tfmatrix.model.results import Diagnostic, Result
from tfmatrix.model.tree import escapes, joined
from tfmatrix.model.values import leaves, with_leaf

_MOST_HINTS = 3
_MOST_CANDIDATES = 4
_MOST_SUSPECTS = 3
_LONGEST_LIST = 6
_CHOICES = re.compile(
    r"(?i)(?:one of|(?:valid|possible|allowed|accepted) \w+ (?:are|include)|must be either)"
    r"(?: the following\w*(?: \w+)?)?[: ]+\[?([^\]]+)"
)
_RANGE = re.compile(r"(?i)(?:in the range|between|at least|greater than or equal to|minimum of) \(?(\d{1,6})")
_PATTERN = re.compile(r"(\^\S+\$)")
_AZURE_ID = re.compile(r"> (/subscriptions/\S+)")
# What a message calls a format, and a name for which such a text is made.
_FORMATS = {
    r"\bARN\b": "arn",
    r"(?i)\bCIDR\b": "cidr",
    r"(?i)\bIP(v4)? address": "ip",
    r"(?i)\bJSON\b": "policy_json",
    r"(?i)\b[UG]UID\b": "uuid",
    r"(?i)\bURL\b|to have a host": "url",
    r"(?i)e-?mail": "email",
    r"(?i)base-?64": "base64",
    r"(?i)number is required|must be an? (number|integer)|to number": "number",
    r"(?i)bool is required": "enabled",
}
_FIXED = {r"(?i)duration": "3600s", r"RFC ?3339": "2030-01-01T00:00:00Z", r"(?i)quantit": "1"}


class _Change(NamedTuple):
    part: Part
    becomes: Any
    guess: Guess


class NextGuesses:
    """Gives one folder its next guess after each failure.

    It tries each value once, the likeliest cause first. It reads only what a result may show, so that nothing
    hidden gets into a value that is said to be made up.
    """

    def __init__(self, guesser: Guesser, blame: Blame) -> None:
        self._guesser = guesser
        self._blame = blame
        self._tried: dict[Part, list[Any]] = defaultdict(list)
        self._filled: dict[Diagnostic, str] = {}  # the far blank that was last filled for an error

    def after(self, guess: Guess, result: Result) -> Guess | None:
        """The guess with one change for each error; None when there is nothing left to try."""
        before, touched = guess, set[Part]()
        for error in result.errors if result.outcome == "fail" else ():
            if (path := missing_file(error)) and self._may_make(guess, path):
                text = PUBLIC_KEY if re.search(r"\.pub$|ssh", path) else "{}"
                guess = replace(guess, files={**guess.files, path: f"{text}\n".encode()})
            elif result.step == "plan":
                guess = self._for_error(guess, error, touched)
        return guess if guess != before else None

    def switched_on(self, guess: Guess) -> Guess | None:
        """For a module whose defaults create nothing: a value for each variable that holds a count at 0."""
        before, variables = guess, self._guesser.variables
        distances = self._blame.reached_by_repeats().variables
        unset = [variables[name] for name in distances if name in variables and name not in guess.choices]
        off = [v for v in unset if v.default is False and re.match(r"(create|enabled?)$", v.name)]
        off = off or [v for v in unset if v.default in ([], {})]
        off = off or [v for v in unset if v.default is False or v.has_blank_default]
        for variable in (v for v in off if distances[v.name] == distances[off[0].name]):
            filled = (chosen for chosen in self._guesser.candidates(variable) if chosen.value)
            chosen = Chosen(True) if variable.default is False else next(filled, Chosen(variable.default))
            guess = guess.with_choice(variable.name, chosen)
        return guess if guess != before else None

    def _may_make(self, guess: Guess, path: str) -> bool:
        """Whether a file lies in the user's home, or a variable names it. The module's own must be there."""
        values = {name: variable.default for name, variable in self._guesser.variables.items()} | guess.values
        is_named = any(leaf == path for _, leaf in leaves(values))
        is_inside = not escapes(joined(path.removeprefix("~/"))) and joined(path) not in (".", "~")
        return path not in guess.files and is_inside and (path.startswith("~/") or is_named)

    def _for_error(self, guess: Guess, error: Diagnostic, touched: set[Part]) -> Guess:
        reached = self._blame.reached_by(error)
        if useless := self._filled.pop(error, None):
            guess = guess.without(useless)
        suspects = {
            (name, path): leaf
            for name in self._blame.suspects(guess, error)
            for path, leaf in leaves(guess.values.get(name))
        }
        parts = sorted(
            suspects,
            key=lambda part: _signs(guess, part, suspects[part], error.message, reached),
            reverse=True,
        )
        if parts and touched & {parts[0], (parts[0][0], ())}:
            return guess
        others = [
            self._other_values(guess, part, suspects[part], error, reached) for part in parts[:_MOST_SUSPECTS]
        ]
        unknowns = [_made_unknown(guess, part, reached) for part in parts]
        last_resorts = [self._last_resorts(guess, name) for name, _ in parts]
        for part, becomes, mended in chain(*others, *unknowns, *last_resorts):
            if becomes not in self._tried[part] and part not in touched:
                self._tried[part].append(becomes)
                touched.add(part)
                if part[0] not in guess.choices and reached.variables[part[0]]:
                    self._filled[error] = part[0]
                return mended
        return guess

    def _other_values(
        self, guess: Guess, part: Part, leaf: Any, error: Diagnostic, reached: Reached
    ) -> Iterator[_Change]:
        (name, path), clouds = part, self._guesser.clouds
        if name not in guess.choices:
            yield from islice(self._candidates(guess, name), 1)
            return
        if part in guess.unknown:
            return
        value = guess.choices[name].value
        if isinstance(value, list) and 0 < len(value) < _LONGEST_LIST and error.summary == "Invalid index":
            inventor = Inventor(clouds, self._guesser.variables[name])
            longer = [*value, *map(inventor.member, range(len(value), len(value) * 3))]
            yield _Change((name, ()), longer, guess.with_changed(name, longer))
        for key in LACKING_KEY.findall(error.message):  # an object of no declared type lacks an attribute
            holder, inner = (path, {}) if leaf == {} else (path[:-1], reduce(getitem, path[:-1], value))
            if isinstance(inner, dict):
                wider = with_leaf(value, holder, {**inner, key: text_for(key, clouds)})
                yield _Change((name, ()), wider, guess.with_changed(name, wider))
        hints = (hint for hint in hinted(leaf, error.message, reached, clouds) if hint != leaf)
        for hint in islice(hints, _MOST_HINTS):
            changed = guess.with_changed(name, with_leaf(value, path, hint))
            yield _Change(part, hint, replace(changed, unknown=guess.unknown))
        if WRONG_SHAPE.match(error.summary) or guess.choices[name].is_as_found:
            yield from self._candidates(guess, name)

    def _candidates(self, guess: Guess, name: str) -> Iterator[_Change]:
        if name in guess.choices and guess.choices[name].value not in self._tried[name, ()]:
            self._tried[name, ()].append(guess.choices[name].value)
        for chosen in islice(self._guesser.candidates(self._guesser.variables[name]), _MOST_CANDIDATES):
            yield _Change((name, ()), chosen.value, guess.with_choice(name, chosen))

    def _last_resorts(self, guess: Guess, name: str) -> Iterator[_Change]:
        """Every other candidate, and then an empty collection, which plans the least."""
        yield from self._candidates(guess, name)
        value = guess.values.get(name)
        if isinstance(value, dict | list) and self._guesser.variables[name].kind[0] != "object":
            yield _Change((name, ()), type(value)(), guess.with_choice(name, Chosen(type(value)())))


def _made_unknown(guess: Guess, part: Part, reached: Reached) -> Iterator[_Change]:
    """The part as unknown until apply; the whole variable, where its own validation sees it first."""
    name = part[0]
    if name in guess.choices:
        part = (name, ()) if reached.variable == name else part
        made_up = guess.with_changed(name, guess.choices[name].value)
        yield _Change(part, UNKNOWN, replace(made_up, unknown=guess.unknown | {part}))


def _signs(guess: Guess, part: Part, leaf: Any, message: str, reached: Reached) -> tuple[int, ...]:
    """What speaks for a part as the cause of an error, the strongest sign first."""
    name, path = part
    key = next((step for step in reversed(path) if isinstance(step, str) and step != PLAIN), None)

    def spells(text: str, word: object) -> bool:
        return isinstance(word, str) and bool(
            word and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)
        )

    is_read = key is None or spells(reached.far, key)
    is_at_the_line = spells(reached.near, key) or key == reached.argument
    is_named = spells(message, key) or spells(message, name)
    return (
        is_read,
        spells(message, leaf),
        is_at_the_line,
        is_named,
        name in guess.choices,
        -reached.variables[name],
    )


def hinted(leaf: Any, message: str, reached: Reached, clouds: tuple[str, ...]) -> Iterator[Any]:
    """Values to try in place of `leaf`, the likeliest first."""
    least = [int(number) for number in _RANGE.findall(message)]
    choices = [w for text in _CHOICES.findall(message) for w in re.findall(r"[\w][\w./:*-]*(?<![.])", text)]
    if isinstance(leaf, bool):
        yield not leaf
    elif isinstance(leaf, int | float):
        yield from [*(int(word) for word in choices[:1] if word.isdigit()), *least]
    elif isinstance(leaf, str):
        yield from _AZURE_ID.findall(message)
        yield from [] if "must be specified" in message else choices[:1]
        patterns = (pattern.replace("\\\\", "\\") for pattern in _PATTERN.findall(message))
        yield from filter(None, map(sample, patterns))
        yield from (text_for(name, clouds) for said, name in _FORMATS.items() if re.search(said, message))
        yield from (text for said, text in _FIXED.items() if re.search(said, message))
        yield from (PLAIN.ljust(length, "x")[: max(length, 3)] for length in least if length <= 256)
        if re.search(r"Invalid index|lookup failed", message):  # the value is a key of some table
            yield from re.findall(r'\{\s*"?([\w.-]+)"?\s*[=:]', reached.far)[:2]
        if (by_argument := text_for(reached.argument, clouds)) != PLAIN:
            yield by_argument
