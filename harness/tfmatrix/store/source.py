"""What every source offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import MachineError
from tfmatrix.model.versions import Version

# Told the bytes so far, and the total if it is known.
OnProgress = Callable[[int, int | None], None]


class NoAnswer(MachineError):
    """The source did not answer, which says nothing about what it has."""


class Rejected(MachineError):
    """A signature, checksum or archive failed its check. No other source is tried in its place."""


@dataclass(frozen=True)
class Release:
    version: Version
    built: bool = True  # False: released, but not for this platform
    protocols: tuple[int, ...] = ()  # a provider's plugin protocols, where the source knows them reliably


@dataclass(frozen=True)
class Archive:
    address: str
    sha256: str | None  # None: the source states none, so the first download sets the pin


class Source(ABC):
    """Lists releases and supplies their archives."""

    name: str  # as lock files and results show it: never an address

    @property
    def identity(self) -> str:
        """Tells two sources of one name apart, so that their cached listings stay apart."""
        return self.name

    @abstractmethod
    def releases(self, package: str, platform: str) -> list[Release]:
        """Every release; none if the source answers and does not carry the package."""

    @abstractmethod
    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        """That release's builds, the preferred one first, with any signature already verified."""

    def oldest_protocol(self, package: str, version: Version, platform: str) -> int | None:
        """The oldest plugin protocol of a provider's release, where the source tells it only when asked."""
        return None

    @abstractmethod
    def download(self, archive: Archive, target: Path, on_progress: OnProgress) -> None:
        """Write the archive to `target`. The store checks its SHA-256."""

    @abstractmethod
    def unpack(self, archive: Archive, file: Path, folder: Path) -> None:
        """Unpack the verified `file`. The store finds the program in `folder` by its name."""
