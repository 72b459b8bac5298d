"""From what a variant's cells did, and the rules that it had, the fewest rules that describe it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import eq
from typing import Any

from tfmatrix.authoring.conditions import Space
from tfmatrix.authoring.expectations import expectations, shown_races
from tfmatrix.authoring.old_rules import with_old_checks
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.facts import Varying
from tfmatrix.compare.messages import Message, Races
from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.model.results import CellRun, Result
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build, package_name, refers_to, short_name
from tfmatrix.model.versions import Version
from tfmatrix.spec.rules import PASSES, Rule, Versions, first_unreachable, rule_for
from tfmatrix.text import as_json, listed, some

Points = Sequence[tuple[Versions, Sequence[CellRun]]]


@dataclass(frozen=True)
class Toolchains:
    """A variant's toolchains, by what became of each."""

    ran: list[tuple[Versions, Sequence[CellRun]]] = field(default_factory=list)
    not_run: list[Versions] = field(default_factory=list)  # these keep what the old rules expect of them
    excused: list[Versions] = field(default_factory=list)  # these need no rule


def rule_data(rule: Rule) -> dict[str, Any]:
    """A rule as it is written."""
    when = [{n.removeprefix("hashicorp/"): span.text for n, span in c.items()} for c in rule.when]
    at = {name: _written(dict(facts)) for name, facts in rule.at.items()}
    return _written(
        {**{key: getattr(rule, key) for key in Rule.model_fields}, "when": when, "at": at or None}
    )


def _written(data: dict[str, Any]) -> dict[str, Any]:
    written = {}
    for key, value in data.items():
        if value not in (None, []) and (key, value) != ("unsupported", False):
            written[key] = value[0] if isinstance(value, list) and len(value) == 1 else value
    return written


def claim(rule: Rule) -> str:
    """What a rule says, as a text that is equal for rules that differ only in where they apply."""
    return as_json({key: value for key, value in rule_data(rule).items() if key != "when"})


def infer(evidence: Toolchains, old: list[Rule], varying: Varying = (), bad: str | None = None) -> list[Rule]:
    """The rules for what was seen; `old` itself, if it needs no change. `bad` is a release with the bug."""
    cells = [runs for _, runs in evidence.ran]
    inferred = expectations(cells, varying)
    if bad and {claim(rule) for rule in inferred} == {claim(PASSES)}:
        inferred = expectations(cells, varying, everything=True)  # or nothing would show when it is mended
    races = shown_races(cells)
    rules = [
        with_old_checks(rule, _with_peers(runs, cells, races), rule_for(old, versions), old, varying)
        for (versions, runs), rule in zip(evidence.ran, inferred, strict=True)
    ]
    rules = marked(rules, evidence.ran, bad) if bad else rules
    points = [(versions, rule) for (versions, _), rule in zip(evidence.ran, rules, strict=True)]
    points = _with_steps(points, [runs[0].result for _, runs in evidence.ran])
    if first_unreachable(old) is None and all(claim(rule_for(old, v)) == claim(r) for v, r in points):
        return old
    points += _kept(evidence, old)
    if any(rule.reads_plan for _, rule in points):
        placed = [versions for versions, _ in points]
        unplaced = [versions for versions in evidence.excused if versions not in placed]
        points += [(versions, PASSES) for versions in unplaced if not _shows_plans(versions)]
    return _placed(points, old)


def _with_peers(runs: Sequence[CellRun], cells: list[Sequence[CellRun]], races: Races) -> Sequence[CellRun]:
    """The runs of all cells in the same race, since a rule for one of its errors is untrue for each."""
    behaviour = partial(Behaviour.of, races=races, to_show=True)
    own = behaviour(runs)
    peers = [other for other in cells if own.racing and own.matches(behaviour(other), eq)]
    return [run for other in peers for run in other] or runs


def _with_steps(points: list[tuple[Versions, Rule]], results: list[Result]) -> list[tuple[Versions, Rule]]:
    """The rules, with the step named in each that would otherwise hide that the step changes."""
    steps: dict[str, set[str | None]] = {}
    for (_, rule), result in zip(points, results, strict=True):
        steps.setdefault(claim(rule), set()).add(result.step)
    return [
        (versions, rule.model_copy(update={"step": result.step}) if len(steps[claim(rule)]) > 1 else rule)
        for (versions, rule), result in zip(points, results, strict=True)
    ]


def _kept(evidence: Toolchains, old: list[Rule]) -> Iterator[tuple[Versions, Rule]]:
    """What the old rules say of toolchains that did not run, listed or not."""
    ran = [versions for versions, _ in evidence.ran]
    listed = [versions for versions in evidence.not_run if versions not in ran]
    yield from ((versions, rule_for(old, versions)) for versions in listed)
    reached = [rule_for(old, versions) for versions in ran + listed]
    engines = set(map(_engine, ran + listed))
    for rule in old:
        places = [v for v in (*evidence.excused, *_near(ran + listed, old)) if rule_for(old, v) is rule]
        if any(rule is other for other in reached):
            places = [v for v in places if _engine(v) not in engines]
        yield from ((v, rule) for v in {_engine(v): v for v in reversed(places)}.values())
    # Where no rule applied on such an engine, the rules just kept must not begin to.
    others = (v for v in _near(ran + listed, old) if _engine(v) not in engines)
    yield from ((v, PASSES) for v in others if rule_for(old, v) is PASSES)


def _near(toolchains: list[Versions], rules: list[Rule]) -> Iterator[Versions]:
    """Each toolchain, with one of its versions moved to where a rule may begin."""
    named = {name for rule in rules for condition in rule.when for name in condition if name in ENGINES}
    bounds = _bounds(rules)
    unbounded = {(name, Version((1, 6, 0))) for name in named - {name for name, _ in bounds}}
    for written, bound in sorted(bounds | unbounded):
        for version in (bound, Version((*bound.series, bound.numbers[2] + 1)), Version((0, 0, 0))):
            for versions in toolchains:
                if written in ENGINES:
                    yield {written: version, **{n: v for n, v in versions.items() if n not in ENGINES}}
                else:
                    yield {n: version if refers_to(written, n) else v for n, v in versions.items()}


def _bounds(rules: list[Rule]) -> set[tuple[str, Version]]:
    spans = [item for rule in rules for condition in rule.when for item in condition.items()]
    return {(name, term.bound.release) for name, span in spans for term in span.terms}


def _placed(points: list[tuple[Versions, Rule]], old: list[Rule]) -> list[Rule]:
    """One rule for each behaviour, oldest first. The last has no `when`, and a plain pass is implied."""
    points = sorted(points, key=lambda point: _order(point[0]))
    groups: dict[str, tuple[Rule, list[Versions]]] = {}
    claims: dict[object, str] = {}
    for versions, rule in points:
        if claims.setdefault(frozenset(versions.items()), claim(rule)) != claim(rule):
            names = " with ".join(f"{short_name(name)} {version}" for name, version in versions.items())
            raise Fatal(
                f"Two builds of {names} behave differently, and a rule takes a pre-release for its release.",
                "List one of them, or give each a variant of its own.",
            )
        groups.setdefault(claim(rule), (rule, []))[1].append(versions)
    newest = [rule for versions, rule in points if _engine(versions) == _engine(points[0][0])][-1]
    last, _ = groups.pop(claim(PASSES if claim(PASSES) in groups else newest))
    space = Space([versions for versions, _ in points], _bounds(old))
    rules = [rule.model_copy(update={"when": space.cover(inside)}) for rule, inside in groups.values()]
    return rules + ([] if claim(last) == claim(PASSES) else [last.model_copy(update={"when": []})])


def _engine(versions: Versions) -> str:
    return next(name for name in ENGINES if name in versions)


def _shows_plans(versions: Versions) -> bool:
    return Era.of(Build(_engine(versions), versions[_engine(versions)])).has_json


def _order(versions: Versions) -> tuple[object, ...]:
    return ENGINES.index(_engine(versions)), [
        version.numbers if version else () for version in versions.values()
    ]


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

    with_marks = []
    for rule, (_, runs) in zip(rules, points, strict=True):
        update: dict[str, bool | None] = {"bug": False}
        if is_bug(rule, runs):
            update = {"bug": True, "unsupported": False}
        elif rule.unsupported or rule.in_words() == "pass":
            update = {"bug": None}
        with_marks.append(rule.model_copy(update=update))
    return with_marks


def _showing(points: Points, bad: str) -> list[int]:
    showing = set(range(len(points)))
    for part in bad.split(","):
        name, _, text = part.strip().rpartition("=")
        try:
            selector, package = Selector.parse(text), package_name(name) if name else None
        except ValueError as error:
            raise Fatal(f"--bad: {error}") from None
        found = []
        for index, (versions, _) in enumerate(points):
            for own, version in versions.items():
                is_named = not package or refers_to(package, own)
                if is_named and version and selector.span.holds(version):
                    found.append((index, own))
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
