"""Loopback servers that follow the vendors' documented formats."""

import hashlib
import io
import json
import os
import ssl
import subprocess
import tarfile
import threading
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tests.store.pgp import Key

PLATFORM = "linux_amd64"
Files = Mapping[str, bytes | str]
Answer = Callable[["Request"], None]


class Request(BaseHTTPRequestHandler):
    server: "Server"

    def do_GET(self) -> None:
        self.server.requests.append(self)
        with suppress(OSError):
            self.answer(self.server.routes.get(self.path.partition("?")[0], status(404)))

    do_CONNECT = do_HEAD = do_GET

    def answer(self, route: Any) -> None:
        """A route is bytes, a JSON document, or a function that answers."""
        if callable(route):
            route(self)
        elif isinstance(route, bytes):
            self.reply(200, route)
        else:
            self.reply(200, json.dumps(route).encode(), {"Content-Type": "application/json"})

    def reply(self, code: int, body: bytes = b"", headers: Mapping[str, str] = {}) -> None:
        self.send_response(code)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Tests read `Server.requests` instead."""


class Server(ThreadingHTTPServer):
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes: dict[str, Any] = {}
        self.requests: list[Request] = []
        self.stopped = threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests]

    def stop(self) -> None:
        if not self.stopped.is_set():
            self.stopped.set()
            self.shutdown()
            self.server_close()


def status(code: int, **headers: str) -> Answer:
    return lambda request: request.reply(code, b"", {k.replace("_", "-"): v for k, v in headers.items()})


def hang(request: Request) -> None:
    request.server.stopped.wait()


def cut_short(body: bytes) -> Answer:
    return lambda request: request.reply(200, body[: len(body) // 2], {"Content-Length": str(len(body))})


def in_turn(*routes: Any) -> Answer:
    """Each route once, and the last from then on."""
    waiting = list(routes)
    return lambda request: request.answer(waiting.pop(0) if len(waiting) > 1 else waiting[0])


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def tarred(files: Files, links: Mapping[str, str] = {}) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, target in links.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def checksum_list(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{sha256(content)}  {name}\n" for name, content in files.items()).encode()


class Vendors(Server):
    """HashiCorp's releases site, OpenTofu's releases and a registry, all signing with one test key."""

    def __init__(self, folder: Path, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.key = Key()
        self.signer = self.key.add_subkey()
        self.key_file = folder / f"{self.key.fingerprint}.asc"
        self.key_file.write_bytes(self.key.armored())
        self.routes["/.well-known/terraform.json"] = {
            "providers.v1": "/v1/providers/",
            "modules.v1": "/v1/modules/",
        }

    @property
    def environment(self) -> dict[str, str]:
        return {
            "TFMATRIX_RELEASES_URL": f"{self.url}/releases",
            "TFMATRIX_OPENTOFU_URL": f"{self.url}/tofu",
            "TFMATRIX_REGISTRY_URL": self.url,
            "TFMATRIX_RELEASES_KEY": str(self.key_file),
            "TFMATRIX_OPENTOFU_KEY": str(self.key_file),
        }

    def add_release(self, product: str, version: str, program: bytes, platform: str = PLATFORM) -> str:
        """Publish on the releases site. Like the others, it returns the archive's path."""
        folder, sums = f"/releases/{product}/{version}", f"{product}_{version}_SHA256SUMS"
        filename = f"{product}_{version}_{platform}.zip"
        inner = product if product == "terraform" else f"{product}_v{version}_x5"
        self._publish(folder, sums, ".72D7468F.sig", {filename: zipped({inner: program, "LICENSE.txt": "x"})})
        system, arch = platform.split("_")
        build = {"name": product, "version": version, "os": system, "arch": arch, "filename": filename}
        index = self.routes.setdefault(f"/releases/{product}/index.json", {"name": product, "versions": {}})
        index["versions"][version] = {
            "name": product,
            "version": version,
            "shasums": sums,
            "shasums_signature": f"{sums}.sig",
            "shasums_signatures": [f"{sums}.72D7468F.sig", f"{sums}.sig"],
            "builds": [{**build, "url": f"{self.url}/not-the-mirror/{filename}"}],
        }
        return f"{folder}/{filename}"

    def add_opentofu(
        self,
        version: str,
        program: bytes,
        platform: str = PLATFORM,
        *,
        ending: str = ".zip",
        signed: bool = True,
    ) -> str:
        folder, sums = f"/tofu/v{version}", f"tofu_{version}_SHA256SUMS"
        filename = f"tofu_{version}_{platform}{ending}"
        archive = (zipped if ending == ".zip" else tarred)({"tofu": program, "README.md": "x"})
        self._publish(folder, sums, ".gpgsig" if signed else None, {filename: archive})
        self.routes[f"{folder}/{sums}.sig"] = b"cosign's, which is not OpenPGP"
        files = [path.rpartition("/")[2] for path in self.routes if path.startswith(f"{folder}/")]
        index = self.routes.setdefault("/tofu/api.json", {"versions": []})
        index["versions"].insert(0, {"id": version, "files": files})
        return f"{folder}/{filename}"

    def add_provider(
        self, name: str, version: str, program: bytes, platform: str = PLATFORM, protocols: str = "5.0"
    ) -> str:
        """Publish NAMESPACE/TYPE in the registry."""
        product = f"terraform-provider-{name.partition('/')[2]}"
        folder, sums = f"/files/{name}/{version}", f"{product}_{version}_SHA256SUMS"
        filename, archive = f"{product}_{version}_{platform}.zip", zipped({f"{product}_v{version}": program})
        self._publish(folder, sums, ".sig", {filename: archive})
        where = dict(zip(("os", "arch"), platform.split("_"), strict=True))
        index = self.routes.setdefault(f"/v1/providers/{name}/versions", {"versions": []})
        index["versions"].append({"version": version, "protocols": protocols.split(), "platforms": [where]})
        key = {"key_id": self.key.fingerprint[-16:], "ascii_armor": self.key.armored().decode()}
        self.routes[f"/v1/providers/{name}/{version}/download/{where['os']}/{where['arch']}"] = {
            **where,
            "protocols": protocols.split(),
            "filename": filename,
            "download_url": f"{self.url}{folder}/{filename}",
            "shasum": sha256(archive),
            "shasums_url": f"{folder}/{sums}",
            "shasums_signature_url": f"{folder}/{sums}.sig",
            "signing_keys": {"gpg_public_keys": [key]},
        }
        return f"{folder}/{filename}"

    def add_module(self, name: str, version: str, files: Files | None = None, *, location: str = "") -> str:
        """Publish NAMESPACE/NAME/SYSTEM in the registry, as a tarball unless it is at `location`."""
        path = f"/files/{name}/{version}.tar.gz"
        self.routes[path] = tarred(files or {})
        index = self.routes.setdefault(f"/v1/modules/{name}/versions", {"modules": [{"versions": []}]})
        index["modules"][0]["versions"].append({"version": version})
        self.routes[f"/v1/modules/{name}/{version}/download"] = status(204, X_Terraform_Get=location or path)
        return path

    def _publish(self, folder: str, sums: str, signature: str | None, archives: Mapping[str, bytes]) -> None:
        self.routes |= {f"{folder}/{name}": content for name, content in archives.items()}
        listed = self.routes[f"{folder}/{sums}"] = checksum_list(archives)
        if signature:
            self.routes[f"{folder}/{sums}{signature}"] = self.signer.sign(listed)


class Repository:
    """A git repository, which a `Server` can publish through git's plain-file HTTP protocol."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments: str) -> str:
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *who, *arguments], cwd=self.folder, env=environment, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    def commit(self, files: Mapping[str, str], *, tag: str = "") -> str:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--message=Change")
        if tag:
            self.git("tag", "--force", "--message=Release", tag)
        return self.git("rev-parse", "HEAD")

    def publish(self, server: Server) -> str:
        self.git("update-server-info")
        inside, base = self.folder / ".git", f"/{self.folder.name}.git"
        for path in (path for path in inside.rglob("*") if path.is_file()):
            server.routes[f"{base}/{path.relative_to(inside)}"] = path.read_bytes()
        return server.url + base
