"""A snapshot in a few lines: its headline, what the reader must know, and its changes in groups."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from tfmatrix.history.cell_state import CellState
from tfmatrix.history.changes import HEADINGS
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.status import EXPECTED, INCOMPLETE, SURPRISES, UNJUDGED, WORDS
from tfmatrix.model.words import observed, qualified, shortened, summarise
from tfmatrix.render.grid import blocks
from tfmatrix.render.marks import mark_of
from tfmatrix.text import counted

Tone = Literal["bad", "incomplete", "good", "neutral"]
_HEADINGS = dict([*HEADINGS.items(), ("open", "Still open")])
_LONGEST_STORY = 400
_ORDER = ["surprise", "stopped", "repaired", "different", "open", "resumed", "added"]


@dataclass(frozen=True)
class Story:
    """Cells to which the same thing happened."""

    subject: str
    what: str
    why: str
    cells: list[CellState]
    ranges: list[tuple[str, CellState]]  # all of the cells in words, each range with its newest


@dataclass(frozen=True)
class Section:
    """The stories of one kind of change."""

    kind: str
    heading: str
    stories: list[Story]

    @property
    def size(self) -> int:
        return sum(len(story.cells) for story in self.stories)


def tone(snapshot: Snapshot) -> Tone:
    counts = snapshot.counts
    if any(counts[status] for status in SURPRISES):
        return "bad"
    nothing_ran = not any(counts[status] for status in EXPECTED + UNJUDGED)
    if nothing_ran or snapshot.run.gaps or any(counts[status] for status in INCOMPLETE):
        return "incomplete"
    if any(counts[status] for status in UNJUDGED):
        return "neutral"
    return "incomplete" if snapshot.run.exit_status else "good"


def headline(snapshot: Snapshot) -> str:
    return summarise(snapshot.counts)


def alarms(snapshot: Snapshot) -> list[str]:
    """Why the counts are not the whole truth."""
    run = snapshot.run
    found = [run.warning] if run.gaps else []
    explained = any(snapshot.counts[status] for status in SURPRISES + INCOMPLETE + UNJUDGED)
    if run.exit_status and not found and not explained:
        found.append(f"Run {run.number} ended with exit status {run.exit_status}.")
    return found


def notes(snapshot: Snapshot) -> list[str]:
    found = []
    if not snapshot.earlier and snapshot.run.of_matrix:
        found.append("History starts with this run: either it is the first, or earlier history was lost.")
    if older := sum(cell.older for cell in snapshot.cells):
        found.append(f"This run left out {counted(older, 'cell')}, shown with older results.")
    if schema_only := sum(cell.schema_only for cell in snapshot.cells):
        found.append(f"{counted(schema_only, 'cell')} used a recorded schema only, not the provider's code.")
    if emulated := sum(cell.emulated for cell in snapshot.cells):
        found.append(f"{counted(emulated, 'cell')} ran against an emulated cloud.")
    if unmarked := sum(mark_of(cell).name == "neutral" for cell in snapshot.cells):
        found.append(
            f"For {counted(unmarked, 'cell')}, 0.1.0 stored only a pass, which may hide a bug. Run again."
        )
    return found


def sections(snapshot: Snapshot) -> list[Section]:
    worst_first = list(WORDS)
    groups: dict[str, dict[tuple[str, str, str], list[CellState]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(snapshot.cells, key=lambda cell: (worst_first.index(cell.status), cell.name.order)):
        if cell.change:
            groups[cell.change.kind][_telling(cell)].append(cell)
        elif cell.status in SURPRISES + INCOMPLETE:
            groups["open"][_telling(cell)].append(cell)
    variants = _by_variant(snapshot.cells)
    found = []
    for kind in _ORDER:
        stories = []
        for (subject, what, why), cells in groups[kind].items():
            title = subject or counted(len(cells), "cell")
            ranges = _ranges(cells, variants, named=not subject)
            stories.append(Story(title, shortened(what, _LONGEST_STORY), why, cells, ranges))
        if stories:
            found.append(Section(kind, _HEADINGS[kind], stories))
    return found


def _by_variant(cells: list[CellState]) -> dict[str, list[CellState]]:
    variants = defaultdict(list)
    for cell in cells:
        variants[f"{cell.name.case}/{cell.name.variant}"].append(cell)
    return variants


def _ranges(
    cells: list[CellState], variants: dict[str, list[CellState]], *, named: bool
) -> list[tuple[str, CellState]]:
    ranges = []
    for name, members in _by_variant(cells).items():
        for schema_only, emulated in dict.fromkeys((cell.schema_only, cell.emulated) for cell in members):
            alike = [cell for cell in members if (cell.schema_only, cell.emulated) == (schema_only, emulated)]
            for words, newest in blocks(alike, variants[name]):
                text = f"{name}: {words}" if named else words
                ranges.append((qualified(text, schema_only=schema_only, emulated=emulated), newest))
    return ranges


def _telling(cell: CellState) -> tuple[str, str, str]:
    """Subject, what and why. With no subject, cells of any case share the story."""
    change, result = cell.change, cell.result
    why = "; ".join(change.causes) if change else ""
    if result is None:
        return "", "not run: no result was recorded", ""
    if not result.ran:
        return "", observed(result), why
    if change and change.kind in ("added", "resumed"):
        return "", "as expected" if cell.status in EXPECTED else WORDS[cell.status], why
    if change and change.before:
        why = "; ".join([f"before, in run {change.since}: {WORDS[change.before]}", *change.causes])
    what = observed(result)
    if result.surprise:
        # Where only a message or a value is off, the outcome alone would read as no surprise at all.
        what = result.mismatches[0].text if result.verdict == "changed" and result.mismatches else what
        what = f"{result.verdict}: {' '.join(what.split())}"
    return f"{cell.name.case}/{cell.name.variant}", what, why
