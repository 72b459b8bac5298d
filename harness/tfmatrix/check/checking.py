"""A whole check, from folders and flags to its report.

Each phase returns values that no later one changes.
"""

from collections.abc import Sequence
from pathlib import Path

from tfmatrix.check.baselines import can_run, find_baselines
from tfmatrix.check.cells import PLAIN_VARIANT, Cells, Subject
from tfmatrix.check.discovery import Options, children_of, find_scope
from tfmatrix.check.notes import differences
from tfmatrix.check.report import CheckReport, module_reports
from tfmatrix.check.trials import run_trials, with_what_varies
from tfmatrix.history.unchanged import CachingRunner
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder, FolderLoader
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.model.stub_names import ALL_THE_REST
from tfmatrix.model.toolchain import check_used


def check_modules(
    project: Project, paths: Sequence[Path], request: Request, options: Options, runner: CachingRunner
) -> CheckReport:
    # 1. Scope: each folder, with each set of inputs.
    requests = {name or PLAIN_VARIANT: own for name, own in request.apart().items()}
    loader = FolderLoader(
        project, requests, "marked" if options.show_values else "private", options.settings.address
    )
    scope = find_scope(paths, loader, options)
    if all(map(Path.is_dir, paths)):  # a hook gives the same flags whatever files have changed
        _refuse_unused_flags(request, scope.folders)
    choices = Choices(project.resolver, options.lists.under(request.versions), quick=options.settings.quick)
    subjects = _subjects(scope.folders, loader, choices, options)
    cells = Cells(scope.folders, choices, runner)

    # 2. Baseline: the inputs and the toolchain that take each furthest.
    baselines = find_baselines(subjects, cells)

    # 3. Trials: each version against that baseline.
    measured = run_trials(baselines, cells, options)
    measured = with_what_varies(measured, [one for one in measured if any(differences([one]))], cells)

    # 4. Report: what the trials say of each declaration.
    results = [done.result for done in cells.runs.values()]
    stubs = {*request.spec.stubs, *(() if scope.left_out else options.settings.stubs)} - {ALL_THE_REST}
    unused = stubs.difference(*(result.stubs for result in results))
    return CheckReport(
        modules=list(module_reports(measured, choices, options)),
        results=results,
        ran=runner.ran,
        options=options,
        left_out=scope.left_out,
        unused_stubs=sorted(unused) if any(result.outcome == "pass" for result in results) else [],
        silent_sources=list(project.resolver.silent.values()),
        hides=any(done.hides for done in cells.runs.values()),
    )


def _refuse_unused_flags(request: Request, folders: Sequence[Folder]) -> None:
    request.check_variables({name for folder in folders for name in folder.variables})
    if not any(folder.plain.missing_module for folder in folders):  # such a module may use more providers
        used = {name for folder in folders for name in folder.providers}
        check_used(request.versions.providers, used, "The module")


def _subjects(
    folders: Sequence[Folder], loader: FolderLoader, choices: Choices, options: Options
) -> list[Subject]:
    """Each folder with each set of inputs; then the children of each module that cannot run."""
    sets = list(loader.requests.items())
    subjects = [Subject.of(folder, *own, options.settings) for folder in folders for own in sets]
    for folder in folders:
        if not (folder.parent or can_run(folder, choices.baseline(folder)[1])):
            subjects += [
                Subject.of(child, *sets[0], options.settings) for child in children_of(folder, loader)
            ]
    return subjects
