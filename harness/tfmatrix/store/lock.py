"""matrix.lock: what each selector resolved to, and each build's source and SHA-256. It holds no address."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from tfmatrix.errors import Fatal
from tfmatrix.files import replace_file, shown
from tfmatrix.model.versions import Version
from tfmatrix.spec.yaml_file import YamlFile, entry
from tfmatrix.store.cache import Store

LOCK_NAME = "matrix.lock"
FORMAT = 1
_HEADER = "# Written by tfmatrix. A run adds pins; only `tfmatrix lock --upgrade` moves them.\n"

_Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_Version = Annotated[str, AfterValidator(lambda text: str(Version.parse(text)))]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class BuildPin(_Part):
    source: str
    sha256: _Sha256


class LockedModule(_Part):
    resolved: str
    sha256: _Sha256


class Lock(_Part):
    format: int = FORMAT
    selectors: dict[str, dict[str, list[_Version]]] = {}  # package, selector
    builds: dict[str, dict[_Version, dict[str, BuildPin]]] = {}  # package, version, platform
    modules: dict[str, LockedModule] = {}

    @staticmethod
    def read(path: Path) -> "Lock":
        if not path.exists():
            return Lock()
        try:
            file = YamlFile.read(path)
            stated = entry(file.root, "format")
            if stated is None or stated[1].value == str(FORMAT):
                return file.load(Lock) if file.root else Lock()
        except Fatal as error:
            problem = str(error).partition("\n")[0]
            raise Fatal(problem, "Restore it from version control, or delete it to pin afresh.") from error
        raise Fatal(f"{shown(path)} has a format that this tfmatrix does not know.", "Upgrade tfmatrix.")

    def with_pins_of(self, other: "Lock") -> "Lock":
        """These pins, and the other's where these have none."""
        return Lock.model_validate(_filled(self.model_dump(), other.model_dump()))

    def write(self, path: Path) -> None:
        data = self.model_dump()
        for section in ("selectors", "builds", "modules"):
            data[section] = dict(sorted(data[section].items()))
        for package, versions in data["builds"].items():
            data["builds"][package] = {key: versions[key] for key in sorted(versions, key=Version.parse)}
        text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=200, allow_unicode=True)
        replace_file(path, (_HEADER + text).encode())


def _filled(first: Any, second: Any) -> Any:
    if not isinstance(first, dict):
        return first
    return second | {key: _filled(value, second.get(key, {})) for key, value in first.items()}


def write_upgraded(store: Store, path: Path, fresh: Lock, *, keep_unused: bool) -> None:
    """The file is read again, since another process may have added pins meanwhile."""
    with store.lock("matrix-lock"):
        _upgraded(Lock.read(path), fresh, keep_unused=keep_unused).write(path)


def _upgraded(old: Lock, fresh: Lock, *, keep_unused: bool) -> Lock:
    """Other platforms keep their pins of the versions that stay. `keep_unused` is for a night when a
    source was silent, on which it is not known what is still in use."""
    if keep_unused:
        return fresh.with_pins_of(old)
    staying = {
        package: {version: old.builds.get(package, {}).get(version, {}) for version in versions}
        for package, versions in fresh.builds.items()
    }
    return fresh.with_pins_of(Lock(builds=staying))


def changes(old: Lock, new: Lock) -> Iterator[str]:
    for package, selectors in new.selectors.items():
        for selector, versions in selectors.items():
            before = old.selectors.get(package, {}).get(selector, versions)
            if before != versions:
                left = ", ".join(version for version in before if version not in versions)
                came = ", ".join(version for version in versions if version not in before)
                yield f"moved  {package} {selector}: {left or 'nothing'} -> {came or 'nothing'}"
    for package, builds in new.builds.items():
        known = old.builds.get(package, {})
        if added := [version for version in builds if version not in known]:
            yield f"new    {package} {', '.join(added)}"
        for version, platforms in builds.items():
            for platform, pin in platforms.items():
                if version in known and (was := known[version].get(platform)) != pin:
                    origin = f"{was.source} {was.sha256[:12]}" if was else "nothing"
                    yield f"moved  {package} {version} {platform}: {origin} -> {pin.source} {pin.sha256[:12]}"
    for package, builds in old.builds.items():
        if dropped := [version for version in builds if version not in new.builds.get(package, {})]:
            yield f"gone   {package} {', '.join(dropped)}"
    for key, module in new.modules.items():
        if (previous := old.modules.get(key)) is None:
            yield f"new    module {key}: {module.resolved}"
        elif previous != module:
            yield f"moved  module {key}: {previous.resolved} -> {module.resolved}"
