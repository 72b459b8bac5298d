"""Gives each step its providers: through the proxy where it can serve them, and else to the engine itself."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from tfmatrix.cloud.blame import Witness, blame, unanswered
from tfmatrix.cloud.clouds import Clouds, needs_cloud
from tfmatrix.cloud.sign_in import uses_profiles
from tfmatrix.data import cloud_facts
from tfmatrix.engine.commands import ENVIRONMENT, Command
from tfmatrix.engine.eras import Era
from tfmatrix.engine.output import Output
from tfmatrix.errors import MachineError
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.model.not_run import NeedsCloud
from tfmatrix.model.results import Observation
from tfmatrix.model.selectors import Range
from tfmatrix.model.steps import Step
from tfmatrix.model.stub_names import ALL_THE_REST
from tfmatrix.model.toolchain import Build, short_name
from tfmatrix.proxy.notes import ProxyNotes
from tfmatrix.runtime.base import SYSTEM_PATH, Box, Programs, Runtime
from tfmatrix.runtime.shell import Shell
from tfmatrix.store.cache import Store
from tfmatrix.workspace.configuration import types_in_state

if TYPE_CHECKING:
    from tfmatrix.cloud.cell_cloud import CellCloud
    from tfmatrix.proxy.cell_proxy import CellProxy
    from tfmatrix.proxy.given_state import GivenState
    from tfmatrix.proxy.schema_cache import SchemaCache
    from tfmatrix.proxy.schemas import ProviderSchema

_CONFIGURES_NOTHING = ("init", "validate")
_MOST_NAMED_CALLS = 50


def shared_environment(step: Step) -> dict[str, str]:
    """The part of a step's environment that does not depend on its box."""
    env = {"PATH": SYSTEM_PATH, "USER": "nobody", **ENVIRONMENT}
    for build in step.target.toolchain.providers:
        facts = cloud_facts(short_name(build.name))
        env |= facts.get("env", {}) | ({} if uses_profiles(step) else facts.get("keys", {}))
        for releases, own in facts.get("env_for", {}).items():
            env |= own if build.version is None or Range.parse(releases).holds(build.version) else {}
    return env | dict(step.inputs.env)


def provider_environment(step: Step) -> dict[str, str]:
    """The environment in which a provider is asked for its schema."""
    return {name: text for name, text in shared_environment(step).items() if not name.startswith("TF_VAR_")}


def needs_installed_providers(steps: Sequence[Step]) -> bool:
    """Whether the cell is about installing providers, which an engine skips for those of the proxy."""

    for step in steps:
        command = Command.parse(step.command)
        if command.traits.inspects_providers or any(".terraform" in place for place in step.reads.files):
            return True
        installing = any(command.flag(name) is not None for name in ("upgrade", "lockfile", "plugin-dir"))
        if command.name == "init" and (installing or step.reads.stdout or step is steps[-1]):
            return True
    return False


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

    def __init__(self, shared: SharedProxy | None, box: Box, programs: Programs, clouds: Clouds) -> None:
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
        self._clouds = clouds
        self._cloud: CellCloud | None = None
        self._given_state: GivenState | None = None

    @property
    def all_proxied(self) -> bool:
        return self._proxy is not None and not self.direct

    @property
    def failure(self) -> MachineError | None:
        """What went wrong in the proxy or the cloud, which the engine would blame on the configuration."""
        return self.notes.failure or (self._cloud.failure if self._cloud else None)

    def choose(self, step: Step) -> None:
        """End the providers of the steps before, and settle which of this step's the proxy serves."""
        if self._proxy:
            self._proxy.shut_down()
        target, self._proxy = step.target, None
        providers = [build for build in target.toolchain.providers if build.mode != "builtin"]
        # A state holds the types of every configuration before this one.
        self._names = self._names | target.config.words | _types_in_states(step)
        # An engine checks no constraint of a provider that it is handed, so an excluded one goes direct.
        servable = self._shared and Era.of(target.toolchain.engine).reattaches and not exclusion(target)
        self._schemas = {b: schema for b in providers if servable and (schema := self._schema(b, step))}
        self.direct = [build for build in providers if build not in self._schemas]

    def start(self, step: Step, folder: str, env: Mapping[str, str]) -> dict[str, str]:
        """Start the cloud, and serve the chosen providers. Returns what the engine's environment gains."""
        if not self._cloud and needs_cloud(step):
            self._cloud = self.enter_context(self._clouds.open(self._box, step.inputs.cloud, self._programs))
        added = self._cloud.prepare(step, env["HOME"]) if self._cloud else {}
        if not (self._schemas and self._shared):
            return added
        from tfmatrix.proxy.cell_proxy import CellProxy
        from tfmatrix.proxy.given_state import GivenState

        shell = self._box.shell
        if not all(build.schema for build in self._schemas):
            # The engine's shell is busy just when providers are wanted.
            shell = self._shell = self._shell or self._box.side_shell()
        server = self._shared.cache.server
        proxy = CellProxy(server, self._box, shell, folder, {**env, **added}, self.notes, self._cloud)
        self._proxy = self.enter_context(proxy)
        self._given_state = (self._given_state or GivenState()) if step.inputs.state is not None else None
        return added | proxy.serve(step, self._schemas, self._given_state)

    def begin_command(self) -> None:
        self.notes.unconfigured = False
        if self._cloud:
            self._cloud.begin_command()

    def is_hopeless(self) -> bool:
        """Whether the command should be stopped, since it keeps trying a call that nothing will answer."""
        return bool(self._cloud and self._cloud.is_hopeless()) or self.failure is not None

    def crash(self) -> tuple[str | None, str] | None:
        return self._proxy.crash() if self._proxy else None

    def cloud_needed(self, step: Step, command: Command, output: Output) -> NeedsCloud | None:
        """The want of a cloud that made the command fail, or kept it from ending."""
        cloud = self._cloud
        if output.status is None:
            return cloud.waited_for() if cloud else None
        if cloud and (call := cloud.refusals.crashed_on):
            return NeedsCloud(f"a provider crashed because {unanswered(call)}")
        seen = Witness(
            refused=cloud.refusals.latest if cloud else (),
            unreadable=cloud.refusals.unreadable.copy() if cloud else (),
            failed_connections=self._box.failed_connections,
            providers=[short_name(build.name) for build in step.target.toolchain.providers],
            unused_replies=cloud.replies.unused if cloud else (),
            all_proxied=self.all_proxied,
            all_configured=self.all_proxied and not self.notes.unconfigured,
            configures=command.name not in _CONFIGURES_NOTHING,
        )
        return blame(output.diagnostics, seen)

    def with_cloud(self, seen: Observation) -> Observation:
        """The observation, with what stood in for a cloud and what was refused."""
        if not (cloud := self._cloud):
            return seen
        refused = tuple(cloud.refusals.labels[:_MOST_NAMED_CALLS])
        return replace(seen, cloud=cloud.kind, refused=refused, unused_replies=cloud.replies.unused)

    def _schema(self, build: Build, step: Step) -> "ProviderSchema | None":
        """The schema to serve.

        None sends the provider direct, where the engine itself says what is wrong with it.
        """
        assert self._shared
        era = Era.of(step.target.toolchain.engine)
        try:
            return self._shared.cache.schema(
                build, era, self._programs, provider_environment(step), self._names
            )
        except MachineError:
            if build.schema or step.inputs.stubs.keys() - {ALL_THE_REST}:
                raise
            return None


def _types_in_states(step: Step) -> frozenset[str]:
    """The types that a step's states name. One that only a state names needs its whole schema too."""
    return frozenset[str]().union(
        *map(types_in_state, [*step.inputs.files.values(), step.inputs.state or b""])
    )
