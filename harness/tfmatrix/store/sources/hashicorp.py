"""HashiCorp's releases site: Terraform, and the providers hosted beside it."""

from dataclasses import dataclass
from pathlib import Path

from tfmatrix.model.toolchain import program_name
from tfmatrix.model.versions import Version
from tfmatrix.store.checksums import fetch_evidence, listed_sha256
from tfmatrix.store.http import Http
from tfmatrix.store.source import Archive, Rejected, Release, by_version
from tfmatrix.store.urls import replaced_base
from tfmatrix.store.vendor_keys import Vendor, VendorKey

VENDOR = Vendor(
    fingerprint="C874011F0AB405110D02105534365D9472D7468F",
    key_url="https://www.hashicorp.com/.well-known/pgp-key.txt",
    key_variable="TFMATRIX_RELEASES_KEY",
    second_key_url="https://keybase.io/hashicorp/pgp_keys.asc",
)
# On releases from before April 2021 the plain `.sig` may be the revoked key's.
_SIGNATURES = (".72D7468F.sig", ".sig")
# The site has answered 403 for what it does not have.
_ABSENT = (403, 404)


@dataclass(frozen=True)
class _Build:
    os: str
    arch: str
    filename: str


@dataclass(frozen=True)
class _Release:
    version: str
    shasums: str | None = None
    builds: list[_Build] | None = None

    def filenames(self, platform: str) -> list[str]:
        return [build.filename for build in self.builds or () if f"{build.os}_{build.arch}" == platform]


@dataclass(frozen=True)
class _Index:
    versions: dict[str, _Release]


class HashicorpReleases:
    def __init__(self, keys: Path, http: Http) -> None:
        mirror = replaced_base("TFMATRIX_RELEASES_URL")
        self.base = mirror or "https://releases.hashicorp.com"
        self._key = VendorKey(VENDOR, mirror, keys, http)
        self._http = http
        self._indexes: dict[str, dict[Version, _Release]] = {}

    def hosts(self, package: str) -> bool:
        return bool(self._index(package))

    def releases(self, package: str, platform: str) -> list[Release]:
        index = self._index(package)
        return [Release(version, bool(release.filenames(platform))) for version, release in index.items()]

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        release = self._index(package).get(version)
        if not release or not (filenames := release.filenames(platform)):
            return []
        product, filename = program_name(package), filenames[0]
        # The index is not signed, so it must not pass off another signed build as this one.
        if not (filename.startswith(f"{product}_{version}_") and filename.endswith(f"_{platform}.zip")):
            raise Rejected(f"the index gives {filename} as {product} {version} for {platform}")
        folder = f"{self.base}/{product}/{release.version}"
        name = release.shasums or f"{product}_{release.version}_SHA256SUMS"
        checksums = fetch_evidence(self._http, f"{folder}/{name}")
        replies = [self._http.get(f"{folder}/{name}{ending}", absent=_ABSENT) for ending in _SIGNATURES]
        self._key.verify(name, checksums, [reply.body for reply in replies if reply])
        return [Archive(f"{folder}/{filename}", listed_sha256(checksums, filename))]

    def oldest_protocol(self, package: str, version: Version, platform: str) -> int | None:
        """The site states it in a header on the zip, which is how Terraform 0.10 and 0.11 choose."""
        release = self._index(package).get(version)
        if release and (filenames := release.filenames(platform)):
            url = f"{self.base}/{program_name(package)}/{release.version}/{filenames[0]}"
            reply = self._http.get(url, absent=(*_ABSENT, 405, 501), method="HEAD")
            if reply and (stated := reply.headers.get("x-terraform-protocol-version", "")).isdecimal():
                return int(stated)
        return None

    def _index(self, package: str) -> dict[Version, _Release]:
        if package not in self._indexes:
            url = f"{self.base}/{program_name(package)}/index.json"
            # The site certainly has Terraform, so there a 403 is somebody's refusal.
            reply = self._http.get(url, absent=(404,) if package == "terraform" else _ABSENT)
            listed = reply.json(_Index).versions if reply else {}
            self._indexes[package] = by_version(pair for pair in listed.items() if "+" not in pair[0])
        return self._indexes[package]
