"""A cell: one variant on one toolchain, with the files and inputs that it starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

from tfmatrix import __version__
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import Inputs, Step, Target, hashed
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.rules import Rule

T = TypeVar("T")
# What a cell's result must not show. docs/secrets.md has the rule.
#   nothing:  the project says that nothing in its cases is secret
#   secrets:  what is marked or named as a secret
#   marked:   the same, with --show-values; what only lies beside a secret, as in a state, is shown
#   private:  secrets, and all inputs that are neither committed nor made up
Hides = Literal["nothing", "secrets", "marked", "private"]


@dataclass(frozen=True)
class Case:
    """What a result says of the case that it belongs to."""

    name: str
    path: str  # its folder, from the project root
    title: str = ""
    issue: str | None = None
    tags: tuple[str, ...] = ()
    digest: str = ""  # of its case.yaml


@dataclass(frozen=True)
class Cell:
    """A list of steps, and the rule that they are held to."""

    case: Case
    variant: str
    main: Target  # it names the cell; a step may have another folder or other versions
    steps: tuple[Step, ...]
    rule: Rule | None = None  # None: it is observed, not judged
    rules: tuple[Rule, ...] = ()  # all of its variant's
    encode: Literal["typed", "string"] = "typed"  # how `inputs_from` hands on its outputs
    repeat: str = ""
    lists: VersionLists = field(default_factory=VersionLists)  # for a provider that was not foreseen
    hides: Hides = "secrets"

    def map_targets(self, change: Callable[[Target], Target]) -> "Cell":
        """The cell with each target changed once; the very same cell if none changes."""
        new = _changed_once([self.main, *self.targets], change)
        if all(new(target) is target for target in (self.main, *self.targets)):
            return self
        steps = tuple(replace(step, target=new(step.target)) for step in self.steps)
        return replace(self, main=new(self.main), steps=steps)

    def map_configs(self, change: Callable[[Configuration], Configuration]) -> "Cell":
        new = _changed_once([target.config for target in (self.main, *self.targets)], change)
        return self.map_targets(
            lambda t: t if new(t.config) is t.config else replace(t, config=new(t.config))
        )

    def map_inputs(self, change: Callable[[Inputs], Inputs]) -> "Cell":
        new = _changed_once([step.inputs for step in self.steps], change)
        return replace(self, steps=tuple(replace(step, inputs=new(step.inputs)) for step in self.steps))

    @cached_property
    def id(self) -> str:
        return f"{self.case.name}/{self.variant}/{self.main.toolchain}"

    @property
    def inputs(self) -> Inputs:
        """Those of the last step."""
        return self.steps[-1].inputs

    @cached_property
    def targets(self) -> list[Target]:
        """Each that some step runs on, in order."""
        return list({id(step.target): step.target for step in self.steps}.values())

    @cached_property
    def builds(self) -> list[Build]:
        return list(dict.fromkeys(build for target in self.targets for build in target.toolchain.builds))

    @cached_property
    def case_hash(self) -> str:
        inputs = dict.fromkeys(step.inputs.digest for step in self.steps if step.role == "main")
        commands = [step.command for step in self.steps if not self.case.digest]
        configs = [target.config.digest for target in self.targets]
        return hashed(self.case.digest, *inputs, *configs, *map(repr, commands))

    @cached_property
    def fingerprint(self) -> str:
        builds = [f"{build} {build.mode} {build.sha256}" for build in self.builds]
        around = [name for target in self.targets for name in target.config.circumstances]
        origins = repr(sorted(self.inputs.origins.items()))
        return hashed(self.case_hash, __version__, *builds, *around, origins)


def _changed_once(items: list[T], change: Callable[[T], T]) -> Callable[[T], T]:
    """What each item becomes.

    Steps that shared one still do: the engine is set up anew only where they differ.
    """
    changed: dict[int, T] = {}
    for item in items:
        if id(item) not in changed:
            changed[id(item)] = change(item)
    return lambda item: changed[id(item)]


def real_builds(cells: Sequence[Cell]) -> list[Build]:
    builds = (build for cell in cells for build in cell.builds)
    return list({build.sha256: build for build in builds if build.mode == "real" and build.sha256}.values())


def missing_builds(cells: Sequence[Cell]) -> set[Build]:
    return {build for cell in cells for build in cell.builds if build.missing}


def needed_by(cell: Cell) -> tuple[str, ...]:
    """What a cell has been given of its root, beyond its modules' folders."""
    return tuple(sorted({path for target in cell.targets for path in target.config.needed}))


def may_climb(cell: Cell) -> bool:
    """Whether its text has a way to name a path above its modules' folders."""
    return any(target.config.may_climb for target in cell.targets)
