"""Visits a root module and those that it calls, taking their folders and noting the edits that they need."""

import json
import posixpath
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmatrix import limits
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.hcl.constants import UNREAD, ModuleScope
from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.expressions import Reference
from tfmatrix.hcl.file_kinds import config_names, is_like_variable_file, is_test
from tfmatrix.hcl.modules import LOCAL_SOURCE, Module, Placed, calls_in_test
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.tree import escapes, joined
from tfmatrix.model.versions import Constraint
from tfmatrix.store.modules import RemoteModule, lock_key
from tfmatrix.workspace.root import Root
from tfmatrix.workspace.tree import TreeBuilder

if TYPE_CHECKING:
    from tfmatrix.workspace.configuration import Loader

FetchModule = Callable[[str, str | None, bool], RemoteModule | None]  # source, version, caller is remote

REMOTE_FOLDER = ".tfmatrix-modules"
_ANY_VERSION = ">= 0.0.0"
_ANY_WITH_LANGUAGE = ">= 1.12.0"  # OpenTofu warns of a lower bound


def declared_in(module: Module, *, of_tests: bool = False) -> Iterator[tuple[Declaration, Placed]]:
    for package, placed in module.constraints():
        with suppress(ValueError):  # the engine reports a constraint that is not one
            constraint, line = Constraint.parse(placed.value.text), placed.value.line
            yield Declaration(package, constraint, module.folder, placed.file, line, of_tests), placed


class Walk:
    """What was found from one root module."""

    def __init__(self, loader: "Loader", folder: Path, *, with_tofu: bool) -> None:
        own = (folder,) if loader.own is None else loader.own
        self.snapshot = TreeBuilder(Root(loader.top, own), loader.leave_out)
        self.modules: dict[str, Module] = {}
        self.sources: dict[str, bytes] = {}  # the files that were read as code
        self.declarations: list[Declaration] = []
        self.edits: list[Edit] = []
        self.remote_modules: dict[str, str] = {}
        self.has_unknown_modules = False
        self.failure: MachineError | None = None
        self._loader = loader
        self._with_tofu = with_tofu
        self._in_tests = False
        self.root = self._start(folder)
        self._visit(self.root)
        self._visit_tests()

    def _start(self, folder: Path) -> str:
        path = posixpath.relpath(folder, self._loader.top)
        root = self.snapshot.include(path, lean=True)
        if root is None and self.snapshot.withheld:
            raise Fatal(f"{folder} {next(iter(self.snapshot.withheld.values()))}.")
        if root is None or self.snapshot.entries[root].kind != "folder":
            raise Fatal(f"{folder} is not a folder within {self._loader.top}.", "Check the path.")
        return root

    def _visit(self, folder: str, depth: int = 0) -> None:
        if folder in self.modules:
            return
        if len(self.modules) >= limits.MODULES or depth > limits.SPEC_DEPTH:
            raise Fatal(f"{folder}: too many modules, or nested too deep.", "Test a smaller part.")
        module = self.modules[folder] = self._read(folder)
        for declared, placed in declared_in(module, of_tests=self._in_tests):
            self.declarations.append(declared)
            if self._loader.lift:
                lifted = _ANY_WITH_LANGUAGE if declared.package == "opentofu" else _ANY_VERSION
                self.edits.append(_setting(placed, json.dumps(lifted)))
        for arguments in module.merged("module").values():
            if child := self._child(module, arguments):
                self._visit(child, depth + 1)

    def _visit_tests(self) -> None:
        """Visit the modules that the root's test files run, which `init` installs too."""
        self._in_tests = True
        places = (
            joined(folder, name)
            for folder in (".", "tests")
            for name in self._names_in(joined(self.root, folder))
        )
        for place in filter(is_test, list(places)):
            if (path := self.snapshot.include(joined(self.root, place))) is None:
                continue
            self.sources[path] = self.snapshot.entries[path].data
            for arguments in calls_in_test(path, self.sources[path]):
                if child := self._child(self.modules[self.root], arguments):
                    self._visit(child, 1)

    def _names_in(self, folder: str) -> list[str]:
        paths = (*self.snapshot.entries, *self.snapshot.withheld)
        start = 0 if folder == "." else len(folder) + 1
        within = [path[start:] for path in paths if not start or path.startswith(f"{folder}/")]
        return [name for name in within if "/" not in name]

    def _read(self, folder: str) -> Module:
        entries, files = self.snapshot.entries, {}
        for name in config_names(self._names_in(folder), with_tofu=self._with_tofu):
            real = self.snapshot.include(path := joined(folder, name))
            if real and entries[real].kind != "folder":
                files[path] = entries[real].data
            elif why := self.snapshot.withheld.get(path):
                raise Fatal(f"{self._loader.top / path} {why}.")
        self.sources |= files
        return Module(folder, files)

    def _child(self, module: Module, arguments: dict[str, Placed]) -> str | None:
        """The called module's folder. A remote one is copied in, and its call is pointed at the copy."""
        if (source := arguments.get("source")) is None:
            return None
        version = arguments.get("version")
        address = self._known_text(source, module)
        wanted = self._known_text(version, module) if version else None
        if address and LOCAL_SOURCE.match(address):
            return self._local(module, source, address)
        computed = not all(p.value.is_literal for p in (source, version) if p)
        if (
            address is None
            or (version and wanted is None)
            or (source.file.endswith(".json") and "${" in source.value.text)
        ):
            self.has_unknown_modules = True
            return None
        folder, has_version = self._remote(module, address, wanted)
        if folder is None:
            return None
        relative = posixpath.relpath(f"/{folder}", f"/{module.folder}")
        local = relative if relative.startswith("../") else f"./{relative}"
        dropped = [version] if version and has_version else []
        self.edits.append(
            _redirecting(source, local, dropped) if computed else _setting(source, json.dumps(local))
        )
        self.edits += map(_removing, dropped)
        return self.snapshot.include(folder, lean=True)

    def _known_text(self, placed: Placed, module: Module) -> str | None:
        """A call's `source` or `version`, if it is made of locals and of defaults that nothing replaces."""
        if placed.value.is_literal and "${" not in placed.value.text:
            return placed.value.text

        def look_up(reference: Reference) -> Any:
            kind, name = reference.names[0], reference.names[-1]
            return scope.default(name) if kind == "var" and self._keeps_default(module, name) else UNREAD

        scope = ModuleScope(module, look_up)
        value = scope.value(placed.value.source(self.sources[placed.file]))
        return value if isinstance(value, str) else None

    def _keeps_default(self, module: Module, name: str) -> bool:
        if module.folder != self.root or not self._loader.trusts_defaults:
            return False
        files = [entry.data for path, entry in self.snapshot.entries.items() if is_like_variable_file(path)]
        given = self._loader.inputs + self._loader.commands
        return name not in given and not any(name.encode() in data for data in files)

    def _local(self, module: Module, source: Placed, address: str) -> str | None:
        path = joined(module.folder, unicodedata.normalize("NFC", address).replace("\\", "/"))
        folder = self.snapshot.include(path, lean=True)
        if folder is None and escapes(path):
            raise Fatal(
                f"{source.file}:{source.value.line}: the module {address} lies outside {self._loader.top}.",
                "Name a root that holds both, with --root or the case's `root`.",
            )
        return folder

    def _remote(self, module: Module, address: str, wanted: str | None) -> tuple[str | None, bool]:
        """Its folder, and whether its address takes a `version`."""
        in_remote = module.folder.startswith(REMOTE_FOLDER)
        if not in_remote and (own := self._loader.own_module(address)):
            return own.relative_to(self._loader.top).as_posix(), True
        try:
            remote = self._loader.fetch_module(address, wanted, in_remote)
        except MachineError as error:
            self.failure = error
            return None, False
        if remote is None:
            return None, False
        package = f"{REMOTE_FOLDER}/{remote.pin.sha256[:12]}"
        self.snapshot.graft(remote.folder, package)
        name = address.partition("//")[0] if remote.from_registry else lock_key(address, wanted)
        self.remote_modules[package] = f"{name} {remote.pin.resolved}" if remote.from_registry else name
        return joined(package, remote.subdir), remote.from_registry


def _setting(placed: Placed, expression: str) -> Edit:
    return Edit(placed.file, placed.value.start, placed.value.end, expression.encode())


def _redirecting(source: Placed, folder: str, others: list[Placed]) -> Edit:
    """Point a computed `source` at a folder.

    The engine still judges its expression, and those of `others`.
    """
    kept = [
        placed.value.text.replace("\n", " ") for placed in (source, *others) if not placed.value.is_literal
    ]
    return _setting(source, f"[{json.dumps(folder)}, {', '.join(kept)}][0]")


def _removing(placed: Placed) -> Edit:
    # In JSON a comment key stands in for it, so that the commas stay right.
    blank = b'"//": ""' if placed.file.endswith(".json") else b""
    return Edit(placed.file, placed.value.key_start, placed.value.end, blank)
