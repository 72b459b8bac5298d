"""The content-addressed cache on disk. An entry appears whole or not at all."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from platformdirs import user_cache_path

from tfmatrix.errors import Fatal, MachineError
from tfmatrix.model.toolchain import program_name
from tfmatrix.store.checksums import file_sha256
from tfmatrix.store.contents import MANIFEST, is_ours, sealed, unsealed, use_lock
from tfmatrix.store.locks import locked
from tfmatrix.store.scratch import Scratch, remove_tree


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


@dataclass(frozen=True)
class StoredBuild:
    """An installed build."""

    name: str
    version: str
    platform: str
    source: str
    sha256: str
    program_sha256: str = ""
    stamp: str = ""  # while the program's file keeps this stamp, it need not be hashed again

    @property
    def size(self) -> int:
        """The program's bytes."""
        return int(self.stamp.partition(":")[0] or 0)


class Store:
    """The folder in which downloads are kept. Other things may be kept there too, and are left alone."""

    def __init__(self, root: Path | None = None) -> None:
        chosen = root or os.environ.get("TFMATRIX_CACHE") or user_cache_path("tfmatrix")
        self.root = Path(chosen).expanduser().absolute()
        self._scratch: Scratch | None = None
        self._opening = threading.Lock()
        self._held: dict[tuple[str, str], ExitStack] = {}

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
            while self._held:
                self._held.popitem()[1].close()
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

    def lock(self, key: str) -> AbstractContextManager[None]:
        """Lets one process at a time make the entry `key`."""
        return locked(self.root / "locks" / key)

    @contextmanager
    def using(self, kind: str, name: str) -> Iterator[None]:
        """No process removes the item meanwhile. It need not exist yet."""
        with use_lock(self.root, kind, name):
            try:
                yield
            finally:
                self.touch(kind, name)

    def hold(self, kind: str, name: str = "") -> None:
        """The same as `using`, until the store is closed."""
        with self._opening:
            if (kind, name) not in self._held:
                held = ExitStack()
                held.enter_context(self.using(kind, name))
                self._held[kind, name] = held

    def touch(self, kind: str, name: str) -> None:
        """Note that the item was used just now."""
        with suppress(OSError):
            os.utime(self.root / kind / name)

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
                if (stored := unsealed(path.read_bytes())) is not None:
                    self.touch(kind, key)
                    return stored
            data = make()
            self.write(path, sealed(data))
            return data

    def folder(self, sha256: str) -> Path:
        return self.root / "builds" / sha256

    def entries(self) -> list[StoredBuild]:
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
                self.write(self.folder(sha256) / MANIFEST, _encoded(replace(entry, stamp=stamp)))
        except FileNotFoundError:
            return None
        return program

    def add(self, entry: StoredBuild, program: Path) -> Path:
        """Move a program from a temporary folder into the store. The caller holds the entry's lock."""
        with self.temporary_folder() as staged:
            moved = program.rename(staged / program_name(entry.name))
            moved.chmod(0o755)
            entry = replace(entry, program_sha256=file_sha256(moved), stamp=_stamp(moved))
            (staged / MANIFEST).write_bytes(_encoded(entry))
            return self.put("builds", entry.sha256, staged) / moved.name

    def put(self, kind: str, name: str, staged: Path) -> Path:
        """Move a temporary folder into place, over a damaged one of ours. The caller holds its lock."""
        target = self.root / kind / name
        if is_ours(kind, target):
            self.discard(target)
        if os.path.lexists(target):
            raise MachineError(f"{target} is in the way, and holds what tfmatrix did not make. Move it")
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.chmod(0o755)
        return staged.rename(target)

    def discard(self, path: Path) -> None:
        """Remove an item that `is_ours` in one step, so that nobody sees half of it."""
        with self.temporary_folder() as folder, suppress(FileNotFoundError):
            path.rename(folder / "discarded")

    def _entry(self, sha256: str) -> StoredBuild | None:
        try:
            entry = StoredBuild(**json.loads((self.folder(sha256) / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return entry if entry.sha256 == sha256 else None


def _encoded(entry: StoredBuild) -> bytes:
    return json.dumps(asdict(entry)).encode()
