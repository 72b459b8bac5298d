"""What `bisect` found, for the terminal, for a bug report and as JSON."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tfmatrix.compare.behaviour import VARIES, Fact, Message, telling_diagnostics
from tfmatrix.explore.bisect import Boundary, Search
from tfmatrix.explore.bisect_line import Line
from tfmatrix.model.results import SENSITIVE, UNKNOWN, Diagnostic, document
from tfmatrix.model.versions import Version
from tfmatrix.model.words import ENGINE_TITLES
from tfmatrix.spec.rules import as_json
from tfmatrix.text import counted, listed, printable

_MOST_DETAILS = 4
_MOST_CHARS = 300
_Quote = Callable[[str], str]


@dataclass(frozen=True)
class Findings:
    line: Line
    search: Search
    command: str

    def terminal(self) -> list[str]:
        lines = [self._heading(str), ""]
        phases = self.search.phases
        width = max((len(_stretch(phase)) for phase in phases), default=0)
        lines += [f"  {_stretch(phase):<{width}}  {self._phase(phase, str)}" for phase in phases]
        return [*lines, "", self._count()]

    def markdown(self) -> list[str]:
        """Whatever comes from a configuration or an engine stands in a code span."""
        lines = [f"### {self._heading(_code)}", "", "| Releases | What happens |", "|---|---|"]
        for phase in self.search.phases:
            what = self._phase(phase, _code).replace("|", "\\|")
            lines.append(f"| {_stretch(phase)} | {what} |")
        for title, reworded in (("Behaviour changes:", False), ("Only the wording changes:", True)):
            if boundaries := [b for b in self.search.boundaries if b.reworded == reworded]:
                lines += [
                    "",
                    title,
                    "",
                    *(line for boundary in boundaries for line in self._change(boundary)),
                ]
        fence = _fence(self.command, 3)
        return [*lines, "", *self._coverage(), "", f"{fence}sh", printable(self.command), fence]

    def json(self) -> dict[str, Any]:
        search = self.search

        def pairs(reworded: bool) -> list[dict[str, str]]:
            chosen = (boundary for boundary in search.boundaries if boundary.reworded == reworded)
            return [{"before": str(boundary.before), "after": str(boundary.after)} for boundary in chosen]

        return document(
            search.results,
            along=self.line.package,
            boundaries=pairs(reworded=False),
            rewordings=pairs(reworded=True),
            stepped_round={str(version): why for version, why in sorted(search.stepped_round.items())},
            not_tried=list(map(str, search.not_tried)),
            markdown="\n".join(self.markdown()),
        )

    def _heading(self, quote: _Quote) -> str:
        line = self.line
        held = listed(f"{_title(build.name)} {build.version_text}" for build in line.held)
        case = line.variant.owner
        name = case.case.name + (f"/{line.variant.name}" if case.spec.variants else "")
        return f"{quote(name)} on {_title(line.package)} {_stretch(line.releases)}" + (
            held and f", with {held}"
        )

    def _count(self) -> str:
        if len(self.search.behaviours) < 2:
            return "Fewer than two releases ran, so nothing could be compared."
        changes = sum(not boundary.reworded for boundary in self.search.boundaries)
        rewordings = len(self.search.boundaries) - changes
        found = f"{counted(changes, 'change') if changes else 'No change'} of behaviour"
        return found + (f", and {counted(rewordings, 'rewording')}." if rewordings else ".")

    def _phase(self, phase: list[Version], quote: _Quote) -> str:
        seen = self.search.behaviours
        passes = [behaviour for behaviour in seen.values() if behaviour.plan is not None]
        telling = sorted({fact for other in passes for fact in passes[0].changed_facts(other)})
        behaviour = seen[phase[-1]]
        details = [f"warning: {m}" if behaviour.outcome == "pass" else str(m) for m in behaviour.messages[:2]]
        if behaviour.plan is not None:
            headline = [fact for fact in telling if fact[0] != "value"] or telling
            details += [f"{_name(fact)} = {_value(behaviour.plan, fact)}" for fact in headline[:2]]
        schema_only = any(self.search.runs[version][0].schema_only for version in phase)
        ending = behaviour.ending + " (schema-only)" * schema_only
        return ending + (f": {'; '.join(quote(_cut(detail)) for detail in details)}" if details else "")

    def _change(self, boundary: Boundary) -> Iterator[str]:
        search, sides = self.search, (boundary.before, boundary.after)
        before, after = (search.behaviours[version] for version in sides)
        endings = f": {before.ending} → {after.ending}" if before.ending != after.ending else ""
        between = [str(version) for version in sorted(search.stepped_round) if sides[0] < version < sides[1]]
        doubt = f" (or at {listed(between)}, which gave no answer)" if between else ""
        yield f"- **{boundary.before} → {boundary.after}**{doubt}{endings}"
        changed = before.changed_facts(after)
        # A resource's new action explains all its new values.
        acted = tuple(f"{name}." for kind, name in changed if kind == "action")
        changed = [fact for fact in changed if not (fact[0] == "value" and fact[1].startswith(acted))]
        details = [
            f"{_code(_name(fact))}: {' → '.join(_code(_value(b.plan or {}, fact)) for b in (before, after))}"
            for fact in sorted(changed, key=lambda fact: fact[0] == "value")
        ]
        for version, other in zip(sides, (after, before), strict=True):
            said = telling_diagnostics(search.runs[version][0])
            fresh = dict.fromkeys(_said(d) for d in said if Message.of(d) not in other.messages)
            details += [f"{version}: {_code(message)}" for message in list(fresh)[:2]]
        yield from (f"  - {detail}" for detail in details[:_MOST_DETAILS])
        if len(details) > _MOST_DETAILS:
            yield f"  - and {len(details) - _MOST_DETAILS} more"

    def _coverage(self) -> Iterator[str]:
        search = self.search
        builds = [
            build for result in search.results if result.ran for build in (result.engine, *result.providers)
        ]
        sources = listed(_code(source) for source in sorted({b.source for b in builds if b.source}))
        tried = f"Ran {len(search.behaviours)} of the {counted(len(search.releases), 'release')} on offer"
        twice = ", and both sides of each change twice" if search.boundaries else ""
        yield f"{tried}{twice}." + (f" Builds from {sources}." if sources else "")
        if search.not_tried:
            yield f"Not tried, since their neighbours agree: {', '.join(map(str, search.not_tried))}."
        for _, group in groupby(sorted(search.stepped_round.items()), lambda item: item[1].split()[0]):
            versions, reasons = zip(*group, strict=True)
            yield f"Stepped round {', '.join(map(str, versions))}: {_code(reasons[0])}"
        for why in self.line.variant.owner.expansion.resolver.silent.values():
            yield f"Releases may be missing: {_code(why.partition(' (')[0])}."


def _title(package: str) -> str:
    return ENGINE_TITLES.get(package, package.removeprefix("hashicorp/"))


def _stretch(versions: list[Version]) -> str:
    return f"{versions[0]} to {versions[-1]}" if len(versions) > 1 else str(versions[0])


def _said(diagnostic: Diagnostic) -> str:
    return " ".join(": ".join(filter(None, [diagnostic.summary, diagnostic.detail])).split())


def _name(fact: Fact) -> str:
    return f"output {fact[1]}" if fact[0] == "output" else fact[1]


def _value(plan: dict[Fact, Any], fact: Fact) -> str:
    value = plan.get(fact)
    is_mark = fact[0] == "action" or value in (VARIES, UNKNOWN, SENSITIVE)
    return str(value) if value and is_mark else as_json(value)


def _cut(text: str) -> str:
    text = printable(text).replace("\n", " ")
    return text if len(text) <= _MOST_CHARS else text[:_MOST_CHARS] + "…"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text, fence = _cut(text), _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
