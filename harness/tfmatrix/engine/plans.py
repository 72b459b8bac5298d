"""A plan's JSON, and a state's outputs, with the noise between eras removed."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tfmatrix.model.results import SENSITIVE, UNKNOWN, Action

# Plans before 0.15 do not mark what a provider calls sensitive, so names have to tell.
SECRET_NAME = re.compile(
    r"(?i)(?:^|_)(?:password|passphrase|secret|token|credentials?|sensitive_\w+"
    r"|(?:private|secret|access|api)_key(?:_pem|_openssh)?)$"
)


@dataclass(frozen=True)
class Plan:
    outputs: dict[str, Any]
    actions: dict[str, Action]
    values: dict[str, dict[str, Any]]


def read_plan(text: str) -> Plan:
    plan = json.loads(text)
    changes = plan.get("output_changes") or {}
    declared = plan.get("configuration", {}).get("root_module", {}).get("outputs") or {}
    outputs: dict[str, Any] = {}
    for name, output in (plan.get("planned_values", {}).get("outputs") or {}).items():
        if output.get("sensitive") or declared.get(name, {}).get("sensitive"):
            outputs[name] = SENSITIVE
        elif "value" in output:
            outputs[name] = output["value"]
        else:
            outputs[name] = UNKNOWN if changes.get(name, {}).get("after_unknown", True) else None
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


def _marked(value: Any, unknown: Any, sensitive: Any) -> Any:
    """One tree from the plan's three. Absent and null are the same."""
    if unknown is True:
        return UNKNOWN
    if sensitive is True and value is not None:
        return SENSITIVE
    if isinstance(value, list):
        return [_marked(item, _part(unknown, i), _part(sensitive, i)) for i, item in enumerate(value)]
    if isinstance(value, dict):
        marked = {}
        for key in sorted({*value, *(unknown if isinstance(unknown, dict) else ())}):
            secret = isinstance(value.get(key), str) and bool(SECRET_NAME.search(key))
            marked[key] = _marked(value.get(key), _part(unknown, key), secret or _part(sensitive, key))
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
