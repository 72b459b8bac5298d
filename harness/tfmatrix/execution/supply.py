"""Mends a cell whose first guess was wrong: gives it what the engine asked for, or lets it do without."""

import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

from tfmatrix.data import provider_facts
from tfmatrix.engine.eras import Era
from tfmatrix.execution.classify import NotSupplied
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.toolchains import selected
from tfmatrix.model.not_run import MachineFailure
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.steps import Target
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.store.resolver import Resolver
from tfmatrix.text import listed
from tfmatrix.workspace.configuration import with_modules

# Others publish these now, and the registry still has their old releases under hashicorp/.
_STILL_UNDER_HASHICORP = {"github", "oci"}
_VENDORS_SOURCES = (None, "official", "conda-forge")


def has_moved(package: str, era: Era) -> bool:
    """From 0.13 a bare name means hashicorp/NAME, and the registry has no third party's provider there."""
    names = {short_name(other) for other in provider_facts()["conda_forge"]} - _STILL_UNDER_HASHICORP
    return era.has_provider_addresses and package.removeprefix("hashicorp/") in names


def as_registry_would(cell: Cell) -> Cell:
    """Without the providers that only our sources would give under such a name."""

    def is_served(build: Build, target: Target) -> bool:
        return not (
            has_moved(build.name, Era.of(target.toolchain.engine)) and build.source in _VENDORS_SOURCES
        )

    return _retargeted(
        cell, lambda t: _with_providers(t, (b for b in t.toolchain.providers if is_served(b, t)))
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
    return _retargeted(replace(cell, steps=tuple(steps)), reduced)


def settled(seen: Observation, cell: Cell, first: Cell) -> Observation:
    """The observation of a cell that needs no more mending. It names what `first` was given in the course."""
    if not seen.all_steps:
        return seen
    last, not_run = seen.all_steps[-1], seen.not_run
    if isinstance(not_run, NotSupplied):
        [target] = [step.target for step in cell.steps if (step.role, step.name) == (last.role, last.name)]
        moved = any(has_moved(name, Era.of(target.toolchain.engine)) for name in not_run.providers)
        not_run = None if moved and last.role == "main" else MachineFailure(not_run.reason)
        last = replace(last, not_run=not_run)
    if added := [str(build) for build in cell.builds if build not in first.builds and not build.missing]:
        last = replace(last, remark=last.remark or f"the engine also asked for {listed(added)}")
    own = first.main.toolchain.providers
    supplied = tuple(b for b in cell.main.toolchain.providers if b not in own and not b.missing)
    return replace(seen, all_steps=(*seen.all_steps[:-1], last), not_run=not_run, supplied=supplied)


def stands(seen: Observation, whole: Cell) -> bool:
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
        return _retargeted(cell, lambda other: wider if other is target else other)

    def _build(self, cell: Cell, target: Target, package: str) -> Build:
        assert self._resolver
        era = Era.of(target.toolchain.engine)
        if era.has_built_in(package):
            return Build(package, mode="builtin")
        with self._resolving:
            if selectors := cell.lists.of_provider(package):
                return selected(self._resolver, package, selectors)[-1]
            return self._resolver.newest(package, target.config.constraints(package), era.protocols)


def _types_in(result: StepResult, providers: Iterable[str]) -> set[str]:
    """The types that a step's errors speak of. One that was not foreseen had only an empty schema."""
    said = " ".join(f"{d.context} {d.message.partition('Did you mean')[0]}" for d in result.errors)
    prefixes = tuple(f"{short_name(provider)}_" for provider in providers)
    return {word for word in re.findall(r"[\w-]+", said) if word.startswith(prefixes)}


def _with_providers(target: Target, providers: Iterable[Build]) -> Target:
    toolchain = replace(target.toolchain, providers=tuple(providers))
    return target if toolchain == target.toolchain else replace(target, toolchain=toolchain)


def _retargeted(cell: Cell, change: Callable[[Target], Target]) -> Cell:
    new = {id(target): change(target) for target in (*cell.targets, cell.main)}
    if all(new[id(target)] is target for target in cell.targets):
        return cell
    steps = tuple(replace(step, target=new[id(step.target)]) for step in cell.steps)
    return replace(cell, main=new[id(cell.main)], steps=steps)
