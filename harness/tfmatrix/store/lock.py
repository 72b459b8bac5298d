"""matrix.lock: what each selector resolved to, and each build's source and SHA-256. It holds no address."""

from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from tfmatrix.errors import Fatal
from tfmatrix.files import replace_file, shown
from tfmatrix.model.versions import Version
from tfmatrix.spec.yaml_file import YamlFile, entry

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
