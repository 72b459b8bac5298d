"""Loads a configuration: its modules, and what they declare."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.hcl.blocks import without_escapes
from tfmatrix.hcl.edits import edited_files
from tfmatrix.hcl.file_kinds import is_code, is_config
from tfmatrix.hcl.modules import Module
from tfmatrix.model.configuration import Configuration, Place
from tfmatrix.model.toolchain import provider_name
from tfmatrix.model.tree import joined, with_files
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.workspace.backend import backend_kind, backend_of, state_place
from tfmatrix.workspace.surroundings import widened, with_untracked, with_watched
from tfmatrix.workspace.walk import FetchModule, Walk, declared_in

_STATE_PROVIDER = re.compile(rb'provider\[\\"(?!terraform\.io/builtin/)([\w.:/-]+)\\"\]')


@dataclass(frozen=True)
class Loader:
    """Reads configurations that lie under the root `top`."""

    top: Path
    fetch_module: FetchModule
    leave_out: Callable[[Path], bool] | None = None
    lift: bool = False  # the copy accepts any version
    own: tuple[Path, ...] | None = None  # where nothing is withheld; by default, the folder that is loaded
    commands: str = ""  # the text of the steps that will run
    inputs: str = ""  # and of their variables and environment
    trusts_defaults: bool = True  # nothing else sets a variable
    own_module: Callable[[str], Path | None] = lambda _source: None  # a folder to stand for a remote address
    needed: tuple[str, ...] = ()  # what is already known to be read beyond the modules' folders
    asks_git: bool = False  # which files are not committed

    def load(self, folder: Path, *, with_tofu: bool) -> Configuration:
        walk = Walk(self, folder, with_tofu=with_tofu)
        root, modules = walk.modules[walk.root], walk.modules.values()
        state = _own_state(walk)
        tree = with_files(walk.snapshot.entries, edited_files(walk.sources, walk.edits, keep_lines=True))
        backend = backend_of(root)
        config = Configuration(
            tree=tree,
            top=self.top.name or "root",
            root=walk.root,
            modules=tuple(walk.modules),
            variables=frozenset(name for name, *_ in root.merged("variable")),
            providers=tuple(sorted({*_providers(modules), *providers_in_state(state)})),
            declarations=tuple(walk.declarations),
            lifted=self.lift,
            words=_words(walk, state) | words_of([self.commands.encode(errors="replace")]),
            data_sources=_data_sources(modules),
            needs_caller=root.needs_caller,
            missing_module=str(walk.failure) if walk.failure else None,
            module_trouble=isinstance(walk.failure, NoAnswer | Rejected),
            place=Place(self.top, walk.snapshot.root.own, self.leave_out),
            backend=backend_kind(backend) if backend else None,
            has_unknown_modules=walk.has_unknown_modules,
            remote_modules=walk.remote_modules,
        )
        config = with_watched(config, walk.snapshot, f"{self.commands}\n{self.inputs}")
        config = widened(config, self.needed) if self.needed else config
        return with_untracked(config) if self.asks_git else config


def with_modules(config: Configuration, folders: Iterable[str], *, with_tofu: bool) -> Configuration:
    """The configuration with what these folders declare: the engine has found modules there."""
    modules = [Module.in_tree(config.tree, folder, with_tofu=with_tofu) for folder in folders]
    declarations = [declared for module in modules for declared, _ in declared_in(module)]
    return replace(
        config,
        modules=(*config.modules, *(module.folder for module in modules)),
        providers=tuple(sorted({*config.providers, *_providers(modules)})),
        declarations=(*config.declarations, *declarations),
        words=config.words | words_of(data for module in modules for data in module.files.values()),
        data_sources=config.data_sources | _data_sources(modules),
    )


def words_of(sources: Iterable[bytes]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", b" ".join(sources).decode(errors="replace")))


def types_in_state(state: bytes) -> frozenset[str]:
    return frozenset(name.decode() for name in re.findall(rb'"type": ?"([\w-]+)"', state))


def providers_in_state(state: bytes) -> Iterator[str]:
    """The providers that a state names.

    A resource that is gone from the configuration still needs its own.
    """
    for address in _STATE_PROVIDER.findall(state):
        with suppress(ValueError):
            yield provider_name(address.decode())


def _own_state(walk: Walk) -> bytes:
    """The state that the engine will find, unless states are left out on purpose."""
    place = state_place(walk.modules[walk.root])
    if place is None or walk.snapshot.drops(path := joined(walk.root, place)):
        return b""
    real = walk.snapshot.include(path)
    return walk.snapshot.entries[real].data if real else b""


def _words(walk: Walk, state: bytes) -> frozenset[str]:
    """The names in its code, its tests and queries, and the types in its states."""
    entries = walk.snapshot.entries
    sources = walk.sources | {
        path: e.data for path, e in entries.items() if is_code(path) and not is_config(path)
    }
    spelt = [without_escapes(data) if path.endswith(".json") else data for path, data in sources.items()]
    states = [entry.data for path, entry in entries.items() if path.endswith(".tfstate")]
    return words_of(spelt).union(*map(types_in_state, [state, *states]))


def _providers(modules: Iterable[Module]) -> set[str]:
    return {package for module in modules for package in module.providers.values()}


def _data_sources(modules: Iterable[Module]) -> frozenset[str]:
    types: set[str] = set()
    for module in modules:
        for _, top in module.blocks("data", "check"):
            blocks = top.blocks if top.kind == "check" else [top]
            types.update(block.labels[0] for block in blocks if block.kind == "data" and block.labels)
    return frozenset(types)
