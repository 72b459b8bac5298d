"""Which source and which release a build comes from, when the first choice will not do."""

import pytest

from tests.samples import PASSES, case
from tests.servers import status
from tfmatrix.matrix.project import Project


@pytest.fixture
def folder(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TFMATRIX_SOURCES", "official,./mirror")
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    mirrored = "mirror/registry.terraform.io/hashicorp/null/3.2.4/linux_amd64/terraform-provider-null"
    files = case("a", PASSES) | {mirrored: "another build"}
    return project(files, "engines: {terraform: 1.15.5}\nproviders: {'null': 3.2.4}")


@pytest.mark.parametrize("fault", ["key", "checksum list"])
def test_a_listed_release_never_comes_from_the_next_source(folder, vendors, monkeypatch, fault):
    archive = vendors.add_release("terraform-provider-null", "3.2.4", b"program")
    if fault == "key":
        monkeypatch.delenv("TFMATRIX_RELEASES_KEY")
        vendors.routes["/releases/pgp-key.txt"] = status(404)
    else:
        vendors.routes[archive.replace("linux_amd64.zip", "SHA256SUMS")] = status(500)
    ran = folder.cli("lock")
    assert "Not pinned: official: " in ran.err
    assert "null" not in ran.out


def test_passing_over_a_silent_source_is_told(folder, vendors):
    vendors.routes["/releases/terraform-provider-null/index.json"] = status(500)
    assert "HTTP 500), so builds come from mirror." in folder.cli("lock").err


def test_an_old_engine_gets_the_newest_release_that_it_can_speak_to(folder, vendors):
    for version, protocol in {"1.0.0": "4", "2.0.0": "4", "3.0.0": "5"}.items():
        archive = vendors.add_release("terraform-provider-new", version, b"program")
        vendors.routes[archive] = status(200, X_Terraform_Protocol_Version=protocol)
    with Project(folder.root) as project:
        chosen = [project.resolver.newest("hashicorp/new", [], spoken) for spoken in ((4,), (5,), (5, 6))]
    assert [str(build.version) for build in chosen] == ["2.0.0", "3.0.0", "3.0.0"]
