"""`new`, `record` and `bisect` over steps, and `--bad`."""

import pytest

from tests.samples import case

ZONES = 'variable "zones" {\n type = list(string)\n}\nresource "terraform_data" "a" {\n input = var.zones\n}'
AT_APPLY = ("--step", "apply", "--env", 'TF_VAR_zones=["north"]')
TWO = ("--terraform", "1.9.8", "--terraform", "1.10.3")
NUMBER = 'yamldecode("25_000")'


def made(folder, *flags):
    ran = folder.cli("new", "a", "--from", "repro", *flags)
    assert ran.status == 0, ran.text
    assert folder.run().status == 0
    return (folder.root / "cases/a/case.yaml").read_text()


def test_bisect_finds_a_bug_that_shows_at_apply(project):
    ran = project({"repro/main.tf": ZONES}).cli(
        "bisect", "repro", "--terraform", ">= 1.9.8, < 1.11", *AT_APPLY, "--json"
    )
    assert [(b["before"], b["after"]) for b in ran.json["boundaries"]] == [
        ("1.9.8", "1.10.0"),
        ("1.10.0", "1.10.2"),
    ]
    assert "Steps: `init, apply`" in ran.json["markdown"]
    assert "north" not in ran.json["markdown"].partition("```sh")[2]


def test_new_records_a_bug_that_shows_at_apply(project):
    text = made(project({"repro/main.tf": ZONES}), *AT_APPLY, "--terraform", "1.9.8", "--terraform", "1.10.0")
    assert "step: apply" in text


def test_what_a_step_prints_is_compared_less_what_varies(project):
    step = f"""{{run: console, stdin: '[{NUMBER}, uuid()]'}}"""
    folder = project({"repro/main.tf": ""})
    found = folder.cli("bisect", "repro", "--terraform", ">= 1.9.6, < 1.11", "--step", step, "--json").json
    assert found["boundaries"] == [{"before": "1.9.8", "after": "1.10.0"}]
    text = made(folder, "--step", step, *TWO)
    assert "stdout: 25000," in text.replace('"', "").replace("'", "")


def test_what_a_step_leaves_is_compared(project, isolating_runtime):
    main = f"""resource "terraform_data" "a" {{
      provisioner "local-exec" {{ command = "echo ${{{NUMBER}}} >left" }}
    }}"""
    assert "files: {left: " in made(project({"repro/main.tf": main}), "--step", "apply", *TWO)


def test_an_earlier_step_is_recorded_under_at(project):
    files = {"repro/main.tf": f'output "n" {{\n value = {NUMBER}\n}}'}
    assert "at: {apply: {outputs: {n: 25000}}}" in made(
        project(files), "--step", "apply", "--step", "destroy", *TWO
    )


def test_new_runs_the_test_files_that_it_finds(project):
    test = 'variables {\n a = 1\n}\nrun "one" {\n'
    test += ' assert {\n condition = var.a == 2\n error_message = "It is not two."\n}\n}'
    text = made(project({"repro/main.tf": 'variable "a" {}', "repro/tests/a.tftest.hcl": test}))
    assert "tests: {one: fail}" in text


def test_new_writes_every_input_into_the_case(project):
    main = ZONES + '\nvariable "b" {}\nvariable "c" {\n type = number\n}\n'
    main += 'output "all" {\n value = [var.zones, var.b, var.c]\n}'
    folder = project({"repro/main.tf": main, "b.tfvars": 'b = "filed"'})
    made(folder, "--var", 'zones=["x"]', "--var", "c=5", "--var-file", "b.tfvars", "--bad", "1.15.5")
    cell = folder.run().cell
    assert (cell["outputs"], cell["bug"]) == ({"all": [["x"], "filed", 5]}, True)


@pytest.mark.parametrize(("bad", "bugs"), [("1.10.3", [False, True]), ("terraform=1.9.8", [True, False])])
def test_bad_marks_the_rules_and_a_later_record_keeps_them(project, bad, bugs):
    folder = project({"repro/main.tf": f'output "n" {{\n value = {NUMBER}\n}}'})
    text = made(folder, *TWO, "--bad", bad)
    assert [cell["bug"] for cell in folder.run().cells] == bugs
    assert folder.cli("record", "cases/a").status == 0
    assert (folder.root / "cases/a/case.yaml").read_text() == text


def test_bad_must_be_a_release_that_ran(project):
    ran = project({"repro/main.tf": ""}).cli("new", "a", "--from", "repro", "--bad", "1.2.3")
    assert ran.status == 2
    assert "terraform=1.15.5" in ran.err


def test_record_updates_what_changed_and_keeps_what_holds(project):
    main = 'output "o" { value = 2 }\noutput "p" { value = "keep" }\nresource "terraform_data" "x" {}'
    spec = """
        steps: [apply, state list]
        expect:
          - outputs: {o: 1, p: keep, gone: 3}
            actions: {terraform_data.x: create}
            no_warning: Deprecated
            stdout: [terraform_data.x, untrue]
            files: {terraform.tfstate: lineage}
    """
    folder = project(case("a", main, spec))
    assert folder.cli("record", "cases/a").status == 0
    assert folder.run().cell["expected"] == (
        'pass; no warning: Deprecated; output o = 2; output p = "keep"; terraform_data.x: create; '
        "stdout: terraform_data.x; terraform.tfstate holds: lineage"
    )


def test_no_command_blames_a_version_for_a_value_that_varies(project):
    main = 'output "t" {\n value = formatdate("hh:mm:ss", plantimestamp())\n}\n'
    main += 'resource "terraform_data" "a" {\n input = {at = plantimestamp(), n = ' + NUMBER + "}\n}"
    folder = project({"main.tf": main}, matrix=None)
    changes = folder.cli("diff", "--from", "terraform=1.9.8", "--to", "terraform=1.10.3", "--json").json[
        "changes"
    ]
    assert [change["path"] for change in changes] == ["input.n"]
    [module] = folder.cli("check", *TWO, "--json").json["modules"]
    assert [difference["path"] for difference in module["differences"]] == ["input.n"]


def test_json_on_one_line_is_compared_less_what_varies(project):
    main = f'output "id" {{\n value = uuid()\n}}\noutput "n" {{\n value = {NUMBER}\n}}'
    steps = ("--step", "apply", "--step", "show -json")
    text = made(project({"repro/main.tf": main}), *steps, *TWO)
    assert any("stdout:" in line and "25_000" in line for line in text.splitlines())
