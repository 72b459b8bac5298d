"""The content-addressed cache on disk. An entry appears whole or not at all."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from tfmatrix.errors import Fatal
from tfmatrix.model.toolchain import program_name
from tfmatrix.store.scratch import Scratch, remove_tree

_MANIFEST = "build.json"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


@dataclass(frozen=True)
class Entry:
    """An installed build."""

    name: str
    version: str
    platform: str
    source: str
    sha256: str
    program_sha256: str = ""
    stamp: str = ""  # while the program's file keeps this stamp, it need not be hashed again


class Store:
    def __init__(self, root: Path | None = None) -> None:
        chosen = root or os.environ.get("TFMATRIX_CACHE") or user_cache_path("tfmatrix")
        self.root = Path(chosen).expanduser().absolute()
        self._scratch: Scratch | None = None
        self._opening = threading.Lock()

    @property
    def scratch(self) -> Scratch:
        with self._opening:
            if self._scratch is None:
                try:
                    self._scratch = Scratch(self.root / "tmp")
                except OSError as error:
                    raise Fatal(
                        f"The store at {self.root} cannot be written: {error.strerror}.",
                        "Make room, or set TFMATRIX_CACHE to another folder.",
                        status=3,
                    ) from error
            return self._scratch

    def close(self) -> None:
        with self._opening:
            if self._scratch:
                self._scratch.close()
                self._scratch = None

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        """On the store's file system, so that what is made here can be renamed into place."""
        folder = self.scratch.new_folder()
        try:
            yield folder
        finally:
            remove_tree(folder)

    def lock(self, key: str) -> FileLock:
        """Lets one process at a time make the entry `key`."""
        return FileLock(self.root / "locks" / key)

    def write(self, path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.temporary_folder() as folder:
            (folder / "file").write_bytes(data)
            (folder / "file").replace(path)

    def remembered(self, kind: str, key: str, make: Callable[[], bytes]) -> bytes:
        """Bytes that are costly to make: made once, and again if they are found damaged."""
        path = self.root / kind / key
        with self.lock(f"{kind}-{key}"):
            with suppress(OSError):
                stored = path.read_bytes()
                if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                    return stored[32:]
            data = make()
            self.write(path, hashlib.sha256(data).digest() + data)
            return data

    def folder(self, sha256: str) -> Path:
        return self.root / "builds" / sha256

    def entries(self) -> list[Entry]:
        found = (self._entry(folder.name) for folder in sorted(self.root.glob("builds/*")))
        return [entry for entry in found if entry]

    def program(self, sha256: str, *, rehash: bool = False) -> Path | None:
        """The installed program, unless it is absent or damaged."""
        entry = self._entry(sha256)
        if entry is None:
            return None
        program = self.folder(sha256) / program_name(entry.name)
        try:
            if (stamp := _stamp(program)) != entry.stamp or rehash:
                if file_sha256(program) != entry.program_sha256 or not os.access(program, os.X_OK):
                    return None
                self.write(self.folder(sha256) / _MANIFEST, _encoded(replace(entry, stamp=stamp)))
        except FileNotFoundError:
            return None
        return program

    def add(self, entry: Entry, program: Path) -> Path:
        """Move a program from a temporary folder into the store. The caller holds the entry's lock."""
        target = self.folder(entry.sha256)
        target.parent.mkdir(parents=True, exist_ok=True)
        with self.temporary_folder() as staged:
            moved = program.rename(staged / program_name(entry.name))
            moved.chmod(0o755)
            entry = replace(entry, program_sha256=file_sha256(moved), stamp=_stamp(moved))
            (staged / _MANIFEST).write_bytes(_encoded(entry))
            staged.chmod(0o755)
            self.discard(target)
            staged.rename(target)
        return target / moved.name

    def discard(self, path: Path) -> None:
        """Remove part of the store in one step, so that nobody sees half of it."""
        with self.temporary_folder() as folder, suppress(FileNotFoundError):
            path.rename(folder / "discarded")

    def _entry(self, sha256: str) -> Entry | None:
        try:
            return Entry(**json.loads((self.folder(sha256) / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None


def _encoded(entry: Entry) -> bytes:
    return json.dumps(asdict(entry)).encode()
