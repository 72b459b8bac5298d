"""Lets the engine judge a backend as written, and replaces one that only lacks a network or settings."""

from collections.abc import Callable
from dataclasses import replace

from tfmatrix.engine.commands import read_arguments
from tfmatrix.engine.eras import Era
from tfmatrix.engine.phrases import BACKEND_FAULT, BACKEND_NEED
from tfmatrix.execution.cell_files import CellFiles
from tfmatrix.log import log
from tfmatrix.model.not_run import FileMissed
from tfmatrix.model.results import Diagnostic, StepResult, distinct
from tfmatrix.model.steps import Step, Target
from tfmatrix.model.tree import joined
from tfmatrix.workspace.backend import with_local_backend
from tfmatrix.workspace.layout import STATE_FILE

# No answer will come, so nothing need be asked twice.
_IMPATIENT = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "TF_HTTP_RETRY_MAX": "0"}
_UNSEEN_STATE = ".terraform/local.tfstate"  # a remote backend leaves no file for `fileset` to find
_BACKEND_FLAGS = ("backend-config", "migrate-state", "force-copy")


class Backends:
    """The backends of one cell's steps. `run` runs a step as it is."""

    def __init__(self, run: Callable[[Step], StepResult], files: CellFiles, *, isolated: bool) -> None:
        self._run = run
        self._files = files
        self._isolated = isolated  # else a backend would be the real one
        self._replaced: list[tuple[Target, Target]] = []  # each target with its replacement

    def run(self, step: Step) -> StepResult:
        """Run a step. The first `init` on a backend that a cell cannot use runs twice."""
        if replacement := next((new for old, new in self._replaced if old is step.target), None):
            words = _without_backend_flags(step.command) if step.command[0] == "init" else step.command
            return self._run(replace(step, target=replacement, command=words))
        backend = step.target.config.backend
        must_replace = step.inputs.state is not None or backend == "absolute"
        is_usable = backend is None or (backend == "local" and not must_replace)
        if is_usable or step.command[0] != "init":
            return self._run(step)
        if backend == "remote" and not self._isolated:
            return self._on_local_backend(step)
        first = self._run(_impatient(step))
        if first.outcome == "pass" and not must_replace:
            return first
        has_stopped = first.outcome not in ("pass", "fail") or isinstance(first.not_run, FileMissed)
        if has_stopped or any(map(_is_fault, first.errors)):
            return first
        self._files.forget_backend()
        second = self._on_local_backend(step)
        return replace(
            second,
            diagnostics=tuple(distinct([*first.warnings, *second.diagnostics])),
            commands=first.commands + second.commands,
            seconds=round((first.seconds or 0) + (second.seconds or 0), 3),
        )

    def _on_local_backend(self, step: Step) -> StepResult:
        log.info("`init` runs on a local backend, since a cell cannot use the one that is written")
        target, config = step.target, step.target.config
        has_file = STATE_FILE in step.inputs.files or joined(config.root, STATE_FILE) in config.tree
        is_given = step.inputs.state or has_file
        is_wanted = is_given or step.role != "main" or self._files.has_state()
        with_tofu = Era.of(target.toolchain.engine).reads_tofu_files
        local = with_local_backend(config, STATE_FILE if is_wanted else _UNSEEN_STATE, with_tofu=with_tofu)
        self._replaced.append((target, replace(target, config=local)))
        return self.run(step)


def _impatient(step: Step) -> Step:
    return replace(step, inputs=replace(step.inputs, env=_IMPATIENT | dict(step.inputs.env)))


def _is_fault(error: Diagnostic) -> bool:
    """Whether the block itself is wrong.

    The engine gives a place to that, and seldom to what it finds outside.
    """
    return bool(
        BACKEND_FAULT.search(error.message) or (error.file and not BACKEND_NEED.search(error.message))
    )


def _without_backend_flags(words: tuple[str, ...]) -> tuple[str, ...]:
    kept = (argument for argument in read_arguments(words) if argument.flag not in _BACKEND_FLAGS)
    return tuple(word for argument in kept for word in argument.words())
