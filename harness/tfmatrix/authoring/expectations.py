"""For each cell, a rule without `when` that holds for it and tells it from the cells that differ."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from tfmatrix.errors import Fatal
from tfmatrix.explore.behaviour import VARIES, Behaviour, Fact, Message, telling_diagnostics
from tfmatrix.results import SENSITIVE, Observation, Result
from tfmatrix.spec.rules import Rule, as_json, found
from tfmatrix.verdict import judge

_MOST_WORDS = 16


@dataclass(frozen=True, eq=False)
class _Seen:
    runs: Sequence[Result]
    behaviour: Behaviour

    def says(self, fragment: str) -> list[bool]:
        """For each run, whether it has the fragment."""
        return [found(fragment, (d.message for d in telling_diagnostics(run))) for run in self.runs]


def holds_for(rule: Rule, runs: Sequence[Result]) -> bool:
    observations = (Observation(r.outcome, r.step, None, r.diagnostics, r.outputs, r.actions) for r in runs)
    return all(judge(seen, rule).verdict == "expected" for seen in observations)


def expectations(cells: Sequence[Sequence[Result]], varying: Collection[Fact]) -> list[Rule]:
    """One rule for each cell's runs. Cells that behave alike get equal rules."""
    seen = [_Seen(runs, Behaviour.of(runs, varying)) for runs in cells]
    passes = [one for one in seen if one.behaviour.outcome == "pass"]
    rules = dict(zip(passes, _pass_rules(passes), strict=True))
    groups = _grouped([one for one in seen if one not in rules])
    for group in groups:
        like = group[0].behaviour
        rivals = [one for one in seen if one not in group and one.behaviour.ending == like.ending]
        rule = Rule.model_construct(outcome=like.outcome, step=like.step, error=_fragments(group, rivals))
        rules |= dict.fromkeys(group, rule)
    return [rules[one] for one in seen]


def _grouped(failures: list[_Seen]) -> list[list[_Seen]]:
    groups: list[list[_Seen]] = []
    for one in failures:
        for group in groups:
            if all(one.behaviour.matches(other.behaviour, Message.says_the_same) for other in group):
                group.append(one)
                break
        else:
            groups.append([one])
    return groups


def _fragments(group: list[_Seen], rivals: list[_Seen]) -> list[str]:
    """The first error's title and gist, and whatever else it takes to rule out the rivals."""
    like = group[0].behaviour

    def shared(clauses: Sequence[str]) -> list[str]:
        return [clause for clause in clauses if all(all(one.says(clause)) for one in group)]

    spare = shared([clause for message in like.messages for clause in (*message.body, *message.title)])
    chosen: list[str] = []
    for message in like.messages[:1]:
        title = message.title[:1] if like.outcome == "fail" else ()
        chosen = shared([*title, _shortened(message.gist)]) or spare[:1]
    rivals = [one for one in rivals if all(any(one.says(fragment)) for fragment in chosen)]
    for clause in [*map(_shortened, spare), *spare]:
        left = [one for one in rivals if any(one.says(clause))]
        if len(left) < len(rivals):
            chosen, rivals = [*chosen, clause], left
    if not chosen and like.outcome == "fail":
        return [_any_of([run for one in group for run in one.runs])]
    return [c for c in dict.fromkeys(chosen) if not any(c != other and c in other for other in chosen)]


def _any_of(runs: list[Result]) -> str:
    """For a cell with several faults, of which the engine reports whichever it meets first."""
    gists = set()
    for run in runs:
        if not (messages := Behaviour.of([run]).messages):
            raise Fatal(
                f"The error of {run.id} is all paths, numbers or secrets, so no rule can quote it.",
                "Write this rule yourself, with a /regex/, and record again.",
            )
        gists.add(re.escape(_shortened(messages[0].gist)).replace("\\ ", " "))
    return f"/{'|'.join(sorted(gists))}/"


def _shortened(clause: str) -> str:
    words = clause.split()
    if len(words) <= _MOST_WORDS:
        return clause
    start = " ".join(words[:_MOST_WORDS])
    return before if (before := start.rpartition(", ")[0]).count(" ") > 3 else start


def _pass_rules(passes: list[_Seen]) -> list[Rule]:
    warnings = _telling_warnings(passes)
    plans = [one.behaviour.plan for one in passes if one.behaviour.plan is not None]
    known = sorted({fact for plan in plans for fact in plan})
    differing = [fact for fact in known if len({as_json(plan.get(fact)) for plan in plans}) > 1]
    steady_actions = all(
        value != VARIES and SENSITIVE not in name
        for plan in plans
        for (kind, name), value in plan.items()
        if kind == "action"
    )
    rules = []
    for one in passes:
        fields: dict[str, Any] = {
            "warning": [fragment for fragment in warnings if all(one.says(fragment))],
            "no_warning": [fragment for fragment in warnings if not any(one.says(fragment))],
        }
        if (plan := one.behaviour.plan) is not None:
            outputs = {fact[1]: plan[fact] for fact in differing if fact[0] == "output" and fact in plan}
            fields["outputs"] = {name: value for name, value in outputs.items() if _quotable(value)} or None
            if steady_actions and any(kind == "action" for kind, _ in differing):
                fields["actions"] = {
                    name: action
                    for (kind, name), action in sorted(plan.items())
                    if kind == "action" and ((kind, name) in differing or action not in ("no-op", "read"))
                }
        rules.append(Rule.model_construct(**fields))
    return rules


def _quotable(value: Any) -> bool:
    """Not if a secret was cut out of it."""
    return value == SENSITIVE or (value != VARIES and SENSITIVE not in as_json(value))


def _telling_warnings(passes: list[_Seen]) -> list[str]:
    """One fragment for each way in which warnings divide the passes."""
    divisions: dict[tuple[bool, ...], str] = {}
    for gist in dict.fromkeys(_shortened(m.gist) for one in passes for m in one.behaviour.messages):
        answers = [set(one.says(gist)) for one in passes]
        if {False} in answers and {False, True} not in answers:
            divisions.setdefault(tuple(True in answer for answer in answers), gist)
    return list(divisions.values())
