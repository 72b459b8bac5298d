"""What the page's script shows when a cell is opened."""

from typing import Any

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.status import WORDS
from tfmatrix.model.words import observed, shortened, stand_ins, steps_in_words
from tfmatrix.render.marks import mark_of
from tfmatrix.text import printable

_LONGEST_TEXT = 4000
_MOST_DIAGNOSTICS = 20


def details_of(cell: CellState) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its story and its toolchain, apart, since each is shared with many other cells."""
    result, change, mark = cell.result, cell.change, mark_of(cell)
    own = cell.id.rpartition("/")[2]
    story: dict[str, Any] = {
        "case": cell.name.case,
        "variant": cell.name.variant,
        "mark": {"name": mark.name, "symbol": mark.symbol, "words": mark.words},
        "olderRun": cell.run if cell.older else None,
        "was": f"{WORDS[change.before]} (run {change.since})" if change and change.before else None,
        "causes": change.causes if change else None,
        "repeat": cell.last.repeat.split(own) if cell.last and cell.last.repeat else None,
    }
    toolchain: dict[str, Any] = {"own": own, "toolchain": cell.name.toolchain, "releases": cell.name.releases}
    if result:
        diagnostics = [*result.errors, *result.warnings]
        last = result.steps[-1] if result.steps else None
        story |= {
            "expected": result.expected if result.verdict or not result.ran else "no rule applies",
            "observed": observed(result),
            "note": result.note,
            "steps": steps_in_words(result),
            "mismatches": [mismatch.text for mismatch in result.mismatches],
            "diagnostics": [vars(diagnostic) for diagnostic in diagnostics[:_MOST_DIAGNOSTICS]],
            "moreDiagnostics": len(diagnostics[_MOST_DIAGNOSTICS:]),
            "outputs": result.outputs,
            "actions": result.actions,
            "printed": last and last.stdout,
            "tests": last and last.tests,
            "standIns": stand_ins([result]),
            "refused": result.refused,
            "schemaOnly": cell.schema_only,
            "emulated": cell.emulated,
            "runtime": result.runtime,
            # Where all is as expected the diagnostics say enough, and the page stays small.
            "commands": [vars(c) for c in result.commands if result.surprise or result.incomplete],
        }
        toolchain["builds"] = [vars(build) for build in (result.engine, *result.providers)]
    return {key: value for key, value in story.items() if value}, toolchain


def safe(value: Any) -> Any:
    """The value with each text in it printable, and of a length to read."""
    if isinstance(value, str):
        return printable(shortened(value, _LONGEST_TEXT))
    if isinstance(value, dict):
        return {printable(key): safe(item) for key, item in value.items()}
    return [safe(item) for item in value] if isinstance(value, list | tuple) else value
