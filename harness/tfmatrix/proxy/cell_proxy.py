"""The proxy's part in one cell: its sockets and its providers' processes."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from tfmatrix.cloud.sign_in import shipped_stubs
from tfmatrix.data import cloud_facts, is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.model.steps import Step
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.proxy.given_state import GivenState
from tfmatrix.proxy.grpc_server import GrpcServer
from tfmatrix.proxy.messages import SCHEMA_CALLS
from tfmatrix.proxy.notes import ProxyNotes
from tfmatrix.proxy.process import ProviderProcess
from tfmatrix.proxy.provider_proxy import Instance, Processes, ProviderProxy
from tfmatrix.proxy.refused_calls import RefusalTracer
from tfmatrix.proxy.schema_only import SchemaOnlyProvider
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.stubs import Stubs
from tfmatrix.runtime.base import Box
from tfmatrix.runtime.shell import Shell

if TYPE_CHECKING:
    from tfmatrix.cloud.cell_cloud import CellCloud

_numbers = count()


class CellProxy(ExitStack):
    """Serves one toolchain's providers to the steps that share a folder and an environment."""

    def __init__(
        self,
        server: GrpcServer,
        box: Box,
        shell: Shell,
        folder: str,
        env: Mapping[str, str],
        notes: ProxyNotes,
        cloud: "CellCloud | None",
    ) -> None:
        """`folder` and `env` are those that the engine would have given its providers."""
        super().__init__()
        self._server = server
        self._box = box
        self._shell = shell
        self._folder = folder
        self._env = dict(env)
        self._notes = notes
        self._cloud = cloud
        self._tracer = RefusalTracer(cloud.refusals) if cloud else None
        self._pools: list[Processes] = []

    def serve(
        self, step: Step, schemas: Mapping[Build, ProviderSchema], state: GivenState | None
    ) -> dict[str, str]:
        """Start answering for these providers. Returns what tells the engine so."""
        assert self._box.host_tmp
        # An engine that cannot connect kills this process, so it must be one of the cell's own.
        pid = int(self._box.shell.output("echo $$"))
        era = Era.of(step.target.toolchain.engine)
        reattach: dict[str, object] = {}
        for build, schema in schemas.items():
            name = f"tfmatrix-{next(_numbers)}"
            proxy = self._proxy(build, schema, step, state)
            self.callback(self._server.listen(self._box.host_tmp / name, partial(Instance, proxy)))
            place = {"Network": "unix", "String": f"{self._box.tmp}/{name}"}
            how = {
                "Protocol": "grpc",
                "ProtocolVersion": schema.protocol,
                "Pid": pid,
                "Test": True,
                "Addr": place,
            }
            reattach |= dict.fromkeys(era.addresses(build.name), how)
        return {"TF_REATTACH_PROVIDERS": json.dumps(reattach)}

    def crash(self) -> tuple[str | None, str] | None:
        """The panic and the trace of a provider that has died, if one has."""
        died = (process for pool in self._pools for process in pool.all if process.died)
        return next((process.last_words() for process in died), None)

    def shut_down(self) -> None:
        """End its providers, before other ones take their place in the same box."""
        for process in (process for pool in self._pools for process in pool.all):
            process.shut_down()
        self.close()

    def _proxy(
        self, build: Build, schema: ProviderSchema, step: Step, state: GivenState | None
    ) -> ProviderProxy:
        backend: Processes | SchemaOnlyProvider
        if build.schema:
            backend = SchemaOnlyProvider(schema, self._notes.guessed)
        else:
            backend = Processes(partial(self._start, build, schema))
            self._pools.append(backend)
        name, inputs = short_name(build.name), step.inputs
        defaults = cloud_facts(name).get("defaults", {})
        return ProviderProxy(
            schema=schema,
            stubs=Stubs(inputs.stubs, shipped_stubs(build, step), defaults, inputs.state),
            backend=backend,
            notes=self._notes,
            configuring=partial(self._configuring, name),
            refused_calls=self._refused_calls,
            tracer=None if is_offline(name) else self._tracer,
            given_state=state,
        )

    def _configuring(self, provider_type: str, settings: Any) -> None:
        if self._cloud:
            self._cloud.configuring(self._shell, provider_type, settings)

    def _refused_calls(self) -> int:
        return self._box.failed_connections() + (self._cloud.refusals.count if self._cloud else 0)

    def _start(self, build: Build, schema: ProviderSchema) -> ProviderProcess:
        process = ProviderProcess(self._box, self._shell, self._box.program(build), self._folder, self._env)
        self.callback(process.close)
        if schema.must_be_asked_first:
            process.call(SCHEMA_CALLS[schema.protocol], b"")
        return process
