"""The passes that drop whole declarations, along the references between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.expressions import Reference, read_expression, references_in, references_in_json
from tfmatrix.hcl.file_kinds import is_config, is_hcl, is_variable_file
from tfmatrix.hcl.graph import Graph
from tfmatrix.hcl.modules import MODULE_SETTINGS, Module
from tfmatrix.hcl.syntax import HclFile, Node, descendants, members, value_of
from tfmatrix.model.tree import joined
from tfmatrix.shrink.candidate import SETTINGS, Candidate
from tfmatrix.shrink.choices import Choice, Offer
from tfmatrix.shrink.goal import Clue

_ADDRESS = re.compile(r"(?<![\w.-])(?:(?:data|ephemeral|action)\.)?[^\W\d][\w-]*\.[^\W\d][\w-]*")
_EMPTY = re.compile(rb"(?m)^[ \t]*(?:locals|required_providers|terraform)\s*\{\s*\}[ \t]*\r?\n?")


@dataclass(eq=False)
class _Unit:
    """Something that is declared: a block, a local, a module's argument, a variable's value."""

    folder: str
    address: str
    removal: Edit
    text: str = ""
    references: Sequence[Reference] = ()
    calls: str | None = None  # a module's folder
    uses: set["_Unit"] = field(default_factory=set)  # it is invalid without these
    wants: set["_Unit"] = field(default_factory=set)  # it may behave otherwise without these


class Cuts:
    """A candidate's declarations, and what each needs.

    The engine judges every cut, so a wrong guess costs a try.
    """

    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._graph = Graph(
            (Module.in_tree(candidate.tree, folder) for folder in candidate.modules), candidate.roots[0]
        )
        self._units = [
            unit
            for folder, paths in candidate.modules.items()
            for path in paths
            for unit in _units(folder, HclFile(path, candidate.files[path]))
        ]
        self._named: dict[tuple[str, str], list[_Unit]] = defaultdict(list)
        self._callers: dict[str | None, list[_Unit]] = defaultdict(list)
        for unit in self._units:
            self._named[unit.folder, unit.address].append(unit)
            self._callers[unit.calls].append(unit)
        for unit in self._units:
            self._link(unit)

    def slice(self, clue: Clue, key: str) -> Offer:
        """Drop all that the place of the bug does not need."""
        seeds = self._seeds(clue)
        choice = Choice((key, frozenset(unit.address for unit in seeds)), None)
        return Offer([[choice]] if seeds else [], lambda _: self._keeping(seeds | self._named_by_steps()))

    def unused(self, clue: Clue) -> Offer:
        """Drop what nothing refers to, with all that only it needs."""
        ends = self._ends()
        # What lies on a circle, or is only wanted by what it uses, would go with any choice.
        always = set(self._units) - _reached(ends, lambda unit: unit.uses | unit.wants)
        seeds = self._seeds(clue) | self._named_by_steps()

        def build(chosen: Sequence[Choice]) -> Candidate:
            return self._keeping(
                {*ends, *always, *seeds} - {unit for choice in chosen for unit in choice.change}
            )

        return Offer([self._choices("unused", (unit for unit in ends if unit not in seeds))], build)

    def with_users(self, clue: Clue) -> Offer:
        """Drop a declaration, with all that refers to it."""
        users = defaultdict(set)
        for unit in self._units:
            for other in unit.uses:
                users[other].add(unit)
        needed = _reached(self._placed(clue), lambda unit: unit.uses)

        def build(chosen: Sequence[Choice]) -> Candidate:
            return self._without(_reached((u for choice in chosen for u in choice.change), users.__getitem__))

        return Offer([self._choices("users", (unit for unit in self._units if unit not in needed))], build)

    def focus(self, clue: Clue) -> list[Edit]:
        """Where the bug is; if that is not known, all that nothing refers to."""
        return [unit.removal for unit in self._seeds(clue) or self._ends()]

    def _ends(self) -> list[_Unit]:
        referred = {other for unit in self._units for other in unit.uses | unit.wants}
        return [unit for unit in self._units if unit not in referred]

    def _choices(self, kind: str, units: Iterable[_Unit]) -> list[Choice]:
        """A choice for each address.

        A resource goes from the configurations before and after a change at once.
        """
        grouped: dict[tuple[str, str], list[_Unit]] = defaultdict(list)
        for unit in units:
            grouped["" if unit.folder in self._candidate.roots else unit.folder, unit.address].append(unit)
        return [Choice((kind, *key), own, key[1].rpartition(".")[2]) for key, own in grouped.items()]

    def _placed(self, clue: Clue) -> set[_Unit]:
        """The innermost declaration at the error's line."""
        start, end = clue.span(self._candidate)
        around = [u for u in self._units if u.removal.path == clue.path and u.removal.start < end]
        return set([unit for unit in around if unit.removal.end > start][-1:])

    def _seeds(self, clue: Clue) -> set[_Unit]:
        placed = self._placed(clue)
        addresses = {
            *_addresses(clue.text),
            *(u.address for u in placed if u.folder in self._candidate.roots),
        }
        anywhere = {address for address in addresses if not address.startswith(("var.", "local.", "output."))}
        return placed | {
            unit
            for unit in self._units
            if unit.address in (addresses if unit.folder in self._candidate.roots else anywhere)
        }

    def _named_by_steps(self) -> set[_Unit]:
        text = self._candidate.files[SETTINGS].decode()
        named = {*_addresses(text), *(f"var.{name}" for name in re.findall(r'"([\w-]+)=', text))}
        return {unit for unit in self._units if unit.address in named}

    def _link(self, unit: _Unit) -> None:
        def named(folder: str | None, *addresses: str) -> list[_Unit]:
            return [found for address in addresses for found in self._named.get((folder or "", address), ())]

        folder, (kind, _, name) = unit.folder, unit.address.partition(".")
        for reference in unit.references:
            unit.uses.update(named(folder, reference.address))
            for output in self._graph.named_by(folder, reference)[1:]:
                unit.uses.update(named(output.folder, output.address))
        unit.wants.update(self._callers.get(folder, ()), named(folder, unit.address))
        if kind == "var":
            unit.wants.update(named(folder, f"value.{name}"))
            for call in self._callers.get(folder, ()):
                unit.wants.update(named(call.folder, f"argument.{call.address}.{name}"))
        elif kind == "value":
            unit.uses.update(named(folder, f"var.{name}"))
        elif kind == "argument":
            address, _, variable = name.rpartition(".")
            for call in named(folder, address):
                unit.uses.update([call, *named(call.calls, f"var.{variable}")])
        elif kind == "provider":
            unit.wants.update(named(folder, "terraform"))
        providers = {
            *re.findall(r"(?:^|^data\.|^ephemeral\.)([a-z0-9]+)_", unit.address),
            *re.findall(r"(?:provider\s*=\s*\"?|provider::)([\w-]+)", unit.text),
        }
        for module in self._candidate.modules if providers else ():
            unit.wants.update(named(module, *(f"provider.{provider}" for provider in providers)))
        unit.uses.discard(unit)
        unit.wants.discard(unit)

    def _keeping(self, units: Iterable[_Unit]) -> Candidate:
        return self._without(set(self._units) - _reached(units, lambda unit: unit.uses | unit.wants))

    def _without(self, units: Collection[_Unit]) -> Candidate:
        removals = sorted((unit.removal for unit in units), key=lambda edit: edit.start - edit.end)
        cut = self._candidate.edited(removals)
        tidied = {edit.path: _EMPTY.sub(b"", _EMPTY.sub(b"", cut.files[edit.path])) for edit in removals}
        # An empty file is valid HCL, but not valid JSON.
        cut = cut.with_files({p: data if is_hcl(p) or data else b"{}\n" for p, data in tidied.items()})
        gone = []
        for folder, paths in self._candidate.modules.items():
            empty = [path for path in paths if not cut.files[path].strip()]
            is_left = any(is_config(path) and path not in empty for path in paths)
            gone += paths if folder not in cut.modules else empty if is_left else []
        return cut.with_files(dict.fromkeys(gone))


def _addresses(text: str) -> Iterator[str]:
    """The addresses that a message or a step names, those of resources within modules too."""
    yield from _ADDRESS.findall(text)
    yield from _ADDRESS.findall(re.sub(r"module\.[\w-]+(\[[^\]]*\])?\.", " ", text))


def _reached(units: Iterable[_Unit], next_of: Callable[[_Unit], set[_Unit]]) -> set[_Unit]:
    reached = set(units)
    waiting = list(reached)
    for unit in waiting:
        waiting += (fresh := next_of(unit) - reached)
        reached |= fresh
    return reached


def _references(file: HclFile, nodes: Sequence[Node]) -> list[Reference]:
    """The references in some nodes. Before 0.12, `depends_on` has its own in quotes."""
    found = [reference for node in nodes for reference in references_in(node)]
    for part in (
        part for node in nodes if b"depends_on" in file.bytes_of(node) for part in descendants(node)
    ):
        if part.type == "attribute" and file.header(part) == ["depends_on"]:
            found += read_expression(file.bytes_of(value_of(part)).replace(b'"', b" ")).references
    return found


def _units(folder: str, file: HclFile) -> Iterator[_Unit]:
    def unit(address: str, node: Node) -> _Unit:
        return _Unit(folder, address, file.removing(node), file.text(node), _references(file, [node]))

    if not is_hcl(file.path):
        text, references = file.source.decode(errors="replace"), references_in_json(file.source)
        yield _Unit(folder, file.path, Edit(file.path, 0, len(file.source)), text, references)
        return
    for node in members(file.root):
        kind, *labels = file.header(node)
        if node.type == "attribute":
            yield from [unit(f"value.{kind}", node)] if is_variable_file(file.path) else []
        elif kind == "locals":
            yield from (unit(f"local.{name}", own) for name, own in file.arguments(node).items())
        elif kind == "module":
            call, arguments = unit(file.address(node), node), file.arguments(node)
            call.calls = joined(folder, file.literal(node, "source"))
            settings = [arguments[name] for name in MODULE_SETTINGS if name in arguments]
            call.text, call.references = " ".join(map(file.text, settings)), _references(file, settings)
            yield call
            for name in (name for name in arguments if name not in MODULE_SETTINGS):
                yield unit(f"argument.{call.address}.{name}", arguments[name])
        elif kind == "terraform":
            yield unit(kind, node)
            for block in (b for b in members(node) if file.header(b) == ["required_providers"]):
                yield from (unit(f"provider.{name}", own) for name, own in file.arguments(block).items())
        else:
            yield unit(file.address(node) if labels else f"{kind} {file.text(node)}", node)
