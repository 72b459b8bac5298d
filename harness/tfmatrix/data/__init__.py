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
    """What lets a cloud's provider run offline. clouds/aws.yaml explains the keys."""
    path = _FOLDER / "clouds" / f"{provider_type}.yaml"
    return _load(path) if path.is_file() else {}


def serves(provider_type: str, host: str) -> bool:
    """Whether a host, or a pattern of hosts, may be one of that cloud's."""
    domains = cloud_facts(provider_type).get("domains", ())
    return any(f".{host.removesuffix('*')}".endswith(f".{domain}") for domain in domains)


def is_offline(provider: str) -> bool:
    return provider.rpartition("/")[2] in provider_facts()["offline"]


def is_fileless(provider: str) -> bool:
    """Whether a provider reads no file and no environment, so that only its arguments decide its answers."""
    return provider.rpartition("/")[2] in ("null", "random", "time", "tls", "terraform")
