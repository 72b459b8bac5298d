"""A root module with everything that it calls and reads, ready to be copied into cells."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.model.versions import Constraint
from tfmatrix.store.modules import RemoteModule
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.workspace import edits, offline
from tfmatrix.workspace.module import Module, Placed, config_names
from tfmatrix.workspace.tree import Entry, Snapshot, Tree, digest, escapes, joined

FetchModule = Callable[[str, str | None, bool], RemoteModule | None]  # source, version, caller is remote

REMOTE_FOLDER = ".tfmatrix-modules"
_ANY_VERSION = ">= 0.0.0"
LOCAL_SOURCE = re.compile(r"\.\.?([/\\]|$)")
_PARENT_PATH = re.compile(rb'["}]/?(\.\.(?:/[^"$%\n]*)?)(?=["$%])')


@dataclass(frozen=True)
class Declaration:
    package: str  # a provider, or ENGINE
    constraint: Constraint
    module: str
    file: str
    line: int


@dataclass(frozen=True)
class Configuration:
    tree: Tree
    moved_lines: Mapping[tuple[str, int], int]  # by file and line of the copy: the line of the original
    top: str  # the name of the folder that the tree was taken from, which `abspath` can see
    root: str
    modules: tuple[str, ...]  # the folders of the root and of all that it calls
    variables: frozenset[str]  # the root's
    providers: tuple[str, ...]
    declarations: tuple[Declaration, ...]
    lifted: bool  # the copy no longer enforces its declarations
    words: frozenset[str]  # every name in the configuration, and so every type that it can use
    data_sources: frozenset[str]
    sensitive_variables: frozenset[str]
    sensitive_literals: frozenset[str]
    needs_caller: bool
    missing_module: str | None  # why a remote module could not be had
    module_trouble: bool

    @cached_property
    def digest(self) -> str:
        return f"{self.root} {digest(self.tree)}"

    @cached_property
    def has_tofu_files(self) -> bool:
        return any(path.endswith((".tofu", ".tofu.json")) for path in self.tree)

    def constraints(self, package: str) -> list[Constraint]:
        return [declared.constraint for declared in self.declarations if declared.package == package]


@dataclass(frozen=True)
class Loader:
    """Reads configurations that lie under `top`."""

    top: Path
    fetch_module: FetchModule
    leave_out: Callable[[Path], bool] = lambda _path: False
    lift: bool = False

    def originals(self, root: Path, *, with_tofu: bool) -> Tree:
        """The files that a configuration needs, as their author wrote them."""
        walk = _Walk(self, with_tofu)
        walk.visit(walk.start(root))
        return walk.snapshot.entries

    def load(self, root: Path, *, with_tofu: bool) -> Configuration:
        walk = _Walk(self, with_tofu)
        folder = walk.start(root)
        sensitive = walk.visit(folder)
        modules = walk.modules.values()
        providers = tuple(sorted({package for module in modules for package in module.providers.values()}))
        sources = [source for module in modules for source in module.files.values()]
        data = [block for module in modules for _, block in module.blocks("data") if block.labels]
        return Configuration(
            tree=walk.finished_tree(folder, providers),
            moved_lines=walk.moved_lines,
            top=self.top.name or "root",
            root=folder,
            modules=tuple(walk.modules),
            variables=frozenset(name for name, *_ in walk.modules[folder].merged("variable")),
            providers=providers,
            declarations=tuple(walk.declarations),
            lifted=self.lift,
            words=frozenset(re.findall(r"[\w-]+", b" ".join(sources).decode(errors="replace"))),
            data_sources=frozenset(block.labels[0] for block in data),
            sensitive_variables=frozenset(sensitive),
            sensitive_literals=frozenset(walk.sensitive_literals),
            needs_caller=walk.modules[folder].needs_caller,
            missing_module=str(walk.failure) if walk.failure else None,
            module_trouble=isinstance(walk.failure, NoAnswer | Rejected),
        )


class _Walk:
    """Visits a module and those that it calls, taking their files and noting the edits that they need."""

    def __init__(self, loader: Loader, with_tofu: bool) -> None:
        self.snapshot = Snapshot(loader.top, loader.leave_out)
        self.modules: dict[str, Module] = {}
        self.declarations: list[Declaration] = []
        self.sensitive_literals: set[str] = set()
        self.moved_lines: dict[tuple[str, int], int] = {}
        self.failure: MachineError | None = None
        self._loader = loader
        self._with_tofu = with_tofu
        self._edits: dict[str, list[edits.Edit]] = defaultdict(list)
        self._sensitive: dict[str, set[str]] = {}

    def start(self, root: Path) -> str:
        folder = self.snapshot.include(posixpath.relpath(root, self._loader.top))
        if folder is None or self.snapshot.entries[folder].kind != "folder":
            raise Fatal(f"{root} is not a folder within {self._loader.top}.", "Check the path.")
        return folder

    def visit(self, folder: str, depth: int = 0) -> set[str]:
        """Returns the module's variables whose values are sensitive, there or further down."""
        if folder in self._sensitive:
            return self._sensitive[folder]
        if len(self.modules) >= limits.MODULES or depth > limits.SPEC_DEPTH:
            raise Fatal(f"{folder}: too many modules, or nested too deep.", "Test a smaller part.")
        module = self.modules[folder] = self._read(folder)
        self._declare(module)
        variables = {name: attributes for (name, *_), attributes in module.merged("variable").items()}
        sensitive = self._sensitive[folder] = {name for name, own in variables.items() if _is_sensitive(own)}
        for arguments in module.merged("module").values():
            if child := self._child(module, arguments):
                for name in self.visit(child, depth + 1) & arguments.keys():
                    self.sensitive_literals.update(arguments[name].value.literals())
                    sensitive.update(re.findall(r"\bvar\.([\w-]+)", arguments[name].value.text))
        for name in sensitive & variables.keys():
            if default := variables[name].get("default"):
                self.sensitive_literals.update(default.value.literals())
        return sensitive

    def finished_tree(self, root: str, providers: tuple[str, ...]) -> Tree:
        tree = dict(self.snapshot.entries)
        for module in self.modules.values():
            settings = offline.missing_settings(module, providers, is_root=module.folder == root)
            for file, source in module.files.items():
                copy, origins = offline.with_settings(file, edits.edited(source, self._edits[file]), settings)
                self.moved_lines |= {(file, line): origin for line, origin in origins.items()}
                if copy != source:
                    tree[file] = Entry(copy)
            if text := offline.override_text(module, settings, is_root=module.folder == root):
                tree[module.path(offline.OVERRIDE_FILE)] = Entry(text.encode())
        return tree

    def _read(self, folder: str) -> Module:
        entries = self.snapshot.entries
        names = [posixpath.basename(p) for p in entries if (posixpath.dirname(p) or ".") == folder]
        files = {}
        for path in (joined(folder, name) for name in config_names(names, with_tofu=self._with_tofu)):
            if (real := self.snapshot.include(path)) and entries[real].kind != "folder":
                files[path] = entries[real].data
        for match in (match for data in files.values() for match in _PARENT_PATH.finditer(data)):
            path = match[1].decode(errors="replace").replace("\0", "")
            if match.string[match.end()] != ord('"'):  # a template goes on: the name is not known
                path = posixpath.dirname(path) or path
            with suppress(OSError):  # text that only looks like a path
                self.snapshot.include(joined(folder, path))
        return Module(folder, files)

    def _declare(self, module: Module) -> None:
        for package, placed in module.constraints():
            with suppress(ValueError):  # the engine reports a constraint that is not one
                constraint = Constraint.parse(placed.value.text)
                self.declarations.append(
                    Declaration(package, constraint, module.folder, placed.file, placed.value.line)
                )
                if self._loader.lift:
                    self._edits[placed.file].append(edits.set_value(placed, _ANY_VERSION))

    def _child(self, module: Module, arguments: dict[str, Placed]) -> str | None:
        """The called module's folder. A remote one is copied in, and its call is pointed at the copy."""
        source, version = arguments.get("source"), arguments.get("version")
        if source is None or not source.value.is_literal:
            return None
        if LOCAL_SOURCE.match(source.value.text):
            path = joined(module.folder, source.value.text.replace("\\", "/"))
            if escapes(path):
                raise Fatal(
                    f"{source.file}:{source.value.line}: the module {source.value.text} lies outside "
                    f"{self._loader.top}.",
                    "Copy it there, or start from a folder that holds both.",
                )
            return self.snapshot.include(path)
        wanted = version.value.text if version else None
        try:
            remote = self._loader.fetch_module(
                source.value.text, wanted, module.folder.startswith(REMOTE_FOLDER)
            )
        except MachineError as error:
            self.failure = error
            return None
        if remote is None:
            return None
        package = f"{REMOTE_FOLDER}/{remote.pin.sha256[:12]}"
        self.snapshot.graft(remote.folder, package)
        folder = joined(package, remote.subdir)
        relative = posixpath.relpath(f"/{folder}", f"/{module.folder}")
        local = relative if relative.startswith("../") else f"./{relative}"
        self._edits[source.file].append(edits.set_value(source, local))
        if version and remote.from_registry:
            self._edits[version.file].append(edits.remove(version))
        return self.snapshot.include(folder)


def _is_sensitive(attributes: dict[str, Placed]) -> bool:
    marks = (attributes[name].value.text for name in ("sensitive", "ephemeral") if name in attributes)
    return any(mark != "false" for mark in marks)
