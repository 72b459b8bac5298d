"""`tfmatrix init`, `new`, `record` and `json-schema`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfmatrix.arguments import FolderArguments, VersionArguments
from tfmatrix.cli import options
from tfmatrix.errors import Fatal
from tfmatrix.render.console import print_json, say, warn, write

if TYPE_CHECKING:
    from tfmatrix.authoring.record import Recorded

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, here.")] = None,
    ci: Annotated[
        bool,
        typer.Option(
            "--ci", help="Add a GitHub Actions workflow: nightly for cases, on pull requests for a module."
        ),
    ] = False,
) -> None:
    """Start a project, with a working example."""
    import os
    import shlex

    from tfmatrix.authoring.init import holds_only_modules, project_folder, start_project

    root = project_folder(folder, ci=ci)
    for path, written in start_project(root, ci=ci):
        say(f"{'wrote' if written else 'kept ':<6}{os.path.relpath(path)}")
    say("\nNext:", "bold")
    if folder and folder.resolve() != Path.cwd():
        say(f"  cd {shlex.quote(str(folder))}")
    if ci and holds_only_modules(root):
        say("  tfmatrix check --quick    # what each pull request will run")
    else:
        say("  tfmatrix run                                # run the cases")
        say("  tfmatrix new NAME DIR --issue URL           # turn a bug report into one")
    if ci:
        say("\nTell the workflow where to install tfmatrix from: set the repository variable")
        say("TFMATRIX_INSTALL to a git URL or a wheel, or commit a requirements-tfmatrix.txt.")
        if not (root / ".git").exists() and any((top / ".git").exists() for top in root.resolve().parents):
            warn(
                "GitHub reads workflows only at the top of a repository. Move it there, and adjust its paths."
            )


@app.command()
@options.with_shared_flags
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The case's folder, under cases/.")],
    path: Annotated[Path | None, typer.Argument(metavar="DIR", help="The reproduction to copy.")] = None,
    source: Annotated[Path | None, typer.Option("--from", hidden=True)] = None,
    issue: Annotated[str | None, typer.Option(metavar="URL", help="The bug report.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The bug, in a line.")] = None,
    bad: options.Bad = None,
    *,
    given: FolderArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Make a case from a folder, and record what it does."""
    from tfmatrix.files import shown

    if not (folder := path or source) or (path and source):
        raise Fatal("Name one folder to make the case from.", "Write it like `tfmatrix new my-bug repro/`.")
    harness = options.harness(None, running)
    with _json_of_refusal(as_json):
        recorded = harness.new(name, folder, title=title, issue=issue, bad=bad, **given)
    made = shown(recorded.file.path)
    _show([recorded], [f"Made {made}. Review its rules, then: tfmatrix run {Path(made).parent}"], as_json)


@app.command()
@options.with_shared_flags
def record(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or a folder of cases.")],
    bad: options.Bad = None,
    *,
    given: VersionArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Run a case, and write what it does into its rules."""
    from tfmatrix.files import shown

    harness = options.harness(path if path.exists() else None, running)
    with _json_of_refusal(as_json):
        done = harness.record(path, bad=bad, **given)
    names = [(shown(recorded.file.path), recorded.written) for recorded in done]
    _show(
        done,
        [f"Wrote {name}." if written else f"{name} already says so." for name, written in names],
        as_json,
    )


@app.command("json-schema")
def json_schema(kind: Annotated[str, typer.Argument(metavar="case|matrix")]) -> None:
    """Print the JSON Schema of case.yaml or matrix.yaml."""
    from tfmatrix.spec.models import schema_text

    write(schema_text(kind), end="")


@contextmanager
def _json_of_refusal(as_json: bool) -> Iterator[None]:
    from tfmatrix.authoring.record import NotRecorded
    from tfmatrix.model.results import document

    try:
        yield
    except NotRecorded as error:
        if as_json:
            print_json(document(error.results, written=[]))
        raise


def _show(done: list["Recorded"], endings: list[str], as_json: bool) -> None:
    from tfmatrix.files import shown
    from tfmatrix.model.results import document
    from tfmatrix.render.recorded import show_remarks, show_rules

    for recorded, ending in zip(done, endings, strict=True):
        if not as_json:
            show_rules(recorded)
        show_remarks(recorded, ending, warn if as_json else say)
    if as_json:
        written = [shown(recorded.file.path) for recorded in done if recorded.written]
        print_json(document((result for recorded in done for result in recorded.results), written=written))
