"""Passes that put a value, or a module's body, where it is used."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from tfmatrix.hcl.edits import Edit, spliced
from tfmatrix.hcl.expressions import Reference, references_in
from tfmatrix.hcl.file_kinds import is_config, is_hcl
from tfmatrix.hcl.syntax import HclFile, Node, members, syntax_tree, unwrapped, value_of
from tfmatrix.model.tree import joined
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.choices import Offer, rewrites

_UP_TO_OUTPUT = re.compile(rb"(?:\[[^\]]*\])?\.([\w-]+)")
_SOURCE_ARGUMENT = re.compile(rb'\bsource"?\s*[=:]\s*"(\.\.?(?:/[^"]*)?)"')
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
    uses = []
    for file, reference in _uses(files, address):
        start = reference.span[0]
        end = start + len(address.encode())
        # Before 0.12 a reference stands in a string of its own, and only a string can take that one's place.
        is_alone = (file.source[max(start - 3, 0) : start], file.source[end : end + 2]) == (b'"${', b'}"')
        uses.append(
            Edit(file.path, start - 3, end + 2, text) if is_alone else Edit(file.path, start, end, text)
        )
    if not uses or (len(uses) > 1 and (len(text) > _MOST_COPIED or b"\n" in text)):
        return base
    return base.edited([home.removing(declaration), *uses])


def _uses(files: list[HclFile], address: str) -> list[tuple[HclFile, Reference]]:
    return [(file, one) for file in files for one in references_in(file.root) if one.address == address]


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
    uses = []
    for file, reference in _uses(parents, address):
        if match := _UP_TO_OUTPUT.match(file.source, reference.span[0] + len(address.encode())):
            uses.append((Edit(file.path, reference.span[0], match.end()), match[1].decode()))
    body = _Body(parents, given, {output for _, output in uses})
    text = b"\n".join(
        block for file in children for node in members(file.root) for block in body.moved(file, node)
    )
    renames = [one for one in references_in(syntax_tree(text)) if one.address in body.renamed]
    spans = ((one.span[0], one.span[0] + len(one.address.encode()), one.address) for one in renames)
    text = spliced(text, [Edit("", start, end, body.renamed[old].encode()) for start, end, old in spans])
    text = text.replace(b"path.module}", b"path.module}/" + posixpath.relpath(child, folder).encode())
    text = with_sources(text, lambda source: local_source(folder, joined(child, source)))
    changes = [home.replacing(call, b"\n".join([*body.arguments, text]))]
    changes += [
        use._replace(text=body.renamed.get(f"output.{output}", "null").encode()) for use, output in uses
    ]
    return base.edited(changes).with_files({file.path: None for file in children})


def with_sources(source: bytes, other: Callable[[str], bytes | None]) -> bytes:
    """A file with other paths in its local module calls, where `other` gives one."""
    found = ((match, other(match[1].decode(errors="replace"))) for match in _SOURCE_ARGUMENT.finditer(source))
    return spliced(source, [Edit("", *match.span(1), path) for match, path in found if path])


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
