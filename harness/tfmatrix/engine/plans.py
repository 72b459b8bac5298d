"""What a plan or an apply does, with the noise between eras removed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tfmatrix.engine.diagnostics import events
from tfmatrix.model.marks import UNKNOWN, Hidden
from tfmatrix.model.results import Action

_PROGRESS = re.compile(r"(?m)^(\w.*?)(?: \([^)]*deposed[^)]*\))?: (Creating|Modifying|Destroying)\.\.\.")
_ACTIONS: dict[str, Action] = {
    "create": "create",
    "update": "update",
    "delete": "delete",
    "replace": "replace",
    "remove": "forget",
    "Creating": "create",
    "Modifying": "update",
    "Destroying": "delete",
}


@dataclass(frozen=True)
class Plan:
    """Outputs, and each resource's action and attributes."""

    outputs: dict[str, Any]
    actions: dict[str, Action]
    values: dict[str, dict[str, Any]]


def read_plan(text: str) -> Plan:
    plan = json.loads(text)
    changes = plan.get("output_changes") or {}
    declared = plan.get("configuration", {}).get("root_module", {}).get("outputs") or {}
    outputs: dict[str, Any] = {}
    for name, output in (plan.get("planned_values", {}).get("outputs") or {}).items():
        absent = UNKNOWN if changes.get(name, {}).get("after_unknown", True) else None
        is_marked = output.get("sensitive") or declared.get(name, {}).get("sensitive")
        value = output.get("value", absent)
        outputs[name] = Hidden(value, by_engine=True) if is_marked else value
    for name in declared:  # some releases leave out an output that is null
        outputs.setdefault(name, None)
    actions: dict[str, Action] = {}
    values = {}
    for resource in plan.get("resource_changes") or []:
        change, address = resource["change"], resource["address"]
        action = "replace" if len(change["actions"]) > 1 else change["actions"][0]
        if resource.get("mode") == "data" and action != "read":
            continue
        if resource.get("deposed"):
            address += " (deposed)"
        actions[address] = action  # type: ignore[assignment]
        if resource.get("mode") != "data":
            marked = _marked(change.get("after"), change.get("after_unknown"), change.get("after_sensitive"))
            values[address] = marked if isinstance(marked, dict) else {}
    return Plan(dict(sorted(outputs.items())), actions, values)


def read_applied(stdout: str, shown_state: str) -> Plan:
    """What an apply did, from the progress that it printed and the state that it left."""
    state = json.loads(shown_state).get("values") or {}
    outputs = {}
    for name, output in sorted((state.get("outputs") or {}).items()):
        value = output.get("value")
        outputs[name] = Hidden(value, by_engine=True) if output.get("sensitive") else value
    values = {
        address: _marked(resource.get("values") or {}, None, resource.get("sensitive_values"))
        for address, resource in _resources(state.get("root_module") or {})
    }
    changes = [
        record.get("change") or record["hook"] for record in events(stdout, "planned_change", "apply_start")
    ]
    done: dict[str, set[Action]] = {}
    reported = [(change["resource"]["addr"], change["action"]) for change in changes]
    for address, word in [*reported, *_PROGRESS.findall(stdout)]:
        if word in _ACTIONS and not re.search(r"(^|\.)data\.[\w-]+\.[\w-]+(\[.*\])?$", address):
            done.setdefault(address, set()).add(_ACTIONS[word])
    actions: dict[str, Action] = dict.fromkeys(values, "no-op")
    actions |= {address: kinds.pop() if len(kinds) == 1 else "replace" for address, kinds in done.items()}
    return Plan(outputs, dict(sorted(actions.items())), values)


def _resources(module: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each managed resource with its whole address, which 0.12 and 0.13 do not give."""
    prefix = f"{module['address']}." if "address" in module else ""
    for resource in module.get("resources") or []:
        if resource.get("mode") != "data":
            index = f"[{json.dumps(resource['index'], ensure_ascii=False)}]" if "index" in resource else ""
            yield f"{prefix}{resource['type']}.{resource['name']}{index}", resource
    for child in module.get("child_modules") or []:
        yield from _resources(child)


def _marked(value: Any, unknown: Any, sensitive: Any) -> Any:
    """One tree from the plan's three. Absent and null are the same."""
    if unknown is True:
        return UNKNOWN
    if sensitive is True and value is not None:
        return Hidden(_marked(value, unknown, None), by_engine=True)
    if isinstance(value, list):
        return [_marked(item, _part(unknown, i), _part(sensitive, i)) for i, item in enumerate(value)]
    if isinstance(value, dict):
        marked = {}
        for key in sorted({*value, *(unknown if isinstance(unknown, dict) else ())}):
            marked[key] = _marked(value.get(key), _part(unknown, key), _part(sensitive, key))
        return {key: item for key, item in marked.items() if item is not None}
    return value


def _part(tree: Any, key: str | int) -> Any:
    if isinstance(tree, list) and isinstance(key, int):
        return tree[key] if key < len(tree) else None
    return tree.get(key) if isinstance(tree, dict) else None


def state_outputs(state: bytes) -> dict[str, dict[str, Any]]:
    """The root module's outputs, each with its `value` and perhaps `sensitive`."""
    document = json.loads(state or b"{}")
    legacy = [module for module in document.get("modules", []) if module["path"] == ["root"]]
    outputs: dict[str, dict[str, Any]] = (legacy[0] if legacy else document).get("outputs") or {}
    return outputs
