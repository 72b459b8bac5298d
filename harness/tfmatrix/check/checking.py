"""A whole check: from folders and flags to its report."""

from collections.abc import Sequence
from pathlib import Path

from tfmatrix.check.choices import Choices
from tfmatrix.check.discovery import find_scope
from tfmatrix.check.notes import differences
from tfmatrix.check.options import Options
from tfmatrix.check.report import CheckReport, module_reports
from tfmatrix.check.result_cache import ResultCache
from tfmatrix.check.survey import Survey
from tfmatrix.matrix.input_flags import InputFlags
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.stub_names import ALL_THE_REST
from tfmatrix.model.toolchain import check_used
from tfmatrix.store.resolver import Resolver


def check_modules(
    paths: Sequence[Path],
    given: InputFlags,
    flags: VersionLists,
    options: Options,
    resolver: Resolver,
    cache: ResultCache,
) -> CheckReport:
    sets, scope = given.apart(), find_scope(paths, resolver.module, options)
    folders = scope.folders
    if all(map(Path.is_dir, paths)):  # a hook gives the same flags whatever files have changed
        given.check_names({name for folder in folders for name in folder.variables})
        if not any(folder.plain.missing_module for folder in folders):  # such a module may use more providers
            check_used(
                flags.providers, {name for folder in folders for name in folder.providers}, "The module"
            )
    choices = Choices(resolver, options.lists.under(flags), quick=options.settings.quick)
    survey = Survey(folders, sets, choices, cache, options)
    survey.run()
    survey.find_what_varies(list(dict.fromkeys(found.target for found in differences(survey.targets))))
    cache.prune()
    results = list(survey.cells.results.values())
    stubs = {*sets[0].inputs.stubs, *(() if scope.left_out else options.settings.stubs)} - {ALL_THE_REST}
    unused = stubs - {stub for result in results for stub in result.stubs}
    planned = any(result.outcome == "pass" for result in results)
    return CheckReport(
        list(module_reports(survey)),
        results,
        cache.ran,
        options,
        scope.left_out,
        sorted(unused) if planned else [],
        list(resolver.silent.values()),
    )
