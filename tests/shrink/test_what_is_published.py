"""What `shrink` writes, and what it says of that."""

import re

import pytest

from tests.samples import commit_all
from tests.shrink.test_shrink import shrunk

NOTHING_LEFT = "None of your names, strings or comments is left."


def test_a_stopped_shrink_writes_no_secret_and_no_unrelated_file(project):
    # Each try waits, so that the time runs out however quick the machine is.
    main = """
        locals { site = yamldecode(file("${path.module}/site.yaml")) }
        resource "terraform_data" "slow" {
          provisioner "local-exec" { command = "sleep 1; exit ${local.site.status}" }
        }
    """
    files = {
        "in/main.tf": main,
        "in/site.yaml": "status: 3\npassword: swordfish-one\n",
        "in/login.ini": "[main]\napi_token = swordfish-two\n",
        "in/notes.txt": "Whom to call at night.\n",
        ".gitignore": "site.yaml\nlogin.ini\n",
    }
    folder = project(files, None)
    commit_all(folder.root)
    found, written = shrunk(folder, "--terraform", "1.15.5", "--step", "apply", "--time-limit", 1, status=3)
    assert (found["stop"], "status" in written["in/site.yaml"]) == ("time-limit", True)
    assert "swordfish" not in str([found, written])
    assert sorted(written) == ["case.yaml", "in/main.tf", "in/site.yaml"]


OWN_WORDS = re.compile(r"walrus|heron|otter", re.IGNORECASE)
PLACES_OF_NAMES = {
    "code": ('# Otter\noutput "walrus" { value = element(["heron"], -1) }', {}, ()),
    "needed-string": ('output "walrus" { value = regex("(?P<heron>a)(b)", "otter") }', {}, ()),
    "file-name": (
        'output "walrus" { value = templatefile("heron.tftpl", {}) }',
        {"in/heron.tftpl": "${otter}"},
        (),
    ),
    "step-address": (
        'resource "terraform_data" "walrus" {}',
        {},
        ("--step", "apply", "--step", "state mv terraform_data.walrus null_resource.heron"),
    ),
    "step-id": (
        'resource "random_integer" "walrus" {\n  min = 1\n  max = 2\n}',
        {},
        ("--step", "import random_integer.walrus heron"),
    ),
    "step-flag": ('output "walrus" { value = 1 }', {}, ("--step", "plan -var heron=otter")),
    "workspace": (
        'output "walrus" { value = terraform.workspace == "default" ? true : tobool(terraform.workspace) }',
        {},
        ("--step", "workspace new heron", "--step", "plan"),
    ),
}


@pytest.mark.parametrize("place", PLACES_OF_NAMES)
def test_each_name_that_is_left_is_listed(project, place):
    main, more, steps = PLACES_OF_NAMES[place]
    folder = project({"in/main.tf": main, **more}, None)
    ran = folder.cli("shrink", "in", "--out", "out", "--terraform", "1.9.8", *steps)
    assert ran.out.startswith("Shrank"), ran.text
    paths = [path for path in (folder.root / "out").rglob("*") if path.is_file()]
    written = [f"{path.relative_to(folder.root)} {path.read_text()}" for path in paths]
    left = set(OWN_WORDS.findall(" ".join([*written, ran.out])))
    listed = "".join(line for line in ran.out.splitlines() if line.startswith("Kept, since"))
    assert left == set(OWN_WORDS.findall(listed))
    assert (NOTHING_LEFT in ran.out) == (not listed and "Left out" not in ran.out)
