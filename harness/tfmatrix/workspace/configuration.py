"""Loads a configuration: walks its modules, takes their files and notes what they declare."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.model.configuration import Configuration, Declaration
from tfmatrix.model.tree import Entry, Tree, escapes, joined
from tfmatrix.model.versions import Constraint
from tfmatrix.store.modules import RemoteModule
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.workspace import edits, offline
from tfmatrix.workspace.hcl import read_hcl
from tfmatrix.workspace.module import Module, Placed, config_names
from tfmatrix.workspace.tree import Snapshot

FetchModule = Callable[[str, str | None, bool], RemoteModule | None]  # source, version, caller is remote

REMOTE_FOLDER = ".tfmatrix-modules"
_ANY_VERSION = ">= 0.0.0"
LOCAL_SOURCE = re.compile(r"\.\.?([/\\]|$)")
_TEST_FILE = re.compile(r"\.(tf|tofu)test\.hcl$")
_PARENT_PATH = re.compile(rb'["}]/?(\.\.(?:/[^"$%\n]*)?)(?=["$%])')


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
        walk.visit(folder := walk.start(root))
        walk.visit_tests(folder)
        return walk.snapshot.entries

    def load(self, root: Path, *, with_tofu: bool) -> Configuration:
        walk = _Walk(self, with_tofu)
        folder = walk.start(root)
        sensitive = walk.visit(folder)
        walk.visit_tests(folder)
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

    def visit_tests(self, root: str) -> None:
        """Visit the modules that the root's test files run, which `init` installs too."""
        entries = self.snapshot.entries
        beside = [
            path for path in entries if joined(posixpath.dirname(path)) in (root, joined(root, "tests"))
        ]
        for path in filter(_TEST_FILE.search, beside):
            for run in (block for block in read_hcl(entries[path].data).blocks if block.kind == "run"):
                for call in (block for block in run.blocks if block.kind == "module"):
                    arguments = {name: Placed(path, value) for name, value in call.attributes.items()}
                    if child := self._child(self.modules[root], arguments):
                        self.visit(child, 1)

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
