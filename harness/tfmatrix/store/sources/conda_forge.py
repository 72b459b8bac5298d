"""conda-forge's builds, found through py-rattler."""

import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.data import provider_facts
from tfmatrix.model.toolchain import ENGINES, short_name
from tfmatrix.model.versions import Version
from tfmatrix.store.contents import use_lock
from tfmatrix.store.http import Http
from tfmatrix.store.source import Archive, NoAnswer, OnProgress, Rejected, Release, Source

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

CHANNEL = "conda-forge"
_SUBDIRS = {
    "linux_amd64": "linux-64",
    "linux_arm64": "linux-aarch64",
    "darwin_amd64": "osx-64",
    "darwin_arm64": "osx-arm64",
}
_INDEX_SECONDS = 180


class CondaForge(Source):
    name = CHANNEL

    def __init__(self, store_root: Path, http: Http) -> None:
        self._store_root = store_root
        self._http = http
        self._asking = threading.Lock()
        self._silence: str | None = None

    def releases(self, package: str, platform: str) -> list[Release]:
        return [Release(version) for version in self._records(package, platform)]

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        records = self._records(package, platform).get(version, [])
        records.sort(key=lambda record: (record.build_number, record.file_name), reverse=True)
        return [Archive(record.url, record.sha256.hex()) for record in records if record.sha256]

    def download(self, archive: Archive, target: Path, on_progress: OnProgress) -> None:
        self._http.download(archive.address, target, on_progress)

    def unpack(self, archive: Archive, file: Path, folder: Path) -> None:
        from rattler.package_streaming import extract

        # rattler tells the two package formats apart by the file's name.
        named = file.rename(file.with_name(archive.address.rpartition("/")[2]))
        try:
            extract(named, folder)
        except Exception as error:  # rattler's errors share no base class
            raise Rejected(f"{named.name} could not be unpacked: {error}") from error

    def _records(self, package: str, platform: str) -> "dict[Version, list[RepoDataRecord]]":
        found: dict[Version, list[RepoDataRecord]] = {}
        if name := _conda_name(package):
            for record in self._query(name, _SUBDIRS[platform]):
                with suppress(ValueError):
                    found.setdefault(Version.parse(str(record.version)), []).append(record)
        return found

    def _query(self, name: str, subdir: str) -> "list[RepoDataRecord]":
        import asyncio

        with self._asking:
            if self._silence is None:
                query = self._gateway.query([CHANNEL], [subdir], [name], recursive=False)  # type: ignore[list-item]
                try:
                    with use_lock(self._store_root, "conda"):
                        return list(asyncio.run(asyncio.wait_for(query, _INDEX_SECONDS))[0])
                except Exception as error:  # rattler's errors share no base class
                    self._silence = str(error).partition("\n")[0] or "timed out"
            raise NoAnswer(self._silence)

    @cached_property
    def _gateway(self) -> "Gateway":
        from rattler import Gateway

        return Gateway(cache_dir=self._store_root / "conda")


def _conda_name(package: str) -> str | None:
    """conda-forge names have no namespace, so a stranger's `someone/random` must not get HashiCorp's."""
    if package in ENGINES:
        return package
    if package == f"hashicorp/{short_name(package)}" or package in provider_facts()["conda_forge"]:
        return f"terraform-provider-{short_name(package)}"
    return None
