"""What refers to what in a configuration, across its modules.

A `Site` is an expression. Following its references leads to other sites, and in the end to sources: the
root's variables, literals, files, and what providers compute.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from tfmatrix.hcl.blocks import Block, Value, without_escapes
from tfmatrix.hcl.constants import UNREAD, ModuleScope
from tfmatrix.hcl.expressions import Expression, FileCall, Leaf, Reference, Span, read_expression
from tfmatrix.hcl.modules import MODULE_SETTINGS, Module, Placed, provider_of
from tfmatrix.hcl.syntax import address_of, line_span
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import fits
from tfmatrix.model.tree import Tree, behind_links, folder_of, joined

REPEATS = ("count", "for_each")
ANY_TEXT = "\0"  # in the path of a `FileRead`, a part that only an engine could work out

_FILE_READERS = ("local_file", "local_sensitive_file")
_ADDRESS = re.compile(r"((?:module\.[\w-]+\.)*)((?:data\.|ephemeral\.)?[\w-]+\.[\w-]+)")
_INSTANCE = re.compile(r'\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\]')

Call = tuple[str, str]  # the folder and the address of a module block


@dataclass(frozen=True)
class Declared:
    """Something that a reference can name: a block at the top of a file, or one local."""

    folder: str
    address: str  # such as `var.name`, `local.tags`, `data.aws_ami.web` or `output.id`
    arguments: Mapping[str, Placed] = field(compare=False)  # with overrides applied; a local's is `value`
    blocks: tuple[tuple[str, Block], ...] = field(compare=False, default=())  # each after its file

    @property
    def kind(self) -> str:
        return self.blocks[0][1].kind if self.blocks else "local"

    @property
    def name(self) -> str:
        return self.address.rpartition(".")[2]

    @property
    def type(self) -> str:
        """Its first label, which for a resource is its type."""
        return "".join(self.blocks[0][1].labels[:1]) if self.blocks else ""


@dataclass(frozen=True)
class Site:
    """An expression, or with `key` only the parts of its value that stand under that key."""

    owner: Declared
    file: str
    span: Span
    key: str | None = None
    via: tuple[Call, ...] = ()  # the calls through which its module was entered, as far as they are known
    items: Mapping[str, Value] = field(compare=False, default_factory=dict)
    loops: tuple[Block, ...] = field(compare=False, default=())  # the `dynamic` blocks around it

    def part(self, span: Span) -> "Site":
        """An expression within this one, by its place from this one's start."""
        return replace(self, span=(self.span[0] + span[0], self.span[0] + span[1]), key=None, items={})

    @property
    def entries(self) -> dict[str, "Site"]:
        """The parts of an object or a list that is written out here, by key or index."""
        return {
            key: replace(self, span=(item.start, item.end), key=None, items=item.items)
            for key, item in self.items.items()
        }


@dataclass(frozen=True)
class RootVariable:
    """What is given for a variable of the root module; with `key`, only what stands under that key."""

    name: str
    key: str | None = None


@dataclass(frozen=True)
class Written:
    """A literal in one of the configuration's files."""

    file: str
    leaf: Leaf  # from the start of the file


@dataclass(frozen=True)
class FileRead:
    """The files that an expression reads: the one at `path`, which is from the tree's top or from ~/."""

    path: str  # it may hold ANY_TEXT
    but: frozenset[str] = frozenset()  # paths that it is taken not to be

    def may_be(self, path: str) -> bool:
        return path not in self.but and fits(self.path.replace("*", ANY_TEXT).replace(ANY_TEXT, "*"), path)


@dataclass(frozen=True)
class Listing:
    """The names of files, as `fileset` finds them."""


@dataclass(frozen=True)
class Computed:
    """What a provider gives for a resource or a data source."""

    declaration: Declared
    via: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Unseen:
    """What the graph cannot see into: broken syntax, or a module that is not here."""


@dataclass(frozen=True)
class Workspace:
    """The name of the selected workspace."""


Source = RootVariable | Written | FileRead | Listing | Computed | Unseen | Workspace
Vertex = Site | Source


class Graph:
    """The references of some modules. Those that no other calls take the root's variables, as in a test."""

    def __init__(self, modules: Iterable[Module], root: str, tree: Tree | None = None) -> None:
        """`tree` has the templates, and the links through which a module may be called."""
        self.root = root
        self._tree = tree or {}
        self.modules = {module.folder: module for module in modules}
        self.declarations: dict[tuple[str, str], Declared] = {}
        self._called: dict[Declared, str | None] = {}
        self._callers: dict[str | None, list[Declared]] = defaultdict(list)
        for module in self.modules.values():
            for declaration in _declarations(module):
                self.declarations[module.folder, declaration.address] = declaration
                if declaration.kind == "module":
                    folder = module.called_folder(declaration.arguments)
                    folder = behind_links(self._tree, folder) if folder else None
                    self._called[declaration] = called = folder if folder in self.modules else None
                    self._callers[called].append(declaration)

    def of_kind(self, *kinds: str) -> Iterator[Declared]:
        return (declaration for declaration in self.declarations.values() if declaration.kind in kinds)

    def in_root(self, *kinds: str) -> list[Declared]:
        return [declaration for declaration in self.of_kind(*kinds) if declaration.folder == self.root]

    def called_by(self, call: Declared) -> str | None:
        """The folder of a module block's module, if it is among the graph's."""
        return self._called.get(call)

    def callers(self, folder: str) -> list[Declared]:
        """The module blocks that call a folder. One whose source is computed may call any but the root."""
        return self._callers.get(folder) or ([] if folder == self.root else self._callers.get(None, []))

    def named_by(self, folder: str, reference: Reference) -> list[Declared]:
        """The declaration that a reference names, followed by those of a module's outputs that it reads."""
        named = self.declarations.get((folder, reference.address))
        if named is None:
            return []
        outputs = self._outputs.get(self.called_by(named) or "", {})
        # The first name may be an instance's key.
        read = [outputs[name] for name in reference.attributes[:2] if name in outputs]
        return [named, *(read or outputs.values())]

    def resource_at(self, address: str) -> tuple[Declared, tuple[Call, ...]] | None:
        """The block behind an address in a plan, and the calls that lead to it."""
        match = _ADDRESS.match(without_instance_keys(address))
        folder: str | None = self.root
        via: list[Call] = []
        for name in match[1].split(".")[1::2] if match else ():
            call = self.declarations.get((folder or "", f"module.{name}"))
            via.append((folder or "", f"module.{name}"))
            folder = self.called_by(call) if call else None
        found = self.declarations.get((folder or "", match[2])) if match else None
        return (found, tuple(via)) if found else None

    def sites(
        self, owner: Declared, names: Iterable[str], via: tuple[Call, ...] = (), key: str | None = None
    ) -> list[Site]:
        """The expressions of those of these arguments that a declaration has."""
        placed = [owner.arguments[name] for name in names if name in owner.arguments]
        return [Site(owner, p.file, (p.value.start, p.value.end), key, via, p.value.items) for p in placed]

    def arguments(self, owner: Declared, via: tuple[Call, ...] = ()) -> Iterator[tuple[str, Block, Site]]:
        """Every argument of a declaration, at any depth: its name, its block and its expression."""
        for site in [] if owner.blocks else self.sites(owner, ["value"], via):
            yield owner.name, Block("locals"), site
        for file, block in owner.blocks:
            yield from _arguments(owner, file, block, via, ())

    def output_sites(self, name: str) -> list[Site]:
        """The value of an output of the root, if there is one of that name."""
        output = self.declarations.get((self.root, f"output.{name}"))
        return self.sites(output, ["value"]) if output else []

    def references(self, folder: str) -> Iterator[Reference]:
        """Every reference in a module."""
        for declared in self.declarations.values():
            for site in self.all_sites(declared) if declared.folder == folder else ():
                yield from self.expression(site).references

    def all_sites(self, owner: Declared, via: tuple[Call, ...] = ()) -> list[Site]:
        return [site for _, _, site in self.arguments(owner, via)]

    @cached_property
    def file_reads(self) -> set[FileRead]:
        """Every read of a file, anywhere in these modules."""
        found: set[FileRead] = set()
        for declared in self.declarations.values():
            if declared.kind == "data" and declared.type in _FILE_READERS:
                found.update(map(self.file_read, self.sites(declared, ["filename"])))
            for site in self.all_sites(declared):
                for call in self.expression(site).file_calls if b"file" in self.source(site) else ():
                    found.update(
                        read for read in self._read_by(call, site, False) if isinstance(read, FileRead)
                    )
        return found

    def repeat_sites(self, owner: Declared, via: tuple[Call, ...] = ()) -> list[Site]:
        """What decides the keys of a declaration's instances, and of the module calls around it."""
        around = [(owner, via)]
        for inner, way in around:
            around += [call for call in self._calls_into(inner.folder, way) if call not in around]
        return [site for declaration, way in around for site in self.sites(declaration, REPEATS, way)]

    def provider_sites(self, owner: Declared) -> list[Site]:
        """The settings of the providers that may serve a resource. A call can hand a module any of them."""
        wanted = provider_of(owner.blocks[0][1])
        renames = any("providers" in call.arguments for call in self._called)
        blocks = (block for block in self.of_kind("provider") if renames or block.type == wanted)
        return [site for block in blocks for site in self.all_sites(block)]

    def import_sites(self, resource: Declared) -> list[Site]:
        """The IDs under which `import` blocks may bring in a resource."""
        found = []
        for block in self.of_kind("import"):
            target = block.arguments.get("to")
            if target and resource.address in target.value.text:
                found += self.sites(block, ["id", "identity"])
        return found

    def at_line(self, path: str, line: int) -> list[tuple[Declared, Block | None]]:
        """The declarations on a line, each with its innermost block there. A local has no block."""
        module = self.modules.get(folder_of(path))
        if module is None or path not in module.files:
            return []
        start, end = line_span(module.files[path], line)
        found: list[tuple[Declared, Block | None]] = []
        for declaration in self.declarations.values():
            around = []
            for file, top in declaration.blocks:
                for block in top.within() if file == path else ():
                    if block.span and block.span[0] <= end and start < block.span[1]:
                        around.append(block)
            local = None if declaration.blocks else declaration.arguments["value"]
            if around:
                found.append((declaration, around[-1]))
            elif local and local.file == path and local.value.key_start <= end and start < local.value.end:
                found.append((declaration, None))
        return found

    def arguments_at_line(self, path: str, line: int) -> list[tuple[str, Site]]:
        """The arguments whose names or expressions stand on a line."""
        found = []
        for declaration, _ in self.at_line(path, line):
            start, end = line_span(self.modules[declaration.folder].files[path], line)
            for name, _, site in self.arguments(declaration):
                if site.file == path and site.span[0] <= end and start < site.span[1]:
                    found.append((name, site))
        return found

    def source(self, site: Site) -> bytes:
        return self.modules[site.owner.folder].files[site.file][slice(*site.span)]

    def expression(self, site: Site) -> Expression:
        source = self.source(site)
        if not (site.file.endswith(".json") and b"\\" in source):
            return read_expression(source)
        # Without its escapes nothing is in its place any more, so the whole text counts as one literal.
        unescaped = read_expression(without_escapes(source))
        if site.items or not (unescaped.references or unescaped.file_calls):
            return read_expression(source)
        whole = (0, len(source))
        return Expression(
            [Leaf(*whole, "string")],
            unescaped.references,
            [replace(call, path=whole) for call in unescaped.file_calls],
            [whole] if unescaped.marked else [],
            is_whole=unescaped.is_whole,
        )

    def with_expression(self, source: bytes) -> tuple["Graph", Site]:
        """This graph with one more expression in its root, such as `console` is given."""
        file, root = joined(self.root, "(console).tf"), self.modules[self.root]
        start = b'locals {\n"(console)" = '
        wider = Module(root.folder, {**root.files, file: start + source + b"\n}"})
        graph = Graph({**self.modules, self.root: wider}.values(), self.root, self._tree)
        return graph, Site(Declared(self.root, "", {}), file, (len(start), len(start) + len(source)))

    def trace(
        self,
        starts: Iterable[Vertex],
        *,
        parts_only: bool = False,
        through: Callable[[Computed], Iterable[Vertex]] = lambda _computed: (),
        avoids: Callable[[Vertex], bool] = lambda _vertex: False,
    ) -> Iterator[tuple[Vertex, int]]:
        """All that the starts depend on, the nearest first, each with the number of references on the way.

        `parts_only` leaves out what only decides a value. `through` says what lies behind a provider's
        answer. What it `avoids` is not entered.
        """
        waiting = deque((start, 0) for start in starts)
        seen: set[Vertex] = set()
        while waiting:
            vertex, distance = waiting.popleft()
            if vertex in seen or avoids(vertex):
                continue
            seen.add(vertex)
            yield vertex, distance
            if isinstance(vertex, Computed):
                waiting += [(behind, distance + 1) for behind in through(vertex)]
            if not isinstance(vertex, Site):
                continue
            for following in self._following(vertex, parts_only):
                if isinstance(following, Site) and following.owner != vertex.owner:
                    waiting.append((following, distance + 1))
                else:
                    waiting.appendleft((following, distance))

    def file_read(self, site: Site) -> FileRead:
        """The files that an expression may name as a path."""
        path = self.constant(site, gap=ANY_TEXT)
        path = path if isinstance(path, str) else ANY_TEXT
        if path.startswith("~/"):
            return FileRead(path)
        if ANY_TEXT in path:  # the part that is not known may lead anywhere
            return FileRead(ANY_TEXT + path.rpartition(ANY_TEXT)[2].rpartition("../")[2])
        return FileRead(joined(path[1:] or ".") if path.startswith("/") else joined(self.root, path))

    def constant(self, site: Site, gap: str | None = None) -> Any:
        """An expression's value, where no variable decides it.

        A folder's path starts at the tree's top, as /.
        """
        folders = {"path.module": site.owner.folder, "path.root": self.root, "path.cwd": self.root}

        def look_up(reference: Reference) -> Any:
            return f"/{folders[reference.address]}" if reference.address in folders else UNREAD

        return ModuleScope(self.modules[site.owner.folder], look_up, gap).value(self.source(site))

    def _following(self, site: Site, parts_only: bool) -> Iterator[Vertex]:
        """What an expression holds and refers to directly."""
        if site.items and (site.key or site.file.endswith(".json")) and _has_plain_keys(site.items):
            for name, item in site.items.items():
                key = None if name == site.key else site.key
                yield replace(site, span=(item.start, item.end), items=item.items, key=key)
            return
        expression, (start, end) = self.expression(site), site.span
        only = expression.only_reference
        if site.key and not only and self.source(site).startswith((b'"', b"<<")) and parts_only:
            return  # text has no keys
        if not expression.is_whole:
            yield Unseen()
        for leaf in expression.leaves:
            has_no_keys = site.key and leaf.end - leaf.start == end - start
            if leaf.kind not in ("key", "word") and not has_no_keys:
                yield Written(site.file, leaf.moved(start))
        for call in expression.file_calls:
            if call.is_part or not parts_only:
                yield from self._read_by(call, site, parts_only)
        for reference in expression.references:
            if reference.is_part or not parts_only:
                key = site.key if reference is only else None
                yield from self._referred(site, reference, key, parts_only)

    def _read_by(self, call: FileCall, site: Site, parts_only: bool) -> Iterator[Vertex]:
        argument = site.part(call.path)
        if call.function == "templatestring":
            yield argument
        elif call.function not in ("fileset", "fileexists"):  # those tell only names
            yield self.file_read(argument)
        elif call.function == "fileset" and not parts_only:
            yield Listing()
        if call.function.startswith("template") and not parts_only:
            template = self._tree.get(self.file_read(argument).path)
            if template is None or b"file" in template.data or template.kind == "link":
                yield FileRead(ANY_TEXT)  # a template may read files itself

    def _referred(
        self, site: Site, reference: Reference, key: str | None, parts_only: bool
    ) -> Iterator[Vertex]:
        first, owner, via = reference.names[0], site.owner, site.via
        # Of `var.a.b.c`, only what stands under `c` counts.
        key = key or (reference.attributes[-1] if reference.attributes else None)
        loop = next((block for block in reversed(site.loops) if _iterator(block) == first), None)
        named = self.named_by(owner.folder, reference)
        if loop and "for_each" in loop.attributes:
            value, outer = loop.attributes["for_each"], site.loops[: site.loops.index(loop)]
            yield Site(owner, site.file, (value.start, value.end), key, via, value.items, outer)
        elif first in ("each", "count"):
            yield from self.sites(owner, REPEATS, via, key)
        elif first == "self":
            yield Computed(owner, via)
        elif reference.address == "terraform.workspace":
            yield Workspace()
        elif first == "var":
            yield from self.variable(owner.folder, reference.names[-1 - len(reference.attributes)], via, key)
        elif first == "local" and named:
            yield self._part_of_local(named[0], reference, via, key)
        elif first == "module" and named:
            yield from self._module_outputs(named[0], named[1:], via, parts_only)
        elif named:
            yield from self._attribute(named[0], reference, via, parts_only)
        elif not self.modules[owner.folder].is_whole:
            yield Unseen()

    def _part_of_local(
        self, local: Declared, reference: Reference, via: tuple[Call, ...], key: str | None
    ) -> Site:
        """A local's value, or only the entry that a reference picks, where the local is a written object."""
        [site] = self.sites(local, ["value"], via, key)
        first, *inner = reference.attributes or ("",)
        if not (reference.is_direct and first in site.items and _has_plain_keys(site.items)):
            return site
        return replace(site.entries[first], key=None if key == first and not inner else key)

    def variable(
        self, folder: str, name: str, via: tuple[Call, ...] = (), key: str | None = None
    ) -> Iterator[Vertex]:
        """Where a variable's value may come from."""
        if declared := self.declarations.get((folder, f"var.{name}")):
            yield from self.sites(declared, ["default"], via, key)
            yield from self.sites(declared, ["type"], via)  # for the defaults of `optional`
        if not via and (folder == self.root or folder not in self._callers):
            yield RootVariable(name, key)
        for call, outer in self._calls_into(folder, via):
            yield from self.sites(call, [name], outer, key)

    def _calls_into(self, folder: str, via: tuple[Call, ...]) -> list[tuple[Declared, tuple[Call, ...]]]:
        """The calls that may have led into a module, each with the way to its own."""
        if via:
            return [(self.declarations[via[-1]], via[:-1])]
        return [(call, ()) for call in self.callers(folder)]

    def _module_outputs(
        self, call: Declared, outputs: list[Declared], via: tuple[Call, ...], parts_only: bool
    ) -> Iterator[Vertex]:
        step = (call.folder, call.address)
        if not parts_only:
            yield from self.sites(call, REPEATS, via)
        if self.called_by(call) is None or step in via:
            yield from self.sites(call, call.arguments.keys() - MODULE_SETTINGS, via)
            yield from [] if parts_only else [Unseen()]
            return
        for output in outputs:
            yield from self.sites(output, ["value"], (*via, step))

    def _attribute(
        self, resource: Declared, reference: Reference, via: tuple[Call, ...], parts_only: bool
    ) -> Iterator[Vertex]:
        # terraform_data hands its input on.
        names = {"input" if name == "output" else name for name in reference.attributes[:2]}
        written = self.sites(resource, sorted(names), via)
        if resource.kind == "data" and resource.type in _FILE_READERS and "filename" not in names:
            yield from map(self.file_read, self.sites(resource, ["filename"], via))
        yield from written
        if not parts_only:
            yield from self.sites(resource, REPEATS, via)
        if not (written and parts_only):  # a provider or a state may change what is written
            yield Computed(resource, via)

    @cached_property
    def _outputs(self) -> dict[str, dict[str, Declared]]:
        outputs: dict[str, dict[str, Declared]] = defaultdict(dict)
        for output in self.of_kind("output"):
            outputs[output.folder][output.name] = output
        return dict(outputs)


def without_instance_keys(address: str) -> str:
    return _INSTANCE.sub("", address)


def graph_of(config: Configuration) -> Graph:
    """The graph of a configuration, with the files of both engines."""
    return _graph_of(_ByDigest(config.digest, config))


@dataclass(frozen=True)
class _ByDigest:
    digest: str
    config: Configuration = field(compare=False)


@lru_cache(maxsize=64)
def _graph_of(key: _ByDigest) -> Graph:
    config = key.config
    return Graph((Module.in_tree(config.tree, folder) for folder in config.modules), config.root, config.tree)


def _declarations(module: Module) -> Iterator[Declared]:
    blocks: dict[str, list[tuple[str, Block]]] = defaultdict(list)
    for number, (file, block) in enumerate(module.blocks()):
        if block.kind != "locals":
            is_named = block.labels and block.kind != "provider"
            address = address_of(block.kind, block.labels) if is_named else f"{block.kind} {number}"
            blocks[address].append((file, block))
        for nested in block.blocks if block.kind == "check" else ():
            if nested.kind == "data":
                blocks[address_of(nested.kind, nested.labels)].append((file, nested))
    for address, own in blocks.items():
        arguments = {name: Placed(file, v) for file, block in own for name, v in block.attributes.items()}
        yield Declared(module.folder, address, arguments, tuple(own))
    for name, placed in module.locals.items():
        yield Declared(module.folder, f"local.{name}", {"value": placed})


def _arguments(
    owner: Declared, file: str, block: Block, via: tuple[Call, ...], loops: tuple[Block, ...]
) -> Iterator[tuple[str, Block, Site]]:
    for name, value in block.attributes.items():
        yield name, block, Site(owner, file, (value.start, value.end), None, via, value.items, loops)
    for nested in block.blocks:
        yield from _arguments(owner, file, nested, via, (*loops, block) if block.kind == "dynamic" else loops)


def _iterator(loop: Block) -> str:
    named = loop.attributes.get("iterator")
    return named.text if named else "".join(loop.labels)


def _has_plain_keys(items: Mapping[str, Value]) -> bool:
    return not any(name.startswith("(") or "${" in name for name in items)
