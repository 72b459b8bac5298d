"""For each cell, a rule without `when` that holds for it and tells it from the cells that differ."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfmatrix.authoring.pass_facts import quotable, telling_facts
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.facts import Varying
from tfmatrix.compare.messages import (
    Message,
    Races,
    as_phrase,
    escaped,
    messages_of,
    races_in,
    shared_words,
    telling_diagnostics,
    trimmed,
)
from tfmatrix.compare.mismatches import mismatches
from tfmatrix.errors import Fatal
from tfmatrix.model.results import NO_CHANGE, CellRun, Result
from tfmatrix.spec.rules import Rule, found

_MOST_WORDS = 16


@dataclass(frozen=True, eq=False)
class _Seen:
    runs: Sequence[CellRun]
    behaviour: Behaviour

    def says(self, fragment: str) -> list[bool]:
        """For each run, whether it has the fragment."""
        return [found(fragment, (d.message for d in telling_diagnostics(run.result))) for run in self.runs]


def holds_for(rule: Rule, runs: Sequence[CellRun]) -> bool:
    return not any(mismatch for run in runs for mismatch in mismatches(run.seen, rule))


def shown_races(cells: Sequence[Sequence[CellRun]]) -> Races:
    """The messages that stand in for one another, in the words that a rule may quote."""
    return races_in([run.result for run in runs] for runs in cells)


def expectations(
    cells: Sequence[Sequence[CellRun]], varying: Varying, *, everything: bool = False
) -> list[Rule]:
    """One rule for each cell's runs. Cells that behave alike get equal rules."""
    races = shown_races(cells)
    seen = [_Seen(runs, Behaviour.of(runs, varying, races, to_show=True)) for runs in cells]
    passes = [one for one in seen if one.behaviour.outcome == "pass"]
    rules = dict(zip(passes, _pass_rules(passes, everything), strict=True))
    groups = _grouped([one for one in seen if one not in rules])
    for group in groups:
        like = group[0].behaviour
        rivals = [one for one in seen if one not in group and one.behaviour.ending == like.ending]
        tests = {
            fact.name: status
            for fact, status in like.facts.items()
            if fact.kind == "test" and quotable(status)
        }
        changing = {f: act for f, act in like.facts.items() if f.kind == "action" and act not in NO_CHANGE}
        is_quotable = all(quotable(action) and not fact.hidden_as for fact, action in changing.items())
        actions = {fact.name: action for fact, action in changing.items()} if is_quotable else {}
        rule = Rule.model_construct(
            outcome=like.outcome,
            step=like.step,
            error=_fragments(group, rivals),
            tests=tests if tests and like.outcome == "fail" else None,
            actions=actions or None,
        )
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
    like, runs = group[0].behaviour, [run.result for one in group for run in one.runs]
    messages = messages_of(runs) if like.racing else like.messages
    texts = ["\n".join(d.message for d in telling_diagnostics(run)) for run in runs]

    def shared(clauses: Sequence[str]) -> list[str]:
        parts = {clause: trimmed(shared_words(clause, texts)) for clause in clauses}
        whole = [part for clause, part in parts.items() if part == clause or part.count(" ") > 2]
        return [part for part in whole if all(all(one.says(part)) for one in group)]

    spare = shared([clause for message in messages for clause in (*message.body, *message.title)])
    chosen: list[str] = []
    for message in messages[:1]:
        title = message.title[:1] if like.outcome == "fail" else ()
        chosen = shared([*title, _shortened(message.gist)]) or spare[:1]
    rivals = [one for one in rivals if all(any(one.says(fragment)) for fragment in chosen)]
    for clause in [*map(_shortened, spare), *spare]:
        left = [one for one in rivals if any(one.says(clause))]
        if len(left) < len(rivals):
            chosen, rivals = [*chosen, clause], left
    if not chosen and like.outcome == "fail":
        return [_any_of(runs)]
    fragments = []
    for fragment in dict.fromkeys(chosen):
        if any(fragment != other and fragment in other for other in chosen):
            continue
        phrase = as_phrase(fragment, messages, texts)
        fragments.append(phrase if all(all(one.says(phrase)) for one in group) else fragment)
    return fragments


def _any_of(runs: list[Result]) -> str:
    """A /regex/ for any of several faults, of which the engine reports whichever it meets first."""
    gists = set()
    for run in runs:
        if not (messages := messages_of([run])):
            raise Fatal(
                f"The error of {run.id} is all paths, numbers or secrets, so no rule can quote it.",
                "Write this rule yourself, with a /regex/, and record again.",
            )
        gists.add(".+".join(map(escaped, _title_and_start(messages[0]))))
    return f"/{'|'.join(sorted(gists))}/"


def _title_and_start(message: Message) -> list[str]:
    """A message's title, and the detail's first clause too if the title is so short that it fits many."""
    title = [_shortened(clause) for clause in message.title[:1]]
    if title and title[0].count(" ") > 2:
        return title
    return list(dict.fromkeys([*title, _shortened(message.body[0])]))


def _shortened(clause: str) -> str:
    words = clause.split()
    if len(words) <= _MOST_WORDS:
        return clause
    start = " ".join(words[:_MOST_WORDS])
    before = start[: max(start.rfind(", "), start.rfind(" and "), 0)]
    return trimmed(before if before.count(" ") > 3 else start)


def _pass_rules(passes: list[_Seen], everything: bool) -> list[Rule]:
    fragments = _telling_warnings(passes)
    warned = [[fragment for fragment in fragments if all(one.says(fragment))] for one in passes]
    planned = telling_facts([one.behaviour for one in passes], everything=everything)
    rules = []
    for one, own, plan in zip(passes, warned, planned, strict=True):
        # Only a pass with this plan, these warnings and more could be taken for this one.
        alike = [set(w) for w, other in zip(warned, planned, strict=True) if not plan or other == plan]
        lacking = [fragment for fragment in fragments if fragment not in own]
        absent = [fragment for fragment in lacking if any({fragment, *own} <= warnings for warnings in alike)]
        silent = len(absent) > 1 and not any(run.result.warnings for run in one.runs)
        rules.append(Rule.model_construct(warning=own, no_warning=["/./"] if silent else absent, **plan))
    return rules


def _telling_warnings(passes: list[_Seen]) -> list[str]:
    """One fragment for each way in which warnings divide the passes."""
    messages = dict.fromkeys(message for one in passes for message in one.behaviour.messages)
    gists: list[str] = []
    for message in sorted(messages, key=lambda message: len(message.body)):
        if not any(gist in clause for gist in gists for clause in (*message.title, *message.body)):
            # Half a sentence says less than a title of several words.
            titled = message.gist[0].islower() and message.title and message.title[0].count(" ") > 2
            gists.append(_shortened(message.title[0] if titled else message.gist))
    divisions: dict[tuple[bool, ...], str] = {}
    for gist in gists:
        answers = [set(one.says(gist)) for one in passes]
        if {False} in answers and {False, True} not in answers:
            divisions.setdefault(tuple(True in answer for answer in answers), gist)
    return list(divisions.values())
