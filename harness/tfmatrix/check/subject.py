"""A folder with one set of inputs, and what each version did with it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tfmatrix.check import own_tests
from tfmatrix.check.choices import Providers
from tfmatrix.check.evidence import (
    PLANNED,
    VALIDATED,
    Reading,
    depth,
    errors,
    failed,
    lacks_input,
    next_step,
    read,
)
from tfmatrix.check.folders import Folder
from tfmatrix.check.inputs.guess import Guess, Guesser
from tfmatrix.compare.facts import Varying
from tfmatrix.matrix.input_flags import InputSet
from tfmatrix.model.results import NO_CHANGE, Result
from tfmatrix.model.stub_names import REMOTE_STATE
from tfmatrix.model.toolchain import Build, Toolchain
from tfmatrix.model.versions import Version
from tfmatrix.text import some

PLACEHOLDER = "its plan fails, perhaps for an input that was made up or left blank"


@dataclass(frozen=True)
class Trial:
    """One version of one package, with all else as in the target's reference."""

    target: "Subject"
    build: Build
    toolchain: Toolchain
    plan: Result
    test: Result | None = None  # of the folder's own tests

    @property
    def reading(self) -> Reading:
        target = self.target
        if self._fails_tests:
            return Reading("fails")
        reading = read(self.plan, target.reference)
        if reading.state == "fails" and target.guesser.excuses(target.guess, self.plan):
            return Reading("validated", PLACEHOLDER)
        if reading.state == "planned" and target.plans_nothing:
            return Reading("validated", "its plan creates none of its resources; give inputs that do")
        return reading

    @property
    def result(self) -> Result:
        """The one that the reading rests on."""
        return self.test if self.test and self._fails_tests else self.plan

    @property
    def shrink_command(self) -> str | None:
        """`shrink` makes up no inputs, so it can follow only a failure that needs none."""
        target = self.target
        if self.result.step == "test" or (self.result.step == "plan" and target.guess != Guess()):
            return None
        held = {build.name: build for build in self.toolchain.providers} | dict(target.providers)
        good, bad = (
            ",".join(f"{b.name.removeprefix('hashicorp/')}={b.version}" for b in builds if b.version)
            for builds in ((target.engine, *held.values()), self.toolchain.builds)
        )
        sides = ("--from", good, "--to", bad) if target.guess == Guess() else self.toolchain.flags()
        return target.given.command("shrink", *target.folder.words, *sides, "--out", "repro")

    @property
    def _fails_tests(self) -> bool:
        target = self.target
        return bool(self.test and own_tests.blames(self.test, target.tests, mocked=target.mocks))


@dataclass(eq=False)
class Subject:
    """A folder with one set of inputs."""

    folder: Folder
    given: InputSet
    guesser: Guesser
    guess: Guess
    engine: Build  # these two are held still
    providers: Providers
    reference: Result = field(init=False)  # the result that got furthest
    varying: Varying = ()
    refusals: list[tuple[Toolchain, Result]] = field(default_factory=list)  # baselines that it has left
    trials: dict[str, dict[Build, Trial]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def label(self) -> str:
        return self.folder.label + (f" with {self.given.name}" if self.given.name else "")

    @property
    def can_run(self) -> bool:
        lacks_provider = any(not build.version for build in self.providers.values())
        return not (self.folder.plain.missing_module or lacks_provider)

    @property
    def all_trials(self) -> Iterator[Trial]:
        return (trial for line in self.trials.values() for trial in line.values())

    @property
    def tests(self) -> list[Result]:
        return list({trial.test.id: trial.test for trial in self.all_trials if trial.test}.values())

    @cached_property
    def mocks(self) -> bool:
        return own_tests.has_mocks(self.folder)

    @property
    def changes(self) -> int | None:
        actions = self.reference.actions
        return None if actions is None else sum(action not in NO_CHANGE for action in actions.values())

    @property
    def plans_nothing(self) -> bool:
        """It has resources, and all are switched off. Such a plan shows no more than validation does."""
        modules = self.folder.calls.values()
        return self.changes == 0 and any(any(module.blocks("resource")) for module in modules)

    @property
    def depth_word(self) -> str:
        return {PLANNED: "planned", VALIDATED: "validated"}.get(depth(self.reference), "unchecked")

    @property
    def made_up_data(self) -> list[str]:
        """The data sources and resources whose answers came from neither a provider nor a stub."""
        is_made_up = REMOTE_STATE in self.reference.stubs and REMOTE_STATE not in self.guesser.own_stubs
        return [*self.reference.made_up, *([REMOTE_STATE] if is_made_up else [])]

    @property
    def next_step(self) -> str:
        """What would take it further."""
        result = self.reference
        at_plan = errors(result) if result.step == "plan" and not lacks_input(result) else []
        if names := list(dict.fromkeys(n for e in at_plan for n in self.guesser.suspects(self.guess, e))):
            return f"Give --var or --var-file for {some(names)}."
        return "" if self.is_broken else next_step(result)

    @property
    def outside(self) -> list[Build]:
        """The builds of the reference that the folder does not accept."""
        held = (self.engine, *self.providers.values())
        return [b for b in held if b.version and not self.folder.accepts(b.name, b.version)]

    @property
    def breakage(self) -> Result | None:
        """How it fails, if every version tried does, and not for want of inputs or of an accepted version.

        A version that it does not accept may meet the same fault a step later, so it is no witness.
        """
        tried = [*self.refusals, *((trial.toolchain, trial.plan) for trial in self.all_trials)]
        accepted = [result for toolchain, result in tried if self._accepts(toolchain)]
        best = max(accepted, key=depth, default=None) if self.outside else self.reference
        is_broken = best and failed(best) and failed(self.reference)
        return best if best and is_broken and not self.guesser.explains(self.guess, best) else None

    @property
    def is_broken(self) -> bool:
        return self.breakage is not None

    def _accepts(self, toolchain: Toolchain) -> bool:
        return all(self.folder.accepts(b.name, b.version) for b in toolchain.builds if b.version)

    def line(self, package: str) -> list[Trial]:
        """Its trials of a package, oldest first."""
        trials = [trial for trial in self.trials.get(package, {}).values() if trial.build.version]
        return sorted(trials, key=lambda trial: trial.build.version or Version((0,)))

    def depth_of(self, module: Path) -> int:
        """How far it took a module. One that is called with `count = 0` is only validated."""
        reached, folder = depth(self.reference), self.folder
        if module not in folder.modules:
            return -1
        if reached < PLANNED or module == folder.path or self.reference.actions is None:
            return reached
        planned = [re.sub(r'\[(\d+|".*?")\]', "", address) for address in self.reference.actions]
        for calls, called in folder.calls.items():
            start = "".join(f"module.{name}." for name in calls)
            if folder.top / called.folder == module and (
                not any(called.blocks("resource")) or any(address.startswith(start) for address in planned)
            ):
                return PLANNED
        return VALIDATED
