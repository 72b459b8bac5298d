"""Small helpers for wording, shared by every output."""

import json
import re
from collections.abc import Iterable, Sequence

# Control characters, what XML forbids, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def ending(outcome: str, step: str | None) -> str:
    return f"{outcome} at {step}" if step else outcome


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def clipped(text: str, most: int = 100) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def stretch(versions: Sequence[object]) -> str:
    """A run of versions in words: the only one, or the first to the last."""
    return f"{versions[0]} to {versions[-1]}" if len(versions) > 1 else str(versions[0])


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
