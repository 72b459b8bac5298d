"""A provider mirror on disk, packed or unpacked."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.model.toolchain import program_name
from tfmatrix.model.versions import Version
from tfmatrix.store.digests import file_sha256
from tfmatrix.store.http import Reply
from tfmatrix.store.source import Archive, NoAnswer, OnProgress, Release, Source
from tfmatrix.store.sources.listing import by_version
from tfmatrix.store.sources.mirror import HashedArchive, VersionDocument, mirror_folders, unpack_checked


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
        listed = (
            Reply(str(document), {}, document.read_bytes()).json(VersionDocument).archives.get(file.platform)
        )
    return HashedArchive(str(file.path), file_sha256(file.path), tuple((listed and listed.hashes) or ()))
