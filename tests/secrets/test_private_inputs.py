"""Secrets that no mark in the configuration points at, and values that must not be hidden."""

import json

import pytest

from tests.check.modules import NEW
from tests.samples import case, commit_all
from tests.secrets.test_every_command import TWO_RELEASES, files_in
from tests.secrets.test_secret_forms import MARKED, QUOTED, everything, fails_with, leaks, old_state, state
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.publishing import Private

OLD_TO_NEW = ("--from", "terraform=1.9.8", "--to", "terraform=1.10.0")
OLD_AND_NEW = ("--terraform", "1.9.8", "--terraform", "1.10.0")
COMPARING = {
    "check": ("check", "in", *OLD_AND_NEW),
    "diff": ("diff", "in", *OLD_TO_NEW),
    "bisect": ("bisect", "in", "--terraform", ">= 1.9.8, <= 1.10.0"),
    "shrink": ("shrink", "in", "--out", "out", *OLD_TO_NEW, "--time-limit", 1),
}


def differing_output(name, expression):
    """An output that ends in 42000 on Terraform 1.9.8, and in 42_000 on 1.10.0."""
    return f'output "{name}" {{\n  value = "${{{expression}}}-${{yamldecode("42_000")}}"\n}}\n'


def all_that_is_left(folder, *ran):
    """What was printed, stored, reported or written to `out`."""
    written = "\n".join(files_in(folder.root / "out").values())
    if not (folder.root / ".tfmatrix/history.db").exists():
        return "\n".join([*(one.text for one in ran), written])
    return everything(folder, *ran, folder.cli("report", "--out", "report")) + written


IGNORED_FILES = {
    "yaml": ("site.yaml", "user: app\npassword: LEAKyaml\n", 'yamldecode(file("site.yaml")).password'),
    "ini": (
        "site.ini",
        "[db]\nuser = app\npassword = LEAKini\n",
        'regex("password = (.*)", file("site.ini"))[0]',
    ),
}


@pytest.mark.parametrize("command", COMPARING)
@pytest.mark.parametrize("kind", IGNORED_FILES)
def test_a_password_in_a_file_that_git_ignores(project, kind, command):
    name, text, expression = IGNORED_FILES[kind]
    files = {"in/main.tf": differing_output("login", expression), f"in/{name}": text, ".gitignore": name}
    folder = project(files)
    commit_all(folder.root)
    ran = folder.cli(*COMPARING[command], "--json")
    if command == "shrink":
        assert "yamldecode(" in "".join(files_in(folder.root / "out").values())
    else:
        assert [cell["outputs"].keys() for cell in ran.cells] == [{"login"}] * 2
    assert not leaks(all_that_is_left(folder, ran))


def test_a_variable_file_that_nobody_named_outside_git(project):
    """A parent called `example` makes `check` take the folder's own variable files."""
    main = 'variable "login" {}\noutput "login" { value = var.login }\n'
    folder = project({"example/site/main.tf": main, "example/site/prod.tfvars": 'login = "LEAKprod"\n'})
    ran, document = (folder.cli("check", "example/site", *NEW, *more) for more in ((), ("--json",)))
    assert (ran.status, list(document.cell["outputs"])) == (0, ["login"])
    assert not leaks(all_that_is_left(folder, ran, document))


PROTECTED = """
    resource "random_password" "a" {
      length = 20
      lifecycle { prevent_destroy = true }
    }
"""
STEP_TEXTS = {
    "import": (PROTECTED, ["init", "import random_password.a LEAKimport", "plan"], "cannot be destroyed"),
    "backend-config": (
        'terraform {\n  backend "http" {}\n}\noutput "a" { value = tobool("maybe") }\n',
        ["init -backend-config=password=LEAKbackend", "plan"],
        "Invalid function argument",
    ),
}


@pytest.mark.parametrize("command", ["run", "new", "bisect", "shrink"])
@pytest.mark.parametrize("kind", STEP_TEXTS)
def test_a_secret_in_a_steps_own_text(project, kind, command):
    main, steps, error = STEP_TEXTS[kind]
    flags = [f"--step={step}" for step in steps]
    if kind == "import":
        flags.append("--provider=random=3.9.0")
    arguments = {
        "run": ("cases/own",),
        "new": ("made", "in", *flags),
        "bisect": ("in", "--terraform", TWO_RELEASES, *flags),
        "shrink": ("in", "--out", "out", *flags),
    }
    folder = project({"in/main.tf": main} | case("own", main, f"steps: {json.dumps(steps)}"))
    ran = folder.cli(command, *arguments[command])
    made = "\n".join(files_in(folder.root / "cases/made").values())
    assert error in " ".join(ran.out.split()) + made or "LEFT-OUT" in ran.out, ran.text
    assert not leaks(all_that_is_left(folder, ran) + made)


@pytest.mark.parametrize("engine", ["0.11.14", "0.12.31"])
def test_a_state_in_the_format_of_0_11(project, engine):
    main = 'resource "null_resource" "a" {}\n'
    given = old_state(**{"triggers.%": "1", "triggers.password": "LEAKold"})
    spec = "state: old.json\nsteps: [plan, state pull]\nexpect: {stdout: LEAKold}"
    files = case("a", main, spec) | {"cases/a/old.json": given}
    folder = project(files, f"engines: {{terraform: {engine}}}\nproviders: {{'null': 2.1.2}}")
    ran = folder.run()
    assert (ran.cell["verdict"], "null_resource" in ran.cell["steps"][-1]["stdout"]) == ("expected", True)
    assert not leaks(all_that_is_left(folder, ran))


def test_a_quoted_line_lacks_what_only_a_provider_marks(project):
    main = 'resource "local_sensitive_file" "a" {\n  filename = "a"\n  content = "LEAKline${var.absent}"\n}'
    folder = project(case("a", main))
    ran = folder.run()
    assert "content = " in ran.cell["diagnostics"][0]["code"]
    assert not leaks(all_that_is_left(folder, ran))


def test_a_pulled_state_lacks_what_only_a_provider_marks(project):
    main = """
        resource "local_sensitive_file" "given" {
          filename = "a"
          content  = "LEAKcontent"
        }
        resource "random_password" "made" {
          length = 12
        }
        resource "tls_private_key" "made" {
          algorithm = "ED25519"
        }
    """
    folder = project(case("a", main, "steps: [apply, state pull]\nexpect: {stdout: private_key_pem}"))
    ran = folder.run()
    shown = all_that_is_left(folder, ran)
    assert '"result": "(sensitive)"' in ran.cell["steps"][-1]["stdout"]
    assert not leaks(shown)
    assert "MC4CAQAw" not in shown  # how every such key starts


def test_a_pulled_state_lacks_a_marked_attribute_that_is_the_same_in_every_run(project):
    main = """
        resource "random_password" "made" {
          length           = 12
          min_special      = 12
          override_special = "~"
        }
    """
    ran = project(case("a", main, "steps: [apply, state pull]\nexpect: {stdout: result}")).run()
    assert '"result": "(sensitive)"' in ran.cell["steps"][-1]["stdout"]


def test_the_name_of_a_withheld_file_that_is_made_of_a_secret(project):
    main = MARKED + 'output "a" { value = fileexists("../../keys/${nonsensitive(var.s)}.txt") }\n'
    files = case("a", main, "vars: {s: LEAKname}") | {"keys/LEAKname.txt": "", "keys/other.txt": ""}
    folder = project(files | {".tfmatrixignore": "keys/L*"})
    ran = folder.run()
    assert (ran.cell["outcome"], ".tfmatrixignore" in ran.cell["reason"]) == ("error", True)
    assert not leaks(all_that_is_left(folder, ran))


@pytest.mark.parametrize("command", ["check", "diff", "shrink"])
def test_show_values_does_not_show_the_secret_of_a_state(project, command):
    main = 'resource "terraform_data" "a" {}\n' + fails_with("terraform_data.a.id")
    folder = project({"in/main.tf": main, "given.json": state(id="LEAKout")})
    on_one_toolchain = {"shrink": ("shrink", "in", "--out", "out", "--time-limit", 1)}
    ran = folder.cli(*(COMPARING | on_one_toolchain)[command], "--state", "given.json", "--show-values")
    assert QUOTED in " ".join(ran.out.split()) or ran.out.startswith("Shrank"), ran.text
    assert not leaks(all_that_is_left(folder, ran))


@pytest.mark.parametrize("command", ["check", "diff"])
def test_a_value_that_needs_no_private_input_is_shown_though_both_decoys_fail(project, command):
    main = """
        variable "size" {}
        locals { cores = { (sha1("LARGE")) = 8 } }
        resource "terraform_data" "host" { input = local.cores[sha1(upper(var.size))] }
    """
    main += differing_output("free", '"plain"') + differing_output("bound", "upper(var.size)")
    ran = project({"in/main.tf": main}).cli(*COMPARING[command], "--var", "size=large", "--verbose")
    assert ("with unlike decoys" in ran.err, "with alike decoys" in ran.err) == (True, True)
    assert ("plain-42000" in ran.out, "plain-42_000" in ran.out) == (True, True)
    assert ("bound" in ran.out, "LARGE-" in ran.text) == (True, False)


def test_a_public_project_shows_all_and_runs_no_decoy(project):
    files = case("a", MARKED + fails_with("var.s"), "vars: {s: sample}")
    ran = project(files, "public: true\nengines: {terraform: 1.15.5}").run("--verbose")
    assert 'cannot convert "samplez" to bool' in ran.cell["diagnostics"][0]["detail"]
    assert ("the command asks for it" in ran.err, "decoy" in ran.err) == (True, False)


@pytest.mark.parametrize("command", ["check", "diff"])
def test_a_public_project_still_hides_what_a_flag_gives(project, command):
    main = 'variable "v" {}\n' + differing_output("login", "var.v")
    folder = project({"in/main.tf": main}, "public: true\nengines: {terraform: 1.15.5}")
    ran = folder.cli(*COMPARING[command], "--var", "v=LEAKflag")
    assert "login" in ran.out
    assert not leaks(all_that_is_left(folder, ran))


@pytest.mark.parametrize("command", ["check", "diff"])
@pytest.mark.parametrize(
    ("name", "flags"), [("terraform.tfvars", ()), ("eu.tfvars", ("--var-file", "in/eu.tfvars"))]
)
def test_a_variable_file_is_public_once_it_is_committed(project, command, name, flags):
    folder = project({"in/main.tf": 'variable "zone" {}\n' + differing_output("place", "var.zone")})
    commit_all(folder.root)
    folder.write({f"in/{name}": 'zone = "harbour"\n'})
    untracked = folder.cli(*COMPARING[command], *flags)
    assert ("place" in untracked.out, "harbour" in untracked.text) == (True, False)
    commit_all(folder.root)
    assert "harbour-42_000" in folder.cli(*COMPARING[command], *flags).out


def test_the_name_of_a_workspace_from_a_flag(project):
    folder = project({"in/main.tf": differing_output("o", "terraform.workspace")})
    ran = folder.cli(*COMPARING["diff"], "--env", "TF_WORKSPACE=LEAKclient")
    assert "o: (hidden) -> (hidden)" in ran.out
    assert not leaks(all_that_is_left(folder, ran))


def test_a_private_id_in_an_import_block(project):
    main = 'variable "id" {}\nimport {\n to = random_string.a\n id = var.id\n}\n'
    main += 'resource "random_string" "a" { length = 6 }\n' + differing_output("o", "random_string.a.result")
    folder = project({"in/main.tf": main})
    ran = folder.cli(*COMPARING["diff"], "--var", "id=LEAKid")
    assert "o: (hidden) -> (hidden)" in ran.out
    assert not leaks(all_that_is_left(folder, ran))


def test_a_test_file_that_git_ignores(project):
    test = 'variables { name = "LEAKname" }\nrun "a" {\n command = plan\n assert {\n'
    test += ' condition = output.o == "LEAKname-42000"\n error_message = "It is ${output.o}."\n }\n}\n'
    main = 'variable "name" {}\n' + differing_output("o", "var.name")
    folder = project({"in/main.tf": main, "in/tests/mine.tftest.hcl": test, ".gitignore": "mine.*"})
    commit_all(folder.root)
    ran = folder.cli(*COMPARING["check"])
    assert "Test assertion failed" in ran.out
    assert not leaks(all_that_is_left(folder, ran))


def test_a_called_module_that_git_ignores(project):
    main = 'module "site" { source = "./site" }\n' + differing_output("o", "module.site.o")
    site = 'output "o" { value = "LEAKsite" }'
    folder = project({"in/main.tf": main, "in/site/main.tf": site, ".gitignore": "site/"})
    commit_all(folder.root)
    ran = folder.cli(*COMPARING["diff"])
    assert "o: (hidden) -> (hidden)" in ran.out
    assert not leaks(all_that_is_left(folder, ran))


def test_a_syntax_error_in_a_named_secret_quotes_no_line(project):
    folder = project(case("a", 'variable "db_password" {\n default = "LEAKsyntax" more\n}\n'))
    ran = folder.run("--report", "report")
    assert ran.cell["diagnostics"][0]["line"] == 2
    assert not leaks(everything(folder, ran))


def test_shrink_leaves_out_an_escaped_secret_and_a_private_address():
    files = {
        "case.yaml": b"{}",
        "c.yaml": rb'password: "Gr\u00fcnwald Gr\xfcnwald"',
        "a.tfvars": b'host = "203.0.113.77"',
    }
    private = Private(Candidate(files), secret=["Gr\u00fcnwald Gr\u00fcnwald"], private=["203.0.113.77"])
    written = private.left_out(Candidate(files)).files
    assert written["c.yaml"] == rb'password: "LEFT-OUT\u00fcLEFT-OUT LEFT-OUT\xfcLEFT-OUT"'
    assert written["a.tfvars"] == b'host = "LEFT-OUT"'


def test_the_rest_of_a_variable_with_a_password_is_shown_when_asked_for(project):
    main = 'variable "apps" { type = map(object({ name = string, password = string })) }\n'
    main += differing_output("o", "[for app in var.apps : app.name][0]")
    given = 'apps = { web = { name = "shop", password = "LEAKapp" } }'
    folder = project({"in/main.tf": main, "in/terraform.tfvars": given})
    ran = folder.cli(*COMPARING["diff"], "--show-values")
    assert 'o: "shop-42000" -> "shop-42_000"' in ran.out
    assert not leaks(all_that_is_left(folder, ran))


PICKS_A_FILE = {
    "in/prod.yaml": "cidr: 10.0.0.0/16",
    "in/terraform.tfvars": 'env = "prod"',
    "in/inputs.tf": 'variable "env" {}\nlocals { cidr = yamldecode(file("${var.env}.yaml")).cidr }',
}


def test_a_literal_beside_a_private_value_is_shown_though_no_decoy_plans(project):
    main = """
        locals { settings = { cidr = local.cidr, limit = yamldecode("42_000") } }
        output "limit" { value = local.settings.limit }
        resource "terraform_data" "a" {
          triggers_replace = { cidr = local.cidr, limit = yamldecode("42_000") }
        }
    """
    ran = project({**PICKS_A_FILE, "in/main.tf": main}).cli(*COMPARING["diff"])
    assert '  limit: 42000 -> "42_000"' in ran.out
    assert 'triggers_replace.limit: 42000 -> "42_000"' in ran.out


def test_an_error_keeps_the_words_of_its_own_line_though_no_decoy_meets_it(project):
    folder = project({**PICKS_A_FILE, "in/main.tf": 'output "o" { value = cidrsubnet(local.cidr, 8, 300) }'})
    [error] = folder.cli("check", "in", "--json", *NEW).cells[0]["diagnostics"]
    assert error["detail"] == (
        'Call to function "cidrsubnet" failed: '
        "prefix extension of 8 does not accommodate a subnet numbered 300."
    )


def test_a_map_with_a_secrets_name_and_a_document_in_a_data_file(project):
    in_map = 'locals { passwords = { alice = "LEAKmap" } }\n' + fails_with("local.passwords.alice")
    in_file = fails_with('yamldecode(jsondecode(file("a.json")).values).token')
    data = {"cases/file/a.json": json.dumps({"values": "user: a\ntoken: LEAKfile\n"})}
    folder = project(case("map", in_map) | case("file", in_file) | data)
    ran = folder.run("--report", "report")
    assert [QUOTED in cell["diagnostics"][0]["detail"] for cell in ran.cells] == [True, True]
    assert not leaks(everything(folder, ran))
