"""`tfmatrix lock`, `fetch`, `cache` and `doctor`: the store and the machine."""

from typing import Annotated

import typer

from tfmatrix.arguments import VersionArguments
from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say, size, warn
from tfmatrix.text import counted


def lock(
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Move every pin to what the sources have now.")
    ] = False,
    platform: options.Platform = None,
    as_json: options.Json = False,
) -> None:
    """Pin every selector and build in matrix.lock."""
    report = options.harness(None).lock(upgrade=upgrade, platform=platform)
    if as_json:
        print_json(report.to_json())
    else:
        say("\n".join(report.changes) or "matrix.lock is up to date.")
    for line in [*report.notices, *(f"Not pinned: {reason}" for reason in report.reasons)]:
        warn(line, "yellow")
    raise typer.Exit(report.status)


@options.with_shared_flags
def fetch(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    platform: options.Platform = None,
    *,
    given: VersionArguments,
    as_json: options.Json = False,
) -> None:
    """Download all that the cells need, so that they can run without a network."""
    report = options.harness(paths[0] if paths else None).fetch(
        paths, keywords=keywords, platform=platform, **given
    )
    if as_json:
        print_json(report.to_json())
    else:
        say(f"The store at {report.store} holds {counted(len(report.builds), 'build')} for these cells.")
    for line in [*report.notices, *(f"Not fetched: {problem}" for problem in report.problems)]:
        warn(line, "yellow")
    if report.excess:
        warn(
            f"The store is {size(report.excess)} past its budget, so a later run may drop some of these. "
            "Raise TFMATRIX_CACHE_LIMIT to keep them all.",
            "yellow",
        )
    raise typer.Exit(report.status)


def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove what this project's lock does not pin.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove every download.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Hash every build, and remove the damaged.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what the store holds, or prune it."""
    report = options.harness(None).cache(prune=prune, clear=clear, verify=verify)
    for entry in report.damaged:
        warn(f"Removed {entry.name} {entry.version}, which was damaged.", "yellow")
    if as_json:
        print_json(report.to_json())
        return
    for entry in report.builds:
        title = f"{entry.name} {entry.version}"
        say(f"{title:<40}{entry.platform:<14}{entry.source:<12}{size(entry.size):>8}")
    held = f"{counted(len(report.builds), 'build')}, {size(report.size)} in {report.store}"
    freed = f"; freed {size(report.freed)}" if clear or prune else ""
    say(f"{held}; the budget is {size(report.budget)}{freed}", "bold")


def doctor(as_json: options.Json = False) -> None:
    """Try each runtime with a real cell, and each source with a real download."""
    from tfmatrix.render.doctor import print_doctor

    report = options.harness(None, {"runtime": "auto"}).doctor()
    if as_json:
        print_json(report.to_json())
    else:
        print_doctor(report)
    raise typer.Exit(report.status)
