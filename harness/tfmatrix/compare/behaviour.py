"""The one notion of "the same behaviour": what a cell did, less what varies by run, machine or era."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from tfmatrix.compare.changes import ABSENT, Change, ValueComparer, merged
from tfmatrix.compare.facts import Fact, Facts, Varying, steady_facts
from tfmatrix.compare.messages import Message, messages_of
from tfmatrix.compare.races import Races, races_in, takes_part
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import NO_CHANGE, BuildInfo, Outcome, Result
from tfmatrix.model.versions import Version
from tfmatrix.text import as_json, ending

Run = Callable[[Sequence[Cell]], list[Result]]  # the results in the order of the cells

EMULATOR_DOUBT = (
    "An emulator stood in for the cloud: a behaviour that all versions share may be the emulator's."
)


@dataclass(frozen=True)
class Behaviour:
    """What one cell does."""

    outcome: Outcome
    step: str | None
    messages: tuple[Message, ...]  # a pass's warnings, or else the errors, that come every time
    racing: frozenset[Message]  # where it fails with none of those: the errors of which one comes
    facts: Facts
    shows_plan: bool  # old engines show none, which is no change
    engine: BuildInfo
    providers: tuple[BuildInfo, ...]

    @staticmethod
    def of(runs: Sequence[Result], varying: Varying = (), races: Races = ()) -> "Behaviour":
        """From the runs of one cell, which ended alike, and from what varies in any cell."""
        first, messages = runs[0], messages_of(runs)
        said = {*messages, *(message for run in runs for message in messages_of([run]))}
        own = [race for race in races or races_in([runs]) if any(takes_part(m, race) for m in said)]
        # A warning that only has a word which varies still comes every time.
        racing = frozenset[Message]().union(*own) if first.outcome != "pass" else frozenset()
        steady = tuple(message for message in messages if not takes_part(message, racing))
        return Behaviour(
            first.outcome,
            first.step,
            steady,
            frozenset() if steady else racing,
            steady_facts(runs, varying),
            first.actions is not None,
            first.engine,
            first.providers,
        )

    @property
    def ending(self) -> str:
        return ending(self.outcome, self.step)

    def matches(self, other: "Behaviour", alike: Callable[[Message, Message], bool]) -> bool:
        """Whether the two differ in nothing but messages that are `alike`."""
        if (self.ending, self.racing) != (other.ending, other.racing) or self.changed_facts(other):
            return False
        return all(
            any(alike(message, counterpart) for counterpart in theirs)
            for mine, theirs in ((self.messages, other.messages), (other.messages, self.messages))
            for message in mine
        )

    def changed_facts(self, other: "Behaviour") -> list[Fact]:
        """The facts that differ. A value that only one of two engines knows at plan time counts."""
        return list(dict.fromkeys(fact for fact, _ in self.differences(other)))

    def differences(self, other: "Behaviour") -> list[tuple[Fact, Change]]:
        """Each place within `changed_facts` that differs."""
        return list(self._changes(other, knowing_counts=True))

    def changes(self, other: "Behaviour") -> list[Change]:
        """What an upgrade to `other` changes, most harmful first."""
        return merged(change for _, change in self._changes(other, knowing_counts=False))

    def _changes(self, other: "Behaviour", *, knowing_counts: bool) -> Iterator[tuple[Fact, Change]]:
        marked = (self._marks_secrets, other._marks_secrets)
        outputs = ValueComparer(marked, not knowing_counts and self.engine != other.engine)
        # Where a provider changed too, a value that is no longer known is its doing.
        values = ValueComparer(marked, not knowing_counts and self.providers == other.providers, True)
        resources = [{(f.name, f.at) for f in side.facts if f.kind == "value"} for side in (self, other)]
        for fact in sorted(self.facts.keys() | other.facts.keys()) if self.ending == other.ending else ():
            old, new = self.facts.get(fact), other.facts.get(fact)
            if fact.kind in ("output", "action", "value") and not (self.shows_plan and other.shows_plan):
                continue
            if fact.kind == "action":
                # When a data source is read depends on the era, and changes nothing.
                if old != new and not {old, new} <= {None, *NO_CHANGE}:
                    yield fact, Change("action", "", old or ABSENT, new or ABSENT, (fact.name,))
            elif fact.kind == "output":
                found = outputs.changes(fact.name, old, new, masks_count=knowing_counts)
                yield from ((fact, replace(change, kind="output")) for change in found)
            elif fact.kind == "value":
                action = Fact("action", fact.name, at=fact.at)
                untouched = self.facts.get(action) == other.facts.get(action) == "no-op"
                if not untouched and all((fact.name, fact.at) in side for side in resources):
                    found = values.changes(fact.attribute, old, new)
                    yield from ((fact, replace(change, addresses=(fact.name,))) for change in found)
            elif old != new:
                yield fact, Change("changed", str(fact), as_json(old), as_json(new))

    @property
    def _marks_secrets(self) -> bool:
        return Era(self.engine.name, Version.parse(self.engine.version or "0").numbers).marks_sensitive


def ended_alike(runs: Sequence[Result]) -> bool:
    return len({(run.outcome, run.step) for run in runs}) == 1


def repeat(run: Run, cells: Sequence[Cell]) -> list[Result]:
    """Run cells again, in another second, so that a timestamp shows itself."""
    if cells:
        time.sleep(1 - time.time() % 1)
    return run(cells)
