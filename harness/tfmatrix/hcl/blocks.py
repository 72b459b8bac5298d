"""Blocks and literal values of HCL and JSON files, with their places. The engine judges the syntax."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

_MOST_DEPTH = 40
_WRAPPERS = {"expression", "literal_value", "collection_value", "template_expr"}
_TOP_LEVEL = re.compile(rb"(?m)^(?=(?:resource|data|module|provider|terraform|variable|output|locals)\b)")
_HCL1_QUOTED_KEY = re.compile(rb'"[\w./:-]+"(?=[ \t]*=[^=])')
_HCL1_COMMA = re.compile(rb",(?=\s*(?:[\w-]+\s*=[^=]|\}))")
_JSON_ONLY_TEXT = re.compile(rb"\\.|[$%]\{")
_JSON_ESCAPES = re.compile(rb'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
JSON_LABELS = {"resource": 2, "data": 2, "ephemeral": 2, "action": 2}
JSON_LABELS |= dict.fromkeys(("terraform", "locals", "import", "language"), 0)
# The blocks within a block, and how many labels each has.
_JSON_NESTED = {
    "terraform": {"required_providers": 0, "backend": 1, "cloud": 0},
    "check": {"data": 2},
    "language": {"compatible_with": 0},
    "run": {"module": 0},
}


@dataclass(frozen=True)
class Value:
    text: str  # a string's contents, or else the expression as written
    is_literal: bool
    items: dict[str, "Value"]  # an object's entries, or a list's by index
    line: int
    start: int
    end: int
    key_start: int
    pairs: tuple[tuple[str, "Value"], ...] = ()  # the entries again: JSON may repeat a key

    def literals(self) -> Iterator[str]:
        if self.is_literal:
            yield self.text
        for item in self.items.values():
            yield from item.literals()


@dataclass(frozen=True)
class Block:
    kind: str
    labels: tuple[str, ...] = ()
    attributes: dict[str, Value] = field(default_factory=dict)
    blocks: tuple["Block", ...] = ()
    span: tuple[int, int, int] | None = (
        None  # its start, just past its brace, and its end; None if it is broken
    )

    def literal(self, name: str) -> str | None:
        value = self.attributes.get(name)
        return value.text if value and value.is_literal else None


@cache
def _language() -> Language:
    return Language(tree_sitter_hcl.language())


@lru_cache(maxsize=2048)
def read_hcl(source: bytes) -> Block:
    """The file as one block that holds all the others."""
    root = Parser(_language()).parse(source).root_node
    if not root.has_error:
        return _Reader(source).block(root, 0)
    # Reading each block by itself keeps an error from hiding the blocks after it.
    whole, offset, lines = Block(""), 0, 0
    blocks: list[Block] = []
    for part in _TOP_LEVEL.split(_masked(source)):
        block = _Reader(source, offset, lines).block(Parser(_language()).parse(part).root_node, 0)
        whole.attributes.update(block.attributes)
        blocks += block.blocks or _header_only(part)
        offset, lines = offset + len(part), lines + part.count(b"\n")
    return Block("", (), whole.attributes, tuple(blocks))


@lru_cache(maxsize=256)
def syntax_tree(source: bytes) -> Node:
    """The file's root node."""
    root = Parser(_language()).parse(source).root_node
    return Parser(_language()).parse(_masked(source)).root_node if root.has_error else root


def _masked(source: bytes) -> bytes:
    """Without HCL1's quoted keys and commas, and with every byte in its place."""
    return _HCL1_COMMA.sub(b" ", _HCL1_QUOTED_KEY.sub(lambda key: b"_" * len(key[0]), source))


def _header_only(part: bytes) -> tuple[Block, ...]:
    words = re.findall(r"[\w-]+", part.partition(b"{")[0].decode(errors="replace"))
    return (Block(words[0], tuple(words[1:3])),) if _TOP_LEVEL.match(part) and words else ()


def without_comments(source: bytes) -> bytes:
    """The file with blanks for its comments, or as it is if it cannot be parsed."""
    root, blanked = syntax_tree(source), bytearray(source)
    for mark in () if root.has_error else re.finditer(rb"#|//|/\*", source):
        node = root.descendant_for_byte_range(mark.start(), mark.end())
        if node and node.type == "comment":
            blanked[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return bytes(blanked)


def without_escapes(source: bytes) -> bytes:
    """A JSON file with its strings as the engine reads them. It is no longer JSON."""
    return _JSON_ESCAPES.sub(lambda run: json.loads(b'"%s"' % run[0]).encode(errors="replace"), source)


def read_json_values(source: bytes) -> dict[str, Value]:
    return dict(_json_pairs(source))


def _json_pairs(source: bytes) -> list[tuple[str, Value]]:
    """JSON is an HCL expression once its escapes and templates are masked, and so keeps its places."""
    masked = _JSON_ONLY_TEXT.sub(b"__", source).replace(b"\xef\xbb\xbf", b"   ", 1)
    root = Parser(_language()).parse(b"_=" + masked).root_node
    top = _Reader(source, offset=-2).block(root, 0).attributes.values()
    objects = [item for value in top for item in (value.items.values() if value.text[:1] == "[" else [value])]
    return [pair for value in objects for pair in value.pairs]


def read_json(source: bytes) -> Block:
    blocks: list[Block] = []
    for kind, value in _json_pairs(source):
        blocks += _json_blocks(kind, value, (), JSON_LABELS.get(kind, 1))
    return Block("", blocks=tuple(blocks))


def _json_blocks(kind: str, value: Value, labels: tuple[str, ...], more_labels: int) -> Iterator[Block]:
    if value.text.startswith("["):
        for item in value.items.values():
            yield from _json_blocks(kind, item, labels, more_labels)
    elif more_labels:
        for label, item in value.pairs:
            if label != "//":
                yield from _json_blocks(kind, item, (*labels, label), more_labels - 1)
    else:
        inner = _JSON_NESTED.get(kind, {})
        nested = [
            b
            for name, item in value.pairs
            if name in inner
            for b in _json_blocks(name, item, (), inner[name])
        ]
        span = (value.start, value.start + 1, value.end) if value.text.startswith("{") else None
        yield Block(kind, labels, {k: v for k, v in value.items.items() if k != "//"}, tuple(nested), span)


@dataclass(frozen=True)
class _Reader:
    source: bytes
    offset: int = 0
    lines: int = 0

    def block(self, node: Node, depth: int) -> Block:
        header, attributes, blocks, span = [], {}, [], None
        for child in node.named_children:
            if child.type in ("identifier", "string_lit"):
                header.append(self._written(child).strip('"'))
            elif child.type == "block_start" and not node.has_error:
                span = (
                    self.offset + node.start_byte,
                    self.offset + child.end_byte,
                    self.offset + node.end_byte,
                )
            elif child.type == "body" and depth < _MOST_DEPTH:
                for item in child.named_children:
                    if item.type == "block":
                        blocks.append(self.block(item, depth + 1))
                    elif item.type == "attribute":
                        key, expression = item.named_children[0], item.named_children[-1]
                        attributes[self._written(key).strip('"')] = self._value(expression, key, depth)
        return Block(header[0] if header else "", tuple(header[1:]), attributes, tuple(blocks), span)

    def _value(self, node: Node, key: Node, depth: int) -> Value:
        while node.type in _WRAPPERS and node.named_child_count == 1:
            node = node.named_children[0]
        text, pairs = self._written(node), []
        children = node.named_children if depth < _MOST_DEPTH else []
        if node.type == "string_lit":
            text = _unquoted(text)
        elif node.type == "heredoc_template":
            text = "\n".join(text.splitlines()[1:-1])
        elif node.type == "tuple":
            elements = [child for child in children if child.type == "expression"]
            pairs = [(str(i), self._value(element, element, depth + 1)) for i, element in enumerate(elements)]
        elif node.type == "object":
            for child in children:
                if (name := child.child_by_field_name("key")) and (item := child.child_by_field_name("val")):
                    pairs.append((_unquoted(self._written(name)), self._value(item, name, depth + 1)))
        return Value(
            text,
            node.type in ("string_lit", "heredoc_template", "numeric_lit"),
            dict(pairs),
            line=node.start_point[0] + 1 + self.lines,
            start=node.start_byte + self.offset,
            end=node.end_byte + self.offset,
            key_start=key.start_byte + self.offset,
            pairs=tuple(pairs),
        )

    def _written(self, node: Node) -> str:
        start = max(node.start_byte + self.offset, 0)
        return self.source[start : max(node.end_byte + self.offset, 0)].decode(errors="replace")


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text, strict=False)) if text.startswith('"') else text
    except ValueError:
        return text.strip('"')
