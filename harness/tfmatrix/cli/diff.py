"""`tfmatrix diff`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json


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
    state: options.State = None,
    variables: options.Variables = None,
    var_files: options.VarFiles = None,
    env: options.Env = None,
    fixtures: options.Fixtures = None,
    stubs: options.Stubs = None,
    root: options.Root = None,
    show_values: options.ShowValues = False,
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
        show_values=show_values,
        root=root,
        env=env,
        files=fixtures,
        stubs=stubs,
    )
    if as_json:
        print_json(found.to_json())
    else:
        show_comparison(found)
    raise typer.Exit(found.status)
