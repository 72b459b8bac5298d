"""Passes that put a value, or a module's body, where it is used."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from tfmatrix.hcl.syntax import REFERENCE, HclFile, members, unwrapped, value_of
from tfmatrix.model.tree import joined
from tfmatrix.shrink.candidate import LOCAL_SOURCE, Candidate, Edit, is_config, is_hcl
from tfmatrix.shrink.choices import Offer, rewrites

_MOST_COPIED = 200  # bytes, where a value is used more than once


def module_files(candidate: Candidate, folder: str) -> list[HclFile]:
    paths = candidate.modules.get(folder, ())
    return [HclFile(path, candidate.files[path]) for path in paths if is_config(path) and is_hcl(path)]


def with_default(file: HclFile, variable: Node, value: bytes) -> bytes:
    """A variable's block with another default."""
    others = [file.bytes_of(node) for node in members(variable) if file.header(node) != ["default"]]
    name = file.header(variable)[-1].encode()
    return b"\n".join([b'variable "%s" {' % name, *others, b"default = " + value, b"}"])


def values(base: Candidate) -> Offer:
    """Inline locals, and the defaults of variables."""
    names = [
        (folder, address)
        for folder in base.modules
        for file in module_files(base, folder)
        for address, _, _ in _declared_values(file)
    ]
    return rewrites(base, {("inline", *name): partial(_value_inlined, *name) for name in names})


def _declared_values(file: HclFile) -> Iterator[tuple[str, Node, Node]]:
    """Each address, with what declares it and its value."""
    for block in file.blocks("locals"):
        own = file.arguments(block)
        yield from (
            (f"local.{n}", node if len(own) > 1 else block, value_of(node)) for n, node in own.items()
        )
    for block in file.blocks("variable"):
        if default := file.arguments(block).get("default"):
            yield file.address(block), block, value_of(default)


def _value_inlined(folder: str, address: str, base: Candidate) -> Candidate:
    files = module_files(base, folder)
    found = [(f, node, value) for f in files for own, node, value in _declared_values(f) if own == address]
    if not found:
        return base
    home, declaration, value = found[-1]
    text, inner = home.bytes_of(value), unwrapped(value)
    if inner.type == "heredoc_template":
        text = b"(%s\n)" % text
    elif inner.type in ("conditional", "operation"):
        text = b"(%s)" % text
    name = re.escape(address.encode())
    # Before 0.12 a reference stands in a string of its own, and only a string can take that one's place.
    use = re.compile(rb'"\$\{%s\}"|(?<![\w.-])%s(?![\w-])' % (name, name))
    uses = [Edit(f.path, *match.span(), text) for f in files for match in use.finditer(f.source)]
    if not uses or (len(uses) > 1 and (len(text) > _MOST_COPIED or b"\n" in text)):
        return base
    return base.edited([home.removing(declaration), *uses])


def modules(base: Candidate) -> Offer:
    """Inline each module that is called once."""
    calls = [
        (folder, file.address(block), joined(folder, file.literal(block, "source")))
        for folder in base.modules
        for file in module_files(base, folder)
        for block in file.blocks("module")
    ]
    called = [child for *_, child in calls]
    once = [call for call in reversed(calls) if called.count(call[2]) == 1 and call[2] not in base.roots]
    return rewrites(base, {("module", *call): partial(_module_inlined, *call) for call in once})


def _module_inlined(folder: str, address: str, child: str, base: Candidate) -> Candidate:
    parents, children = module_files(base, folder), module_files(base, child)
    calls = [
        (file, block) for file in parents for block in file.blocks("module") if file.address(block) == address
    ]
    if len(calls) != 1 or not children or len(children) != len(base.modules[child]):
        return base
    [(home, call)] = calls
    given = {name: home.bytes_of(value_of(node)) for name, node in home.arguments(call).items()}
    use = re.compile(rb"(?<![\w.-])%s(?:\[[^\]]*\])?\.([\w-]+)" % re.escape(address.encode()))
    uses = [(file.path, match) for file in parents for match in use.finditer(file.source)]
    body = _Body(parents, given, {match[1].decode() for _, match in uses})
    text = b"\n".join(
        block for file in children for node in members(file.root) for block in body.moved(file, node)
    )
    text = REFERENCE.sub(
        lambda match: body.renamed.get(match[0], match[0]), text.decode(errors="replace")
    ).encode()
    text = text.replace(b"path.module}", b"path.module}/" + posixpath.relpath(child, folder).encode())
    text = LOCAL_SOURCE.sub(lambda m: m[1] + local_source(folder, joined(child, m[2].decode())), text)
    changes = [home.replacing(call, b"\n".join([*body.arguments, text]))]
    for path, match in uses:
        changes.append(
            Edit(path, *match.span(), body.renamed.get(f"output.{match[1].decode()}", "null").encode())
        )
    return base.edited(changes).with_files({file.path: None for file in children})


def local_source(caller: str, folder: str) -> bytes:
    path = posixpath.relpath(f"/{folder}", f"/{caller}")
    return (path if path.startswith("../") else f"./{path}").encode()


class _Body:
    """Rewrites a module's blocks to stand in its caller, under names that are free there."""

    def __init__(self, parents: list[HclFile], given: dict[str, bytes], used_outputs: set[str]) -> None:
        self.renamed: dict[str, str] = {}
        self.arguments: list[bytes] = []  # their references are the caller's, and so are not renamed
        self._given = given
        self._used_outputs = used_outputs
        self._taken = {file.address(node) for file in parents for node in members(file.root)}
        self._taken |= {address for file in parents for address, _, _ in _declared_values(file)}

    def moved(self, file: HclFile, block: Node) -> Iterator[bytes]:
        kind, *labels = file.header(block)
        address, text = file.address(block), file.bytes_of(block)
        value = self._given.get(labels[0]) if kind == "variable" and labels else None
        if kind == "locals":
            for name, node in file.arguments(block).items():
                yield self._local(f"local.{name}", file.bytes_of(value_of(node)))
        elif kind == "output" and labels[0] in self._used_outputs and "value" in file.arguments(block):
            yield self._local(address, file.bytes_of(value_of(file.arguments(block)["value"])))
        elif value and re.search(rb"[a-z]\(|[a-z]\.[a-z]", re.sub(rb'"[^"$]*"', b"", value)):
            self.arguments.append(self._local(address, value))  # a default must be a constant
        elif labels and kind != "provider":
            text = with_default(file, block, value) if value else text
            name = self._free(address, address).rpartition(".")[2]
            yield re.sub(
                rb'"?%s"?(?=\s*\{)' % re.escape(labels[-1].encode()), b'"%s"' % name.encode(), text, count=1
            )
        else:
            yield text

    def _local(self, address: str, value: bytes) -> bytes:
        name = self._free(address, f"local.{address.partition('.')[2]}").partition(".")[2]
        return b"locals {\n%s = %s\n}" % (name.encode(), value)

    def _free(self, old: str, new: str) -> str:
        while new in self._taken:
            new += "_2"
        self._taken.add(new)
        self.renamed[old] = new
        return new
