"""A result in words, for the terminal and for pytest."""

import textwrap

from tfmatrix.model.results import Result
from tfmatrix.model.words import steps_in_words
from tfmatrix.text import counted, ending

_MOST_DIAGNOSTICS = 3
_MOST_LINES = 12


def headline(result: Result) -> str:
    return (
        f"{(result.verdict or result.outcome).upper()}  {result.id}" + " (schema-only)" * result.schema_only
    )


def explanation(result: Result, *, with_diagnostics: bool = True, width: int = 10_000) -> str:
    """What was expected, what happened, and the command that repeats it."""
    happened = ending(result.outcome, result.step)
    rows = [
        ("expected", result.expected),
        ("note", result.note or ""),
        ("happened", f"{happened}: {result.reason}" if result.reason else happened),
        *(("", mismatch.text) for mismatch in result.mismatches if mismatch.kind != "outcome"),
    ]
    printed = result.steps[-1].stdout if any(m.kind == "stdout" for m in result.mismatches) else None
    rows.append(("printed", "\n".join((printed or "").strip().splitlines()[:_MOST_LINES])))
    about_warnings = any(mismatch.kind == "warning" for mismatch in result.mismatches)
    shown = result.errors + (result.warnings if about_warnings else []) if with_diagnostics else []
    for diagnostic in shown[:_MOST_DIAGNOSTICS]:
        lines = [textwrap.fill(line, width - 12) for line in diagnostic.as_text().splitlines()[:_MOST_LINES]]
        rows.append(("", "\n".join(lines)))
    if len(shown) > _MOST_DIAGNOSTICS:
        rows.append(("", f"and {counted(len(shown) - _MOST_DIAGNOSTICS, 'more diagnostic')}"))
    rows += [
        ("steps", steps_in_words(result)),
        ("stubs", ", ".join(result.stubs)),
        ("files", result.kept or ""),
        ("repeat", result.repeat),
    ]
    return "\n".join(f"  {name:<10}{textwrap.indent(text, ' ' * 12)[12:]}" for name, text in rows if text)
