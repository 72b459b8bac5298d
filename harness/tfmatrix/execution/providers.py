"""Gives each step its providers: through the proxy where it can serve them, and else to the engine itself."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tfmatrix.data import cloud_facts, is_offline
from tfmatrix.engine.commands import ENVIRONMENT, Command
from tfmatrix.engine.eras import Era
from tfmatrix.engine.output import Output
from tfmatrix.errors import MachineError
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.model.not_run import NeedsCloud
from tfmatrix.model.steps import Step
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.proxy.notes import ProxyNotes
from tfmatrix.runtime.base import SYSTEM_PATH, Box, Programs, Runtime
from tfmatrix.runtime.shell import Shell
from tfmatrix.store.cache import Store

if TYPE_CHECKING:
    from tfmatrix.proxy.cell_proxy import CellProxy
    from tfmatrix.proxy.schema_cache import SchemaCache
    from tfmatrix.proxy.schemas import ProviderSchema

_NETWORK_WORDS = re.compile(r"(?i)proxyconnect|dial tcp|Forbidden|no such host|unreachable|request send")


def shared_environment(step: Step) -> dict[str, str]:
    """The part of a step's environment that does not depend on its box."""
    env = {"PATH": SYSTEM_PATH, "USER": "nobody", **ENVIRONMENT}
    for build in step.target.toolchain.providers:
        env |= cloud_facts(short_name(build.name)).get("env", {})
    return env | dict(step.inputs.env)


def needs_installed_providers(steps: Sequence[Step]) -> bool:
    """Whether the cell is about installing providers, which an engine skips for those of the proxy."""

    def looks(step: Step) -> bool:
        command = Command.parse(step.command)
        installing = any(command.flag(name) is not None for name in ("upgrade", "lockfile", "plugin-dir"))
        return (
            command.traits.inspects_providers
            or any(".terraform" in place for place in step.reads.files)
            or (command.name == "init" and (installing or step.reads.stdout or step is steps[-1]))
        )

    return any(map(looks, steps))


class SharedProxy:
    """The proxy's server and schemas, started for the first cell that needs them: grpcio is slow to load."""

    def __init__(self, store: Store, runtime: Runtime) -> None:
        self._arguments = store, runtime
        self._cache: SchemaCache | None = None
        self._starting = threading.Lock()

    @property
    def cache(self) -> "SchemaCache":
        with self._starting:
            if self._cache is None:
                from tfmatrix.proxy.schema_cache import SchemaCache

                self._cache = SchemaCache(*self._arguments)
            return self._cache

    def close(self) -> None:
        if self._cache:
            self._cache.close()


class CellProviders(ExitStack):
    """The providers of one cell, from step to step."""

    def __init__(self, shared: SharedProxy | None, box: Box, programs: Programs) -> None:
        """Without `shared`, the engine starts every provider itself."""
        super().__init__()
        self.notes = ProxyNotes()
        self.direct: list[Build] = []  # those of the latest step that the engine starts itself
        self._shared = shared
        self._box = box
        self._programs = programs
        self._names: frozenset[str] = frozenset()
        self._schemas: dict[Build, ProviderSchema] = {}
        self._proxy: CellProxy | None = None
        self._shell: Shell | None = None
        self._refusers: dict[Shell, str] = {}
        self._direct_cloud = False

    @property
    def all_proxied(self) -> bool:
        return self._proxy is not None and not self.direct

    def choose(self, step: Step) -> None:
        """End the providers of the steps before, and settle which of this step's the proxy serves."""
        if self._proxy:
            self._proxy.shut_down()
        target, self._proxy = step.target, None
        providers = [build for build in target.toolchain.providers if build.mode != "builtin"]
        # A state holds the types of every configuration before this one.
        self._names = self._names | target.config.words | set(_state_words(step))
        # An engine checks no constraint of a provider that it is handed, so an excluded one goes direct.
        servable = self._shared and Era.of(target.toolchain.engine).reattaches and not exclusion(target)
        self._schemas = {b: schema for b in providers if servable and (schema := self._schema(b, step))}
        self.direct = [build for build in providers if build not in self._schemas]
        started_by_engine = (b for b in target.toolchain.providers if b not in self._schemas)
        self._direct_cloud = not all(is_offline(build.name) for build in started_by_engine)

    def start(self, step: Step, folder: str, env: Mapping[str, str]) -> dict[str, str]:
        """Start serving the chosen providers. Returns what the engine's environment gains."""
        added = {"HTTPS_PROXY": self._refuser(self._box.shell)} if self._direct_cloud else {}
        if not (self._schemas and self._shared):
            return added
        from tfmatrix.proxy.cell_proxy import CellProxy

        shell, own = self._box.shell, {**env, **added}
        if not all(build.schema for build in self._schemas):
            # The engine's shell is busy just when providers are wanted.
            shell = self._shell = self._shell or self._box.new_shell()
        if not all(is_offline(build.name) or build.schema for build in self._schemas):
            own["HTTPS_PROXY"] = self._refuser(shell)
        proxy = CellProxy(self._shared.cache.server, self._box, shell, folder, own, self.notes)
        self._proxy = self.enter_context(proxy)
        return added | proxy.serve(Era.of(step.target.toolchain.engine), self._schemas, step.inputs.stubs)

    def crash(self) -> tuple[str | None, str] | None:
        return self._proxy.crash() if self._proxy else None

    def cloud_needed(self, step: Step, output: Output) -> NeedsCloud | None:
        """The calls to a cloud that may have made the step fail."""
        if needs := self.notes.needs:
            return NeedsCloud(
                "; ".join(sorted({need.reason for need in needs})),
                tuple(sorted({name for need in needs for name in need.data_sources})),
                any(need.signs_in for need in needs),
            )
        # Calls through the proxy are judged there, one by one, and may share this count.
        if not self.all_proxied and _may_be_call(output) and self._box.network_attempts(self._box.shell) > 0:
            return NeedsCloud("it calls a cloud or the network")
        if self._direct_cloud and step.command[0] in ("plan", "apply") and _is_about_settings(output):
            return NeedsCloud("a provider cannot be configured without a cloud", signs_in=True)
        return None

    def _refuser(self, shell: Shell) -> str:
        if shell not in self._refusers:
            self._refusers[shell] = self._box.refuse_calls(shell)
        return self._refusers[shell]

    def _schema(self, build: Build, step: Step) -> "ProviderSchema | None":
        """None sends the provider direct, where the engine itself says what is wrong with it."""
        assert self._shared
        env = {k: v for k, v in shared_environment(step).items() if not k.startswith("TF_VAR_")}
        era = Era.of(step.target.toolchain.engine)
        try:
            return self._shared.cache.schema(build, era, self._programs, env, self._names)
        except MachineError:
            if build.schema or step.inputs.stubs:
                raise
            return None


def _state_words(step: Step) -> Iterator[str]:
    """A type that only a state names needs its whole schema too."""
    states = [entry.data for path, entry in step.target.config.tree.items() if path.endswith(".tfstate")]
    for state in (*states, *step.inputs.files.values(), step.inputs.state or b""):
        yield from re.findall(r'"type": ?"([\w-]+)"', state.decode(errors="replace"))


def _is_about_settings(output: Output) -> bool:
    """At plan, this is how a provider says that it lacks credentials."""
    return bool(output.errors) and all(
        (d.context or "").startswith("provider ") or (not d.line and "provider" in d.message.lower())
        for d in output.errors
    )


def _may_be_call(output: Output) -> bool:
    """Whether some error could come from a provider's call rather than from an expression."""
    return any(
        not d.file
        or (d.context or "").startswith(("data ", "provider ", "ephemeral ", "import"))
        or _NETWORK_WORDS.search(d.message)
        for d in output.errors
    )
