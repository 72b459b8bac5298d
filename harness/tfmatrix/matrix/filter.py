"""Narrowing a project's cells, as the command line asks."""

from collections.abc import Sequence

from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.keywords import keyword_matcher
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.toolchain import check_used


def select(
    cells: Sequence[Cell], keywords: str | None, ids: Sequence[str], flags: VersionLists
) -> list[Cell]:
    """A narrowing that selects nothing is told, never passed over."""
    used = {build.name for cell in cells for build in cell.main.toolchain.providers}
    check_used(flags.providers if cells else (), used, "This selection of cases")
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
