"""Keeps secrets out of the settings that tfmatrix writes down: a case.yaml, or a command to repeat."""

import json
import re
import shlex
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from tfmatrix.engine.commands import assignment, with_assigned
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.secrets.decoys import Decoy, DecoyKind
from tfmatrix.secrets.finding import Secrets
from tfmatrix.spec.yaml_text import flow

_FILE = "inputs/secrets.tfvars"
_GAP = "TFMATRIX0{}0GAP"
_GAPS = re.compile(_GAP.format(r"(\w+?)"))


@dataclass(frozen=True)
class _StandIn(Decoy):
    """Numbers the values that it replaces, so that those which were equal stay so."""

    kind: DecoyKind = "alike"
    numbers: dict[str, int] = field(default_factory=dict)

    def text(self, text: str) -> str:
        number = self.numbers.setdefault(text, len(self.numbers) + 1)
        return str(number) if text.isdigit() else f"made-up-{number}"

    def word(self, text: str) -> str:
        return self.text(text)


@dataclass(frozen=True)
class CleanSettings:
    """A case's settings without secrets."""

    settings: dict[str, Any]
    files: dict[str, str]  # the variable files that now hold some, by their places in the case
    made_up: list[str]  # the keys under which others were replaced


def without_secrets_in(settings: dict[str, Any], secrets: Secrets, taken: Container[str]) -> CleanSettings:
    """Secret variables move to files of their own. A step, a stub or the environment gets made-up values."""
    stand_in = _StandIn(names=secrets.decoy("mark").names)
    values, flags = settings.get("vars") or {}, settings.get("var_flags") or []
    moved = {name: value for name, value in values.items() if name in secrets.met.variables}
    typed = [flag for flag in flags if assignment(flag)[0] in secrets.met.variables]
    files = {}
    for place, text in ((f"{_FILE}.json", moved and json.dumps(moved, indent=2)), (_FILE, "\n".join(typed))):
        while place in taken:
            place = place.replace("/", "/more-")
        if text:
            files[place] = f"{text}\n"
    stubs = settings.get("stubs") or {}
    replaced = {
        "env": _environment(settings, secrets, stand_in),
        "steps": [_step(step, secrets, stand_in) for step in settings.get("steps") or ()],
        "stubs": {name: secrets.in_stub(name, answer or {}, stand_in) for name, answer in stubs.items()},
    }
    clean = settings | replaced
    clean["vars"] = {name: value for name, value in values.items() if name not in moved}
    clean["var_flags"] = [flag for flag in flags if flag not in typed]
    clean["var_files"] = [*(settings.get("var_files") or ()), *files]
    return CleanSettings(
        clean, files, [key for key, value in replaced.items() if value and value != settings[key]]
    )


def _environment(settings: dict[str, Any], secrets: Secrets, stand_in: Decoy) -> dict[str, str]:
    given = settings.get("env") or {}
    return {name: secrets.in_environment(name, str(text), stand_in) for name, text in given.items()}


def _step(step: Any, secrets: Secrets, stand_in: Decoy) -> Any:
    if isinstance(step, str):
        words = tuple(shlex.split(step))
        other = secrets.in_command(words, stand_in)
        return step if other == words else shlex.join(other)
    replaced = {
        "run": _step(step["run"], secrets, stand_in),
        "env": _environment(step, secrets, stand_in),
        "vars": {
            name: secrets.in_variable(name, v, stand_in) for name, v in (step.get("vars") or {}).items()
        },
        "stdin": step.get("stdin") and secrets.in_stdin(step["stdin"], stand_in),
    }
    return step | {key: value for key, value in replaced.items() if value}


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
