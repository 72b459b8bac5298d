"""An observation and a rule in, a verdict out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfmatrix.compare.mismatches import mismatches, names_the_error
from tfmatrix.model.not_run import NoBuild
from tfmatrix.model.results import RAN, Mismatch, Observation, Verdict
from tfmatrix.spec.rules import PASSES, Rule


@dataclass(frozen=True)
class Judgement:
    """A verdict, and the observation as it counts under the rule."""

    seen: Observation
    verdict: Verdict | None
    mismatches: tuple[Mismatch, ...] = ()
    bug: bool | None = None


def judge(seen: Observation, rule: Rule | None, rules: Sequence[Rule] = ()) -> Judgement:
    """Hold what was seen against `rule`, which is one of the variant's `rules`."""
    if rule and seen.outcome in ("skipped", "blocked") and names_the_error(rule, seen):
        seen = replace(seen, not_run=None)
    if seen.outcome not in RAN or (rule is None and (seen.outcome == "pass" or not seen.guessed)):
        return Judgement(seen, None)
    rule = rule or PASSES
    if not (found := tuple(mismatches(seen, rule))):
        return Judgement(seen, "expected", bug=rule.bug)
    if seen.guessed:
        reason = f"it depends on the provider's own logic for {', '.join(seen.guessed)}, which a schema lacks"
        return Judgement(replace(seen, not_run=NoBuild(reason)), None)
    if (rule.outcome == "pass") == (seen.outcome == "pass"):
        return Judgement(seen, "changed", found)
    return Judgement(seen, "regressed" if rule.outcome == "pass" else "fixed", found)
