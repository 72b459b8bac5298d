"""Finds every release at which behaviour changes. The two ends of a range often agree, so it looks inside."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from tfmatrix.compare.behaviour import Behaviour, Run, ended_alike, repeat
from tfmatrix.compare.facts import varying_facts
from tfmatrix.compare.messages import Message
from tfmatrix.compare.races import SURE_RUNS, may_race, races_in
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Result
from tfmatrix.model.versions import Version
from tfmatrix.model.words import observed


@dataclass(frozen=True)
class Boundary:
    """Two neighbouring releases that behave differently."""

    before: Version
    after: Version
    reworded: bool  # nothing changed but the words


class Search:
    """Chooses releases and runs them. `cell_of` gives a release's cell, or None if the case leaves it out."""

    def __init__(
        self, releases: Sequence[Version], cell_of: Callable[[Version], Cell | None], run: Run
    ) -> None:
        self.releases = sorted(releases)
        self.runs: dict[Version, list[Result]] = {}
        self.stepped_round: dict[Version, str] = {}  # and why
        self.behaviours: dict[Version, Behaviour] = {}
        self._cell_of = cell_of
        self._run = run

    def search(self, *, everything: bool = False) -> None:
        while True:
            usable = [version for version in self.releases if version not in self.stepped_round]
            wanted = [v for v in (usable if everything else _series_ends(usable)) if v not in self.runs]
            if not (wanted := wanted or self._next(usable)):
                return
            self._try(wanted)

    @property
    def boundaries(self) -> list[Boundary]:
        seen = self.behaviours
        return [
            Boundary(before, after, seen[before].matches(seen[after], Message.resembles))
            for before, after in pairwise(seen)
            if not seen[before].matches(seen[after], operator.eq)
        ]

    @property
    def phases(self) -> list[list[Version]]:
        """The releases that were tried, divided at each change of behaviour."""
        starts = [boundary.after for boundary in self.boundaries if not boundary.reworded]
        return [list(group) for _, group in groupby(self.behaviours, lambda v: sum(s <= v for s in starts))]

    @property
    def not_tried(self) -> list[Version]:
        return [v for v in self.releases if v not in self.runs and v not in self.stepped_round]

    @property
    def results(self) -> list[Result]:
        return [self.runs[version][-1] for version in sorted(self.runs)]

    @property
    def conclusive(self) -> bool:
        """A release that nobody has, or that cannot be paired, is no fault of the search."""
        troubled = any(
            runs[-1].outcome in ("error", "blocked") or not ended_alike(runs) for runs in self.runs.values()
        )
        return len(self.behaviours) > 1 and not troubled

    def _next(self, usable: list[Version]) -> list[Version]:
        """Halve each gap whose sides differ. Repeat first where the difference may be chance."""
        wanted = set()
        for boundary in self.boundaries:
            sides = (boundary.before, boundary.after)
            between = [version for version in usable if boundary.before < version < boundary.after]
            once = [version for version in sides if len(self.runs[version]) == 1]
            same_ending = len({self.behaviours[version].ending for version in sides}) == 1
            if once and (same_ending or not between):
                wanted.update(once)
            elif between:
                wanted.add(between[len(between) // 2])
            elif self._may_be_chance(boundary):
                wanted.update(version for version in sides if len(self.runs[version]) < SURE_RUNS)
        return sorted(wanted)

    def _may_be_chance(self, boundary: Boundary) -> bool:
        """One error in place of another may be a race; and so may any ending, once one has varied."""
        before, after = self.behaviours[boundary.before], self.behaviours[boundary.after]
        if before.ending != after.ending:
            return not all(map(ended_alike, self.runs.values()))
        return not boundary.reworded and may_race(self.runs[boundary.after][0])

    def _try(self, versions: list[Version]) -> None:
        cells = {version: cell for version in versions if (cell := self._cell_of(version))}
        self.stepped_round |= {v: "the case's `only` leaves it out" for v in versions if v not in cells}
        batch = list(cells.values())
        second_run = any(len(self.runs.get(version, ())) == 1 for version in cells)
        results = repeat(self._run, batch) if second_run else self._run(batch)
        for version, result in zip(cells, results, strict=True):
            runs = self.runs.setdefault(version, [])
            runs.append(result)
            if not result.ran:
                self.stepped_round[version] = observed(result)
            elif not ended_alike(runs):
                self.stepped_round[version] = f"unsteady: {observed(runs[0])}, then {observed(result)}"
        steady = {v: self.runs[v] for v in sorted(self.runs) if v not in self.stepped_round}
        varying, races = varying_facts(steady.values()), races_in(steady.values())
        self.behaviours = {version: Behaviour.of(runs, varying, races) for version, runs in steady.items()}


def _series_ends(versions: list[Version]) -> list[Version]:
    series = [list(group) for _, group in groupby(versions, lambda version: version.series)]
    return sorted({version for releases in series for version in (releases[0], releases[-1])})
