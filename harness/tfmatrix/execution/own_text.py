"""Looks through the text that a step was given, to explain a failure."""

import codecs
import json
from collections.abc import Sequence

from tfmatrix.engine.eras import Era
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.steps import Step


def holds_text(step: Step, phrase: str) -> bool:
    """Whether the step's configuration or inputs hold a phrase, in any letter case."""
    inputs = step.inputs
    given = json.dumps([inputs.vars, inputs.var_flags, inputs.env, step.command, step.stdin]).encode()
    files = [entry.data for entry in step.target.config.tree.values()]
    files += [*inputs.files.values(), *(data for _, data in inputs.var_files)]
    return any(phrase.lower().encode() in data.lower() for data in (given, *files))


def encoding_hint(step: Step, diagnostics: Sequence[Diagnostic]) -> str | None:
    """Names a byte order mark as the cause of a failure, which the engine's own complaint does not."""
    said = " ".join(f"{d.file} {d.message}" for d in diagnostics if d.severity == "error")
    takes_utf8_mark = Era.of(step.target.toolchain.engine).has_json
    for path, entry in step.target.config.tree.items():
        marks: tuple[bytes, ...] = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        if path.endswith(".json") or not takes_utf8_mark:
            marks += (codecs.BOM_UTF8,)
        name = path.rpartition("/")[2]
        # Old engines may skip a variable file that they cannot read, and never name it.
        if entry.data.startswith(marks) and (name in said or ".tfvars" in name):
            return f"{name} starts with a byte order mark; save it as plain UTF-8"
    return None
