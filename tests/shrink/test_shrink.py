"""`shrink` on real engines."""

import json
import signal
import subprocess
import time

import pytest

SHOP = """
    # The shop's own settings.
    variable "zones" {
      description = "Where the shop runs."
      default     = ["north", "south"]
    }

    locals {
      hosts = [for zone in var.zones : "shop.${zone}"]
    }

    resource "terraform_data" "hosts" {
      input = { hosts = local.hosts, owner = "acme" }
    }

    output "hosts" {
      value = terraform_data.hosts.input
    }
"""
LAST = 'output "last" {\n  value = element(["acme", "shop"], -1)\n}\n'
LIMIT = ["--from", "terraform=1.9.8", "--to", "terraform=1.10.0"]


def shrunk(folder, *flags, status=0):
    """What the command printed as JSON, and the text of every file that it wrote."""
    ran = folder.cli("shrink", "in", "--out", "out", "--json", *flags)
    assert ran.status == status, ran.text
    out = folder.root / "out"
    files = {str(path.relative_to(out)): path.read_text() for path in out.rglob("*") if path.is_file()}
    assert sorted(files) == ran.json["files"]
    return ran.json, files


def test_a_failure_in_a_module_becomes_three_neutral_lines_and_then_a_case(project):
    child = 'variable "names" {}\noutput "last" {\n  value = element(var.names, -1)\n}\n'
    call = 'module "acme" {\n  source = "./modules/acme"\n  names = ["acme", "shop"]\n}\n'
    given = {"in/main.tf": SHOP, "in/call.tf": call, "in/modules/acme/main.tf": child, "in/README.md": "Acme"}
    folder = project(given)
    before = {path: path.read_bytes() for path in (folder.root / "in").rglob("*") if path.is_file()}
    found, files = shrunk(folder, "--from", "terraform=1.15.5", "--to", "terraform=1.9.8")
    assert list(files) == ["main.tf"] and found["lines"] <= 7 and "element(" in files["main.tf"]
    assert not any(
        word in json.dumps([found["markdown"], files]) for word in ("acme", "shop", "names", "last")
    )
    assert "cannot use element function with a negative index" in found["markdown"]
    assert {path: path.read_bytes() for path in before} == before
    assert not (folder.root / ".tfmatrix/history.db").exists()
    assert folder.cli("new", "a", "--from", "out", "--terraform", "1.9.8").status == 0


def test_a_silent_difference_in_json_keeps_its_shape_and_no_secret(project):
    config = {
        "variable": {"limit": {"type": "string"}, "token": {"default": "hunter-two", "sensitive": True}},
        "output": {"limit": {"value": '${yamldecode("limit: ${var.limit}").limit}'}, "b": {"value": "acme"}},
    }
    folder = project({"in/main.tf.json": json.dumps(config), "prod.tfvars": 'limit = "25_000"'}, None)
    found, files = shrunk(folder, *LIMIT, "--var-file", "prod.tfvars")
    assert list(files) == ["main.tf"] and "11_111" in files["main.tf"] and found["lines"] == 3
    assert '11111 → "11_111"' in found["difference"] or '11111} → {"a": "11_111"}' in found["difference"]
    assert not any(word in json.dumps([found, files]) for word in ("25_000", "hunter", "acme"))


def test_a_secret_that_the_bug_needs_is_left_out(project):
    config = 'variable "key" {}\noutput "a" {\n  value = textencodebase64("日", var.key)\n}\n'
    folder = project({"in/main.tf": config}, None)
    found, files = shrunk(folder, "--terraform", "1.9.8", "--var", "key=windows-1252", status=3)
    assert found["left_out"] == ["main.tf:2"] and "LEFT-OUT" in files["main.tf"] and not found["markdown"]
    assert "1252" not in json.dumps([found, files])


def test_steps_and_inputs_that_matter_go_into_a_case_file_that_new_and_bisect_read(project):
    config = 'variable "zones" {\n  type = list(string)\n}\n'
    config += 'resource "terraform_data" "z" {\n  input = var.zones\n}\n'
    folder = project({"in/main.tf": config})
    steps = ["--step", "validate", "--step", "apply", "--step", "output"]
    _, files = shrunk(
        folder, *LIMIT, *steps, "--env", 'TF_VAR_zones=["north", "south"]', "--env", "OWNER=acme"
    )
    assert "steps: [apply]" in files["case.yaml"] and "TF_VAR_" in files["case.yaml"]
    assert not any(word in json.dumps(files) for word in ("north", "zones", "acme", "OWNER"))
    ran = folder.cli("new", "a", "--from", "out", "--terraform", "1.10.0")
    assert ran.status == 0 and "step: apply" in ran.out
    ran = folder.cli("bisect", "out", "--terraform", ">= 1.9.8, <= 1.10.0", "--json")
    assert ran.json["boundaries"] == [{"before": "1.9.8", "after": "1.10.0"}]


def test_it_keeps_the_error_that_was_asked_for_and_lifts_a_constraint(project):
    config = 'terraform {\n  required_version = ">= 2"\n}\noutput "b" {\n  value = var.absent\n}\n'
    config += 'output "c" {\n  value = local.absent\n}\n'
    found, files = shrunk(
        project({"in/main.tf": config}, None), "--terraform", "1.9.8", "--keep", "local value"
    )
    assert found["lifted"] and found["lines"] == 3 and "local." in files["main.tf"]


def test_the_syntax_of_0_11(project):
    config = """
        variable "tags" { default = { "owner" = "acme", "team" = "shop" } }
        locals { names = ["north", "south"] }
        output "tags" { value = "${var.tags}" }
        output "name" { value = "${lookup(var.tags, "absent")}-${local.names[0]}" }
    """
    found, files = shrunk(project({"in/main.tf": config}, None), "--terraform", "0.11.14")
    assert found["lines"] <= 5 and "lookup(" in files["main.tf"]
    assert found["kept"] == ["name"]  # an output, spelt like a word of the language


def test_after_ctrl_c_the_best_so_far_is_there_without_its_secret(project):
    secret = 'variable "key" {\n  default   = "hunter-two"\n  sensitive = true\n}\n'
    failing = 'output "a" {\n  value = element([var.key, upper(var.key), lower(var.key)], -1)\n}\n'
    folder = project({"in/main.tf": SHOP, "in/bug.tf": secret + failing}, None)
    started = folder.start("tfmatrix", "shrink", "in", "--out", "out", "--terraform", "1.9.8", "-j1")
    while not (folder.root / "out/bug.tf").exists() and started.poll() is None:
        time.sleep(0.01)
    started.send_signal(signal.SIGINT)
    out, _ = started.communicate()
    text = "".join(path.read_text() for path in (folder.root / "out").iterdir())
    assert started.returncode == 130 and "best result so far" in out
    assert "element(" in text and "hunter" not in text + out


@pytest.mark.parametrize(
    ("config", "flags", "status", "words"),
    [
        ("", ["--terraform", "1.9.8"], 1, "does not fail"),
        (LAST, ["--from", "terraform=1.9.6", "--to", "terraform=1.9.8"], 1, "do the same"),
        ('output "a" { value = plantimestamp() }', LIMIT, 1, "do the same"),
        ('variable "a" {}', ["--terraform", "1.9.8"], 3, "needs a value for the variable a"),
        (
            'output "a" { value = file(replace(plantimestamp(), "/.*/", "")) }',
            ["--terraform", "1.9.8", "--keep", "no such words"],
            1,
            "no such words",
        ),
        (
            'output "a" { value = tonumber(replace(bcrypt("a", 4), "/[^g-z]/", "")) }',
            ["--terraform", "1.9.8", "--step", "apply"],
            3,
            "differently each time",
        ),
        (LAST, ["--terraform", "1.x"], 2, "Name one"),
        (LAST, ["--from", "terraform=1.9.8"], 2, "both --from and --to"),
        (LAST, ["--from", "terraform=1.9.8", "--to", "terraform=1.9.8"], 2, "are both"),
        (LAST, ["--terraform", "1.9.8", "--provider", "random=3.1.0"], 2, "does not use"),
        (LAST, ["--terraform", "1.9.8", "--runtime", "host"], 2, "needs isolation"),
        (LAST, ["--terraform", "1.9.8", "--out", "in"], 2, "already exists"),
    ],
)
def test_what_cannot_be_shrunk_is_refused_and_nothing_is_written(project, config, flags, status, words):
    folder = project({"in/main.tf": config}, None)
    ran = folder.cli("shrink", "in", "--out", "out", *flags)
    assert ran.status == status and words in ran.err, ran.text
    assert [path.name for path in folder.root.iterdir()] == ["in"]


def test_a_prior_folder_beside_it_stays_apart(project):
    before = 'resource "terraform_data" "old" {\n  input = "acme"\n}\n'
    target = 'import {\n  to = terraform_data.old\n  id = "another"\n}\n'
    folder = project({"in/main.tf": target, "before/main.tf": before}, None)
    _, files = shrunk(folder, "--prior", "dir=before", "--terraform", "1.7.5")
    assert "import {" in files["main.tf"] and "resource" not in files["main.tf"]


def test_a_remote_module_is_copied_in_and_inlined(project):
    folder = project({"net/main.tf": LAST, "net/README.md": "Acme"}, None)
    git = ["git", "-C", "net", "-c", "user.name=a", "-c", "user.email=a@example.test"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "a"]):
        subprocess.run([*git, *words], check=True)
    folder.write({"in/main.tf": f'module "net" {{\n  source = "git::file://{folder.root}/net"\n}}\n'})
    found, files = shrunk(folder, "--terraform", "1.9.8")
    assert list(files) == ["main.tf"] and found["lines"] == 3 and "element(" in files["main.tf"]
