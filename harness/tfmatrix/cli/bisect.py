"""`tfmatrix bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say

_Engine = Annotated[
    list[str] | None, typer.Option(metavar="RANGE", help="The releases to search, or one version to hold.")
]


def bisect(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or any folder of .tf files.")],
    terraform: _Engine = None,
    opentofu: Annotated[
        list[str] | None, typer.Option("--opentofu", "--tofu", metavar="RANGE", help="Likewise.")
    ] = None,
    provider: Annotated[
        list[str] | None, typer.Option(metavar="NAME=RANGE", help="Likewise. Repeatable.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the only one, or `broken`.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Try every release in the range.")] = False,
    steps: options.Steps = None,
    variables: options.Variables = None,
    var_files: options.VarFiles = None,
    env: options.Env = None,
    fixtures: options.Fixtures = None,
    stubs: options.Stubs = None,
    state: options.State = None,
    cloud: options.Cloud = None,
    prior: options.Prior = None,
    root: options.Root = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Find every release at which behaviour changes."""
    from tfmatrix.render.bisect import BisectText

    harness = options.harness(path if path.exists() else None, runtime, jobs, direct)
    found = harness.bisect(
        path,
        variant=variant,
        everything=everything,
        terraform=terraform,
        opentofu=opentofu,
        providers=provider,
        steps=steps,
        vars=variables,
        var_files=var_files,
        env=env,
        files=fixtures,
        stubs=stubs,
        state=state,
        cloud=cloud,
        prior=prior,
        root=root,
        timeout=timeout,
    )
    text = BisectText(found)
    if as_json:
        print_json(found.to_json() | {"markdown": "\n".join(text.markdown())})
    else:
        say("\n".join(text.terminal()))
        say("\nFor the bug report:\n", "bold")
        say("\n".join(text.markdown()))
    raise typer.Exit(found.status)
