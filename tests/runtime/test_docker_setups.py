"""Docker as other people have set it up."""

import json
from contextlib import closing

import docker
import pytest

from tests.conftest import need, works
from tests.samples import PASSES, case
from tests.servers import Request, Server, sha256, status, tarred
from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.runtime.docker_images import Images
from tfmatrix.store.cache import Store
from tfmatrix.store.source import platform_for

pytestmark = pytest.mark.filterwarnings("ignore:docker-credential-gone")
BASE = "/v1.44/images/busybox:1.37-glibc/json"
PULL = "/v1.44/images/create"


@pytest.fixture(params=["missing", "failing"])
def broken_helper(request, tmp_path, monkeypatch):
    """A credential helper that is gone, as after removing Docker Desktop, or whose login has expired."""
    config = {"credsStore": "gone", "credHelpers": {"registry.example.test": "gone"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    if request.param == "failing":
        (tmp_path / "docker-credential-gone").write_text("#!/bin/sh\necho log in again; exit 1")
        (tmp_path / "docker-credential-gone").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")


@pytest.fixture
def daemon(monkeypatch):
    """Stands in for the two calls of Docker's API that get the base image."""
    monkeypatch.delenv("TFMATRIX_BASE_IMAGE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(Request, "do_POST", Request.do_GET, raising=False)
    server = Server()

    def pull(request):
        server.routes[BASE] = {"Id": "pulled", "Architecture": "arm64"}
        request.answer({"status": "done"})

    server.routes |= {BASE: lambda request: request.reply(404, b"No such image"), PULL: pull}
    yield server
    server.stop()


def base_of(daemon, tmp_path):
    with closing(docker.APIClient(f"tcp://{daemon.host}", version="1.44")) as api:
        return Images(api, Store(tmp_path / "store"), "linux_arm64").base


@pytest.mark.parametrize("present", [None, "amd64"])
def test_the_base_is_pulled_for_the_platform(daemon, tmp_path, broken_helper, present):
    if present:
        daemon.routes[BASE] = {"Id": "another processor's", "Architecture": present}
    assert base_of(daemon, tmp_path) == "pulled"
    [pull] = [path for path in daemon.paths if path.startswith(PULL)]
    assert "platform=linux%2Farm64" in pull


@pytest.mark.parametrize("answer", [status(500), {"error": "toomanyrequests"}])
def test_a_pull_that_fails_says_so(daemon, tmp_path, broken_helper, answer):
    daemon.routes[PULL] = answer
    with pytest.raises(MachineError, match="could not be pulled"):
        base_of(daemon, tmp_path)


def test_images_are_built_whatever_the_credential_helpers_do(docker_runtime, broken_helper, tmp_path):
    script = f"#!/bin/sh\n# {tmp_path}\n".encode()  # new, so that its image is not there yet
    (tmp_path / "program").write_bytes(script)
    build = Build("terraform", Version.parse("0.0.0"), sha256=sha256(script))
    with closing(docker.from_env()) as client, closing(Store(tmp_path / "store")) as store:
        tag = Images(client.api, store, platform_for("docker")).holding({build: tmp_path / "program"})
        assert client.api.inspect_image(tag)["Config"]["User"] == "65534:65534"
        client.api.remove_image(tag)


def test_auto_moves_on_when_docker_answers_but_cannot_run_a_cell(project, docker_runtime, monkeypatch):
    need(works("sandbox"), "the sandbox")
    folder = project(case("a", PASSES))
    assert folder.run("--runtime", "auto").cell["runtime"] == "docker"
    with closing(docker.from_env()) as client:
        if not client.api.images("tfmatrix-test-no-shell"):
            client.api.import_image_from_data(tarred({"empty": ""}), "tfmatrix-test-no-shell")
    monkeypatch.setenv("TFMATRIX_BASE_IMAGE", "tfmatrix-test-no-shell")
    cell, said = folder.run("--runtime", "auto").cell, folder.cli("doctor").out
    assert (cell["runtime"], cell["outcome"]) == ("sandbox", "pass")
    assert "NO  runtime docker" in said
    assert "Cells will run in: sandbox" in said
