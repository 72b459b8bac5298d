"""`tfmatrix report`: the compatibility report, from history."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.render.console import say


def report(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path("report"),
    run: Annotated[
        int | None, typer.Option(help="A run's number. By default, the latest run of the matrix.")
    ] = None,
) -> None:
    """Write the compatibility report: a web page, Markdown, JUnit XML, JSON and a badge."""
    from tfmatrix.cli.history import open_history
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
