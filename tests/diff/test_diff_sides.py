"""Where `diff` takes each side's versions and code from."""

import pytest

from tests.samples import git

CODE = 'resource "random_string" "code" {\n length = %d\n}\nvariable "unused" {}\n'
LOCK = 'provider "registry.terraform.io/hashicorp/random" {\n  version = "%s"\n  hashes = []\n}\n'


@pytest.fixture
def repository(project):
    """The tag `old` has length 8 on random 3.1.0, and the files have length 9 on 3.4.3."""
    files = {"m/main.tf": CODE % 8, "m/.terraform.lock.hcl": LOCK % "3.1.0", ".gitignore": "*.tfvars"}
    folder = project(files | {"m/terraform.tfvars": "unused = 1"}, matrix=None)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "old"], ["tag", "old"]):
        git(folder.root, *command)
    return folder.write({"m/main.tf": CODE % 9, "m/.terraform.lock.hcl": LOCK % "3.4.3"})


def versions(ran):
    return [cell["providers"][0]["version"] for cell in ran.cells]


def test_it_starts_from_the_lock_file(repository):
    assert versions(repository.cli("diff", "m", "--to", "random=3.6.1", "--json")) == ["3.4.3", "3.6.1"]


@pytest.mark.parametrize("side", ["old", "rev=old", "old,terraform=1.15.5"])
def test_a_revision_brings_its_code_and_its_lock_file(repository, side):
    status = git(repository.root, "status", "--porcelain", "--ignored")
    ran = repository.cli("diff", "m", "--from", side, "--json")
    assert (ran.status, versions(ran)) == (1, ["3.1.0", "3.4.3"])
    assert "length" in [change["path"] for change in ran.json["changes"]]
    assert git(repository.root, "status", "--porcelain", "--ignored") == status


def test_two_revisions_of_the_same_code_plan_the_same(repository):
    assert repository.cli("diff", "m", "--from", "old", "--to", "HEAD").status == 0


@pytest.mark.parametrize(
    ("side", "said"), [("1.5.7", "nor a revision"), ("rev=--help", "nor a revision"), ("", "are both")]
)
def test_a_side_that_names_nothing(repository, side, said):
    ran = repository.cli("diff", "m", f"--from={side}")
    assert ran.status == 2
    assert said in ran.err
