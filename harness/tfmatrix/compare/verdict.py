"""An observation and a rule in, a verdict out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from tfmatrix.compare.mismatches import mismatches, names_the_error
from tfmatrix.model.not_run import NoBuild
from tfmatrix.model.results import RAN, Mismatch, Observation, Verdict
from tfmatrix.model.selectors import Range
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.spec.rules import PASSES, Rule, first_unreachable
from tfmatrix.text import as_json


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


@dataclass(frozen=True)
class Meaning:
    """What it says about the bug when a cell behaves as a rule describes."""

    bug: bool | None = None
    unsupported: bool = False
    alternative: str | None = None  # a letter for each of several passes, when none is known as the bug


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


def meaning_of(rule: Rule, rules: Sequence[Rule]) -> Meaning:
    """`rule` is one of the variant's `rules`, or the plain pass that holds where none of them does."""
    if rule.unsupported:
        return Meaning(bug=False, unsupported=True)
    if rule.bug is not None:
        return Meaning(rule.bug)
    if rule.outcome != "pass":
        return Meaning(bug=True)
    # Once the bug is named, a pass that is marked either way casts no doubt on the others.
    named = any(other.bug for other in rules)
    rivals = []
    for other in with_implied_pass(rules, rule):
        is_settled = other.unsupported or (named and other.bug is not None)
        if other.outcome == "pass" and not is_settled:
            rivals.append(other)
    passes = list(dict.fromkeys(map(claims, [*rivals, rule])))
    if len(passes) == 1:
        return Meaning(bug=False)
    return Meaning(alternative=ascii_lowercase[passes.index(claims(rule)) % len(ascii_lowercase)])


def claims(rule: Rule) -> frozenset[str]:
    """All that a passing rule asks for beyond the pass, in no order."""
    said = [f"warning {as_json(message)}" for message in rule.warning]
    said += [f"no warning {as_json(message)}" for message in rule.no_warning]
    said += [f"at {name}, {part}" for name, facts in rule.at.items() for part in facts.in_words()]
    return frozenset(said + rule.facts.in_words())


def with_implied_pass(rules: Sequence[Rule], own: Rule) -> list[Rule]:
    """The rules, and the plain pass if they leave a toolchain to it. `own` is the rule of some cell."""
    if not all(rule.when for rule in rules):
        return list(rules)
    if own is PASSES or all(rule.outcome != "pass" for rule in rules):
        return [*rules, PASSES]
    # Rules that name one engine alone, and have found a bug there, say nothing of the other.
    named = {name for rule in rules for condition in rule.when for name in condition}
    others = [{name: Range.parse(">=0")} for name in ENGINES if name not in named]
    found_bug = any(rule.bug or rule.outcome != "pass" for rule in rules)
    unnamed = [Rule.model_construct(when=others)] if found_bug and len(others) == 1 else []
    covered = first_unreachable([*rules, *unnamed, PASSES]) is not None
    return list(rules) if covered else [*rules, PASSES]
