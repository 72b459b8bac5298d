"""The stubs that need files in the copy: those for `terraform_remote_state`, and those for one address."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tfmatrix.engine.eras import Era
from tfmatrix.errors import MachineError
from tfmatrix.hcl.blocks import Block
from tfmatrix.hcl.edits import without_templates
from tfmatrix.hcl.modules import module_calls
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Observation
from tfmatrix.model.steps import Step, hashed
from tfmatrix.model.stub_names import ADDRESS_ARGUMENT, REMOTE_STATE, Address, data_instances
from tfmatrix.model.tree import Entry, joined
from tfmatrix.model.values import type_of_value
from tfmatrix.workspace.layout import STUB_OVERRIDE_FILE


@dataclass(frozen=True)
class _Stubbed:
    """A data block, and the name of the stub for each instance. The key None stands for all others."""

    folder: str
    block: Block
    stubs: Mapping[str | None, str]

    def choice(self, texts: Mapping[str, str]) -> str:
        """An expression that gives the text of the instance's stub, or null."""
        default = json.dumps(texts[self.stubs[None]]) if None in self.stubs else "null"
        keyed = {key: texts[stub] for key, stub in self.stubs.items() if key is not None}
        if not keyed or not self.block.attributes.keys() & {"count", "for_each"}:
            return default
        key = "count.index" if "count" in self.block.attributes else "each.key"
        return without_templates(f"lookup({json.dumps(keyed)}, {key}, {default})")


def stub_files(step: Step) -> dict[str, Entry]:
    """The files to add, by their paths in the tree.

    The engine serves remote state, so it gets a local one.
    """
    stubs, overrides = _stubs(step), defaultdict(list)
    files: dict[str, str] = {}
    for found in _stubbed(step, stubs):
        type_name, name = found.block.labels[:2]
        if type_name == REMOTE_STATE:
            names = {stub: f".tfmatrix-stub-{hashed(stub)[:12]}.json" for stub in found.stubs.values()}
            files |= {joined(found.folder, names[stub]): _state(stub, stubs[stub]) for stub in names}
            path = f'format("%s/%s", path.module, {found.choice(names)})'
            body = f'backend = "local"\nworkspace = "default"\nconfig = {{ path = {path} }}'
        else:
            body = f"{ADDRESS_ARGUMENT} = {found.choice({stub: stub for stub in found.stubs.values()})}"
        overrides[found.folder].append(f'data "{type_name}" "{name}" {{\n{body}\n}}\n')
    files |= {joined(folder, STUB_OVERRIDE_FILE): "".join(texts) for folder, texts in overrides.items()}
    return {path: Entry(text.encode()) for path, text in files.items()}


def used_stubs(cell: Cell, seen: Observation) -> tuple[str, ...]:
    """The stubs that answered: those that the proxy gave, and those for remote state, which it never sees."""
    ran = {step.name for step in seen.steps if step.name not in ("init", "validate")}
    try:
        stubbed = [found for step in cell.steps if step.name in ran for found in _stubbed(step, _stubs(step))]
    except MachineError:  # the cell has failed for it
        stubbed = []
    remote = [found for found in stubbed if found.block.labels[0] == REMOTE_STATE]
    stubs = [stub for file in remote for stub in file.stubs.values()]
    given = [stub if stub in cell.inputs.stubs else REMOTE_STATE for stub in stubs]
    return tuple(sorted({*seen.stubs, *given}))


def _stubs(step: Step) -> dict[str, Mapping[str, Any]]:
    """A step's stubs, laid over what its given state knows of each remote state."""
    recorded: dict[str, Mapping[str, Any]] = {}
    if REMOTE_STATE in step.target.config.data_sources and REMOTE_STATE not in step.inputs.stubs:
        for resource, instance in data_instances(step.inputs.state):
            outputs = instance["attributes"].get("outputs")
            if resource["type"] == REMOTE_STATE and isinstance(outputs, dict):
                module = f"{resource['module']}." if "module" in resource else ""
                key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                address = f"{module}data.{REMOTE_STATE}.{resource['name']}{key}"
                recorded[address] = {"outputs": outputs.get("value")}
    return recorded | dict(step.inputs.stubs)


def _stubbed(step: Step, stubs: Mapping[str, Any]) -> Iterator[_Stubbed]:
    addresses = {address: stub for stub in stubs if (address := Address.parse(stub))}
    if not (addresses or REMOTE_STATE in stubs):
        return
    by_block: dict[tuple[str, ...], _Stubbed] = {}
    for calls, module in module_calls(
        step.target.config, with_tofu=Era.of(step.target.toolchain.engine).reads_tofu_files
    ).items():
        for _, block in module.blocks("data"):
            named: dict[str | None, str] = {
                address.key: stub
                for address, stub in addresses.items()
                if (address.calls, address.type, address.name) == (calls, *block.labels)
            }
            if block.labels[:1] == (REMOTE_STATE,) and len(block.labels) == 2 and REMOTE_STATE in stubs:
                named.setdefault(None, REMOTE_STATE)
            first = by_block.setdefault((module.folder, *block.labels), _Stubbed(module.folder, block, named))
            if _answers(first.stubs, stubs) != _answers(named, stubs):
                stub = next(iter((named or first.stubs).values()))
                raise MachineError(
                    f"the stub for {stub} would answer every call of {posixpath.basename(module.folder)}; "
                    "give all of them the same stub, or name the type"
                )
    yield from (found for found in by_block.values() if found.stubs)


def _answers(named: Mapping[str | None, str], stubs: Mapping[str, Any]) -> dict[str | None, Any]:
    return {key: stubs[stub] for key, stub in named.items()}


def _state(name: str, stub: Mapping[str, Any]) -> str:
    outputs = stub.get("outputs") or {}
    if stub.keys() - {"outputs"} or not isinstance(outputs, dict):
        raise MachineError(f"the stub for {name} takes only `outputs`, as in {{outputs: {{vpc_id: vpc-1}}}}")
    typed = {key: {"value": value, "type": type_of_value(value)} for key, value in outputs.items()}
    state = {"version": 4, "terraform_version": "0.12.0", "serial": 1, "outputs": typed, "resources": []}
    return json.dumps(state)
