"""A whole diff: from a folder and two sides to their comparison."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from tfmatrix.compare.facts import RunCells
from tfmatrix.diff.comparison import Comparison, compare_cells
from tfmatrix.diff.sides import Side, at_revision, in_its_region, toolchains_of
from tfmatrix.files import as_argument
from tfmatrix.matrix.cells import Case, Cell
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder, FolderLoader
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.toolchain import Toolchain
from tfmatrix.workspace.repository import config_folder
from tfmatrix.workspace.root import root_of

_VARIANT = "diff"


def diff_module(
    project: Project,
    path: Path,
    sides: tuple[Side, Side],
    request: Request,
    run: RunCells,
    *,
    show_values: bool,
) -> Comparison:
    config_folder(path)
    loader = FolderLoader(project, {_VARIANT: request}, "marked" if show_values else "private")
    with project.store.temporary_folder() as scratch:

        @cache
        def load(revision: str | None) -> Folder:
            if revision is None:
                return loader.load(path, request.root)
            return loader.load(config_folder(at_revision(path, revision, Path(mkdtemp(dir=scratch)))))

        folders = load(sides[0].revision), load(sides[1].revision)
        request.check_variables(folders[0].variables | folders[1].variables)
        state = folders[0].variant(_VARIANT).inputs.state
        toolchains = toolchains_of(folders, sides, state, Choices(project.resolver, VersionLists()))
        case = Case(
            path.resolve().relative_to(root_of(path, request.root).parent).as_posix(), as_argument(path)
        )
        before, after = map(Side.written, sides, toolchains)
        named = (case.path, "--from", before, "--to", after)
        cells = []
        for side, folder, toolchain in zip(sides, folders, toolchains, strict=True):
            cell = _cell(folder, toolchain, request)
            variant = _VARIANT + (f"@{side.revision.replace('/', ':')}" if side.revision else "")
            cells.append(replace(cell, case=case, variant=variant, repeat=request.command("diff", *named)))
        has_revision = any(side.revision for side in sides)
        shrink = None if has_revision else request.command("shrink", *named, "--out", "repro")
        return compare_cells(
            folders, cells, run, same_code=sides[0].revision == sides[1].revision, shrink=shrink
        )


def _cell(folder: Folder, toolchain: Toolchain, request: Request) -> Cell:
    """A side's cell.

    With a state it plans twice: the first plan shows the proxy what a refresh would fill in.
    """
    flags = tuple(request.for_variables(folder.variables).spec.var_flags)
    cell = folder.variant(_VARIANT).cell(toolchain)
    cell = cell.map_inputs(lambda inputs: in_its_region(replace(inputs, var_flags=flags)))
    if cell.inputs.state is None:
        return cell
    return replace(cell, steps=(*cell.steps, replace(cell.steps[-1], name="plan-2")))
