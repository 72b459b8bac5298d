"""`tfmatrix diff`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json


def diff(
    before: Annotated[
        str, typer.Option("--from", metavar="TOOLCHAIN", help="Like terraform=1.5.7,aws=5.100.0.")
    ],
    after: Annotated[
        str, typer.Option("--to", metavar="TOOLCHAIN", help="What it leaves out stays as in --from.")
    ],
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A root module.")] = Path(),
    state: options.State = None,
    variables: options.Variables = None,
    var_files: options.VarFiles = None,
    fixtures: options.Fixtures = None,
    stubs: options.Stubs = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Show what a plan does differently after an upgrade."""
    from tfmatrix.render.diff_summary import show_comparison

    found = options.harness(None, runtime, jobs, direct).diff(
        path,
        before=before,
        after=after,
        state=state,
        vars=variables,
        var_files=var_files,
        files=fixtures,
        stubs=stubs,
    )
    if as_json:
        print_json(found.to_json())
    else:
        show_comparison(found)
    raise typer.Exit(found.status)
