"""`tfmatrix check`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, warn


def check(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="A module, with its examples; or several folders, without."),
    ] = None,
    no_examples: Annotated[bool, typer.Option("--no-examples", help="Leave the examples out.")] = False,
    variables: options.Variables = None,
    var_file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Variable values. Each file is a set of inputs.")
    ] = None,
    fixtures: options.Fixtures = None,
    stubs: options.Stubs = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Find where a module really works, and whether what it declares is true."""
    from tfmatrix.render.check_summary import show_check

    started = time.monotonic()
    report = options.harness(None, runtime, jobs, direct).check(
        folders,
        examples=not no_examples,
        terraform=terraform,
        opentofu=opentofu,
        providers=provider,
        vars=variables,
        var_files=var_file,
        files=fixtures,
        stubs=stubs,
    )
    for reason in report.silent_sources:
        warn(f"Versions may be missing: {reason}", "yellow")
    if as_json:
        print_json(report.to_json())
    else:
        show_check(report, time.monotonic() - started)
    raise typer.Exit(report.status)
