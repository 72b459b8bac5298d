"""What network and filesystem mirrors share: their folders, their documents and their hashes."""

from dataclasses import dataclass
from pathlib import Path

from tfmatrix.model.toolchain import DEFAULT_HOSTS, ENGINES
from tfmatrix.store.archives import unpack
from tfmatrix.store.checksums import h1
from tfmatrix.store.digests import file_sha256
from tfmatrix.store.source import Archive, Rejected
from tfmatrix.store.urls import without_secrets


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
