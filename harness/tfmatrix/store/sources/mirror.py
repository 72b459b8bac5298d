"""Provider mirrors, on the network and on disk."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.model.toolchain import DEFAULT_HOSTS, ENGINES, program_name
from tfmatrix.model.versions import Version
from tfmatrix.store.archives import unpack
from tfmatrix.store.checksums import file_sha256, h1
from tfmatrix.store.http import Http, HttpReply
from tfmatrix.store.registry import resolve
from tfmatrix.store.source import Archive, NoAnswer, OnProgress, Rejected, Release, Source, by_version
from tfmatrix.store.urls import base_address, is_confidential, without_secrets


@dataclass(frozen=True)
class Listed:
    url: str
    hashes: list[str] | None = None


@dataclass(frozen=True)
class VersionDocument:
    archives: dict[str, Listed]


@dataclass(frozen=True)
class HashedArchive(Archive):
    hashes: tuple[str, ...] = ()


def mirror_folders(package: str) -> list[str]:
    """HOST/NAMESPACE/TYPE. Either engine may have filled the mirror, each under its own default host."""
    if package in ENGINES:
        return []
    return [package] if package.count("/") == 2 else [f"{host}/{package}" for host in DEFAULT_HOSTS.values()]


def unpack_checked(archive: HashedArchive, file: Path, folder: Path) -> None:
    """Of each kind of hash that the mirror gives, one must match."""
    name = without_secrets(archive.address).rpartition("/")[2]
    unpack(file, folder, name=name)
    for scheme in ("zh:", "h1:"):
        if stated := [text for text in archive.hashes if text.startswith(scheme)]:
            actual = h1(folder) if scheme == "h1:" else f"zh:{file_sha256(file)}"
            if actual not in stated:
                raise Rejected(f"{name} has the hash {actual}, but the mirror states {' or '.join(stated)}")


@dataclass(frozen=True)
class _File:
    version: str
    platform: str
    path: Path  # a zip, or the program itself
    packed: bool


class FilesystemMirror(Source):
    name = "mirror"

    def __init__(self, root: Path) -> None:
        self._root = root

    @property
    def identity(self) -> str:
        return f"mirror {self._root}"

    def releases(self, package: str, platform: str) -> list[Release]:
        with self._reading():
            files = list(self._files(package))
        built = by_version((file.version, file) for file in files if file.platform == platform)
        return [Release(v, v in built) for v in by_version((file.version, file) for file in files)]

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        with self._reading():
            files = [f for f in self._files(package) if (f.version, f.platform) == (str(version), platform)]
            return [_archive(file) for file in files]

    def download(self, archive: Archive, target: Path, on_progress: OnProgress) -> None:
        shutil.copyfile(archive.address, target)

    def unpack(self, archive: Archive, file: Path, folder: Path) -> None:
        if isinstance(archive, HashedArchive):
            unpack_checked(archive, file, folder)
        else:
            file.rename(folder / Path(archive.address).name)

    def _files(self, package: str) -> Iterator[_File]:
        program = re.escape(program_name(package))
        for folder in (self._root / name for name in mirror_folders(package)):
            if not self._root.is_dir():
                raise NoAnswer(f"there is no folder {self._root}")
            for path in sorted(folder.glob("*.zip")):
                if match := re.fullmatch(rf"{program}_([^_]+)_([^_]+_[^_]+)\.zip", path.name):
                    yield _File(match[1], match[2], path, packed=True)
            for build in sorted(folder.glob("*/*_*/")):
                named = [p for p in build.glob("*") if re.fullmatch(rf"{program}([_.].*)?", p.name)]
                if programs := [path for path in named if path.is_file()]:
                    largest = max(programs, key=lambda path: path.stat().st_size)
                    yield _File(build.parent.name, build.name, largest, packed=False)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NoAnswer(f"{error.filename}: {error.strerror}") from error


def _archive(file: _File) -> Archive:
    if not file.packed:
        return Archive(str(file.path), file_sha256(file.path))
    # `providers mirror` writes the network protocol's documents beside the zips.
    document = file.path.with_name(f"{file.version}.json")
    listed = None
    if document.is_file():
        version = HttpReply(str(document), {}, document.read_bytes()).json(VersionDocument)
        listed = version.archives.get(file.platform)
    return HashedArchive(str(file.path), file_sha256(file.path), tuple((listed and listed.hashes) or ()))


@dataclass(frozen=True)
class _Index:
    versions: dict[str, object]


class NetworkMirror(Source):
    name = "mirror"

    def __init__(self, url: str, http: Http) -> None:
        self._base = base_address(url, "A mirror among the sources")
        if not is_confidential(self._base):
            raise Fatal(
                f"The mirror {without_secrets(url)} does not use https.",
                "A mirror has no signatures, so give its https address.",
            )
        self._http = http
        self._indexes: dict[str, dict[Version, str]] = {}

    @property
    def identity(self) -> str:
        return f"mirror {without_secrets(self._base)}"

    def releases(self, package: str, platform: str) -> list[Release]:
        versions = {version for folder in mirror_folders(package) for version in self._index(folder)}
        return [Release(version) for version in sorted(versions)]

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        found: list[Archive] = []
        for folder in mirror_folders(package):
            text = self._index(folder).get(version)
            reply = self._http.get(f"{self._base}/{folder}/{text}.json") if text else None
            if reply and (listed := reply.json(VersionDocument).archives.get(platform)):
                hashes = tuple(listed.hashes or ())
                found.append(HashedArchive(resolve(reply.url, listed.url), _sole_sha256(hashes), hashes))
        return found

    def download(self, archive: Archive, target: Path, on_progress: OnProgress) -> None:
        self._http.download(archive.address, target, on_progress)

    def unpack(self, archive: Archive, file: Path, folder: Path) -> None:
        assert isinstance(archive, HashedArchive)
        unpack_checked(archive, file, folder)

    def _index(self, folder: str) -> dict[Version, str]:
        if folder not in self._indexes:
            reply = self._http.get(f"{self._base}/{folder}/index.json")
            listed = reply.json(_Index).versions if reply else {}
            self._indexes[folder] = by_version((text, text) for text in listed)
        return self._indexes[folder]


def _sole_sha256(hashes: tuple[str, ...]) -> str | None:
    """The SHA-256 goes on to name a folder in the store, so nothing else may pass for one."""
    stated = [text.removeprefix("zh:") for text in hashes if text.startswith("zh:")]
    return stated[0] if len(stated) == 1 and re.fullmatch("[0-9a-f]{64}", stated[0]) else None
