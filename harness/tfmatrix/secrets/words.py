"""Text with only the words that cannot have come from a secret."""

import mmap
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from tfmatrix.matrix.cells import Cell
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.store.installer import Installer

_TOKEN = re.compile(r'(\s*)("|[^\s"]+)')
# What a decoy of the same length and punctuation does not vouch for.
_OF_THE_SHAPE = re.compile(r"[0-9]|\b(true|false)\b|^[\W_]{2,}$|^[^\w\"':;,.=]$")
_WORD = re.compile(r"\w\w")
_MOST_SEARCHED = 40


def shared_with(text: str, decoys: Sequence[str], *, same_shape: bool) -> str:
    """The words that every decoy's text has in the same place. `same_shape`: they were all `alike`."""
    tokens = _TOKEN.findall(text)
    words = [word for _, word in tokens]
    kept = {at for at, word in enumerate(words) if not (same_shape and _OF_THE_SHAPE.search(word))}
    for other in (other for other in decoys if other != text):
        kept &= set(_matching(words, [word for _, word in _TOKEN.findall(other)]))
    return text if len(kept) == len(tokens) else _with_marks(tokens, kept) + text[len(text.rstrip()) :]


def spelt_by_programs(cell: Cell, installer: Installer, text: str, public: Container[str] = ()) -> str:
    """The phrases of a text that the cell's engine or providers spell, and its `public` words."""
    return fixed_in(text, _programs(cell, installer), public)


def is_in_programs(cell: Cell, installer: Installer, name: str) -> bool:
    return any(_longest_start(program, (name,)) for program in _programs(cell, installer))


def _programs(cell: Cell, installer: Installer) -> list[Path]:
    """The programs of a cell that the store has."""
    held = (
        installer.store.program(build.sha256)
        for build in cell.builds
        if build.mode == "real" and build.sha256
    )
    return [program for program in held if program]


def fixed_in(text: str, programs: Sequence[Path], public: Container[str] = ()) -> str:
    """The phrases that stand in one of these programs word for word."""
    tokens = _TOKEN.findall(text)[:_MOST_SEARCHED]
    kept: set[int] = set()
    start = 0
    while start < len(tokens):
        pieces = [tokens[start][1], *(" " * len(space[:1]) + word for space, word in tokens[start + 1 :])]
        size = max((_longest_start(program, tuple(pieces)) for program in programs), default=0)
        if sum(bool(_WORD.search(piece)) for piece in pieces[:size]) > 1:
            kept.update(range(start, start + size))
            start += size
            continue
        # The last word of "Resource precondition failed" comes from the format "%s failed".
        formats = [f"{verb} {pieces[0]}" for verb in ("%s", "%q")] if start - 1 in kept else []
        is_formatted = any(_longest_start(program, (form,)) for program in programs for form in formats)
        closes_quote = pieces[0] == '"' and start - 1 in kept
        if is_formatted or closes_quote or pieces[0].rstrip(".,:") in public:
            kept.add(start)
        start += 1
    everything = _TOKEN.findall(text)
    return text if len(kept) == len(everything) else _with_marks(everything, kept)


def _matching(words: list[str], others: list[str]) -> Iterator[int]:
    """The positions of the shared words. Letters match by chance, so a run needs a longer word, or an end."""
    for start, other, size in SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks():
        at_an_end = start == other == 0 or (start + size, other + size) == (len(words), len(others))
        if at_an_end or re.search(r"\w{3}", " ".join(words[start : start + size])):
            yield from range(start, start + size)


@lru_cache(maxsize=4096)
def _longest_start(program: Path, pieces: tuple[str, ...]) -> int:
    """How many of the first pieces the program holds in a row."""
    with (
        suppress(OSError, ValueError),
        program.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        at = 0
        for count in range(len(pieces)):
            if (at := data.find("".join(pieces[: count + 1]).encode(errors="replace"), at)) < 0:
                return count
        return len(pieces)
    return 0


def _with_marks(tokens: list[tuple[str, str]], kept: set[int]) -> str:
    """The text with one mark for each run of hidden words, with the letters and punctuation between them."""
    parts: list[str] = []
    after_mark: int | None = None  # where the parts stand that follow a mark and hold no word yet
    for at, (space, word) in enumerate(tokens):
        if "\n" not in space and not {at - 1, at} <= kept:  # padding tells a length
            space = space[:1]
        if at in kept:
            parts.append(space + word)
            after_mark = None if _WORD.search(word) else after_mark
        elif after_mark is None:
            parts.append(space + SENSITIVE)
            after_mark = len(parts)
        else:
            del parts[after_mark:]
    return "".join(parts)
