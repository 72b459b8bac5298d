"""Runs a cell as often as it takes to be sure of it, and judges it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tfmatrix.compare.verdict import judge
from tfmatrix.execution.conclusion import conclude
from tfmatrix.execution.secrets import Secrets
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Observation, Result

# Runs a cell once, perhaps alone and keeping its files, and says how many seconds that took.
Attempt = Callable[[Cell, Secrets, bool, Path | None], tuple[Observation, float]]


def judged_result(cell: Cell, attempt: Attempt, runtime: str, keep: Path | None) -> Result:
    """A cell's result. A surprise that a busy machine could have caused counts only if it recurs alone."""
    secrets = Secrets()
    for step in {(id(step.target), id(step.inputs)): step for step in cell.steps}.values():
        secrets.learn(step.target.config, step.inputs)
    seen, seconds = attempt(cell, secrets, False, keep)
    judgement = judge(seen, cell.rule, cell.rules)
    if seen.retry_alone and judgement.verdict != "expected":
        seen, seconds = attempt(cell, secrets, True, keep)
        judgement = judge(seen, cell.rule, cell.rules)
    result = conclude(cell, judgement, secrets, runtime)
    return replace(result, seconds=round(seconds, 3), kept=str(keep) if keep and keep.exists() else None)
