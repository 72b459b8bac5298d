"""A module's variables: their types, defaults and validation."""

import re
from dataclasses import dataclass
from typing import Any

from tfmatrix.hcl.blocks import Value, read_hcl
from tfmatrix.hcl.constants import constant
from tfmatrix.hcl.graph import Graph

_BARE_TYPES: dict[str, Any] = {
    **{name: name for name in ("string", "number", "bool")},
    **{name: [name, "dynamic"] for name in ("list", "map")},
}


@dataclass(frozen=True)
class Variable:
    """One `variable` block."""

    name: str
    kind: Any  # in Terraform's JSON notation, without optional attributes
    required: bool
    default: Any
    conditions: str  # of all its validation blocks, as written
    keys: tuple[str, ...]  # that the module looks up in it

    @property
    def has_blank_default(self) -> bool:
        """Whether its default is empty.

        That often only lets a caller who turns the module off leave it out.
        """
        return not self.required and self.default in ("", None, [], {})


def variables_of(graph: Graph) -> dict[str, Variable]:
    """The variables of a graph's root."""
    module = graph.modules[graph.root]
    conditions: dict[str, list[str]] = {}
    for file, block in module.blocks("variable"):
        rules = (inner.attributes.get("condition") for inner in block.blocks if inner.kind == "validation")
        for name in block.labels[:1]:
            conditions[name] = [
                rule.source(module.files[file]).decode(errors="replace") for rule in rules if rule
            ]
    keys: dict[str, dict[str, None]] = {}
    for reference in graph.references(graph.root):
        if reference.names[0] == "var" and reference.attributes and reference.is_direct:
            keys.setdefault(reference.names[1], {})[reference.attributes[0]] = None
    found = {}
    for (name,), attributes in module.merged("variable").items():
        default, kind = attributes.get("default"), attributes.get("type")
        found[name] = Variable(
            name,
            parse_type(kind.value.text) if kind else "dynamic",
            required=default is None,
            default=default and constant(module.source(default)),
            conditions="\n".join(conditions[name]),
            keys=tuple(keys.get(name, ())),
        )
    return found


def parse_type(text: str) -> Any:
    """A type as it is written, in JSON notation. Each call becomes a list, for the reader of values."""
    as_value = re.sub(r"\b(\w+)\s*\(", r'["\1", ', text).replace(")", "]")
    value = read_hcl(f"_ = {as_value}\n".encode()).attributes.get("_")
    return _kind(value) if value else "dynamic"


def _kind(value: Value) -> Any:
    if len(value.items) < 2:
        return _BARE_TYPES.get(value.text, "dynamic")
    name, inner, *_ = value.items.values()
    if name.text == "object":
        return ["object", {key: _kind(item) for key, item in inner.items.items() if not _is_optional(item)}]
    if name.text == "tuple":
        return ["tuple", [_kind(item) for item in inner.items.values()]]
    return [name.text, _kind(inner)] if name.text in ("list", "set", "map") else "dynamic"


def _is_optional(value: Value) -> bool:
    return "0" in value.items and value.items["0"].text == "optional"
