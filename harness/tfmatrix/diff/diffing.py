"""A whole diff: from a folder and two sides to their comparison."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from tfmatrix.check.choices import Choices
from tfmatrix.check.folders import Folder, module_folder
from tfmatrix.compare.behaviour import Run
from tfmatrix.diff.comparison import Comparison, compare_cells
from tfmatrix.diff.revisions import at_revision
from tfmatrix.diff.sides import Side, cell_of, toolchains_of
from tfmatrix.matrix.cells import Case
from tfmatrix.matrix.input_flags import InputFlags, as_argument
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.workspace.root import root_of


def diff_module(
    project: Project,
    path: Path,
    sides: tuple[Side, Side],
    flags: InputFlags,
    run: Run,
    *,
    root: Path | None,
    private: bool,
) -> Comparison:
    given, resolver = flags.together(), project.resolver
    words = ("--root", as_argument(root)) if root else ()
    given = replace(given, inputs=replace(given.inputs, private=private), words=(*given.words, *words))
    module_folder(path)
    with project.store.temporary_folder() as scratch:

        @cache
        def load(revision: str | None) -> Folder:
            if revision is None:
                return Folder.load(path, resolver.module, root=root)
            return Folder.load(
                module_folder(at_revision(path, revision, Path(mkdtemp(dir=scratch)))), resolver.module
            )

        folders = load(sides[0].revision), load(sides[1].revision)
        flags.check_names(folders[0].variables | folders[1].variables)
        toolchains = toolchains_of(folders, sides, given.inputs.state, Choices(resolver, VersionLists()))
    case = Case(path.resolve().relative_to(root_of(path, root).parent).as_posix(), as_argument(path))
    named = (case.path, "--from", sides[0].written(toolchains[0]), "--to", sides[1].written(toolchains[1]))
    repeat = given.command("diff", *named)
    cells = [cell_of(case, *side, given, repeat) for side in zip(sides, folders, toolchains, strict=True)]
    same_code = sides[0].revision == sides[1].revision
    shrink = (
        None if any(side.revision for side in sides) else given.command("shrink", *named, "--out", "repro")
    )
    return compare_cells(folders, cells, run, same_code=same_code, shrink=shrink)
