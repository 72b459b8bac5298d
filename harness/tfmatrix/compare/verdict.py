"""An observation and a rule in, a verdict out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tfmatrix.model.results import RAN, Observation, Verdict
from tfmatrix.spec.rules import PASSES, Rule, as_json, found


@dataclass(frozen=True)
class Judgement:
    seen: Observation
    verdict: Verdict | None
    mismatches: tuple[str, ...] = ()


def judge(seen: Observation, rule: Rule | None) -> Judgement:
    if rule and seen.outcome in ("skipped", "blocked") and _names_the_error(rule, seen):
        seen = replace(seen, outcome="fail", reason=None)
    if seen.outcome not in RAN or (rule is None and (seen.outcome == "pass" or not seen.guessed)):
        return Judgement(seen, None)
    rule = rule or PASSES
    if not (mismatches := tuple(_mismatches(seen, rule))):
        return Judgement(seen, "expected")
    if seen.guessed:
        reason = f"it depends on the provider's own logic for {', '.join(seen.guessed)}, which a schema lacks"
        return Judgement(replace(seen, outcome="unavailable", reason=reason), None)
    if (rule.outcome == "pass") == (seen.outcome == "pass"):
        return Judgement(seen, "changed", mismatches)
    return Judgement(seen, "regressed" if rule.outcome == "pass" else "fixed", mismatches)


def same_value(left: Any, right: Any) -> bool:
    """Equal as JSON: `true` is not 1, though 1 is 1.0."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_value, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _names_the_error(rule: Rule, seen: Observation) -> bool:
    return rule.outcome == "fail" and all(found(message, seen.messages("error")) for message in rule.error)


def _mismatches(seen: Observation, rule: Rule) -> Iterator[str]:
    if seen.outcome != rule.outcome:
        yield f"the outcome is {seen.outcome}, not {rule.outcome}"
        return
    if rule.step and seen.step != rule.step:
        yield f"it stopped at {seen.step}, not {rule.step}"
    errors, warnings = seen.messages("error"), seen.messages("warning")
    yield from (f"no error holds: {message}" for message in rule.error if not found(message, errors))
    yield from (f"no warning holds: {message}" for message in rule.warning if not found(message, warnings))
    yield from (f"a warning holds: {message}" for message in rule.no_warning if found(message, warnings))
    outputs = seen.outputs or {}
    for name, value in (rule.outputs or {}).items():
        if name not in outputs:
            yield f"there is no output {name}"
        elif not same_value(outputs[name], value):
            yield f"output {name} is {as_json(outputs[name])}, not {as_json(value)}"
    if rule.actions is not None:
        actions = seen.actions or {}
        for address in sorted(actions.keys() | rule.actions.keys()):
            planned, expected = actions.get(address), rule.actions.get(address)
            # Reading a data source changes nothing, so only a rule that names it cares.
            if planned != expected and (expected or planned not in ("no-op", "read")):
                yield f"{address} is {planned or 'not in the plan'}, not {expected or 'no-op'}"
