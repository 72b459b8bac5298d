"""Puts decoys into the formats that hold secrets: HCL, variable files and data files."""

import json
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import yaml

from tfmatrix.hcl.blocks import Block, Value, read_hcl
from tfmatrix.hcl.edits import Edit, quoted, spliced
from tfmatrix.hcl.expressions import Leaf, read_expression
from tfmatrix.hcl.syntax import is_valid_hcl, unquoted
from tfmatrix.secrets.decoys import Decoy, as_table, rows_of
from tfmatrix.secrets.names import (
    SECRET_TEXT,
    columns_of,
    is_secret_document,
    is_secret_name,
    secret_names_in,
)

# The keys under which a variable's value is secret; None stands for all of it.
Keys = Collection[str | None]
SecretKeys = Callable[[str, str], Keys]  # by a variable's name, and its value as it is written

_ASSIGNMENT = re.compile(r"""([\w.-]+)["']?[ \t]*[=:>][ \t]*("(?:[^"\\\n]|\\.)*"|[^\s<][^\r\n<]*)""")
_GIVE_VALUES = (
    "variables",
    "mock_resource",
    "mock_data",
    "override_resource",
    "override_data",
    "override_module",
)
_TEMPLATE_PART = re.compile(r"([$%]\{[^}]*\})")
_FORMAT_VERB = re.compile(r"(%[-+#0-9.\[\]]*[a-zA-Z%])")


def in_source(source: bytes, leaves: Iterable[Leaf], decoy: Decoy) -> bytes:
    """HCL or JSON with other literals. Every line stays where it was."""
    edits = []
    for leaf in sorted(set(leaves)):
        other = _literal(source[leaf.start : leaf.end].decode(errors="replace"), leaf, decoy)
        edits.append(Edit("", leaf.start, leaf.end, other.encode(errors="replace")))
    return spliced(source, edits, keep_lines=True)


def in_value(value: Any, keys: Keys, decoy: Decoy) -> Any:
    if None in keys or (keys and isinstance(value, str) and is_secret_document(value)):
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
        other = in_variable_file("", source, lambda _name, _text: keys, decoy)
        return other.decode().removeprefix("value = ")[:-1]
    is_whole = None in keys or text.lstrip().startswith(("[", "{")) or is_secret_document(text)
    return decoy.text(text) if keys and is_whole else text


def in_variable_file(name: str, data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    if not name.endswith(".json"):
        if is_valid_hcl(data):
            return in_source(data, _assigned(data, read_hcl(data), secret_keys), decoy)
        return _in_broken_file(data, secret_keys, decoy)
    try:
        values = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return _in_broken_file(data, secret_keys, decoy)
    other = {
        variable: in_value(value, secret_keys(variable, json.dumps(value)), decoy)
        for variable, value in values.items()
    }
    return data if other == values else json.dumps(other, indent=1).encode()


def in_test_file(name: str, data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    def with_decoys(members: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given := members.get("variables"), dict):
            other = {n: in_value(v, secret_keys(n, json.dumps(v)), decoy) for n, v in given.items()}
            return members | {"variables": other}
        return members

    if name.endswith(".json"):
        try:
            other = json.loads(data, object_hook=with_decoys)
        except (ValueError, RecursionError):
            return _in_broken_file(data, secret_keys, decoy)
        return data if other == json.loads(data) else json.dumps(other).encode()
    blocks = [block for block in read_hcl(data).within() if block.kind in _GIVE_VALUES]
    leaves = (leaf for block in blocks for leaf in _assigned(data, block, secret_keys))
    return in_source(data, (leaf for leaf in leaves if leaf.kind != "word"), decoy)


def in_reply(body: bytes, decoy: Decoy) -> bytes:
    """A reply with all its values replaced. The keys of JSON stay, since the provider reads them."""
    text = body.decode(errors="replace")
    return replace(decoy, names=frozenset(re.findall(r'"([\w-]+)"\s*:', text))).text(text).encode()


def in_whole_file(data: bytes, decoy: Decoy) -> bytes:
    """A file with all of its text replaced. A template keeps what it interpolates."""
    parts = _TEMPLATE_PART.split(data.decode("utf-8-sig", errors="replace"))
    return "".join(part if at % 2 else decoy.text(part) for at, part in enumerate(parts)).encode()


def in_data_file(data: bytes, decoy: Decoy) -> bytes:
    """YAML, JSON, INI or the like, with decoys for what is named or looks like a secret."""
    text = data.decode("utf-8-sig", errors="replace")
    if not (secret_names_in(text) or SECRET_TEXT.search(text)):
        return data
    if any(map(is_secret_name, columns_of(text))):
        return _in_table(text, decoy).encode()
    document = _yaml_nodes(text)
    values = list(_secret_scalars(document, False, set())) if document else list(_secret_assignments(text))
    if not document and SECRET_TEXT.search(text):
        return in_whole_file(data, decoy)
    edits = []
    for start, end, value in values:
        if _TEMPLATE_PART.fullmatch(value) or value in ("", "true", "false", "null"):
            continue
        other = decoy.text(value)
        is_quoted = text[start] in "\"'" or (document and not value.isdigit())
        span = len(text[:start].encode()), len(text[:end].encode())
        edits.append(Edit("", *span, (json.dumps(other) if is_quoted else other).encode()))
    return spliced(text.encode(), edits, keep_lines=True) if edits else data


def _in_table(text: str, decoy: Decoy) -> str:
    header, *rows = rows_of(text)
    for row in rows:
        for at, cell in enumerate(row):
            is_out_of_line = len(row) != len(header)
            if is_out_of_line or is_secret_name(header[at].strip()) or SECRET_TEXT.search(cell):
                row[at] = decoy.text(cell)
    return as_table([header, *rows])


def _yaml_nodes(text: str) -> yaml.Node | None:
    """The nodes of a YAML or JSON document, if the text is one that has parts."""
    try:
        node = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return node if isinstance(node, yaml.CollectionNode) else None


def _secret_scalars(node: yaml.Node, is_named: bool, seen: set[object]) -> Iterator[tuple[int, int, str]]:
    if (id(node), is_named) in seen:  # an alias
        return
    seen.add((id(node), is_named))
    if isinstance(node, yaml.MappingNode):
        for key, item in node.value:
            yield from _secret_scalars(item, is_named or is_secret_name(str(key.value)), seen)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _secret_scalars(item, is_named, seen)
    elif is_named or SECRET_TEXT.search(node.value) or is_secret_document(node.value):
        yield node.start_mark.index, node.end_mark.index, node.value


def _secret_assignments(text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    while match := _ASSIGNMENT.search(text, done):
        done = match.start(2)
        if is_secret_name(match[1]):
            done = match.end()
            yield *match.span(2), unquoted(match[2].rstrip())


def _assigned(data: bytes, block: Block, secret_keys: SecretKeys) -> Iterator[Leaf]:
    for name, value in block.attributes.items():
        for part in _secret_parts(value, secret_keys(name, value.text)):
            yield from (leaf.moved(part.start) for leaf in read_expression(part.source(data)).leaves)


def _secret_parts(value: Value, keys: Keys) -> Iterator[Value]:
    if None in keys or (keys and not value.items and is_secret_document(value.text)):
        yield value
    elif keys:
        for name, item in value.items.items():
            yield from _secret_parts(item, [None] if name in keys else keys)


def _in_broken_file(data: bytes, secret_keys: SecretKeys, decoy: Decoy) -> bytes:
    """A file whose values cannot be told apart, with every word replaced but the names that it assigns."""
    text = data.decode(errors="surrogateescape")
    assigned = set(re.findall(r'([\w-]+)"?\s*[=:]', text))
    if not [name for name in assigned if secret_keys(name, text)]:
        return data
    if decoy.kind == "blank":
        return b""
    words = re.sub(
        r"(?<!\\)\w[\w-]*",
        lambda m: m[0] if m[0] in assigned & decoy.names else Decoy("alike").word(m[0]),
        text,
    )
    return words.encode(errors="surrogateescape")


def _literal(written: str, leaf: Leaf, decoy: Decoy) -> str:
    match leaf.kind:
        case "number" | "bool":
            return (
                decoy.text(
                    written if re.fullmatch(r"[0-9.]+([eE][-+]?[0-9]{1,3})?|true|false", written) else "7"
                )
                or "0"
            )
        case "word":
            return f"_{decoy.word(written)}"
        case "key":
            return written if unquoted(written) in decoy.names else json.dumps(decoy.word(unquoted(written)))
        case "heredoc":
            return quoted(decoy.text(textwrap.dedent("".join(written.splitlines(True)[1:-1]))))
        case "piece":
            return quoted(decoy.word(written))[1:-1] if re.search(r"\w", written) else written
        case "format":
            parts = enumerate(_FORMAT_VERB.split(unquoted(written)))
            return quoted("".join(part if at % 2 else decoy.word(part) for at, part in parts))
    return quoted(decoy.text(unquoted(written)))
