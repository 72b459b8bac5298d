"""Where a configuration's values come from: back through locals, module calls and `each`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.hcl.blocks import Block, Value, read_json_values
from tfmatrix.hcl.expressions import Leaf, Reference, read_expression
from tfmatrix.hcl.modules import Module, Placed, config_names
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.tree import joined

_MARKS = frozenset({"sensitive", "ephemeral"})
_FILE_READERS = ("local_file", "local_sensitive_file")
_MOST_REMEMBERED = 256
_Arguments = Mapping[str, Placed]


@dataclass(frozen=True)
class Variable:
    """What is given for a variable of the root module; with `key`, only what stands under that key."""

    name: str
    key: str | None = None


@dataclass(frozen=True)
class Written:
    """A literal in one of the configuration's files."""

    file: str
    leaf: Leaf  # from the start of the file


@dataclass(frozen=True)
class Computed:
    """What a provider gives for a resource or a data source of this type."""

    type: str


Source = Variable | Written | Computed


@dataclass(frozen=True)
class _Place:
    """An expression, or with `key` the parts of its value that stand under that key."""

    folder: str
    file: str
    span: tuple[int, int]
    key: str | None
    items: Mapping[str, Value] = field(compare=False)
    block: _Arguments = field(compare=False)  # which gives `each` its meaning


class Flow:
    """Follows references backwards. A module that is called twice has the sources of both calls."""

    def __init__(self, config: Configuration) -> None:
        self._root = config.root
        self._config = config
        self._modules = modules_of(config)
        self._blocks: dict[tuple[str, ...], dict[str, Placed]] = defaultdict(dict)
        self._callers: dict[str, list[tuple[str, _Arguments]]] = defaultdict(list)
        for folder, module in self._modules.items():
            for file, block in module.blocks("variable", "output", "module", "resource", "data", "ephemeral"):
                placed = {name: Placed(file, value) for name, value in block.attributes.items()}
                self._blocks[folder, block.kind, *block.labels].update(placed)
            self._blocks[folder, "locals"].update(_locals(module))
        self._blocks = dict(self._blocks)
        for (folder, kind, *_), arguments in self._blocks.items():
            if kind == "module":
                self._callers[_called(folder, arguments)].append((folder, arguments))

    @cached_property
    def secrets(self) -> frozenset[Source]:
        """All that a marked variable, a called module's marked output or a `sensitive()` is made of."""
        starts: list[_Place | Source] = []
        for (folder, kind, *labels), arguments in self._blocks.items():
            if kind == "variable" and labels:
                named = folder == self._root and SECRET_NAME.search(labels[0]) and _takes_text(arguments)
                if named or _is_marked(arguments):
                    starts += self._variable(folder, labels[0], None)
            elif kind == "output" and folder != self._root and _is_marked(arguments):
                starts += _places(folder, arguments, "value")
            elif kind == "data" and labels[:1] == ["local_sensitive_file"]:
                starts += _places(folder, arguments, "filename")
            elif kind == "module" and "source" in arguments and not arguments["source"].value.is_literal:
                marked = _marked_anywhere(self._config)
                starts += (place for name in marked for place in _places(folder, arguments, name))
        for module in self._modules.values():
            for file, block in module.blocks("locals", "output", "module", "resource", "data", "provider"):
                starts += self._marked_by_call(module.folder, file, block)
        return self._sources(starts, deciding=False)

    @cached_property
    def marked_outputs(self) -> list[str]:
        return [
            key[2]
            for key, arguments in self._blocks.items()
            if key[:2] == (self._root, "output") and key[2:] and _is_marked(arguments)
        ]

    def of_output(self, name: str, *, deciding: bool) -> frozenset[Source]:
        """What an output of the root is made of; with `deciding`, what only chooses its value too."""
        arguments = self._blocks.get((self._root, "output", name), {})
        return self._sources(_places(self._root, arguments, "value"), deciding=deciding)

    def of_expression(self, source: bytes) -> frozenset[Source]:
        """What an expression in the root module depends on."""
        references = read_expression(source).depends_on
        starts = [found for r in references for found in self._referred(self._root, {}, r, None)]
        return self._sources(starts, deciding=True)

    def _sources(self, starts: Iterable[_Place | Source], *, deciding: bool) -> frozenset[Source]:
        waiting, seen = list(starts), set()
        while waiting:
            if (item := waiting.pop()) not in seen:
                seen.add(item)
                waiting += self._parts(item, deciding) if isinstance(item, _Place) else ()
        return frozenset(item for item in seen if not isinstance(item, _Place))

    def _parts(self, place: _Place, deciding: bool) -> Iterator[_Place | Source]:
        if place.key and place.items:
            for name, item in place.items.items():
                key = None if name == place.key else place.key
                yield replace(place, span=(item.start, item.end), items=item.items, key=key)
            return
        start, end = place.span
        source = self._modules[place.folder].files[place.file][start:end]
        expression = read_expression(source)
        if place.key and not expression.is_reference and source.startswith((b'"', b"<<")):
            return  # text has no keys
        for leaf in (leaf for leaf in expression.leaves if leaf.kind not in ("key", "word")):
            if not (place.key and leaf.end - leaf.start == len(source)):
                yield Written(place.file, Leaf(start + leaf.start, start + leaf.end, leaf.kind))
        for reference in expression.depends_on if deciding else expression.made_of:
            key = place.key if expression.is_reference else None
            yield from self._referred(place.folder, place.block, reference, key)

    def _referred(
        self, folder: str, block: _Arguments, reference: Reference, key: str | None
    ) -> Iterator[_Place | Source]:
        def narrowed(rest: list[str]) -> str | None:
            return key or (rest[-1] if rest else None)

        match reference:
            case ["var", name, *rest]:
                yield from self._variable(folder, name, narrowed(rest))
            case ["local", name, *rest]:
                yield from _places(folder, self._blocks[folder, "locals"], name, narrowed(rest))
            case ["each", _, *rest]:
                yield from _places(folder, block, "for_each", narrowed(rest))
            case ["module", name, *rest]:
                child = _called(folder, self._blocks.get((folder, "module", name), {}))
                outputs = {k[2]: b for k, b in self._blocks.items() if k[:2] == (child, "output") and k[2:]}
                for output in [name for name in rest[:2] if name in outputs] or outputs:
                    yield from _places(child, outputs[output], "value")
            case ["data" | "ephemeral" as kind, type_, name, *rest]:
                yield from self._attribute(folder, (kind, type_, name), rest)
            case [type_, name, *rest]:
                yield from self._attribute(folder, ("resource", type_, name), rest)

    def _variable(self, folder: str, name: str, key: str | None) -> Iterator[_Place | Source]:
        declared = self._blocks.get((folder, "variable", name), {})
        yield from _places(folder, declared, "default", key)
        yield from _places(folder, declared, "type")  # for the defaults of `optional`
        if folder == self._root:
            yield Variable(name, key)
        for caller, arguments in self._callers.get(folder, ()):
            yield from _places(caller, arguments, name, key)

    def _attribute(self, folder: str, address: tuple[str, ...], path: list[str]) -> Iterator[_Place | Source]:
        if (arguments := self._blocks.get((folder, *address))) is not None:
            # terraform_data hands its input on.
            names = {"input" if name == "output" else name for name in path[:2]} & arguments.keys()
            if address[0] == "data" and address[1] in _FILE_READERS:
                names = {"filename"}
            yield from (place for name in names for place in _places(folder, arguments, name))
            yield from () if names else [Computed(address[1])]

    def _marked_by_call(self, folder: str, file: str, block: Block) -> Iterator[_Place]:
        arguments = {name: Placed(file, value) for name, value in block.attributes.items()}
        for value in (value for value in _values(block) if "sensitive" in value.text):
            source = self._modules[folder].files[file][value.start : value.end]
            for start, end in read_expression(source).marked:
                yield _Place(folder, file, (value.start + start, value.start + end), None, {}, arguments)


_remembered: dict[str, Flow] = {}


def flow_of(config: Configuration) -> Flow:
    """The same for all cells of a configuration."""
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    return _remembered.get(config.digest) or _remembered.setdefault(config.digest, Flow(config))


def secrets_of(config: Configuration) -> frozenset[Source]:
    """`Flow.secrets`, at no cost for a configuration that marks nothing."""
    marks = config.words & {*_MARKS, "local_sensitive_file"}
    may_have = marks or any(map(SECRET_NAME.search, config.variables))
    return flow_of(config).secrets if may_have or config.has_unknown_modules else frozenset()


def modules_of(config: Configuration) -> dict[str, Module]:
    names: dict[str, list[str]] = {folder: [] for folder in config.modules}
    for path in config.tree:
        folder, name = posixpath.split(path)
        names.get(folder or ".", []).append(name)
    modules = {}
    for folder, own in names.items():
        read = dict.fromkeys(name for tofu in (False, True) for name in config_names(own, with_tofu=tofu))
        paths = (behind_links(config, joined(folder, name)) for name in read)
        modules[folder] = Module(folder, {path: config.tree[path].data for path in paths if path})
    return modules


def behind_links(config: Configuration, path: str) -> str | None:
    for _ in range(40):
        entry = config.tree.get(path)
        if entry is None or entry.kind != "link":
            return path if entry and entry.kind != "folder" else None
        path = joined(posixpath.dirname(path), entry.data.decode(errors="surrogateescape"))
    return None


def _marked_anywhere(config: Configuration) -> set[str]:
    """The marked variables of every module that a computed `source` could name."""
    entries = {**(config.rest.tree if config.rest else {}), **config.tree}
    files = {p: e.data for p, e in entries.items() if config_names([posixpath.basename(p)], with_tofu=True)}
    declared = (block for _, block in Module(".", files).blocks("variable") if block.labels)
    return {block.labels[0] for block in declared if _MARKS & block.attributes.keys()}


def _locals(module: Module) -> dict[str, Placed]:
    found = {
        n: Placed(file, v) for file, block in module.blocks("locals") for n, v in block.attributes.items()
    }
    for file in (file for file in module.files if file.endswith(".json")):
        if written := read_json_values(module.files[file]).get("locals"):
            blocks = written.items.values() if written.text.startswith("[") else [written]
            found |= {name: Placed(file, value) for block in blocks for name, value in block.items.items()}
    return found


def _called(folder: str, arguments: _Arguments) -> str:
    source = arguments["source"].value.text if "source" in arguments else "?"
    return joined(folder, source.replace("\\", "/"))


def _places(folder: str, block: _Arguments, name: str, key: str | None = None) -> list[_Place]:
    if name not in block:
        return []
    file, value = block[name].file, block[name].value
    return [_Place(folder, file, (value.start, value.end), key, value.items, block)]


def _values(block: Block) -> Iterator[Value]:
    yield from block.attributes.values()
    for nested in block.blocks:
        yield from _values(nested)


def _is_marked(arguments: _Arguments) -> bool:
    return any(arguments[mark].value.text != "false" for mark in _MARKS & arguments.keys())


def _takes_text(arguments: _Arguments) -> bool:
    """`create_password = true` is no password."""
    written = (arguments[name].value.text for name in ("type", "default") if name in arguments)
    return not any(re.fullmatch("bool|true|false", text) for text in written)
