"""Keeps variable files, and the secrets in code and commands, out of what a result quotes."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from tfmatrix.hcl.file_kinds import is_code, is_hcl
from tfmatrix.hcl.syntax import is_valid_hcl
from tfmatrix.matrix.cells import Cell, Hides
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.model.results import Diagnostic, Observation
from tfmatrix.model.tree import Entry, behind_links, joined
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.names import is_secret_name

_QUOTED_LINE = "(a line of a variable file)"
_LITERAL_ARGUMENT = re.compile(r'\b((\w+)"?\s*[=:]\s*)"(?:[^"\\$]|\\.|\$(?!\{))+"')
_ASSIGNS_TEXT = re.compile(r'[{\s]*"?[\w-]+"?\s*[=:]\s*".{4}')


def without_quoted_secrets(secrets: Secrets, seen: Observation) -> Observation:
    """The observation without any line of a variable file, and without a secret in a line of code or a
    command.
    """
    cell = secrets.cell
    has_diagnostics = any(step.diagnostics for step in seen.all_steps)
    if not (has_diagnostics or secrets.are_given):
        return seen
    lines = sorted(_variable_lines(cell), key=len, reverse=True) if has_diagnostics else []
    marked = secrets.replaced(secrets.decoy("mark")) if secrets.are_given else cell
    steps = []
    for result, real, other in zip(seen.all_steps, cell.steps, marked.steps, strict=False):
        diagnostics = []
        for diagnostic in result.diagnostics:
            summary, detail = (
                _without_lines(text, lines) for text in (diagnostic.summary, diagnostic.detail)
            )
            code = _quoted_code(diagnostic, real.target.config, other.target.config, cell.hides)
            diagnostics.append(replace(diagnostic, summary=summary, detail=detail, code=code))
        words = dict(zip(real.command, other.command, strict=True))
        commands = tuple(replace(log, command=_with_words(log.command, words)) for log in result.commands)
        command = _with_words(result.command, words)
        steps.append(replace(result, diagnostics=tuple(diagnostics), command=command, commands=commands))
    not_run = seen.not_run and replace(seen.not_run, reason=_without_lines(seen.not_run.reason, lines))
    return replace(seen, all_steps=tuple(steps), not_run=not_run)


def _with_words(line: str, words: Mapping[str, str]) -> str:
    return shlex.join(words.get(word, word) for word in shlex.split(line))


def _without_lines(message: str, lines: list[str]) -> str:
    """A message without these lines. Some engines quote one inside a message, and wrap it at any space."""
    for line in lines:
        if line.split()[0] in message:
            message = re.sub(r"\s+".join(map(re.escape, line.split())), _QUOTED_LINE, message)
    return message


def _quoted_code(
    diagnostic: Diagnostic, real: Configuration, marked: Configuration, hides: Hides
) -> str | None:
    """The lines of code that a diagnostic quotes, as they stand in the copy that has marks for secrets."""
    file, code = diagnostic.file or "", diagnostic.code
    if not (code and (is_code(file) or file.endswith((".tftpl", ".tpl")))):
        return None
    if hides == "nothing":
        return code
    path = behind_links(real.tree, joined(real.root, file))
    source, other = (config.tree.get(path, Entry()).data for config in (real, marked))
    # A syntax error keeps us from telling where a secret stands.
    if is_hcl(file) and b"sensitive" in source and not is_valid_hcl(source):
        return None
    if other != source:
        real_lines, marked_lines = (data.decode(errors="replace").split("\n") for data in (source, other))
        if len(real_lines) != len(marked_lines):
            return None
        instead = {
            line.strip(): shown for line, shown in zip(real_lines, marked_lines, strict=True) if line != shown
        }
        if any(
            line.strip() not in instead and line not in other.decode(errors="replace")
            for line in code.split("\n")
        ):
            return None
        code = "\n".join(instead.get(line.strip(), line).rstrip() for line in code.split("\n"))
    return _LITERAL_ARGUMENT.sub(_without_secret, code)


def _without_secret(argument: re.Match[str]) -> str:
    return f'{argument[1]}"{SENSITIVE}"' if is_secret_name(argument[2]) else argument[0]


def _variable_lines(cell: Cell) -> set[str]:
    files = {e.data for t in cell.targets for path, e in t.config.tree.items() if ".tfvars" in path}
    for inputs in (step.inputs for step in cell.steps):
        files |= {data for _, data in inputs.var_files}
        files |= {data for place, data in inputs.files.items() if ".tfvars" in place}
    lines = (line.strip() for data in files for line in data.decode("utf-8-sig", "replace").splitlines())
    return set(filter(_ASSIGNS_TEXT.match, lines))
