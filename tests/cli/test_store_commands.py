from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import yaml

from tests.conftest import real_program
from tests.samples import PASSES, case
from tfmatrix.store.cache import Store
from tfmatrix.store.lock import BuildPin, Lock, write_upgraded
from tfmatrix.store.sources.conda_forge import CondaForge

NULL = 'resource "null_resource" "a" {}\n'


def read_lock(folder):
    return yaml.safe_load((folder.root / "matrix.lock").read_text())


def test_a_run_adds_pins_and_only_upgrade_moves_them(project):
    folder = project(case("a", PASSES), "engines: {terraform: 1.9}")
    folder.write({"matrix.lock": "format: 1\nselectors: {terraform: {'1.9': [1.9.6]}}"})
    assert folder.run().cell["engine"]["version"] == "1.9.6"
    assert read_lock(folder)["builds"]["terraform"]["1.9.6"]["linux_amd64"]["source"] == "conda-forge"
    assert "://" not in (folder.root / "matrix.lock").read_text()
    assert "up to date" in folder.cli("lock").out
    said = folder.cli("lock", "--upgrade").out
    assert "moved  terraform 1.9: 1.9.6 -> 1.9.8" in said
    assert "new    terraform 1.9.8" in said
    assert list(read_lock(folder)["builds"]["terraform"]) == ["1.9.8"]


def test_versions_on_the_command_line_leave_the_lock_alone(project):
    folder = project(case("a", PASSES))
    folder.run("--terraform", "latest")
    assert not (folder.root / "matrix.lock").exists()


def test_a_pin_that_no_source_offers_is_an_error_not_another_build(project):
    folder = project(case("a", PASSES))
    folder.cli("lock")
    pinned = read_lock(folder)["builds"]["terraform"]["1.15.5"]["linux_amd64"]["sha256"]
    path = folder.root / "matrix.lock"
    path.write_text(path.read_text().replace(pinned, pinned[::-1]))
    ran = folder.run()
    assert (ran.status, ran.cell["outcome"], "lock --upgrade" in ran.cell["reason"]) == (3, "error", True)


@pytest.fixture
def own_store(monkeypatch, tmp_path):
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    return tmp_path / "store"


def test_fetch_then_no_network_then_prune(project, own_store, monkeypatch):
    folder = project(case("a", NULL), "engines: {terraform: 1.15}\nproviders: {null: [3.1.0, 3.2.4]}")
    assert len(folder.cli("fetch", "--json").json["builds"]) == 3
    for listing in own_store.glob("listings/*"):
        listing.unlink()
    with monkeypatch.context() as offline:
        offline.setattr(CondaForge, "_query", lambda *_: pytest.fail("a source was asked"))
        assert folder.run().status == 0
    folder.write({"matrix.yaml": "engines: {terraform: 1.15}\nproviders: {null: 3.2.4}"})
    folder.cli("lock", "--upgrade")
    kept = folder.cli("cache", "--prune", "--json").json["builds"]
    assert [build["version"] for build in kept] == ["3.2.4", "1.15.5"]
    assert folder.cli("cache", "--clear", "--json").json["builds"] == []


def test_a_provider_of_the_users_own(project):
    program = real_program("hashicorp/null", "3.2.4")
    folder = project(case("a", NULL, "providers: {'null': {version: 4.0.0-dev, path: ../../bin/mine}}"))
    folder.write({"bin/mine": program.read_bytes()})
    for flags in ([], ["--direct"]):
        cell = folder.run(*flags).cell
        assert (cell["outcome"], cell["providers"][0]["source"]) == ("pass", "path"), cell


def test_upgrade_waits_for_the_lock_and_keeps_what_was_pinned_meanwhile(tmp_path):
    def pinning(platform):
        return Lock(builds={"terraform": {"1.9.8": {platform: BuildPin(source="official", sha256="a" * 64)}}})

    store, path = Store(tmp_path / "store"), tmp_path / "matrix.lock"
    with ThreadPoolExecutor() as pool, store.lock("matrix-lock"):
        upgrade = pool.submit(write_upgraded, store, path, pinning("linux_amd64"), keep_unused=False)
        assert not wait([upgrade], timeout=0.2).done
        pinning("linux_arm64").write(path)
    assert Lock.read(path).builds["terraform"]["1.9.8"].keys() == {"linux_amd64", "linux_arm64"}
