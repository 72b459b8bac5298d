"""Loads a configuration: its modules, what they declare, and as much of the root as they could read."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.hcl import edits
from tfmatrix.hcl.modules import Module, config_names
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.toolchain import provider_name
from tfmatrix.model.tree import Entry, Tree, joined
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.workspace import backend
from tfmatrix.workspace.view import View, view_of, words_of
from tfmatrix.workspace.walk import REMOTE_FOLDER, FetchModule, Walk, declared_in

__all__ = ["REMOTE_FOLDER", "FetchModule", "Loader", "with_modules"]

_STATE_PROVIDER = re.compile(rb'provider\[\\"(?!terraform\.io/builtin/)([\w.:/-]+)\\"\]')


@dataclass(frozen=True)
class Loader:
    """Reads configurations that lie under the root `top`."""

    top: Path
    fetch_module: FetchModule
    leave_out: Callable[[Path], bool] | None = None
    lift: bool = False
    own: tuple[Path, ...] | None = None  # where nothing is private; by default, the folder that is loaded
    is_named: bool = False  # the user named the root, so a provider or a program gets all of it
    commands: bytes = b""  # the text of the steps that will run
    inputs: bytes | None = None  # and of their variables and environment, where that is known
    own_module: Callable[[str], Path | None] = lambda _source: None  # a folder to stand for a remote address

    def originals(self, folder: Path, *, with_tofu: bool) -> tuple[Tree, dict[str, str]]:
        """The files that a configuration needs, as their author wrote them, and what was left."""
        walk = Walk(self, folder, with_tofu=with_tofu)
        view = view_of(walk, self, sparing=not self.is_named)
        return {**(view.rest.tree if view.rest else {}), **walk.snapshot.entries}, view.withheld

    def load(self, folder: Path, *, with_tofu: bool) -> Configuration:
        walk = Walk(self, folder, with_tofu=with_tofu)
        view, root, modules = view_of(walk, self), walk.modules[walk.root], walk.modules.values()
        providers = tuple(sorted({*_providers(modules), *_state_providers(view)}))
        block = backend.backend_of(root)
        return Configuration(
            tree=_edited_tree(walk),
            top=self.top.name or "root",
            root=walk.root,
            modules=tuple(walk.modules),
            variables=frozenset(name for name, *_ in root.merged("variable")),
            providers=providers,
            declarations=tuple(walk.declarations),
            lifted=self.lift,
            words=view.words,
            data_sources=_data_sources(modules),
            needs_caller=root.needs_caller,
            missing_module=str(walk.failure) if walk.failure else None,
            module_trouble=isinstance(walk.failure, NoAnswer | Rejected),
            rest=view.rest,
            withheld=view.withheld,
            backend=backend.kind_of(block) if block else None,
            has_unknown_modules=walk.has_unknown_modules,
            remote_modules=walk.remote_modules,
        )


def with_modules(config: Configuration, folders: Iterable[str], *, with_tofu: bool) -> Configuration:
    """The configuration with what these folders declare: the engine has found modules there."""
    tree = {**(config.rest.tree if config.rest else {}), **config.tree}
    modules = [_module_in(tree, folder, with_tofu=with_tofu) for folder in folders]
    sources = {file: Entry(data) for module in modules for file, data in module.files.items()}
    return replace(
        config,
        tree={**sources, **config.tree},
        modules=(*config.modules, *(module.folder for module in modules)),
        providers=tuple(sorted({*config.providers, *_providers(modules)})),
        declarations=(*config.declarations, *(d for module in modules for d, _ in declared_in(module))),
        words=config.words | words_of(entry.data for entry in sources.values()),
        data_sources=config.data_sources | _data_sources(modules),
    )


def with_local_backend(config: Configuration, state: str, *, with_tofu: bool) -> Configuration:
    """The configuration with a local backend at the path `state` in place of its own."""
    module = _module_in(config.tree, config.root, with_tofu=with_tofu)
    changes = list(backend.replacing_edits(module, state))
    files = {
        file: Entry(edits.edited(module.files[file], (edit for edit in changes if edit.file == file)))
        for file in {edit.file for edit in changes}
    }
    return replace(config, tree={**config.tree, **files}, backend=None)


def _module_in(tree: Tree, folder: str, *, with_tofu: bool) -> Module:
    names = [posixpath.basename(path) for path in tree if (posixpath.dirname(path) or ".") == folder]
    files = {}
    for path in (joined(folder, name) for name in config_names(names, with_tofu=with_tofu)):
        entry = tree[path]
        if entry.kind == "link":  # it leads straight to its file
            entry = tree.get(joined(folder, os.fsdecode(entry.data)), Entry())
        files[path] = entry.data
    return Module(folder, files)


def _providers(modules: Iterable[Module]) -> set[str]:
    return {package for module in modules for package in module.providers.values()}


def _data_sources(modules: Iterable[Module]) -> frozenset[str]:
    blocks = [block for module in modules for _, block in module.blocks("data", "check")]
    inner = [nested for block in blocks if block.kind == "check" for nested in block.blocks]
    return frozenset(block.labels[0] for block in (*blocks, *inner) if block.kind == "data" and block.labels)


def _state_providers(view: View) -> Iterator[str]:
    """A resource that is gone from the configuration still needs its provider."""
    for address in _STATE_PROVIDER.findall(view.state):
        with suppress(ValueError):
            yield provider_name(address.decode())


def _edited_tree(walk: Walk) -> Tree:
    sources = {file: walk.snapshot.entries[file].data for file in walk.tests}
    sources |= {file: data for module in walk.modules.values() for file, data in module.files.items()}
    edited = {file: Entry(edits.edited(sources[file], changes)) for file, changes in walk.edits.items()}
    return {**walk.snapshot.entries, **edited}
