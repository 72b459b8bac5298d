"""`Harness.check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import ModuleArguments, Paths
from tfmatrix.api.base import HarnessBase

if TYPE_CHECKING:
    from tfmatrix.explore.check.findings import CheckReport


class CheckMethods(HarnessBase):
    """Checks modules as they are checked out. A project's sources and pins hold, but no pin is added."""

    def check(
        self, paths: Paths = None, *, examples: bool = True, **given: Unpack[ModuleArguments]
    ) -> "CheckReport":
        """Find where modules really work, and whether what they declare is true."""
        from tfmatrix.explore.check.checking import check_modules

        folders = arguments.paths(paths) or (Path(),)
        inputs, flags = arguments.input_flags(given), arguments.version_lists(given)
        with self.recorded("check") as run:
            with_examples = examples and len(folders) == 1
            report = check_modules(folders, inputs, flags, self.project.resolver, run, examples=with_examples)
            run.finish(report.status)
        return report
