"""The layout and wording that `check` and `diff` share."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tfmatrix.explore.check.folders import Folder
from tfmatrix.model.names import Release
from tfmatrix.model.results import BuildInfo, Diagnostic
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.render.console import say
from tfmatrix.text import counted

T = TypeVar("T")

_WIDEST = 110


def width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), _WIDEST)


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


def some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def title(package: str, version: object = "") -> str:
    return str(Release(short_name(package), str(version)))


def build_title(build: Build | BuildInfo) -> str:
    return title(build.name, build.version or "")


def clipped(text: str, most: int = 100) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def sentence(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.summary}: {diagnostic.detail}" if diagnostic.detail else diagnostic.summary


def show_errors(folder: Folder, errors: Sequence[Diagnostic], indent: int, most: int = 2) -> None:
    for error in first(errors, most, "error", indent):
        place = folder.place(error)
        paragraph(f"{place}: {sentence(error)}" if place else sentence(error), indent, hang=2, most=3)
        if error.code and error.code.strip():
            say(
                f"{'':<{indent + 2}}| {clipped(error.code.strip().splitlines()[0], width() - indent - 4)}",
                "dim",
            )
