"""One cell in, one observation out."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.data import is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.engine.plans import state_outputs
from tfmatrix.errors import MachineError
from tfmatrix.execution.engine import Workbench, shared_environment
from tfmatrix.execution.preflight import exclusion, obstacle
from tfmatrix.execution.secrets import Secrets
from tfmatrix.matrix.cells import Cell, Inputs, Target
from tfmatrix.model.results import Observation, Outcome
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime.base import Programs, Runtime
from tfmatrix.runtime.shell import Exhausted
from tfmatrix.store.installer import Installer
from tfmatrix.workspace.layout import GENERATED_VARIABLES, STATE_FILE

if TYPE_CHECKING:
    from tfmatrix.proxy.schema_cache import SchemaCache
    from tfmatrix.proxy.schemas import ProviderSchema


class _Stopped(Exception):
    """An earlier stage has settled the cell's outcome."""

    def __init__(self, seen: Observation) -> None:
        self.seen = seen


class Runner:
    def __init__(self, installer: Installer, runtime: Runtime, *, direct: bool, strict: bool) -> None:
        self._installer = installer
        self._runtime = runtime
        self._may_proxy = runtime.shares_sockets and not direct
        self._strict = strict
        self._service: SchemaCache | None = None
        self._starting = threading.Lock()

    def obstacle(self, cell: Cell) -> Observation | None:
        return obstacle(cell, may_proxy=self._may_proxy, strict=self._strict)

    def observe(self, cell: Cell, secrets: Secrets, *, alone: bool, keep: Path | None) -> Observation:
        """`secrets` learns those that appear on the way."""
        try:
            return self.obstacle(cell) or self._observe(cell, secrets, alone, keep)
        except _Stopped as stopped:
            return stopped.seen
        except MachineError as error:
            return Observation("error", reason=str(error), doubtful=isinstance(error, Exhausted))
        except OSError as error:
            return Observation(
                "error", reason=f"the machine failed: {error.strerror or error}", doubtful=True
            )

    def close(self) -> None:
        if self._service:
            self._service.close()

    def _observe(self, cell: Cell, secrets: Secrets, alone: bool, keep: Path | None) -> Observation:
        inputs = cell.inputs
        if cell.producer:
            own = Inputs(env=inputs.env, stubs=inputs.stubs, timeout=inputs.timeout)
            state = self._applied(cell.producer, own, "inputs_from", secrets, alone)
            inputs = replace(
                inputs, files={**inputs.files, GENERATED_VARIABLES: _encoded(state, cell.encode)}
            )
            secrets.learn(cell.main.config, inputs)
        if cell.prior:
            state = self._applied(cell.prior, inputs, "prior", secrets, alone)
            inputs = replace(inputs, files={**inputs.files, STATE_FILE: state})
        elif inputs.state:
            inputs = replace(inputs, files={**inputs.files, STATE_FILE: inputs.state})
        with self.workbench(cell.main, inputs, alone=alone) as bench:
            seen = bench.steps(read_plan=cell.read_plan)
            if keep:
                bench.keep(keep)
        if seen.outcome in ("fail", "blocked", "error") and (reason := exclusion(cell.main)):
            return replace(seen, outcome="skipped", reason=reason)
        return seen

    def _applied(self, stage: Target, inputs: Inputs, key: str, secrets: Secrets, alone: bool) -> bytes:
        """The state after an apply. Nothing else of that box is kept."""
        if not self._runtime.isolates and not all(is_offline(b.name) for b in stage.toolchain.providers):
            reason = f"`{key}` would apply with a cloud's provider, and the host runtime has a network"
            raise _Stopped(Observation("blocked", reason=reason))
        with self.workbench(stage, inputs, alone=alone) as bench:
            seen = bench.apply()
            if seen.outcome == "pass":
                state = bench.state()
                secrets.learn_state(state)
                return state
        outcome: Outcome = "skipped" if seen.outcome == "skipped" else "error"
        # Its diagnostics are left out, or a rule could take them for the cell's own.
        reason = f"`{key}` could not be applied on {stage.toolchain}: {seen.cause}"
        raise _Stopped(Observation(outcome, reason=reason, commands=seen.commands, doubtful=seen.doubtful))

    @contextmanager
    def workbench(self, stage: Target, inputs: Inputs, *, alone: bool = False) -> Iterator[Workbench]:
        era = Era.of(stage.toolchain.engine)
        providers = [build for build in stage.toolchain.providers if build.mode != "builtin"]
        real = [build for build in stage.toolchain.builds if build.mode == "real"]
        programs = {build: self._installer.install(build) for build in real}
        # An engine checks no constraint of a provider that it is handed, so an excluded one goes direct.
        proxied = providers if self._may_proxy and era.reattaches and not exclusion(stage) else []
        schemas = {b: schema for b in proxied if (schema := self._schema(b, stage, inputs, programs))}
        with self._runtime.box(programs) as box, ExitStack() as cleanup:
            direct = [build for build in providers if build not in schemas]
            bench = Workbench(box, stage, inputs, self._installer.platform, direct, fast_gc=not alone)
            if schemas:
                from tfmatrix.proxy.cell_proxy import CellProxy

                bench.proxy = cleanup.enter_context(
                    CellProxy(self._proxy().gateway, box, bench.folder, bench.env)
                )
                bench.env |= bench.proxy.serve(era, schemas, inputs.stubs)
            yield bench

    def _schema(
        self, build: Build, stage: Target, inputs: Inputs, programs: Programs
    ) -> "ProviderSchema | None":
        """None sends the provider direct, where the engine itself says what is wrong with it."""
        state = b" ".join(_state_files(stage, inputs)).decode(errors="replace")
        names = stage.config.words.union(state.split('"'))
        env = {k: v for k, v in shared_environment(stage, inputs).items() if not k.startswith("TF_VAR_")}
        try:
            return self._proxy().schema(build, Era.of(stage.toolchain.engine), programs, env, names)
        except MachineError:
            if build.schema or inputs.stubs:
                raise
            return None

    def _proxy(self) -> "SchemaCache":
        with self._starting:
            if self._service is None:
                from tfmatrix.proxy.schema_cache import SchemaCache  # grpcio is slow to load

                self._service = SchemaCache(self._installer.store, self._runtime)
            return self._service


def _state_files(stage: Target, inputs: Inputs) -> Iterator[bytes]:
    """A type that only the state names needs its whole schema too."""
    yield from (entry.data for path, entry in stage.config.tree.items() if path.endswith(".tfstate"))
    yield from (data for path, data in inputs.files.items() if path.endswith(".tfstate"))


def _encoded(state: bytes, encode: str) -> bytes:
    values = {name: output["value"] for name, output in state_outputs(state).items()}
    if encode == "string":
        values = {
            k: v if isinstance(v, str) else json.dumps(v, separators=(",", ":")) for k, v in values.items()
        }
    return json.dumps(values, indent=1).encode()
