"""Code in Markdown. Whatever comes from a configuration or an engine stands in it, and so stays text."""

import re
from collections.abc import Callable

from tfmatrix.model.results import Result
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


def steps_sentence(result: Result, quote: Callable[[str], str] = code_span) -> str:
    commands = quote(", ".join(step.command for step in result.steps))
    return f"Steps: {commands}, on {result.prior}." if result.prior else f"Steps: {commands}."


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
