"""What differs between two results of one cell, and what else differed that could explain it."""

from dataclasses import dataclass, replace
from typing import Literal

from tfmatrix.history import entries, runs
from tfmatrix.history.database import Database
from tfmatrix.history.entries import Entry
from tfmatrix.model.results import BuildInfo, Result
from tfmatrix.model.status import EXPECTED, INCOMPLETE, SURPRISES, Status

Kind = Literal["surprise", "stopped", "repaired", "different", "added", "resumed", "removed"]
HEADINGS: dict[Kind, str] = {
    "surprise": "New surprises",
    "stopped": "Newly not running",
    "repaired": "Back to expected",
    "different": "Different behaviour",
    "resumed": "Running again",
    "added": "New cells",
    "removed": "Only in the first run",
}
SAME_INPUTS = "no input changed, so it may be flaky"


@dataclass(frozen=True)
class CellChange:
    """How one cell differs from its earlier result."""

    cell: str
    kind: Kind
    before: Status | None
    after: Status | None
    since: int | None = None  # the run that `before` is from
    causes: tuple[str, ...] = ()
    schema_only: bool = False
    emulated: bool = False


def kind_of(before: Entry | None, after: Entry | None) -> Kind | None:
    """`after` is None for a cell that was planned and never ran."""
    if after is None:
        return "stopped"
    if before and (before.status, before.behaviour) == (after.status, after.behaviour):
        return None
    if after.status in SURPRISES:
        return "surprise"
    if after.status in INCOMPLETE:
        return "stopped"
    if before is None:
        return "added"
    if not after.behaviour:
        return "stopped" if before.behaviour else None
    if not before.behaviour:
        return "resumed"
    if before.status in SURPRISES and after.status in EXPECTED:
        return "repaired"
    return "different" if before.behaviour != after.behaviour else None


def causes(before: Result, after: Result) -> tuple[str, ...]:
    """Which inputs differ."""
    found = ["the case was edited"] if before.case_hash != after.case_hash else []
    # A cell that did not run may have had no build to compare.
    if before.ran and after.ran:
        old = {build.name: build for build in (before.engine, *before.providers)}
        found += [
            f"the {build.name} build changed from {_origin(old[build.name])} to {_origin(build)}"
            for build in (after.engine, *after.providers)
            if old.get(build.name, build) != build
        ]
        if not found and before.fingerprint != after.fingerprint:
            found.append("tfmatrix, a secret or the key for its hash changed")
    if before.runtime != after.runtime:
        found.append(f"the runtime changed from {before.runtime} to {after.runtime}")
    return tuple(found)


def _origin(build: BuildInfo) -> str:
    if build.mode == "schema-only":
        return "a recorded schema"
    return f"{build.source or ''} {(build.sha256 or '')[:8]}".strip() or "an unknown build"


def change_between(
    database: Database, cell: str, before: Entry | None, after: Entry | None
) -> CellChange | None:
    kind = kind_of(before, after)
    if kind is None:
        return None
    result = entries.result_of(database, after) if after else None
    why: tuple[str, ...] = ()
    if before and result:
        earlier = entries.result_of(database, before)
        why = causes(earlier, result) or ((SAME_INPUTS,) if earlier.ran and result.ran else ())
    return CellChange(
        cell,
        kind,
        before.status if before else None,
        after.status if after else "not-run",
        before.run if before else None,
        why,
        bool(result and result.ran and result.schema_only),
        bool(result and result.cloud == "emulated"),
    )


def compare(database: Database, first: runs.Run, second: runs.Run) -> list[CellChange]:
    before, after = runs.entries_of(database, first), runs.entries_of(database, second)
    old, new = runs.statuses_of(database, first), runs.statuses_of(database, second)
    found = [CellChange(cell, "removed", old[cell], None, first.number) for cell in old if cell not in new]
    for cell in new:
        if old.get(cell) == "not-run" and cell not in after:
            continue
        if change := change_between(database, cell, before.get(cell), after.get(cell)):
            if old.get(cell) == "not-run":
                kind: Kind = "resumed" if change.kind == "added" and after[cell].behaviour else change.kind
                change = replace(change, kind=kind, before="not-run", since=first.number)
            found.append(change)
    return found
