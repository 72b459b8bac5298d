"""The proxy's part in one cell: its sockets, its providers' processes, and what they add to the outcome."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from tfmatrix.data import cloud_facts, is_offline
from tfmatrix.engine.eras import Era
from tfmatrix.model.results import Diagnostic, Observation
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.proxy.grpc_server import GrpcServer
from tfmatrix.proxy.messages import SCHEMA_CALLS
from tfmatrix.proxy.process import ProviderProcess
from tfmatrix.proxy.provider_proxy import Findings, Instance, Processes, ProviderProxy
from tfmatrix.proxy.schema_only import SchemaOnlyProvider
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.stubs import Answers, Stubs
from tfmatrix.runtime.base import Box


class CellProxy(ExitStack):
    def __init__(self, gateway: GrpcServer, box: Box, folder: str, env: Mapping[str, str]) -> None:
        """`folder` and `env` are those that the engine would have given its providers."""
        super().__init__()
        self._gateway = gateway
        self._box = box
        self._folder = folder
        self._env = dict(env)
        self._findings = Findings()
        self._pools: list[Processes] = []
        self._shell = box.shell

    def serve(self, era: Era, schemas: Mapping[Build, ProviderSchema], stubs: Answers) -> dict[str, str]:
        """Start answering for these providers. Returns what tells the engine so."""
        assert self._box.host_tmp
        if not all(build.schema for build in schemas):
            self._shell = self._box.new_shell()  # the engine's is busy just when providers are wanted
        if not all(is_offline(build.name) or build.schema for build in schemas):
            self._env["HTTPS_PROXY"] = self._box.refuse_calls(self._shell)
        # An engine that cannot connect kills this process, so it must be one of the cell's own.
        pid = int(self._box.shell.output("echo $$"))
        reattach: dict[str, object] = {}
        for number, (build, schema) in enumerate(schemas.items()):
            name = f"tfmatrix-{number}"
            front = self._front(build, schema, stubs)
            self.callback(self._gateway.listen(self._box.host_tmp / name, partial(Instance, front)))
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

    def explain(self, seen: Observation) -> Observation:
        """Add what only the proxy saw: stubs used, calls to a cloud, and a provider's panic."""
        findings = self._findings
        if findings.failure:
            raise findings.failure
        seen = replace(seen, stubs=tuple(sorted(findings.stubs)), guessed=tuple(sorted(findings.guessed)))
        if seen.outcome in ("pass", "timeout"):
            return seen
        for process in (process for pool in self._pools for process in pool.all if process.died):
            panic, trace = process.last_words()
            added = (Diagnostic("error", f"panic: {panic}"),) if panic else ()
            return replace(
                seen, outcome="crash", diagnostics=seen.diagnostics + added, trace=trace, doubtful=not panic
            )
        if findings.needs and seen.outcome == "fail":
            return replace(seen, outcome="blocked", reason="; ".join(sorted(set(findings.needs))))
        return seen

    def _front(self, build: Build, schema: ProviderSchema, stubs: Answers) -> ProviderProxy:
        backend: Processes | SchemaOnlyProvider
        if build.schema:
            backend = SchemaOnlyProvider(schema, self._findings.guessed)
        else:
            backend = Processes(partial(self._start, build, schema))
            self._pools.append(backend)
        facts = cloud_facts(short_name(build.name))
        return ProviderProxy(
            name=short_name(build.name),
            schema=schema,
            stubs=Stubs(stubs, facts.get("stubs", {}), facts.get("defaults", {})),
            backend=backend,
            findings=self._findings,
            network_attempts=partial(self._box.network_attempts, self._shell),
            offline=is_offline(build.name),
        )

    def _start(self, build: Build, schema: ProviderSchema) -> ProviderProcess:
        process = ProviderProcess(self._box, self._shell, self._box.program(build), self._folder, self._env)
        self.callback(process.close)
        if schema.must_be_asked_first:
            process.call(SCHEMA_CALLS[schema.protocol], b"")
        return process
