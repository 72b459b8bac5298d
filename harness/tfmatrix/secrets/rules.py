"""A rule and its mismatches as they may be shown: a rule can quote a secret, or any function of one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from tfmatrix.model.marks import SENSITIVE, as_shown, holds_hidden
from tfmatrix.model.results import Mismatch, Observation
from tfmatrix.secrets.masking import without_keys
from tfmatrix.spec.rules import Facts, Rule, found

_Checks = TypeVar("_Checks", Rule, Facts)


@dataclass(frozen=True)
class RuleMasking:
    """Keeps those words of a rule that the result shows too, or that the cell's programs spell."""

    shown: Observation
    is_secret_output: Callable[[str], bool]
    fixed: Callable[[str], str]

    def rule(self, rule: Rule) -> Rule:
        messages = {
            key: list(map(self._quote, getattr(rule, key))) for key in ("error", "warning", "no_warning")
        }
        at = {name: self._checks(facts) for name, facts in rule.at.items()}
        return self._checks(rule).model_copy(update={**messages, "at": at})

    def mismatch(self, mismatch: Mismatch) -> Mismatch:
        text, name = mismatch.text, mismatch.name
        if mismatch.kind == "output" and self._hides_output(name):
            start, is_value, _ = text.partition(f"output {name} is ")
            return replace(
                mismatch, text=f"{start}{is_value}{SENSITIVE}, and not as expected" if is_value else text
            )
        if mismatch.kind == "action" and name:
            return Mismatch("action", text.replace(name, self._address(name)), self._address(name))
        start, colon, quote = text.partition(": ")
        is_quoting = colon and mismatch.kind in ("error", "warning", "stdout", "file")
        return replace(mismatch, text=start + colon + self._quote(quote)) if is_quoting else mismatch

    def _checks(self, checks: _Checks) -> _Checks:
        outputs, actions, files = checks.outputs, checks.actions, checks.files
        return checks.model_copy(
            update={
                "outputs": outputs
                and {n: SENSITIVE if self._hides_output(n) else v for n, v in outputs.items()},
                "actions": actions
                and {self._address(address): action for address, action in actions.items()},
                "stdout": list(map(self._quote, checks.stdout)),
                "files": files and {place: held and self._quote(held) for place, held in files.items()},
            }
        )

    def _quote(self, quote: str) -> str:
        return quote if found(quote, self._texts) else self.fixed(quote)

    def _hides_output(self, name: str) -> bool:
        values = [step.outputs.get(name) for step in self.shown.steps if step.outputs]
        return self.is_secret_output(name) or holds_hidden(values)

    def _address(self, address: str) -> str:
        is_planned = any(address in (step.actions or ()) for step in self.shown.steps)
        return self.shown.shown_names.get(address, address) if is_planned else without_keys(address)

    @cached_property
    def _texts(self) -> list[str]:
        steps = self.shown.steps
        printed = as_shown(
            [text for step in steps for text in (step.stdout, *(step.files or {}).values()) if text]
        )
        return [d.message for d in self.shown.diagnostics] + [" ".join(text.split()) for text in printed]
