"""The compatibility report: one snapshot of history, in each format that people and tools read."""

import json
from pathlib import Path

from tfmatrix.history import History
from tfmatrix.history.snapshot import Snapshot, take
from tfmatrix.render.report.own_files import check_folder, write_files

__all__ = ["check_folder", "write_report"]


def write_report(history: History, out_dir: Path, run: int | None = None) -> Snapshot:
    """By default on the run that `history` has just recorded, or else on the latest run of the matrix."""
    from tfmatrix.render.report.data import report_document
    from tfmatrix.render.report.render import render_all

    snapshot = take(history.database, history.recorded if run is None else run)
    files = {**render_all(history, snapshot), "report.json": json.dumps(report_document(snapshot)) + "\n"}
    write_files(out_dir, files)
    return snapshot
