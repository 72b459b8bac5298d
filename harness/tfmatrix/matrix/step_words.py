"""A --step as it may be printed: the values of its variables come from the shell, as those of --var do."""

import re
import shlex
from typing import Any

from tfmatrix.spec.yaml_text import flow

_GAP = "TFMATRIX0{}0GAP"
_GAPS = re.compile(_GAP.format(r"(\w+?)"))


def step_word(step: dict[str, Any], written: str) -> str:
    """One shell word. `step` is what `written` was read as."""
    if not written.lstrip().startswith("{"):
        text = _command(written)
    else:
        hidden = {
            "run": _command(step["run"]),
            "vars": {name: _variable(name) for name in step.get("vars") or ()},
            "env": {name: _GAP.format(name) for name in step.get("env") or ()},
        }
        text = flow(step | {key: value for key, value in hidden.items() if value})
    if not _GAPS.search(text):
        return shlex.quote(written)
    return _GAPS.sub(r"""'"${\1:?}"'""", shlex.quote(text)).removesuffix("''")


def _command(line: str) -> str:
    def hidden(before: str, word: str) -> str:
        start = "" if before in ("-var", "--var", "-backend-config") else "--?var=|-backend-config="
        found = re.match(rf"({start})([\w-]+)=", word)
        return found[0] + _variable(found[2]) if found else word

    words = shlex.split(line)
    return shlex.join(map(hidden, ["", *words], words))


def _variable(name: str) -> str:
    return _GAP.format(f"TF_VAR_{name.replace('-', '_')}")
