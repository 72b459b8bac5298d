"""What the page's script shows when a cell is opened."""

from typing import Any

from tfmatrix.history.cell_state import CellState as Cell
from tfmatrix.model.status import WORDS
from tfmatrix.model.words import observed
from tfmatrix.text import printable

_LONGEST_TEXT = 4000
_MOST_DIAGNOSTICS = 20


def details_of(cell: Cell, strip: str) -> dict[str, Any]:
    result, change = cell.result, cell.change
    details: dict[str, Any] = {
        "name": f"{cell.name.case}/{cell.name.variant}",
        "toolchain": cell.name.toolchain,
        "status": cell.status,
        "strip": strip,
        "olderRun": cell.run if cell.older else None,
        "was": f"{WORDS[change.before]} (run {change.since})" if change and change.before else None,
        "causes": change.causes if change else None,
        "repeat": cell.last.repeat if cell.last else None,
    }
    if result:
        diagnostics = [*result.errors, *result.warnings]
        details |= {
            "expected": result.expected if result.verdict or not result.ran else "no rule applies",
            "observed": observed(result),
            "note": result.note,
            "mismatches": [mismatch.text for mismatch in result.mismatches],
            "diagnostics": [vars(diagnostic) for diagnostic in diagnostics[:_MOST_DIAGNOSTICS]],
            "moreDiagnostics": len(diagnostics[_MOST_DIAGNOSTICS:]),
            "outputs": result.outputs,
            "actions": result.actions,
            "stubs": result.stubs,
            "builds": [vars(build) for build in (result.engine, *result.providers)],
            "schemaOnly": cell.schema_only,
            "runtime": result.runtime,
            "seconds": result.seconds,
            # Where all is as expected the diagnostics say enough, and the page stays small.
            "commands": [vars(c) for c in result.commands if result.surprise or result.incomplete],
        }
    return {key: _shown(value) for key, value in details.items() if value}


def _shown(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]} [cut short]")
    if isinstance(value, dict):
        return {printable(key): _shown(item) for key, item in value.items()}
    return [_shown(item) for item in value] if isinstance(value, list | tuple) else value
