"""Removes secrets from what a cell said, before anything is shown or stored."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.results import SENSITIVE, Diagnostic, Observation, StepResult
from tfmatrix.model.steps import Inputs
from tfmatrix.workspace.hcl import read_hcl, read_json_values

_VARIABLE_FILE = re.compile(r"\.tfvars(\.json)?$")
_QUOTED_LINE = "(a line of a variable file)"
# A shorter secret is replaced only as a whole word, or it would riddle every message.
_SHORT = 6


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._lines: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def learn(self, config: Configuration, inputs: Inputs) -> None:
        """Find every value that a sensitive variable of this configuration can get."""
        names = config.sensitive_variables
        self.add(sorted(config.sensitive_literals))
        self.add([value for name, value in inputs.vars.items() if name in names])
        flags = [flag.partition("=")[::2] for flag in inputs.var_flags]
        for name, text in [*flags, *inputs.env.items()]:
            if name.removeprefix("TF_VAR_") in names or SECRET_NAME.search(name):
                self.add(text)
                self._learn_file("flag.tfvars", f"value = {text}".encode(errors="replace"), {"value"})
        own_files = [(path, entry.data) for path, entry in config.tree.items() if _VARIABLE_FILE.search(path)]
        fixtures = [(path, data) for path, data in inputs.files.items() if _VARIABLE_FILE.search(path)]
        for path, data in [*own_files, *fixtures, *inputs.var_files]:
            self._learn_file(path, data, names)
        if inputs.state:
            self.learn_state(inputs.state)

    def learn_state(self, state: bytes) -> None:
        with suppress(ValueError, RecursionError):
            self.add(list(_state_secrets(json.loads(state))))

    def add(self, value: Any) -> None:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self.add(item)
        elif value is not None and not isinstance(value, bool) and str(value).strip():
            text = str(value)
            lines = [line for line in text.splitlines() if len(line.strip()) > _SHORT]
            escaped = [json.dumps(text, ensure_ascii=ascii)[1:-1] for ascii in (True, False)]
            self._values.update([text, *lines, *escaped])
            self._pattern = None

    def text(self, text: str) -> str:
        if not self._values and not self._lines:
            return text
        if self._pattern is None:
            longest_first = sorted(self._values | self._lines, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_pattern, longest_first)))
        return self._pattern.sub(lambda m: _QUOTED_LINE if m[0] in self._lines else SENSITIVE, text)

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def observation(self, seen: Observation) -> Observation:
        not_run = seen.not_run and replace(seen.not_run, reason=self.text(seen.not_run.reason))
        return replace(seen, all_steps=tuple(map(self._step, seen.all_steps)), not_run=not_run)

    def _step(self, step: StepResult) -> StepResult:
        return replace(
            step,
            diagnostics=tuple(map(self.diagnostic, step.diagnostics)),
            outputs=step.outputs and {name: self.value(value) for name, value in step.outputs.items()},
            actions=step.actions and {self.text(address): act for address, act in step.actions.items()},
            values=self.value(step.values),
            stdout=self.value(step.stdout),
            files=self.value(step.files),
            trace=self.text(step.trace),
            not_run=step.not_run and replace(step.not_run, reason=self.text(step.not_run.reason)),
        )

    def diagnostic(self, d: Diagnostic) -> Diagnostic:
        code = self.text(d.code) if d.code and not quotes_variable_file(d) else None
        context = d.context and self.text(d.context)
        return replace(
            d, summary=self.text(d.summary), detail=self.text(d.detail), code=code, context=context
        )

    def _learn_file(self, path: str, data: bytes, names: Iterable[str]) -> None:
        values = read_json_values(data) if path.endswith(".json") else read_hcl(data).attributes
        for name in values.keys() & set(names):
            self.add(list(values[name].literals()))
        # Whole lines are matched too, for the engines that quote one inside a message.
        lines = (line.strip() for line in data.decode("utf-8-sig", errors="replace").splitlines())
        self._lines.update(line for line in lines if re.match(r'[{\s]*"?[\w-]+"?\s*[=:]\s*".{4}', line))
        self._pattern = None


def quotes_variable_file(diagnostic: Diagnostic) -> bool:
    """Only lines of configuration files may be shown, whatever a variable file is called."""
    name = posixpath.basename(diagnostic.file or "")
    return not re.search(r"\.(tf|tofu)(\.json)?$|\.(tftpl|tpl|tftest\.hcl)$", name)


def _pattern(secret: str) -> str:
    """Engines wrap their messages at any space."""
    words = r"\s+".join(map(re.escape, secret.split()))
    return words if len(secret) >= _SHORT else rf"(?<![\w.-]){words}(?![\w-])"


def _state_secrets(node: Any) -> Iterator[Any]:
    if isinstance(node, list):
        for item in node:
            yield from _state_secrets(item)
    elif isinstance(node, dict):
        if node.get("sensitive") is True:
            yield node.get("value")
        for path in node.get("sensitive_attributes") or []:
            match path, node:
                case [{"value": str(name)}, *_], {"attributes": dict(attributes)}:
                    yield attributes.get(name)
        for key, item in node.items():
            if isinstance(item, str) and SECRET_NAME.search(key):
                yield item
            yield from _state_secrets(item)
