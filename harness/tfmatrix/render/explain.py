"""A result in words, for the terminal and for pytest."""

import textwrap

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.results import Result
from tfmatrix.model.words import qualified, shortened, stand_ins, steps_in_words, unused
from tfmatrix.render.marks import mark_of
from tfmatrix.text import counted, ending, some

_MOST_DIAGNOSTICS = 3
_MOST_LINES = 12
_LONGEST_LINE = 1000


def headline(result: Result) -> str:
    text = f"{(result.verdict or result.outcome).upper()}  {result.id}"
    return qualified(text, schema_only=result.schema_only, emulated=result.cloud == "emulated")


def explanation(result: Result, *, with_diagnostics: bool = True, width: int = 10_000) -> str:
    """What was expected, what happened, and the command that repeats it."""
    happened = ending(result.outcome, result.step)
    rows = [
        ("expected", result.expected),
        ("note", result.note or ""),
        ("happened", f"{happened}: {result.reason}" if result.reason else happened),
        ("meaning", mark_of(CellState.of(result)).words if result.verdict == "expected" else ""),
        *(("", mismatch.text) for mismatch in result.mismatches if mismatch.kind != "outcome"),
    ]
    printed = result.steps[-1].stdout if any(m.kind == "stdout" for m in result.mismatches) else None
    rows.append(("printed", _cut((printed or "").strip(), width)))
    about_warnings = any(mismatch.kind == "warning" for mismatch in result.mismatches)
    shown = result.errors + (result.warnings if about_warnings else []) if with_diagnostics else []
    rows += [("", _cut(diagnostic.as_text(), width)) for diagnostic in shown[:_MOST_DIAGNOSTICS]]
    if len(shown) > _MOST_DIAGNOSTICS:
        rows.append(("", f"and {counted(len(shown) - _MOST_DIAGNOSTICS, 'more diagnostic')}"))
    rows += [
        ("steps", steps_in_words(result)),
        ("stand-ins", "\n".join(stand_ins([result]))),
        ("refused", some(result.refused)),
        ("unused", "\n".join(unused([result]))),
        ("files", result.kept or ""),
        ("repeat", result.repeat),
    ]
    return "\n".join(f"  {name:<10}{textwrap.indent(text, ' ' * 12)[12:]}" for name, text in rows if text)


def _cut(text: str, width: int) -> str:
    """A long text loses its middle, and says so: an error's cause often comes last."""
    lines, half = text.splitlines(), _MOST_LINES // 2
    if len(lines) > _MOST_LINES + 1:
        lines[half:-half] = [f"[{len(lines) - _MOST_LINES:,} lines cut; --json has them]"]
    return "\n".join(textwrap.fill(shortened(line, _LONGEST_LINE), width - 12) for line in lines)
