"""Finds a registry's services and asks them."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urljoin

from tfmatrix.model.toolchain import DEFAULT_HOSTS
from tfmatrix.store.http import Http, HttpReply
from tfmatrix.store.source import NoAnswer
from tfmatrix.store.urls import replaced_base, without_secrets

Service = Literal["providers.v1", "modules.v1"]


@dataclass(frozen=True)
class _Discovered:
    url: str
    services: dict[str, object]


class Registries:
    """A host of None means the default registry: OpenTofu's, or whatever replaces it."""

    def __init__(self, http: Http) -> None:
        self.default = replaced_base("TFMATRIX_REGISTRY_URL") or f"https://{DEFAULT_HOSTS['opentofu']}"
        self._http = http
        self._discovered: dict[str | None, _Discovered] = {}

    def get(self, host: str | None, service: Service, path: str) -> HttpReply | None:
        found = self._discover(host)
        base = found.services.get(service)
        if not isinstance(base, str):
            raise NoAnswer(f"{without_secrets(found.url)}: this host offers no {service} service")
        return self._http.get(f"{resolve(found.url, base).rstrip('/')}/{path}", registry=self._address(host))

    def _address(self, host: str | None) -> str:
        return f"https://{host}" if host else self.default

    def _discover(self, host: str | None) -> _Discovered:
        if host not in self._discovered:
            url = f"{self._address(host)}/.well-known/terraform.json"
            reply = self._http.get(url)
            services = reply.json(dict[str, object]) if reply else {}
            self._discovered[host] = _Discovered(reply.url if reply else url, services)
        return self._discovered[host]


def resolve(document_url: str, address: str) -> str:
    """An address that a server gave, which may be relative to its document."""
    try:
        return urljoin(document_url, address)
    except ValueError:
        raise NoAnswer(f"{without_secrets(document_url)}: it gives an address that is not usable") from None
