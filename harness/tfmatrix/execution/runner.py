"""Runs a cell once: one box, its set-up, and its steps until one does not pass."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from tfmatrix.arguments import Settings
from tfmatrix.cloud.clouds import Clouds
from tfmatrix.engine.plans import state_outputs
from tfmatrix.errors import MachineError
from tfmatrix.execution import supply
from tfmatrix.execution.concurrency import RunLock, large_providers
from tfmatrix.execution.engine import Engine
from tfmatrix.execution.preflight import preflight
from tfmatrix.execution.providers import CellProviders, SharedProxy, needs_installed_providers
from tfmatrix.execution.stub_files import used_stubs
from tfmatrix.matrix.cells import Cell, may_climb
from tfmatrix.model.not_run import FileMissed, MachineFailure, NoBuild, NotRun
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.steps import Step, Target
from tfmatrix.runtime.base import Runtime
from tfmatrix.runtime.local import keeps_times
from tfmatrix.store.installer import Installer
from tfmatrix.store.resolver import Resolver
from tfmatrix.workspace.layout import GENERATED_VARIABLES
from tfmatrix.workspace.surroundings import WHOLE_ROOT

_UNSETTLED = "the engine kept asking for more than tfmatrix had found in the files"


@dataclass(frozen=True)
class Attempt:
    """One run of a cell."""

    seen: Observation
    mended: Cell | None = None  # the cell to run in its place, if the engine asked for a provider or a module


class CellRunner:
    """Runs cells on one runtime. Threads may share it."""

    def __init__(
        self, installer: Installer, runtime: Runtime, settings: Settings, resolver: Resolver | None
    ) -> None:
        """`resolver` finds the providers that were not foreseen."""
        self.runtime = runtime
        self.installer = installer
        self.lock = RunLock(installer.store.root / "turns", installer.cancelled)
        self.proxy = SharedProxy(installer.store, runtime)
        self.direct = settings.direct or not runtime.shares_sockets
        self._strict = settings.strict
        self._clouds = Clouds(installer.store, runtime)
        self._supplier = supply.Supplier(resolver)

    def preflight(self, cell: Cell) -> NotRun | None:
        may_proxy = self._may_proxy(cell.steps)
        return preflight(cell, may_proxy=may_proxy, strict=self._strict, isolated=self.runtime.isolates)

    def attempt(self, cell: Cell, *, alone: bool = False, keep: Path | None = None) -> Attempt:
        """Run a cell once, or as much of it as can run without what no source gives."""
        obstacle = self.preflight(cell)
        part = self._runnable_part(cell, obstacle) if obstacle else cell
        if part is None:
            return Attempt(Observation(not_run=obstacle))
        with self.lock.hold(exclusive=alone, large=bool(large_providers(cell))):
            started = time.monotonic()
            done = self._run_steps(part, cell, alone=alone, keep=keep)
        seen = replace(supply.with_moved_failing(done.seen, cell), seconds=time.monotonic() - started)
        is_final = not done.mended and not (isinstance(seen.not_run, FileMissed) and seen.not_run.wanted)
        if obstacle and is_final and not supply.speaks_for_the_whole(seen, cell):
            seen = Observation(not_run=obstacle, seconds=seen.seconds)
        return Attempt(seen, done.mended)

    @contextmanager
    def engine(self, steps: Sequence[Step], *, alone: bool = False) -> Iterator[Engine]:
        """An engine in a new box, which holds the programs of all these steps."""
        builds = dict.fromkeys(build for step in reversed(steps) for build in step.target.toolchain.builds)
        real = [build for build in builds if build.mode == "real"]
        with self.installer.using(real) as programs, self.runtime.box(programs) as box:
            providers = CellProviders(
                self.proxy if self._may_proxy(steps) else None, box, programs, self._clouds
            )
            platform, isolated = self.installer.platform, self.runtime.isolates
            with Engine(box, providers, platform, fast_gc=not alone, isolated=isolated) as engine:
                yield engine

    @cached_property
    def sees_every_look(self) -> bool:
        """Whether a cell's disk keeps access times, without which the listing of a folder leaves no trace."""
        return self.runtime.name == "docker" or keeps_times(self.installer.store.scratch.path)

    def close(self) -> None:
        self._clouds.close()
        self.proxy.close()

    def _runnable_part(self, cell: Cell, obstacle: NotRun) -> Cell | None:
        """The part to try in spite of an obstacle.

        Without isolation, `init` would download a missing module.
        """
        is_absence = isinstance(obstacle, NoBuild) or (
            isinstance(obstacle, MachineFailure) and obstacle.is_module
        )
        has_network = not self.runtime.isolates and any(t.config.missing_module for t in cell.targets)
        part = supply.without_missing(cell)
        return part if is_absence and not has_network and not self.preflight(part) else None

    def _run_steps(self, part: Cell, cell: Cell, *, alone: bool, keep: Path | None) -> Attempt:
        done: list[StepResult] = []
        targets = {(step.role, step.name): step.target for step in cell.steps}
        try:
            with self.engine(part.steps, alone=alone) as engine:
                for result in _results(part, engine):
                    done.append(result)
                    target = targets[result.role, result.name]
                    if isinstance(result.not_run, FileMissed):
                        break
                    modules = _modules(engine, target, result)
                    if mended := self._supplier.mended(cell, target, result, modules):
                        return Attempt(Observation(tuple(done), MachineFailure(_UNSETTLED)), mended)
                if keep:
                    with suppress(MachineError, OSError):  # the result stands, and says that nothing was kept
                        engine.files.keep(keep)
        except (MachineError, OSError) as error:
            return Attempt(Observation(tuple(done), MachineFailure.of(error)))
        notes = engine.providers.notes
        seen = Observation(
            tuple(done),
            done[-1].not_run,
            stubs=tuple(sorted(notes.stubs)),
            guessed=tuple(sorted(notes.guessed)),
            made_up=tuple(sorted(notes.made_up)),
        )
        return Attempt(engine.providers.with_cloud(replace(seen, stubs=used_stubs(cell, seen))))

    def _may_proxy(self, steps: Sequence[Step]) -> bool:
        return not (self.direct or needs_installed_providers(steps))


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


def with_root_if_unwatched(runner: CellRunner, cell: Cell) -> Cell:
    """The cell, with its whole root at once if it may look around and cannot be watched doing so.

    Without isolation a step that missed a file may have changed something real, so it must not run twice.
    """
    is_unwatched = may_climb(cell) and not (runner.runtime.isolates and runner.sees_every_look)
    return supply.with_needed(cell, [WHOLE_ROOT]) if is_unwatched else cell
