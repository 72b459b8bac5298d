"""The facts that tell one passing cell from the others, as a rule's keys."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tfmatrix import limits
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.facts import TEXTS, Fact
from tfmatrix.compare.messages import escaped
from tfmatrix.model.marks import SENSITIVE, VARIES, Hidden, as_shown
from tfmatrix.model.results import NO_CHANGE
from tfmatrix.model.values import leaves
from tfmatrix.spec.rules import Facts, is_regex
from tfmatrix.text import as_json

_MOST_LINES = 5
_MARK = re.compile(f"{re.escape(VARIES.value)}|{re.escape(SENSITIVE)}")


def telling_facts(passes: Sequence[Behaviour], *, everything: bool = False) -> list[dict[str, Any]]:
    """For each pass, the keys of its rule. `everything` also writes down what all the passes share."""
    planned = [behaviour for behaviour in passes if behaviour.shows_plan]
    known = sorted({fact for behaviour in passes for fact in behaviour.facts if fact.kind != "value"})

    def values(fact: Fact) -> list[Any]:
        among = planned if fact.kind in ("output", "action") else passes
        shown = [as_shown(behaviour.facts.get(fact)) for behaviour in among]
        return list({as_json(value): value for value in shown}.values())

    chosen = {fact for fact in known if len(values(fact)) > 1 or (everything and not fact.at)}
    actions = [
        (fact, action) for one in passes for fact, action in one.facts.items() if fact.kind == "action"
    ]
    unsteady = {fact.at for fact, action in actions if action is VARIES or fact.hidden_as}
    with_actions = {fact.at for fact in chosen if fact.kind == "action"} - unsteady

    def keys(behaviour: Behaviour) -> dict[str, Any]:
        steps: dict[str, dict[str, Any]] = defaultdict(dict)
        for at in with_actions if behaviour.shows_plan else ():
            own = {f: action for f, action in behaviour.facts.items() if f.kind == "action" and f.at == at}
            named = {
                f.name: action for f, action in own.items() if action not in NO_CHANGE or len(values(f)) > 1
            }
            steps[at]["actions"] = dict(sorted(named.items()))
        for fact in sorted(fact for fact in behaviour.facts if fact in chosen and not fact.hidden_as):
            value, step = as_shown(behaviour.facts[fact]), steps[fact.at]
            others = [other for other in values(fact) if other != value and isinstance(other, str)]
            if fact.kind == "stdout":
                step["stdout"] = _printed(value, others)
            elif fact.kind == "file":
                step.setdefault("files", {})[fact.name] = value and _held(value, others)
            elif fact.kind not in (*TEXTS, "action") and quotable(behaviour.facts[fact]):
                step.setdefault(f"{fact.kind}s", {})[fact.name] = value
        earlier = {at: Facts.model_construct(**step) for at, step in steps.items() if at and step}
        return steps[""] | ({"at": earlier} if earlier else {})

    return list(map(keys, passes))


def quotable(value: Any) -> bool:
    """Whether a rule can hold a value: not if part of it varies or is hidden.

    It can say that a plan marks it.
    """
    if isinstance(value, Hidden):
        return value.by_engine
    return not any(leaf is VARIES or isinstance(leaf, Hidden) for _, leaf in leaves(value))


def _printed(text: str, others: Sequence[str]) -> list[str]:
    """Fragments that this text has, or lacks, unlike each of the others."""
    own, rivals = _pieces(text, collapse=True), [" ".join(other.split()) for other in others]
    fragments = [] if rivals else own[:_MOST_LINES]
    for other, rival in zip(others, rivals, strict=True):
        if all(fragment in rival for fragment in fragments):
            if telling := next((piece for piece in own if piece not in rival), None):
                fragments.append(telling)
            elif extra := next(
                (p for p in _pieces(other, collapse=True) if p not in " ".join(text.split())), None
            ):
                return [*map(_literal, fragments), f"/^(?!.*{escaped(extra)})/"]
    return list(map(_literal, fragments))


def _held(text: str, others: Sequence[str]) -> str:
    """One fragment that this file has, or else lacks, unlike the others."""
    for piece in _pieces(text, collapse=False) if others else ():
        if not any(piece in other for other in others):
            return _literal(piece)
    for other in others:
        for piece in _pieces(other, collapse=False):
            if piece not in text:
                return rf"/\A(?![\s\S]*{escaped(piece)})/"
    return _literal(max(_MARK.split(text), key=len)[:2000])


def _pieces(text: str, *, collapse: bool) -> list[str]:
    """The steady parts of each line, and then of each two lines, which tell an order apart."""
    lines = [line for line in text[: limits.KEPT_OUTPUT_CHARS].splitlines(keepends=True) if line.strip()]
    spans = [
        *lines,
        *(first + second for first, second in pairwise(lines) if first + second in text),
    ]
    pieces = (
        " ".join(part.split()) if collapse else part.rstrip("\n")
        for span in spans
        for part in _MARK.split(span)
    )
    return list(dict.fromkeys(piece for piece in pieces if piece.strip()))


def _literal(fragment: str) -> str:
    return f"/{escaped(fragment)}/" if is_regex(fragment) else fragment
