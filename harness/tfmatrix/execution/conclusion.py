"""A judged cell as the result that may be shown and stored."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from tfmatrix import limits
from tfmatrix.compare.verdict import Judgement
from tfmatrix.execution.stub_files import unused_stubs, used_stubs
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.hidden import Hidden
from tfmatrix.model.not_run import NoBuild
from tfmatrix.model.results import BuildInfo, Diagnostic, Observation, Result, StepResult
from tfmatrix.model.words import shortened
from tfmatrix.secrets.concealment import Shown

_MOST_DIAGNOSTICS = 100


def conclude(cell: Cell, judgement: Judgement, shown: Shown, runtime: str) -> Result:
    """The result, without secrets. It was judged before, so that hiding one never changes a verdict."""
    seen = shown.seen
    engine, *providers = map(BuildInfo.of, (*cell.main.toolchain.builds, *judgement.seen.supplied))
    diagnostics, steps = _shortened(seen.diagnostics), [_clipped(step) for step in seen.steps]
    if seen.step:
        steps[-1] = replace(steps[-1], outcome=seen.outcome)
    commands = [log for step in seen.steps or seen.all_steps for log in step.commands]
    if commands and seen.outcome != "pass":
        commands[-1] = replace(commands[-1], output=_transcript(diagnostics, seen))
    guessed_optional = seen.guessed and all(b.optional for b in cell.main.toolchain.providers if b.schema)
    return Result(
        id=cell.id,
        case=cell.case.name,
        variant=cell.variant,
        engine=engine,
        providers=tuple(providers),
        runtime=runtime,
        outcome=seen.outcome,
        step=seen.step,
        verdict=judgement.verdict,
        bug=judgement.bug,
        unsupported=judgement.unsupported,
        alternative=judgement.alternative,
        diagnostics=diagnostics,
        outputs=seen.outputs,
        actions=seen.actions,
        values=seen.last_plan.values if seen.last_plan else None,
        reason=seen.reason,
        not_run=seen.not_run,
        optional=isinstance(seen.not_run, NoBuild) and bool(seen.not_run.optional or guessed_optional),
        expected=shown.rule.in_words() if shown.rule else "",
        note=cell.rule.note if cell.rule else None,
        mismatches=shown.mismatches,
        stubs=used_stubs(cell, seen),
        made_up=seen.made_up,
        unused_stubs=unused_stubs(cell, seen),
        steps=tuple(steps),
        prior=_prior(cell),
        cloud=seen.cloud,
        refused=seen.refused,
        unused_replies=seen.unused_replies,
        emulator=BuildInfo.of(emulator) if (emulator := cell.inputs.cloud.emulator) else None,
        commands=tuple(commands),
        title=cell.case.title,
        issue=cell.case.issue,
        tags=cell.case.tags,
        repeat=cell.repeat,
        case_hash=shown.case_hash,
        fingerprint=shown.fingerprint,
        unhidden=judgement.seen if shown.hides else None,
    )


def _prior(cell: Cell) -> str | None:
    applied = next((step.target.toolchain for step in cell.steps if step.role == "prior"), None)
    return f"a state applied by {applied}" if applied else "a given state" if cell.inputs.state else None


def _clipped(step: StepResult) -> StepResult:
    if step.stdout is None and step.files is None:
        return step
    files = step.files and {place: _start_of(text) for place, text in step.files.items()}
    return replace(step, stdout=_start_of(step.stdout), files=files)


def _start_of(text: str | None) -> str | None:
    return text if text is None or isinstance(text, Hidden) else text[: limits.KEPT_OUTPUT_CHARS]


def _shortened(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    cut = partial(shortened, most=limits.KEPT_OUTPUT_CHARS)
    return tuple(
        replace(d, summary=cut(d.summary), detail=cut(d.detail), code=d.code and cut(d.code))
        for d in sorted(diagnostics, key=_in_file_order)[:_MOST_DIAGNOSTICS]
    )


def _in_file_order(d: Diagnostic) -> tuple[object, ...]:
    """Engines walk their graph in parallel, so their own order varies from run to run."""
    return d.severity, d.file is None, d.file or "", d.line or 0, d.message


def _transcript(diagnostics: Iterable[Diagnostic], seen: Observation) -> str:
    """What the failed command said, written from its diagnostics: raw output may quote anything."""
    errors = [d.as_text() for d in diagnostics if d.severity == "error"]
    trace = seen.steps[-1].trace if seen.steps else ""
    return shortened("\n\n".join(filter(None, [*errors, trace])), limits.KEPT_OUTPUT_CHARS)
