"""Gives a cell the providers, modules and files that the engine asked for, or lets it do without."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tfmatrix.data import provider_facts
from tfmatrix.engine.eras import Era
from tfmatrix.execution.classify import NotSupplied
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.toolchains import selected
from tfmatrix.model.not_run import FileMissed, MachineFailure, NotRun
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.steps import Step, Target, given_text
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.store.resolver import Resolver
from tfmatrix.text import listed
from tfmatrix.workspace.configuration import with_modules
from tfmatrix.workspace.surroundings import WHOLE_ROOT, named_within, widened
from tfmatrix.workspace.tree import TooLarge

# Others publish these now, and the registry still has their old releases under hashicorp/.
_STILL_UNDER_HASHICORP = {"github", "oci"}
_VENDORS_SOURCES = (None, "official", "conda-forge")


def has_moved(package: str, era: Era) -> bool:
    """Whether the registry lacks it under this name. From 0.13, a bare name means hashicorp/NAME."""
    names = {short_name(other) for other in provider_facts()["conda_forge"]} - _STILL_UNDER_HASHICORP
    return era.has_provider_addresses and package.removeprefix("hashicorp/") in names


def as_registry_would(cell: Cell) -> Cell:
    """The cell without the providers that only our sources would give under such a name."""

    def is_served(build: Build, target: Target) -> bool:
        return not (
            has_moved(build.name, Era.of(target.toolchain.engine)) and build.source in _VENDORS_SOURCES
        )

    return cell.map_targets(
        lambda t: _with_providers(t, (b for b in t.toolchain.providers if is_served(b, t)))
    )


def without_missing(cell: Cell) -> Cell:
    """The part of a cell that can run without the providers and modules that no source gives.

    The engine may not need them, or may reject the configuration before it asks.
    """

    def reduced(target: Target) -> Target:
        target = _with_providers(target, (b for b in target.toolchain.providers if not b.missing))
        return replace(target, config=replace(target.config, missing_module=None))

    main = [step for step in cell.steps if step.role == "main"]
    steps = main if len(cell.targets) == 1 and len(main) == len(cell.steps) else main[:1]
    return replace(cell, steps=tuple(steps)).map_targets(reduced)


def with_moved_failing(seen: Observation, cell: Cell) -> Observation:
    """The observation, in which a provider that the registry lacks too is the engine's own failure."""
    if not isinstance(seen.not_run, NotSupplied):
        return seen
    last = seen.all_steps[-1]
    era = Era.of(step_of(cell, last).target.toolchain.engine)
    if last.role != "main" or not any(has_moved(name, era) for name in seen.not_run.providers):
        return seen
    return replace(seen, all_steps=(*seen.all_steps[:-1], replace(last, not_run=None)), not_run=None)


def with_supplied_named(seen: Observation, cell: Cell, listed_as: Cell) -> Observation:
    """The observation, naming the providers that the cell was given beyond those that it is listed with."""
    added = [str(build) for build in cell.builds if build not in listed_as.builds and not build.missing]
    if not (added and seen.all_steps):
        return seen
    last = seen.all_steps[-1]
    last = replace(last, remark=last.remark or f"the engine also asked for {listed(added)}")
    own = listed_as.main.toolchain.providers
    supplied = tuple(
        build for build in cell.main.toolchain.providers if build not in own and not build.missing
    )
    return replace(seen, all_steps=(*seen.all_steps[:-1], last), supplied=supplied)


def step_of(cell: Cell, result: StepResult) -> Step:
    return next(step for step in cell.steps if (step.role, step.name) == (result.role, result.name))


def speaks_for_the_whole(seen: Observation, whole: Cell) -> bool:
    """Whether what `without_missing` showed is the whole cell's result."""
    if isinstance(seen.not_run, MachineFailure) or (seen.not_run and len(seen.steps) < 2):
        return False
    return seen.outcome != "pass" or len(seen.all_steps) == len(whole.steps)


class Supplier:
    """Gives a cell the providers, modules and schemas that the engine turned out to need."""

    def __init__(self, resolver: Resolver | None) -> None:
        self._resolver = resolver
        self._resolving = threading.Lock()

    def mended(self, cell: Cell, target: Target, result: StepResult, modules: Iterable[str]) -> Cell | None:
        """A cell to run in this one's place, if a step on `target` has shown that it lacks something."""
        era, config = Era.of(target.toolchain.engine), target.config
        if unseen := [folder for folder in modules if folder not in config.modules]:
            config = with_modules(config, unseen, with_tofu=era.reads_tofu_files)
        asked = result.not_run.providers if isinstance(result.not_run, NotSupplied) else ()
        had = {build.name for build in target.toolchain.providers}
        wanted = {*asked, *set(config.providers).difference(target.config.providers)} - had
        if types := _types_in(result, had) - config.words:
            config = replace(config, words=config.words | types)
        wider = replace(target, config=config)
        wanted = {package for package in wanted if self._resolver and not has_moved(package, era)}
        added = [self._build(cell, wider, package) for package in sorted(wanted)]
        if config is target.config and not added:
            return None
        wider = _with_providers(wider, (*target.toolchain.providers, *added))
        return cell.map_targets(lambda other: wider if other is target else other)

    def _build(self, cell: Cell, target: Target, package: str) -> Build:
        assert self._resolver
        era = Era.of(target.toolchain.engine)
        if era.has_built_in(package):
            return Build(package, mode="builtin")
        with self._resolving:
            if selectors := cell.lists.of_provider(package):
                return selected(self._resolver, package, selectors)[-1]
            return self._resolver.newest(package, target.config.constraints(package), era.protocols)


def with_needed(cell: Cell, paths: Sequence[str]) -> Cell:
    """The cell with these parts of its root; as it is, if they would pass the limits of a copy."""
    try:
        return cell.map_configs(lambda config: widened(config, paths)) if paths else cell
    except TooLarge:
        return cell


def with_missed_files(cell: Cell, step: Step, missed: NotRun | None, *, whole: bool = False) -> Cell:
    """The cell with what a step looked for, or its `whole` root; itself if there is nothing to give."""
    if not (isinstance(missed, FileMissed) and (missed.wanted or missed.listed)):
        return cell
    if whole and (wider := with_needed(cell, [WHOLE_ROOT])) is not cell:
        return wider
    config, given = step.target.config, given_text(step)
    named = [path for wanted in missed.wanted for path in named_within(config, wanted, given)]
    return with_needed(cell, [*missed.listed, *named])


def _types_in(result: StepResult, providers: Iterable[str]) -> set[str]:
    """The types that a step's errors speak of. One that was not foreseen had only an empty schema."""
    said = " ".join(f"{d.context} {d.message.partition('Did you mean')[0]}" for d in result.errors)
    prefixes = tuple(f"{short_name(provider)}_" for provider in providers)
    return {word for word in re.findall(r"[\w-]+", said) if word.startswith(prefixes)}


def _with_providers(target: Target, providers: Iterable[Build]) -> Target:
    toolchain = replace(target.toolchain, providers=tuple(providers))
    return target if toolchain == target.toolchain else replace(target, toolchain=toolchain)
