"""The value of an expression, as far as it can be read without an engine."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from tfmatrix.hcl.blocks import read_assignments
from tfmatrix.hcl.expressions import Reference, expression_node, reference_at
from tfmatrix.hcl.modules import Module
from tfmatrix.hcl.syntax import Node, text_of, unquoted, unwrapped
from tfmatrix.model.values import leaves

Unread = Enum("Unread", "UNREAD")
UNREAD = Unread.UNREAD  # stands for a part of a value that only an engine could work out
LookUp = Callable[[Reference], Any]

_MOST_DEPTH = 40
_MOST_HOPS = 8


def constant(source: bytes, look_up: LookUp = lambda _reference: UNREAD, *, gap: str | None = None) -> Any:
    """An expression's value. `gap` stands for each part of a template that cannot be read."""
    node = expression_node(source)
    return _Evaluation(look_up, gap).value(node, 0) if node else UNREAD


def variable_values(path: str, source: bytes) -> dict[str, Any]:
    """The values that a variable file sets."""
    return {name: constant(value.source(source)) for name, value in read_assignments(path, source).items()}


def is_whole(value: Any) -> bool:
    return all(leaf is not UNREAD for _, leaf in leaves(value))


@dataclass(frozen=True)
class ModuleScope:
    """The locals of a module, with a way to get its variables and other names."""

    module: Module
    look_up_other: LookUp
    gap: str | None = None

    def value(self, source: bytes, hops: int = 0) -> Any:
        def look_up(reference: Reference) -> Any:
            if reference.attributes or hops > _MOST_HOPS:
                return UNREAD
            if reference.names[0] != "local":
                return self.look_up_other(reference)
            placed = self.module.locals.get(reference.names[-1])
            return self.value(self.module.source(placed), hops + 1) if placed else UNREAD

        return constant(source, look_up, gap=self.gap)

    def default(self, variable: str) -> Any:
        placed = self.module.merged("variable").get((variable,), {}).get("default")
        return constant(self.module.source(placed)) if placed else UNREAD


@dataclass(frozen=True)
class _Evaluation:
    look_up: LookUp
    gap: str | None

    def value(self, node: Node, depth: int) -> Any:
        node = unwrapped(node)
        if depth > _MOST_DEPTH:
            return UNREAD
        if node.type == "tuple":
            return [self.value(item, depth + 1) for item in node.named_children if item.type == "expression"]
        if node.type == "object":
            return self._object(node, depth)
        if node.type in ("string_lit", "quoted_template", "heredoc_template"):
            return self._template(node, depth)
        reference = reference_at(node.children[0]) if node.children else None
        if reference and reference.span[1] == node.end_byte:
            is_exact = text_of(node).count("[") == 0 and "*" not in text_of(node)
            return self.look_up(reference) if is_exact else UNREAD
        try:
            return json.loads(text_of(node))
        except ValueError:
            return UNREAD

    def _object(self, node: Node, depth: int) -> Any:
        entries = {}
        for entry in node.named_children:
            key, item = entry.child_by_field_name("key"), entry.child_by_field_name("val")
            if key and item:
                if text_of(key).startswith("(") or "${" in text_of(key):
                    return UNREAD
                entries[unquoted(text_of(key))] = self.value(item, depth + 1)
        return entries

    def _template(self, node: Node, depth: int) -> Any:
        """Its text. The parser's own pieces lack the white space at their ends, so the source is cut."""
        source, start = node.text or b"", node.start_byte
        is_heredoc = node.type == "heredoc_template"
        done, end = (source.find(b"\n") + 1, source.rfind(b"\n")) if is_heredoc else (1, len(source) - 1)
        text = ""
        for child in node.named_children:
            if child.type in ("template_interpolation", "template_directive"):
                inner = [part for part in child.named_children if part.type == "expression"]
                filling = self.value(inner[0], depth + 1) if inner else UNREAD
                if not isinstance(filling, str) and self.gap is None:
                    return UNREAD
                opening = source.index(b"{", child.start_byte - start) - 1
                text += _plain(source[done:opening], is_heredoc)
                text += filling if isinstance(filling, str) else self.gap or ""
                done = child.end_byte - start
        return text + _plain(source[done:end], is_heredoc)


def _plain(written: bytes, is_heredoc: bool) -> str:
    text = written.decode(errors="replace").replace("$${", "${").replace("%%{", "%{")
    return text.replace("\r\n", "\n").removesuffix("\r") if is_heredoc else unquoted(f'"{text}"')
