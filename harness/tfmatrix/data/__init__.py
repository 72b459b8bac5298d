"""Facts about providers and clouds, kept as data files beside this module."""

from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent


def _load(path: Path) -> dict[str, Any]:
    import yaml

    loaded: dict[str, Any] = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    return loaded


@cache
def provider_facts() -> dict[str, Any]:
    return _load(_FOLDER / "providers.yaml")


@cache
def cloud_facts(provider_type: str) -> dict[str, Any]:
    """Placeholder `env`, provider `settings` and `stubs` that let a cloud's provider plan offline."""
    path = _FOLDER / "clouds" / f"{provider_type}.yaml"
    return _load(path) if path.is_file() else {}


def is_offline(provider: str) -> bool:
    return provider.rpartition("/")[2] in provider_facts()["offline"]
