"""Sets one key of a YAML document by changing only the characters of its value."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from tfmatrix.spec.yaml_text import block, flow, indented

Comments = dict[int, list[str]]  # those in the old value, by the item of its list that they go with
Render = Callable[[Comments], list[str]]


@dataclass
class _Node:
    """Unlike PyYAML's nodes, an alias has a place of its own."""

    event: Any
    start: int
    end: int
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_alias(self) -> bool:
        return isinstance(self.event, yaml.AliasEvent)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def anchor(self) -> str:
        return f" &{self.event.anchor}" if self.event.anchor and not self.is_alias else ""

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def entry(self, key: str) -> tuple["_Node", "_Node"] | None:
        pairs = list(zip(self.children[::2], self.children[1::2], strict=True)) if self.is_mapping else []
        named = [pair for pair in pairs if getattr(pair[0].event, "value", "").lower() == key.lower()]
        return next((pair for pair in named if pair[0].event.value == key), named[0] if named else None)


def with_value(text: str, path: Sequence[str], key: str, value: Any, render: Render | None = None) -> str:
    """`path` leads to the mapping. `render` gives the key's lines, given the old value's comments."""
    newline = "\r\n" if "\r\n" in text else "\n"
    render = render or (lambda comments: _with_comments(block(key, value, spread=True), comments))

    def spliced(start: int, end: int, lines: list[str], column: int) -> str:
        return text[:start] + newline.join([lines[0], *indented(lines[1:], column)]) + text[end:]

    parent, owner, holder = _parsed(text), None, None
    for name in path:
        if not (parent and (step := parent.entry(name))):
            return text  # it comes from a merge; the caller's check finds that nothing changed
        holder, (owner, parent) = parent, step
    if parent is None or (owner is None and not parent.is_mapping):
        return text + ("" if text.endswith("\n") or not text else newline) + newline.join([*render({}), ""])

    if existing := parent.entry(key):
        name_node, old = existing
        if (rescued := _with_anchor_moved(text, old)) != text:
            return with_value(rescued, path, key, value, render)
        if parent.is_flow:
            notes = [c for group in _comments(text, old, name_node.end, old.end).values() for c in group]
            lines = [*notes, f"{key}:{old.anchor} {flow(value)}"]
            return spliced(name_node.start, old.end, lines, _column(text, name_node.start))
        end = _line_end(text, old.end)
        lines = render(_comments(text, old, name_node.end, end))
        lines[0] = lines[0].replace(":", f":{old.anchor}", 1)
        return spliced(name_node.start, end, lines, _column(text, name_node.start))
    if parent.is_mapping and not parent.is_flow:
        end = _line_end(text, parent.end)
        return spliced(end, end, ["", *render({})], _column(text, parent.children[0].start))
    if parent.children:
        first = parent.children[0].start
        return spliced(first, first, [f"{key}: {flow(value)}, "], 0)

    merge = [f"<<: *{parent.event.anchor}"] if parent.is_alias else []
    if owner and holder and not holder.is_flow:
        end = _line_end(text, parent.end)
        notes = [c for group in _comments(text, parent, owner.end, end).values() for c in group]
        lines = [" ".join([f":{parent.anchor}", *notes]), *merge, *render({})]
        return spliced(owner.end, end, lines, _column(text, owner.start) + 2)
    mapping = f"{parent.anchor} {{{', '.join([*merge, f'{key}: {flow(value)}'])}}}"
    return spliced(owner.end if owner else parent.start, parent.end, [":" * bool(owner) + mapping], 0)


def _with_comments(lines: list[str], comments: Comments) -> list[str]:
    return [lines[0], *indented([c for group in comments.values() for c in group]), *lines[1:]]


def _parsed(text: str) -> _Node | None:
    stack = [_Node(None, 0, 0)]
    for event in yaml.parse(text, yaml.CSafeLoader):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            done.end = end if done.is_flow else done.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            node = _Node(event, start, start + len(text[start:end].rstrip()))
            stack[-1].children.append(node)
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(node)
    return next(iter(stack[0].children), None)


def _with_anchor_moved(text: str, old: _Node) -> str:
    """An anchor within the value that is about to go moves to its first alias further down."""
    anchored = {node.event.anchor: node for node in old.walk() if node.anchor and node is not old}
    root = _parsed(text)
    defined_again: set[str] = set()
    for node in root.walk() if root else ():
        if node.start >= old.end and node.event.anchor in anchored.keys() - defined_again:
            if node.is_alias:
                source = anchored[node.event.anchor]
                moved = f"{source.anchor[1:]} {_as_flow(source, anchored)}"
                first = text[source.start : source.end].replace(source.anchor[1:], "", 1)
                between = text[source.end : node.start]
                return text[: source.start] + first.lstrip(" ") + between + moved + text[node.end :]
            defined_again.add(node.event.anchor)
    return text


def _as_flow(node: _Node, anchored: dict[str, _Node]) -> str:
    if node.is_alias:
        name = node.event.anchor
        return _as_flow(anchored[name], anchored) if name in anchored else f"*{name} "
    parts = [_as_flow(child, anchored) for child in node.children]
    if node.is_mapping:
        return "{" + ", ".join(f"{k}: {v}" for k, v in zip(parts[::2], parts[1::2], strict=True)) + "}"
    if isinstance(node.event, yaml.SequenceStartEvent):
        return f"[{', '.join(parts)}]"
    value: str = node.event.value
    return value if not node.event.style and re.fullmatch(r"[\w.+<-]*", value) else flow(value)


def _comments(text: str, value: _Node, start: int, end: int) -> Comments:
    scalars = [node for node in value.walk() if isinstance(node.event, yaml.ScalarEvent)]
    gaps = zip([start, *(n.end for n in scalars)], [*(n.start for n in scalars), end], strict=True)
    items = [] if value.is_mapping else [_line_end(text, item.end) for item in value.children]
    comments: Comments = {}
    for gap in gaps:
        for match in re.compile(r"#[^\r\n]*").finditer(text, *gap):
            item = sum(item_end <= match.start() for item_end in items)
            comments.setdefault(item, []).append(match[0].rstrip())
    return comments


def _column(text: str, index: int) -> int:
    return index - text.rfind("\n", 0, index) - 1


def _line_end(text: str, index: int) -> int:
    match = re.compile(r"[\r\n]").search(text, index)
    return match.start() if match else len(text)
