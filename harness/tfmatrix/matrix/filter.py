"""Narrowing a project's cells, as the command line asks."""

from collections.abc import Sequence

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.execution.preflight import obstacle
from tfmatrix.history import History
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.keywords import keyword_matcher
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.status import EXCUSED, EXPECTED
from tfmatrix.model.toolchain import refers_to, short_name


def select(
    cells: Sequence[Cell], keywords: str | None, ids: Sequence[str], flags: VersionLists
) -> list[Cell]:
    """A narrowing that selects nothing is told, never passed over."""
    used = {build.name for cell in cells for build in cell.main.toolchain.providers}
    for name in flags.providers:
        if cells and not any(refers_to(name, package) for package in used):
            raise Fatal(
                f"No case here uses the provider {name}.", suggestion(short_name(name), map(short_name, used))
            )
    if unknown := set(ids).difference(cell.id for cell in cells):
        raise Fatal(f"There is no cell {min(unknown)}.", "`tfmatrix list` shows the cells.")
    chosen = [cell for cell in cells if not ids or cell.id in ids]
    if keywords and keywords.strip():
        matches = keyword_matcher(keywords)
        chosen = [cell for cell in chosen if matches(" ".join([cell.id, cell.case.path, *cell.case.tags]))]
    if not chosen:
        narrowing = f"-k '{keywords}' selects" if cells else "These versions leave"
        raise Fatal(f"{narrowing} no cell.", "`tfmatrix list` shows the cells.", status=3)
    return chosen


def settled(cells: Sequence[Cell], history: History, *, strict: bool) -> set[str]:
    """What `--changed` leaves out: cells that last gave no cause for concern, on the very same inputs."""
    played = {cell.id: cell for cell in cells if any(b.schema for b in cell.main.toolchain.providers)}
    fingerprints = {cell.id: cell.fingerprint for cell in cells}
    if strict:
        return history.unchanged(fingerprints, (*EXPECTED, "skipped")) - played.keys()
    # A schema that could not be played then, say under --direct, may be playable now.
    retry = {
        name
        for name in history.unchanged({name: fingerprints[name] for name in played}, ("optional",))
        if not obstacle(played[name], may_proxy=True, strict=False)
        and not ((latest := history.latest(name)) and latest.commands)
    }
    return history.unchanged(fingerprints, (*EXPECTED, *EXCUSED)) - retry
