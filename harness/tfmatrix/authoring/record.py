"""Runs a case without judging it, and gives back its file with rules that describe what happened."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice

from tfmatrix.authoring.case_text import with_lists, with_rules
from tfmatrix.authoring.expectations import holds_for
from tfmatrix.authoring.inference import Toolchains, infer
from tfmatrix.compare.behaviour import EMULATOR_DOUBT, Behaviour, ended_alike
from tfmatrix.compare.facts import RunCells, Varying, run_again, varying_facts
from tfmatrix.compare.messages import SURE_RUNS, Message, may_race, races_in
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.expand import LoadedCase, Variant
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import Lists, VersionLists
from tfmatrix.model.results import CellRun, Result
from tfmatrix.model.words import observed
from tfmatrix.spec.rules import Rule, Versions, rule_for
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.text import counted

_MOST_NAMED = 5
_Runs = dict[str, list[CellRun]]  # by cell


class NotRecorded(Fatal):
    """Some cell gave no answer that could be written down."""

    def __init__(self, problem: str, causes: list[str], next_step: str, results: list[Result]) -> None:
        more = [f"and {len(causes) - _MOST_NAMED} more"] if len(causes) > _MOST_NAMED else []
        lines = [f"Nothing was recorded: {problem}.", *(f"  {c}" for c in causes[:_MOST_NAMED] + more)]
        super().__init__("\n".join(lines), next_step, status=3)
        self.results = results


@dataclass(frozen=True)
class Recorded:
    """A case's file with its new rules, and the runs behind them."""

    file: YamlFile
    rules: dict[str, list[Rule]]  # by variant
    results: list[Result]
    remarks: list[str]
    written: bool  # the file differs from what it was


def record(case: LoadedCase, run: RunCells, bad: str | None = None) -> Recorded:
    """Run an unjudged case, and infer its rules. Nothing is written to disk."""
    cells = case.cells()
    runs = _observed(case, cells, run)
    results = [runs[cell.id][0].result for cell in cells]
    listed = cells
    if case.expansion.flags:
        with suppress(Fatal):  # the case may have no versions but those of the flags
            listed = cells + _reread(case, case.file, flags=False, judged=False).cells()
    rules, remarks = {}, []
    for variant in case.variants:
        own = list({cell.id: cell for cell in listed if cell.variant == variant.name}.values())
        evidence = _evidence(own, runs, has_rules=bool(variant.spec.expect))
        varying = varying_facts(seen for _, seen in evidence.ran)
        old = variant.spec.expect
        shows_bug = variant.name == "broken" or all(other.name != "broken" for other in case.variants)
        known_bad = bad if shows_bug and variant.name != "fixed" else None
        new = infer(evidence, old, varying, known_bad) if evidence.ran else old
        rules[variant.name] = new
        remarks += _remarks(variant, evidence, new, varying)
    file = with_rules(case.file, rules)
    for cell in _reread(case, file).cells():
        first = runs[cell.id][0].result
        if first.ran and not (cell.rule and holds_for(cell.rule, runs[cell.id])):
            cause = f"{cell.id}: {observed(first)}"
            raise NotRecorded("the rules would not hold", [cause], "Write this one yourself.", results)
    if case.expansion.flags:
        for variant in case.variants:
            if not _runs_as_listed(case, file, variant.name):
                file = with_lists(file, variant.name, _with_flags(case, variant.name))
                remarks.append(
                    f"'{variant.name}' would reproduce nothing without these versions: now listed."
                )
        _reread(case, file, flags=False).cells()
    return Recorded(file, rules, results, list(dict.fromkeys(remarks)), file.text != case.file.text)


def _observed(case: LoadedCase, cells: list[Cell], run: RunCells) -> _Runs:
    """Each cell's runs: two or more, to see what varies. A timeout has been repeated already."""
    old = {variant.name: variant.spec.expect for variant in case.variants}
    latest = {cell.id: cell for cell in cells}
    runs: _Runs = {}

    def start_over(changed: list[Cell]) -> dict[str, Result]:
        latest.update({cell.id: cell for cell in changed})
        runs.update({done.result.id: [done] for done in run(changed)})
        return {name: own[0].result for name, own in runs.items()}

    first = start_over(cells)
    # A rule must say of a file that one version changes what the others leave in it.
    first = start_over(_reading_all_files(cells, first))
    # Only its rule can tell that such a cell is an expected failure, or rests on a schema's guess.
    asked = []
    for cell in latest.values():
        rule, result = rule_for(old[cell.variant], _versions(cell)), first[cell.id]
        held_back = result.outcome in ("skipped", "blocked") and rule.outcome == "fail"
        if held_back or (result.schema_only and result.ran and old[cell.variant]):
            asked.append(replace(cell, rule=rule))
    first = start_over(asked)
    _refuse_gaps(list(first.values()))
    ended = [cell for cell in latest.values() if first[cell.id].outcome in ("pass", "fail", "crash")]
    for done in run_again(run, ended):
        runs[done.result.id].append(done)
    for done in run([latest[name] for name in _doubted(list(latest.values()), runs)]):
        runs[done.result.id].append(done)
    _refuse_gaps(
        [max((done.result for done in own), key=lambda result: result.incomplete) for own in runs.values()]
    )
    unsteady = []
    for name, own in runs.items():
        if not ended_alike(own):
            unsteady.append(f"{name}: {', then '.join(dict.fromkeys(observed(done.result) for done in own))}")
    if unsteady:
        problem = f"{counted(len(unsteady), 'cell')} ended differently when run again"
        raise NotRecorded(problem, unsteady, "Make the reproduction repeatable.", list(first.values()))
    return runs


def _doubted(cells: list[Cell], runs: _Runs) -> list[str]:
    """The further runs that it takes to have seen each failure often enough to know its alternatives."""
    failures: list[tuple[str, Behaviour, list[str]]] = []
    for cell in (cell for cell in reversed(cells) if all(may_race(run.result) for run in runs[cell.id])):
        own = Behaviour.of(runs[cell.id], to_show=True)
        for variant, other, names in failures:
            if variant == cell.variant and own.matches(other, Message.resembles):
                names.append(cell.id)
                break
        else:
            failures.append((cell.variant, own, [cell.id]))
    return [
        name for *_, names in failures for name in islice(cycle(names), max(SURE_RUNS - 2 * len(names), 0))
    ]


def _reading_all_files(cells: list[Cell], results: dict[str, Result]) -> list[Cell]:
    """The cells that did not read some file which another cell of their variant changed, now reading it."""
    read = {c.id: set(results[c.id].steps[-1].files or ()) for c in cells if results[c.id].outcome == "pass"}
    lacking = []
    for cell in (cell for cell in cells if cell.id in read):
        wanted = {
            place for other in cells if other.variant == cell.variant for place in read.get(other.id, ())
        }
        if wanted - read[cell.id]:
            last = replace(cell.steps[-1], reads=replace(cell.steps[-1].reads, files=tuple(sorted(wanted))))
            lacking.append(replace(cell, steps=(*cell.steps[:-1], last)))
    return lacking


def _refuse_gaps(results: list[Result]) -> None:
    gaps = [result for result in results if result.incomplete]
    if gaps or not any(result.ran for result in results):
        causes = [f"{result.id}: {result.outcome}: {result.reason}" for result in gaps or results]
        problem = f"{counted(len(causes), 'cell')} did not run" if causes else "`only` leaves no cell"
        next_step = "Remove the cause, or choose other versions."
        if any(result.outcome == "blocked" for result in gaps):
            next_step = "Give it what it needs: --var or --stubs, or `vars` or `stubs` in case.yaml."
        raise NotRecorded(problem, causes, next_step, results)


def _evidence(cells: Sequence[Cell], runs: _Runs, *, has_rules: bool) -> Toolchains:
    evidence = Toolchains()
    for cell in cells:
        seen = runs.get(cell.id)
        if seen and seen[0].result.ran:
            evidence.ran.append((_versions(cell), seen))
        elif not any(build.wanted for build in cell.main.toolchain.builds):
            excused = seen and (seen[0].result.outcome == "skipped" or not has_rules)
            (evidence.excused if excused else evidence.not_run).append(_versions(cell))
    return evidence


def _remarks(variant: Variant, evidence: Toolchains, new: list[Rule], varying: Varying) -> list[str]:
    old, remarks = variant.spec.expect, []
    if evidence.not_run:
        idle = counted(len(evidence.not_run), "cell")
        remarks.append(f"'{variant.name}' expects what it did before of {idle} that did not run.")
    if names := sorted({fact.name for fact, _ in varying if fact.kind == "output"}):
        remarks.append(f"No rule holds the outputs that vary from run to run: {', '.join(names)}.")
    cells = [[run.result for run in runs] for _, runs in evidence.ran]
    if any(results[0].outcome != "pass" and races_in([results]) for results in cells):
        remarks.append(f"The errors of '{variant.name}' vary from run to run. Its rules allow each one seen.")
    if any(results[0].cloud == "emulated" for results in cells):
        remarks.append(EMULATOR_DOUBT)
    kept = {rule.note for rule in new}
    return remarks + [f"This note no longer applies: {r.note}" for r in old if r.note and r.note not in kept]


def _runs_as_listed(case: LoadedCase, file: YamlFile, name: str) -> bool:
    try:
        _variant(_reread(case, file, flags=False), name).cells()
    except Fatal:
        return False
    return True


def _with_flags(case: LoadedCase, name: str) -> VersionLists:
    """The variant's lists, with the versions of the flags added."""
    variant, flags = _variant(_reread(case, case.file, flags=False), name), case.expansion.flags
    own = VersionLists(providers=variant.spec.providers).relative_to(case.folder).providers
    providers = {**own, **{package: variant.lists.of_provider(package) for package in flags.providers}}

    def joined(listed: Lists, more: Lists) -> Lists:
        return {n: list(dict.fromkeys([*listed.get(n, ()), *more.get(n, ())])) for n in {**listed, **more}}

    return VersionLists(
        joined(variant.lists.engines, flags.engines) if flags.engines else {},
        joined(providers, flags.providers) if flags.providers else {},
    )


def _variant(case: LoadedCase, name: str) -> Variant:
    return next(variant for variant in case.variants if variant.name == name)


def _reread(case: LoadedCase, file: YamlFile, *, flags: bool = True, judged: bool = True) -> LoadedCase:
    expansion = case.expansion
    return LoadedCase.read(
        file, replace(expansion, judged=judged, request=expansion.request if flags else Request())
    )


def _versions(cell: Cell) -> Versions:
    return {build.name: build.version and build.version.release for build in cell.main.toolchain.builds}
