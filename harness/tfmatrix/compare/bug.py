"""Which of a variant's rules describe its bug."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from tfmatrix.model.selectors import Range
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.spec.rules import PASSES, Rule, first_unreachable
from tfmatrix.text import as_json


@dataclass(frozen=True)
class Meaning:
    """What it says about the bug when a cell behaves as a rule describes."""

    bug: bool | None = None
    unsupported: bool = False
    alternative: str | None = None  # a letter for each of several passes, when none is known as the bug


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
    rivals = [
        other
        for other in with_implied_pass(rules, rule)
        if other.outcome == "pass" and not other.unsupported and (other.bug is None or not named)
    ]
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
