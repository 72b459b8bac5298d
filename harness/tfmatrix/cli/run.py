"""`tfmatrix run`, `list` and `show`."""

import textwrap
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.arguments import VersionArguments
from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say, warn
from tfmatrix.text import counted


@options.with_shared_flags
def run(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    cell: options.CellIds = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="No build is optional, and no schema stands in.")
    ] = False,
    changed: Annotated[
        bool,
        typer.Option("--changed", help="Leave out cells that were last as expected with the same inputs."),
    ] = False,
    shard: options.Shard = None,
    keep: Annotated[bool, typer.Option("--keep", help="Copy each cell's files to .tfmatrix/kept.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report there too.")] = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="Print the whole grid and every surprise, however long.")
    ] = False,
    *,
    given: VersionArguments,
    running: options.Running,
    as_json: options.Json = False,
) -> None:
    """Run cases across versions, and judge each cell."""
    from tfmatrix.matrix.project import Project
    from tfmatrix.render.summary import show_results

    if report:
        from tfmatrix.render.report import check_folder

        check_folder(report)
    started, tell = time.monotonic(), warn if as_json else say
    with options.harness(Project.root_of(paths or []), running, strict=strict, keep=keep) as harness:
        ran = harness.run(paths, keywords=keywords, ids=cell, shard=shard, changed=changed, **given)
        if as_json:
            print_json(ran.to_json())
        elif ran.results:
            show_results(ran.results, time.monotonic() - started, full=grid)
        if ran.left_out is not None:
            tell(f"Left out {counted(ran.left_out, 'unchanged cell')}.")
        elif not ran.results:
            tell("This shard has no cells.")
        if report:
            from tfmatrix.render.report import write_report

            write_report(harness.history, report)
            tell(f"The report is {report / 'index.html'}")
    raise typer.Exit(ran.status)


@options.with_shared_flags
def list_cells(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    shard: options.Shard = None,
    *,
    given: VersionArguments,
    as_json: options.Json = False,
) -> None:
    """List the cells and what each expects, without running any."""
    from tfmatrix.matrix.project import Project
    from tfmatrix.model.results import BuildInfo

    harness = options.harness(Project.root_of(paths or []))
    cells = harness.cells(paths, keywords=keywords, shard=shard, **given)
    rows = []
    for cell in cells:
        engine, *providers = (asdict(BuildInfo.of(build)) for build in cell.main.toolchain.builds)
        names = {"id": cell.id, "case": cell.case.name, "variant": cell.variant}
        expected = cell.rule.in_words() if cell.rule else ""
        rows.append({**names, "engine": engine, "providers": providers, "expected": expected})
        if not as_json:
            marks = {
                "schema-only" if b.schema else "unavailable" for b in cell.main.toolchain.builds if b.missing
            }
            say(f"{cell.id}  {expected.partition(';')[0]}" + (f" ({max(marks)})" if marks else ""))
    if as_json:
        print_json({"cells": rows})


def show(
    cell: Annotated[str, typer.Argument(help="A cell's id, or a piece that only it has.")],
    as_json: options.Json = False,
) -> None:
    """Show a cell's latest commands and what they said."""
    import json

    from tfmatrix.errors import Fatal
    from tfmatrix.history import History
    from tfmatrix.history.timeline import find_cell
    from tfmatrix.matrix.discovery import history_root
    from tfmatrix.model.results import document
    from tfmatrix.render.explain import explanation, headline

    with History(history_root(Path.cwd()), create=False) as history:
        result = history.latest(find_cell(history.cell_ids(), cell))
    if result is None:
        raise Fatal(f"{cell} has no result yet.", "Run it first.")
    if as_json:
        print_json(document([result]))
        return
    say(headline(result), "bold")
    say(explanation(result, with_diagnostics=False))
    for number, build in enumerate((result.engine, *result.providers)):
        origin = (
            f"from {build.source}, SHA-256 {build.sha256}" if build.sha256 else build.mode.replace("real", "")
        )
        say(f"  {'' if number else 'builds':<10}{build.name} {build.version or ''} {origin}")
    say(f"  {'runtime':<10}{result.runtime}, {result.seconds:.2f} s\n")
    for log in result.commands:
        say(f"$ {log.command}", "bold")
        say(
            textwrap.indent(
                f"{log.output}\n[{'stopped' if log.status is None else f'exit {log.status}'}]".strip(), "  "
            )
        )
    for warning in result.warnings:
        say(f"\n{warning.as_text()}")
    for name, value in (result.outputs or {}).items():
        say(f"output {name} = {json.dumps(value, ensure_ascii=False)}")
    for address, action in (result.actions or {}).items():
        say(f"{action} {address}")
