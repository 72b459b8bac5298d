"""The makers' own builds: each package goes to the service that publishes it."""

from pathlib import Path

from tfmatrix.model.toolchain import short_name
from tfmatrix.model.versions import Version
from tfmatrix.store.archives import unpack
from tfmatrix.store.http import Http
from tfmatrix.store.source import Archive, OnProgress, Release, Source
from tfmatrix.store.sources.hashicorp import HashicorpReleases
from tfmatrix.store.sources.opentofu import OpentofuReleases
from tfmatrix.store.sources.provider_registry import ProviderRegistry
from tfmatrix.store.urls import without_secrets


class Official(Source):
    name = "official"

    def __init__(self, keys: Path, http: Http) -> None:
        self._hashicorp = HashicorpReleases(keys, http)
        self._opentofu = OpentofuReleases(keys, http)
        self._registry = ProviderRegistry(http)
        self._http = http

    @property
    def identity(self) -> str:
        return without_secrets(f"official {self._hashicorp.base} {self._opentofu.base} {self._registry.base}")

    def releases(self, package: str, platform: str) -> list[Release]:
        return self._publisher(package).releases(package, platform)

    def archives(self, package: str, version: Version, platform: str) -> list[Archive]:
        return self._publisher(package).archives(package, version, platform)

    def oldest_protocol(self, package: str, version: Version, platform: str) -> int | None:
        if self._publisher(package) is self._hashicorp:
            return self._hashicorp.oldest_protocol(package, version, platform)
        return None

    def download(self, archive: Archive, target: Path, on_progress: OnProgress) -> None:
        self._http.download(archive.address, target, on_progress)

    def unpack(self, archive: Archive, file: Path, folder: Path) -> None:
        name = without_secrets(archive.address).rpartition("/")[2]
        unpack(file, folder, name=name, is_zip=not name.endswith(".tar.gz"))

    def _publisher(self, package: str) -> HashicorpReleases | OpentofuReleases | ProviderRegistry:
        if package == "opentofu":
            return self._opentofu
        if package == "terraform":
            return self._hashicorp
        # A silent releases site is not passed over: the registry's hashicorp/* are different builds.
        if package == f"hashicorp/{short_name(package)}" and self._hashicorp.hosts(package):
            return self._hashicorp
        return self._registry
