"""The proxy's part in a run: one gRPC server, and each provider's schema, asked for once and kept."""

import hashlib
from collections.abc import Mapping
from contextlib import closing
from functools import partial

import grpc

from tfmatrix.engine.eras import Era
from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.proxy.grpc_server import GrpcServer
from tfmatrix.proxy.process import ProviderProcess
from tfmatrix.proxy.schema_only import schema_from_recording
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.runtime.base import Programs, Runtime
from tfmatrix.spec.recorded_schema import protocols_of
from tfmatrix.store.cache import Store

_MOST_RECENT = 64


class SchemaCache:
    """Threads may share it."""

    def __init__(self, store: Store, runtime: Runtime) -> None:
        self.server = GrpcServer(store.scratch.new_folder())
        self._store = store
        self._runtime = runtime
        self._recent: dict[tuple[str, frozenset[str]], ProviderSchema] = {}

    def schema(
        self, build: Build, era: Era, programs: Programs, env: Mapping[str, str], names: frozenset[str]
    ) -> ProviderSchema | None:
        """The schema cut down to `names`; None if the engine could not speak to this provider."""
        if build.schema:
            shared = set(protocols_of(build.schema)) & set(era.protocols)
            return schema_from_recording(build.schema, max(shared)) if shared else None
        key = _key(build, env)
        if (schema := self._recent.get((key, names))) is None:
            whole = self.whole_schema(build, programs, env)
            if len(self._recent) >= _MOST_RECENT:
                self._recent.clear()
            schema = self._recent[key, names] = whole.cut_to(names)
        return schema if schema.protocol in era.protocols else None

    def whole_schema(self, build: Build, programs: Programs, env: Mapping[str, str]) -> ProviderSchema:
        stored = self._store.remembered("schemas", _key(build, env), partial(self._ask, build, programs, env))
        return ProviderSchema.from_bytes(stored)

    def close(self) -> None:
        self.server.close()

    def _ask(self, build: Build, programs: Programs, env: Mapping[str, str]) -> bytes:
        """Ask a provider for its schema, in an empty box, so that no case can colour it."""
        with self._runtime.box(programs) as box:
            env = {"HOME": box.root, "TMPDIR": box.tmp, **env}
            with closing(ProviderProcess(box, box.shell, box.program(build), box.root, env)) as process:
                try:
                    return process.schema().to_bytes()
                except grpc.RpcError as error:
                    raise MachineError(f"{build} did not give its schema: {error.details()}") from error


def _key(build: Build, env: Mapping[str, str]) -> str:
    # Variables can change a schema: one that supplies a required setting makes it optional.
    return hashlib.sha256(f"{build.sha256} {sorted(env.items())}".encode()).hexdigest()
