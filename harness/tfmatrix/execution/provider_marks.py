"""Learns which arguments a provider marks sensitive. The store keeps each build's answer."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tfmatrix.engine.eras import Era
from tfmatrix.errors import MachineError
from tfmatrix.execution.providers import provider_environment
from tfmatrix.execution.runner import CellRunner
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.steps import Reads, Step, Target, hashed
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain, short_name
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.sources import MarkedArguments
from tfmatrix.store.cache import Store
from tfmatrix.workspace.configuration import Loader


class ProviderMarks:
    """Gives each cell its `Secrets`. Threads may share it."""

    def __init__(self, runner: CellRunner) -> None:
        self._runner = runner
        self._known: dict[str, dict[str, frozenset[str]]] = {}

    def secrets_of(self, cell: Cell) -> Secrets:
        return Secrets(cell, {} if cell.hides == "nothing" else self.marked_in(cell))

    def marked_in(self, cell: Cell) -> MarkedArguments:
        """What the providers of a cell mark, if the cell can run."""
        marked: dict[str, frozenset[str]] = {}
        has_providers = any(target.toolchain.providers for target in cell.targets)
        for target in cell.targets if has_providers and not self._runner.preflight(cell) else ():
            step = next(step for step in cell.steps if step.target is target)
            for provider in target.toolchain.providers:
                marked |= self._of(provider, step)
        return marked

    def _of(self, provider: Build, step: Step) -> dict[str, frozenset[str]]:
        """What a provider marks, by type. One that cannot give its schema has read no argument either."""
        if not (provider.sha256 and Era.of(step.target.toolchain.engine).has_json):
            return {}
        if provider.sha256 not in self._known:
            store, ask = self._runner.installer.store, partial(self._ask, provider, step)
            try:
                self._known[provider.sha256] = _stored(store, provider, ask)
            except (MachineError, OSError):
                return {}
        return self._known[provider.sha256]

    def _ask(self, provider: Build, step: Step) -> bytes:
        runner = self._runner
        if provider.schema or runner.direct:
            printed = (
                provider.schema or printed_schema(runner, step.target.toolchain.engine, provider).encode()
            )
            return json.dumps(_marked_in_printed(json.loads(printed))).encode()
        with runner.installer.using([provider]) as programs:
            schema = runner.proxy.cache.whole_schema(provider, programs, provider_environment(step))
        return json.dumps(schema.marked_arguments()).encode()


def marks_in_store(store: Store, cells: Sequence[Cell]) -> MarkedArguments:
    """What the providers of some cells mark, as far as one of them has been asked before."""

    def refuse() -> bytes:
        raise MachineError("it has not been asked")

    marked: dict[str, frozenset[str]] = {}
    for provider in {
        build for cell in cells for build in cell.builds if build.name not in ENGINES and build.sha256
    }:
        with suppress(MachineError, OSError):
            for kind, names in _stored(store, provider, refuse).items():
                marked[kind] = names | marked.get(kind, frozenset())
    return marked


def _stored(store: Store, provider: Build, ask: Callable[[], bytes]) -> dict[str, frozenset[str]]:
    stored = store.remembered("schemas", hashed("marked arguments", provider.sha256 or ""), ask)
    return {kind: frozenset(names) for kind, names in json.loads(stored).items()}


def schema_steps(runner: CellRunner, engine: Build, provider: Build) -> list[Step]:
    """The steps by which an engine prints a provider's schema."""
    name = short_name(provider.name)
    required = {"terraform": {"required_providers": {name: {"source": provider.name}}}}
    with runner.installer.store.temporary_folder() as folder:
        written = required if Era.of(engine).has_provider_addresses else {"provider": {name: {}}}
        (folder / "main.tf.json").write_text(json.dumps(written))
        config = Loader(folder, lambda *_: None).load(folder, with_tofu=False)
    target = Target(replace(config, withheld={}), Toolchain(engine, (provider,)))
    printing = Step("schema", ("providers", "schema", "-json"), target, reads=Reads(stdout=True))
    return [Step("init", ("init",), target), printing]


def printed_schema(runner: CellRunner, engine: Build, provider: Build) -> str:
    steps = schema_steps(runner, engine, provider)
    with runner.engine(steps) as running:
        for step in steps:
            if (result := running.run(step)).outcome != "pass":
                raise MachineError(
                    f"`{result.command}` failed: {' '.join(d.message for d in result.diagnostics)}"
                )
    return str(result.stdout)


def _marked_in_printed(document: dict[str, Any]) -> dict[str, list[str]]:
    marked: dict[str, list[str]] = {}
    for provider in document.get("provider_schemas", {}).values():
        for kind in ("resource_schemas", "data_source_schemas", "ephemeral_resource_schemas"):
            for name, schema in provider.get(kind, {}).items():
                if names := list(_marked_in_block(schema.get("block", {}))):
                    marked.setdefault(name, []).extend(names)
    return marked


def _marked_in_block(block: dict[str, Any]) -> Iterator[str]:
    for name, attribute in block.get("attributes", {}).items():
        if attribute.get("sensitive") or any(_marked_in_block(attribute.get("nested_type", {}))):
            yield name
    for nested in block.get("block_types", {}).values():
        yield from _marked_in_block(nested.get("block", {}))
