"""Code in Markdown. Whatever comes from a configuration or an engine stands in it, and so stays text."""

import re

from tfmatrix.text import clipped, printable

_MOST_CHARS = 300


def one_line(text: str) -> str:
    return clipped(printable(text).replace("\n", " "), _MOST_CHARS)


def code_span(text: str) -> str:
    text, fence = one_line(text), _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str = "") -> list[str]:
    fence = _fence(text, 3)
    return [f"{fence}{language}", printable(text).removesuffix("\n"), fence]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
