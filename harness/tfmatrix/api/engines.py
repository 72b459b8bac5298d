"""`Harness.toolchains` and `Harness.engine`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import FolderArguments, PathLike
from tfmatrix.api.base import HarnessBase
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.plain_folder import variant_at
from tfmatrix.matrix.toolchains import VersionLists

if TYPE_CHECKING:
    from tfmatrix.api.isolated_engine import IsolatedEngine


class EngineMethods(HarnessBase):
    """Hands out engines for a program's own commands."""

    def toolchains(self, path: PathLike = ".", **given: Unpack[FolderArguments]) -> list[Cell]:
        """A folder on each toolchain of the matrix, or else on the newest Terraform. `engine` opens one."""
        flags = arguments.version_lists(given)
        with self:
            variant = variant_at(self.project, Path(path), None, flags, arguments.folder_options(given))
            if not variant.lists.engines:
                flags = VersionLists.from_flags(["latest"], None, None).under(flags)
                variant = variant_at(self.project, Path(path), None, flags, arguments.folder_options(given))
            cells = variant.cells()
            if self.project.matrix_path and not flags:
                self.project.add_pins()
        return cells

    @contextmanager
    def engine(
        self, path: PathLike | Cell = ".", **given: Unpack[FolderArguments]
    ) -> Iterator["IsolatedEngine"]:
        """An engine in isolation, on a copy of a folder. The versions must come to one toolchain."""
        from tfmatrix.api.isolated_engine import DidNotRun, IsolatedEngine

        if isinstance(path, Cell) and given:
            raise Fatal("A cell has its versions and inputs already.", "Give the keywords to `toolchains`.")
        with self:
            cell, *others = [path] if isinstance(path, Cell) else self.toolchains(path, **given)
            if others:
                raise Fatal(
                    f"That selects {len(others) + 1} toolchains.", "Name one, or loop over `toolchains`."
                )
            runner = self.session.runner
            if not_run := runner.preflight(cell):
                raise DidNotRun(not_run)
            with runner.engine(cell.steps) as engine:
                yield IsolatedEngine(engine, cell, runner.preflight)
