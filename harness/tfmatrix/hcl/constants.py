"""The value of an expression, as far as it can be read without an engine."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tfmatrix.hcl.blocks import Value, read_hcl, read_json_values

Path = tuple[str | int, ...]  # to a part of a value

_EMPTY = re.compile(r"([\[{])(\s|#.*|//.*)*[\]}]")
_INTERPOLATION = re.compile(r"\$\{\s*([\w.-]+)\s*\}")


class _Unread:
    """Stands for a part of a value that only an engine could work out."""


UNREAD = _Unread()


def written(source: bytes, value: Value) -> str:
    return source[value.start : value.end].decode(errors="replace")


def constant(source: bytes, value: Value, look_up: Callable[[str], Any] = lambda _name: UNREAD) -> Any:
    """`look_up` gives the value of a name such as `var.region`."""
    text = written(source, value)
    if value.items:
        items = {key: constant(source, item, look_up) for key, item in value.items.items()}
        if text.startswith("["):
            return list(items.values())
        return UNREAD if any(re.search(r"^\(|\$\{", key) for key in items) else items
    if empty := _EMPTY.fullmatch(text):
        return [] if empty[1] == "[" else {}
    if text.startswith("<<"):
        return _filled(value.text, look_up)
    with suppress(ValueError):
        read = json.loads(text)
        return _filled(read, look_up) if isinstance(read, str) else read
    return look_up(text) if re.fullmatch(r"[\w.-]+", text) else UNREAD


def _filled(template: str, look_up: Callable[[str], Any]) -> Any:
    def fill(match: re.Match[str]) -> str:
        found = look_up(match[1])
        return found if isinstance(found, str) else match[0]

    text = _INTERPOLATION.sub(fill, template)
    return UNREAD if re.search(r"[$%]\{", text) else text


def file_values(name: str, data: bytes) -> dict[str, Any]:
    """What a variable file sets."""
    values = read_json_values(data) if name.endswith(".json") else read_hcl(data).attributes
    return {key: constant(data, value) for key, value in values.items()}


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each part that has no parts of its own."""
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def with_leaf(value: Any, path: Path, leaf: Any) -> Any:
    if not path:
        return leaf
    copy = value.copy()
    copy[path[0]] = with_leaf(value[path[0]], path[1:], leaf)
    return copy


def is_whole(value: Any) -> bool:
    return all(leaf is not UNREAD for _, leaf in leaves(value))
