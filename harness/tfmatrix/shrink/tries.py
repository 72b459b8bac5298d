"""Runs candidates on the toolchains, outside history, and says whether each still shows the bug."""

import re
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.compare.facts import varying_facts
from tfmatrix.errors import Fatal
from tfmatrix.hcl.syntax import HclFile
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.plain_folder import FolderOptions, variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists, engine_builds
from tfmatrix.model.results import Result
from tfmatrix.model.steps import Reads
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.goal import Failure, Goal, Silent, stopping_command
from tfmatrix.spec.rules import Rule
from tfmatrix.workspace.tree import write_tree

RunCell = Callable[[Cell], Result]
_LEAST_SECONDS = 30
_QUOTED = re.compile(r'(?:(?<=")[\w-]+(?=")|(?<=Block )\w+(?= must))')


class Expander:
    """Makes a candidate's cells, as any other command would from its folder. That folder is `place`."""

    def __init__(self, project: Project, place: Path) -> None:
        self._project = project
        self._place = place

    def cells(self, candidate: Candidate, sides: Sequence[VersionLists]) -> list[Cell]:
        """One for each side: on its newest versions, where it has several."""
        shutil.rmtree(self._place, ignore_errors=True)
        self._place.mkdir()
        write_tree(candidate.tree, self._place)
        variant = variant_at(
            self._project, self._place, None, VersionLists(), FolderOptions(root=self._place)
        )
        engines = (engine_builds(self._project.resolver, side)[-1] for side in sides)
        return [[*variant.cells_on(engine, side)][-1] for engine, side in zip(engines, sides, strict=True)]


@dataclass(frozen=True)
class Verdict:
    """What came of one try."""

    results: Sequence[Result] = ()  # of every side, if it shows the bug
    blamed: frozenset[str] = frozenset()  # what the engine's complaints quote, if not


class Tries:
    """`cells` is for one thread; `judge` for many."""

    def __init__(
        self,
        goal: Goal,
        expander: Expander,
        sides: Sequence[VersionLists],
        first: Sequence[Result],
        run: RunCell,
    ) -> None:
        """The side that shows the bug comes first."""
        self.goal = goal
        self.runs = 0
        self._expander, self._sides, self._run = expander, sides, run
        self._providers = {provider.name for result in first for provider in result.providers}
        self._seconds = max(_LEAST_SECONDS, 10 * max(result.seconds for result in first))
        self._counting = threading.Lock()

    def cells(self, candidate: Candidate) -> list[Cell] | None:
        """None for one that is no valid case, or would fetch what the original did not."""
        calls = (f.literal(b, "source") for f in HclFile.all_of(candidate) for b in f.blocks("module"))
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

    def judge(self, cells: Sequence[Cell]) -> Verdict:
        results = []
        for side, cell in enumerate(cells):
            results.append(result := self._counted(cell))
            if not self.goal.fits(side, result):
                quoted = (word for d in result.errors for word in _QUOTED.findall(d.message))
                return Verdict(blamed=frozenset(quoted))
        if not self.goal.shown_by(results):
            return Verdict()
        # Two values of one type may differ only because each run makes its own.
        if isinstance(self.goal, Silent) and len(set(self.goal.like.kind[1:])) == 1:
            varying = varying_facts([[results[0], self._counted(cells[0])]])
            return Verdict(results if self.goal.shown_by(results, varying) else ())
        return Verdict(results)

    def _counted(self, cell: Cell) -> Result:
        with self._counting:
            self.runs += 1
        return self._run(cell)

    def _shortened(self, side: int, cell: Cell) -> Cell:
        """Without the steps and reads that cannot matter, and with little patience for a new hang."""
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
        limited = {
            id(s.inputs): replace(s.inputs, timeout=min(s.inputs.timeout, self._seconds)) for s in steps
        }
        return replace(cell, steps=tuple(replace(s, inputs=limited[id(s.inputs)]) for s in steps))
