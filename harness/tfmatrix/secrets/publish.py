"""Turns what a cell really did into the result that may be shown and stored."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from tfmatrix import limits
from tfmatrix.compare.verdict import Judgement
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.marks import as_shown
from tfmatrix.model.not_run import MachineFailure, NoBuild
from tfmatrix.model.results import BuildInfo, CellRun, Diagnostic, Observation, Result, StepResult
from tfmatrix.model.stub_names import ALL_THE_REST
from tfmatrix.model.words import shortened
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.hashes import case_hash, fingerprint
from tfmatrix.secrets.masking import DecoyRuns, Masking
from tfmatrix.secrets.rules import RuleMasking
from tfmatrix.secrets.variable_files import without_quoted_secrets

_MOST_DIAGNOSTICS = 100


def publish(
    listed: Secrets, judgement: Judgement, masking: Masking, decoys: DecoyRuns, runtime: str
) -> CellRun:
    """A judged cell's result, without what is hidden. It was judged before, so hiding changes no verdict.

    `listed` is of the cell as the matrix names it, and `masking` of the cell as it ran in the end.
    """
    cell, real = listed.cell, judgement.seen
    marked, rule, mismatches = real, cell.rule, judgement.mismatches
    if masking.secrets.exist:
        marked = masking.observation(real, decoys)
    shown = without_quoted_secrets(masking.secrets, marked)
    if masking.secrets.exist:
        rules = RuleMasking(shown, masking.is_secret_output, masking.fixed)
        rule, mismatches = rule and rules.rule(rule), tuple(map(rules.mismatch, mismatches))
    result = replace(
        _result(cell, shown, runtime),
        verdict=judgement.verdict,
        bug=judgement.bug,
        unsupported=judgement.unsupported,
        alternative=judgement.alternative,
        expected=rule.in_words() if rule else "",
        mismatches=mismatches,
        case_hash=case_hash(listed),
        fingerprint=fingerprint(listed),
    )
    hides = masking.secrets.exist and _hides(marked, real)
    return CellRun(_with_real_words(marked, real), result, hides, frozenset(masking.secrets.met.variables))


def _hides(marked: Observation, real: Observation) -> bool:
    values_differ = [step.values for step in marked.all_steps] != [step.values for step in real.all_steps]
    return marked != real or marked.diagnostics != real.diagnostics or values_differ


def _with_real_words(marked: Observation, real: Observation) -> Observation:
    """What logic works on: the marked values, and the messages as the engine wrote them."""
    pairs = zip(marked.all_steps, real.all_steps, strict=True)
    steps = tuple(replace(step, diagnostics=own.diagnostics, trace=own.trace) for step, own in pairs)
    return replace(marked, all_steps=steps, not_run=real.not_run, refused=real.refused)


def _result(cell: Cell, shown: Observation, runtime: str) -> Result:
    engine, *providers = map(BuildInfo.of, (*cell.main.toolchain.builds, *shown.supplied))
    diagnostics = _shortened(shown.diagnostics)
    steps = [_as_text(step, shown.shown_names) for step in shown.steps]
    if shown.step:
        steps[-1] = replace(steps[-1], outcome=shown.outcome)
    plan = next((step for step in reversed(steps) if step.outputs is not None), None)
    commands = [log for step in shown.steps or shown.all_steps for log in step.commands]
    if commands and shown.outcome != "pass":
        commands[-1] = replace(commands[-1], output=_transcript(diagnostics, shown))
    guessed_optional = shown.guessed and all(b.optional for b in cell.main.toolchain.providers if b.schema)
    not_run = shown.not_run
    if isinstance(not_run, MachineFailure):  # its subclasses hold what only the runner needs
        not_run = MachineFailure(not_run.reason, not_run.retry_alone, not_run.is_module)
    return Result(
        id=cell.id,
        case=cell.case.name,
        variant=cell.variant,
        engine=engine,
        providers=tuple(providers),
        runtime=runtime,
        outcome=shown.outcome,
        step=shown.step,
        seconds=round(shown.seconds, 3),
        diagnostics=diagnostics,
        outputs=plan.outputs if plan else None,
        actions=plan.actions if plan else None,
        values=plan.values if plan else None,
        reason=shown.reason,
        not_run=not_run,
        optional=isinstance(not_run, NoBuild) and bool(not_run.optional or guessed_optional),
        note=cell.rule.note if cell.rule else None,
        stubs=shown.stubs,
        made_up=shown.made_up,
        unused_stubs=_unused_stubs(cell, shown),
        steps=tuple(steps),
        prior=_prior(cell),
        cloud=shown.cloud,
        refused=shown.refused,
        unused_replies=shown.unused_replies,
        emulator=BuildInfo.of(emulator) if (emulator := cell.inputs.cloud.emulator) else None,
        needed=shown.needed,
        commands=tuple(commands),
        title=cell.case.title,
        issue=cell.case.issue,
        tags=cell.case.tags,
        repeat=cell.repeat,
    )


def _as_text(step: StepResult, names: Mapping[str, str]) -> StepResult:
    """A step with text for each mark, and with no more text than is kept."""

    def renamed(by_name: Mapping[str, Any] | None) -> Any:
        return by_name and {names.get(name, name): as_shown(value) for name, value in by_name.items()}

    most, files = limits.KEPT_OUTPUT_CHARS, renamed(step.files)
    return replace(
        step,
        outputs=as_shown(step.outputs),
        actions=renamed(step.actions),
        values=renamed(step.values),
        stdout=step.stdout and as_shown(step.stdout)[:most],
        files=files and {place: text and text[:most] for place, text in files.items()},
        not_run=None,
    )


def _unused_stubs(cell: Cell, shown: Observation) -> tuple[str, ...]:
    """The stubs that nothing asked for. A cell that stopped early might have used any of them."""
    if shown.outcome != "pass":
        return ()
    return tuple(sorted(cell.inputs.stubs.keys() - {ALL_THE_REST, *shown.stubs}))


def _prior(cell: Cell) -> str | None:
    applied = next((step.target.toolchain for step in cell.steps if step.role == "prior"), None)
    return f"a state applied by {applied}" if applied else "a given state" if cell.inputs.state else None


def _shortened(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    cut = partial(shortened, most=limits.KEPT_OUTPUT_CHARS)
    kept = list(diagnostics)[:_MOST_DIAGNOSTICS]
    return tuple(
        replace(d, summary=cut(d.summary), detail=cut(d.detail), code=d.code and cut(d.code)) for d in kept
    )


def _transcript(diagnostics: Iterable[Diagnostic], shown: Observation) -> str:
    """What the failed command said, written from its diagnostics: raw output may quote anything."""
    errors = [d.as_text() for d in diagnostics if d.severity == "error"]
    trace = shown.steps[-1].trace if shown.steps else ""
    return shortened("\n\n".join(filter(None, [*errors, trace])), limits.KEPT_OUTPUT_CHARS)
