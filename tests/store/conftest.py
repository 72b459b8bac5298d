import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from tests.servers import PLATFORM, Server, Vendors
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store import retries
from tfmatrix.store.cache import Store
from tfmatrix.store.http import Http
from tfmatrix.store.installer import Installer
from tfmatrix.store.source import Source
from tfmatrix.store.sources import open_sources


@pytest.fixture(autouse=True)
def vendors(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Vendors]:
    """Every base address is on loopback in every test."""
    server = Vendors(tmp_path)
    for name in [name for name in os.environ if name.startswith("TF_TOKEN_")]:
        monkeypatch.delenv(name)
    for name, value in {**server.environment, "no_proxy": "127.0.0.1,localhost"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.01)
    yield server
    server.stop()


@pytest.fixture
def server() -> Iterator[Server]:
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def private(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Vendors]:
    """A registry behind TLS, with its own certificate authority in SSL_CERT_FILE."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    server = Vendors(tmp_path, context)
    yield server
    server.stop()


@pytest.fixture
def http() -> Iterator[Http]:
    with closing(Http()) as http:
        yield http


@pytest.fixture
def empty_store(tmp_path: Path) -> Iterator[Store]:
    with closing(Store(tmp_path / "store")) as store:
        yield store


@pytest.fixture
def source(tmp_path: Path, empty_store: Store, http: Http) -> Callable[[str], Source]:
    return lambda name: open_sources([name], project_root=tmp_path, store_root=empty_store.root, http=http)[0]


@pytest.fixture
def install(source: Callable[[str], Source], empty_store: Store) -> Callable[..., bytes]:
    """Takes a release all the way into the store, as a new run would, and returns its program."""

    def install(package: str, version: str, source_name: str = "official") -> bytes:
        opened, release = source(source_name), Version.parse(version)
        installer = Installer(empty_store, [opened], PLATFORM)
        archive = opened.archives(package, release, PLATFORM)[0]
        sha256 = archive.sha256 or installer.install_unpinned(Build(package, release), opened, archive)
        return installer.install(Build(package, release, opened.name, sha256)).read_bytes()

    return install
