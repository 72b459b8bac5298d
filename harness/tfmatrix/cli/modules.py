"""`tfmatrix check` and `tfmatrix diff`: they take a module as it is checked out."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options

app = typer.Typer()

_Variables = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="A variable's value. Repeatable.")
]
_Fixtures = Annotated[
    list[str] | None,
    typer.Option("--file", metavar="DEST=SRC", help="Put the file SRC at DEST, under ~/ or the module."),
]
_Stubs = Annotated[
    Path | None, typer.Option(metavar="FILE", help="YAML answers for data sources that need a cloud.")
]


@app.command()
def check(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="A module, with its examples; or several folders, without."),
    ] = None,
    no_examples: Annotated[bool, typer.Option("--no-examples", help="Leave the examples out.")] = False,
    variables: _Variables = None,
    var_file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Variable values. Each file is a set of inputs.")
    ] = None,
    fixtures: _Fixtures = None,
    stubs: _Stubs = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Find where a module really works, and whether what it declares is true."""
    from tfmatrix.cli.check_running import run_check
    from tfmatrix.execution.settings import Settings
    from tfmatrix.explore.check.inputs import InputFlags
    from tfmatrix.matrix.toolchains import VersionLists

    paths = folders or [Path()]
    given = InputFlags(variables or (), var_file or (), fixtures or (), stubs)
    flags = VersionLists.from_flags(terraform, opentofu, provider)
    settings, examples = Settings(runtime, jobs, direct), len(paths) == 1 and not no_examples
    raise typer.Exit(run_check(paths, given, flags, settings, examples=examples, as_json=as_json))


@app.command()
def diff(
    before: Annotated[
        str, typer.Option("--from", metavar="TOOLCHAIN", help="Like terraform=1.5.7,aws=5.100.0.")
    ],
    after: Annotated[
        str, typer.Option("--to", metavar="TOOLCHAIN", help="What it leaves out stays as in --from.")
    ],
    path: Annotated[Path, typer.Argument(metavar="[PATH]", help="A root module.")] = Path(),
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Plan against a copy of this state, without refreshing."),
    ] = None,
    variables: _Variables = None,
    var_file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Variable values. A later file wins.")
    ] = None,
    fixtures: _Fixtures = None,
    stubs: _Stubs = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Show what a plan does differently after an upgrade."""
    from tfmatrix.cli.check_running import run_diff
    from tfmatrix.execution.settings import Settings
    from tfmatrix.explore.check.inputs import InputFlags
    from tfmatrix.explore.diff.sides import parse_side

    given = InputFlags(variables or (), var_file or (), fixtures or (), stubs)
    sides = parse_side("--from", before), parse_side("--to", after)
    raise typer.Exit(run_diff(path, given, sides, state, Settings(runtime, jobs, direct), as_json=as_json))
