"""A --step as it may be printed: its values and its secrets come from the shell, as those of --var do."""

import re
import shlex
from typing import Any

from tfmatrix.engine.commands import with_assigned
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.secrets.finding import Secrets
from tfmatrix.spec.yaml_text import flow

_GAP = "TFMATRIX0{}0GAP"
_GAPS = re.compile(_GAP.format(r"(\w+?)"))


def step_word(step: dict[str, Any], secrets: Secrets) -> str:
    """One shell word that gives the step again."""
    mark, written = secrets.decoy("mark"), tuple(shlex.split(step["run"]))
    words = with_assigned(secrets.in_command(written, mark), lambda _flag, name, _value: _variable(name))
    shown = step | {"run": step["run"] if words == written else shlex.join(map(_with_gaps, words))}
    if step.get("stdin"):
        shown["stdin"] = _with_gaps(secrets.in_stdin(step["stdin"], mark))
    if step.get("vars"):
        shown["vars"] = {name: _variable(name) for name in step["vars"]}
    if step.get("env"):
        shown["env"] = {name: _GAP.format(name) for name in step["env"]}
    text = shown["run"] if len(shown) == 1 else flow(shown)
    quoted = shlex.quote(text)
    if not _GAPS.search(quoted):
        return quoted
    return _GAPS.sub(r"""'"${\1:?}"'""", quoted if quoted.startswith("'") else f"'{quoted}'").removesuffix(
        "''"
    )


def _with_gaps(text: str) -> str:
    return text.replace(SENSITIVE, _GAP.format("SECRET"))


def _variable(name: str) -> str:
    return _GAP.format(f"TF_VAR_{name.replace('-', '_')}")
