"""Writes the best candidate so far, and says what the last one shows and keeps."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal
from tfmatrix.hcl.file_kinds import is_config, is_hcl
from tfmatrix.hcl.syntax import HclFile
from tfmatrix.model.results import Exit, Result, document
from tfmatrix.shrink.candidate import SETTINGS, Candidate, holds_json
from tfmatrix.shrink.goal import Silent
from tfmatrix.shrink.parts import other_files
from tfmatrix.shrink.private import PLACEHOLDER, Private
from tfmatrix.shrink.search import Shrinker
from tfmatrix.shrink.words import words_left
from tfmatrix.spec.yaml_text import block
from tfmatrix.workspace.tree import write_tree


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
    is_spelt: Callable[[str], bool],
    *,
    lifted: bool,
    seconds: float,
) -> Shrunk:
    best = search.best
    if stop in (Stop.TIME, Stop.INTERRUPT):
        best = best.with_files(dict.fromkeys(other_files(best, named=False)))
    private = writer.private.found_in(best)
    lines = (f"{w.path}:{len(best.files[w.path][: w.end].splitlines())}" for w in private)
    left_out = [SETTINGS if place.startswith(SETTINGS) else place for place in lines] + _unfit(
        writer.private, best
    )
    found = (
        search.goal.found(search.runs) if isinstance(search.goal, Silent) and not (left_out or stop) else None
    )
    return Shrunk(
        folder=writer.folder,
        files=writer.files,
        lines_before=original.lines,
        lines=best.lines,
        tries=search.count,
        seconds=seconds,
        results=[]
        if left_out or stop in (Stop.TIME, Stop.INTERRUPT)
        else [run.result for run in search.runs],
        difference=found.text if found else None,
        kept=[word for word in words_left(writer.private.left_out(best), is_spelt) if word != PLACEHOLDER],
        left_out=list(dict.fromkeys(left_out)),
        unparsed=[
            path
            for path, data in best.files.items()
            if (is_config(path) and holds_json(path)) or (is_hcl(path) and HclFile(path, data).root.has_error)
        ],
        lifted=lifted,
        stop=stop,
    )
