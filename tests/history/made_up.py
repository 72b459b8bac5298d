"""Results and runs written by hand, for tests that need a history and no engine."""

from collections.abc import Iterable
from typing import Any

from tfmatrix.history import History
from tfmatrix.history.snapshot import Snapshot, take
from tfmatrix.model.results import BuildInfo, Diagnostic, Result

FAILURE: dict[str, Any] = {
    "outcome": "fail",
    "step": "validate",
    "diagnostics": (Diagnostic("error", "Unsupported argument", "Not here.", "main.tf", 7, code="b64 = 1"),),
}
KNOWN = {**FAILURE, "expected": 'fail at validate with "Unsupported"'}
REGRESSED = {**FAILURE, "verdict": "regressed"}
MACHINE_ERROR: dict[str, Any] = {"outcome": "error", "verdict": None, "reason": "the disk is full"}
SKIPPED: dict[str, Any] = {"outcome": "skipped", "verdict": None, "reason": "no shared protocol"}


def result(cell: str = "a/main/terraform-1.5.7", *, schema_only: bool = False, **fields: Any) -> Result:
    case, variant, toolchain = cell.rsplit("/", 2)
    engine, *providers = (build.split("-", 1) for build in toolchain.split("+"))
    mode: Any = "schema-only" if schema_only else "real"
    usual = {
        "engine": BuildInfo(engine[0], engine[1], "conda-forge", "e" * 64),
        "providers": tuple(
            BuildInfo(f"hashicorp/{n}", v, "conda-forge", "f" * 64, mode) for n, v in providers
        ),
        "runtime": "sandbox",
        "outcome": "pass",
        "verdict": "expected",
        "case_hash": "case",
        "fingerprint": "inputs",
        "repeat": f"tfmatrix run {case}",
    }
    made = usual | fields
    bug = made["outcome"] != "pass" if made["verdict"] == "expected" else None
    return Result(id=cell, case=case, variant=variant, **({"bug": bug} | made))


def record(
    history: History,
    *results: Result,
    lost: Iterable[str] = (),
    command: str = "run",
    shard: tuple[int, int] | None = None,
    whole: bool = False,
) -> int:
    """A run with `lost` cells planned them and was killed before they ended."""
    kind = {"run": "matrix", "pytest": "matrix", "check": "modules"}.get(command, "probe")
    planned = [*(result.id for result in results), *lost]
    run = history.start_run(command, planned, shard, kind=kind, whole=whole)
    for result in results:
        run.add(result)
    if not lost:
        run.finish(1 if any(r.surprise for r in results) else 3 if any(r.incomplete for r in results) else 0)
    return run.number


def latest(history: History) -> Snapshot:
    return take(history.database)


def statuses(history: History) -> dict[str, str]:
    return {cell.id: cell.status + (" (older)" if cell.older else "") for cell in latest(history).cells}
