"""`tfmatrix run` and `tfmatrix list`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say, warn
from tfmatrix.text import counted


def run(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    cell: options.CellIds = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    jobs: options.Jobs = None,
    runtime: options.Runtime = "auto",
    direct: options.Direct = False,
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
    as_json: options.Json = False,
) -> None:
    """Run cases across versions, and judge each cell."""
    from tfmatrix.cli.running import Running
    from tfmatrix.execution import schedule
    from tfmatrix.execution.settings import Settings
    from tfmatrix.matrix.filter import select, settled
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.results import document, exit_status
    from tfmatrix.render.summary import show_results

    started = time.monotonic()
    flags = VersionLists.from_flags(terraform, opentofu, provider)
    share = schedule.parse_shard(shard) if shard else None
    root = Project.root_of(paths or [])
    settings = Settings(runtime, jobs, direct, strict, root / ".tfmatrix" / "kept" if keep else None)
    with Running("run", root, settings) as running:
        cells = select(running.project.cells(paths or [], flags), keywords, cell or [], flags)
        if share:
            cells = schedule.shard(cells, *share)
        unchanged = settled(cells, running.history, strict=strict) if changed else set()
        cells = [c for c in cells if c.id not in unchanged]
        if cells:
            running.session  # noqa: B018 - a runtime that cannot start leaves no run in history
        running.begin(cells, share, whole=not (paths or keywords or cell or flags or changed))
        results = running.run(cells)
        status = exit_status(results, may_be_idle=bool(unchanged) or not cells)
        running.finish(status)
        if as_json:
            print_json(document(results, **({"left_out": len(unchanged)} if changed else {})))
        elif results:
            show_results(results, time.monotonic() - started)
        tell = warn if as_json else say
        if changed:
            tell(f"Left out {counted(len(unchanged), 'unchanged cell')}.")
        elif not results:
            tell("This shard has no cells.")
        if report:
            from tfmatrix.render.report import write_report

            write_report(running.history, report)
            tell(f"The report is {report / 'index.html'}")
    raise typer.Exit(status)


def list_cells(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    shard: options.Shard = None,
    as_json: options.Json = False,
) -> None:
    """List the cells and what each expects, without running any."""
    from dataclasses import asdict

    from tfmatrix.execution import schedule
    from tfmatrix.matrix.filter import select
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.results import BuildInfo

    flags = VersionLists.from_flags(terraform, opentofu, provider)
    with Project(Project.root_of(paths or [])) as project:
        cells = select(project.cells(paths or [], flags), keywords, [], flags)
    if shard:
        cells = schedule.shard(cells, *schedule.parse_shard(shard))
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
