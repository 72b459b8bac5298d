import os
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from tests.servers import cut_short, hang, in_turn, status
from tfmatrix import limits
from tfmatrix.errors import Fatal
from tfmatrix.store.http import authorization
from tfmatrix.store.source import NoAnswer, Rejected


def unwatched(_done, _total):
    pass


def test_a_download_reports_progress(http, server, tmp_path):
    server.routes["/file"], seen = b"x" * 200_000, []
    http.download(f"{server.url}/file", tmp_path / "file", lambda *progress: seen.append(progress))
    assert (tmp_path / "file").read_bytes() == b"x" * 200_000
    assert seen[-1] == (200_000, 200_000)


def test_a_missing_document_is_none_and_is_not_asked_for_twice(http, server):
    assert http.get(f"{server.url}/nothing") is None
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [status(500), status(503), status(429), cut_short(b"wrong" * 99)])
def test_passing_faults_are_retried(http, server, tmp_path, fault):
    server.routes["/file"] = in_turn(fault, fault, b"whole")
    http.download(f"{server.url}/file", tmp_path / "file", unwatched)
    assert (tmp_path / "file").read_bytes() == b"whole"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(status(500), "HTTP 500"), (cut_short(b"x" * 99), "cut short"), (status(404), "404")],
)
def test_a_lasting_fault_leaves_no_file_and_spares_the_host(http, server, tmp_path, fault, reason):
    server.routes |= {"/file": fault, "/other": b"fine"}
    with pytest.raises(NoAnswer, match=reason):
        http.download(f"{server.url}/file", tmp_path / "file", unwatched)
    assert not (tmp_path / "file").exists()
    assert http.get(f"{server.url}/other").body == b"fine"


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(http, server, monkeypatch, as_date):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    asked = formatdate(time.time() + 20, usegmt=True) if as_date else "20"
    server.routes["/file"] = in_turn(status(429, Retry_After=asked), b"whole")
    assert http.get(f"{server.url}/file").body == b"whole"
    assert max(pauses) == pytest.approx(20, abs=5)


def test_an_hours_retry_after_ends_the_asking(http, server):
    server.routes["/file"] = status(429, Retry_After="3600")
    for path in ("file", "other"):
        with pytest.raises(NoAnswer, match="429"):
            http.get(f"{server.url}/{path}")
    assert len(server.requests) == 1


def test_a_hung_host_is_given_up_for_every_thread(http, server, monkeypatch):
    monkeypatch.setenv("TFMATRIX_HTTP_TIMEOUT", "0.3")
    server.routes["/file"] = hang
    with pytest.raises(NoAnswer, match="timed out"):
        http.get(f"{server.url}/file")
    with ThreadPoolExecutor(4) as pool:
        later = [pool.submit(http.get, f"{server.url}/{number}") for number in range(8)]
    assert all("timed out" in str(future.exception()) for future in later)
    assert set(server.paths) == {"/file"}


def test_a_document_that_trickles_is_given_up(http, server, monkeypatch):
    def trickle(request):
        request.reply(200, b"", {"Content-Length": "1000000"})
        while not server.stopped.wait(0.01):
            request.wfile.write(b"x")

    monkeypatch.setenv("TFMATRIX_HTTP_TIMEOUT", "0.2")
    server.routes["/file"] = trickle
    with pytest.raises(NoAnswer, match="too slowly"):
        http.get(f"{server.url}/file")


def test_a_refusing_host_costs_little_and_does_not_taint_who_redirected_to_it(http, server, vendors):
    server.stop()
    vendors.routes |= {"/moved": status(302, Location=server.url), "/here": b"fine"}
    assert http.get(f"{vendors.url}/here")
    started = time.monotonic()
    with pytest.raises(NoAnswer, match=f"{server.host}.*refused"):
        http.get(f"{vendors.url}/moved")
    assert time.monotonic() - started < 2
    assert http.get(f"{vendors.url}/here").body == b"fine"


def test_an_oversized_download_is_rejected(http, server, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 10)
    server.routes["/file"] = b"x" * 11
    with pytest.raises(Rejected, match="larger than"):
        http.download(f"{server.url}/file", tmp_path / "file", unwatched)
    assert not (tmp_path / "file").exists()


def test_a_token_does_not_follow_a_redirect_elsewhere(http, server, vendors, monkeypatch):
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", "secret")
    server.routes |= {"/a": status(302, Location="/b"), "/b": status(302, Location=f"{vendors.url}/c")}
    vendors.routes["/c"] = b"whole"
    assert http.get(f"{server.url}/a").url == f"{vendors.url}/c"
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer secret"] * 2
    assert [request.headers["Authorization"] for request in vendors.requests] == [None]


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://my-registry.example/x", True),
        ("https://MY-REGISTRY.example:8443/x", True),
        ("http://my-registry.example/x", False),
        ("https://my-registry.example.other.example/x", False),
        ("https://files.my-registry.example/x", False),
        ("https://my-registry.example@other.example/x", False),
    ],
)
def test_which_addresses_get_a_token(monkeypatch, url, sent):
    monkeypatch.setenv("TF_TOKEN_my__registry_example", "secret\n")
    assert authorization(url) == ({"Authorization": "Bearer secret"} if sent else {})


@pytest.mark.parametrize("token", ["hidden", "hidden\nmore", "hidden\u00e9"])
@pytest.mark.parametrize("fault", [status(401), status(500), status(302, Location="/file?sig=hidden")])
@pytest.mark.parametrize("login", ["me:hidden@", ""])  # a login takes the place of the token
def test_no_message_holds_a_secret(http, server, monkeypatch, fault, token, login):
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", token)
    server.routes["/file"] = fault
    url = f"http://{login}{server.host}/file?sig=hidden"
    with pytest.raises(NoAnswer) as caught:
        http.get(url)
    assert "hidden" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_ca_bundle_is_trusted(http, private, monkeypatch, variable):
    bundle = os.environ["SSL_CERT_FILE"]
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv(variable, bundle)
    assert http.get(f"{private.url}/.well-known/terraform.json")


def test_an_unknown_authority_is_not_trusted(http, private, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(NoAnswer, match="CERTIFICATE_VERIFY_FAILED"):
        http.get(private.url)


def test_a_missing_ca_bundle_is_named(http, server, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "nothing"))
    with pytest.raises(NoAnswer, match="REQUESTS_CA_BUNDLE"):
        http.get(server.url)


def test_a_proxy_is_used(http, server, vendors, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.url)
    server.routes[f"{vendors.url}/file"] = b"by proxy"
    assert http.get(f"{vendors.url}/file").body == b"by proxy"


@pytest.mark.parametrize("url", ["file:///file", "no address", "http://[", "http://127.0.0.1:port/"])
def test_an_unusable_address_is_no_answer(http, url):
    with pytest.raises(NoAnswer):
        http.get(url)


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan"])
def test_a_bad_timeout_is_a_usage_error(http, server, monkeypatch, text):
    monkeypatch.setenv("TFMATRIX_HTTP_TIMEOUT", text)
    with pytest.raises(Fatal, match="TFMATRIX_HTTP_TIMEOUT"):
        http.get(server.url)


def test_opening_sources_imports_nothing_heavy():
    script = """
import sys, pathlib
import tfmatrix.store.modules
from tfmatrix.store.sources import Http, open_sources
here = pathlib.Path()
names = ["official", "conda-forge", "./mirror", "https://mirror.example"]
open_sources(names, project_root=here, store_root=here, http=Http())
print(*{"httpx", "openpgp", "pydantic", "rattler", "tenacity"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []
