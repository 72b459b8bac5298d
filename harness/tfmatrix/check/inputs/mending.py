"""Changes made-up inputs in answer to the errors that they cause."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from operator import getitem
from typing import Any

from tfmatrix.check import evidence
from tfmatrix.check.inputs.guess import Guess, Guesser
from tfmatrix.check.inputs.hints import hinted
from tfmatrix.check.inputs.invented import Inventor
from tfmatrix.check.inputs.references import Origins
from tfmatrix.check.inputs.unknowns import Leaf
from tfmatrix.hcl.constants import leaves, with_leaf
from tfmatrix.model.results import Diagnostic, Result
from tfmatrix.model.tree import escapes, joined
from tfmatrix.proxy.made_up_texts import PLAIN, PUBLIC_KEY, text_for

_MOST_HINTS = 3
_MOST_CANDIDATES = 4
_MOST_SUSPECTS = 3
_LONGEST_LIST = 6
_LACKING = re.compile(r'does not have an (?:attribute named|element with the key) "([\w-]+)"')
_WRONG_SHAPE = re.compile(
    r"Invalid value for (input variable|module arg)|Unsupported attribute|Invalid index|Iteration over"
    r"|Invalid (function argument|template|for_each|dynamic)|Incorrect attribute value|Inconsistent cond"
)

_Change = tuple[Leaf, Any, Guess]  # the part that changes, what it becomes, and the guess with that


class Mender:
    """Tries each value once, the likeliest cause of each error first."""

    def __init__(self, guesser: Guesser) -> None:
        self._guesser = guesser
        self._tried: dict[Leaf, list[Any]] = defaultdict(list)
        self._filled: dict[Diagnostic, str] = {}  # the far blank that was last filled for an error

    def mended(self, guess: Guess, result: Result) -> Guess | None:
        """One change for each error; None when there is nothing left to try."""
        before, touched = guess, set[Leaf]()
        for error in evidence.errors(result) if result.outcome == "fail" else ():
            if (path := evidence.missing_file(error)) and self._may_make(guess, path):
                text = PUBLIC_KEY if re.search(r"\.pub$|ssh", path) else "{}"
                guess = replace(guess, files={**guess.files, path: f"{text}\n".encode()})
            elif result.step == "plan":
                guess = self._for_error(guess, error, touched)
        return guess if guess != before else None

    def switched_on(self, guess: Guess) -> Guess | None:
        """For a module whose defaults create nothing: a value for each variable that holds a count at 0."""
        before, guesser = guess, self._guesser
        distances = guesser.references.of_repeats().variables
        unset = [guesser.variables[n] for n in distances if n in guesser.variables and n not in guess.values]
        off = [v for v in unset if v.default is False and re.match(r"(create|enabled?)$", v.name)]
        off = off or [v for v in unset if v.default in ([], {})]
        off = off or [v for v in unset if v.default is False or v.has_blank_default]
        for variable in (v for v in off if distances[v.name] == distances[off[0].name]):
            if variable.default is False:
                guess = guess.with_value(variable.name, True)
            else:
                filled = (pair for pair in guesser.candidates(variable) if pair[0])
                guess = guess.with_value(variable.name, *next(filled, (variable.default, None)))
        return guess if guess != before else None

    def _may_make(self, guess: Guess, path: str) -> bool:
        """A file in the user's home, or one that a variable names. The module's own must be there."""
        values = {name: variable.default for name, variable in self._guesser.variables.items()} | dict(
            guess.values
        )
        is_named = any(leaf == path for _, leaf in leaves(values))
        is_inside = not escapes(joined(path.removeprefix("~/"))) and joined(path) not in (".", "~")
        return path not in guess.files and is_inside and (path.startswith("~/") or is_named)

    def _for_error(self, guess: Guess, error: Diagnostic, touched: set[Leaf]) -> Guess:
        origins = self._guesser.references.of_error(error)
        if useless := self._filled.pop(error, None):
            guess = guess.without(useless)
        suspects = [
            ((name, path), leaf)
            for name in self._guesser.suspects(guess, error)
            for path, leaf in leaves(guess.values.get(name))
        ]
        suspects.sort(key=lambda suspect: -_likelihood(guess, suspect[0], suspect[1], error.message, origins))
        if suspects and touched & {suspects[0][0], (suspects[0][0][0], ())}:
            return guess
        changes = chain(
            *(
                self._other_values(guess, place, leaf, error, origins)
                for place, leaf in suspects[:_MOST_SUSPECTS]
            ),
            *(_unknown(guess, place, origins) for place, _ in suspects),
            *(self._last_resorts(guess, place[0]) for place, _ in suspects),
        )
        for place, attempt, mended in changes:
            if attempt not in self._tried[place] and place not in touched:
                self._tried[place].append(attempt)
                touched.add(place)
                if place[0] not in guess.values and origins.variables[place[0]]:
                    self._filled[error] = place[0]
                return mended
        return guess

    def _other_values(
        self, guess: Guess, place: Leaf, leaf: Any, error: Diagnostic, origins: Origins
    ) -> Iterator[_Change]:
        (name, path), clouds = place, self._guesser.clouds
        if name not in guess.values:
            yield from islice(self._candidates(guess, name), 1)
        elif place not in guess.unknown:
            value = guess.values[name]
            if (
                isinstance(value, list)
                and 0 < len(value) < _LONGEST_LIST
                and error.summary == "Invalid index"
            ):
                inventor = Inventor(self._guesser.variables[name], clouds)
                longer = [*value, *map(inventor.member, range(len(value), len(value) * 3))]
                yield (name, ()), longer, guess.with_value(name, longer)
            for key in _LACKING.findall(error.message):  # an object of no declared type lacks an attribute
                holder, inner = (path, {}) if leaf == {} else (path[:-1], reduce(getitem, path[:-1], value))
                if isinstance(inner, dict):
                    wider = with_leaf(value, holder, {**inner, key: text_for(key, clouds)})
                    yield (name, ()), wider, guess.with_value(name, wider)
            hints = (hint for hint in hinted(leaf, error.message, origins, clouds) if hint != leaf)
            for hint in islice(hints, _MOST_HINTS):
                changed = guess.with_value(name, with_leaf(value, path, hint))
                yield place, hint, replace(changed, unknown=guess.unknown)
            if _WRONG_SHAPE.match(error.summary) or name in guess.found_in:
                yield from self._candidates(guess, name)

    def _candidates(self, guess: Guess, name: str) -> Iterator[_Change]:
        if name in guess.values and guess.values[name] not in self._tried[name, ()]:
            self._tried[name, ()].append(guess.values[name])
        for value, file in islice(self._guesser.candidates(self._guesser.variables[name]), _MOST_CANDIDATES):
            yield (name, ()), value, guess.with_value(name, value, file)

    def _last_resorts(self, guess: Guess, name: str) -> Iterator[_Change]:
        """An empty collection plans the least, so it comes last."""
        yield from self._candidates(guess, name)
        value = guess.values.get(name)
        if isinstance(value, dict | list) and self._guesser.variables[name].kind[0] != "object":
            yield (name, ()), type(value)(), guess.with_value(name, type(value)())


def _unknown(guess: Guess, place: Leaf, origins: Origins) -> Iterator[_Change]:
    """The variable's own validation sees the value before any part of it can be made unknown."""
    name = place[0]
    if name in guess.values:
        part = (name, ()) if origins.near.startswith(f"var.{name} ") else place
        made_up = guess.with_value(name, guess.values[name])
        yield part, ..., replace(made_up, unknown=guess.unknown | {part})


def _likelihood(guess: Guess, place: Leaf, leaf: Any, message: str, origins: Origins) -> float:
    name, path = place
    key = next((step for step in reversed(path) if isinstance(step, str) and step != PLAIN), None)

    def names(text: str, word: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))

    score = -origins.variables[name] / 2 + (name in guess.values) + names(message, name)
    if isinstance(leaf, str) and leaf and names(message, leaf):
        score += 3
    if key:
        score += 2 * (names(origins.near, key) or key == origins.argument) + names(message, key)
        score -= 3 * (not names(origins.far, key))
    return score
