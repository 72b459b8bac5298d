"""One cell, from its first run to its result. Every reason to run a cell again stands here."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tfmatrix.compare.verdict import judge
from tfmatrix.engine.commands import Command
from tfmatrix.engine.phrases import BAD_VARIABLE_VALUE
from tfmatrix.execution import supply
from tfmatrix.execution.provider_marks import ProviderMarks
from tfmatrix.execution.runner import CellRunner, with_root_if_unwatched
from tfmatrix.log import log
from tfmatrix.matrix.cells import Cell, needed_by
from tfmatrix.model.not_run import FileMissed
from tfmatrix.model.results import BuildInfo, CellRun, Observation
from tfmatrix.secrets.decoys import DecoyKind, without_validations
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.masking import DecoyRuns, Masking
from tfmatrix.secrets.publish import publish
from tfmatrix.secrets.words import spelt_by_programs

_MOST_RUNS_TO_SUPPLY = 8
_RUNS_BEFORE_WHOLE_ROOT = 3


def run_cell(
    listed_as: Cell, runner: CellRunner, provider_marks: ProviderMarks, keep: Path | None = None
) -> CellRun:
    """Run a cell as often as it takes to be sure of it, judge it, and publish what may be shown."""
    # 1. Again, until it has the providers, modules and files that the engine asks for.
    cell, seen = _until_supplied(listed_as, runner, keep, "the command asks for it")
    judgement = judge(seen, cell.rule, cell.rules)

    # 2. Again alone, if a busy machine could have stopped it and no rule expects that.
    if seen.retry_alone and judgement.verdict != "expected":
        cell, seen = _until_supplied(cell, runner, keep, "a busy machine may have stopped it", alone=True)
        judgement = judge(seen, cell.rule, cell.rules)
    seen = supply.with_supplied_named(judgement.seen, cell, listed_as)
    seen = replace(seen, needed=needed_by(cell), engine=BuildInfo.of(cell.main.toolchain.engine))

    # 3. Again with decoys, if it shows something that may depend on a secret or a private input.
    secrets = provider_marks.secrets_of(cell)
    masking, decoys = Masking(secrets, partial(spelt_by_programs, cell, runner.installer)), DecoyRuns()
    if secrets.exist and (steps := masking.steps_in_doubt(seen)) and _may_run_decoys(cell, steps, runner):
        unlike = _with_decoys(secrets, "unlike", seen, steps, runner)
        has_planned = len(unlike.all_steps) >= steps and unlike.all_steps[steps - 1].outputs is not None
        # The second kind gets further where a format matters, and text takes both.
        is_enough = has_planned and not masking.has_text_in_doubt(seen)
        decoys = DecoyRuns(unlike, None if is_enough else _with_decoys(secrets, "alike", seen, steps, runner))

    if cell is not listed_as:  # its hashes must be those of the cell that the next run lists
        secrets = provider_marks.secrets_of(supply.with_needed(listed_as, seen.needed))
    done = publish(secrets, replace(judgement, seen=seen), masking, decoys, runner.runtime.name)
    return replace(done, result=replace(done.result, kept=str(keep))) if keep and keep.exists() else done


def _until_supplied(
    cell: Cell, runner: CellRunner, keep: Path | None, why: str, *, alone: bool = False
) -> tuple[Cell, Observation]:
    """Run a cell until it lacks nothing that it can be given. Returns it as it last ran, and what it did."""
    cell = with_root_if_unwatched(runner, cell)
    for runs in range(1, _MOST_RUNS_TO_SUPPLY + 1):
        cell = supply.as_registry_would(cell)
        log.info("%s runs%s: %s", cell.id, " alone" if alone else "", why)
        attempt = runner.attempt(cell, alone=alone, keep=keep)
        wider = attempt.mended or cell
        why = "the engine asked for a provider, a module or a type that it lacked"
        if isinstance(missed := attempt.seen.not_run, FileMissed):
            step = supply.step_of(cell, attempt.seen.all_steps[-1])
            wider = supply.with_missed_files(cell, step, missed, whole=runs >= _RUNS_BEFORE_WHOLE_ROOT)
            why = "it looked for files beyond its modules' folders"
        if wider is cell or runs == _MOST_RUNS_TO_SUPPLY:
            break
        cell = wider
    return cell, attempt.seen


def _may_run_decoys(cell: Cell, steps: int, runner: CellRunner) -> bool:
    """Whether it is safe: outside isolation, an apply with made-up values could do anything."""
    return runner.runtime.isolates or not any(
        Command.parse(s.command).traits.changes for s in cell.steps[:steps]
    )


def _with_decoys(
    secrets: Secrets, kind: DecoyKind, seen: Observation, steps: int, runner: CellRunner
) -> Observation:
    """What the cell's first steps do with decoys in place of all that is hidden."""
    cell = secrets.replaced(secrets.decoy(kind))
    if cell.steps[steps - 1].role == "main":  # set-up cannot run by itself
        cell = replace(cell, steps=cell.steps[:steps])
    if not any(BAD_VARIABLE_VALUE.match(d.summary) for step in seen.all_steps for d in step.diagnostics):
        cell = cell.map_configs(without_validations)
    log.info("%s runs: with %s decoys, to learn what depends on a secret or a private input", cell.id, kind)
    return runner.attempt(cell).seen
