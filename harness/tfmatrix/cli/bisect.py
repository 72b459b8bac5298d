"""`tfmatrix bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.arguments import FolderArguments
from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say


@options.with_shared_flags
def bisect(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or any folder of .tf files.")],
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the only one, or `broken`.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Try every release in the range.")] = False,
    *,
    given: FolderArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Find every release at which behaviour changes.

    Give one engine or provider as a range, and the rest as one version each.
    """
    from tfmatrix.render.bisect import BisectText

    harness = options.harness(path if path.exists() else None, running)
    found = harness.bisect(path, variant=variant, everything=everything, **given)
    text = BisectText(found)
    if as_json:
        print_json(found.to_json() | {"markdown": "\n".join(text.markdown())})
    else:
        say("\n".join(text.terminal()))
        say("\nFor the bug report:\n", "bold")
        say("\n".join(text.markdown()))
    raise typer.Exit(found.status)
