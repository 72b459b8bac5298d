"""The compatibility report: one snapshot of history, in each format that people and tools read."""

import json
import os
import re
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.files import replace_file
from tfmatrix.history import History
from tfmatrix.history.snapshot import Snapshot, take
from tfmatrix.text import listed

__all__ = ["check_folder", "write_report"]
# How each file has begun in every release. A template must keep its opening.
_OPENINGS = {
    "index.html": rb"<!doctype html>.{,400}script-src 'sha256-.*>Made by tfmatrix from ",
    "summary.md": rb"## tfmatrix: [^\n]*\s+Run \d+",
    "matrix.md": rb"Run \d+, [\d-]+ [\d:]+ UTC: ",
    "junit.xml": rb'<\?xml [^>]*>\s*<testsuites name="tfmatrix">',
    "badge.svg": rb'<svg [^>]* aria-label="tfmatrix: ',
    "report.json": rb'\{"format": \d+, "run": \{"number": ',
}


def write_report(history: History, out_dir: Path, run: int | None = None) -> Snapshot:
    """By default on the run that `history` has just recorded, or else on the latest run of the matrix."""
    from tfmatrix.render.report.data import report_document
    from tfmatrix.render.report.render import render_all

    snapshot = take(history.database, history.recorded if run is None else run)
    files = {**render_all(history, snapshot), "report.json": json.dumps(report_document(snapshot)) + "\n"}
    write_files(out_dir, files)
    return snapshot


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a report would replace somebody else's file."""
    try:
        foreign = [
            name for name in _OPENINGS if os.path.lexists(folder / name) and not _is_ours(folder / name)
        ]
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        is_folder = nearest.is_dir()
    except OSError as error:
        raise _unwritable(folder, error.strerror, 3) from error
    if not is_folder:
        raise _unwritable(folder, f"{nearest} is not a folder", 2)
    if foreign:
        raise Fatal(
            f"The report would replace {listed(foreign)} in {folder}, which tfmatrix did not make.",
            f"Name another folder, such as {folder / 'tfmatrix'}.",
        )


def write_files(folder: Path, files: dict[str, str]) -> None:
    """Each file is replaced whole, so that a full disk leaves none that a later report would refuse."""
    check_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            replace_file(folder / name, text.encode())
    except OSError as error:
        raise _unwritable(folder, error.strerror, 3) from error


def _is_ours(path: Path) -> bool:
    return path.is_file() and bool(re.match(_OPENINGS[path.name], path.read_bytes(), re.DOTALL))


def _unwritable(folder: Path, cause: str | None, status: int) -> Fatal:
    return Fatal(
        f"The report cannot be written to {folder}: {cause}.",
        "Name a folder that you may write to, on a disk with room.",
        status=status,
    )
