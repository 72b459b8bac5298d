"""Runs candidates on the toolchains, outside history, and says whether each still shows the bug."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.compare.facts import varying_facts
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists, engine_builds
from tfmatrix.model.results import CellRun
from tfmatrix.model.steps import Reads
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.goal import Failure, Goal, Silent, stopping_command
from tfmatrix.spec.rules import Rule
from tfmatrix.workspace.surroundings import WHOLE_ROOT
from tfmatrix.workspace.tree import write_tree

RunCell = Callable[[Cell], CellRun]
_LEAST_SECONDS = 30
_QUOTED = re.compile(r'(?:(?<=")[\w-]+(?=")|(?<=Block )\w+(?= must))')


class Expander:
    """Makes a candidate's cells, as any other command would from its folder. That folder is `place`."""

    def __init__(self, project: Project, place: Path) -> None:
        self._project = project
        self._place = place

    def cells(self, candidate: Candidate, sides: Sequence[VersionLists]) -> list[Cell]:
        """A cell for each side: on its newest versions, where it has several."""
        shutil.rmtree(self._place, ignore_errors=True)
        self._place.mkdir()
        write_tree(candidate.tree, self._place)
        # The next candidate takes this one's place on the disk, so a cell gets all of it now.
        variant = variant_at(
            self._project, self._place, Request(root=self._place), hides="nothing", needed=(WHOLE_ROOT,)
        )
        engines = (engine_builds(self._project.resolver, side)[-1] for side in sides)
        cells = [[*variant.cells_on(engine, side)][-1] for engine, side in zip(engines, sides, strict=True)]
        # Nothing of the user's lies around that folder, so there is nothing to watch.
        return [cell.map_configs(lambda config: replace(config, withheld={})) for cell in cells]


@dataclass(frozen=True)
class Tried:
    """What came of one try."""

    runs: Sequence[CellRun] = ()  # of every side, if it shows the bug
    blamed: frozenset[str] = frozenset()  # what the engine's complaints quote, if not


class Tries:
    """Tries candidates against a goal. `cells` is for one thread; `judge` for many."""

    def __init__(
        self,
        goal: Goal,
        expander: Expander,
        sides: Sequence[VersionLists],
        first: Sequence[CellRun],
        run: RunCell,
    ) -> None:
        """The side that shows the bug comes first."""
        self.goal = goal
        self._expander, self._sides, self._run = expander, sides, run
        self._providers = {provider.name for done in first for provider in done.result.providers}
        self._seconds = max(_LEAST_SECONDS, 10 * max(done.result.seconds for done in first))

    def cells(self, candidate: Candidate) -> list[Cell] | None:
        """A candidate's cells; None if it is no valid case, or would fetch what the original did not."""
        calls = (f.literal(b, "source") for f in candidate.hcl_files() for b in f.blocks("module"))
        if any(not re.match(r"\.\.?([/\\]|$)|var\.|local\.|\$|$", source) for source in calls):
            return None
        try:
            cells = self._expander.cells(candidate, self._sides)
        except Fatal:
            return None
        if any(
            build.name not in self._providers for cell in cells for build in cell.main.toolchain.providers
        ):
            return None
        return [self._shortened(side, cell) for side, cell in enumerate(cells)]

    def judge(self, cells: Sequence[Cell]) -> Tried:
        runs = []
        for side, cell in enumerate(cells):
            runs.append(done := self._run(cell))
            if not self.goal.fits(side, done.result):
                quoted = (word for error in done.result.errors for word in _QUOTED.findall(error.message))
                return Tried(blamed=frozenset(quoted))
        if not self.goal.shown_by(runs):
            return Tried()
        # Two values of one type may differ only because each run makes its own.
        if isinstance(self.goal, Silent) and len(set(self.goal.like.kind[1:])) == 1:
            varying = varying_facts([[runs[0], self._run(cells[0])]])
            return Tried(runs if self.goal.shown_by(runs, varying) else ())
        return Tried(runs)

    def _shortened(self, side: int, cell: Cell) -> Cell:
        """The cell without the steps and reads that cannot matter, and with a short timeout."""
        goal, steps = self.goal, list(cell.steps)
        hangs = isinstance(goal, Failure) and goal.like.outcome == "timeout"
        if isinstance(goal, Failure):
            if not (side and goal.other and goal.other.outcome == "pass"):
                last = stopping_command(goal.like)
                ends = [i for i, step in enumerate(steps) if step.role == "main" and step.command[0] == last]
                steps = steps[: ends[-1] + 1] if ends else steps
            shows = "show" in (goal.like.step or "")
            steps = [replace(s, reads=Reads(s.reads.show if shows else None, s.reads.stdout)) for s in steps]
        if hangs:  # a rule that expects it spares the session its second look
            return replace(cell, steps=tuple(steps), rule=None if side else Rule(outcome="timeout"))
        cell = replace(cell, steps=tuple(steps))
        return cell.map_inputs(lambda inputs: replace(inputs, timeout=min(inputs.timeout, self._seconds)))
