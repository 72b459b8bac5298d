"""Writes the best candidate so far, and says what the last one shows and keeps."""

import json
import os
import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal
from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.file_kinds import is_code, is_config, is_hcl
from tfmatrix.hcl.syntax import HclFile, descendants, members
from tfmatrix.model.results import Exit, Result, document
from tfmatrix.shrink.candidate import SETTINGS, Candidate, holds_json
from tfmatrix.shrink.goal import NEUTRAL, Silent
from tfmatrix.shrink.parts import other_files
from tfmatrix.shrink.search import Shrinker
from tfmatrix.shrink.words import KEYWORDS, Word, own_words, words_in, words_left
from tfmatrix.spec.yaml_text import block
from tfmatrix.workspace.tree import write_tree

PLACEHOLDER = "LEFT-OUT"
_SHORTEST = 4  # a shorter word of a private input says too little to give it away
_SYMBOL = re.compile(rb"[!#%&*+=?@^|~;<>]|\$(?!\{)|[0-9]([.:][0-9a-f]*){2}[.:][0-9]")  # or an address


class Stop(StrEnum):
    """Why a shrink did not come to a good end."""

    TIME = "time-limit"
    INTERRUPT = "interrupted"
    UNSTEADY = "unsteady"  # the result did not show the bug when it ran once more


@dataclass(frozen=True)
class Shrunk:
    """What `shrink` made."""

    folder: Path
    files: dict[str, bytes]  # as they were written
    lines_before: int
    lines: int
    tries: int
    seconds: float
    results: list[Result]  # the side with the bug first; none if they could quote what was left out
    difference: str | None  # where both sides pass
    kept: list[str]  # the author's words that the bug needs
    left_out: list[str]  # the places of what the bug may need, but is private
    unparsed: list[str]  # files that were cut only by lines, or as plain JSON
    lifted: bool  # a version constraint excluded a toolchain, and was removed
    stop: Stop | None

    @property
    def status(self) -> Exit:
        return Exit.INCOMPLETE if self.stop or self.left_out else Exit.OK

    def to_json(self) -> dict[str, Any]:
        written_apart = ("folder", "files", "seconds", "results")
        fields = {name: value for name, value in vars(self).items() if name not in written_apart}
        return document(self.results, out=str(self.folder), files=sorted(self.files), **fields)


def check_out(out: Path) -> None:
    if os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise Fatal(f"{out} already exists.", "Name a new or empty folder for --out.")


class Private:
    """The words that may never be published, whatever the bug needs.

    A name in the configuration is not among them. Nor is a private input's word that its code has too.
    """

    def __init__(
        self,
        original: Candidate,
        secret: Collection[str],
        private: Collection[str],
        ignored: Container[bytes] = (),
    ) -> None:
        """`secret` and `private` are the texts of a cell's `Secrets`, without and with its private inputs.

        `ignored` has the files of code that are private themselves.
        """
        code = {path: data for path, data in original.files.items() if is_code(path)}
        files = [HclFile(path, data) for path, data in code.items() if is_hcl(path)]
        names = _words(f.bytes_of(n) for f in files for n in descendants(f.root) if n.type == "identifier")
        names |= {label for file in files for node in members(file.root) for label in file.header(node)}
        secrets = list(_spellings(secret))
        inputs = list(_spellings(private))
        written = b"\0".join(data for data in code.values() if data not in ignored)
        words = {word for word in _words(inputs) - _words([written]) if len(word) >= _SHORTEST}
        words |= _words(secrets)
        self._words = {word for word in words - names - KEYWORDS if not NEUTRAL.fullmatch(word)}
        # A password may be all punctuation and short words.
        values = {*_values(secrets), *(value for value in _values(inputs) if value not in written)}
        self._values = sorted(value for value in values if len(value) >= _SHORTEST and _SYMBOL.search(value))

    def found_in(self, candidate: Candidate) -> list[Word]:
        """Every place where one still stands."""
        values, words = [], []
        for path, data in candidate.files.items():
            for value in (value for value in self._values if value in data):
                text = value.decode(errors="replace")
                values += [Word(text, path, *match.span()) for match in re.finditer(re.escape(value), data)]
            words += [word for word in words_in(data, path) if word.text in self._words]
        # A provider's attribute may share its name with a value.
        own = own_words(candidate) if words else {}
        return values + [word for word in words if word.text in own]

    def left_out(self, candidate: Candidate) -> Candidate:
        """The candidate with a placeholder for each, and without the files that can take none."""
        hidden = candidate.edited(Edit(*word[1:], PLACEHOLDER.encode()) for word in self.found_in(candidate))
        return hidden.with_files(dict.fromkeys(self.unfit_files(hidden)))

    def unfit_files(self, candidate: Candidate) -> list[str]:
        """The binary files, and those whose own names hold such a word."""
        files = candidate.files.items()
        return [
            p
            for p, data in files
            if b"\0" in data or (not is_code(p) and self._words & _words([os.fsencode(p)]))
        ]


class Writer:
    """Keeps a folder up to date with a candidate, less what is private. It removes only what it wrote."""

    def __init__(self, folder: Path, private: Private) -> None:
        self.folder, self.private = folder, private
        self.files: dict[str, bytes] = {}
        self._written: Candidate | None = None

    def write(self, candidate: Candidate, *, finished: bool = False) -> None:
        """Until the search has tried to do without them, the files that nothing names are left out."""
        if candidate is self._written and not finished:
            return
        unnamed = [] if finished else other_files(candidate, named=False)
        public = self.private.left_out(candidate.with_files(dict.fromkeys(unnamed)))
        settings = public.settings()
        text = "".join(f"{line}\n" for key in settings if settings[key] for line in block(key, settings[key]))
        public = public.with_files({SETTINGS: text.encode() or None})
        # Ctrl-C may come at any point, and the next call must know of every file.
        old, self.files = self.files, self.files | dict(public.files)
        for path in old.keys() - public.files.keys():
            (self.folder / path).unlink(missing_ok=True)
            for parent in Path(path).parents[:-1]:
                with suppress(OSError):  # it is not empty
                    (self.folder / parent).rmdir()
        self.folder.mkdir(parents=True, exist_ok=True)
        write_tree(public.tree, self.folder)
        self.files, self._written = dict(public.files), candidate


def _unfit(private: Private, best: Candidate) -> list[str]:
    """The files that were left out whole. One whose name is private is not named."""
    return [
        path if b"\0" in best.files[path] else "a file with a private name"
        for path in private.unfit_files(best)
    ]


def describe(
    writer: Writer,
    original: Candidate,
    search: Shrinker,
    stop: Stop | None,
    unknown: Sequence[str],
    *,
    lifted: bool,
    seconds: float,
) -> Shrunk:
    best = search.best
    if is_unfinished := stop in (Stop.TIME, Stop.INTERRUPT):
        best = best.with_files(dict.fromkeys(other_files(best, named=False)))
    private = writer.private.found_in(best)
    lines = (f"{w.path}:{len(best.files[w.path][: w.end].splitlines())}" for w in private)
    left_out = [SETTINGS if place.startswith(SETTINGS) else place for place in lines]
    left_out += _unfit(writer.private, best)
    found = None
    if isinstance(search.goal, Silent) and not (left_out or stop):
        found = search.goal.found(search.runs)
    unparsed = []
    for path, data in best.files.items():
        if (is_config(path) and holds_json(path)) or (is_hcl(path) and HclFile(path, data).root.has_error):
            unparsed.append(path)
    return Shrunk(
        folder=writer.folder,
        files=writer.files,
        lines_before=original.lines,
        lines=best.lines,
        tries=search.count,
        seconds=seconds,
        results=[] if left_out or is_unfinished else [run.result for run in search.runs],
        difference=found.text if found else None,
        kept=[word for word in words_left(writer.private.left_out(best), unknown) if word != PLACEHOLDER],
        left_out=list(dict.fromkeys(left_out)),
        unparsed=unparsed,
        lifted=lifted,
        stop=stop,
    )


def _spellings(texts: Iterable[str]) -> Iterator[bytes]:
    """Each text as it is, and as it stands between quotes, with or without escapes for its accents."""
    for text in texts:
        yield text.encode(errors="replace")
        if "\n" not in text.strip():
            yield json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")
        if not text.isascii():
            yield json.dumps(text)[1:-1].encode()


def _words(sources: Iterable[bytes]) -> set[str]:
    return {word.text for source in sources for word in words_in(source)}


def _values(sources: Iterable[bytes]) -> Iterator[bytes]:
    """Each source as a whole, and the values that it holds if it is a document."""
    for source in sources:
        yield source.strip()
        yield from re.findall(rb'"((?:\\.|[^"\\\n])*)"', source)
        yield from (value.strip(b" \t\r\"'") for value in re.findall(rb"(?m)^[^=:\n]*[=:](.*)$", source))
