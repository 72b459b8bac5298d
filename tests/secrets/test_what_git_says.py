"""Whether a file is private follows from git, also for a result that is used again."""

import pytest

from tests.samples import git

NEW = ("--terraform", "1.15.5")
QUOTES = 'output "o" { value = tonumber(var.c) }\n'
DECLARED = 'variable "c" { default = "1" }\n'


@pytest.fixture
def repository(project):
    def committed(files):
        folder = project(files, matrix=None)
        for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
            git(folder.root, *command)
        return folder

    return committed


def error_of(folder, *flags):
    return folder.cli("check", "--json", *NEW, *flags).cells[0]["diagnostics"][0]["detail"]


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_file_whose_edits_git_overlooks_is_private(repository, flag):
    folder = repository({"main.tf": DECLARED + QUOTES, "terraform.tfvars": 'c = "shared"'})
    assert '"shared"' in error_of(folder)
    git(folder.root, "update-index", flag, "terraform.tfvars")
    assert '"(sensitive)"' in error_of(folder.write({"terraform.tfvars": 'c = "mine"'}))


@pytest.mark.parametrize(
    ("name", "flags"), [("terraform.tfvars", ()), ("a.tfvars", ("--var-file", "a.tfvars"))]
)
def test_an_earlier_result_is_not_used_once_its_input_is_private(repository, name, flags):
    folder = repository({"main.tf": DECLARED + QUOTES, name: 'c = "shared"'})
    assert '"shared"' in error_of(folder, *flags)
    git(folder.root, "rm", "--cached", name)
    assert '"(sensitive)"' in error_of(folder, *flags)


def test_code_is_private_only_if_git_ignores_it(repository):
    folder = repository({"main.tf": DECLARED + QUOTES, ".gitignore": "override.tf"})
    assert '"new"' in error_of(folder.write({"a_override.tf": 'variable "c" { default = "new" }'}))
    assert '"(sensitive)"' in error_of(folder.write({"override.tf": 'variable "c" { default = "mine" }'}))


def test_the_name_of_an_untracked_file_is_private(repository):
    main = 'output "o" { value = [for name in fileset(path.module, "keys/*") : tonumber(name)] }'
    folder = repository({"main.tf": main, ".gitignore": "keys", "keys/customer.txt": "x"})
    assert 'cannot convert "(sensitive)" to number' in error_of(folder)


def test_an_error_stays_whole_where_a_private_input_decides_only_a_count(repository):
    main = """
        variable "env" {}
        resource "terraform_data" "a" {
          count = var.env == "prod" ? 1 : 0
          input = cidrhost("10.0.0.0/30", 99 + count.index)
        }
    """
    assert "a host numbered 99" in error_of(repository({"main.tf": main}), "--var", "env=prod")


def test_an_earlier_pass_is_not_used_once_an_ignored_file_has_come(repository):
    main = 'output "o" { value = fileexists("../shared/a.local") }'
    folder = repository({"m/main.tf": main, "shared/b": "", ".gitignore": "*.local"})
    assert folder.cli("check", "m", *NEW).status == 0
    assert folder.write({"shared/a.local": ""}).cli("check", "m", *NEW).status == 3
