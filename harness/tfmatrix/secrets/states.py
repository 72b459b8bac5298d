"""The secrets in a state, in the format of any release, and decoys for its values."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from tfmatrix.hcl.syntax import unquoted
from tfmatrix.model.values import leaves
from tfmatrix.secrets.decoys import Decoy
from tfmatrix.secrets.names import SECRET_TEXT, is_secret_name, is_secret_type
from tfmatrix.secrets.sources import MarkedArguments

INSTANCE_KEY = re.compile(r'\["(?:[^"\\]|\\.)*"\]')
_ATTRIBUTES = ("attributes", "attributes_flat", "identity")


def holds_state(data: bytes) -> bool:
    """Whether a file is a state, whatever it is called."""
    try:
        return b'"lineage"' in data and json.loads(data).keys() >= {"version", "serial", "lineage"}
    except (ValueError, AttributeError, RecursionError):
        return False


def secrets_in_state(data: bytes, marked: MarkedArguments, types: Collection[str]) -> set[str]:
    """The values that a state or a provider marks, that are named as secrets, or that these types made."""
    try:
        return {
            str(value) for value in _secrets(json.loads(data), marked, types) if not isinstance(value, bool)
        }
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return set()


def in_state(data: bytes, decoy: Decoy) -> bytes:
    """A state with a decoy for each of its values."""

    def block(attributes: dict[str, Any]) -> dict[str, Any]:
        return {name: attribute(value) for name, value in attributes.items()}

    def attribute(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"value", "type"}:
            return typed(value)
        if isinstance(value, list):
            return [block(item) if isinstance(item, dict) else attribute(item) for item in value]
        return value if isinstance(value, bool) else decoy.value(value)

    def typed(holder: dict[str, Any]) -> dict[str, Any]:
        return holder | {"value": decoy.value(holder["value"]), "type": type_of(holder.get("type"))}

    def type_of(spec: Any) -> Any:
        if isinstance(spec, dict):
            return {decoy.key(key): type_of(item) for key, item in spec.items()}
        return [type_of(item) for item in spec] if isinstance(spec, list) else spec

    def flat(attributes: dict[str, Any]) -> dict[str, Any]:
        return {name: v if name.endswith(("#", "%")) else decoy.value(v) for name, v in attributes.items()}

    def part(name: str, node: Any) -> Any:
        if isinstance(node, list):
            return [part("", item) for item in node]
        if isinstance(node, str) and name in ("id", "index_key"):
            return decoy.text(node) if name == "id" else decoy.key(node)
        if isinstance(node, str) and name == "module":
            return INSTANCE_KEY.sub(lambda key: f"[{json.dumps(decoy.key(unquoted(key[0][1:-1])))}]", node)
        if not isinstance(node, dict):
            return None if name == "private" else node
        if name in ("attributes", "attributes_flat", "identity"):
            return flat(node) if any("." in key for key in node) else block(node)
        if name == "outputs":
            return {key: typed(output) for key, output in node.items()}
        return {key: part(key, item) for key, item in node.items()}

    try:
        return json.dumps(part("", json.loads(data))).encode()
    except (ValueError, TypeError, KeyError, RecursionError):
        return b"{}"


@dataclass(frozen=True)
class OnlySecrets(Decoy):
    """Replaces only the texts that hold one of these secrets, and no key that does not."""

    secrets: Collection[str] = ()
    inner: Decoy = field(default_factory=lambda: Decoy("alike"))

    def text(self, text: str) -> str:
        holds = any(secret == text or (len(secret) > 3 and secret in text) for secret in self.secrets)
        return self.inner.text(text) if holds else text

    def value(self, value: Any) -> Any:
        is_plain = isinstance(value, int | float) and str(value) not in self.secrets
        return value if is_plain else super().value(value)

    def key(self, key: str) -> str:
        return self.text(key)


def _secrets(state: dict[str, Any], marked: MarkedArguments, types: Collection[str]) -> Iterator[Any]:
    for module in state.get("modules") or [state]:  # before 0.12, each module has a part of its own
        for name, output in (module.get("outputs") or {}).items():
            yield from _named(output.get("value"), bool(output.get("sensitive")) or is_secret_name(name), ())
        resources = module.get("resources") or ()
        for resource in resources.values() if isinstance(resources, dict) else resources:
            kind = resource.get("type", "")
            is_secret = kind in types or (is_secret_type(kind) and kind not in marked)
            for instance in resource.get("instances") or [resource.get("primary") or {}]:
                names = {*marked.get(kind, ()), *_marked_by_state(instance)}
                for part in _ATTRIBUTES:
                    yield from _named(instance.get(part), is_secret, names)


def _marked_by_state(instance: dict[str, Any]) -> Iterator[str]:
    """The last name in each path of `sensitive_attributes`."""
    for path in instance.get("sensitive_attributes") or ():
        names = [step["value"] if step["type"] == "get_attr" else step["value"]["value"] for step in path]
        yield from [name for name in names if isinstance(name, str)][-1:]


def _named(value: Any, is_secret: bool, names: Collection[str]) -> Iterator[Any]:
    """The leaves under these names or a secret's. In flat attributes, a key is a whole path."""
    for path, leaf in leaves(value):
        keys = [part for key in path for part in str(key).split(".")]
        is_format = keys[-1:] in (["#"], ["%"]) or path[1:2] == ("type",)  # a count, or a value's type
        is_named = any(key in names or is_secret_name(key) for key in keys)
        if leaf and not is_format and (is_secret or is_named or SECRET_TEXT.search(str(leaf))):
            yield leaf
