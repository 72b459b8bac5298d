"""From what a variant's cells did, and the rules that it had, the fewest rules that describe it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tfmatrix.authoring.conditions import Space
from tfmatrix.authoring.expectations import expectations, holds_for
from tfmatrix.compare.behaviour import Fact
from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.model.results import Result
from tfmatrix.model.toolchain import ENGINES, Build, refers_to, short_name
from tfmatrix.model.versions import Version
from tfmatrix.spec.rules import PASSES, Rule, Versions, as_json, first_unreachable, found, rule_for


@dataclass(frozen=True)
class Evidence:
    ran: list[tuple[Versions, Sequence[Result]]] = field(default_factory=list)
    not_run: list[Versions] = field(default_factory=list)  # these keep what the old rules expect of them
    excused: list[Versions] = field(default_factory=list)  # these need no rule


def rule_data(rule: Rule) -> dict[str, Any]:
    """A rule as it is written."""
    when = [{n.removeprefix("hashicorp/"): span.text for n, span in c.items()} for c in rule.when]
    data = {**dict(rule), "when": when}
    return {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in data.items()
        if value not in (None, [])
    }


def claim(rule: Rule) -> str:
    """Equal for rules that differ only in where they apply."""
    return as_json({key: value for key, value in rule_data(rule).items() if key != "when"})


def infer(evidence: Evidence, old: list[Rule], varying: Collection[Fact] = ()) -> list[Rule]:
    """`old` itself, if it needs no change."""
    inferred = expectations([runs for _, runs in evidence.ran], varying)
    points = [
        (versions, _with_old_words(rule, runs, rule_for(old, versions), old))
        for (versions, runs), rule in zip(evidence.ran, inferred, strict=True)
    ]
    points = _with_steps(points, [runs[0] for _, runs in evidence.ran])
    if first_unreachable(old) is None and all(claim(rule_for(old, v)) == claim(r) for v, r in points):
        return old
    points += _kept(evidence, old)
    if any(rule.reads_plan for _, rule in points):
        unplaced = [v for v in evidence.excused if v not in [known for known, _ in points]]
        points += [(versions, PASSES) for versions in unplaced if not _shows_plans(versions)]
    return _placed(points, old)


def _with_old_words(inferred: Rule, runs: Sequence[Result], own: Rule, old: list[Rule]) -> Rule:
    """What someone wrote stays, as long as it is true."""
    if inferred.outcome != "pass":
        still_true = next((rule for rule in (own, *old) if holds_for(rule, runs)), None)
        same_ending = own.outcome == inferred.outcome and own.step in (None, inferred.step)
        return still_true or inferred.model_copy(update={"note": own.note if same_ending else None})
    if not holds_for(own, runs) or (own.reads_plan and runs[0].outputs is None):
        return inferred
    unquoted = [
        m for m in (d.message for d in runs[0].warnings) if not any(found(w, [m]) for w in own.warning)
    ]
    return own.model_copy(
        update={
            "warning": own.warning + [fragment for fragment in inferred.warning if found(fragment, unquoted)],
            "no_warning": own.no_warning or inferred.no_warning,
            "outputs": {**(inferred.outputs or {}), **(own.outputs or {})} or own.outputs,
            "actions": inferred.actions if own.actions is None else own.actions,
        }
    )


def _with_steps(points: list[tuple[Versions, Rule]], results: list[Result]) -> list[tuple[Versions, Rule]]:
    """An old rule that names no step must not hide that the step changes."""
    steps: dict[str, set[str | None]] = {}
    for (_, rule), result in zip(points, results, strict=True):
        steps.setdefault(claim(rule), set()).add(result.step)
    return [
        (versions, rule.model_copy(update={"step": result.step}) if len(steps[claim(rule)]) > 1 else rule)
        for (versions, rule), result in zip(points, results, strict=True)
    ]


def _kept(evidence: Evidence, old: list[Rule]) -> Iterator[tuple[Versions, Rule]]:
    """What the old rules say of toolchains that did not run, listed or not."""
    ran = [versions for versions, _ in evidence.ran]
    listed = [versions for versions in evidence.not_run if versions not in ran]
    yield from ((versions, rule_for(old, versions)) for versions in listed)
    reached = [rule_for(old, versions) for versions in ran + listed]
    for rule in old:
        if not any(rule is other for other in reached):
            places = [v for v in (*evidence.excused, *_near(ran + listed, old)) if rule_for(old, v) is rule]
            yield from ((v, rule) for v in {_engine(v): v for v in reversed(places)}.values())


def _near(toolchains: list[Versions], rules: list[Rule]) -> Iterator[Versions]:
    """Each toolchain, with one of its versions moved to where a rule may begin."""
    for written, bound in sorted(_bounds(rules)):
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
