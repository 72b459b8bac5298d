"""An HCL file's syntax tree, in the terms that the passes need."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from tfmatrix.hcl.blocks import syntax_tree
from tfmatrix.shrink.candidate import Candidate, Edit
from tfmatrix.shrink.goal import Clue

REFERENCE = re.compile(r"(?<![\w.-])(?:(?:data|ephemeral|action)\.)?[^\W\d][\w-]*\.[^\W\d][\w-]*")
MODULE_SETTINGS = ("source", "version", "count", "for_each", "providers", "depends_on")
_PREFIXES = {"variable": "var"}
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr")
_SEPARATOR = re.compile(rb"\s*,")
_LINE_END = re.compile(rb"[ \t]*\r?\n")


def descendants(node: Node) -> Iterator[Node]:
    """The node and all within it, in the order of the text."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def members(node: Node) -> list[Node]:
    """The arguments and blocks directly within a block or a file."""
    bodies = (child for child in node.children if child.type == "body")
    return [item for body in bodies for item in body.children if item.type in ("attribute", "block")]


def value_of(attribute: Node) -> Node:
    return [child for child in attribute.named_children if child.type != "comment"][-1]


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and node.child_count == 1:
        node = node.children[0]
    return node


@dataclass(frozen=True)
class HclFile:
    """One file of a candidate, parsed."""

    path: str
    source: bytes

    @staticmethod
    def all_of(candidate: Candidate) -> list["HclFile"]:
        return [HclFile(path, source) for path, source in candidate.hcl_files()]

    @cached_property
    def root(self) -> Node:
        return syntax_tree(self.source)

    @cached_property
    def loop_variables(self) -> set[str]:
        """The names that may start a reference and are no resource's type."""
        found = re.findall(rb"\bfor\s+([\w-]+)(?:\s*,\s*([\w-]+))?\s+in\b", self.source)
        return {name.decode() for names in found for name in names}

    def bytes_of(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def text(self, node: Node) -> str:
        return self.bytes_of(node).decode(errors="replace")

    def header(self, node: Node) -> list[str]:
        """A block's type and labels, or the name of an argument or of an object's entry."""
        if node.type != "block":
            return [self.text(node.children[0]).strip('"')] if node.children else [""]
        words = (child for child in node.children if child.type in ("identifier", "string_lit"))
        return [self.text(word).strip('"') for word in words]

    def address(self, node: Node) -> str:
        """What references call a block at the top of a file."""
        kind, *labels = self.header(node)
        return ".".join(labels if kind == "resource" else [_PREFIXES.get(kind, kind), *labels])

    def blocks(self, *kinds: str) -> list[Node]:
        return [node for node in members(self.root) if node.type == "block" and self.header(node)[0] in kinds]

    def arguments(self, block: Node) -> dict[str, Node]:
        return {self.header(node)[0]: node for node in members(block) if node.type == "attribute"}

    def literal(self, block: Node, name: str) -> str:
        argument = self.arguments(block).get(name)
        return self.text(value_of(argument)).strip('"') if argument else ""

    def inside(self, block: Node) -> bytes:
        """The text between a block's braces."""
        start = next(child for child in block.children if child.type == "block_start")
        return self.source[start.end_byte : block.end_byte - 1].strip()

    def enclosing(self, node: Node) -> list[list[str]]:
        """The headers of the blocks around a node, from the outside in."""
        return [self.header(block) for block in ancestors(node) if block.type == "block"][::-1]

    def replacing(self, node: Node, text: bytes) -> Edit:
        return Edit(self.path, node.start_byte, node.end_byte, text)

    def removing(self, node: Node) -> Edit:
        """With its comma, and with its lines if it has them to itself."""
        start, end = node.start_byte, node.end_byte
        if comma := _SEPARATOR.match(self.source, end):
            end = comma.end()
        line_start = self.source.rfind(b"\n", 0, start) + 1
        if not self.source[line_start:start].strip() and (line_end := _LINE_END.match(self.source, end)):
            start, end = line_start, line_end.end()
        return Edit(self.path, start, end)


class Region:
    """The part of a candidate's HCL that a pass works on: what lies in `spans`, or with None all of it."""

    def __init__(self, base: Candidate, spans: Sequence[Edit] | None, clue: Clue) -> None:
        self.base = base
        self._path, (self._start, self._end) = clue.path, clue.span(base)
        self.nodes = [
            (file, node)
            for file in HclFile.all_of(base)
            for top in members(file.root)
            for node in (members(top) if file.header(top) == ["locals"] else [top])
            if spans is None or any(s.path == file.path and s.start <= node.start_byte < s.end for s in spans)
        ]

    def descendants(self, kind: str) -> Iterator[tuple[HclFile, Node]]:
        return ((file, node) for file, top in self.nodes for node in descendants(top) if node.type == kind)

    def holds_error(self, file: HclFile, node: Node) -> bool:
        return file.path == self._path and node.start_byte <= self._start and self._end <= node.end_byte
