"""What every source offers."""

import os
import platform
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tfmatrix.errors import Fatal, MachineError, suggestion
from tfmatrix.model.versions import Version

# Told the bytes so far, and the total if it is known.
OnProgress = Callable[[int, int | None], None]
PLATFORMS = ("linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
T = TypeVar("T")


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


def checked_platform(name: str) -> str:
    if name not in PLATFORMS:
        raise Fatal(f"There are no builds for the platform '{name}'.", suggestion(name, PLATFORMS))
    return name


def platform_for(runtime: str) -> str:
    """Containers and the sandbox always take Linux builds."""
    machine = platform.machine().lower()
    system = sys.platform if runtime == "host" else "linux"
    native = f"{system}_{_ARCHITECTURES.get(machine, machine)}"
    return checked_platform(os.environ.get("TFMATRIX_PLATFORM") or native)


def by_version(listed: Iterable[tuple[str, T]]) -> dict[Version, T]:
    """Entries whose name is no version are left out, and `1.2.3+extra` never hides a plain `1.2.3`."""
    found: dict[Version, T] = {}
    for text, entry in sorted(listed, key=lambda pair: "+" in pair[0]):
        with suppress(ValueError):
            found.setdefault(Version.parse(text), entry)
    return found
