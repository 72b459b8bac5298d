"""HTTP for every source. Nothing heavy is imported until the first request."""

import io
import math
import os
import re
import threading
import time
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar
from urllib.parse import urlsplit

from tfmatrix import __version__, limits
from tfmatrix.errors import Fatal
from tfmatrix.store.source import NoAnswer, OnProgress, Rejected
from tfmatrix.store.urls import is_confidential, without_secrets

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

DOCUMENT_BYTES = 64 * limits.MIB
_CONNECT_SECONDS = 10
_TIMEOUTS_PER_DOCUMENT = 10
_PREFIX = "TF_TOKEN_"


def timeout_seconds() -> float:
    """How long a server may stay silent."""
    text = os.environ.get("TFMATRIX_HTTP_TIMEOUT") or "30"
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise Fatal(f"TFMATRIX_HTTP_TIMEOUT is '{text}'.", "Set it to a number of seconds, such as 10.")


@dataclass(frozen=True)
class HttpReply:
    url: str  # after redirects, which is what relative addresses in it refer to
    headers: Mapping[str, str]
    body: bytes

    def json(self, shape: type[T]) -> T:
        """The body as the dataclass `shape`. Anything else, such as a proxy's login page, is no answer."""
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(shape).validate_json(self.body)
        except ValidationError:
            raise NoAnswer(f"{without_secrets(self.url)}: not the JSON document expected there") from None


class Http:
    def __init__(self) -> None:
        self._client: httpx.Client | None = None
        self._opening = threading.Lock()
        self._silent_hosts: dict[bytes, str] = {}

    def get(
        self, url: str, *, absent: Container[int] = (404,), registry: str | None = None, method: str = "GET"
    ) -> HttpReply | None:
        """A small document; None if the server says that there is none.

        A request to a registry's API, on whatever host, carries the token of the `registry` address.
        """

        def attempt() -> HttpReply | None:
            body = io.BytesIO()
            deadline = time.monotonic() + timeout_seconds() * _TIMEOUTS_PER_DOCUMENT

            def check_pace(_done: int, _total: int | None) -> None:
                if time.monotonic() > deadline:
                    raise NoAnswer(f"{without_secrets(url)}: the reply came too slowly")

            response = self._receive(url, body, DOCUMENT_BYTES, check_pace, absent, registry, method)
            if response.status_code in absent:
                return None
            return HttpReply(str(response.url), response.headers, body.getvalue())

        return self._persist(url, attempt, registry)

    def download(self, url: str, target: Path, on_progress: OnProgress) -> None:
        """Write all of `url` to `target`, or leave no file."""

        def attempt() -> None:
            with target.open("wb") as file:
                self._receive(url, file, limits.ARCHIVE_BYTES, on_progress)

        try:
            self._persist(url, attempt)
        except BaseException:
            target.unlink(missing_ok=True)
            raise

    def close(self) -> None:
        with self._opening:
            if self._client:
                self._client.close()
                self._client = None

    def _persist(self, url: str, attempt: Callable[[], T], registry: str | None = None) -> T:
        import httpx

        from tfmatrix.store.retries import concerns_whole_host, with_retries

        # `from None` throughout: the libraries' own messages quote whole URLs.
        try:
            return with_retries(attempt)
        except httpx.HTTPError as error:
            failed, reason = error.request.url, _reason(error, registry)
            if concerns_whole_host(error):
                self._silent_hosts[failed.netloc] = reason
            raise NoAnswer(without_secrets(f"{failed}: {reason}")) from None
        except (httpx.InvalidURL, ValueError):
            raise NoAnswer(f"{without_secrets(url)}: not a usable address") from None

    def _receive(
        self,
        url: str,
        file: BinaryIO,
        limit: int,
        on_progress: OnProgress,
        absent: Container[int] = (),
        registry: str | None = None,
        method: str = "GET",
    ) -> "httpx.Response":
        # httpx drops the token at a redirect to another host or port.
        with self._open().stream(method, url, headers=authorization(url, registry)) as response:
            if response.status_code in absent:
                return response
            response.raise_for_status()
            total = int(response.headers.get("content-length", 0))
            for chunk in response.iter_bytes():
                if max(total, file.tell() + len(chunk)) > limit:
                    raise Rejected(f"{without_secrets(url)} is larger than {limit // limits.MIB} MiB")
                file.write(chunk)
                on_progress(response.num_bytes_downloaded, total or None)
            return response

    def _skip_silent_host(self, request: "httpx.Request") -> None:
        if reason := self._silent_hosts.get(request.url.netloc):
            raise NoAnswer(without_secrets(f"{request.url.netloc.decode()}: {reason}"))

    def _open(self) -> "httpx.Client":
        with self._opening:
            if self._client is None:
                self._client = _new_client(self._skip_silent_host)
            return self._client


def _new_client(before_request: "Callable[[httpx.Request], None]") -> "httpx.Client":
    import httpx

    seconds = timeout_seconds()
    try:
        trust = httpx.create_ssl_context()  # reads SSL_CERT_FILE and SSL_CERT_DIR
        bundles = {os.environ.get(name) for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")}
        for bundle in filter(None, bundles - {os.environ.get("SSL_CERT_FILE")}):
            trust.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
    except OSError as error:
        raise NoAnswer(
            f"a CA bundle cannot be read ({error.strerror}); "
            "check SSL_CERT_FILE, REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE"
        ) from None
    try:
        return httpx.Client(
            verify=trust,
            follow_redirects=True,
            timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS), pool=None),
            headers={"User-Agent": f"tfmatrix/{__version__}"},
            event_hooks={"request": [before_request]},
        )
    except (httpx.InvalidURL, ValueError, ImportError):
        raise NoAnswer(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not usable; a SOCKS proxy needs `pip install socksio`"
        ) from None


def _reason(error: "httpx.HTTPError", registry: str | None) -> str:
    import httpx

    if isinstance(error, httpx.HTTPStatusError):
        status = f"HTTP {error.response.status_code}"
        if error.response.status_code in (401, 403):
            host = httpx.URL(registry or error.request.url).host
            return f"{status}; if it needs a token, check {token_variable(host)}"
        return status
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
        return "the reply was cut short"
    return str(error) or type(error).__name__


def token_variable(host: str) -> str:
    return _PREFIX + host.replace("-", "__").replace(".", "_")


def authorization(url: str, registry: str | None = None) -> dict[str, str]:
    """The header for a request to `url`, with the token of the `registry` address, or else of its own."""
    variables = {
        name.removeprefix(_PREFIX).replace("__", "-").replace("_", ".").lower(): name
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and value.strip()
    }
    parts = urlsplit(registry or url)
    name = variables.get(f"{parts.hostname}:{parts.port}") or variables.get(parts.hostname or "")
    if not name or not is_confidential(url):
        return {}
    token = os.environ[name].strip()
    if not re.fullmatch(r"[ -~]+", token):
        raise NoAnswer(f"{name} holds characters that no token has; set it again")
    return {"Authorization": f"Bearer {token}"}
