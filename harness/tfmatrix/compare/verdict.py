"""An observation and a rule in, a verdict out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfmatrix.compare.bug import Meaning, claims, meaning_of, with_implied_pass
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
    unsupported: bool = False
    alternative: str | None = None


def judge(seen: Observation, rule: Rule | None, rules: Sequence[Rule] = ()) -> Judgement:
    """Hold what was seen against `rule`, which is one of the variant's `rules`."""
    if rule and seen.outcome in ("skipped", "blocked") and names_the_error(rule, seen):
        seen = replace(seen, not_run=None)
    if seen.outcome not in RAN or (rule is None and (seen.outcome == "pass" or not seen.guessed)):
        return Judgement(seen, None)
    rule = rule or PASSES
    expected = meaning_of(rule, rules)
    found = tuple(mismatches(seen, rule)) or _bug_within_the_pass(seen, rule, rules)
    if not found:
        return Judgement(seen, "expected", **vars(expected))
    if seen.guessed:
        reason = f"it depends on the provider's own logic for {', '.join(seen.guessed)}, which a schema lacks"
        return Judgement(replace(seen, not_run=NoBuild(reason)), None)
    shown = _meaning_elsewhere(seen, rule, rules)
    return Judgement(seen, _surprise(rule, expected, seen, shown), found, **vars(shown))


def _fits(seen: Observation, rule: Rule) -> bool:
    return not any(mismatches(seen, rule))


def _bug_within_the_pass(seen: Observation, rule: Rule, rules: Sequence[Rule]) -> tuple[Mismatch, ...]:
    """A pass that asks for little also holds where a silent bug has come back."""
    if rule.outcome != "pass" or rule.bug or seen.guessed:
        return ()
    for other in rules:
        if other.bug and other.outcome == "pass" and claims(other) > claims(rule) and _fits(seen, other):
            return (Mismatch("other", f"it shows the bug: {other.in_words()}"),)
    return ()


def _meaning_elsewhere(seen: Observation, own: Rule, rules: Sequence[Rule]) -> Meaning:
    """What the variant's other rules make of this behaviour. Where they disagree, the bug wins."""
    fitting = [rule for rule in with_implied_pass(rules, own) if rule is not own and _fits(seen, rule)]
    # Every pass fits a plain one, so the rule that says more about it is the one that it follows.
    closest = [rule for rule in fitting if not any(claims(other) > claims(rule) for other in fitting)]
    meanings = [meaning_of(rule, rules) for rule in closest]
    return max(meanings, key=lambda meaning: (bool(meaning.bug), meaning.bug is None), default=Meaning())


def _surprise(rule: Rule, expected: Meaning, seen: Observation, shown: Meaning) -> Verdict:
    passes, should_pass = seen.outcome == "pass", rule.outcome == "pass"
    if expected.bug:
        if shown.bug is None:
            return "fixed" if passes and not should_pass else "changed"
        return "changed" if shown.bug or shown.unsupported else "fixed"
    if shown.bug or (shown.unsupported and not expected.unsupported):
        return "regressed"
    if shown.bug is False or (expected.unsupported and seen.outcome != "crash"):
        return "changed"
    return "changed" if seen.outcome == rule.outcome else "regressed"
