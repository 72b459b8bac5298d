"""History on the terminal."""

from collections import Counter
from collections.abc import Iterable

from tfmatrix.history.cell_state import CellState
from tfmatrix.history.changes import HEADINGS, CellChange
from tfmatrix.history.runs import Run, moment
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.history.timeline import Flake, Span
from tfmatrix.model.status import EXPECTED, INCOMPLETE, SURPRISES, WORDS, Status
from tfmatrix.model.words import observed, qualified, steps_that_ran, summarise
from tfmatrix.render import news
from tfmatrix.render.console import columns, say, table, write
from tfmatrix.render.marks import mark_of
from tfmatrix.render.terminal_grid import grid_lines
from tfmatrix.text import counted

_RANGES_SHOWN = 8


def _style(statuses: Iterable[Status]) -> str:
    present = set(statuses)
    styles = (("red", SURPRISES), ("yellow", INCOMPLETE), ("green", EXPECTED))
    return next((style for style, group in styles if present.intersection(group)), "")


def _marked(text: str, subject: CellChange | Flake | CellState) -> str:
    return qualified(text, schema_only=subject.schema_only, emulated=subject.emulated)


def show_runs(tallies: list[tuple[Run, Counter[Status]]], total: int) -> None:
    if not tallies:
        say("No runs yet. `tfmatrix run` records one.")
        return
    rows = []
    for run, counts in tallies:
        cells = [
            str(run.number),
            f"{moment(run.started):%Y-%m-%d %H:%M}",
            run.command + (f" ({run.shards} shards)" if run.shards > 1 else ""),
            "" if run.seconds is None else f"{run.seconds:,.0f} s",
            "; ".join([*run.gaps, summarise(counts)]),
        ]
        rows.append((cells, _style([*counts, "not-run"] if run.gaps else counts)))
    table(["Run", "Started (UTC)", "Command", "Took", "Result"], rows)
    if total > len(tallies):
        say(f"{counted(total - len(tallies), 'older run')} not shown; use --limit.", "dim")


def show_snapshot(snapshot: Snapshot, *, grid: bool = False) -> None:
    run = snapshot.run
    if grid and snapshot.cells:
        write("\n".join(grid_lines(snapshot.cells, columns())) + "\n")
    say(f"Run {run.number} ({run.command}, {run.when}): {news.headline(snapshot)}", "bold")
    for line in news.alarms(snapshot):
        say(line, "yellow")
    for line in news.notes(snapshot) + steps_that_ran(snapshot.results):
        say(line)
    if snapshot.earlier and not snapshot.changes:
        say("Nothing is new.")
    for section in news.sections(snapshot):
        say(f"\n{section.heading} ({section.size:,})", "bold")
        for story in section.stories:
            say(f"{story.subject}: {story.what}", _style([story.cells[0].status]), indent=2)
            labels = [words for words, _ in story.ranges]
            if len(labels) > _RANGES_SHOWN and not grid:
                labels[_RANGES_SHOWN:] = [f"and {len(labels) - _RANGES_SHOWN:,} more; --grid has all"]
            say("\n".join(labels), indent=4)
            if story.why:
                say(f"({story.why})", "dim", indent=4)


def show_timeline(cell: str, spans: list[Span]) -> None:
    say(cell, "bold")
    rows = []
    for span in spans:
        first, last = span.entries[0], span.entries[-1]
        runs = f"{first.run} to {last.run}" if first.run != last.run else str(first.run)
        state, words = CellState.of(span.result), observed(span.result)
        if span.result.verdict:
            words = f"{span.result.verdict}: {words}"
        if state.status in EXPECTED and state.status != "pass":
            words = f"{words} ({mark_of(state).words})"
        words = _marked(words, state)
        lines = "\n".join([words, *(f"({cause})" for cause in span.causes)])
        rows.append(([runs, f"{moment(first.at):%Y-%m-%d %H:%M}", lines], _style([first.status])))
    table(["Runs", "From (UTC)", "Result"], rows)
    if changed := [span for span in spans if span.changed]:
        say(f"Last changed in run {changed[-1].entries[0].run}: {'; '.join(changed[-1].causes)}.")
    else:
        say("It has never changed." if any(span.result.ran for span in spans) else "It has never run.")


def show_flakes(flakes: list[Flake]) -> None:
    if not flakes:
        say("No cell has given different results for the same inputs.")
    for flake in flakes:
        say(_marked(flake.cell, flake), "bold")
        endings = ", ".join(f"{count} x {ending}" for ending, count in flake.endings.most_common())
        say(f"{endings}; on {flake.runtime}, last in run {flake.last_run}", indent=2)


def show_comparison(first: Run, second: Run, changes: list[CellChange]) -> None:
    say(f"From run {first.number} to run {second.number}: {counted(len(changes), 'difference')}", "bold")
    for run in (first, second):
        if run.gaps:
            say(run.warning, "yellow")
    for kind, heading in HEADINGS.items():
        if members := [change for change in changes if change.kind == kind]:
            lines = []
            for change in members:
                states = " -> ".join(WORDS[status] for status in (change.before, change.after) if status)
                why = f" ({'; '.join(change.causes)})" if change.causes else ""
                lines.append(f"  {_marked(change.cell, change)}: {states}{why}")
            say(f"\n{heading} ({len(members):,})", "bold")
            say("\n".join(lines))
