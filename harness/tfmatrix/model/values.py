"""JSON-like values: their parts, and their types."""

from collections.abc import Callable, Iterator
from typing import Any

ValuePath = tuple[str | int, ...]  # the keys and positions that lead to a part of a value


def parts_of(value: Any) -> list[tuple[str | int, Any]]:
    """The entries of a map, or the members of a list by position. Any other value has none."""
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def leaves(value: Any, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    """Each part that has no parts of its own."""
    parts = parts_of(value)
    for key, item in parts:
        yield from leaves(item, (*path, key))
    if not parts:
        yield path, value


def with_leaf(value: Any, path: ValuePath, leaf: Any) -> Any:
    if not path:
        return leaf
    copy = value.copy()
    copy[path[0]] = with_leaf(value[path[0]], path[1:], leaf)
    return copy


def type_of_value(value: Any) -> Any:
    """Its type, in Terraform's JSON notation."""
    if isinstance(value, dict):
        return ["object", {key: type_of_value(item) for key, item in value.items()}]
    if isinstance(value, list):
        return ["tuple", [type_of_value(item) for item in value]]
    return "bool" if isinstance(value, bool) else "number" if isinstance(value, int | float) else "string"


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value with each part changed that is neither a map nor a list."""
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    return change(value)


def type_of_part(kind: Any, step: str | int) -> Any:
    """The type of a list's member, or of a map's or an object's entry."""
    if kind[0] in (("list", "set") if isinstance(step, int) else ("map",)):
        return kind[1]
    return kind[1].get(step, "dynamic") if kind[0] == "object" else "dynamic"
