"""The literals, references and file reads of one expression."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from tfmatrix.hcl.syntax import (
    Node,
    arguments_of,
    descendants,
    members,
    parse,
    text_of,
    unquoted,
    unwrapped,
    value_of,
)
from tfmatrix.model.values import leaves

# `piece`: the text between a template's interpolations. `word`: a name that stands for nothing.
LeafKind = Literal["string", "format", "heredoc", "piece", "number", "bool", "key", "word"]
Span = tuple[int, int]

FILE_FUNCTIONS = frozenset(
    """file fileexists fileset filebase64 filemd5 filesha1 filesha256 filesha512 filebase64sha256
    filebase64sha512 templatefile templatestring""".split()  # noqa: SIM905
)
_PREFIX = b"_="
_KINDS: dict[str, LeafKind] = {
    "string_lit": "string",
    "template_literal": "piece",
    "numeric_lit": "number",
    "bool_lit": "bool",
    "variable_expr": "word",
}
_STEPS = ("get_attr", "index", "splat")
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}
# The arguments that say how a function treats the others, and do not become part of its result.
_SETTINGS = {
    **dict.fromkeys(("join", "split", "regex", "regexall", "formatdate", "indent", *FILE_FUNCTIONS), (0,)),
    **dict.fromkeys(("lookup", "element", "replace", "trim", "trimprefix", "trimsuffix"), (1,)),
    **dict.fromkeys(("substr", "slice", "chunklist", "textencodebase64", "textdecodebase64"), (1, 2)),
}


@dataclass(frozen=True, order=True)
class Leaf:
    """A literal, by its bytes."""

    start: int
    end: int
    kind: LeafKind

    def moved(self, by: int) -> "Leaf":
        return Leaf(self.start + by, self.end + by, self.kind)


@dataclass(frozen=True)
class Reference:
    """A name with its attributes and literal keys, such as `var.users["app"].name`."""

    names: tuple[str, ...]  # without numbers and computed indexes
    span: Span
    is_part: bool = True  # False: it only decides the value, as a condition, an index or a setting
    is_direct: bool = True  # no number, splat or computed index stands before its first attribute

    @property
    def address(self) -> str:
        """What it refers to, such as `var.users` or `data.aws_ami.web`."""
        return ".".join(self.names[: self._address_length])

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names after its address."""
        return self.names[self._address_length :]

    @property
    def _address_length(self) -> int:
        return 3 if self.names[0] in ("data", "ephemeral", "action") else 2


@dataclass(frozen=True)
class FileCall:
    """A call of a function that reads files."""

    function: str
    path: Span  # its first argument
    is_part: bool


@dataclass
class Expression:
    """What an expression holds. All places are from its own start."""

    leaves: list[Leaf] = field(default_factory=list)  # the literals that become part of its value
    references: list[Reference] = field(default_factory=list)
    file_calls: list[FileCall] = field(default_factory=list)
    marked: list[Span] = field(default_factory=list)  # the argument of each `sensitive()`
    entries: list[tuple[str, Span]] = field(default_factory=list)  # of its objects, at any depth
    only_reference: Reference | None = None  # where its value is just that of one reference
    is_whole: bool = True  # False: it has a syntax error, so something may be missing


@lru_cache(maxsize=16384)
def read_expression(source: bytes) -> Expression:
    root = parse(_PREFIX + source + b"\n")
    found = Expression(is_whole=not root.has_error)
    waiting = [(root, True)]
    while waiting:
        node, is_part = waiting.pop()
        function = text_of(node.children[0]) if node.type == "function_call" else ""
        if function == "issensitive":  # its answer does not depend on the value
            continue
        arguments = [_span(argument) for argument in arguments_of(node)] if function else []
        if function == "sensitive":
            found.marked += arguments
        elif function in FILE_FUNCTIONS and arguments:
            found.file_calls.append(FileCall(function, arguments[0], is_part))
        elif node.type == "object_elem" and (value := node.child_by_field_name("val")):
            found.entries.append((unquoted(text_of(node.children[0])), _span(value)))
        if reference := reference_at(node, offset=-len(_PREFIX)):
            found.references.append(replace(reference, is_part=is_part))
        elif kind := _leaf_kind(node):
            if is_part and node.start_byte >= len(_PREFIX):
                found.leaves.append(Leaf(*_span(node), kind))
        else:
            settings = _settings(node)
            waiting += [(child, is_part and child not in settings) for child in reversed(node.named_children)]
    if found.references and _is_all_of(source, found.references[0]):
        found.only_reference = found.references[0]
    return found


def expression_node(source: bytes) -> Node | None:
    """The syntax tree of an expression; None if it has a syntax error."""
    root = parse(_PREFIX + source + b"\n")
    return None if root.has_error else value_of(members(root)[0])


def references_in(node: Node) -> Iterator[Reference]:
    """Every reference at or under a node, in the order of the text."""
    return filter(None, map(reference_at, descendants(node)))


def reference_at(node: Node, offset: int = 0) -> Reference | None:
    """The reference that starts at a node. The parser puts its steps beside the node, not under it."""
    if node.type != "variable_expr":
        return None
    names, last, is_direct = [text_of(node)], node, True
    while last.next_named_sibling and last.next_named_sibling.type in _STEPS:
        last = last.next_named_sibling
        own = list(_step_names(last))
        is_direct &= len(names) > 2 or (bool(own) and last.type != "splat")
        names += own
    if last == node:
        return None
    return Reference(tuple(names), (node.start_byte + offset, last.end_byte + offset), is_direct=is_direct)


def _step_names(step: Node) -> Iterator[str]:
    if step.type == "get_attr":
        yield text_of(step.named_children[-1])
    elif step.type == "expression":
        if unwrapped(step).type == "string_lit":
            yield unquoted(text_of(step))
    else:
        for child in step.named_children:
            yield from _step_names(child)


def _is_all_of(source: bytes, reference: Reference) -> bool:
    start, end = reference.span
    return (source[:start].strip(), source[end:].strip()) in ((b"", b""), (b'"${', b'}"'))


def _leaf_kind(node: Node) -> LeafKind | None:
    parent = node.parent
    if node.type == "heredoc_template":
        is_plain = not any(c.type in ("template_interpolation", "template_directive") for c in node.children)
        return "heredoc" if is_plain else None
    if node.type == "expression" and parent:
        is_plain = unwrapped(node).type in ("string_lit", "variable_expr", "numeric_lit")
        if parent.type == "object_elem" and node == parent.child_by_field_name("key"):
            return "key" if is_plain else None
        call = parent.parent
        if call and call.type == "function_call" and text_of(call.children[0]) in ("format", "formatlist"):
            return (
                "format" if arguments_of(call)[0] == node and unwrapped(node).type == "string_lit" else None
            )
    return _KINDS.get(node.type)


def _settings(node: Node) -> list[Node]:
    """The children that decide a node's value, and do not become part of it."""
    children = node.named_children
    if node.type == "conditional":
        return children[:1]
    if node.type == "binary_operation" and any(child.type in _COMPARISONS for child in node.children):
        return children
    if node.type == "function_arguments" and node.parent:
        positions = _SETTINGS.get(text_of(node.parent.children[0]), ())
        return [argument for at, argument in enumerate(arguments_of(node.parent)) if at in positions]
    return [child for child in children if child.type in ("index", "for_cond", "template_if_intro")]


def _span(node: Node) -> Span:
    return node.start_byte - len(_PREFIX), node.end_byte - len(_PREFIX)


def references_in_json(source: bytes) -> list[Reference]:
    """The references in the templates of a JSON file. Their places are not those in the file."""
    try:
        texts = [leaf for _, leaf in leaves(json.loads(source)) if isinstance(leaf, str) and "{" in leaf]
    except (ValueError, RecursionError):
        return []
    templates = (f"<<TFMATRIX\n{text}\nTFMATRIX".encode(errors="replace") for text in texts)
    return [reference for template in templates for reference in read_expression(template).references]
