"""The report as JSON: what `run --json` prints, and what history adds to it."""

from typing import Any

from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.results import JSON_FORMAT
from tfmatrix.render import news


def report_document(snapshot: Snapshot) -> dict[str, Any]:
    checked = [c for module in snapshot.modules for c in module.cells if c.run != snapshot.run.number]
    return {
        "format": JSON_FORMAT,
        "run": snapshot.run.to_json(),
        "earlier_runs": len(snapshot.earlier),
        "state": news.tone(snapshot),
        "counts": snapshot.counts,
        "notices": news.alarms(snapshot) + news.notes(snapshot),
        "changes": [vars(change) for change in snapshot.changes],
        "not_run": [cell.id for cell in snapshot.cells if cell.result is None],
        "cells": [
            {**cell.result.to_json(), "status": cell.status, "run": cell.run, "schema_only": cell.schema_only}
            for cell in (*snapshot.cells, *checked)
            if cell.result
        ],
        "modules": [
            {
                "folder": module.folder,
                "run": module.run.number,
                "summary": module.summary,
                "problems": module.problems,
                "declarations": [vars(declared) for declared in module.declarations],
                "cells": [{"id": cell.id, "run": cell.run} for cell in module.cells],
            }
            for module in snapshot.modules
        ],
    }
