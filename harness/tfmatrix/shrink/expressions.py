"""Passes that make expressions and blocks simpler."""

import re
from collections.abc import Iterator

from tfmatrix.hcl.expressions import references_in
from tfmatrix.hcl.file_kinds import is_config
from tfmatrix.hcl.syntax import HclFile, Node, ancestors, descendants, members, unwrapped, value_of
from tfmatrix.model.tree import folder_of
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.choices import Choice, Offer, Region, by_key, edits, one_by_one

_CONSTANTS = (b'"a"', b"null", b"[]", b"{}", b"true", b"false", b"1")
_BY_ARGUMENT = {
    "for_each": (b"[]", b"{}", b"[1]", b"{ a = 1 }"),
    "count": (b"1",),
    "condition": (b"true", b"false"),
}
_BY_PLACE = {
    "template_interpolation": _CONSTANTS[:1],
    "for_cond": (b"true",),
    "for_intro": (b"[1]", b"[]", b"{}"),
    "new_index": (b"0", b'"a"'),
}
_NO_VALUES = ("source", "version", "depends_on", "provider", "providers", "to", "from", "ignore_changes")
_LITERALS = ("string_lit", "numeric_lit", "bool_lit", "null_lit")
_PLAIN_BLOCKS = ("output", "locals", "variable", "terraform")


def references(region: Region) -> Offer:
    """Put a constant in place of each argument that refers to something, which frees what it refers to."""
    found = []
    for file, node in region.descendants("attribute"):
        value = value_of(node)
        if _holds_value(file, value) and _refers(value) and not region.holds_error(file, node):
            for guess in _guesses(file, value)[:1]:
                found.append((("cut", file.text(node)), file.header(node)[0], file.replacing(value, guess)))
    return edits(region.base, by_key(found))


def simpler(region: Region, *, only_referring: bool) -> Offer:
    """Put one of its own parts, or a constant, in place of an expression. The largest come first."""
    found = []
    for file, node in region.descendants("expression"):
        refers, old = _refers(node), file.bytes_of(node)
        if _holds_value(file, node) and (refers or not only_referring):
            others = list(_operands(file, node))
            # Constants cost many tries. They gain little on one line that refers to nothing, and a call
            # that is an argument itself can give way to its own arguments first.
            is_nested_call = node.parent and node.parent.type == "function_arguments" and b"(" in old
            if (b"\n" in old or (refers and not is_nested_call)) and not _is_the_point(region, file, node):
                others += _guesses(file, node)
            key = str(file.enclosing(node)[-1:]), old
            found += [((*key, new), "", file.replacing(node, new)) for new in others]
    return one_by_one(region.base, sorted(by_key(found), key=lambda c: c.change[0].start - c.change[0].end))


def _is_the_point(region: Region, file: HclFile, node: Node) -> bool:
    """Whether it is the value of an output, or of the argument that fails. If it could go, so could those."""
    if not (node.parent and node.parent.type == "attribute"):
        return False
    is_output = file.header(node.parent) == ["value"] and folder_of(file.path) in region.base.roots
    return is_output or region.holds_error(file, node.parent)


def _holds_value(file: HclFile, node: Node) -> bool:
    """Whether an expression is a value: not a key, an address, or a type of one word."""
    argument = next((parent for parent in ancestors(node) if parent.type == "attribute"), None)
    if not argument or (node.parent and node.parent.child_by_field_name("key") == node):
        return False
    around = file.enclosing(node)[:1]
    in_resource = (
        around and around[0][0] in ("resource", "data") and file.header(argument)[0] in ("source", "version")
    )
    return bool(in_resource) or (file.header(argument)[0] not in _NO_VALUES and around != [["terraform"]])


def _refers(node: Node) -> bool:
    return any(reference.names[0] != "path" and reference.names[1:] for reference in references_in(node))


def _guesses(file: HclFile, node: Node) -> tuple[bytes, ...]:
    """Constants that may do in its place, the likeliest first."""
    assert node.parent
    if node.parent.type == "attribute":
        name = file.header(node.parent)[0]
        if name == "type" and file.enclosing(node)[-1:][0][0] == "variable":
            return ()
        if name in _BY_ARGUMENT:
            return _BY_ARGUMENT[name]
    if node.parent.type == "conditional" and node == node.parent.children[0]:
        return b"true", b"false"
    if file.bytes_of(node).startswith((b'"', b"<<")) and not file.bytes_of(node).startswith(b'"${'):
        return _CONSTANTS[:1]
    if empty := {"object": b"{}", "tuple": b"[]"}.get(unwrapped(node).type):
        return (empty,)
    return _BY_PLACE.get(node.parent.type, _CONSTANTS)


def _operands(file: HclFile, node: Node) -> Iterator[bytes]:
    """The expressions directly within this one, and itself without its last `.name` or `[index]`."""
    inner = unwrapped(node)
    if inner.type in ("tuple", "object") and inner.named_child_count > 3:
        return  # beside its brackets it has several elements, and another pass drops those
    waiting, found = inner.children[::-1], []
    while waiting:
        child = waiting.pop()
        if child.type == "binary_operation":
            sign = next(part for part in child.children if not part.is_named)
            sides = (
                file.source[child.start_byte : sign.start_byte],
                file.source[sign.end_byte : child.end_byte],
            )
            found += [side.strip() for side in sides]
        elif child.type == "expression":
            is_key = child.parent and child.parent.child_by_field_name("key") == child
            found += [] if is_key else [file.bytes_of(child)]
        elif child.type not in ("index", "splat"):
            waiting += child.children[::-1]
    if inner.type == "expression" and inner.children[-1].type in ("get_attr", "index", "splat"):
        shorter = file.source[node.start_byte : inner.children[-1].start_byte]
        found += [shorter] if b"." in shorter or b"(" in shorter else []
    yield from dict.fromkeys(sorted(found, key=len))


def static_blocks(base: Candidate) -> Offer:
    """Write a `dynamic` block as a plain one, where its content does not use the iterator."""
    choices = []
    for file in base.hcl_files():
        for node in descendants(file.root):
            if node.type == "block" and (header := file.header(node))[0] == "dynamic" and header[1:]:
                iterator = (file.literal(node, "iterator") or header[1]).encode()
                for content in (part for part in members(node) if file.header(part) == ["content"]):
                    if not re.search(rb"\b%s\.(key|value)" % re.escape(iterator), file.inside(content)):
                        plain = b"%s {\n%s\n}" % (header[1].encode(), file.inside(content))
                        choices.append(Choice(("static", file.text(node)), [file.replacing(node, plain)]))
    return edits(base, choices)


def as_outputs(base: Candidate) -> Offer:
    """Move an argument's expression into an output, in place of its block. It may need no provider then."""
    choices = []
    for file in (file for file in base.hcl_files() if is_config(file.path)):
        for block in (node for node in members(file.root) if file.header(node)[0] not in _PLAIN_BLOCKS):
            for node in (node for node in descendants(block) if node.type == "attribute"):
                value = value_of(node)
                if _holds_value(file, value) and unwrapped(value).type not in _LITERALS:
                    text = b'output "a%d_2" {\nvalue = %s\n}' % (block.start_byte, file.bytes_of(value))
                    edit = file.replacing(block, text)
                    choices.append(Choice(("output", file.address(block), file.text(value)), [edit]))
    return one_by_one(base, choices)
