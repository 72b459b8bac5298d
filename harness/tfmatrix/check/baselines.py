"""The baseline phase of a check: for each subject, the inputs and the toolchain that take it furthest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfmatrix.check.cells import Cells, Subject
from tfmatrix.check.inputs.guess import Guess
from tfmatrix.check.inputs.mending import NextGuesses
from tfmatrix.compare.evidence import PLANNED, VALIDATED, depth, failed
from tfmatrix.hcl.graph import without_instance_keys
from tfmatrix.log import log
from tfmatrix.matrix.choices import Choices, Providers
from tfmatrix.matrix.folders import Folder
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.model.results import NO_CHANGE, CellRun, Result
from tfmatrix.model.stub_names import REMOTE_STATE
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain

_MOST_GUESSES = 12
_MOST_GUESSES_TO_SWITCH_ON = 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """What every trial of a subject is held against."""

    subject: Subject
    guess: Guess
    engine: Build  # these two are held still
    providers: Providers
    run: CellRun  # the one that got furthest
    refusals: tuple[tuple[Toolchain, CellRun], ...] = ()  # the baselines that it has left, the first first

    @property
    def folder(self) -> Folder:
        return self.subject.folder

    @property
    def result(self) -> Result:
        return self.run.result

    @property
    def can_run(self) -> bool:
        return can_run(self.folder, self.providers)

    @property
    def changes(self) -> int | None:
        actions = self.result.actions
        return None if actions is None else sum(action not in NO_CHANGE for action in actions.values())

    @property
    def plans_nothing(self) -> bool:
        """Whether it has resources, and all are switched off.

        Such a plan shows no more than validation does.
        """
        return self.changes == 0 and any(
            any(module.blocks("resource")) for module in self.folder.calls.values()
        )

    @property
    def depth_word(self) -> str:
        return {PLANNED: "planned", VALIDATED: "validated"}.get(depth(self.result), "unchecked")

    @property
    def made_up_values(self) -> dict[str, Any]:
        """The made-up values as they may be shown. One that was found in part may hold something hidden."""
        chosen = {name: self.guess.choices[name] for name in self.guess.made_up}
        return {n: SENSITIVE if n in self.run.hidden_variables else c.value for n, c in chosen.items()}

    @property
    def made_up_data(self) -> list[str]:
        """The data sources and resources whose answers came from neither a provider nor a stub."""
        is_made_up = REMOTE_STATE in self.result.stubs and REMOTE_STATE not in self.subject.guesser.own_stubs
        return [*self.result.made_up, *([REMOTE_STATE] if is_made_up else [])]

    @property
    def outside(self) -> list[Build]:
        """The builds that it is held on, and that the folder does not accept."""
        held = (self.engine, *self.providers.values())
        return [
            build for build in held if build.version and not self.folder.accepts(build.name, build.version)
        ]

    def toolchain(self, choices: Choices) -> Toolchain:
        return choices.toolchain(self.folder, self.engine, self.providers)

    def toolchain_with(self, build: Build, choices: Choices) -> Toolchain:
        """Its toolchain with one build exchanged. Another engine keeps the providers that it can speak to."""
        if build.name in ENGINES:
            return choices.toolchain(self.folder, build, self.providers, adapt=build != self.engine)
        return choices.toolchain(self.folder, self.engine, {**self.providers, build.name: build})

    def engines(self, choices: Choices) -> list[Build]:
        """Every engine to try, its own first."""
        return list(dict.fromkeys([self.engine, *choices.engines(self.folder)]))

    def moved_to(self, engine: Build, providers: Providers, run: CellRun, choices: Choices) -> "Baseline":
        """The baseline on other builds. What it leaves becomes a refusal."""
        refusals = (*self.refusals, (self.toolchain(choices), self.run))
        return replace(self, engine=engine, providers=providers, run=run, refusals=refusals)

    def is_the_modules_fault(self, run: CellRun) -> bool:
        return failed(run.result) and not self.subject.blame.lacks_only_inputs(self.guess, run)

    def depth_of(self, module: Path) -> int:
        """How far it took a module. One that is called with `count = 0` is only validated."""
        reached, folder = depth(self.result), self.folder
        if module not in folder.modules:
            return -1
        if reached < PLANNED or module == folder.path or self.result.actions is None:
            return reached
        planned = [without_instance_keys(address) for address in self.result.actions]
        for calls, called in folder.calls.items():
            start = "".join(f"module.{name}." for name in calls)
            is_planned = not any(called.blocks("resource")) or any(
                address.startswith(start) for address in planned
            )
            if folder.top / called.folder == module and is_planned:
                return PLANNED
        return VALIDATED


def find_baselines(subjects: Sequence[Subject], cells: Cells) -> list[Baseline]:
    """A baseline for each subject.

    Each step takes and gives all of them, so that their cells run together.
    """
    baselines = _first(subjects, cells)
    baselines = _with_better_inputs(baselines, baselines, cells)
    older = _with_older_versions(baselines, cells)
    baselines = _with_better_inputs(older, [one for one in older if one not in baselines], cells)
    baselines = _switched_on(baselines, cells)
    baselines = _with_furthest_engine(baselines, cells)
    cells.runs |= {baseline.result.id: baseline.run for baseline in baselines}
    return baselines


def can_run(folder: Folder, providers: Providers) -> bool:
    """Whether the sources have every module and provider that a folder needs."""
    return not folder.plain.missing_module and all(build.version for build in providers.values())


def _first(subjects: Sequence[Subject], cells: Cells) -> list[Baseline]:
    starts = [
        (subject, subject.guesser.first(), *cells.choices.baseline(subject.folder)) for subject in subjects
    ]
    runs = cells.run(
        cells.for_plan(subject, cells.choices.toolchain(subject.folder, engine, providers), guess)
        for subject, guess, engine, providers in starts
    )
    return [Baseline(*start, run) for start, run in zip(starts, runs, strict=True)]


def _with_better_inputs(baselines: list[Baseline], chosen: list[Baseline], cells: Cells) -> list[Baseline]:
    guessers = {one: NextGuesses(one.subject.guesser, one.subject.blame) for one in chosen}
    first = {one: guessers[one].after(one.guess, one.result) for one in chosen}
    return _with_best_guess(baselines, first, guessers, cells, _MOST_GUESSES)


def _switched_on(baselines: list[Baseline], cells: Cells) -> list[Baseline]:
    """The baselines, with inputs that create something for each named module whose defaults do not."""
    idle = [one for one in baselines if one.changes == 0 and one.folder.role == "named"]
    guessers = {one: NextGuesses(one.subject.guesser, one.subject.blame) for one in idle}
    first = {one: guessers[one].switched_on(one.guess) for one in idle if not one.subject.guesser.is_example}
    return _with_best_guess(baselines, first, guessers, cells, _MOST_GUESSES_TO_SWITCH_ON)


def _with_best_guess(
    baselines: list[Baseline],
    guesses: dict[Baseline, Guess | None],
    guessers: dict[Baseline, NextGuesses],
    cells: Cells,
    most: int,
) -> list[Baseline]:
    """Try each guess, and the next one that each failure gives. The best stays."""
    best = {baseline: baseline for baseline in baselines}
    for _ in range(most):
        tried = {baseline: guess for baseline, guess in guesses.items() if guess}
        for baseline in tried:
            log.info("%s is planned with other inputs, to take it further", baseline.subject.label)
        runs = cells.run(
            cells.for_plan(one.subject, one.toolchain(cells.choices), guess) for one, guess in tried.items()
        )
        for (baseline, guess), run in zip(tried.items(), runs, strict=True):
            if _rank(run.result) > _rank(best[baseline].result):
                best[baseline] = replace(baseline, guess=guess, run=run)
            guesses[baseline] = guessers[baseline].after(guess, run.result)
    return list(best.values())


def _rank(result: Result) -> tuple[int, int, int]:
    return depth(result), len(result.actions or ()), -len(result.errors)


def _with_older_versions(baselines: list[Baseline], cells: Cells) -> list[Baseline]:
    """The baselines, on older versions where the newest may be too new for the module."""
    choices, best = cells.choices, {baseline: baseline for baseline in baselines}
    stopped = [
        one for one in baselines if one.is_the_modules_fault(one.run) or one.result.outcome == "skipped"
    ]
    others = {baseline: choices.other_baselines(baseline.folder) for baseline in stopped}
    while batch := [(baseline, *other) for baseline, rest in others.items() if (other := next(rest, None))]:
        runs = cells.run(
            cells.for_plan(b.subject, choices.toolchain(b.folder, e, held), b.guess) for b, e, held in batch
        )
        for (baseline, engine, providers), run in zip(batch, runs, strict=True):
            if _is_further(run, best[baseline]):
                best[baseline] = best[baseline].moved_to(engine, providers, run, choices)
            if depth(run.result) >= VALIDATED and not baseline.is_the_modules_fault(run):
                del others[baseline]
    return list(best.values())


def _with_furthest_engine(baselines: list[Baseline], cells: Cells) -> list[Baseline]:
    """The baselines, each that does not plan on the engine that takes it furthest."""
    choices, best = cells.choices, {baseline: baseline for baseline in baselines}
    stopped = [one for one in baselines if one.can_run and one.result.outcome != "pass"]
    batch = [(one, one.toolchain_with(engine, choices)) for one in stopped for engine in one.engines(choices)]
    runs = cells.run(
        cells.for_plan(baseline.subject, toolchain, baseline.guess) for baseline, toolchain in batch
    )
    for (baseline, toolchain), run in zip(batch, runs, strict=True):
        if _is_further(run, best[baseline]):
            adapted = {build.name: build for build in toolchain.providers if build.version}
            providers = {**baseline.providers, **adapted}
            best[baseline] = best[baseline].moved_to(toolchain.engine, providers, run, choices)
    return list(best.values())


def _is_further(run: CellRun, baseline: Baseline) -> bool:
    """Whether a run gets further.

    Failing a step later is no gain unless it validates: the fault may be the same.
    """
    before, now = depth(baseline.result), depth(run.result)
    return now > before and (now >= VALIDATED or not failed(baseline.result))
