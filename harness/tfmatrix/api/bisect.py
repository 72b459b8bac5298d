"""`Harness.bisect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import FolderArguments, PathLike
from tfmatrix.api.base import HarnessBase
from tfmatrix.matrix.plain_folder import variant_at

if TYPE_CHECKING:
    from tfmatrix.bisect.bisection import Bisection


class BisectMethods(HarnessBase):
    """Searches releases for changes of behaviour."""

    def bisect(
        self,
        path: PathLike,
        *,
        variant: str | None = None,
        everything: bool = False,
        **given: Unpack[FolderArguments],
    ) -> "Bisection":
        """Find every release at which a case or a folder behaves differently. One version must be a range."""
        from tfmatrix.bisect.bisection import bisect_line
        from tfmatrix.bisect.line import line_of, moving_package

        flags, options = arguments.version_lists(given), arguments.folder_options(given)
        moving_package(flags)
        with self.recorded("bisect") as run:
            line = line_of(variant_at(self.project, Path(path), variant, flags, options), flags)
            switches = [
                flag for flag, on in (("--all", everything), ("--direct", self.settings.direct)) if on
            ]
            command = options.command("bisect", str(path), *line.flags(), *switches)
            found = bisect_line(line, run, command, everything=everything)
            run.finish(found.status)
        return found
