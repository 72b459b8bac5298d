"""Keeps the lines of variable files out of diagnostics, whether or not anything marks them as secret."""

import re
from dataclasses import replace

from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.hcl.expressions import is_valid_hcl
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.hidden import SENSITIVE
from tfmatrix.model.results import Diagnostic, Observation
from tfmatrix.model.tree import joined

_QUOTED_LINE = "(a line of a variable file)"
_CONFIGURATION = re.compile(r"\.(tf|tofu)(\.json)?$|\.(tftpl|tpl|(tf|tofu)test\.hcl)$")
_LITERAL_ARGUMENT = re.compile(r'\b((\w+)"?\s*[=:]\s*)"(?:[^"\\$]|\\.|\$(?!\{))+"')
_ASSIGNS_TEXT = re.compile(r'[{\s]*"?[\w-]+"?\s*[=:]\s*".{4}')


def without_quoted_lines(cell: Cell, seen: Observation) -> Observation:
    if not any(step.diagnostics for step in seen.all_steps):
        return seen
    lines = sorted(_lines(cell), key=len, reverse=True)

    def text(message: str) -> str:
        """Some engines quote a line inside a message, and wrap it at any space."""
        for line in (line for line in lines if line.split()[0] in message):
            message = re.sub(r"\s+".join(map(re.escape, line.split())), _QUOTED_LINE, message)
        return message

    def diagnostic(d: Diagnostic) -> Diagnostic:
        may_quote = d.code and _CONFIGURATION.search(d.file or "") and not _is_unread(cell, d.file or "")
        code = _LITERAL_ARGUMENT.sub(_without_secret, d.code) if d.code and may_quote else None
        return replace(d, summary=text(d.summary), detail=text(d.detail), code=code)

    steps = tuple(replace(s, diagnostics=tuple(map(diagnostic, s.diagnostics))) for s in seen.all_steps)
    not_run = seen.not_run and replace(seen.not_run, reason=text(seen.not_run.reason))
    return replace(seen, all_steps=steps, not_run=not_run)


def _without_secret(argument: re.Match[str]) -> str:
    return f'{argument[1]}"{SENSITIVE}"' if SECRET_NAME.search(argument[2]) else argument[0]


def _is_unread(cell: Cell, file: str) -> bool:
    """Whether a file marks a secret, and has a syntax error that keeps us from telling where it stands."""
    entries = (
        t.config.tree.get(joined(t.config.root, file))
        for t in cell.targets
        if file.endswith((".tf", ".tofu"))
    )
    return any(entry and b"sensitive" in entry.data and not is_valid_hcl(entry.data) for entry in entries)


def _lines(cell: Cell) -> set[str]:
    files = {e.data for t in cell.targets for path, e in t.config.tree.items() if ".tfvars" in path}
    for inputs in (step.inputs for step in cell.steps):
        files |= {data for _, data in inputs.var_files}
        files |= {data for place, data in inputs.files.items() if ".tfvars" in place}
    lines = (line.strip() for data in files for line in data.decode("utf-8-sig", "replace").splitlines())
    return set(filter(_ASSIGNS_TEXT.match, lines))
