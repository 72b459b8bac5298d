"""Unpacking zip and tar archives, never outside their folder."""

import shutil
from pathlib import Path, PurePosixPath
from typing import IO

from tfmatrix import limits
from tfmatrix.store.source import Rejected

_ENTRIES = 100_000


def unpack(file: Path, folder: Path, *, name: str, is_zip: bool = True, limit: int | None = None) -> None:
    """Unpack into the empty `folder`. `name` is for messages; `limit` is in unpacked bytes."""
    import gzip
    import lzma
    import tarfile
    import zipfile
    import zlib

    unreadable = (
        zipfile.BadZipFile,
        tarfile.TarError,
        gzip.BadGzipFile,
        lzma.LZMAError,
        zlib.error,
        EOFError,
    )
    unsupported = (RuntimeError, ValueError)  # encryption, unknown compression, impossible names
    clashing = (FileExistsError, NotADirectoryError, IsADirectoryError)
    writer = _Writer(folder, limit or limits.UNPACKED_BYTES)
    try:
        (_unzip if is_zip else _untar)(file, writer)
    except (*unreadable, *unsupported) as error:
        raise Rejected(f"{name} could not be unpacked: {error}") from error
    except clashing as error:
        raise Rejected(f"{name} could not be unpacked: two of its entries have one path") from error


class _Writer:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._limit = limit
        self._bytes = 0
        self._entries = 0

    def place(self, name: str, size: int = 0) -> Path:
        """Where an entry goes. Both formats read no more than the size that an entry declares."""
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(f"{name!r} lies outside its folder")
        self._bytes += size
        self._entries += 1
        if self._bytes > self._limit or self._entries > _ENTRIES:
            raise ValueError(f"it holds more than {self._limit // limits.MIB} MiB or {_ENTRIES} files")
        (self._folder / path.parent).mkdir(parents=True, exist_ok=True)
        return self._folder / path

    def write(self, name: str, size: int, mode: int, content: IO[bytes]) -> None:
        target = self.place(name, size)
        with content, target.open("wb") as file:
            shutil.copyfileobj(content, file, limits.MIB)
        target.chmod(0o755 if mode & 0o100 else 0o644)


def _unzip(file: Path, writer: _Writer) -> None:
    import zipfile

    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if entry.is_dir():
                writer.place(entry.filename).mkdir(exist_ok=True)
            else:
                writer.write(entry.filename, entry.file_size, entry.external_attr >> 16, archive.open(entry))


def _untar(file: Path, writer: _Writer) -> None:
    import tarfile

    links = {}
    with tarfile.open(file) as archive:
        for entry in archive:
            if entry.isdir():
                writer.place(entry.name).mkdir(exist_ok=True)
            elif entry.issym():
                links[writer.place(entry.name)] = entry.linkname
            elif entry.isfile() and (content := archive.extractfile(entry)):
                writer.write(entry.name, entry.size, entry.mode, content)
            else:
                raise ValueError(f"{entry.name!r} is not a file, a folder or a symbolic link")
    # Last, when every parent is a real folder, so that nothing is written through a link.
    for link, target in links.items():
        link.symlink_to(target)
