"""`tfmatrix diff`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.arguments import InputArguments
from tfmatrix.cli import options
from tfmatrix.render.console import print_json


@options.with_shared_flags
def diff(
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A root module.")] = Path(),
    before: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="SIDE",
            help="Versions and a git revision, like rev=main,aws=5.100.0. By default, as locked.",
        ),
    ] = "",
    after: Annotated[
        str, typer.Option("--to", metavar="SIDE", help="Versions that it leaves out stay as in --from.")
    ] = "",
    show_values: options.ShowValues = False,
    *,
    given: InputArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Show what a plan does differently after an upgrade."""
    from tfmatrix.render.diff_summary import show_comparison

    found = options.harness(None, running).diff(
        path, before=before, after=after, show_values=show_values, **given
    )
    if as_json:
        print_json(found.to_json())
    else:
        show_comparison(found)
    raise typer.Exit(found.status)
