"""The module registry protocol."""

from dataclasses import dataclass

from tfmatrix.model.versions import Constraint
from tfmatrix.store.http import Http, Reply
from tfmatrix.store.modules.address import (
    ArchivePackage,
    GitPackage,
    ModuleUnavailable,
    RegistryPackage,
    parse,
)
from tfmatrix.store.registry import Registries, resolve
from tfmatrix.store.source import NoAnswer
from tfmatrix.store.sources.listing import by_version
from tfmatrix.store.urls import without_secrets


@dataclass(frozen=True)
class _Release:
    version: str


@dataclass(frozen=True)
class _Module:
    versions: list[_Release] | None


@dataclass(frozen=True)
class _Index:
    modules: list[_Module]


@dataclass(frozen=True)
class _Download:
    location: str


class ModuleRegistry:
    def __init__(self, http: Http) -> None:
        self._registries = Registries(http)

    def newest(self, package: RegistryPackage, constraint: Constraint | None) -> str:
        """The version that an engine would choose, as the registry spells it."""
        reply = self._get(package, "versions")
        modules = reply.json(_Index).modules if reply else []
        listed = by_version((r.version, r.version) for module in modules[:1] for r in module.versions or ())
        if not listed:
            raise ModuleUnavailable(f"the registry has no module {package}. Check the block's `source`")
        exact = {term.bound for term in constraint.terms if term.operator == "="} if constraint else set()
        stable_or_named = [version for version in listed if not version.label or version in exact]
        allowed = [version for version in stable_or_named if not constraint or constraint.allows(version)]
        if not allowed:
            raise ModuleUnavailable(
                f"the module {package} has no version {constraint or 'but pre-releases'}; "
                f"its newest is {max(listed)}"
            )
        return listed[max(allowed)]

    def locate(self, package: RegistryPackage, version: str) -> tuple[GitPackage | ArchivePackage, str]:
        """Where that version's files are, and the folder among them that is the module."""
        reply = self._get(package, f"{version}/download")
        if not reply:
            raise ModuleUnavailable(f"the registry has no version {version} of the module {package}")
        location = reply.headers.get("x-terraform-get") or reply.json(_Download).location
        if location.startswith(("/", "./", "../")):
            # Resolving an address folds the `//` that sets off its folder.
            path, mark, rest = location[1:].partition("//")
            location = resolve(reply.url, location[0] + path) + mark + rest
        found, subdir = parse(location, from_registry=True) or (None, "")
        if not isinstance(found, GitPackage | ArchivePackage):
            shown = without_secrets(location)
            raise ModuleUnavailable(
                f"the registry puts {package} {version} at {shown!r}, which is no address"
            )
        return found, subdir

    def _get(self, package: RegistryPackage, path: str) -> Reply | None:
        try:
            return self._registries.get(package.host, "modules.v1", f"{package.name}/{path}")
        except NoAnswer as error:
            raise NoAnswer(f"the registry did not answer for the module {package} ({error})") from error
