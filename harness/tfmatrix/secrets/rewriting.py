"""Puts decoys into the formats that hold secrets: HCL, variable files and states."""

import json
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.hcl.blocks import Block, Value, read_hcl
from tfmatrix.hcl.expressions import Leaf, is_valid_hcl, read_expression
from tfmatrix.secrets.decoys import Decoy

# The keys under which a variable's value is secret; None stands for all of it.
Keys = Collection[str | None]
SecretKeys = Callable[[str], Keys]  # by a variable's name

INSTANCE_KEY = re.compile(r'\["(?:[^"\\]|\\.)*"\]')
_SECRET_TYPE = re.compile("password|secret|private_key|access_key|token")
_FORMAT_VERB = re.compile(r"(%[-+#0-9.\[\]]*[a-zA-Z%])")


def in_source(source: bytes, leaves: Iterable[Leaf], decoy: Decoy) -> bytes:
    """HCL or JSON with other literals. Every line stays where it was."""
    parts, done = [], 0
    for leaf in sorted(set(leaves)):
        if leaf.start >= done:
            old = source[leaf.start : leaf.end]
            new = _literal(old.decode(errors="replace"), leaf, decoy).encode(errors="replace")
            parts += [source[done : leaf.start], new, b"\n" * old.count(b"\n")]
            done = leaf.end
    return b"".join([*parts, source[done:]])


def in_value(value: Any, keys: Keys, decoy: Decoy) -> Any:
    if None in keys:
        return decoy.value(value)
    if isinstance(value, dict):
        return {
            k: decoy.value(item) if k in keys else in_value(item, keys, decoy) for k, item in value.items()
        }
    return [in_value(item, keys, decoy) for item in value] if isinstance(value, list) else value


def in_flag(text: str, keys: Keys, decoy: Decoy) -> str:
    """The value of a -var or of TF_VAR_name, which is HCL unless the variable takes text."""
    source = f"value = {text}\n".encode(errors="replace")
    if keys and text.lstrip().startswith(("[", "{")) and is_valid_hcl(source):
        return in_variable_file("", source, lambda _name: keys, decoy).decode().removeprefix("value = ")[:-1]
    return decoy.text(text) if keys else text


def in_variable_file(name: str, data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    if not name.endswith(".json"):
        if is_valid_hcl(data):
            return in_source(data, _assigned(data, read_hcl(data), secret_keys), decoy)
        return _in_broken_file(data, secret_keys, decoy)
    try:
        values = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return _in_broken_file(data, secret_keys, decoy)
    other = {variable: in_value(value, secret_keys(variable), decoy) for variable, value in values.items()}
    return data if other == values else json.dumps(other, indent=1).encode()


def in_test_file(name: str, data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    def with_decoys(members: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given := members.get("variables"), dict):
            return members | {"variables": {n: in_value(v, secret_keys(n), decoy) for n, v in given.items()}}
        return members

    if name.endswith(".json"):
        try:
            other = json.loads(data, object_hook=with_decoys)
        except (ValueError, RecursionError):
            return _in_broken_file(data, secret_keys, decoy)
        return data if other == json.loads(data) else json.dumps(other).encode()
    top = read_hcl(data).blocks
    blocks = [block for block in (*top, *(b for run in top for b in run.blocks)) if block.kind == "variables"]
    leaves = (leaf for block in blocks for leaf in _assigned(data, block, secret_keys))
    return in_source(data, (leaf for leaf in leaves if leaf.kind != "word"), decoy)


def in_reply(body: bytes, decoy: Decoy) -> bytes:
    """The keys of JSON stay, since the provider reads them."""
    text = body.decode(errors="replace")
    return Decoy(decoy.kind, frozenset(re.findall(r'"([\w-]+)"\s*:', text))).text(text).encode()


def in_state(data: bytes, decoy: Decoy) -> bytes:
    """A state with all its values replaced: nothing tells which of them were computed from a secret."""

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
            return INSTANCE_KEY.sub(lambda key: f"[{json.dumps(decoy.key(_decoded(key[0][1:-1])))}]", node)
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


def marks_a_secret(state: bytes, types: Collection[str]) -> bool:
    """Whether a state holds a value that is marked or named as a secret, or a resource of these types."""

    found = False

    def marks(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal found
        for key, value in pairs:
            found |= bool(value) and key in ("sensitive", "sensitive_attributes")
            if isinstance(value, str) and value:
                found |= bool(SECRET_NAME.search(key))
                found |= key == "type" and bool(value in types or _SECRET_TYPE.search(value))
        return dict(pairs)

    try:
        json.loads(state, object_pairs_hook=marks)
    except (ValueError, RecursionError):
        return False
    return found


def _assigned(data: bytes, block: Block, secret_keys: SecretKeys) -> Iterator[Leaf]:
    for name, value in block.attributes.items():
        for part in _secret_parts(value, secret_keys(name)):
            for leaf in read_expression(data[part.start : part.end]).leaves:
                yield Leaf(part.start + leaf.start, part.start + leaf.end, leaf.kind)


def _secret_parts(value: Value, keys: Keys) -> Iterator[Value]:
    if None in keys:
        yield value
    elif keys:
        for name, item in value.items.items():
            yield from _secret_parts(item, [None] if name in keys else keys)


def _in_broken_file(data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    """Where values cannot be told apart, every word but the assigned names is replaced."""
    text = data.decode(errors="surrogateescape")
    assigned = set(re.findall(r'([\w-]+)"?\s*[=:]', text)) & decoy.names
    if not any(map(secret_keys, assigned)):
        return data
    if decoy.kind == "blank":
        return b""
    words = re.sub(
        r"(?<!\\)\w[\w-]*", lambda m: m[0] if m[0] in assigned else Decoy("alike").word(m[0]), text
    )
    return words.encode(errors="surrogateescape")


def _literal(written: str, leaf: Leaf, decoy: Decoy) -> str:
    match leaf.kind:
        case "number" | "bool":
            return decoy.text(written if re.fullmatch(r"[0-9.]+|true|false", written) else "7") or "0"
        case "word":
            return f"_{decoy.word(written)}"
        case "key":
            return written if _decoded(written) in decoy.names else json.dumps(decoy.word(_decoded(written)))
        case "heredoc":
            return _quoted(decoy.text(textwrap.dedent("".join(written.splitlines(True)[1:-1]))))
        case "piece":
            return _quoted(decoy.word(written))[1:-1] if re.search(r"\w", written) else written
        case "format":
            parts = enumerate(_FORMAT_VERB.split(_decoded(written)))
            return _quoted("".join(part if at % 2 else decoy.word(part) for at, part in parts))
    return _quoted(decoy.text(_decoded(written)))


def _decoded(written: str) -> str:
    try:
        return str(json.loads(written, strict=False)) if written.startswith('"') else written
    except ValueError:
        return written[1:-1]


def _quoted(text: str) -> str:
    return re.sub(r"(?<![$%])([$%])\{", r"\1\1{", json.dumps(text, ensure_ascii=False))
