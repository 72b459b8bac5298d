"""Keeps the secrets that `new` was given out of the case.yaml that it writes."""

import json
import re
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from tfmatrix.matrix.cells import Cell
from tfmatrix.secrets.finding import VAR_FLAG, CellSecrets, is_secret_environment
from tfmatrix.spec.yaml_text import block

_FILE = "inputs/secrets.tfvars"


def set_secrets_apart(path: Path, cell: Cell) -> list[str]:
    """Rewrite a new case.yaml if it holds secrets, and say what became of them.

    Variables move to a file of their own. A step or the environment has none, and gets made-up values.
    """
    text, names = path.read_text(encoding="utf-8"), CellSecrets(cell).variables
    settings, stand_ins = yaml.safe_load(text) or {}, _StandIns(names)
    moved = _moved_to_files(settings, names, path.parent)
    settings = stand_ins.in_settings(settings, "env")
    settings["steps"] = [stand_ins.in_step(step) for step in settings.get("steps", ())]
    remarks = []
    if moved:
        remarks.append(f"The secret values are in {' and '.join(moved)}. Keep real ones out of git.")
    if stand_ins.replaced:
        remarks.append(f"case.yaml has made-up values for {', '.join(sorted(stand_ins.replaced))}.")
    if remarks:
        lines = [line for line in text.splitlines() if line.startswith("#")]
        lines += [line for key, value in settings.items() if value for line in block(key, value, spread=True)]
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return remarks


def _moved_to_files(settings: dict[str, Any], names: Collection[str], folder: Path) -> list[str]:
    plain = {name: settings["vars"].pop(name) for name in list(settings.get("vars", ())) if name in names}
    typed = [flag for flag in settings.get("var_flags", ()) if flag.partition("=")[0] in names]
    settings["var_flags"] = [flag for flag in settings.get("var_flags", ()) if flag not in typed]
    files = {f"{_FILE}.json": json.dumps(plain, indent=2) if plain else "", _FILE: "\n".join(typed)}
    places = []
    for place, text in ((place, text) for place, text in files.items() if text):
        while (folder / place).exists():
            place = place.replace("/", "/more-")
        (folder / place).parent.mkdir(exist_ok=True)
        (folder / place).touch(0o600)
        (folder / place).write_text(f"{text}\n", encoding="utf-8")
        places.append(place)
    settings["var_files"] = [*settings.get("var_files", ()), *places]
    return places


class _StandIns:
    """Numbers the secret values, so that those which were equal stay so."""

    def __init__(self, variables: Collection[str]) -> None:
        self.replaced: set[str] = set()
        self._variables = variables
        self._numbers: dict[str, int] = {}

    def in_settings(self, settings: dict[str, Any], *keys: str) -> dict[str, Any]:
        given = (key for key in keys if key in settings)
        return settings | {
            key: {n: self._value(n, v, key) for n, v in settings[key].items()} for key in given
        }

    def in_step(self, step: Any) -> Any:
        if isinstance(step, dict):
            return self.in_settings(step, "vars", "env") | {"run": self.in_step(step["run"])}
        words = shlex.split(step)
        other = [self._word(before, word) for before, word in zip(["", *words], words, strict=False)]
        return step if other == words else shlex.join(other)

    def _word(self, before: str, word: str) -> str:
        start = "" if before in ("-var", "--var") else "--?var="
        found = re.fullmatch(rf"(?s)({start})([\w-]+)=(.*)", word)
        return f"{found[1]}{found[2]}={self._value(found[2], found[3], 'vars')}" if found else word

    def _value(self, name: str, value: Any, key: str) -> Any:
        if key == "env" and name.startswith("TF_CLI_ARGS"):
            return VAR_FLAG.sub(lambda f: f"{f[1]}{f[2]}={self._value(f[2], f[3], 'vars')}", str(value))
        is_variable = name.removeprefix("TF_VAR_") in self._variables
        if not (is_variable or (key == "env" and is_secret_environment(name))):
            return value
        self.replaced.add(name)
        number = self._numbers.setdefault(str(value), len(self._numbers) + 1)
        return str(number) if str(value).isdigit() else f"made-up-{number}"
