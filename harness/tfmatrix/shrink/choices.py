"""What a pass offers the search: changes that can be tried in any combination."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from tfmatrix.shrink.candidate import Candidate, Edit


@dataclass(frozen=True)
class Choice:
    """One change."""

    key: Hashable  # the same on a later candidate, so that a refusal is remembered
    change: Any  # whatever its offer's `build` needs
    name: str = ""  # what an engine's complaint about it would quote


@dataclass(frozen=True)
class Offer:
    """Groups of changes to one candidate. A group is tried whole, and in parts if that fails."""

    groups: Sequence[Sequence[Choice]]
    build: Callable[[Sequence[Choice]], Candidate]
    is_lasting: bool = False  # a refusal would cost too many tries to doubt later


def edits(base: Candidate, *groups: Iterable[Choice]) -> Offer:
    """Each choice's change is a list of edits."""
    return Offer(
        list(map(list, groups)), lambda chosen: base.edited(e for choice in chosen for e in choice.change)
    )


def one_by_one(base: Candidate, choices: Iterable[Choice]) -> Offer:
    """For edits that are guesses, of which few will hold."""
    return replace(edits(base, *([choice] for choice in choices)), is_lasting=True)


def by_key(found: Iterable[tuple[Hashable, str, Edit]]) -> list[Choice]:
    """One choice for all the edits that share a key and a name."""
    grouped: dict[tuple[Hashable, str], list[Edit]] = {}
    for key, name, edit in found:
        grouped.setdefault((key, name), []).append(edit)
    return [Choice(key, own, name) for (key, name), own in grouped.items()]


def rewrites(base: Candidate, functions: Mapping[Any, Callable[[Candidate], Candidate]]) -> Offer:
    """Each choice is a function, and those chosen apply in the order given here."""

    def build(chosen: Sequence[Choice]) -> Candidate:
        keys = {choice.key for choice in chosen}
        return reduce(lambda done, key: functions[key](done) if key in keys else done, functions, base)

    return Offer([[Choice(key, None) for key in functions]], build)
