"""What an error says about the value that it would have taken."""

import re
from collections.abc import Iterator
from typing import Any

from tfmatrix.check.inputs.blame import Reached
from tfmatrix.check.inputs.patterns import sample
from tfmatrix.model.made_up import PLAIN, text_for

_CHOICES = re.compile(
    r"(?i)(?:one of|(?:valid|possible|allowed|accepted) \w+ (?:are|include)|must be either)"
    r"(?: the following\w*(?: \w+)?)?[: ]+\[?([^\]]+)"
)
_RANGE = re.compile(r"(?i)(?:in the range|between|at least|greater than or equal to|minimum of) \(?(\d{1,6})")
_PATTERN = re.compile(r"(\^\S+\$)")
_AZURE_ID = re.compile(r"> (/subscriptions/\S+)")
# What a message calls a format, and a name for which such a text is made.
_FORMATS = {
    r"\bARN\b": "arn",
    r"(?i)\bCIDR\b": "cidr",
    r"(?i)\bIP(v4)? address": "ip",
    r"(?i)\bJSON\b": "policy_json",
    r"(?i)\b[UG]UID\b": "uuid",
    r"(?i)\bURL\b|to have a host": "url",
    r"(?i)e-?mail": "email",
    r"(?i)base-?64": "base64",
    r"(?i)number is required|must be an? (number|integer)|to number": "number",
    r"(?i)bool is required": "enabled",
}
_FIXED = {r"(?i)duration": "3600s", r"RFC ?3339": "2030-01-01T00:00:00Z", r"(?i)quantit": "1"}


def hinted(leaf: Any, message: str, reached: Reached, clouds: tuple[str, ...]) -> Iterator[Any]:
    """Values to try in place of `leaf`, the likeliest first."""
    least = [int(number) for number in _RANGE.findall(message)]
    choices = [w for text in _CHOICES.findall(message) for w in re.findall(r"[\w][\w./:*-]*(?<![.])", text)]
    if isinstance(leaf, bool):
        yield not leaf
    elif isinstance(leaf, int | float):
        yield from [*(int(word) for word in choices[:1] if word.isdigit()), *least]
    elif isinstance(leaf, str):
        yield from _AZURE_ID.findall(message)
        yield from [] if "must be specified" in message else choices[:1]
        patterns = (pattern.replace("\\\\", "\\") for pattern in _PATTERN.findall(message))
        yield from filter(None, map(sample, patterns))
        yield from (text_for(name, clouds) for said, name in _FORMATS.items() if re.search(said, message))
        yield from (text for said, text in _FIXED.items() if re.search(said, message))
        yield from (PLAIN.ljust(length, "x")[: max(length, 3)] for length in least if length <= 256)
        if re.search(r"Invalid index|lookup failed", message):  # the value is a key of some table
            yield from re.findall(r'\{\s*"?([\w.-]+)"?\s*[=:]', reached.far)[:2]
        if (by_argument := text_for(reached.argument, clouds)) != PLAIN:
            yield by_argument
