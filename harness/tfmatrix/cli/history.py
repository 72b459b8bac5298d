"""`tfmatrix history` and `report`: past results."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfmatrix.cli.options import Json
from tfmatrix.render.console import print_json, say

if TYPE_CHECKING:
    from tfmatrix.history import History

app = typer.Typer(help="List, compare, merge and prune past runs.")


def open_history(*, create: bool = False) -> "History":
    from tfmatrix.history import History
    from tfmatrix.matrix.discovery import history_root

    return History(history_root(Path.cwd()), create=create)


def _print_json(**fields: object) -> None:
    print_json(fields)


@app.callback(invoke_without_command=True)
def list_runs(
    context: typer.Context,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many runs to list.")] = 15,
    as_json: Json = False,
) -> None:
    from tfmatrix.errors import Fatal
    from tfmatrix.history import runs
    from tfmatrix.render import history as terminal

    if context.invoked_subcommand:
        if as_json:
            raise Fatal("--json stands before the command.", "Put it last, as in `history flaky --json`.")
        return
    with open_history() as history:
        known = runs.all_runs(history.database)
        tallies = [(run, runs.tally(history.database, run)) for run in reversed(known[-limit:])]
    if as_json:
        _print_json(runs=[{**run.to_json(), "counts": counts} for run, counts in tallies])
    else:
        terminal.show_runs(tallies, len(known))


@app.command()
def show(
    run: Annotated[int | None, typer.Argument(help="By default, the latest run of the matrix.")] = None,
    grid: Annotated[bool, typer.Option("--grid", help="Print the whole grid too, and every change.")] = False,
    as_json: Json = False,
) -> None:
    """What was new in a run."""
    from tfmatrix.history import snapshot
    from tfmatrix.render import history as terminal
    from tfmatrix.render.report.data import report_document

    with open_history() as history:
        taken = snapshot.take(history.database, run)
    if as_json:
        _print_json(**report_document(taken))
    else:
        terminal.show_snapshot(taken, grid=grid)


@app.command()
def cell(
    name: Annotated[str, typer.Argument(metavar="CELL", help="A cell's id, or a piece that only it has.")],
    as_json: Json = False,
) -> None:
    """One cell through time: when it changed, and what else changed then."""
    from tfmatrix.history import timeline
    from tfmatrix.render import history as terminal

    with open_history() as history:
        found = timeline.find_cell(history.cell_ids(), name)
        spans = timeline.spans(history.database, found)
    if as_json:
        _print_json(cell=found, spans=[span.to_json() for span in spans])
    else:
        terminal.show_timeline(found, spans)


@app.command()
def flaky(as_json: Json = False) -> None:
    """Cells that gave different results for the same inputs."""
    from tfmatrix.history import timeline
    from tfmatrix.render import history as terminal

    with open_history() as history:
        flakes = timeline.flaky(history.database)
    if as_json:
        _print_json(flaky=[vars(flake) for flake in flakes])
    else:
        terminal.show_flakes(flakes)


@app.command()
def compare(first: int, second: int, as_json: Json = False) -> None:
    """What differs between two runs, named by their numbers."""
    from tfmatrix.history import changes, runs
    from tfmatrix.render import history as terminal

    with open_history() as history:
        known = runs.all_runs(history.database)
        before, after = runs.find_run(known, first), runs.find_run(known, second)
        found = changes.compare(history.database, before, after)
    if as_json:
        _print_json(first=before.to_json(), second=after.to_json(), changes=[vars(c) for c in found])
    else:
        terminal.show_comparison(before, after, found)


@app.command()
def merge(
    paths: Annotated[list[Path], typer.Argument(help="History files, or folders to search for *.db.")],
    shards: Annotated[
        int | None,
        typer.Option(min=1, help="Run TFMATRIX_RUN_ID had this many shards: record it even if none came."),
    ] = None,
) -> None:
    """Add the runs of other histories to this project's. Doing it twice changes nothing."""
    from tfmatrix.errors import Fatal
    from tfmatrix.history import merge as merging
    from tfmatrix.history import runs
    from tfmatrix.history.recording import RUN_ID_VARIABLE
    from tfmatrix.text import counted, printable

    label = os.environ.get(RUN_ID_VARIABLE, "")
    if shards and not label:
        raise Fatal(f"--shards needs {RUN_ID_VARIABLE}.", "Set it to the value that the shards ran with.")
    files = []
    for path in paths:
        files += sorted(path.rglob("*.db")) if path.is_dir() else [path]
    if not files and not shards:
        raise Fatal("There is no *.db file in those folders.", "Name a project's .tfmatrix/history.db.")
    refusals = []
    with open_history(create=True) as history:
        for file in files:
            try:
                say(f"{file}: {counted(merging.merge(history.database, file), 'new result')}")
            except Fatal as refusal:  # one bad shard must not keep the others out of the report
                refusals.append(refusal)
        if shards:
            merging.expect_shards(history.database, label, "run", shards)
        for run in runs.all_runs(history.database)[-1:]:
            if run.gaps:
                say(run.warning, "yellow")
    if refusals:
        raise Fatal(printable("\n".join(map(str, refusals))), status=max(r.status for r in refusals))


@app.command()
def prune(
    keep: Annotated[int | None, typer.Option(min=0, help="Keep this many of the newest runs.")] = None,
    days: Annotated[int | None, typer.Option(min=1, help="Keep the runs of this many days.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete old runs. With both limits, a run stays if either keeps it."""
    from tfmatrix.errors import Fatal
    from tfmatrix.history import prune as pruning
    from tfmatrix.history import runs
    from tfmatrix.text import counted

    if keep is None and days is None:
        raise Fatal("Nothing says which runs to keep.", "Give --keep N, --days N or both.")
    with open_history() as history:
        known = runs.all_runs(history.database)
        old = pruning.expired(known, keep, days)
        if not dry_run:
            pruning.forget(history.database, old)
    say(f"{'Would delete' if dry_run else 'Deleted'} {len(old):,} of {counted(len(known), 'run')}.")


def report(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path("report"),
    run: Annotated[
        int | None, typer.Option(help="A run's number. By default, the latest run of the matrix.")
    ] = None,
) -> None:
    """Write the compatibility report: a web page, Markdown, JUnit XML, JSON and a badge."""
    from tfmatrix.history import runs
    from tfmatrix.render import news
    from tfmatrix.render.report import write_report

    with open_history() as history:
        snapshot = write_report(history, out, run)
        newest = runs.all_runs(history.database)[-1]
    say(f"Run {snapshot.run.number}: {news.headline(snapshot)}")
    for line in news.alarms(snapshot) + news.notes(snapshot):
        say(line)
    if run is None and newest != snapshot.run and newest.kind == "probe":
        say(f"For the newer `{newest.command}` run, add --run {newest.number}.")
    say(f"Wrote {out / 'index.html'}")
