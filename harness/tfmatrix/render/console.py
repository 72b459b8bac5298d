"""Writing to the terminal. Users' and engines' words never act as markup or control codes."""

import json
from typing import Any

import typer

from tfmatrix.text import printable


def styled(text: str, style: str = "") -> str:
    """`style` is a colour, `bold`, `dim`, or several."""
    words = set(style.split())
    colour = next(iter(words - {"bold", "dim"}), None)
    text = printable(text)
    return (
        typer.style(text, fg=colour, bold="bold" in words or None, dim="dim" in words or None)
        if words
        else text
    )


def say(text: str = "", style: str = "") -> None:
    typer.echo(styled(text, style))


def warn(text: str, style: str = "") -> None:
    """To standard error, which leaves standard output to `--json`."""
    typer.echo(styled(text, style), err=True)


def print_json(fields: dict[str, Any]) -> None:
    from tfmatrix.model.results import JSON_FORMAT

    document = {"format": JSON_FORMAT, **fields}
    print(json.dumps(document, indent=1))


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
