"""OpenTofu's releases."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tfmatrix.model.versions import Version
from tfmatrix.store.checksums import fetch_evidence, listed_sha256
from tfmatrix.store.http import Http
from tfmatrix.store.source import Archive, Release, by_version
from tfmatrix.store.urls import replaced_base
from tfmatrix.store.vendor_keys import Vendor, VendorKey

VENDOR = Vendor(
    fingerprint="E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80",
    key_url="https://get.opentofu.org/opentofu.asc",
    key_variable="TFMATRIX_OPENTOFU_KEY",
)


@dataclass(frozen=True)
class _Release:
    id: str
    files: list[str] | None = None

    def filenames(self, platform: str) -> list[str]:
        """Every release has a zip, but a mirror need only keep the tarball."""
        names = (f"tofu_{self.id}_{platform}{ending}" for ending in (".zip", ".tar.gz"))
        return [name for name in names if name in (self.files or ())]


@dataclass(frozen=True)
class _Index:
    versions: list[_Release]


class OpentofuReleases:
    def __init__(self, keys: Path, http: Http) -> None:
        mirror = replaced_base("TFMATRIX_OPENTOFU_URL")
        self.base = mirror or "https://get.opentofu.org/tofu"
        self._downloads = mirror or "https://github.com/opentofu/opentofu/releases/download"
        self._key = VendorKey(VENDOR, mirror, keys, http)
        self._http = http

    def releases(self, _package: str, platform: str) -> list[Release]:
        return [Release(version, bool(entry.filenames(platform))) for version, entry in self._index.items()]

    def archives(self, _package: str, version: Version, platform: str) -> list[Archive]:
        release = self._index.get(version)
        if not release or not (filenames := release.filenames(platform)):
            return []
        folder, name = f"{self._downloads}/v{release.id}", f"tofu_{release.id}_SHA256SUMS"
        checksums = fetch_evidence(self._http, f"{folder}/{name}")
        # Only pre-releases are published without an OpenPGP signature.
        if not version.label or f"{name}.gpgsig" in (release.files or ()):
            self._key.verify(name, checksums, [fetch_evidence(self._http, f"{folder}/{name}.gpgsig")])
        return [Archive(f"{folder}/{file}", listed_sha256(checksums, file)) for file in filenames]

    @cached_property
    def _index(self) -> dict[Version, _Release]:
        reply = self._http.get(f"{self.base}/api.json")
        return by_version((release.id, release) for release in reply.json(_Index).versions) if reply else {}
