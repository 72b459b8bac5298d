"""Runs a cell as often as it takes to be sure of it, and judges it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tfmatrix.compare.verdict import judge
from tfmatrix.execution.conclusion import conclude
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Observation, Result
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime.base import Runtime
from tfmatrix.secrets.concealment import Concealment, Shown
from tfmatrix.secrets.finding import CellSecrets

# Runs a cell once, perhaps alone and keeping its files, and says how many seconds that took.
Attempt = Callable[[Cell, bool, Path | None], tuple[Observation, float]]


def run_and_judge(
    cell: Cell,
    attempt: Attempt,
    runtime: Runtime,
    program: Callable[[Build], Path],
    keep: Path | None,
    *,
    conceal: bool = True,
) -> Result:
    """A cell's result. A surprise that a busy machine could have caused counts only if it recurs alone.

    Without `conceal` no decoy runs, and the result holds secrets: it must be neither shown nor stored.
    """
    seen, seconds = attempt(cell, False, keep)
    judgement = judge(seen, cell.rule, cell.rules)
    if seen.retry_alone and judgement.verdict != "expected":
        seen, seconds = attempt(cell, True, keep)
        judgement = judge(seen, cell.rule, cell.rules)
    if conceal:
        concealment = Concealment(
            cell, CellSecrets(cell), lambda decoy: attempt(decoy, False, None)[0], program, runtime.isolates
        )
        shown = concealment.shown(judgement)
    else:
        shown = Shown(judgement.seen, cell.rule, judgement.mismatches)
    result = conclude(cell, judgement, shown, runtime.name)
    return replace(result, seconds=round(seconds, 3), kept=str(keep) if keep and keep.exists() else None)
