"""What a pass offers the search: changes that can be tried in any combination."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.syntax import HclFile, Node, descendants, members
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.goal import Clue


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


class Region:
    """The part of a candidate's HCL that a pass works on: what lies in `spans`, or with None all of it."""

    def __init__(self, base: Candidate, spans: Sequence[Edit] | None, clue: Clue) -> None:
        self.base = base
        self._path, (self._start, self._end) = clue.path, clue.span(base)
        self.nodes: list[tuple[HclFile, Node]] = []
        for file in base.hcl_files():
            own = [span for span in spans or () if span.path == file.path]
            for top in members(file.root):
                for node in members(top) if file.header(top) == ["locals"] else [top]:
                    if spans is None or any(span.start <= node.start_byte < span.end for span in own):
                        self.nodes.append((file, node))

    def descendants(self, kind: str) -> Iterator[tuple[HclFile, Node]]:
        return ((file, node) for file, top in self.nodes for node in descendants(top) if node.type == kind)

    def holds_error(self, file: HclFile, node: Node) -> bool:
        return file.path == self._path and node.start_byte <= self._start and self._end <= node.end_byte
