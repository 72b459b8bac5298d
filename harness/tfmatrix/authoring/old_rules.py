"""Keeps what someone wrote in a rule as long as it is true, and brings the rest up to date."""

from collections.abc import Mapping, Sequence
from typing import Any

from tfmatrix.authoring.expectations import holds_for
from tfmatrix.authoring.pass_facts import quotable
from tfmatrix.compare.facts import Fact, Varying, steady_facts
from tfmatrix.model.marks import VARIES, as_shown
from tfmatrix.model.results import NO_CHANGE, CellRun
from tfmatrix.spec.rules import Facts, Rule, found


def with_old_checks(
    inferred: Rule, runs: Sequence[CellRun], own: Rule, old: Sequence[Rule], varying: Varying
) -> Rule:
    """The inferred rule with the old checks that still hold.

    `own` is the rule that applied before, among `old`.
    """
    if inferred.outcome != "pass":
        for rule in (own, *old):
            if holds_for(rule, runs):
                return rule
    if own.outcome != inferred.outcome or own.step not in (None, inferred.step):
        # A bug that is mended now behaves as its other releases were said to.
        own = next((rule for rule in old if holds_for(rule, runs)), inferred)
    if own.reads_plan and runs[0].result.outputs is None:
        return inferred

    def true(key: str, value: Any, at: str = "") -> bool:
        check = {"at": {at: Facts.model_construct(**{key: value})}} if at else {key: value}
        return holds_for(Rule.model_construct(outcome=inferred.outcome, **check), runs)

    def keys(written: Facts | Rule, new: Facts | Rule, at: str) -> dict[str, Any]:
        seen = _Seen(runs, at, varying)
        outputs = {
            name: value if true("outputs", {name: value}, at) else seen.output(name)
            for name, value in (written.outputs or {}).items()
        }
        tests = {name: seen.tests[name] for name in written.tests or () if name in seen.tests}
        files = {
            place: held for place, held in (written.files or {}).items() if true("files", {place: held}, at)
        }
        actions = written.actions
        if actions is not None and not true("actions", actions, at):
            actions = seen.actions(actions)
        steady = {name: value for name, value in outputs.items() if value is not VARIES}
        return {
            "outputs": _joined(new.outputs, steady, written.outputs),
            "actions": new.actions if actions is None else actions,
            "stdout": list(
                dict.fromkeys([*(m for m in written.stdout if true("stdout", [m], at)), *new.stdout])
            ),
            "tests": _joined(new.tests, tests, written.tests),
            "files": _joined(new.files, files, written.files),
        }

    nothing = Facts.model_construct()
    ran = {step.name for step in runs[0].result.steps}
    at = {}
    for name in {**own.at, **inferred.at}:
        if name in ran:
            checks = keys(own.at.get(name, nothing), inferred.at.get(name, nothing), name)
            at[name] = Facts.model_construct(**checks)
    kept = {}
    for key in ("error", "warning", "no_warning"):
        kept[key] = [quote for quote in getattr(own, key) if true(key, [quote])]
    warnings = [warning.message for warning in runs[0].result.warnings]
    unquoted = [text for text in warnings if not any(found(quote, [text]) for quote in kept["warning"])]
    still_meant = inferred.outcome != "pass" or holds_for(own, runs)
    return inferred.model_copy(
        update={
            **keys(own, inferred, ""),
            "at": {name: facts for name, facts in at.items() if facts.in_words()},
            "error": list(dict.fromkeys([*kept["error"], *inferred.error])),
            "warning": kept["warning"]
            + [fragment for fragment in inferred.warning if found(fragment, unquoted)],
            "no_warning": kept["no_warning"] or inferred.no_warning,
            "note": own.note if still_meant else None,
            "bug": own.bug if still_meant else None,
            "unsupported": own.unsupported and still_meant,
        }
    )


def _joined(new: Mapping[str, Any] | None, kept: Mapping[str, Any], written: Mapping[str, Any] | None) -> Any:
    """Both mappings in one. An empty one that someone wrote stays, since it asks for the plan to be read."""
    return {**(new or {}), **kept} or ({} if written == {} else None)


class _Seen:
    """What one step of a cell's runs showed; with no name, the last."""

    def __init__(self, runs: Sequence[CellRun], at: str, varying: Varying) -> None:
        steps = runs[0].result.steps
        step = next((step for step in steps if step.name == at), None)
        last_plan = next((step for step in reversed(steps) if step.outputs is not None), None)
        self._plan = step or runs[0].result
        self._has_hidden_names = bool(runs[0].seen.shown_names)
        self._at = "" if step is last_plan else at
        self._facts = steady_facts(runs, varying)
        self.tests = ((step or steps[-1]).tests or {}) if steps else {}

    def output(self, name: str) -> Any:
        """Its value, or a mark where no rule could hold it."""
        value = self._facts.get(Fact("output", name, at=self._at), VARIES)
        return as_shown(value) if quotable(value) else VARIES

    def actions(self, written: Mapping[str, str]) -> dict[str, Any] | None:
        planned = self._plan.actions
        if planned is None or self._has_hidden_names:
            return None
        return {
            address: act for address, act in planned.items() if address in written or act not in NO_CHANGE
        }
