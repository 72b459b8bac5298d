"""`check` gives one answer in a clone, a linked worktree, a submodule and a git hook."""

import pytest

from tests.check.modules import NEW, found, target
from tests.samples import commit_all, git

MODULE = """
    variable "label" {}
    resource "terraform_data" "box" { input = var.label }
    output "label" { value = "%s ${var.label}" }
"""
EXAMPLE = """
    variable "label" {}
    module "box" {
      source = "%s"
      label  = var.label
    }
    output "label" { value = module.box.label }
"""


def a_clone(published):
    """Its folder has another name than the repository, so that only its remote tells what it is."""
    git(published.parent, "clone", "--quiet", published, "clone")
    return published.parent / "clone"


def a_worktree(published):
    git(a_clone(published), "worktree", "add", "--quiet", "../branch")
    return published.parent / "branch"


def a_submodule(published):
    outer = published.parent / "outer"
    git(published.parent, "init", "--quiet", outer)
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", published, "parts/inner")
    return outer / "parts/inner"


def as_in_a_hook(checkout, monkeypatch):
    """Set what git sets for a pre-commit hook."""
    git_dir = git(checkout, "rev-parse", "--absolute-git-dir").decode().strip()
    monkeypatch.setenv("GIT_DIR", git_dir)
    monkeypatch.setenv("GIT_INDEX_FILE", f"{git_dir}/index")


@pytest.mark.parametrize("in_hook", [False, True], ids=["by-hand", "in-a-hook"])
@pytest.mark.parametrize("check_out", [a_clone, a_worktree, a_submodule])
@pytest.mark.parametrize("address", ["git::file://{published}", "someone/box/null"], ids=["git", "registry"])
def test_an_example_gets_the_checkout_and_its_committed_values(
    module, monkeypatch, address, check_out, in_hook
):
    folder = module({})
    published = folder.root / "terraform-null-box"
    files = {
        "main.tf": MODULE % "published",
        "examples/one/main.tf": EXAMPLE % address.format(published=published),
        "examples/one/shared.tfvars": 'label = "committed"\n',
    }
    folder.write({f"{published.name}/{path}": text for path, text in files.items()})
    commit_all(published)
    checkout = check_out(published)
    folder.write(
        {checkout / "main.tf": MODULE % "edited", checkout / "examples/one/mine.tfvars": 'label = "mine"\n'}
    )
    monkeypatch.chdir(checkout)
    if in_hook:
        as_in_a_hook(checkout, monkeypatch)

    ran = folder.cli("check", "main.tf", "--json", *NEW)

    assert (ran.status, found(ran)["reached"]) == (0, "plan"), ran.text
    assert target(ran, "examples/one")["found"] == {"label": "examples/one/shared.tfvars"}
    assert [cell["outputs"] for cell in ran.cells] == [{"label": "edited committed"}] * 2
