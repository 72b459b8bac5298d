"""Puts builds into the store: download, verify, unpack."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from tfmatrix.data import is_offline
from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import ENGINES, Build, program_name
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store, StoredBuild
from tfmatrix.store.checksums import file_sha256
from tfmatrix.store.source import Archive, NoAnswer, OnProgress, Rejected, Source

DOWNLOADS_AT_ONCE = 4
_WITH_ARCHIVE = 1.4
_USUAL_BYTES = {"engine": 120_000_000, "small provider": 30_000_000, "cloud provider": 1_000_000_000}

# Given a download's title, shows its progress for as long as the context lasts.
ShowDownload = Callable[[str], AbstractContextManager[OnProgress]]


@contextmanager
def quietly(_title: str) -> Iterator[OnProgress]:
    yield lambda _done, _total: None


class Installer:
    """Gives each build's program, from the store or else from a source. Threads may share it."""

    def __init__(self, store: Store, sources: Sequence[Source], platform: str) -> None:
        self.store = store
        self.platform = platform
        self.show_download: ShowDownload = quietly
        self.cancelled = threading.Event()
        self._sources = sources
        self._failures: dict[str, MachineError] = {}
        self.has_downloaded = False

    def install(self, build: Build) -> Path:
        """The build's program, which stays in the store until that is closed."""
        with _installing(build) as sha256:
            self.store.hold("builds", sha256)
            return self._program(build, sha256)

    @contextmanager
    def using(self, builds: Iterable[Build]) -> Iterator[dict[Build, Path]]:
        """The builds' programs, which stay in the store for as long as the context lasts."""
        with ExitStack() as held:
            programs = {}
            for build in builds:
                with _installing(build) as sha256:
                    held.enter_context(self.store.using("builds", sha256))
                    programs[build] = self._program(build, sha256)
            yield programs

    def expected_bytes(self, build: Build) -> int:
        """A guess at the room that a build and its archive take while it arrives. No source states it."""
        if sizes := [entry.size for entry in self.store.entries() if entry.name == build.name]:
            return round(max(sizes) * _WITH_ARCHIVE)
        if build.name in ENGINES:
            return _USUAL_BYTES["engine"]
        return _USUAL_BYTES["small provider" if is_offline(build.name) else "cloud provider"]

    def install_all(self, builds: Sequence[Build]) -> list[MachineError]:
        """Returns the failures. A cell that needs one of those builds meets its failure again."""

        def attempt(build: Build) -> MachineError | None:
            try:
                self.install(build)
            except MachineError as error:
                return error
            return None

        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            try:
                return list(filter(None, pool.map(attempt, builds)))
            except BaseException:
                self.cancelled.set()
                raise

    def install_unpinned(self, build: Build, source: Source, archive: Archive) -> str:
        """Install an archive whose source states no SHA-256, and return the one that it has."""
        with self._room_for(build), self.store.temporary_folder() as folder:
            sha256 = file_sha256(self._download(build, source, archive, folder))
            with self.store.lock(sha256):
                if not self.store.program(sha256):
                    self._unpack(build, source, archive, folder, sha256)
        return sha256

    def _program(self, build: Build, sha256: str) -> Path:
        return self.store.program(sha256) or self._install_once(build, sha256)

    def _room_for(self, build: Build) -> AbstractContextManager[None]:
        self.has_downloaded = True
        return upkeep.reserving(self.store, self.expected_bytes(build))

    def _install_once(self, build: Build, sha256: str) -> Path:
        """A build that fails is tried once a run, not once a cell."""
        with self.store.lock(sha256), self.store.temporary_folder() as folder:
            if sha256 in self._failures:
                raise self._failures[sha256]
            try:
                if program := self.store.program(sha256):
                    return program
                if build.path:
                    copy = Path(shutil.copyfile(build.path, folder / "program"))
                    _verify(build, copy, sha256)
                    return self.store.add(self._entry(build, "path", sha256), copy)
                source, archive = self._locate(build)
                with self._room_for(build):
                    _verify(build, self._download(build, source, archive, folder), sha256)
                    return self._unpack(build, source, archive, folder, sha256)
            except MachineError as error:
                self._failures[sha256] = error
                raise

    def _locate(self, build: Build) -> tuple[Source, Archive]:
        """Any source may supply the pinned bytes, so a mirror can stand in for the vendor."""
        assert build.version
        silent, unstated = [], []
        for source in sorted(self._sources, key=lambda source: source.name != build.source):
            try:
                archives = source.archives(build.name, build.version, self.platform)
            except NoAnswer as error:
                silent.append(f"{source.name} did not answer ({error})")
                continue
            for archive in archives:
                if archive.sha256 == build.sha256:
                    return source, archive
                if archive.sha256 is None:
                    unstated.append((source, archive))
        if unstated:
            return unstated[0]
        if silent:
            raise NoAnswer(f"{build} is not in the store, and {'; '.join(silent)}")
        raise MachineError(
            f"no source offers the build of {build} that is pinned (from {build.source}, SHA-256 "
            f"{build.sha256}). Add that source, or move the pin with `tfmatrix lock --upgrade`"
        )

    def _download(self, build: Build, source: Source, archive: Archive, folder: Path) -> Path:
        with self.show_download(str(build)) as show:

            def on_progress(done: int, total: int | None) -> None:
                if self.cancelled.is_set():
                    raise MachineError("the run was interrupted")
                show(done, total)

            try:
                source.download(archive, folder / "archive", on_progress)
            except NoAnswer as error:
                raise NoAnswer(f"{source.name} did not answer for {build} ({error})") from error
        return folder / "archive"

    def _unpack(self, build: Build, source: Source, archive: Archive, folder: Path, sha256: str) -> Path:
        unpacked = folder / "unpacked"
        unpacked.mkdir()
        source.unpack(archive, folder / "archive", unpacked)
        return self.store.add(self._entry(build, source.name, sha256), _find_program(build, unpacked))

    def _entry(self, build: Build, source: str, sha256: str) -> StoredBuild:
        return StoredBuild(build.name, str(build.version), self.platform, source, sha256)


@contextmanager
def _installing(build: Build) -> Iterator[str]:
    """Gives the build's SHA-256, and turns trouble with the disk into the build's failure."""
    assert build.sha256, f"{build} was not resolved"
    try:
        yield build.sha256
    except OSError as error:
        raise MachineError(f"{build} could not be installed: {error.strerror}") from error


def _verify(build: Build, file: Path, sha256: str) -> None:
    if (actual := file_sha256(file)) != sha256:
        raise Rejected(f"{build} has SHA-256 {actual}, not {sha256}")


def _find_program(build: Build, folder: Path) -> Path:
    """Layouts differ by age and maker; the program is the largest file of its name."""
    named = folder.rglob(f"{program_name(build.name)}*")
    files = [path for path in named if path.is_file() and not path.is_symlink()]
    if not files:
        raise Rejected(f"the archive of {build} holds no {program_name(build.name)}")
    return max(files, key=lambda path: path.stat().st_size)
