"""`tfmatrix shrink`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say

_INTERRUPTED = 130


def shrink(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or any folder of .tf files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, for the result.")],
    terraform: Annotated[
        list[str] | None, typer.Option(metavar="VERSION", help="Keep the failure on this release.")
    ] = None,
    opentofu: Annotated[
        list[str] | None, typer.Option("--opentofu", "--tofu", metavar="VERSION", help="Likewise.")
    ] = None,
    provider: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VERSION", help="With this provider. Repeatable.")
    ] = None,
    before: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="TOOLCHAIN", help="Keep a difference. Like terraform=1.5.7,aws=5.100.0."
        ),
    ] = None,
    after: Annotated[
        str | None, typer.Option("--to", metavar="TOOLCHAIN", help="What it leaves out stays as in --from.")
    ] = None,
    keep: Annotated[
        str, typer.Option(metavar="TEXT", help="Of several errors or differences, the one with this text.")
    ] = "",
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=1, help="Stop then, with the best result so far.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the only one, or `broken`.")
    ] = None,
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
    """Cut a failing configuration down to a few lines that can be published."""
    from tfmatrix.render.shrink import bug_report, summary
    from tfmatrix.shrink.publishing import Stop

    harness = options.harness(path if path.exists() else None, runtime, jobs, direct)
    found = harness.shrink(
        path,
        out,
        before=before,
        after=after,
        variant=variant,
        keep=keep,
        time_limit=time_limit,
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
    report = "\n".join(bug_report(found))
    if as_json:
        print_json(found.to_json() | {"markdown": report})
    else:
        say("\n".join(summary(found)))
        if report:
            say("\nFor the bug report:\n", "bold")
            say(report)
    raise typer.Exit(_INTERRUPTED if found.stop == Stop.INTERRUPT else found.status)
