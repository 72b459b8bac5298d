"""`Harness.new` and `Harness.record`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import FolderArguments, PathLike, VersionArguments
from tfmatrix.api.base import HarnessBase
from tfmatrix.model.results import Exit

if TYPE_CHECKING:
    from tfmatrix.authoring.record import Recorded


class AuthoringMethods(HarnessBase):
    """Writes cases and their rules. `bad` is a release that shows the bug, as VERSION or NAME=VERSION."""

    def new(
        self,
        name: str,
        source: PathLike,
        *,
        title: str | None = None,
        issue: str | None = None,
        bad: str | None = None,
        **given: Unpack[FolderArguments],
    ) -> "Recorded":
        """Make the case cases/NAME from a folder, and record what it does."""
        from tfmatrix.authoring.new import Request, new_case

        lists, options = arguments.version_lists(given), arguments.folder_options(given)
        self._need_project()
        with self.recorded("new") as run:
            recorded = new_case(
                self.project, Request(name, Path(source), title, issue, lists, options, bad), run
            )
            self.project.add_pins()
            run.finish(Exit.OK)
        return recorded

    def record(
        self, path: PathLike, *, bad: str | None = None, **versions: Unpack[VersionArguments]
    ) -> list["Recorded"]:
        """Run each case under `path`, and write what it does into its rules."""
        from tfmatrix.authoring.case_text import save
        from tfmatrix.authoring.record import record

        arguments.refuse_unknown(versions, VersionArguments)
        flags, done = arguments.version_lists(versions), []
        self._need_project([Path(path)])
        with self.recorded("record") as run:
            project = self.project
            for case in [
                project.case(file, flags, judged=False) for file in project.case_paths([Path(path)])
            ]:
                done.append(recorded := record(case, run, bad))
                if recorded.written:
                    save(case.file, recorded.file.text)
            if not flags:
                project.add_pins()
            run.finish(Exit.OK)
        return done
