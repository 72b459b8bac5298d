"""Changes to stretches of a file's text."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Edit(NamedTuple):
    """New text for a stretch of one file."""

    path: str
    start: int
    end: int
    text: bytes = b""


def spliced(source: bytes, edits: Iterable[Edit], *, keep_lines: bool = False) -> bytes:
    """The source with the edits made. One that overlaps an earlier one is left out.

    With `keep_lines` every other line stays where it was, so that errors name real lines.
    """
    taken, chosen = bytearray(len(source)), []
    for edit in edits:
        if 1 not in taken[edit.start : edit.end]:
            taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
            chosen.append(edit)
    parts, done = [], 0
    for edit in sorted(chosen):
        parts += [source[done : edit.start], edit.text]
        if keep_lines:
            parts.append(b"\n" * source.count(b"\n", edit.start, edit.end))
        done = max(done, edit.end)
    return b"".join([*parts, source[done:]])


def edited_files(
    files: Mapping[str, bytes], edits: Iterable[Edit], *, keep_lines: bool = False
) -> dict[str, bytes]:
    """The new text of each file that an edit is for."""
    by_path = defaultdict(list)
    for edit in edits:
        by_path[edit.path].append(edit)
    return {path: spliced(files[path], own, keep_lines=keep_lines) for path, own in by_path.items()}


def quoted(text: str) -> str:
    """Text as an HCL string, in which nothing starts a template."""
    return without_templates(json.dumps(text, ensure_ascii=False))


def without_templates(written: str) -> str:
    """JSON as an HCL expression with the same value."""
    return written.replace("${", "$${").replace("%{", "%%{")
