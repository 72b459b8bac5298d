"""The provider registry protocol."""

import os
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.model.versions import Version
from tfmatrix.store.checksums import fetch_evidence, listed_sha256
from tfmatrix.store.http import Http
from tfmatrix.store.registry import Registries, resolve
from tfmatrix.store.signatures import BadSignature, UnknownKey, read_keys, verify
from tfmatrix.store.source import Archive, Rejected, Release, by_version
from tfmatrix.store.vendor_keys import key_file

_KEY_VARIABLE = "TFMATRIX_REGISTRY_KEY"


@dataclass(frozen=True)
class _Platform:
    os: str
    arch: str


@dataclass(frozen=True)
class _Release:
    version: str
    protocols: list[str] | None = None
    platforms: list[_Platform] | None = None

    def built_for(self, platform: str) -> bool:
        """A registry need not list platforms; then only asking for the package tells."""
        return not self.platforms or any(f"{p.os}_{p.arch}" == platform for p in self.platforms)


@dataclass(frozen=True)
class _Index:
    versions: list[_Release] | None


@dataclass(frozen=True)
class _Key:
    ascii_armor: str


@dataclass(frozen=True)
class _Keys:
    gpg_public_keys: list[_Key] | None = None


@dataclass(frozen=True)
class _Package:
    filename: str
    download_url: str
    shasum: str
    shasums_url: str
    shasums_signature_url: str = ""
    signing_keys: _Keys | None = None


class ProviderRegistry:
    def __init__(self, http: Http) -> None:
        self._registries = Registries(http)
        self.base = self._registries.default
        self._http = http
        self._indexes: dict[str, dict[Version, _Release]] = {}

    def releases(self, package: str, platform: str) -> list[Release]:
        host, _ = _split(package)
        return [
            Release(version, release.built_for(platform), _protocols(release, host))
            for version, release in self._index(package).items()
        ]

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        release = self._index(package).get(version)
        if not release or not release.built_for(platform):
            return []
        host, name = _split(package)
        path = f"{name}/{release.version}/download/{platform.replace('_', '/')}"
        if not (reply := self._registries.get(host, "providers.v1", path)):
            return []
        found = reply.json(_Package)
        checksums = fetch_evidence(self._http, resolve(reply.url, found.shasums_url))
        offered = (found.signing_keys and found.signing_keys.gpg_public_keys) or []
        # OpenTofu's registry alone lists providers whose authors gave it no key.
        if offered or host:
            signature = fetch_evidence(self._http, resolve(reply.url, found.shasums_signature_url))
            _verify(f"{package} {version}", checksums, signature, offered)
        sha256 = listed_sha256(checksums, found.filename)
        if sha256 != found.shasum.lower():
            raise Rejected(f"the registry and the checksum list disagree about {found.filename}")
        return [Archive(resolve(reply.url, found.download_url), sha256)]

    def _index(self, package: str) -> dict[Version, _Release]:
        if package not in self._indexes:
            host, name = _split(package)
            reply = self._registries.get(host, "providers.v1", f"{name}/versions")
            listed = (reply and reply.json(_Index).versions) or []
            self._indexes[package] = by_version((release.version, release) for release in listed)
        return self._indexes[package]


def _verify(release: str, checksums: bytes, signature: bytes, offered: list[_Key]) -> None:
    keys = read_keys("\n".join(key.ascii_armor for key in offered).encode())
    if path := os.environ.get(_KEY_VARIABLE):
        keys += read_keys(key_file(_KEY_VARIABLE, Path(path)))
    subject = f"the signature on the checksum list of {release}"
    try:
        # Registries keep a key as it was uploaded, so the engines overlook its expiry too.
        verify(checksums, signature, keys, expiry=False)
    except UnknownKey as error:
        raise Rejected(
            f"{subject} {error}. Registries often lack the keys of older releases. Get that key from the "
            f"provider's authors, and set {_KEY_VARIABLE} to a file that holds it"
        ) from None
    except BadSignature as error:
        raise Rejected(f"{subject} {error}") from None


def _split(package: str) -> tuple[str | None, str]:
    host, _, name = package.partition("/")
    return (host, name) if "/" in name else (None, package)


def _protocols(release: _Release, host: str | None) -> tuple[int, ...]:
    # OpenTofu's registry says 5.0 of every release that has no manifest, whatever it speaks.
    if host is None and release.protocols == ["5.0"]:
        return ()
    majors = {text.partition(".")[0] for text in release.protocols or ()}
    return tuple(sorted(int(major) for major in majors if major.isdecimal()))
