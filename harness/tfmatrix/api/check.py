"""`Harness.check`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, get_args

from tfmatrix.api import arguments
from tfmatrix.api.arguments import ModuleArguments, PathLike, Paths
from tfmatrix.api.base import HarnessBase
from tfmatrix.errors import Fatal
from tfmatrix.spec.check import Requirement

if TYPE_CHECKING:
    from tfmatrix.check.report import CheckReport


class CheckMethods(HarnessBase):
    """Checks modules as they are checked out. A project's sources and pins hold, but no pin is added."""

    def check(
        self,
        paths: Paths = None,
        *,
        require: str | None = None,
        quick: bool | None = None,
        examples: bool | None = None,
        tests: bool | None = None,
        alone: bool = False,
        fix: bool = False,
        fresh: bool = False,
        show_values: bool = False,
        root: PathLike | None = None,
        **given: Unpack[ModuleArguments],
    ) -> "CheckReport":
        """Find where modules really work, and whether what they declare is true.

        What is left at None is as `check:` in matrix.yaml says.
        """
        from tfmatrix.check.checking import check_modules
        from tfmatrix.check.documents import for_history
        from tfmatrix.check.fixes import write_fixes
        from tfmatrix.check.options import Options
        from tfmatrix.check.result_cache import ResultCache

        if require not in (None, *get_args(Requirement)):
            raise Fatal(f"--require {require} is not a depth.", "Give validate, plan or test.")
        folders = arguments.paths(paths) or (Path(),)
        arguments.refuse_unknown(given, ModuleArguments)
        inputs, flags = arguments.input_flags(given), arguments.version_lists(given)
        chosen = {"require": require, "quick": quick, "examples": examples, "tests": tests}
        with self.recorded("check", "modules") as run:
            kept = self.project.matrix.check.model_copy(
                update={k: v for k, v in chosen.items() if v is not None}
            )
            options = Options(
                kept,
                self.root,
                alone=alone,
                root=Path(root) if root else None,
                fix=fix,
                show_values=show_values,
            )
            setting = f"{self.settings.runtime} {self.settings.direct}"
            cache = ResultCache(
                self.history.path.with_name("checks"), run.observe, setting, fresh=fresh, keep=not show_values
            )
            report = check_modules(folders, inputs, flags, options, self.project.resolver, cache)
            if report.modules:
                recording = run.begin([result.id for result in report.results])
                for result in report.results:
                    recording.add(result)
            narrowed = bool(flags or kept.quick or alone or len(folders) > 1 or False in (examples, tests))
            for module in report.modules:
                run.add_module(for_history(module, narrowed=narrowed or folders[0].is_file()))
            run.finish(report.status)
        if fix and report.fixes:
            write_fixes(report.fixes)
            return replace(report, fixed=True)
        return report
