import pytest

from tfmatrix.errors import Fatal
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.repository import LeftOutOfModule
from tfmatrix.workspace.root import root_of


def load(folder, lift=True):
    return Loader(root_of(folder), lambda *_: None, LeftOutOfModule(folder), lift).load(
        folder, with_tofu=False
    )


def test_the_top_is_the_checkout_even_where_git_is_a_file(project):
    root = project({".git": "gitdir: elsewhere", "a/b/main.tf": ""}, matrix=None).root
    assert root_of(root / "a/b") == root


def test_state_tests_locks_and_links_that_leave_stay_out(project, tmp_path):
    left_out = [
        "terraform.tfstate",
        "terraform.tfstate.backup",
        "terraform.tfstate.d/prod/terraform.tfstate",
        "old.tfplan",
        "tests/a.tftest.hcl",
        "b.tofutest.hcl",
        ".terraform.lock.hcl",
    ]
    root = project(
        dict.fromkeys([".git/HEAD", "main.tf", "terraform.tfvars", *left_out], ""), matrix=None
    ).root
    (root / "docs").symlink_to(tmp_path)
    (root / "same.txt").symlink_to("main.tf")
    assert set(load(root).tree) == {".", "main.tf", "terraform.tfvars", "tests", "same.txt"}


def test_configuration_that_links_out_of_the_checkout_is_refused(project, tmp_path):
    root = project({".git/HEAD": "", "main.tf": ""}, matrix=None).root
    (tmp_path / "shared.tf").write_text("")
    (root / "shared.tf").symlink_to(tmp_path / "shared.tf")
    with pytest.raises(Fatal, match=r"shared\.tf links to a place that lies outside"):
        load(root)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("main.tf", b'\xef\xbb\xbf# \xc3\xa9\r\nterraform {\r\n  required_version = ">= 1.3"\r\n}\r\n'),
        ("main.tf.json", b'{\n"terraform": {\n"required_version": ">= 1.3"\n}}\n'),
    ],
)
def test_lifting_keeps_every_line_in_place(project, name, source):
    root = project({name: source}, matrix=None).root
    config = load(root)
    [declared] = config.declarations
    assert (declared.constraint.text, declared.file, declared.line) == (">= 1.3", name, 3)
    assert config.tree[name].data == source.replace(b">= 1.3", b">= 0.0.0")
    assert load(root, lift=False).tree[name].data == source


def test_constraints_of_children_and_provider_blocks_are_lifted_and_implied_providers_found(project):
    files = {
        "main.tf": 'variable "a" {}\nmodule "c" {\n  source = "./c"\n}\nresource "null_resource" "n" {}\n',
        "c/main.tf": 'variable "b" {}\nprovider "random" {\n  version = "~> 2.0"\n}\n',
    }
    config = load(project(files, matrix=None).root)
    assert config.providers == ("hashicorp/null", "hashicorp/random")
    assert (config.modules, config.variables) == ((".", "c"), {"a"})
    assert [(d.module, d.constraint.text) for d in config.declarations] == [("c", "~> 2.0")]
    assert b"~> 2.0" not in config.tree["c/main.tf"].data


def test_hcl1_syntax_does_not_hide_later_blocks(project):
    source = (
        'variable "m" {\n  default { "a" = 1, b = 2 }\n}\nresource "random_id" "r" { byte_length = 1, }\n'
    )
    assert load(project({"main.tf": source}, matrix=None).root).providers == ("hashicorp/random",)
