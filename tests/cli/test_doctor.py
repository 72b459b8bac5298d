"""`doctor` says that something works only after it has worked."""

import pytest

from tests.conftest import need, works
from tests.servers import Vendors, status

pytestmark = pytest.mark.usefixtures("without_docker")


@pytest.fixture
def without_docker(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.fixture
def vendors(monkeypatch, tmp_path):
    """The official source alone, on loopback, with an empty store."""
    server = Vendors(tmp_path)
    own = {"TFMATRIX_SOURCES": "official", "TFMATRIX_CACHE": str(tmp_path / "store"), "no_proxy": "127.0.0.1"}
    for name, value in (server.environment | own).items():
        monkeypatch.setenv(name, value)
    yield server
    server.stop()


def doctor(folder):
    ran = folder.cli("doctor", "--json")
    return ran.status, {check["name"]: check for check in ran.json["checks"]}


def test_it_runs_a_cell_verifies_a_build_and_says_how_to_mend_the_rest(project):
    need(works("sandbox"), "the sandbox")
    folder = project()
    exit_status, checks = doctor(folder)
    assert exit_status == 0
    assert checks["sandbox"]["detail"].startswith("ran a cell on terraform-")
    assert checks["conda-forge"]["detail"].startswith("downloaded and verified null-")
    assert not checks["docker"]["ok"]
    assert "systemctl start docker" in checks["docker"]["remedy"]
    assert [path.name for path in folder.root.iterdir()] == ["matrix.yaml"]


@pytest.mark.parametrize(
    "said", ["loopback: Failed RTM_NEWADDR: Operation not permitted", "setting up uid map: Permission denied"]
)
def test_ubuntus_apparmor_is_named_with_its_command(project, monkeypatch, said):
    folder = project(
        {"bin/bwrap": f"#!/bin/sh\necho 'bwrap: {said}' >&2; exit 1", "a/case.yaml": "", "a/main.tf": ""}
    )
    (folder.root / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder.root / "bin"))
    for ran in (folder.cli("doctor"), folder.cli("run")):
        assert ran.status == 3
        assert "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in ran.text


def test_a_runtime_in_which_cells_fail_does_not_work(project, vendors):
    need(works("sandbox"), "the sandbox")
    vendors.add_release("terraform", "1.15.5", b"\x7fELF for another machine")
    exit_status, checks = doctor(project())
    assert (exit_status, checks["official"]["ok"]) == (3, True)
    assert checks["sandbox"]["detail"].startswith("a cell did not run")


@pytest.mark.parametrize(("fault", "said"), [("key", "TFMATRIX_RELEASES_KEY"), ("archive", "has SHA-256")])
def test_a_source_that_lists_releases_but_cannot_verify_them(project, vendors, monkeypatch, fault, said):
    archive = vendors.add_release("terraform", "1.15.5", b"never run")
    if fault == "key":
        monkeypatch.delenv("TFMATRIX_RELEASES_KEY")
        vendors.routes["/releases/pgp-key.txt"] = status(429, Retry_After="3600")
    else:
        vendors.routes[archive] = b"changed"
    exit_status, checks = doctor(project())
    assert (exit_status, checks["official"]["ok"]) == (3, False)
    assert said in checks["official"]["detail"]
