"""One cell through time, and the cells that disagree with themselves."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby

from tfmatrix.errors import Fatal
from tfmatrix.history import entries
from tfmatrix.history.changes import SAME_INPUTS, causes
from tfmatrix.history.database import Database
from tfmatrix.history.entries import Entry
from tfmatrix.history.runs import moment
from tfmatrix.model.results import Result
from tfmatrix.model.status import SURPRISES, UNJUDGED
from tfmatrix.text import printable


@dataclass(frozen=True)
class Span:
    """Consecutive results with the same inputs and the same end."""

    entries: list[Entry]
    result: Result  # the first
    changed: bool  # it ended otherwise than the last time that the cell ran
    causes: tuple[str, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "runs": [entry.run for entry in self.entries],
            "started": moment(self.entries[0].at).isoformat(),
            "status": self.entries[0].status,
            "changed": self.changed,
            "causes": self.causes,
            "result": self.result.to_json(),
        }


@dataclass(frozen=True)
class Flake:
    """A cell that ended in several ways on the same inputs."""

    cell: str
    runtime: str
    endings: Counter[str]
    last_run: int
    schema_only: bool
    emulated: bool


def find_cell(known: list[str], text: str) -> str:
    """A cell's id, from itself or from a piece that only it has."""
    matches = [text] if text in known else [cell for cell in known if text in cell]
    if len(matches) == 1:
        return matches[0]
    problem = f"{len(matches)} cells in history match" if matches else "No cell in history matches"
    choices = matches[:10] or get_close_matches(text, known, n=3)
    next_step = (
        "\n  ".join(["Name one, such as:", *choices]) if choices else "`tfmatrix list` names the cells."
    )
    raise Fatal(printable(f"{problem} '{text}'."), printable(next_step))


def _disagree(one: Entry, other: Entry) -> bool:
    """A probe has no verdict, and calling a behaviour the bug does not change it."""
    judged = one.status not in UNJUDGED and other.status not in UNJUDGED
    surprise = one.status in SURPRISES or other.status in SURPRISES
    return one.behaviour != other.behaviour or (judged and surprise and one.status != other.status)


def spans(database: Database, cell: str) -> list[Span]:
    found: list[Span] = []
    last_ran: Span | None = None
    for _, group in groupby(
        entries.timeline(database, cell), lambda e: (e.status, e.behaviour, e.fingerprint, e.runtime)
    ):
        members = list(group)
        result = entries.result_of(database, members[0])
        before = last_ran if result.ran else None
        changed = bool(before and _disagree(before.entries[0], members[0]))
        why = causes(before.result, result) if before else ()
        found.append(Span(members, result, changed, why or ((SAME_INPUTS,) if changed else ())))
        if result.ran:
            last_ran = found[-1]
    return found


def flaky(database: Database) -> list[Flake]:
    """Cells that ran to different ends on the same case, builds and runtime. Machine trouble is no end."""
    suspects = database.rows(
        """SELECT name, fingerprint, runtime FROM details JOIN cells ON cells.id = cell
           WHERE behaviour IS NOT NULL AND fingerprint != '' GROUP BY cell, fingerprint, runtime
           HAVING count(DISTINCT behaviour || status) > 1"""
    )
    flakes = []
    for cell, fingerprint, runtime in suspects:
        clauses = "WHERE name = ? AND fingerprint = ? AND runtime = ? AND behaviour IS NOT NULL ORDER BY at"
        found = entries.select(database, clauses, [cell, fingerprint, runtime])
        kinds = {(entry.behaviour, entry.status): entry for entry in found}.values()
        if any(_disagree(one, other) for one in kinds for other in kinds):
            endings = Counter(
                f"{e.behaviour} ({e.status})" if e.status in SURPRISES else str(e.behaviour) for e in found
            )
            last = entries.result_of(database, found[-1])
            flakes.append(
                Flake(cell, runtime, endings, found[-1].run, last.schema_only, last.cloud == "emulated")
            )
    return sorted(flakes, key=lambda flake: (-flake.last_run, flake.cell))
