"""`tfmatrix init`, `new`, `record` and `json-schema`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.cli.bisect import Prior, Timeout, bisect
from tfmatrix.render.console import print_json, say, warn

if TYPE_CHECKING:
    from tfmatrix.authoring.record import Recorded
    from tfmatrix.cli.running import Running
    from tfmatrix.execution.settings import Settings

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, here.")] = None,
    ci: Annotated[bool, typer.Option("--ci", help="Add a nightly GitHub Actions workflow.")] = False,
) -> None:
    """Start a project, with a working example."""
    import os
    import shlex

    from tfmatrix.authoring.init import project_folder, start_project

    root = project_folder(folder, ci=ci)
    for path, written in start_project(root, ci=ci):
        say(f"{'wrote' if written else 'kept ':<6}{os.path.relpath(path)}")
    say("\nNext:", "bold")
    if folder and folder.resolve() != Path.cwd():
        say(f"  cd {shlex.quote(str(folder))}")
    say("  tfmatrix run                                # run the cases")
    say("  tfmatrix new NAME --from DIR --issue URL    # turn a bug report into one")
    if ci:
        say("\nTell the workflow where to install tfmatrix from: set the repository variable")
        say("TFMATRIX_INSTALL to a git URL or a wheel, or commit a requirements-tfmatrix.txt.")
        if not (root / ".git").exists() and any((top / ".git").exists() for top in root.resolve().parents):
            warn(
                "GitHub reads workflows only at the top of a repository. Move it there, and adjust its paths."
            )


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The case's folder, under cases/.")],
    source: Annotated[Path, typer.Option("--from", metavar="DIR", help="The reproduction to copy.")],
    issue: Annotated[str | None, typer.Option(metavar="URL", help="The bug report.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The bug, in a line.")] = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    prior: Prior = None,
    timeout: Timeout = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Make a case from a folder, and record what it does."""
    from tfmatrix.authoring.new import Request, new_case
    from tfmatrix.execution.settings import Settings
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.results import document
    from tfmatrix.spec.yaml_file import shown

    lists = VersionLists.from_flags(terraform, opentofu, provider)
    request = Request(name, source, title, issue, lists, prior or [], timeout)
    with _recording("new", Project.root_of([]), Settings(runtime, jobs, direct), as_json) as running:
        recorded = new_case(running.project, request, running.run)
        running.project.add_pins()
    path = shown(recorded.file.path)
    _tell(recorded, f"Made {path}. Review its rules, then: tfmatrix run {Path(path).parent}", as_json)
    if as_json:
        print_json(document(recorded.results, written=[path]))


@app.command()
def record(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A case, or a folder of cases.")],
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
    as_json: options.Json = False,
) -> None:
    """Run a case, and write what it does into its rules."""
    from tfmatrix.authoring.case_text import save
    from tfmatrix.authoring.record import record as record_case
    from tfmatrix.execution.settings import Settings
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.results import document
    from tfmatrix.spec.yaml_file import shown

    flags = VersionLists.from_flags(terraform, opentofu, provider)
    results, written = [], []
    with _recording("record", Project.root_of([path]), Settings(runtime, jobs, direct), as_json) as running:
        project = running.project
        for case in [project.case(file, flags, judged=False) for file in project.case_paths([path])]:
            recorded, name = record_case(case, running.run), shown(case.file.path)
            results += recorded.results
            if changed := recorded.file.text != case.file.text:
                save(case.file, recorded.file.text)
                written.append(name)
            _tell(recorded, f"Wrote {name}." if changed else f"{name} already says so.", as_json)
        if not flags:
            project.add_pins()
    if as_json:
        print_json(document(results, written=written))


app.command()(bisect)


@app.command("json-schema")
def json_schema(kind: Annotated[str, typer.Argument(metavar="case|matrix")]) -> None:
    """Print the JSON Schema of case.yaml or matrix.yaml."""
    from tfmatrix.spec.json_schema import schema_text

    print(schema_text(kind), end="")


@contextmanager
def _recording(command: str, root: Path, settings: "Settings", as_json: bool) -> Iterator["Running"]:
    from tfmatrix.authoring.record import NotRecorded
    from tfmatrix.cli.running import Running
    from tfmatrix.errors import Fatal
    from tfmatrix.model.results import document

    with Running(command, root, settings) as running:
        try:
            yield running
        except Fatal as error:
            running.finish(error.status)
            if as_json and isinstance(error, NotRecorded):
                print_json(document(error.results, written=[]))
            raise
        running.finish(0)


def _tell(recorded: "Recorded", ending: str, as_json: bool) -> None:
    from tfmatrix.authoring.case_text import rule_lines
    from tfmatrix.render.summary import show_grid
    from tfmatrix.text import counted

    if not as_json:
        show_grid(recorded.results)
        for variant, rules in recorded.rules.items():
            heading = f"# {variant}\n" if len(recorded.rules) > 1 else ""
            say(
                "\n" + heading + ("\n".join(rule_lines(rules)) if rules else "No rule: it passes everywhere.")
            )
        say()
    tell = warn if as_json else say
    for outcome in ("skipped", "unavailable"):
        if reasons := [result.reason for result in recorded.results if result.outcome == outcome]:
            others = len(set(reasons)) - 1
            more = f" (and {counted(others, 'other reason')})" if others else ""
            tell(f"{counted(len(reasons), 'cell')} {outcome}, not recorded: {reasons[0]}{more}")
    if count := sum(result.schema_only and result.ran for result in recorded.results):
        tell(f"{counted(count, 'cell')} ran on a recorded schema, without the provider's own logic.")
    for remark in recorded.remarks:
        tell(remark)
    tell(ending, "bold")
