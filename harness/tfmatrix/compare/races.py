"""Errors that come and go: an engine works in parallel, and may report whichever fault it meets first."""

from collections.abc import Iterable, Sequence

from tfmatrix.compare.messages import Message, Said, messages_of
from tfmatrix.model.results import Result

Races = Sequence[frozenset[Message]]  # each holds messages that have stood in for one another

SURE_RUNS = 12  # an error that comes one time in four is then missed about one time in thirty


def races_in(cells: Iterable[Sequence[Said]]) -> Races:
    """The messages that some runs of a cell have and others lack. What varies once is suspect everywhere."""
    races: list[frozenset[Message]] = []
    for runs in cells:
        each = [set(messages_of([run])) for run in runs]
        if unsteady := set.union(*each) - set.intersection(*each):
            # Without the words that vary, such a message is the one that other cells show.
            race = frozenset(unsteady | (set(messages_of(runs)) - set.intersection(*each)))
            joined = [other for other in races if any(takes_part(message, other) for message in race)]
            races = [other for other in races if other not in joined] + [race.union(*joined)]
    return races


def takes_part(message: Message, race: frozenset[Message]) -> bool:
    return any(map(message.resembles, race))


def may_race(result: Result) -> bool:
    """Whether another error could come in its place. `init` and `validate` report all that they find."""
    return result.outcome == "fail" and result.step not in ("init", "validate")
