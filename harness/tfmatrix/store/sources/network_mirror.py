"""The provider network mirror protocol."""

import re
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.model.versions import Version
from tfmatrix.store.http import Http
from tfmatrix.store.registry import resolve
from tfmatrix.store.source import Archive, OnProgress, Release, Source
from tfmatrix.store.sources.listing import by_version
from tfmatrix.store.sources.mirror import HashedArchive, VersionDocument, mirror_folders, unpack_checked
from tfmatrix.store.urls import base_address, is_confidential, without_secrets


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
