"""What `bisect` found, for the terminal and for a bug report."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tfmatrix import limits
from tfmatrix.bisect import Bisection, Boundary
from tfmatrix.compare.behaviour import EMULATOR_DOUBT, Behaviour
from tfmatrix.compare.facts import TEXTS, Fact
from tfmatrix.compare.messages import Message, telling_diagnostics
from tfmatrix.model.marks import Hidden, Mark, as_shown
from tfmatrix.model.toolchain import ENGINE_TITLES
from tfmatrix.model.versions import Version
from tfmatrix.model.words import qualified
from tfmatrix.render.markdown import code_block, code_span, one_line, steps_sentence
from tfmatrix.text import as_json, clipped, counted, listed, stretch

_MOST_DETAILS = 4
_Quote = Callable[[str], str]


class BisectText:
    """A bisection in words."""

    def __init__(self, found: Bisection) -> None:
        self.line, self.search, self.command = found.line, found.search, found.command
        self._behaviours = found.search.shown_behaviours()

    def terminal(self) -> list[str]:
        lines = [self._heading(str), ""]
        phases = self.search.phases
        width = max((len(stretch(phase)) for phase in phases), default=0)
        lines += [f"  {stretch(phase):<{width}}  {self._phase(phase, str)}" for phase in phases]
        return [*lines, "", *self._steps(str), self._count(), *self._emulated()]

    def markdown(self) -> list[str]:
        """Whatever comes from a configuration or an engine stands in a code span."""
        lines = [f"### {self._heading(code_span)}", "", "| Releases | What happens |", "|---|---|"]
        for phase in self.search.phases:
            what = self._phase(phase, code_span).replace("|", "\\|")
            lines.append(f"| {stretch(phase)} | {what} |")
        for title, reworded in (("Behaviour changes:", False), ("Only the wording changes:", True)):
            if boundaries := [b for b in self.search.boundaries if b.reworded == reworded]:
                lines += [
                    "",
                    title,
                    "",
                    *(line for boundary in boundaries for line in self._change(boundary)),
                ]
        notes = [*self._steps(code_span), *self._coverage(), *self._emulated()]
        return [*lines, "", *notes, "", *code_block(self.command, "sh")]

    def _heading(self, quote: _Quote) -> str:
        line = self.line
        held = listed(f"{_title(build.name)} {build.version_text}" for build in line.held)
        case = line.variant.owner
        name = case.case.name + (f"/{line.variant.name}" if case.spec.variants else "")
        return f"{quote(name)} on {_title(line.package)} {stretch(line.releases)}" + (
            held and f", with {held}"
        )

    def _steps(self, quote: _Quote) -> Iterator[str]:
        if ran := [result for result in self.search.results if result.ran]:
            yield steps_sentence(max(ran, key=lambda result: len(result.steps)), quote)

    def _emulated(self) -> Iterator[str]:
        if any(result.cloud == "emulated" for result in self.search.results):
            yield EMULATOR_DOUBT

    def _count(self) -> str:
        if len(self.search.behaviours) < 2:
            return "Fewer than two releases ran, so nothing could be compared."
        changes = sum(not boundary.reworded for boundary in self.search.boundaries)
        rewordings = len(self.search.boundaries) - changes
        found = f"{counted(changes, 'change') if changes else 'No change'} of behaviour"
        return found + (f", and {counted(rewordings, 'rewording')}." if rewordings else ".")

    def _phase(self, phase: list[Version], quote: _Quote) -> str:
        seen = self._behaviours
        behaviour = seen[phase[-1]]
        others = [other for other in seen.values() if other.ending == behaviour.ending]
        telling = sorted({fact for other in others for fact in behaviour.changed_facts(other)})
        details = [f"warning: {m}" if behaviour.outcome == "pass" else str(m) for m in behaviour.messages[:2]]
        if behaviour.racing:
            titles = sorted({message.written[0] for message in behaviour.racing})
            details = [" or ".join(titles) + ("" if len(titles) == 1 else ", at random")]
        headline = [fact for fact in telling if fact.kind != "value"] or telling
        details += [f"{fact} = {_value(behaviour, fact, others)}" for fact in headline[:2]]
        runs = [self.search.runs[version][0].result for version in phase]
        ending = qualified(
            behaviour.ending,
            schema_only=any(run.schema_only for run in runs),
            emulated=any(run.cloud == "emulated" for run in runs),
        )
        return ending + (f": {'; '.join(quote(one_line(detail)) for detail in details)}" if details else "")

    def _change(self, boundary: Boundary) -> Iterator[str]:
        search, sides = self.search, (boundary.before, boundary.after)
        before, after = both = [self._behaviours[version] for version in sides]
        endings = f": {before.ending} → {after.ending}" if before.ending != after.ending else ""
        between = [str(version) for version in sorted(search.stepped_round) if sides[0] < version < sides[1]]
        doubt = f" (or at {listed(between)}, which gave no answer)" if between else ""
        yield f"- **{boundary.before} → {boundary.after}**{doubt}{endings}"
        changed = before.changed_facts(after)
        # A resource's new action explains all its new values.
        acted = {fact.name for fact in changed if fact.kind == "action"}
        changed = [fact for fact in changed if not (fact.kind == "value" and fact.name in acted)]
        details = []
        for fact in sorted(changed, key=lambda fact: fact.kind == "value"):
            values = [code_span(_value(side, fact, both)) for side in both]
            details.append(f"{code_span(str(fact))}: {' → '.join(values)}")
        for version, other in zip(sides, (after, before), strict=True):
            said = telling_diagnostics(search.runs[version][0].result)
            fresh = dict.fromkeys(d.as_line() for d in said if Message.of(d) not in other.messages)
            details += [f"{version}: {code_span(message)}" for message in list(fresh)[:2]]
        if not (details or endings):
            details = ["only in words that depend on a secret, and are hidden"]
        yield from (f"  - {detail}" for detail in details[:_MOST_DETAILS])
        if len(details) > _MOST_DETAILS:
            yield f"  - and {len(details) - _MOST_DETAILS} more"

    def _coverage(self) -> Iterator[str]:
        search = self.search
        builds = [
            build for result in search.results if result.ran for build in (result.engine, *result.providers)
        ]
        sources = listed(code_span(source) for source in sorted({b.source for b in builds if b.source}))
        tried = f"Ran {len(search.behaviours)} of the {counted(len(search.releases), 'release')} on offer"
        twice = ", and both sides of each change at least twice" if search.boundaries else ""
        yield f"{tried}{twice}." + (f" Builds from {sources}." if sources else "")
        if search.not_tried:
            yield f"Not tried, since their neighbours agree: {', '.join(map(str, search.not_tried))}."
        for _, group in groupby(sorted(search.stepped_round.items()), lambda item: item[1].split()[0]):
            versions, reasons = zip(*group, strict=True)
            yield f"Stepped round {', '.join(map(str, versions))}: {code_span(reasons[0])}"
        for why in self.line.variant.owner.expansion.resolver.silent.values():
            yield f"Releases may be missing: {code_span(why.partition(' (')[0])}."


def _title(package: str) -> str:
    return ENGINE_TITLES.get(package, package.removeprefix("hashicorp/"))


def _value(behaviour: Behaviour, fact: Fact, others: Sequence[Behaviour]) -> str:
    """A fact's value. Of a text, only the lines that some other behaviour lacks."""
    marked = behaviour.facts.get(fact)
    value = as_shown(marked)
    if fact.kind in TEXTS and value:
        theirs = [set((as_shown(other.facts.get(fact)) or "").splitlines()) for other in others]
        own = [line for line in value.splitlines() if not all(line in lines for lines in theirs)]
        return as_json(clipped("\n".join(own) or value, limits.KEPT_OUTPUT_CHARS))
    is_word = fact.kind in ("action", "test") or isinstance(marked, Mark | Hidden)
    return str(value) if value and is_word else as_json(value)
