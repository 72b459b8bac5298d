"""`tfmatrix check` and `diff`: the commands for a module of your own."""

import os
import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tfmatrix.arguments import InputArguments, ModuleArguments
from tfmatrix.cli import options
from tfmatrix.errors import Fatal
from tfmatrix.render.console import print_json, say, warn

_PATHS = "A folder, with every module and example in it; several folders alone; or changed files."


@options.with_shared_flags
def check(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...", help=_PATHS)] = None,
    quick: Annotated[
        bool | None, Option("--quick/--full", help="Run only each declared floor and the newest release.")
    ] = None,
    require: Annotated[
        str | None,
        Option(metavar="validate|plan|test", help="How far each module must get; by default plan."),
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Write the measured range into a false constraint.")] = False,
    alone: Annotated[bool, Option("--alone", help="Leave out every folder below this one.")] = False,
    examples: Annotated[bool | None, Option("--examples/--no-examples", help="Check examples too.")] = None,
    tests: Annotated[bool | None, Option("--tests/--no-tests", help="Run test files too.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Use no result of an earlier check.")] = False,
    show_values: options.ShowValues = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write the verdicts as JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write the verdicts as Markdown.")] = None,
    *,
    given: ModuleArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Find where a module really works, and whether what it declares is true."""
    from tfmatrix.render import check_documents
    from tfmatrix.render.check_summary import show_check

    started = time.monotonic()
    report = options.harness(None, running).check(
        paths,
        require=require,
        quick=quick,
        examples=examples,
        tests=tests,
        alone=alone,
        fix=fix,
        fresh=fresh,
        show_values=show_values,
        **given,
    )
    for reason in report.silent_sources:
        warn(f"Versions may be missing: {reason}", "yellow")
    if as_json:
        print_json(report.to_json())
    else:
        show_check(report, time.monotonic() - started)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for line in check_documents.annotations(report):
            (warn if as_json else say)(line)
    for path, text_of in ((junit, check_documents.junit), (markdown, check_documents.markdown)):
        if path:
            _write(path, text_of(report))
    raise typer.Exit(report.status)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise Fatal(f"{path}: {error.strerror}.", "Name a file that can be written.") from error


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
