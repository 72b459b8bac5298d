"""A cell: one variant on one toolchain, with all that it needs. It refers to no file of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from tfmatrix import __version__
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.steps import DEFAULT_STEPS, Inputs, Reads, Step, Target, hashed
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.rules import Rule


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

    @staticmethod
    def for_folder(
        case: Case, variant: str, target: Target, inputs: Inputs, *, read_plan: bool, repeat: str
    ) -> "Cell":
        """A cell that has no case.yaml: it runs the default steps, and is not judged."""
        *first, plan = (Step(name, (name,), target, inputs) for name in DEFAULT_STEPS)
        plan = replace(plan, reads=Reads(show="show")) if read_plan else plan
        return Cell(case, variant, target, (*first, plan), repeat=repeat)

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
        return hashed(self.case_hash, __version__, *(f"{b} {b.mode} {b.sha256}" for b in self.builds))


def real_builds(cells: Sequence[Cell]) -> list[Build]:
    builds = (build for cell in cells for build in cell.builds)
    return list({build.sha256: build for build in builds if build.mode == "real" and build.sha256}.values())


def missing_builds(cells: Sequence[Cell]) -> set[Build]:
    return {build for cell in cells for build in cell.builds if build.missing}
