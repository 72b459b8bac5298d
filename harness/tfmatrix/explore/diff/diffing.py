"""A whole diff: from a folder and two sides to their comparison."""

from dataclasses import replace
from pathlib import Path

from tfmatrix.compare.behaviour import Run
from tfmatrix.explore.check.choices import Choices
from tfmatrix.explore.check.folders import Folder, module_folder
from tfmatrix.explore.diff.comparison import Comparison, compare_cells
from tfmatrix.explore.diff.revisions import at_revision
from tfmatrix.explore.diff.sides import Side, cell_of, toolchains_of
from tfmatrix.matrix.cells import Case
from tfmatrix.matrix.input_flags import InputFlags, as_argument
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.workspace.root import root_of


def diff_module(
    project: Project, path: Path, sides: tuple[Side, Side], flags: InputFlags, run: Run, *, private: bool
) -> Comparison:
    given, resolver = flags.together(), project.resolver
    given = replace(given, inputs=replace(given.inputs, private=private))
    with project.store.temporary_folder() as scratch:
        places = {None: module_folder(path)} | {
            side.revision: module_folder(at_revision(path, side.revision, scratch / str(number)))
            for number, side in enumerate(sides)
            if side.revision
        }
        loaded = {
            revision: Folder.load(places[revision], resolver.module)
            for revision in {s.revision for s in sides}
        }
        folders = loaded[sides[0].revision], loaded[sides[1].revision]
        flags.check_names(folders[0].variables | folders[1].variables)
        toolchains = toolchains_of(folders, sides, given.inputs.state, Choices(resolver, VersionLists()))
    case = Case(path.resolve().relative_to(root_of(path).parent).as_posix(), as_argument(path))
    words = (case.path, "--from", sides[0].written(toolchains[0]), "--to", sides[1].written(toolchains[1]))
    repeat = given.command("diff", *words)
    cells = [cell_of(case, *side, given, repeat) for side in zip(sides, folders, toolchains, strict=True)]
    same_code = sides[0].revision == sides[1].revision
    shrink = given.command("shrink", *words, "--out", "repro") if not any(s.revision for s in sides) else None
    return compare_cells(folders, cells, run, same_code=same_code, shrink=shrink)
