"""Blocks and literal values of HCL and JSON files, with their places. The engine judges the syntax."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from tfmatrix.hcl.syntax import Node, parse, syntax_tree, unquoted, unwrapped, without_hcl1

_MOST_DEPTH = 40
_TOP_LEVEL = re.compile(rb"(?m)^(?=(?:resource|data|module|provider|terraform|variable|output|locals)\b)")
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
    """The expression of an argument, or a part of one."""

    text: str  # a string's contents, or else the expression as written
    is_literal: bool
    items: dict[str, "Value"]  # an object's entries, or a list's by index
    line: int
    start: int
    end: int
    key_start: int
    pairs: tuple[tuple[str, "Value"], ...] = ()  # the entries again: JSON may repeat a key

    def source(self, file: bytes) -> bytes:
        """The expression as it is written in its file."""
        return file[self.start : self.end]


@dataclass(frozen=True)
class Block:
    """A block, or a whole file as the block that holds all the others."""

    kind: str
    labels: tuple[str, ...] = ()
    attributes: dict[str, Value] = field(default_factory=dict)
    blocks: tuple["Block", ...] = ()
    span: tuple[int, int] | None = None  # its start and end; None if it is broken
    is_whole: bool = True  # False for a file with a syntax error, of which parts may be missing

    def literal(self, name: str) -> str | None:
        value = self.attributes.get(name)
        return value.text if value and value.is_literal else None

    def within(self) -> Iterator["Block"]:
        """This block, and all that lie in it at any depth."""
        yield self
        for nested in self.blocks:
            yield from nested.within()


def read_blocks(path: str, source: bytes) -> Block:
    return read_json(source) if path.endswith(".json") else read_hcl(source)


def read_assignments(path: str, source: bytes) -> dict[str, Value]:
    """What a variable file sets."""
    return dict(_json_pairs(source)) if path.endswith(".json") else read_hcl(source).attributes


@lru_cache(maxsize=2048)
def read_hcl(source: bytes) -> Block:
    """The file as one block that holds all the others."""
    root = parse(source)
    if not root.has_error:
        return _Reader(source).block(root, 0)
    # Reading each block by itself keeps an error from hiding the blocks after it.
    offset = lines = 0
    attributes: dict[str, Value] = {}
    blocks: list[Block] = []
    for part in _TOP_LEVEL.split(without_hcl1(source)):
        block = _Reader(source, offset, lines).block(parse(part), 0)
        attributes.update(block.attributes)
        blocks += block.blocks or _header_only(part)
        offset, lines = offset + len(part), lines + part.count(b"\n")
    return Block("", (), attributes, tuple(blocks), is_whole=not syntax_tree(source).has_error)


def _header_only(part: bytes) -> tuple[Block, ...]:
    words = re.findall(r"[\w-]+", part.partition(b"{")[0].decode(errors="replace"))
    return (Block(words[0], tuple(words[1:3])),) if _TOP_LEVEL.match(part) and words else ()


def without_escapes(source: bytes) -> bytes:
    """A JSON file with its strings as the engine reads them. It is no longer JSON."""
    return _JSON_ESCAPES.sub(lambda run: json.loads(b'"%s"' % run[0]).encode(errors="replace"), source)


def _json_pairs(source: bytes) -> list[tuple[str, Value]]:
    """The entries of a JSON file. With its escapes and templates masked it is HCL, and keeps its places."""
    masked = _JSON_ONLY_TEXT.sub(b"__", source).replace(b"\xef\xbb\xbf", b"   ", 1)
    root = parse(b"_=" + masked)
    top = _Reader(source, offset=-2).block(root, 0).attributes.values()
    objects = [item for value in top for item in (value.items.values() if value.text[:1] == "[" else [value])]
    return [pair for value in objects for pair in value.pairs]


@lru_cache(maxsize=256)
def read_json(source: bytes) -> Block:
    blocks: list[Block] = []
    for kind, value in _json_pairs(source):
        blocks += _json_blocks(kind, value, (), JSON_LABELS.get(kind, 1))
    return Block("", blocks=tuple(blocks), is_whole=bool(blocks))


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
        nested: list[Block] = []
        for name, item in value.pairs:
            if name in inner:
                nested += _json_blocks(name, item, (), inner[name])
        span = (value.start, value.end) if value.text.startswith("{") else None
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
                span = (self.offset + node.start_byte, self.offset + node.end_byte)
            elif child.type == "body" and depth < _MOST_DEPTH:
                for item in child.named_children:
                    if item.type == "block":
                        blocks.append(self.block(item, depth + 1))
                    elif item.type == "attribute":
                        key, expression = item.named_children[0], item.named_children[-1]
                        attributes[self._written(key).strip('"')] = self._value(expression, key, depth)
        return Block(header[0] if header else "", tuple(header[1:]), attributes, tuple(blocks), span)

    def _value(self, node: Node, key: Node, depth: int) -> Value:
        node = unwrapped(node)
        text, pairs = self._written(node), []
        children = node.named_children if depth < _MOST_DEPTH else []
        if node.type == "string_lit":
            text = unquoted(text)
        elif node.type == "heredoc_template":
            text = "\n".join(text.splitlines()[1:-1])
        elif node.type == "tuple":
            elements = [child for child in children if child.type == "expression"]
            pairs = [(str(i), self._value(element, element, depth + 1)) for i, element in enumerate(elements)]
        elif node.type == "object":
            for child in children:
                if (name := child.child_by_field_name("key")) and (item := child.child_by_field_name("val")):
                    pairs.append((unquoted(self._written(name)), self._value(item, name, depth + 1)))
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
