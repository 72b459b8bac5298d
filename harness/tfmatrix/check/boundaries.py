"""Where the versions that work end, and how exactly that is known."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tfmatrix.compare.evidence import WORKS, State
from tfmatrix.compare.releases import gaps
from tfmatrix.model.versions import Version
from tfmatrix.text import counted


@dataclass(frozen=True)
class Boundary:
    """A version that works and one that fails, with no answer between them."""

    works: Version
    fails: Version
    planned: bool  # False: `works` was only validated
    untried: int  # releases on offer between the two

    @property
    def is_floor(self) -> bool:
        return self.fails < self.works

    @property
    def is_exact(self) -> bool:
        return self.planned and not self.untried

    def __str__(self) -> str:
        low, high = sorted((self.works, self.fails))
        if self.untried:
            what, untried = "floor" if self.is_floor else "break", counted(self.untried, "release")
            return f"The {what} lies between {low} and {high}, with {untried} not tried between them."
        if not self.planned:
            return (
                f"{self.works} validates; a plan may need {'a newer' if self.is_floor else 'an older'} one."
            )
        return f"The measured floor is {self.works}." if self.is_floor else f"It works up to {self.works}."


def boundaries(states: Mapping[Version, State], releases: Sequence[Version]) -> list[Boundary]:
    """The floor, above which nothing fails up to the newest that works; and the break after that one."""
    works = {version: state in WORKS for version, state in states.items() if state != "untried"}
    found = list(gaps(works, operator.ne, releases))
    floors = [
        Boundary(g.after, g.before, states[g.after] == "planned", len(g.between))
        for g in found
        if works[g.after]
    ]
    last = [gap for gap in found[-1:] if works[gap.before]]
    return floors[-1:] + [
        Boundary(g.before, g.after, states[g.before] == "planned", len(g.between)) for g in last
    ]
