"""`check` on modules that no release accepts."""

import pytest

from tests.check.modules import NEW, claim, needs, requires, words
from tests.samples import PASSES


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"main.tf": requires("> 1.10, < 1.8") + PASSES}, "terraform"),
        ({"main.tf": requires(">= 1.10") + PASSES, "more.tf": requires("< 1.8")}, "terraform"),
        ({"main.tf": needs("null", ">= 3.2, < 3.0") + 'resource "null_resource" "a" {}'}, "null"),
    ],
    ids=["one-line", "two-files", "provider"],
)
def test_a_constraint_that_no_release_can_meet_is_false(module, files, name):
    ran = module(files).cli("check", "--quick", "--json")
    assert (ran.status, claim(ran, name)["status"]) == (1, "false")


def test_the_error_shown_is_that_of_the_version_asked_for(module):
    """Older releases, which run as controls, stop earlier at `nullable`."""
    main = 'variable "zone" {\n  nullable = false\n}\n' + PASSES
    ran = module({"main.tf": main, "terraform.tfvars": "\nzone = north pole\n"}).cli("check", *NEW)
    assert ran.status != 0
    assert "terraform.tfvars:2" in words(ran)
    assert "nullable" not in ran.out
