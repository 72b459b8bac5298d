"""A build of the user's own is a release like any other."""

import shutil

import pytest

from tests.conftest import real_program
from tests.samples import PASSES, case

NUMBER = 'output "n" {\n value = yamldecode("25_000")\n}'
# Their fix brings back what 1.9.8 did.
OWN = "engines: {terraform: [1.15.5, {version: 1.15.9-dev, path: bin/terraform}]}"


@pytest.fixture
def own(project):
    def build(files, matrix=OWN):
        folder = project(files, matrix)
        (folder.root / "bin").mkdir()
        (folder.root / "bin/terraform").symlink_to(real_program("terraform", "1.9.8"))
        return folder

    return build


@pytest.mark.parametrize(
    ("flag", "version", "source"),
    [
        ("1.15.9-dev", "1.15.9-dev", "path"),
        (">= 1.15", "1.15.9-dev", "path"),
        ("latest", "1.15.5", "conda-forge"),
        ("./bin/terraform", "1.9.8", "path"),
        ("2.0.0-dev@bin/terraform", "2.0.0-dev", "path"),
    ],
)
def test_a_flag_takes_it(own, flag, version, source):
    folder = own(case("a", PASSES))
    cell = folder.run("--terraform", flag).cell
    assert (cell["engine"]["version"], cell["engine"]["source"]) == (version, source)
    assert folder.cli(*cell["repeat"].split()[1:], "--json").cell["engine"] == cell["engine"]


def test_prior_and_a_cases_own_list_take_it_and_the_lock_does_not(own):
    folder = own(case("a", PASSES, "engines: {terraform: 1.15}\nprior: {terraform: 1.15.9-dev}"))
    cell = folder.run().cell
    assert (cell["verdict"], cell["id"], cell["prior"][-10:]) == (
        "expected",
        "a/main/terraform-1.15.9-dev",
        "1.15.9-dev",
    )
    assert "dev" not in (folder.root / "matrix.lock").read_text()


def test_bisect_reaches_it(own):
    found = own({"repro/main.tf": NUMBER}).cli("bisect", "repro", "--terraform", ">= 1.14.9", "--json").json
    assert found["boundaries"] == [{"before": "1.15.5", "after": "1.15.9-dev"}]


def test_a_provider_has_its_version_in_its_name(project):
    folder = project(case("a", 'resource "null_resource" "a" {}'))
    for name in ("terraform-provider-null_v9.0.0-dev", "nameless"):
        shutil.copy(real_program("hashicorp/null", "3.2.4"), folder.root / name)
    [provider] = folder.run("--provider", "null=./terraform-provider-null_v9.0.0-dev").cell["providers"]
    assert (provider["version"], provider["source"]) == ("9.0.0-dev", "path")
    assert "9.0.0-dev@./nameless" in folder.run("--provider", "null=./nameless").err


def test_every_selects_each_release(project):
    listed = project(case("a", PASSES)).cli("list", "--terraform", "every 1.10", "--json").cells
    assert [cell["engine"]["version"] for cell in listed] == ["1.10.0", "1.10.2", "1.10.3"]
