"""`Harness.diff`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import InputArguments, PathLike
from tfmatrix.api.base import HarnessBase

if TYPE_CHECKING:
    from tfmatrix.diff.comparison import Comparison


class DiffMethods(HarnessBase):
    """Compares a module's plans on two toolchains."""

    def diff(
        self,
        path: PathLike = ".",
        *,
        before: str = "",
        after: str = "",
        root: PathLike | None = None,
        show_values: bool = False,
        **given: Unpack[InputArguments],
    ) -> "Comparison":
        """What a plan does differently after an upgrade. A side is written like rev=main,terraform=1.5.7."""
        from tfmatrix.diff.diffing import diff_module
        from tfmatrix.diff.sides import Side

        arguments.refuse_unknown(given, InputArguments)
        flags, sides = arguments.input_flags(given), (Side.parse("--from", before), Side.parse("--to", after))
        with self.recorded("diff") as run:
            found = diff_module(
                self.project,
                Path(path),
                sides,
                flags,
                run.observe,
                root=Path(root) if root else None,
                private=not show_values,
            )
            recording = run.begin([result.id for result in found.results])
            for result in found.results:
                recording.add(result)
            run.finish(found.status)
        return found
