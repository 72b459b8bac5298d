"""An engine for a program's own commands, whose results are Python objects."""

import json
import shlex
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack

from tfmatrix.arguments import Paths, Texts, as_paths, as_texts, refuse_unknown
from tfmatrix.engine.commands import Command
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.execution.runner import CellRunner, set_up, with_root_if_unwatched
from tfmatrix.execution.supply import step_of, with_missed_files
from tfmatrix.files import read_file
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.marks import as_engine_shows
from tfmatrix.model.not_run import MachineFailure, MissingVariables, NotRun
from tfmatrix.model.results import StepResult
from tfmatrix.model.steps import Reads, Step


class StepArguments(TypedDict, total=False):
    """What holds for one command only."""

    vars: Mapping[str, Any]
    var_files: Paths
    env: Mapping[str, str]
    stdin: str
    timeout: float
    files: Texts  # those to read afterwards, into the result's `files`
    check: bool  # False returns a failure's result instead of raising StepFailed


class StepFailed(AssertionError):
    """The engine ran a command, and it did not pass."""

    def __init__(self, result: StepResult) -> None:
        errors = [d.as_text() for d in result.errors]
        super().__init__(
            "\n\n".join([f"`{result.command}`: {result.outcome}", *filter(None, [result.remark]), *errors])
        )
        self.result = result


class DidNotRun(Exception):
    """A command says nothing about the configuration, and `cause` says why. `check=False` raises it too."""

    def __init__(self, cause: NotRun) -> None:
        super().__init__(f"{cause.outcome}: {cause.reason}")
        self.cause = cause


class IsolatedEngine:
    """One toolchain on a private copy of a folder. `init` runs by itself, and state carries over."""

    def __init__(self, runner: CellRunner, cell: Cell, box: ExitStack) -> None:
        """`box` holds the engine's box, which its owner closes."""
        self.toolchain = cell.main.toolchain
        self.name = self.toolchain.engine.name  # terraform or opentofu
        self.version = self.toolchain.engine.version
        self._runner = runner
        self._box = box
        self._cell = with_root_if_unwatched(runner, cell)
        self._done: list[Callable[[], Step]] = []  # each makes an earlier step anew, for the open box
        self._initialised = False
        if not_run := runner.preflight(cell):
            raise DidNotRun(not_run)
        self._open()

    def init(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        return self._run(("init", *flags), given)

    def validate(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        return self._run(("validate", *flags), given)

    def plan(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        """The result has `outputs`, and each resource's `actions` and `values`."""
        return self._run(("plan", *flags), given)

    def apply(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        """The result has `outputs`, `actions` and `values`, from the state that it left."""
        return self._run(("apply", *flags), given)

    def destroy(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        return self._run(("destroy", *flags), given)

    def test(self, *flags: str, **given: Unpack[StepArguments]) -> StepResult:
        """The result has `tests`."""
        return self._run(("test", *flags), given)

    def output(self) -> dict[str, Any]:
        """The state's outputs, sensitive ones included."""
        printed = json.loads(self._run(("output", "-json"), {}).stdout or "{}")
        return {name: output["value"] for name, output in printed.items()}

    def state(self) -> dict[str, Any]:
        """The state, as `state pull` gives it."""
        return dict(json.loads((self._run(("state", "pull"), {}).stdout or "").strip() or "{}"))

    def console(self, expression: str, **given: Unpack[StepArguments]) -> str:
        """What `console` prints for an expression."""
        return (self._run(("console",), {**given, "stdin": expression}).stdout or "").strip()

    def run(self, command: str, **given: Unpack[StepArguments]) -> StepResult:
        """Any command line, as in a case's `steps`. The result has its `stdout`."""
        return self._run(tuple(shlex.split(command)), given, prints=True)

    def _run(self, words: tuple[str, ...], given: StepArguments, *, prints: bool = False) -> StepResult:
        refuse_unknown(given, StepArguments)
        try:
            command = Command.parse(words)
        except ValueError as error:
            raise Fatal(str(error)) from None
        if not self._initialised and command.name != "init":
            init = self._run(("init",), {**given, "stdin": ""})
            if init.outcome != "pass":
                return init
        step = partial(self._step, words, command, given, prints=prints)
        if not_run := self._runner.preflight(replace(self._cell, steps=(step(),))):
            raise DidNotRun(not_run)
        try:
            result = _as_plain_data(self._with_its_files(step))
        except (MachineError, OSError) as error:
            raise DidNotRun(MachineFailure.of(error)) from error
        self._initialised |= result.outcome == "pass"
        # Missing variables are the test's to give.
        if result.not_run and not isinstance(result.not_run, MissingVariables):
            raise DidNotRun(result.not_run)
        if result.outcome == "timeout" or (result.outcome != "pass" and given.get("check", True)):
            raise StepFailed(result)  # after a timeout, the engine can run nothing more
        return result

    def _with_its_files(self, step: Callable[[], Step]) -> StepResult:
        """Run a step. If it misses a file, a new box gets that, and the steps before it run there first."""
        result = self._engine.run(step())
        while self._widen(step(), result):
            self._open()
            for earlier in self._done:
                self._engine.run(earlier())
            result = self._engine.run(step())
        self._done.append(step)
        return result

    def _open(self) -> None:
        """Start in a new box, with what set-up hands on."""
        self._box.close()
        self._engine = self._box.enter_context(self._runner.engine(self._cell.steps))
        results, handed = set_up(self._cell, self._engine)
        self._inputs = replace(self._cell.inputs, files={**self._cell.inputs.files, **handed})
        if results and self._widen(step_of(self._cell, results[-1]), results[-1]):
            self._open()
        elif results and results[-1].not_run:
            raise DidNotRun(results[-1].not_run)

    def _widen(self, step: Step, result: StepResult) -> bool:
        """Give the cell what a step has missed, and say whether there was anything to give."""
        before, self._cell = self._cell, with_missed_files(self._cell, step, result.not_run)
        return self._cell is not before

    def _step(self, words: tuple[str, ...], command: Command, given: StepArguments, *, prints: bool) -> Step:
        inputs, shows = self._inputs, command.traits.shows
        if given.keys() & {"vars", "var_files", "env", "timeout"}:
            files = tuple((path.name, read_file(path)) for path in as_paths(given.get("var_files")))
            inputs = inputs.overlaid(given.get("vars", {}), files, given.get("env", {}), given.get("timeout"))
        reads = Reads(
            show="show" if shows in ("plan", "state") else None,
            stdout=prints or shows == "text",
            files=as_texts(given.get("files")),
        )
        return Step(words[0], words, self._cell.main, inputs, stdin=given.get("stdin") or None, reads=reads)


def _as_plain_data(result: StepResult) -> StepResult:
    return replace(result, outputs=as_engine_shows(result.outputs), values=as_engine_shows(result.values))
