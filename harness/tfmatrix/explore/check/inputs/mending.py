"""Changes made-up inputs in answer to the errors that they cause."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from tfmatrix.explore.check import evidence
from tfmatrix.explore.check.inputs.constants import leaves, with_leaf
from tfmatrix.explore.check.inputs.guess import Guess, Guesser
from tfmatrix.explore.check.inputs.hints import hinted
from tfmatrix.explore.check.inputs.invented import Inventor
from tfmatrix.explore.check.inputs.references import Origins
from tfmatrix.explore.check.inputs.unknowns import Leaf
from tfmatrix.model.results import Diagnostic, Result
from tfmatrix.model.tree import escapes, joined
from tfmatrix.proxy.made_up_texts import PLAIN, PUBLIC_KEY

_MOST_HINTS = 3
_MOST_CANDIDATES = 4
_WRONG_SHAPE = re.compile(
    r"Invalid value for (input variable|module arg)|Unsupported attribute|Invalid index|Iteration over"
    r"|Invalid (function argument|template|for_each|dynamic)|Incorrect attribute value|Inconsistent cond"
)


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
        """A file in the user's home, or one that a made-up value names. The module's own must be there."""
        is_named = any(leaf == path for name in guess.values for _, leaf in leaves(guess.values[name]))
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
        for place, leaf in sorted(
            suspects, key=lambda s: -_likelihood(guess, s[0], s[1], error.message, origins)
        ):
            name = place[0]
            if touched & {place, (name, ())}:
                break
            for key, attempt, mended in self._changes(guess, place, leaf, error, origins):
                if attempt not in self._tried[key]:
                    self._tried[key].append(attempt)
                    touched.add(key)
                    if name not in guess.values and origins.variables[name]:
                        self._filled[error] = name
                    return mended
        return guess

    def _changes(
        self, guess: Guess, place: Leaf, leaf: Any, error: Diagnostic, origins: Origins
    ) -> Iterator[tuple[Leaf, Any, Guess]]:
        """Each with the part that it changes, and what it puts there."""
        (name, path), guesser = place, self._guesser
        variable, value, whole = guesser.variables[name], guess.values.get(name), (name, ())
        others = [
            (whole, other, guess.with_value(name, other, file))
            for other, file in islice(guesser.candidates(variable), _MOST_CANDIDATES)
            if other != value
        ]
        if name not in guess.values:
            yield from others[:1]
            return
        if value not in self._tried[whole]:
            self._tried[whole].append(value)
        if place not in guess.unknown:
            if isinstance(value, list) and value and error.summary == "Invalid index" and len(value) < 6:
                more = [
                    Inventor(variable, guesser.clouds).member(n) for n in range(len(value), len(value) * 3)
                ]
                yield whole, [*value, *more], guess.with_value(name, [*value, *more])
            hints = (hint for hint in hinted(leaf, error.message, origins, guesser.clouds) if hint != leaf)
            for hint in islice(hints, _MOST_HINTS):
                changed = guess.with_value(name, with_leaf(value, path, hint))
                yield place, hint, replace(changed, unknown=guess.unknown)
            yield from others if _WRONG_SHAPE.match(error.summary) or name in guess.found_in else ()
            # The variable's own validation sees the value before any part of it can be made unknown.
            unknown = whole if origins.near.startswith(f"var.{name} ") else place
            hidden = replace(guess.with_value(name, value), unknown=guess.unknown | {unknown})
            yield unknown, ..., hidden
        yield from others
        if isinstance(value, dict | list) and variable.kind[0] != "object":
            yield whole, type(value)(), guess.with_value(name, type(value)())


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
