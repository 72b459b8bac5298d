"""The one printer, with its layouts. Users' and engines' words never act as markup or control codes."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import typer

from tfmatrix.matrix.folders import Folder
from tfmatrix.model.names import title
from tfmatrix.model.results import BuildInfo, Diagnostic, Result
from tfmatrix.model.toolchain import Build
from tfmatrix.text import clipped, counted, printable

T = TypeVar("T")
_WIDEST_PROSE = 110
_MOST_CHARS = 300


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


def build_title(build: Build | BuildInfo) -> str:
    return title(build.name, build.version or "")


def show_errors(folder: Folder, errors: Sequence[Diagnostic], indent: int, most: int = 2) -> None:
    for error in first(errors, most, "error", indent):
        place = folder.place(error)
        paragraph(f"{place}: {error.as_line()}" if place else error.as_line(), indent, hang=2, most=3)
        if error.code and error.code.strip():
            say(
                f"{'':<{indent + 2}}| {clipped(error.code.strip().splitlines()[0], width() - indent - 4)}",
                "dim",
            )


def hidden_note(*, show_values: bool) -> str:
    """What to say when a result lacks something."""
    if show_values:
        return "Values that depend on a secret stay hidden."
    return (
        "Values that depend on a secret or a private input are hidden. --show-values shows all but secrets."
    )


def one_line(text: str) -> str:
    return clipped(printable(text).replace("\n", " "), _MOST_CHARS)


def code_span(text: str) -> str:
    text, fence = one_line(text), _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str = "") -> list[str]:
    fence = _fence(text, 3)
    return [f"{fence}{language}", printable(text).removesuffix("\n"), fence]


def steps_sentence(result: Result, quote: Callable[[str], str] = code_span) -> str:
    commands = quote(", ".join(step.command for step in result.steps))
    return f"Steps: {commands}, on {result.prior}." if result.prior else f"Steps: {commands}."


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
