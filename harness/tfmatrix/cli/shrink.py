"""`tfmatrix shrink`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.arguments import FolderArguments
from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say

_INTERRUPTED = 130


@options.with_shared_flags
def shrink(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or any folder of .tf files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, for the result.")],
    before: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="TOOLCHAIN", help="Keep a difference. Like terraform=1.5.7,aws=5.100.0."
        ),
    ] = None,
    after: Annotated[
        str | None, typer.Option("--to", metavar="TOOLCHAIN", help="What it leaves out stays as in --from.")
    ] = None,
    match: Annotated[
        str, typer.Option(metavar="TEXT", help="Of several errors or differences, the one with this text.")
    ] = "",
    keep: Annotated[str, typer.Option(hidden=True)] = "",
    show_values: options.ShowValues = False,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=1, help="Stop then, with the best result so far.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the only one, or `broken`.")
    ] = None,
    *,
    given: FolderArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Cut a failing configuration down to a few lines that can be published.

    Name the one toolchain on which it fails, or with --from and --to the two that differ.
    """
    from tfmatrix.render.shrink import bug_report, summary
    from tfmatrix.shrink.publishing import Stop

    harness = options.harness(path if path.exists() else None, running)
    found = harness.shrink(
        path,
        out,
        before=before,
        after=after,
        variant=variant,
        match=match or keep,
        show_values=show_values,
        time_limit=time_limit,
        **given,
    )
    report = "\n".join(bug_report(found))
    if as_json:
        print_json(found.to_json() | {"markdown": report})
    else:
        say("\n".join(summary(found)))
        if report:
            say("\nFor the bug report:\n", "bold")
            say(report)
    raise typer.Exit(_INTERRUPTED if found.stop == Stop.INTERRUPT else found.status)
