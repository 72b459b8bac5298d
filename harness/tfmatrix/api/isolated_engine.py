"""An engine for a program's own commands, whose results are Python objects."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import Paths, Texts
from tfmatrix.engine.commands import Command
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.execution.engine import Engine
from tfmatrix.execution.runner import set_up
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.input_flags import read_file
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

    def __init__(self, engine: Engine, cell: Cell, preflight: Callable[[Cell], NotRun | None]) -> None:
        self.toolchain = cell.main.toolchain
        self.name = self.toolchain.engine.name  # terraform or opentofu
        self.version = self.toolchain.engine.version
        self._engine = engine
        self._cell = cell
        self._preflight = preflight
        self._initialised = False
        results, handed = set_up(cell, engine)
        if results and results[-1].not_run:
            raise DidNotRun(results[-1].not_run)
        self._inputs = replace(cell.inputs, files={**cell.inputs.files, **handed})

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
        arguments.refuse_unknown(given, StepArguments)
        try:
            command = Command.parse(words)
        except ValueError as error:
            raise Fatal(str(error)) from None
        if not self._initialised and command.name != "init":
            init = self._run(("init",), {**given, "stdin": ""})
            if init.outcome != "pass":
                return init
        step = self._step(words, command, given, prints=prints)
        if not_run := self._preflight(replace(self._cell, steps=(step,))):
            raise DidNotRun(not_run)
        try:
            result = self._engine.run(step)
        except (MachineError, OSError) as error:
            raise DidNotRun(MachineFailure.of(error)) from error
        self._initialised |= result.outcome == "pass"
        if result.not_run and not isinstance(
            result.not_run, MissingVariables
        ):  # those are the test's to give
            raise DidNotRun(result.not_run)
        if result.outcome == "timeout" or (result.outcome != "pass" and given.get("check", True)):
            raise StepFailed(result)  # after a timeout, the engine can run nothing more
        return result

    def _step(self, words: tuple[str, ...], command: Command, given: StepArguments, *, prints: bool) -> Step:
        inputs, shows = self._inputs, command.traits.shows
        if given.keys() & {"vars", "var_files", "env", "timeout"}:
            files = tuple((path.name, read_file(path)) for path in arguments.paths(given.get("var_files")))
            inputs = inputs.overlaid(given.get("vars", {}), files, given.get("env", {}), given.get("timeout"))
        reads = Reads(
            show="show" if shows in ("plan", "state") else None,
            stdout=prints or shows == "text",
            files=arguments.texts(given.get("files")),
        )
        return Step(words[0], words, self._cell.main, inputs, stdin=given.get("stdin") or None, reads=reads)
