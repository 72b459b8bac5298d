"""The loop over a cell's steps: one cell in, one observation out."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tfmatrix.cloud.clouds import Clouds
from tfmatrix.engine.plans import state_outputs
from tfmatrix.errors import MachineError
from tfmatrix.execution import supply
from tfmatrix.execution.engine import Engine
from tfmatrix.execution.faithful_engine import FaithfulEngine
from tfmatrix.execution.preflight import preflight
from tfmatrix.execution.providers import CellProviders, SharedProxy, needs_installed_providers
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.not_run import MachineFailure, NoBuild, NotRun
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.steps import Step, Target
from tfmatrix.runtime.base import Runtime
from tfmatrix.store.installer import Installer
from tfmatrix.store.resolver import Resolver
from tfmatrix.workspace.layout import GENERATED_VARIABLES

_MOST_MENDS = 6
_UNSETTLED = "the engine kept asking for more than tfmatrix had found in the files"


class CellRunner:
    """Runs cells on one runtime. Threads may share it."""

    def __init__(
        self,
        installer: Installer,
        runtime: Runtime,
        *,
        direct: bool,
        strict: bool,
        resolver: Resolver | None = None,
    ) -> None:
        """`resolver` finds the providers that were not foreseen."""
        self._installer = installer
        self._runtime = runtime
        self._direct = direct or not runtime.shares_sockets
        self._strict = strict
        self._proxy = SharedProxy(installer.store, runtime)
        self._clouds = Clouds(installer.store, runtime)
        self._supplier = supply.Supplier(resolver)

    def preflight(self, cell: Cell) -> NotRun | None:
        may_proxy = self._may_proxy(cell.steps)
        return preflight(cell, may_proxy=may_proxy, strict=self._strict, isolated=self._runtime.isolates)

    def observe(self, cell: Cell, *, alone: bool, keep: Path | None) -> Observation:
        """Run the steps until one does not pass. A cell that turns out to lack something starts again."""
        first = cell
        for _ in range(_MOST_MENDS):
            cell = supply.as_registry_would(cell)
            obstacle = self.preflight(cell)
            part = self._runnable_part(cell, obstacle) if obstacle else cell
            if part is None:
                return Observation(not_run=obstacle)
            seen, mended = self._try(part, cell, alone=alone, keep=keep)
            if mended is None:
                break
            cell = mended
        seen = supply.settled(seen, cell, first)
        return Observation(not_run=obstacle) if obstacle and not supply.stands(seen, cell) else seen

    @contextmanager
    def engine(self, steps: Sequence[Step], *, alone: bool = False) -> Iterator[Engine]:
        """An engine in a new box, which holds the programs of all these steps."""
        builds = dict.fromkeys(build for step in reversed(steps) for build in step.target.toolchain.builds)
        real = [build for build in builds if build.mode == "real"]
        with self._installer.using(real) as programs, self._runtime.box(programs) as box:
            providers = CellProviders(
                self._proxy if self._may_proxy(steps) else None, box, programs, self._clouds
            )
            with FaithfulEngine(box, providers, self._installer.platform, fast_gc=not alone) as engine:
                engine.is_isolated = self._runtime.isolates
                yield engine

    def close(self) -> None:
        self._clouds.close()
        self._proxy.close()

    def _runnable_part(self, cell: Cell, obstacle: NotRun) -> Cell | None:
        """A build that failed its check stops a cell. Without isolation, `init` would download a module."""
        is_absence = isinstance(obstacle, NoBuild) or (
            isinstance(obstacle, MachineFailure) and obstacle.is_module
        )
        has_network = not self._runtime.isolates and any(t.config.missing_module for t in cell.targets)
        part = supply.without_missing(cell)
        return part if is_absence and not has_network and not self.preflight(part) else None

    def _try(
        self, part: Cell, cell: Cell, *, alone: bool, keep: Path | None
    ) -> tuple[Observation, Cell | None]:
        """What `part` of a cell showed, and the cell to run instead if it lacked something."""
        done: list[StepResult] = []
        targets = {(step.role, step.name): step.target for step in cell.steps}
        try:
            with self.engine(part.steps, alone=alone) as engine:
                for result in _results(part, engine):
                    done.append(result)
                    target = targets[result.role, result.name]
                    if mended := self._supplier.mended(
                        cell, target, result, _modules(engine, target, result)
                    ):
                        return Observation(tuple(done), MachineFailure(_UNSETTLED)), mended
                if keep:
                    with suppress(MachineError, OSError):  # the result stands, and says that nothing was kept
                        engine.files.keep(keep)
        except (MachineError, OSError) as error:
            return Observation(tuple(done), MachineFailure.of(error)), None
        notes = engine.providers.notes
        seen = Observation(
            tuple(done),
            done[-1].not_run,
            stubs=tuple(sorted(notes.stubs)),
            guessed=tuple(sorted(notes.guessed)),
            made_up=tuple(sorted(notes.made_up)),
        )
        return engine.providers.with_cloud(seen), None

    def _may_proxy(self, steps: Sequence[Step]) -> bool:
        return not (self._direct or needs_installed_providers(steps))


def _modules(engine: Engine, target: Target, result: StepResult) -> list[str]:
    """The engine's own list of the modules in a configuration."""
    installs = result.role == "main" and result.command.split()[0] in ("init", "get")
    is_alive = result.outcome in ("pass", "fail")
    return engine.files.modules() if installs and is_alive and "module" in target.config.words else []


def set_up(cell: Cell, engine: Engine) -> tuple[list[StepResult], dict[str, bytes]]:
    """Apply `inputs_from` and `prior`. Returns their results, and the files that they hand on."""
    results: list[StepResult] = []
    handed: dict[str, bytes] = {}
    for role, steps in groupby((step for step in cell.steps if step.role != "main"), lambda step: step.role):
        results += _until_one_stops(engine, _with_files(steps, handed))
        if results[-1].not_run:
            break
        states = engine.files.states()
        handed |= states if role == "prior" else {GENERATED_VARIABLES: _as_variables(states, cell.encode)}
        engine.clear()
    return results, handed


def _results(cell: Cell, engine: Engine) -> Iterator[StepResult]:
    results, handed = set_up(cell, engine)
    yield from results
    if not (results and results[-1].not_run):
        steps = _with_files((step for step in cell.steps if step.role == "main"), handed)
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
