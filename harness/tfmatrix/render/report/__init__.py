"""The compatibility report: one snapshot of history, in each format that people and tools read."""

import json
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.history import History
from tfmatrix.history.snapshot import Snapshot, take


def write_report(history: History, out_dir: Path, run: int | None = None) -> Snapshot:
    """By default on the run that `history` has just recorded, or else on the latest run of the matrix."""
    from tfmatrix.render.report.data import report_document
    from tfmatrix.render.report.render import render_all

    snapshot = take(history.database, history.recorded if run is None else run)
    files = {**render_all(history, snapshot), "report.json": json.dumps(report_document(snapshot)) + "\n"}
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (out_dir / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise Fatal(
            f"The report cannot be written to {out_dir}: {error.strerror}.",
            "Name a folder that you may write to, on a disk with room.",
            status=2 if isinstance(error, FileExistsError | NotADirectoryError) else 3,
        ) from error
    return snapshot
