"""Marks which of a variant's rules is the bug, from a release that is known to show it."""

from collections.abc import Sequence

from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.messages import Message
from tfmatrix.errors import Fatal
from tfmatrix.model.results import CellRun
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import package_name, refers_to, short_name
from tfmatrix.spec.rules import Rule, Versions
from tfmatrix.text import listed, some

Points = Sequence[tuple[Versions, Sequence[CellRun]]]


def marked(rules: Sequence[Rule], points: Points, bad: str) -> list[Rule]:
    """The rule of each point, with `bug` set wherever it would not follow by itself."""
    showing = _showing(points, bad)
    bugs = [(rules[index], Behaviour.of(points[index][1], to_show=True)) for index in showing]
    if len({behaviour.outcome == "pass" for _, behaviour in bugs}) > 1:
        raise Fatal(
            f"--bad {bad} passes on some toolchains and not on others.",
            "Add the rest, as in terraform=1.5.7,random=3.4.1.",
        )

    def is_bug(rule: Rule, runs: Sequence[CellRun]) -> bool:
        own = Behaviour.of(runs, to_show=True)
        reworded = (own.outcome != "pass" and own.matches(other, Message.resembles) for _, other in bugs)
        return any(rule.in_words() == other.in_words() for other, _ in bugs) or any(reworded)

    marks = [is_bug(rule, runs) for rule, (_, runs) in zip(rules, points, strict=True)]
    return [
        rule.model_copy(
            update={
                "bug": mark if mark or not (rule.unsupported or rule.in_words() == "pass") else None,
                "unsupported": rule.unsupported and not mark,
            }
        )
        for rule, mark in zip(rules, marks, strict=True)
    ]


def _showing(points: Points, bad: str) -> list[int]:
    showing = set(range(len(points)))
    for part in bad.split(","):
        name, _, text = part.strip().rpartition("=")
        try:
            selector, package = Selector.parse(text), package_name(name) if name else None
        except ValueError as error:
            raise Fatal(f"--bad: {error}") from None
        found = [
            (index, own)
            for index, (versions, _) in enumerate(points)
            for own, version in versions.items()
            if version and selector.span.holds(version) and (not package or refers_to(package, own))
        ]
        if len(names := sorted({short_name(own) for _, own in found})) > 1:
            raise Fatal(f"--bad {text} fits {listed(names)}.", f"Write it like --bad {names[0]}={text}.")
        showing &= {index for index, _ in found}
    if not showing:
        ran = sorted(
            {f"{short_name(name)}={v}" for versions, _ in points for name, v in versions.items() if v}
        )
        raise Fatal(
            f"--bad {bad} is none of the releases that ran.",
            f"Add it to the versions, or name one of {some(ran, 8)}.",
        )
    return sorted(showing)
