"""Runs `check` and `diff` from their options to their exit status."""

import time
from collections.abc import Sequence
from pathlib import Path

from tfmatrix.cli.running import Running
from tfmatrix.data import is_offline
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.execution.settings import Settings
from tfmatrix.explore.check.choices import Choices
from tfmatrix.explore.check.findings import exit_status, findings_of
from tfmatrix.explore.check.folders import Folder, find_folders, module_folder
from tfmatrix.explore.check.inputs import InputFlags
from tfmatrix.explore.check.survey import Survey
from tfmatrix.explore.diff.comparison import Comparison, without_state_in_messages
from tfmatrix.explore.diff.sides import Named, cells_of
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import working_root
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.results import Result, document
from tfmatrix.model.toolchain import ENGINES, refers_to, short_name
from tfmatrix.render.check_summary import show_findings
from tfmatrix.render.console import print_json, say, warn
from tfmatrix.render.diff_summary import show_comparison
from tfmatrix.text import counted, listed


def run_check(
    paths: Sequence[Path],
    given: InputFlags,
    flags: VersionLists,
    settings: Settings,
    *,
    examples: bool,
    as_json: bool,
) -> int:
    started, sets = time.monotonic(), given.apart()
    with _running("check", settings) as running:

        def run(cells: Sequence[Cell]) -> list[Result]:
            _announce_downloads(running, cells)
            return running.run(cells)

        resolver = running.project.resolver
        folders = find_folders(paths, resolver.module, examples=examples)
        given.check_names({name for folder in folders for name in folder.variables})
        _check_providers(flags, folders)
        survey = Survey(folders, sets, Choices(resolver, flags), run)
        survey.run()
        findings, results = findings_of(survey), list(survey.results.values())
        running.finish(status := exit_status(findings))
        for reason in resolver.silent.values():
            warn(f"Versions may be missing: {reason}", "yellow")
    if as_json:
        print_json(document(results, modules=[found.to_json() for found in findings]))
        return status
    for found in findings:
        show_findings(found)
        say()
    seconds = time.monotonic() - started
    say(
        f"{counted(len(results), 'cell')} in {seconds:.1f} s. A pass proves only the inputs that it had.",
        "dim",
    )
    return status


def run_diff(
    path: Path,
    given: InputFlags,
    sides: tuple[Named, Named],
    state: Path | None,
    settings: Settings,
    *,
    as_json: bool,
) -> int:
    inputs, has_state = given.together(), state is not None
    with _running("diff", settings) as running:
        resolver = running.project.resolver
        folder = Folder.load(module_folder(path), resolver.module)
        given.check_names(folder.variables)
        cells = cells_of(folder, inputs, state, sides, Choices(resolver, VersionLists()))
        _announce_downloads(running, cells)
        # Not `running.run`, which would store each result as it comes.
        recording, ran = running.begin(cells), {result.id: result for result in running.session.run(cells)}
        before, after = (without_state_in_messages(ran[cell.id], cell) for cell in cells)
        found = Comparison(folder, cells[1].main.toolchain, before, after, has_state)
        for result in found.storable:
            recording.add(result)
        running.finish(found.status)
    if as_json:
        print_json(document(found.storable, **found.to_json()))
    else:
        show_comparison(found)
    return found.status


def _running(command: str, settings: Settings) -> Running:
    """Within a project its sources and pins hold, but no pin is added."""
    return Running(command, working_root(), settings)


def _check_providers(flags: VersionLists, folders: Sequence[Folder]) -> None:
    used = {name for folder in folders for name in folder.providers}
    # A module that could not be fetched may use more.
    for name in () if any(folder.plain.missing_module for folder in folders) else flags.providers:
        if not any(refers_to(name, package) for package in used):
            problem = f"--provider names {short_name(name)}, which the module does not use."
            raise Fatal(problem, suggestion(short_name(name), map(short_name, used)))


def _announce_downloads(running: Running, cells: Sequence[Cell]) -> None:
    store = running.project.store
    needed = running.session.needed_builds(cells) if cells else []
    absent = [build for build in needed if build.sha256 and not store.program(build.sha256)]
    engines = [build for build in absent if build.name in ENGINES]
    large = [build for build in absent if build not in engines and not is_offline(build.name)]
    if len(engines) > 1:
        warn(f"About to download {len(engines)} engines, about 100 MB each unpacked.")
    if large:
        warn(f"About to download {listed(map(str, large))}: up to about 1 GB each unpacked.")
