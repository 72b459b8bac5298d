"""An engine that makes up for what its box lacks: a remote backend, and the files that were withheld."""

from dataclasses import replace
from functools import cached_property

from tfmatrix.engine.eras import Era
from tfmatrix.execution import backends
from tfmatrix.execution.engine import Engine
from tfmatrix.model.not_run import MachineFailure
from tfmatrix.model.results import StepResult, distinct
from tfmatrix.model.steps import Step, Target
from tfmatrix.model.tree import joined
from tfmatrix.workspace.configuration import with_local_backend
from tfmatrix.workspace.layout import STATE_FILE

_UNSEEN_STATE = ".terraform/local.tfstate"  # a remote backend leaves no file for `fileset` to find


class FaithfulEngine(Engine):
    """Lets the engine judge a backend as it is written, and counts no step that missed a file."""

    is_isolated = False  # else a backend would be the real one

    def run(self, step: Step) -> StepResult:
        backend = step.target.config.backend
        must_replace = step.inputs.state is not None or backend == "absolute"
        is_usable = backend is None or (backend == "local" and not must_replace)
        if is_usable or step.command[0] != "init" or id(step.target) in self._replaced:
            return self._watched(self._on_replaced(step))
        if backend == "remote" and not self.is_isolated:
            return self._init_replaced(step)
        first = self._watched(backends.impatient(step))
        if first.outcome == "pass" and not must_replace:
            return first
        if first.outcome not in ("pass", "fail") or any(map(backends.is_fault, first.errors)):
            return first
        self.files.forget_backend()
        second = self._init_replaced(step)
        return replace(
            second,
            diagnostics=tuple(distinct([*first.warnings, *second.diagnostics])),
            commands=first.commands + second.commands,
            seconds=round((first.seconds or 0) + (second.seconds or 0), 3),
        )

    @cached_property
    def _replaced(self) -> dict[int, tuple[Target, Target]]:
        """Each target whose backend has been replaced, and its replacement."""
        return {}

    def _init_replaced(self, step: Step) -> StepResult:
        target, given = step.target, step.inputs.files
        has_state = (
            step.inputs.state
            or STATE_FILE in given
            or joined(target.config.root, STATE_FILE) in target.config.tree
        )
        is_wanted = has_state or step.role != "main" or self.files.has_state()
        with_tofu = Era.of(target.toolchain.engine).reads_tofu_files
        config = with_local_backend(
            target.config, STATE_FILE if is_wanted else _UNSEEN_STATE, with_tofu=with_tofu
        )
        self._replaced[id(target)] = target, replace(target, config=config)
        return self._watched(self._on_replaced(step))

    def _on_replaced(self, step: Step) -> Step:
        if id(step.target) not in self._replaced:
            return step
        words = backends.without_backend_flags(step.command) if step.command[0] == "init" else step.command
        return replace(step, target=self._replaced[id(step.target)][1], command=tuple(words))

    def _watched(self, step: Step) -> StepResult:
        result = super().run(step)
        if result.outcome == "timeout" or not (missed := self.files.missed(result.errors)):
            return result
        return replace(result, not_run=MachineFailure(missed), outputs=None, actions=None, values=None)
