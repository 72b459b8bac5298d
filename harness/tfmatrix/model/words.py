"""Wording that the terminal and every report share."""

from collections import Counter
from collections.abc import Iterable

from tfmatrix.model.results import Result
from tfmatrix.model.status import EXCUSED, EXPECTED, INCOMPLETE, SURPRISES, WORDS, Status
from tfmatrix.text import ending

SCHEMA_ONLY = " (schema-only)"


def summarise(counts: Counter[Status]) -> str:
    """Worst first: "1 regressed, 2 did not run, 40 as expected"."""
    groups: list[tuple[str, Iterable[Status]]] = [
        *((status, [status]) for status in SURPRISES),
        ("did not run", INCOMPLETE),
        ("as expected", EXPECTED),
        ("passed", ["works"]),
        ("failed", ["fails"]),
        *((WORDS[status], [status]) for status in EXCUSED),
    ]
    totals = [(words, sum(counts[status] for status in statuses)) for words, statuses in groups]
    return ", ".join(f"{total:,} {words}" for words, total in totals if total) or "no cells"


def observed(result: Result) -> str:
    """What happened, in one line."""
    outcome = ending(result.outcome, result.step)
    cause = result.errors[0].summary if result.ran and result.errors else result.reason
    return f"{outcome}: {' '.join(cause.split())}" if cause else outcome


def steps_in_words(result: Result) -> str:
    """The steps that ran, and the state that they began with."""
    steps = ", ".join(step.command for step in result.steps)
    return f"{steps}, on {result.prior}" if result.prior else steps
