"""`tfmatrix check` on small modules with the obstacles of real ones."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.check.modules import (
    CALLS_ROOT,
    NEW,
    OLD_AND_NEW,
    STRCONTAINS,
    claim,
    contents,
    found,
    kinds,
    needs,
    requires,
    target,
    words,
)
from tests.servers import Server, status


def test_a_false_floor_is_reported_with_the_real_one_and_the_line(module):
    ran = module({"main.tf": requires(">= 1.3") + STRCONTAINS}).cli("check")
    assert ran.status == 1
    assert ran.out.startswith("project: what it declares for Terraform is false.")
    assert 'The measured floor is 1.5.7. Write at main.tf:2: required_version = ">= 1.5.7"' in words(ran)
    assert "main.tf:5: Call to unknown function" in ran.out
    assert "Terraform 1.3.0, 1.4, 1.6" in words(ran)
    assert max(len(line) for line in ran.out.splitlines() if not line.startswith("  tfmatrix")) <= 80


def test_a_value_that_differs_between_passing_versions_is_reported(module):
    source = 'output "prod" {\n  value = try(strcontains("web-prod", "prod"), false)\n}\n'
    ran = module({"main.tf": requires(">= 1.3") + source}).cli("check", *OLD_AND_NEW)
    assert ran.status == 0
    assert "output prod Terraform 1.3.9: false Terraform 1.15.5: true" in words(ran)


def test_a_floor_that_was_not_reached_is_untested_and_a_failure_outside_the_range_is_not_false(module):
    ran = module({"main.tf": requires(">= 1.4") + STRCONTAINS}).cli("check", "--json", *OLD_AND_NEW)
    terraform = claim(ran, "terraform")
    assert (ran.status, terraform["status"]) == (0, "untested")
    assert [(f["version"], f["declared"]) for f in terraform["failures"]] == [("1.3.9", False)]
    assert "1.4" in {version for group in terraform["untried"] for version in group["versions"]}


def test_a_checkout_with_every_obstacle_plans_and_is_left_untouched(module):
    folder = module(
        {
            ".git/HEAD": "",
            "shared/versions.tf": requires(">= 1.3.9, < 1.4"),
            "main.tf": b'\xef\xbb\xbfresource "null_resource" "implied" {}\r\n',
            "examples/été 1/main.tf": CALLS_ROOT
            + 'terraform {\n  backend "s3" {}\n}\n'
            + 'output "name" {\n  value = basename(abspath(path.root))\n}\n',
            "examples/été 1/terraform.tfstate": "not a state",
            "examples/été 1/.terraform.lock.hcl": "not a lock",
            "examples/été 1/a.tftest.hcl": "unknown_argument = 1",
            "examples/cloud/main.tf.json": """
                {"terraform": {"cloud": {"organization": "o", "workspaces": {"name": "w"}}}}
            """,
        }
    )
    (folder.root / "versions.tf").symlink_to("shared/versions.tf")
    before = contents(folder.root)
    ran = folder.cli("check", "--json", "--no-tests", *OLD_AND_NEW, "--provider", "null=3.2.4")
    assert (ran.status, len(ran.cells), {cell["outcome"] for cell in ran.cells}) == (0, 8, {"pass"})
    assert {"name": "été 1"} in [cell["outputs"] for cell in ran.cells]
    assert ran.json["modules"][0]["claims"][0]["status"] == "holding"
    assert contents(folder.root) == before
    shown = folder.cli("show", ran.cells[0]["id"])
    assert (shown.status, ran.cells[0]["id"] in shown.out) == (0, True)


def test_a_project_gains_history_but_no_lock(project):
    folder = project({"m/main.tf": STRCONTAINS})
    assert folder.cli("check", "m", *NEW).status == 0
    assert {path.name for path in folder.root.iterdir()} == {"m", "matrix.yaml", ".tfmatrix"}


def test_a_file_that_is_missing_on_every_version_is_shown_once_and_a_fixture_mends_it(module):
    source = 'output "key" {\n  value = file("built/key")\n}\n'
    folder = module({"main.tf": requires(">= 1.3") + source, "key.pub": "public"})
    ran = folder.cli("check", *OLD_AND_NEW)
    assert (ran.status, ran.out.count("main.tf:5")) == (3, 1)
    assert "--file 'built/key=FILE'" in ran.out
    ran = folder.cli("check", "--json", *NEW, "--file", "built/key=key.pub", "--show-values")
    assert (ran.status, ran.cell["outputs"]) == (0, {"key": "public"})


def test_validation_alone_never_earns_holding(module):
    source = """
        variable "name" {}
        resource "terraform_data" "a" { count = var.name == sha1(var.name) ? 1 : -1 }
    """
    folder = module({"main.tf": requires(">= 1.15.5") + source})
    ran = folder.cli("check", "--json", *NEW)
    assert (ran.status, kinds(ran), claim(ran, "terraform")["status"]) == (3, ["unreached"], "untested")
    assert target(ran)["next_step"] == "Give --var or --var-file for name."
    assert folder.cli("check", *NEW, "--require", "validate").status == 0


def test_a_fault_that_only_a_plan_shows_is_found_without_inputs(module):
    source = """
        variable "name" { type = string }
        variable "suffix" {
          type    = string
          default = null
        }
        output "ok" { value = var.suffix == null || length(var.suffix) > 3 }
    """
    ran = module({"main.tf": requires(">= 1.3") + source}).cli("check", "--json", *OLD_AND_NEW)
    assert (ran.status, claim(ran, "terraform")["status"]) == (1, "false")


@pytest.mark.parametrize("place", ["main.tf", "examples/one/main.tf"])
def test_what_fails_on_every_version_is_broken(module, place):
    source = 'variable "zones" { default = ["a", "b"] }\noutput "third" { value = var.zones[2] }\n'
    folder = module({"versions.tf": requires(">= 1.15"), place: source})
    ran = folder.cli("check", "--json", *NEW)
    [finding] = found(ran)["findings"]
    assert (ran.status, finding["kind"], finding["file"], finding["line"]) == (1, "broken", place, 2)


def test_an_example_is_broken_though_a_version_that_it_refuses_gets_further(module):
    source = requires(">= 1.15") + 'variable "a" { default = [1] }\noutput "a" { value = var.a[1] }\n'
    source += 'output "b" { value = list("removed") }\n'
    ran = module({"main.tf": "", "examples/one/main.tf": source}).cli(
        "check", "--json", *NEW, "--terraform", "0.13.7"
    )
    assert (ran.status, "broken" in kinds(ran)) == (1, True)


def test_the_floor_itself_is_run_and_no_later_patch_stands_for_it(module):
    source = 'output "a" {\n  value = nonsensitive(templatefile("t", sensitive({ a = 1 })))\n}\n'
    folder = module({"main.tf": requires(">= 1.10.0") + source, "t": "${a}"})
    assert claim(folder.cli("check", "--json", "--terraform", "1.10"), "terraform")["status"] == "untested"
    ran = folder.cli("check", "--json", "--quick")
    assert (ran.status, [failure["version"] for failure in claim(ran, "terraform")["failures"]]) == (
        1,
        ["1.10.0"],
    )
    assert len(ran.cells) == 3


def test_a_provider_outside_the_declared_range_never_stands_in(module):
    ran = module({"main.tf": needs("null", ">= 99") + 'resource "null_resource" "a" {}'}).cli("check", *NEW)
    assert (ran.status, "no source has hashicorp/null >= 99" in words(ran)) == (3, True)


def test_each_variable_file_is_a_set_of_inputs_and_repeat_runs_the_cell_without_showing_values(module):
    source = """
        variable "names" { default = [] }
        variable "pin" { sensitive = true }
        output "found" { value = [for name in var.names : strcontains(name, "a")] }
    """
    files = {"main.tf": requires(">= 1.3") + source, "a/in.tfvars": "", "b/in.tfvars": 'names = ["a"]'}
    folder = module(files)
    sets = ("--var-file", "a/in.tfvars", "--var-file", "b/in.tfvars")
    ran = folder.cli("check", "--json", *OLD_AND_NEW, *sets, "--var", "pin=hunter-2-two")
    assert (ran.status, len({cell["id"] for cell in ran.cells})) == (1, 4)
    assert "hunter-2-two" not in ran.text
    [failed] = [cell for cell in ran.cells if cell["outcome"] == "fail"]
    env = {**os.environ, "TF_VAR_pin": "1", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    again = subprocess.run(f"{failed['repeat']} --json", shell=True, env=env, capture_output=True, text=True)
    assert again.returncode == 1
    assert failed["id"].rpartition("/")[2] in again.stdout


def test_a_child_that_asks_more_than_its_parent_makes_the_parent_false(module):
    files = {
        "main.tf": requires(">= 1.3") + 'module "c" {\n  source = "./c"\n}\n',
        "c/v.tf": requires(">= 1.5"),
    }
    ran = module(files).cli("check", *NEW)
    assert ran.status == 1
    assert 'c/v.tf:2 asks for ">= 1.5"' in ran.out


def test_an_example_is_blamed_for_its_own_files_and_the_module_for_the_modules(module):
    folder = module({"main.tf": requires(">= 1.3.9"), "examples/one/main.tf": CALLS_ROOT + STRCONTAINS})
    ran = folder.cli("check", "--json", *OLD_AND_NEW)
    statuses = [claim(ran, "terraform", name)["status"] for name in (".", "examples/one")]
    assert (ran.status, statuses) == (1, ["holding", "false"])
    folder.write({"examples/one/versions.tf": requires(">= 1.5")})
    assert folder.cli("check", *OLD_AND_NEW).status == 0


def test_a_module_with_configuration_aliases_gets_provider_blocks(module):
    aliased = """
        terraform {
          required_version = ">= 1.3"
          required_providers {
            null = { source = "hashicorp/null", configuration_aliases = [null.other] }
          }
        }
        resource "null_resource" "a" { provider = null.other }
    """
    folder = module({"main.tf": aliased, "outputs.tf": STRCONTAINS})
    flags = (*OLD_AND_NEW, "--provider", "null=3.2.4")
    ran = folder.cli("check", *flags)
    assert (ran.status, "Planned: the module (1 change)" in ran.out) == (1, True)
    assert 'False: Terraform ">= 1.3" (main.tf:3)' in ran.out


def test_a_providers_floor_is_searched_with_the_engine_held_still(module):
    source = needs("random", ">= 3.0") + 'resource "random_bytes" "key" {\n  length = 8\n}\n'
    ran = module({"main.tf": source}).cli("check", "--json", *NEW)
    assert (ran.status, claim(ran, "random")["status"], claim(ran, "random")["floor"]) == (
        1,
        "false",
        "3.6.0",
    )
    assert {cell["engine"]["version"] for cell in ran.cells} == {"1.15.5"}
    assert len(ran.cells) <= 8


def test_a_module_that_the_newest_provider_breaks_gets_an_older_baseline(module):
    source = """
        resource "tls_private_key" "key" { algorithm = "RSA" }
        resource "tls_cert_request" "request" {
          key_algorithm   = "RSA"
          private_key_pem = tls_private_key.key.private_key_pem
          subject { common_name = "example" }
        }
    """
    ran = module({"main.tf": source, "versions.tf": needs("tls", ">= 3.0")}).cli("check", *NEW)
    assert ran.status == 1
    assert "It works up to 3.1.0." in ran.out
    assert "main.tf:4" in ran.out


def test_a_module_from_before_0_12_is_tried_where_it_says_it_works(module):
    source = 'resource "null_resource" "a" {\n  triggers {\n    a = "b"\n  }\n}\n'
    ran = module({"main.tf": requires("~> 0.11.14") + source}).cli("check", "--json")
    terraform = claim(ran, "terraform")
    assert (ran.status, terraform["status"], terraform["planned"]) == (0, "holding", ["0.11.14"])


def test_a_deprecation_names_the_version_that_brings_it(module):
    source = 'resource "random_string" "a" {\n  length = 4\n  number = false\n}\n'
    versions = ("--provider", "random=3.1.0", "--provider", "random=3.4.3", "--provider", "random=3.6.0")
    ran = module({"main.tf": source}).cli("check", *NEW, *versions)
    assert "main.tf:3: a warning from random 3.4.3" in ran.out


def test_a_protocol_that_the_engine_cannot_speak_is_not_false(module):
    source = needs("null", ">= 1.0") + 'resource "null_resource" "a" {}\n'
    versions = ("--provider", "null=1.0.0", "--provider", "null=3.2.4")
    ran = module({"main.tf": source}).cli("check", "--json", *NEW, *versions)
    null = claim(ran, "null")
    assert (ran.status, null["failures"], null["untried"][0]["versions"]) == (0, [], ["1.0.0"])


def test_a_version_that_cannot_be_had_is_neither_false_nor_green(module):
    ran = module({"main.tf": requires(">= 1.3")}).cli("check", *NEW, "--terraform", "1.3.99")
    assert ran.status == 3
    assert "incomplete" in ran.out.splitlines()[0]
    assert "has no terraform 1.3.99" in words(ran)


def test_children_stand_in_for_a_module_whose_provider_cannot_be_had(module):
    root = requires(">= 1.3") + 'resource "nowhere_thing" "a" {}\nmodule "c" {\n  source = "./c"\n}\n'
    ran = module({"main.tf": root, "c/main.tf": STRCONTAINS}).cli("check", "--alone", *OLD_AND_NEW)
    assert ran.status == 1
    assert "c/main.tf:2: Call to unknown function" in ran.out
    assert "has no hashicorp/nowhere" in words(ran)


def test_a_remote_module_that_cannot_be_had_is_named(module):
    server = Server()
    server.routes["/network.zip"] = status(404)
    try:
        ran = module({"main.tf": f'module "m" {{\n  source = "{server.url}/network.zip"\n}}\n'}).cli("check")
    finally:
        server.stop()
    assert ran.status == 3
    assert "could not be checked" in ran.out
    assert "network.zip" in ran.out


def test_a_folder_of_tofu_files_does_not_pass_on_terraform_by_being_empty(module):
    ran = module({"main.tofu": STRCONTAINS}).cli("check", "--json", *NEW, "--opentofu", "1.11.5")
    assert (ran.status, ran.cell["engine"]["name"], ran.cell["outputs"]) == (0, "opentofu", {"prod": True})


def test_a_cloud_call_gets_a_made_up_answer_unless_it_has_a_stub(module):
    source = """
        data "aws_caller_identity" "me" {}
        data "aws_sqs_queue" "jobs" { name = "jobs" }
        output "arn" { value = data.aws_sqs_queue.jobs.arn }
    """
    folder = module({"main.tf": source, "stubs.yaml": "aws_sqs_queue: {arn: given}\n"})
    flags = (*NEW, "--provider", "aws=5.100.0")
    ran = folder.cli("check", *flags)
    assert (ran.status, "Made-up answers stood in for aws_sqs_queue." in words(ran)) == (0, True)
    assert folder.cli("check", "--json", *flags, "--stubs", "stubs.yaml").cell["outputs"] == {"arn": "given"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent does not exist"),
        (["empty"], "holds no .tf file"),
        (["m", "--require", "apply"], "Give validate, plan or test."),
        (["m", "--var", "secret-value"], "A --var has no name or no value"),
        (["m", "--var", "zome=1"], "Did you mean 'zone'?"),
        (["m", "--var-file", "absent.tfvars"], "absent.tfvars: No such file"),
        (["m", "--file", "key"], "is not DEST=SRC"),
        (["m", "--file", "../key=stubs.yaml"], "cannot be put at '../key'"),
        (["m", "--stubs", "stubs.yaml"], "stubs.yaml:2: aws_ami: expected keys and values"),
        (["m", "--provider", "aws=5"], "does not use the provider 'aws'"),
    ],
)
def test_bad_input(module, arguments, message):
    files = {"m/main.tf": 'variable "zone" {}', "stubs.yaml": "\naws_ami: 3", "empty/README": ""}
    ran = module(files).cli("check", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize(("constraint", "status"), [("~> 0.16.0", 1), (">= 99.0", 1), ("1.5.99", 3)])
def test_a_range_without_a_release_is_never_green(module, constraint, status):
    assert module({"main.tf": requires(constraint)}).cli("check", "--quick").status == status
