"""The ways in which what a cell did departs from a rule."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tfmatrix.cloud.refusals import MARK
from tfmatrix.model.marks import as_engine_shows, real, same_value
from tfmatrix.model.results import NO_CHANGE, Action, Mismatch, Observation, StepResult
from tfmatrix.spec.rules import Facts, Rule, found, is_regex
from tfmatrix.text import as_json


def mismatches(seen: Observation, rule: Rule) -> Iterator[Mismatch]:
    """Each way in which what really happened departs from a rule. The texts may hold what a result hides."""
    if seen.outcome != rule.outcome:
        yield Mismatch("outcome", f"the outcome is {seen.outcome}, not {rule.outcome}")
        return
    if rule.step and seen.step != rule.step:
        yield Mismatch("step", f"it stopped at {seen.step}, not {rule.step}")
    errors, warnings = _messages(seen, "error"), _messages(seen, "warning")
    yield from (Mismatch("error", f"no error holds: {m}") for m in rule.error if not found(m, errors))
    yield from (Mismatch("warning", f"no warning holds: {m}") for m in rule.warning if not found(m, warnings))
    yield from (Mismatch("warning", f"a warning holds: {m}") for m in rule.no_warning if found(m, warnings))
    steps = {step.name: step for step in seen.steps}
    for name, facts in rule.at.items():
        if name in steps:
            found_there = _of_step(facts, steps[name].outputs, steps[name].actions, steps[name])
            yield from (replace(mismatch, text=f"at {name}, {mismatch}") for mismatch in found_there)
        else:
            yield Mismatch("step", f"the step {name} did not run")
    yield from _of_step(rule, seen.outputs, seen.actions, seen.steps[-1] if seen.steps else None)


def names_the_error(rule: Rule, seen: Observation) -> bool:
    """Whether a rule expects this very failure.

    One from a refused call counts only if it asks for the refusal.
    """
    wants_refusal = any(MARK.rstrip("-") in message for message in rule.error)
    errors = [error for error in _messages(seen, "error") if wants_refusal or MARK not in error]
    return rule.outcome == "fail" and all(found(message, errors) for message in rule.error)


def file_holds(text: str, wanted: str) -> bool:
    """Whether a file has a fragment or fits a /regex/. Unlike in a message, white space counts."""
    return bool(re.search(wanted[1:-1], text, re.MULTILINE)) if is_regex(wanted) else wanted in text


def _messages(seen: Observation, severity: str) -> list[str]:
    return [d.message for d in seen.diagnostics if d.severity == severity]


def _of_step(
    facts: Facts | Rule,
    outputs: Mapping[str, Any] | None,
    actions: Mapping[str, Action] | None,
    step: StepResult | None,
) -> Iterator[Mismatch]:
    for name, value in (facts.outputs or {}).items():
        if outputs is None or name not in outputs:
            yield Mismatch("output", f"there is no output {name}", name)
        elif not same_value(planned_value := as_engine_shows(outputs[name]), value):
            yield Mismatch("output", f"output {name} is {as_json(planned_value)}, not {as_json(value)}", name)
    if facts.actions is not None and actions is None:
        yield Mismatch("action", "there is no plan")
    elif facts.actions is not None and actions is not None:
        for address in sorted({*actions, *facts.actions}):
            planned, expected = actions.get(address), facts.actions.get(address)
            # Reading a data source changes nothing, so only a rule that names it cares.
            if planned != expected and (expected or planned not in NO_CHANGE):
                text = f"{address} is {planned or 'not in the plan'}, not {expected or 'no-op'}"
                yield Mismatch("action", text, address)
    printed = [" ".join(real(step.stdout).split())] if step and step.stdout is not None else []
    yield from (Mismatch("stdout", f"it does not print: {m}") for m in facts.stdout if not found(m, printed))
    tests, files = (step and step.tests) or {}, real((step and step.files) or {})
    for name, status in (facts.tests or {}).items():
        if tests.get(name) != status:
            text = f"there is no test {name}"
            if name in tests:
                text = f"test {name} is {tests[name]}, not {status}"
            yield Mismatch("test", text, name)
    for place, wanted in (facts.files or {}).items():
        held = files.get(place)
        if held is None and wanted is not None:
            yield Mismatch("file", f"there is no file {place}", place)
        elif held is not None and wanted is None:
            yield Mismatch("file", f"{place} exists", place)
        elif held is not None and wanted is not None and not file_holds(held, wanted):
            yield Mismatch("file", f"{place} does not hold: {wanted}", place)
