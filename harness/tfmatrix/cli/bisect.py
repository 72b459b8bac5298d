"""`tfmatrix bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say


def _seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value <= 86_400:
        raise typer.BadParameter("give more than 0 seconds, and at most a day.")
    return value


Prior = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE,...",
        help="Apply first with these, as in terraform=1.5.7,random=3.1.0,dir=before. Repeatable.",
    ),
]
Timeout = Annotated[float | None, typer.Option(metavar="SECONDS", callback=_seconds, help="For each step.")]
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
    prior: Prior = None,
    timeout: Timeout = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Find every release at which behaviour changes."""
    import shlex
    from dataclasses import replace

    from tfmatrix.cli.running import Running
    from tfmatrix.errors import Fatal
    from tfmatrix.execution.settings import Settings
    from tfmatrix.explore.bisect import Search
    from tfmatrix.explore.bisect_line import line_of, moving_package, variant_at
    from tfmatrix.matrix.cells import Cell
    from tfmatrix.matrix.discovery import find_root
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.versions import Version
    from tfmatrix.render.bisect import Findings

    flags = VersionLists.from_flags(terraform, opentofu, provider)
    moving_package(flags)
    if not path.exists():
        raise Fatal(f"{path} does not exist.", "Name a case, or a folder of .tf files.")
    with Running("bisect", find_root(path) or path, Settings(runtime, jobs, direct)) as running:
        line = line_of(variant_at(running.project, path, variant, flags, prior or []), flags)
        words = ["tfmatrix", "bisect", str(path), *line.flags()]
        words += [word for flag in prior or [] for word in ("--prior", flag)]
        words += ["--timeout", f"{timeout:g}"] if timeout else []
        command = shlex.join(words + ["--all"] * everything + ["--direct"] * direct)

        def cell_of(version: Version) -> Cell | None:
            if cell := line.cell(version):
                inputs = replace(cell.inputs, timeout=timeout or cell.inputs.timeout)
                return replace(cell, inputs=inputs, repeat=command)
            return None

        search = Search(line.releases, cell_of, running.run)
        search.search(everything=everything)
        status = 0 if search.conclusive else 3
        running.finish(status)
    findings = Findings(line, search, command)
    if as_json:
        print_json(findings.json())
    else:
        say("\n".join(findings.terminal()))
        say("\nFor the bug report:\n", "bold")
        say("\n".join(findings.markdown()))
    raise typer.Exit(status)
