"""The loop over a cell's steps: one cell in, one observation out."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tfmatrix.engine.plans import state_outputs
from tfmatrix.errors import MachineError
from tfmatrix.execution.engine import Engine
from tfmatrix.execution.preflight import preflight
from tfmatrix.execution.providers import CellProviders, SharedProxy, needs_installed_providers
from tfmatrix.execution.secrets import Secrets
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.not_run import MachineFailure, NotRun
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.steps import Step
from tfmatrix.runtime.base import Runtime
from tfmatrix.store.installer import Installer
from tfmatrix.workspace.layout import GENERATED_VARIABLES


class CellRunner:
    """Runs cells on one runtime. Threads may share it."""

    def __init__(self, installer: Installer, runtime: Runtime, *, direct: bool, strict: bool) -> None:
        self._installer = installer
        self._runtime = runtime
        self._direct = direct or not runtime.shares_sockets
        self._strict = strict
        self._proxy = SharedProxy(installer.store, runtime)

    def preflight(self, cell: Cell) -> NotRun | None:
        may_proxy = self._may_proxy(cell.steps)
        return preflight(cell, may_proxy=may_proxy, strict=self._strict, isolated=self._runtime.isolates)

    def observe(
        self, cell: Cell, secrets: Secrets | None = None, *, alone: bool, keep: Path | None
    ) -> Observation:
        """Run the steps until one does not pass. `secrets` learns those that set-up hands on."""
        if not_run := self.preflight(cell):
            return Observation(not_run=not_run)
        done: list[StepResult] = []
        try:
            with self.engine(cell.steps, alone=alone) as engine:
                for result in _results(cell, engine, secrets or Secrets()):
                    done.append(result)
                if keep:
                    with suppress(MachineError, OSError):  # the result stands, and says that nothing was kept
                        engine.files.keep(keep)
        except (MachineError, OSError) as error:
            return Observation(tuple(done), MachineFailure.of(error))
        notes = engine.providers.notes
        return Observation(
            tuple(done), done[-1].not_run, tuple(sorted(notes.stubs)), tuple(sorted(notes.guessed))
        )

    @contextmanager
    def engine(self, steps: Sequence[Step], *, alone: bool = False) -> Iterator[Engine]:
        """An engine in a new box, which holds the programs of all these steps."""
        builds = dict.fromkeys(build for step in reversed(steps) for build in step.target.toolchain.builds)
        programs = {build: self._installer.install(build) for build in builds if build.mode == "real"}
        with self._runtime.box(programs) as box:
            providers = CellProviders(self._proxy if self._may_proxy(steps) else None, box, programs)
            with Engine(box, providers, self._installer.platform, fast_gc=not alone) as engine:
                yield engine

    def close(self) -> None:
        self._proxy.close()

    def _may_proxy(self, steps: Sequence[Step]) -> bool:
        return not (self._direct or needs_installed_providers(steps))


def set_up(
    cell: Cell, engine: Engine, saw_state: Callable[[bytes], None] = lambda _state: None
) -> tuple[list[StepResult], dict[str, bytes]]:
    """Apply `inputs_from` and `prior`. Returns their results, and the files that they hand on."""
    results: list[StepResult] = []
    handed: dict[str, bytes] = {}
    for role, steps in groupby((step for step in cell.steps if step.role != "main"), lambda step: step.role):
        results += _until_one_stops(engine, _with_files(steps, handed))
        if results[-1].not_run:
            break
        states = engine.files.states()
        for state in states.values():
            saw_state(state)
        handed |= states if role == "prior" else {GENERATED_VARIABLES: _as_variables(states, cell.encode)}
        engine.clear()
    return results, handed


def _results(cell: Cell, engine: Engine, secrets: Secrets) -> Iterator[StepResult]:
    results, handed = set_up(cell, engine, secrets.learn_state)
    yield from results
    if not (results and results[-1].not_run):
        steps = _with_files((step for step in cell.steps if step.role == "main"), handed)
        for step in steps if handed else ():
            secrets.learn(step.target.config, step.inputs)
        yield from _until_one_stops(engine, steps)


def _until_one_stops(engine: Engine, steps: Iterable[Step]) -> Iterator[StepResult]:
    for step in steps:
        yield (result := engine.run(step))
        if result.outcome != "pass" or result.not_run:
            return


def _with_files(steps: Iterable[Step], files: dict[str, bytes]) -> list[Step]:
    return [
        replace(s, inputs=replace(s.inputs, files={**s.inputs.files, **files})) if files else s for s in steps
    ]


def _as_variables(states: dict[str, bytes], encode: str) -> bytes:
    values = {name: out["value"] for state in states.values() for name, out in state_outputs(state).items()}
    if encode == "string":
        values = {
            k: v if isinstance(v, str) else json.dumps(v, separators=(",", ":")) for k, v in values.items()
        }
    return json.dumps(values, indent=1).encode()
