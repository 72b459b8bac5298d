"""A judged cell as the result that may be shown and stored."""

from dataclasses import replace

from tfmatrix import limits
from tfmatrix.compare.verdict import Judgement
from tfmatrix.execution.secrets import Secrets
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import BuildInfo, Diagnostic, Observation, Result

_MOST_DIAGNOSTICS = 100


def conclude(cell: Cell, judgement: Judgement, secrets: Secrets, runtime: str) -> Result:
    """Judged first and scrubbed after, so that hiding a secret never changes a verdict."""
    seen = _shortened(secrets.observation(judgement.seen))
    engine, *providers = map(BuildInfo.of, cell.main.toolchain.builds)
    commands = list(seen.commands)
    if commands and seen.outcome != "pass":
        commands[-1] = replace(commands[-1], output=_transcript(seen))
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
        diagnostics=seen.diagnostics,
        outputs=seen.outputs,
        actions=seen.actions,
        values=seen.values,
        reason=seen.reason,
        optional=seen.outcome == "unavailable" and bool(seen.optional or guessed_optional),
        expected=secrets.text(cell.rule.in_words()) if cell.rule else "",
        note=cell.rule.note if cell.rule else None,
        mismatches=tuple(map(secrets.text, judgement.mismatches)),
        stubs=seen.stubs,
        commands=tuple(commands),
        title=cell.case.title,
        issue=cell.case.issue,
        tags=cell.case.tags,
        repeat=cell.repeat,
        case_hash=cell.case_hash,
        fingerprint=cell.fingerprint,
    )


def _shortened(seen: Observation) -> Observation:
    most = limits.KEPT_OUTPUT_CHARS
    errors_first = sorted(seen.diagnostics, key=_in_file_order)[:_MOST_DIAGNOSTICS]
    kept = [
        replace(d, summary=d.summary[:most], detail=d.detail[:most], code=d.code and d.code[:most])
        for d in errors_first
    ]
    return replace(seen, diagnostics=tuple(kept))


def _in_file_order(d: Diagnostic) -> tuple[object, ...]:
    """Engines walk their graph in parallel, so their own order varies from run to run."""
    return d.severity, d.file is None, d.file or "", d.line or 0, d.message


def _transcript(seen: Observation) -> str:
    """Written from the diagnostics and not from raw output, which may quote anything."""
    errors = [d.as_text() for d in seen.diagnostics if d.severity == "error"]
    return "\n\n".join(filter(None, [*errors, seen.trace]))[: limits.KEPT_OUTPUT_CHARS]
