"""What `check` looks at when it is given files, as a hook gives them."""

from pathlib import Path

import pytest

from tests.check.modules import CALLS_ROOT, NEW, words
from tfmatrix.check.discovery import Options, find_scope
from tfmatrix.matrix.folders import FolderLoader
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.spec.check import CheckSpec

REPOSITORY = {
    ".git/HEAD": "",
    "main.tf": 'module "a" { source = "./modules/a" }',
    "examples/one/main.tf": CALLS_ROOT,
    "modules/a/main.tf": "",
    "modules/b/main.tf": 'output "a" { value = templatefile("../../shared/a.tftpl", {}) }',
    "shared/a.tftpl": "",
    "envs/test/main.tf": "",
    "cases/bug/main.tf": "",
    "cases/bug/case.yaml": "",
}


@pytest.mark.parametrize(
    ("file", "alone", "right"),
    [
        ("modules/a/main.tf", False, {".", "examples/one", "modules/a"}),
        ("modules/a/main.tf", True, {"modules/a"}),
        ("examples/one/main.tf", False, {".", "examples/one"}),
        ("shared/a.tftpl", False, {".", "examples/one", "modules/b"}),
        ("envs/test/main.tf", False, {"envs/test", "envs/linked"}),
        ("cases/bug/main.tf", False, set()),
    ],
)
def test_a_file_brings_all_that_it_affects(module, file, alone, right):
    root = module(REPOSITORY).root.resolve()
    (root / "envs/linked").mkdir()
    (root / "envs/linked/main.tf").symlink_to("../test/main.tf")
    with Project(root) as opened:
        loader = FolderLoader(opened, {"check": Request()}, "private")
        scope = find_scope([root / file], loader, Options(CheckSpec(), root, alone=alone))
    assert {folder.path.relative_to(root) for folder in scope.folders} == set(map(Path, right))


def test_a_change_that_breaks_a_caller_fails(module):
    caller = 'module "a" {\n  source = "../a"\n  old    = 1\n}\n'
    folder = module({".git/HEAD": "", "a/main.tf": 'variable "new" { default = 1 }', "b/main.tf": caller})
    ran = folder.cli("check", *NEW, "a/main.tf")
    assert (ran.status, "b: it fails on every version tried" in words(ran)) == (1, True)


def test_an_example_that_lacks_a_file_is_only_listed(module):
    example = CALLS_ROOT + 'output "a" { value = filemd5("build/a.zip") }'
    folder = module({".git/HEAD": "", "main.tf": "", "examples/zip/main.tf": example})
    assert folder.cli("check", *NEW, "examples/zip/main.tf").status == 0


def test_a_file_opens_nothing_that_the_checkout_keeps_private(module):
    source = 'output "a" { value = file("../.env") }'
    ran = module({".git/HEAD": "", ".env": "hush", "a/main.tf": source}).cli(
        "check", "--json", *NEW, "a/main.tf"
    )
    assert (ran.status, "hush" in ran.out) == (3, False)
