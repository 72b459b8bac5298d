"""A whole check: from folders and flags to its report."""

from collections.abc import Sequence
from pathlib import Path

from tfmatrix.compare.behaviour import Run
from tfmatrix.explore.check.choices import Choices
from tfmatrix.explore.check.findings import CheckReport, findings_of
from tfmatrix.explore.check.folders import find_folders
from tfmatrix.explore.check.notes import differences
from tfmatrix.explore.check.survey import Survey
from tfmatrix.matrix.input_flags import InputFlags
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.toolchain import check_used
from tfmatrix.store.resolver import Resolver


def check_modules(
    paths: Sequence[Path],
    given: InputFlags,
    flags: VersionLists,
    resolver: Resolver,
    run: Run,
    *,
    examples: bool,
) -> CheckReport:
    sets, folders = given.apart(), find_folders(paths, resolver.module, examples=examples)
    given.check_names({name for folder in folders for name in folder.variables})
    if not any(folder.plain.missing_module for folder in folders):  # such a module may use more providers
        check_used(flags.providers, {name for folder in folders for name in folder.providers}, "The module")
    survey = Survey(folders, sets, Choices(resolver, flags), run)
    survey.run()
    survey.find_what_varies(list(dict.fromkeys(found.target for found in differences(survey.targets))))
    return CheckReport(findings_of(survey), list(survey.results.values()), list(resolver.silent.values()))
