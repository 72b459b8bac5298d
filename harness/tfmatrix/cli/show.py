"""`tfmatrix show`: one cell's latest commands and output."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say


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
