"""The one notion of "the same behaviour": what a cell did, less what varies by run, machine or era."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from tfmatrix.compare.changes import ABSENT, Change, ValueComparer, merged
from tfmatrix.compare.facts import Fact, Facts, Varying, steady_facts
from tfmatrix.compare.messages import Message, Races, messages_of, races_in, takes_part
from tfmatrix.engine.eras import Era
from tfmatrix.model.marks import as_shown, same_value
from tfmatrix.model.results import NO_CHANGE, BuildInfo, CellRun, Outcome
from tfmatrix.model.versions import Version
from tfmatrix.text import as_json, ending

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
    def of(
        runs: Sequence[CellRun], varying: Varying = (), races: Races = (), *, to_show: bool = False
    ) -> "Behaviour":
        """What the runs of one cell, which ended alike, have in common. `varying` is what varies in any cell.

        With `to_show` its messages have only the words that may be shown, as do those of `races`.
        """
        first, said_by = runs[0].result, [run.result if to_show else run.seen for run in runs]
        messages = messages_of(said_by)
        said = {*messages, *(message for one in said_by for message in messages_of([one]))}
        races = races or races_in([said_by])
        own = [race for race in races if any(takes_part(message, race) for message in said)]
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
        for mine, theirs in ((self.messages, other.messages), (other.messages, self.messages)):
            for message in mine:
                if not any(alike(message, counterpart) for counterpart in theirs):
                    return False
        return True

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
                    before, after = as_shown(old) or ABSENT, as_shown(new) or ABSENT
                    yield fact, Change("action", "", before, after, (fact.shown_name,))
            elif fact.kind == "output":
                found = outputs.changes(fact.name, old, new, masks_count=knowing_counts)
                yield from ((fact, replace(change, kind="output")) for change in found)
            elif fact.kind == "value":
                action = Fact("action", fact.name, at=fact.at)
                untouched = self.facts.get(action) == other.facts.get(action) == "no-op"
                if not untouched and all((fact.name, fact.at) in side for side in resources):
                    found = values.changes(fact.attribute, old, new)
                    yield from ((fact, replace(change, addresses=(fact.shown_name,))) for change in found)
            elif not same_value(old, new):
                yield fact, Change("changed", str(fact), as_json(as_shown(old)), as_json(as_shown(new)))

    @property
    def _marks_secrets(self) -> bool:
        return Era(self.engine.name, Version.parse(self.engine.version or "0").numbers).marks_sensitive


def ended_alike(runs: Sequence[CellRun]) -> bool:
    return len({(run.result.outcome, run.result.step) for run in runs}) == 1
