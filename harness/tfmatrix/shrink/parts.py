"""Passes that drop parts: files, arguments, nested blocks, elements and lines."""

import json
import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.file_kinds import is_hcl
from tfmatrix.hcl.syntax import HclFile, Node, descendants
from tfmatrix.model.values import ValuePath, parts_of
from tfmatrix.shrink.candidate import SETTINGS, Candidate, holds_json, json_bytes
from tfmatrix.shrink.choices import Choice, Offer, Region, by_key, edits

_REQUIRED = {
    "dynamic": ("for_each", "content"),
    "output": ("value",),
    "module": ("source",),
    "import": ("to",),
    "moved": ("from", "to"),
    **dict.fromkeys(
        ("validation", "precondition", "postcondition", "assert"), ("condition", "error_message")
    ),
}
_FIXED_SETTINGS = ("dir", "run", "timeout", "schemas")


def files(base: Candidate, *, named: bool) -> Offer:
    """Drop the files that are not configuration: those that it names, or else those that it does not."""
    return Offer(
        [[Choice(("file", path), path) for path in other_files(base, named=named)]],
        lambda chosen: base.with_files({choice.change: None for choice in chosen}),
    )


def other_files(base: Candidate, *, named: bool) -> list[str]:
    read = {path for paths in base.modules.values() for path in paths} | {SETTINGS}
    text = b"\0".join(base.files[path] for path in read).decode(errors="replace")
    return [path for path in sorted(base.files.keys() - read) if (posixpath.basename(path) in text) == named]


def elements(region: Region) -> Iterator[Offer]:
    """Drop arguments, nested blocks and the elements of collections, a level at a time from the outside."""
    level: list[tuple[HclFile, Node, Hashable]] = [
        (f, node, tuple(f.header(node))) for f, node in region.nodes
    ]
    while level := [(file, *part) for file, node, key in level for part in _keyed_parts(file, node, key)]:
        together = by_key(
            (key, _name(file, node), file.removing(node))
            for file, node, key in level
            if not (_is_required(file, node) or region.holds_error(file, node))
        )
        yield edits(region.base, together)
        # The same argument before and after a change may have to go from both at once, or from one.
        apart = (Choice((c.key, e.path), [e], c.name) for c in together if c.change[1:] for e in c.change)
        yield edits(region.base, apart)


def _name(file: HclFile, node: Node) -> str:
    """What an engine would say is missing."""
    name = file.header(node)[-1]
    return file.enclosing(node)[-1][-1] if (node.type, name) == ("attribute", "default") else name


def _keyed_parts(file: HclFile, node: Node, key: Hashable) -> Iterator[tuple[Node, Hashable]]:
    seen: Counter[str] = Counter()
    for part in _parts(node):
        name = " ".join(file.header(part)) if part.type != "expression" else file.text(part)[:40]
        seen[name] += 1
        yield part, (key, name, seen[name])


def _parts(node: Node) -> Iterator[Node]:
    """The nearest nodes within this one that can be left out."""
    waiting = node.children[::-1]
    while waiting:
        child = waiting.pop()
        listed = child.type == "expression" and child.parent and child.parent.type == "tuple"
        if listed or child.type in ("attribute", "block", "object_elem", "template_directive", "for_cond"):
            yield child
        else:
            waiting += child.children[::-1]


def _is_required(file: HclFile, node: Node) -> bool:
    if node.type not in ("attribute", "block") or not (around := file.enclosing(node)):
        return False
    return file.header(node)[0] in _REQUIRED.get(around[-1][0], ())


def json_elements(base: Candidate) -> Iterator[Offer]:
    """The same for JSON: the steps and inputs, state, and configuration that could not become HCL."""
    documents = {}
    for path in filter(holds_json, sorted(base.files)):
        with suppress(ValueError, RecursionError):
            documents[path] = json.loads(base.files[path])

    def build(chosen: Sequence[Choice]) -> Candidate:
        gone = {choice.change for choice in chosen}
        paths = {place[0] for place in gone}
        return base.with_files({path: json_bytes(_without(documents[path], (path,), gone)) for path in paths})

    level: list[tuple[ValuePath, Any]] = [((path,), document) for path, document in documents.items()]
    while level := [((*place, key), item) for place, value in level for key, item in parts_of(value)]:
        level = [(p, item) for p, item in level if not (p[0] == SETTINGS and p[-1] in _FIXED_SETTINGS)]
        choices = [
            Choice(("json", place, str(item) if isinstance(place[-1], int) else ""), place, str(place[-1]))
            for place, item in level
        ]
        yield Offer([choices], build)


def _without(value: Any, place: ValuePath, gone: set[ValuePath]) -> Any:
    kept = {k: _without(item, (*place, k), gone) for k, item in parts_of(value) if (*place, k) not in gone}
    return kept if isinstance(value, dict) else list(kept.values()) if isinstance(value, list) else value


def lines(base: Candidate) -> Offer:
    """Drop lines where there is no syntax to go by: in heredocs, other files, and HCL that is broken."""
    spans = []
    for path, data in sorted(base.files.items()):
        is_text = not holds_json(path) and b"\0" not in data
        if is_text and (not is_hcl(path) or HclFile(path, data).root.has_error):
            spans.append((path, 0, len(data)))
    for file in base.hcl_files():
        for node in (node for node in descendants(file.root) if node.type == "heredoc_template"):
            first = file.source.find(b"\n", node.start_byte)
            last = file.source.rfind(b"\n", 0, node.end_byte)
            spans.append((file.path, first + 1, last + 1))
    choices = []
    for path, at, end in spans:
        for line in base.files[path][at:end].splitlines(keepends=True):
            choices.append(Choice(("line", path, line), [Edit(path, at, at := at + len(line))]))
    return edits(base, choices)
