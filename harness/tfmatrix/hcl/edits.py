"""Changes to a configuration's copy. Each keeps every line where it was, so that errors name real lines."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tfmatrix.hcl.modules import Placed


@dataclass(frozen=True, order=True)
class Edit:
    file: str
    start: int
    end: int
    text: str


def set_value(placed: Placed, text: str) -> Edit:
    return Edit(placed.file, placed.value.start, placed.value.end, json.dumps(text))


def redirect(source: Placed, text: str, *others: Placed) -> Edit:
    """Set a computed value. The engine still judges its expression, and those of `others`."""
    kept = ", ".join(p.value.text.replace("\n", " ") for p in (source, *others) if not p.value.is_literal)
    return Edit(source.file, source.value.start, source.value.end, f"[{json.dumps(text)}, {kept}][0]")


def remove(placed: Placed) -> Edit:
    # In JSON a comment key stands in for it, so that the commas stay right.
    blank = '"//": ""' if placed.file.endswith(".json") else ""
    return Edit(placed.file, placed.value.key_start, placed.value.end, blank)


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    for edit in sorted(set(edits), reverse=True):
        newlines = b"\n" * source.count(b"\n", edit.start, edit.end)
        source = source[: edit.start] + edit.text.encode() + newlines + source[edit.end :]
    return source
