"""The literals and the references of one HCL expression."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

# `piece`: the text between a template's interpolations. `word`: a name that stands for nothing.
Kind = Literal["string", "format", "heredoc", "piece", "number", "bool", "key", "word"]
Reference = tuple[str, ...]  # such as ("var", "users", "app"), without computed indexes

_PREFIX = b"_="
_LANGUAGE = Language(tree_sitter_hcl.language())
_KINDS: dict[str, Kind] = {
    "string_lit": "string",
    "template_literal": "piece",
    "numeric_lit": "number",
    "bool_lit": "bool",
    "variable_expr": "word",
}
_STEP = rb"\.[\w*-]+|\[[^\[\]]*\]"
_REFERENCE = re.compile(rb"(?<![\w.-])(?=([A-Za-z_][\w-]*(?:%s)+))" % _STEP)
_NAME = re.compile(r'(?:^|\.)([A-Za-z_][\w-]*)|\[\\?"([\w-]+)\\?"\]|\[[^\]]*\]')
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}
# The arguments that say how a function treats the others, and do not become part of its result.
_SETTINGS = {
    **dict.fromkeys(("join", "split", "regex", "regexall", "formatdate"), (0,)),
    **dict.fromkeys(("lookup", "element", "replace", "trim", "trimprefix", "trimsuffix"), (1,)),
    **dict.fromkeys(("substr", "slice", "chunklist", "textencodebase64", "textdecodebase64"), (1, 2)),
    "indent": (0,),
}


@dataclass(frozen=True, order=True)
class Leaf:
    """A literal, by its bytes within the expression."""

    start: int
    end: int
    kind: Kind


@dataclass
class Expression:
    """What an expression's value is made of. Conditions, indexes and settings only decide it."""

    leaves: list[Leaf] = field(default_factory=list)
    made_of: list[Reference] = field(default_factory=list)
    depends_on: list[Reference] = field(default_factory=list)  # those that decide it too
    marked: list[tuple[int, int]] = field(default_factory=list)  # the argument of each `sensitive()`
    is_reference: bool = False


@lru_cache(maxsize=8192)
def read_expression(source: bytes) -> Expression:
    root = Parser(_LANGUAGE).parse(_PREFIX + source + b"\n").root_node
    found = Expression()
    carried, deciding, waiting = bytearray(source), bytearray(source), [(root, True)]
    while waiting:
        node, counts = waiting.pop()
        start, end = _span(node)
        function = _text(node.children[0]) if node.type == "function_call" else ""
        if function == "sensitive":
            found.marked += map(_span, _arguments(node))
        if function == "issensitive":  # its answer does not depend on the value
            carried[start:end] = deciding[start:end] = b" " * (end - start)
            counts = False
        if kind := _kind(node):
            found.leaves += [Leaf(start, end, kind)] if counts and start >= 0 else []
            continue
        settings = list(_settings(node))
        for child in node.named_children:
            waiting.append((child, counts and child not in settings))
        for setting in (s for s in settings if s.type != "index"):
            start, end = _span(setting)
            carried[start:end] = b" " * (end - start)
    found.leaves.sort()
    found.made_of, found.depends_on = _references(bytes(carried)), _references(bytes(deciding))
    found.is_reference = bool(re.fullmatch(rb'(?:"\$\{)?[\w-]+(?:%s)+(?:\}")?' % _STEP, source.strip()))
    return found


def is_valid_hcl(source: bytes) -> bool:
    return not Parser(_LANGUAGE).parse(source).root_node.has_error


def _kind(node: Node) -> Kind | None:
    if node.type == "heredoc_template":
        is_plain = not any(c.type in ("template_interpolation", "template_directive") for c in node.children)
        return "heredoc" if is_plain else None
    if node.parent and node.parent.type == "object_elem" and node == node.parent.child_by_field_name("key"):
        return "key" if re.fullmatch(r'[\w-]+|"[^$]*"', _text(node)) else None
    if node.type == "expression" and (call := node.parent and node.parent.parent):
        is_format = call.type == "function_call" and _text(call.children[0]) in ("format", "formatlist")
        if is_format and _arguments(call)[0] == node and re.fullmatch(r'"[^$"]*"', _text(node)):
            return "format"
    return _KINDS.get(node.type)


def _settings(node: Node) -> Iterator[Node]:
    children = node.named_children
    if node.type == "conditional":
        yield children[0]
    elif node.type == "binary_operation" and any(child.type in _COMPARISONS for child in node.children):
        yield from children
    elif node.type == "function_arguments" and node.parent:
        positions = _SETTINGS.get(_text(node.parent.children[0]), ())
        yield from (argument for at, argument in enumerate(_arguments(node.parent)) if at in positions)
    yield from (child for child in children if child.type in ("index", "for_cond", "template_if_intro"))


def _arguments(call: Node) -> list[Node]:
    lists = (child for child in call.named_children if child.type == "function_arguments")
    return [argument for found in lists for argument in found.named_children if argument.type == "expression"]


def _references(source: bytes) -> list[Reference]:
    """By their spelling, so that none is lost where the parser does not know the syntax."""
    written = (match[1].decode(errors="replace") for match in _REFERENCE.finditer(source))
    return [tuple(filter(None, (dot or key for dot, key in _NAME.findall(text)))) for text in written]


def _span(node: Node) -> tuple[int, int]:
    return node.start_byte - len(_PREFIX), node.end_byte - len(_PREFIX)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
