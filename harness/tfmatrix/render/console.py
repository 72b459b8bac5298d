"""The one printer. Users' and engines' words never act as markup or control codes."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import typer

from tfmatrix.text import counted, printable

T = TypeVar("T")
_WIDEST_PROSE = 110


def styled(text: str, style: str = "") -> str:
    """Text as it may be printed. `style` is a colour, `bold`, `dim`, or several."""
    words, text = set(style.split()), printable(text)
    colour = next(iter(words - {"bold", "dim"}), None)
    return (
        typer.style(text, fg=colour, bold="bold" in words or None, dim="dim" in words or None)
        if words
        else text
    )


def write(text: str, *, err: bool = False, end: str = "\n") -> None:
    """Print text that is already `styled`. A reader who has gone changes nothing about the command."""
    try:
        typer.echo(text + end, err=err, nl=False)
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, (sys.stderr if err else sys.stdout).fileno())
        os.close(nowhere)


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    write(styled(textwrap.indent(text, " " * indent), style))


def warn(text: str, style: str = "") -> None:
    """Print to standard error, which leaves standard output to `--json`."""
    write(styled(text, style), err=True)


def print_json(fields: dict[str, Any]) -> None:
    from tfmatrix.model.results import JSON_FORMAT

    write(json.dumps({"format": JSON_FORMAT, **fields}, indent=1))


def columns() -> int:
    return max(shutil.get_terminal_size().columns, 40)


def width() -> int:
    """How wide prose may be."""
    return min(max(columns(), 60), _WIDEST_PROSE)


def paragraph(text: str, indent: int = 0, style: str = "", *, hang: int = 0, most: int | None = None) -> None:
    lines = textwrap.wrap(
        " ".join(text.split()),
        width(),
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hang),
        break_long_words=False,
        break_on_hyphens=False,
        max_lines=most,
        placeholder=" ...",
    )
    for line in lines:
        say(line, style)


def heading(text: str, style: str = "bold") -> None:
    say()
    paragraph(text, style=style)


def first(items: Sequence[T], most: int, noun: str, indent: int = 2) -> Iterator[T]:
    """The first few, and after them a line that counts the rest."""
    yield from items[:most]
    if len(items) > most:
        paragraph(f"and {counted(len(items) - most, f'more {noun}')}; --json has all", indent, "dim")


def table(headings: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
    """Print columns. Each row comes with the style of its last one, which may have several lines."""
    listed = [(headings, "bold"), *rows]
    widths = [max(len(texts[column]) for texts, _ in listed) + 2 for column in range(len(headings) - 1)]
    for (*texts, last), style in listed:
        start = styled("".join(map(str.ljust, texts, widths)), "bold" if style == "bold" else "")
        room = max(columns() - sum(widths), 30)
        for line in [part for text in last.splitlines() for part in textwrap.wrap(text, room)] or [""]:
            write(start + styled(line, style))
            start = " " * sum(widths)


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
