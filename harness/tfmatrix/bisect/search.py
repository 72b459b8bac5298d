"""Finds every release at which behaviour changes. The two ends of a range often agree, so it looks inside."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from tfmatrix.compare.behaviour import Behaviour, ended_alike
from tfmatrix.compare.facts import RunCells, Varying, run_again, varying_facts
from tfmatrix.compare.messages import Message
from tfmatrix.compare.races import SURE_RUNS, may_race, races_in
from tfmatrix.compare.releases import Gap, gaps, series_ends
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import CellRun, Result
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
        self, releases: Sequence[Version], cell_of: Callable[[Version], Cell | None], run: RunCells
    ) -> None:
        self.releases = sorted(releases)
        self.runs: dict[Version, list[CellRun]] = {}
        self.stepped_round: dict[Version, str] = {}  # and why
        self.behaviours: dict[Version, Behaviour] = {}
        self._varying: Varying = ()
        self._cell_of = cell_of
        self._run = run

    def search(self, *, everything: bool = False) -> None:
        while True:
            usable = [version for version in self.releases if version not in self.stepped_round]
            wanted = [v for v in (usable if everything else series_ends(usable)) if v not in self.runs]
            if not (wanted := wanted or self._next()):
                return
            self._try(wanted)

    @property
    def boundaries(self) -> list[Boundary]:
        return [Boundary(gap.before, gap.after, self._is_reworded(gap)) for gap in self._gaps()]

    def shown_behaviours(self) -> dict[Version, Behaviour]:
        """`behaviours`, with only the words of their messages that may be shown."""
        races = races_in([run.result for run in self.runs[version]] for version in self.behaviours)
        return {v: Behaviour.of(self.runs[v], self._varying, races, to_show=True) for v in self.behaviours}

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
        return [self.runs[version][-1].result for version in sorted(self.runs)]

    @property
    def conclusive(self) -> bool:
        """Whether it compared releases and met no trouble. One that nobody has, or cannot pair, is none."""
        troubled = any(
            runs[-1].result.outcome in ("error", "blocked") or not ended_alike(runs)
            for runs in self.runs.values()
        )
        return len(self.behaviours) > 1 and not troubled

    def _gaps(self) -> Iterator[Gap]:
        return gaps(
            self.behaviours, lambda before, after: not before.matches(after, operator.eq), self.not_tried
        )

    def _is_reworded(self, gap: Gap) -> bool:
        return self.behaviours[gap.before].matches(self.behaviours[gap.after], Message.resembles)

    def _next(self) -> list[Version]:
        """The releases to run next: the middle of each gap, or its sides again where the difference may be
        chance.
        """
        wanted = set()
        for gap in self._gaps():
            sides = (gap.before, gap.after)
            once = [version for version in sides if len(self.runs[version]) == 1]
            same_ending = len({self.behaviours[version].ending for version in sides}) == 1
            if once and (same_ending or not gap.between):
                wanted.update(once)
            elif gap.between:
                wanted.add(gap.middle())
            elif self._may_be_chance(gap):
                wanted.update(version for version in sides if len(self.runs[version]) < SURE_RUNS)
        return sorted(wanted)

    def _may_be_chance(self, gap: Gap) -> bool:
        """Whether it is one error in place of another, or another ending when some release's has varied."""
        if self.behaviours[gap.before].ending != self.behaviours[gap.after].ending:
            return not all(map(ended_alike, self.runs.values()))
        return not self._is_reworded(gap) and may_race(self.runs[gap.after][0].result)

    def _try(self, versions: list[Version]) -> None:
        cells = {version: cell for version in versions if (cell := self._cell_of(version))}
        self.stepped_round |= {v: "the case's `only` leaves it out" for v in versions if v not in cells}
        batch = list(cells.values())
        second_run = any(len(self.runs.get(version, ())) == 1 for version in cells)
        results = run_again(self._run, batch) if second_run else self._run(batch)
        for version, run in zip(cells, results, strict=True):
            runs, result = self.runs.setdefault(version, []), run.result
            runs.append(run)
            if not result.ran:
                self.stepped_round[version] = observed(result)
            elif not ended_alike(runs):
                self.stepped_round[version] = f"unsteady: {observed(runs[0].result)}, then {observed(result)}"
        steady = {v: self.runs[v] for v in sorted(self.runs) if v not in self.stepped_round}
        self._varying = varying_facts(steady.values())
        races = races_in([run.seen for run in runs] for runs in steady.values())
        self.behaviours = {
            version: Behaviour.of(runs, self._varying, races) for version, runs in steady.items()
        }
