"""Values in the plugin protocol's MessagePack, shaped by a schema's types."""

import json
from typing import Any

import msgpack

from tfmatrix.model.values import type_of_value
from tfmatrix.proxy.messages import NESTINGS, encode

UNKNOWN = msgpack.ExtType(0, b"\0")
_EMPTY: dict[str, Any] = {"list": [], "set": [], "map": {}}


def unpack(value: Any) -> Any:
    return msgpack.unpackb(value.msgpack) if value.msgpack else json.loads(value.json or "null")


def packed(value: Any) -> dict[str, bytes]:
    return {"msgpack": msgpack.packb(value)}


def only_value(value: Any) -> bytes:
    """An answer that holds one value and no problem."""
    return encode("Only", value=packed(value))


def object_type(block: Any) -> list[Any]:
    """The type of a block or a nested attribute, in Terraform's JSON notation."""
    types = {
        a.name: json.loads(a.type) if a.type else _nested(a.nested_type.nesting, a.nested_type)
        for a in block.attributes
    }
    types |= {inner.name: _nested(inner.nesting, inner.block) for inner in getattr(block, "blocks", ())}
    return ["object", types]


def _nested(nesting: int, block: Any) -> list[Any]:
    return [NESTINGS[nesting], object_type(block)] if NESTINGS[nesting] in _EMPTY else object_type(block)


def conformed(value: Any, kind: Any, path: str, *, strict: bool) -> Any:
    """JSON data as a value of a type. Attributes left out are null, or empty if they are collections."""
    match kind, value:
        case [str(collection), *_], None:
            return _EMPTY.get(collection)
        case _, None:
            return None
        case "string", str() | int() | float():
            return value if isinstance(value, str) else json.dumps(value)
        case ("number", int() | float()) | ("bool", bool()):
            return value
        case "dynamic", _:
            return [json.dumps(type_of_value(value)).encode(), value]
        case ["list" | "set", element], list():
            return [conformed(item, element, path, strict=strict) for item in value]
        case ["map", element], dict():
            return {key: conformed(item, element, path, strict=strict) for key, item in value.items()}
        case ["object", types, *_], dict():
            if strict and (unknown := value.keys() - types.keys()):
                raise ValueError(f"{path} has no attribute '{min(unknown)}'")
            return {
                key: conformed(value.get(key), types[key], f"{path}.{key}", strict=strict) for key in types
            }
    raise ValueError(f"{path} must be a {kind if isinstance(kind, str) else kind[0]}")


def with_unknowns(value: Any, block: Any) -> Any:
    """A new resource as a plan shows it: what the provider would compute is unknown."""
    if not isinstance(value, dict):
        return value
    planned = dict(value)
    for attribute in block.attributes:
        if attribute.computed and planned.get(attribute.name) is None:
            planned[attribute.name] = UNKNOWN
        elif not attribute.type:
            nested = attribute.nested_type
            planned[attribute.name] = _each(planned.get(attribute.name), nested.nesting, nested)
    for inner in getattr(block, "blocks", ()):
        planned[inner.name] = _each(planned.get(inner.name), inner.nesting, inner.block)
    return planned


def _each(value: Any, nesting: int, block: Any) -> Any:
    if isinstance(value, list):
        return [with_unknowns(item, block) for item in value]
    if isinstance(value, dict) and NESTINGS[nesting] == "map":
        return {key: with_unknowns(item, block) for key, item in value.items()}
    return with_unknowns(value, block)
