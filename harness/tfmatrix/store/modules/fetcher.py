"""Fetches remote modules into the store, each package under the digest of its files."""

import errno
import hashlib
import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import MachineError
from tfmatrix.model.versions import Constraint
from tfmatrix.store.archives import unpack
from tfmatrix.store.cache import Store
from tfmatrix.store.checksums import tree_files, tree_sha256
from tfmatrix.store.http import Http, HttpReply
from tfmatrix.store.modules.address import (
    ArchivePackage,
    GitPackage,
    ModuleUnavailable,
    Package,
    RegistryPackage,
    lock_key,
    parse,
)
from tfmatrix.store.modules.git import check_out
from tfmatrix.store.registry import Registries, resolve
from tfmatrix.store.source import NoAnswer, Rejected, by_version
from tfmatrix.store.urls import without_secrets

_ALGORITHM_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


@dataclass(frozen=True)
class ModulePin:
    resolved: str  # the registry's version, the git commit, or "archive"
    sha256: str  # of the package's files


@dataclass(frozen=True)
class RemoteModule:
    pin: ModulePin
    folder: Path  # the whole package, in the store; its links are relative and stay inside it
    subdir: str  # the module within it; "" for its root
    from_registry: bool


@dataclass(frozen=True)
class _Stored:
    pin: ModulePin
    root: str = ""  # the folder of the package that a registry publishes as the module


class Modules:
    def __init__(self, store: Store, http: Http) -> None:
        self._store = store
        self._http = http
        self._registry = ModuleRegistry(http)
        self._outcomes: dict[tuple[str, ModulePin | None], _Stored | MachineError] = {}

    def fetch(
        self, source: str, version: str | None, pin: ModulePin | None, *, caller_is_remote: bool = False
    ) -> RemoteModule | None:
        """The module that a `module` block names; None if it names no address, which the engine reports.

        `caller_is_remote`: the block is itself in a fetched module, so it may not name local files.
        """
        if not (parsed := parse(source)):
            return None
        package, subdir = parsed
        from_registry = isinstance(package, RegistryPackage)
        try:
            constraint = Constraint.parse(version) if version and from_registry else None
        except ValueError:
            return None
        if caller_is_remote:
            _refuse_local(package)
        stored = self._once(lock_key(source, version), package, constraint, pin)
        folder = self._folder(stored.pin)
        self._store.touch("modules", stored.pin.sha256)
        return RemoteModule(stored.pin, folder, _find(package, folder, stored.root, subdir), from_registry)

    def _once(self, key: str, package: Package, wanted: Constraint | None, pin: ModulePin | None) -> _Stored:
        """A package is checked, fetched or given up once a run, not once a cell."""
        try:
            self._store.hold("modules")
            with self._store.lock(f"module-{_sha256(key)}"):
                if (key, pin) not in self._outcomes:
                    try:
                        kept = self._kept(package, pin) if pin else None
                        self._outcomes[key, pin] = kept or self._install(package, wanted, pin)
                    except MachineError as error:
                        self._outcomes[key, pin] = error
        except OSError as error:
            raise MachineError(f"the module {package} could not be stored: {error.strerror}") from error
        if isinstance(outcome := self._outcomes[key, pin], MachineError):
            raise outcome
        return outcome

    def _kept(self, package: Package, pin: ModulePin) -> _Stored | None:
        if not re.fullmatch("[0-9a-f]{64}", pin.sha256):
            raise Rejected(f"the pin of the module {package} is no SHA-256. Run `tfmatrix lock --upgrade`")
        if not self._is_whole(pin):
            return None
        if not isinstance(package, RegistryPackage):
            return _Stored(pin)
        with suppress(OSError, ValueError):
            root, _, check = self._root_note(package, pin).read_text().rpartition("\n")
            if check == _sha256(root):
                self._store.touch("module-roots", self._root_note(package, pin).name)
                return _Stored(pin, root)
        return None

    def _install(self, package: Package, wanted: Constraint | None, pin: ModulePin | None) -> _Stored:
        # The folder's name is random, so that no link can leave it and come back by name.
        with self._store.temporary_folder() as staged:
            resolved, root = self._download(package, wanted, pin.resolved if pin else None, staged)
            check_tree(staged, f"the module {package}")
            found = ModulePin(resolved, tree_sha256(staged))
            if pin and found != pin:
                raise Rejected(
                    f"the files of the module {package} ({resolved}) have SHA-256 {found.sha256}, not the "
                    f"pinned {pin.sha256}. If its author changed them, run `tfmatrix lock --upgrade`"
                )
            if isinstance(package, RegistryPackage):
                self._store.write(self._root_note(package, found), f"{root}\n{_sha256(root)}".encode())
            self._add(staged, found)
        return _Stored(found, root)

    def _download(
        self, package: Package, wanted: Constraint | None, pinned: str | None, folder: Path
    ) -> tuple[str, str]:
        if isinstance(package, GitPackage):
            return check_out(package, pinned, folder), ""
        if isinstance(package, RegistryPackage):
            version = pinned or self._registry.newest(package, wanted)
            location, root = self._registry.locate(package, version)
            _refuse_local(location)
            self._download(location, None, None, folder)
            return version, root
        with self._store.temporary_folder() as downloads:
            download_into(package, self._http, downloads / "archive", folder)
        return "archive", ""

    def _add(self, staged: Path, pin: ModulePin) -> None:
        with self._store.lock(pin.sha256):
            if not self._is_whole(pin):
                target = self._folder(pin)
                if os.path.lexists(target):  # what differs in it may be somebody's work
                    target.rename(f"{target}.changed-{uuid.uuid4().hex[:8]}")
                self._store.put("modules", pin.sha256, staged)

    def _is_whole(self, pin: ModulePin) -> bool:
        with suppress(OSError):
            return self._folder(pin).is_dir() and tree_sha256(self._folder(pin)) == pin.sha256
        return False

    def _folder(self, pin: ModulePin) -> Path:
        return self._store.root / "modules" / pin.sha256

    def _root_note(self, package: RegistryPackage, pin: ModulePin) -> Path:
        """Only the registry knows the module's folder, so it is noted for runs without a network."""
        return self._store.root / "module-roots" / _sha256(f"{package} {pin.resolved} {pin.sha256}")


def _refuse_local(package: Package) -> None:
    if isinstance(package, GitPackage) and package.is_local:
        raise Rejected(f"a remote module points to {package}, but it may not read this machine's files")


def _find(package: Package, folder: Path, root: str, subdir: str) -> str:
    """A `*` stands for the one folder that a forge wraps round its archives."""
    pattern = Path(root, subdir)
    candidates = folder.glob(re.sub(r"\*+", "*", str(pattern))) if pattern.parts else [folder]
    found = [path for path in candidates if path.is_dir()]
    if len(found) != 1:
        raise ModuleUnavailable(f"the module {package} has {len(found) or 'no'} folders named {pattern}")
    return "/".join(found[0].relative_to(folder).parts)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def check_tree(folder: Path, name: str) -> None:
    """Refuse a package that is too large or links to anything outside itself. Dead links are dropped."""
    paths = tree_files(folder)
    if len(paths) > limits.TREE_FILES or sum(path.lstat().st_size for path in paths) > limits.TREE_BYTES:
        size = limits.TREE_BYTES // limits.MIB
        raise Rejected(f"{name} holds more than {limits.TREE_FILES} files or {size} MiB")
    for link in (path for path in paths if path.is_symlink()):
        inside = link.relative_to(folder)
        written = Path(os.path.normpath(inside.parent / link.readlink()))
        if written.is_absolute() or written.parts[:1] == ("..",) or _leads_outside(link, folder):
            raise Rejected(f"{name} has a link that leads outside it: {inside}")
        if not link.exists():
            link.unlink()


def _leads_outside(link: Path, folder: Path) -> bool:
    try:
        return not Path(os.path.realpath(link, strict=True)).is_relative_to(folder.resolve())
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def download_into(package: ArchivePackage, http: Http, file: Path, folder: Path) -> None:
    http.download(package.url, file, lambda _done, _total: None)
    if package.checksum:
        stated = package.checksum.rpartition(":")[2].lower()
        with file.open("rb") as content:
            actual = hashlib.file_digest(content, _ALGORITHM_BY_LENGTH.get(len(stated), "sha256"))
        if actual.hexdigest() != stated:
            raise Rejected(
                f"{package} has the {actual.name} {actual.hexdigest()}, not its address's checksum"
            )
    unpack(file, folder, name=str(package), is_zip=package.is_zip, limit=limits.TREE_BYTES)


@dataclass(frozen=True)
class _Release:
    version: str


@dataclass(frozen=True)
class _Module:
    versions: list[_Release] | None


@dataclass(frozen=True)
class _Index:
    modules: list[_Module]


@dataclass(frozen=True)
class _Download:
    location: str


class ModuleRegistry:
    def __init__(self, http: Http) -> None:
        self._registries = Registries(http)

    def newest(self, package: RegistryPackage, constraint: Constraint | None) -> str:
        """The version that an engine would choose, as the registry spells it."""
        reply = self._get(package, "versions")
        modules = reply.json(_Index).modules if reply else []
        listed = by_version((r.version, r.version) for module in modules[:1] for r in module.versions or ())
        if not listed:
            raise ModuleUnavailable(f"the registry has no module {package}. Check the block's `source`")
        exact = {term.bound for term in constraint.terms if term.operator == "="} if constraint else set()
        stable_or_named = [version for version in listed if not version.label or version in exact]
        allowed = [version for version in stable_or_named if not constraint or constraint.allows(version)]
        if not allowed:
            raise ModuleUnavailable(
                f"the module {package} has no version {constraint or 'but pre-releases'}; "
                f"its newest is {max(listed)}"
            )
        return listed[max(allowed)]

    def locate(self, package: RegistryPackage, version: str) -> tuple[GitPackage | ArchivePackage, str]:
        """Where that version's files are, and the folder among them that is the module."""
        reply = self._get(package, f"{version}/download")
        if not reply:
            raise ModuleUnavailable(f"the registry has no version {version} of the module {package}")
        location = reply.headers.get("x-terraform-get") or reply.json(_Download).location
        if location.startswith(("/", "./", "../")):
            # Resolving an address folds the `//` that sets off its folder.
            path, mark, rest = location[1:].partition("//")
            location = resolve(reply.url, location[0] + path) + mark + rest
        found, subdir = parse(location, from_registry=True) or (None, "")
        if not isinstance(found, GitPackage | ArchivePackage):
            shown = without_secrets(location)
            raise ModuleUnavailable(
                f"the registry puts {package} {version} at {shown!r}, which is no address"
            )
        return found, subdir

    def _get(self, package: RegistryPackage, path: str) -> HttpReply | None:
        try:
            return self._registries.get(package.host, "modules.v1", f"{package.name}/{path}")
        except NoAnswer as error:
            raise NoAnswer(f"the registry did not answer for the module {package} ({error})") from error
