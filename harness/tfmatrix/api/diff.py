"""`Harness.diff`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import InputArguments, PathLike
from tfmatrix.api.base import HarnessBase
from tfmatrix.matrix.toolchains import VersionLists

if TYPE_CHECKING:
    from tfmatrix.explore.diff.comparison import Comparison


class DiffMethods(HarnessBase):
    """Compares a module's plans on two toolchains."""

    def diff(
        self, path: PathLike = ".", *, before: str, after: str, **given: Unpack[InputArguments]
    ) -> "Comparison":
        """What a plan does differently after an upgrade. Each side is written like terraform=1.5.7,aws=5."""
        from tfmatrix.explore.check.choices import Choices
        from tfmatrix.explore.check.folders import Folder, module_folder
        from tfmatrix.explore.diff.comparison import compare_cells
        from tfmatrix.explore.diff.sides import cells_of, parse_side

        flags, sides = arguments.input_flags(given), (parse_side("--from", before), parse_side("--to", after))
        inputs = flags.together()
        with self.recorded("diff") as run:
            resolver = self.project.resolver
            folder = Folder.load(module_folder(Path(path)), resolver.module)
            flags.check_names(folder.variables)
            cells = cells_of(folder, inputs, sides, Choices(resolver, VersionLists()))
            found = compare_cells(folder, cells, run.observe)
            recording = run.begin([cell.id for cell in cells])
            for result in found.storable:
                recording.add(result)
            run.finish(found.status)
        return found
