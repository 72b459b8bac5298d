"""The syntax tree of an HCL file. The engine judges the syntax; this only has to find its way in it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import tree_sitter_hcl
from tree_sitter import Language, Parser
from tree_sitter import Node as Node

from tfmatrix.hcl.edits import Edit

_HCL1_QUOTED_KEY = re.compile(rb'"[\w./:-]+"(?=[ \t]*=[^=])')
_HCL1_COMMA = re.compile(rb",(?=\s*(?:[\w-]+\s*=[^=]|\}))")
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr")
_SEPARATOR = re.compile(rb"\s*,")
_LINE_END = re.compile(rb"[ \t]*\r?\n")


@cache
def _language() -> Language:
    return Language(tree_sitter_hcl.language())


def parse(source: bytes) -> Node:
    return Parser(_language()).parse(source).root_node


def is_valid_hcl(source: bytes) -> bool:
    return not parse(source).has_error


@lru_cache(maxsize=256)
def syntax_tree(source: bytes) -> Node:
    """The root node of a file, which may be in the syntax of before 0.12."""
    root = parse(source)
    return parse(without_hcl1(source)) if root.has_error else root


def without_hcl1(source: bytes) -> bytes:
    """The source without HCL1's quoted keys and commas, and with every byte in its place."""
    return _HCL1_COMMA.sub(b" ", _HCL1_QUOTED_KEY.sub(lambda key: b"_" * len(key[0]), source))


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def unquoted(text: str) -> str:
    """A string's contents. Any other text stays as it is."""
    try:
        return str(json.loads(text, strict=False)) if text.startswith('"') else text
    except ValueError:
        return text.strip('"')


def address_of(kind: str, labels: Sequence[str]) -> str:
    """What references call a block at the top of a file, such as `var.name` or `aws_vpc.main`."""
    prefix = {"resource": [], "variable": ["var"]}.get(kind, [kind])
    return ".".join([*prefix, *labels])


def arguments_of(call: Node) -> list[Node]:
    """The expressions that a function is called with."""
    for child in call.named_children:
        if child.type == "function_arguments":
            return [argument for argument in child.named_children if argument.type == "expression"]
    return []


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
    """The node that says what kind of expression this is."""
    while node.type in _WRAPPERS and node.named_child_count == 1:
        node = node.named_children[0]
    return node


@dataclass(frozen=True)
class HclFile:
    """One file, parsed, with the edits that can be made to its nodes."""

    path: str
    source: bytes

    @cached_property
    def root(self) -> Node:
        return syntax_tree(self.source)

    @cached_property
    def loop_variables(self) -> set[str]:
        """The names that may start a reference and are no resource's type."""
        loops = (node for node in descendants(self.root) if node.type in ("for_intro", "template_for_start"))
        return {self.text(name) for loop in loops for name in loop.children if name.type == "identifier"}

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
        return address_of(kind, labels)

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


def line_span(source: bytes, line: int) -> tuple[int, int]:
    """The bytes of a line, without the white space around them."""
    lines = source.split(b"\n")
    if not 0 < line <= len(lines):
        return 0, 0
    start, own = sum(len(earlier) + 1 for earlier in lines[: line - 1]), lines[line - 1]
    return start + len(own) - len(own.lstrip()), start + len(own.rstrip())
