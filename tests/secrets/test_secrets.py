"""No secret reaches the terminal, history or a report, through any command."""

import sqlite3
import zlib
from contextlib import closing, suppress

import pytest

from tests.samples import PASSES, case

SECRET = "hunter2-do-not-show"
SENSITIVE = 'variable "token" {\n sensitive = true\n%s}\n'
# Functions put their argument into the error, and nonsensitive() gets past the engine's own care.
LEAKS = 'output "a" {\n value = file(nonsensitive(var.token))\n}\n'
ERAS = "engines: {terraform: [0.11.14, 0.13.7, 1.15.5], opentofu: 1.11.5}"
MODERN = "engines: {terraform: 1.15.5, opentofu: 1.11.5}"


def stored(root):
    """Every value in the history, unpacked."""
    with closing(sqlite3.connect(root / ".tfmatrix/history.db")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        for value in (
            value for table in tables for row in database.execute(f"SELECT * FROM {table}") for value in row
        ):
            with suppress(zlib.error, TypeError):
                value = zlib.decompress(value)
            yield repr(value)


def everything_shown(folder):
    ran = folder.run()
    shown = [ran.text, folder.cli("run", "--report", "report").text, folder.cli("list").text]
    shown += [
        folder.cli("history", "show").text,
        folder.process("pytest", "--junitxml=report/pytest.xml").text,
    ]
    shown += [folder.cli("show", cell["id"]).text for cell in ran.cells]
    shown += [path.read_text() for path in (folder.root / "report").iterdir()]
    return ran.cells, "\n".join([*shown, *stored(folder.root)])


def test_no_value_of_a_sensitive_variable(project):
    declared = SENSITIVE % ""
    files = case("vars", declared + LEAKS, f"vars: {{token: {SECRET}}}")
    files |= case("env", declared + LEAKS, f"env: {{TF_VAR_token: {SECRET}}}")
    files |= case("default", SENSITIVE % f' default = "{SECRET}"\n' + LEAKS)
    files |= case("file", declared + LEAKS, "var_files: in.txt") | {
        "cases/file/in.txt": f'token = "{SECRET}"'
    }
    files |= case("auto", declared + LEAKS) | {"cases/auto/a.auto.tfvars.json": f'{{"token": "{SECRET}"}}'}
    files |= case("child", f'module "a" {{\n source = "./in"\n token = "{SECRET}"\n}}')
    files["cases/child/in/main.tf"] = declared + LEAKS
    files |= case("produced", declared + LEAKS, "inputs_from: {dir: first}")
    files["cases/produced/first/main.tf"] = 'output "token" {\n value = "hunter${1 + 1}-do-not-show"\n}'
    output = 'output "a" {\n value = nonsensitive("<${var.token}>")\n}'
    files |= case(
        "output", declared + output, f"vars: {{token: {SECRET}}}\nexpect: {{outputs: {{a: other}}}}"
    )
    cells, shown = everything_shown(project(files, MODERN))
    assert all("(sensitive)" in str([cell["diagnostics"], cell["outputs"]]) for cell in cells)
    assert SECRET not in shown


def test_no_quoted_line_of_a_variable_file(project):
    main = 'variable "token" {}\nvariable "ids" {\n default = []\n type = %s\n}'
    files = {}
    for name, kind in (("quoted", '"list"'), ("typed", "list(string)")):
        files |= case(name, main % kind) | {
            f"cases/{name}/a.auto.tfvars.json": f'{{"token":"{SECRET}","ids":"x"}}'
        }
    files |= case("syntax", 'variable "token" {}') | {
        "cases/syntax/terraform.tfvars": f'token = "{SECRET}" oops ='
    }
    files |= case("list", 'variable "ids" {}') | {
        "cases/list/terraform.tfvars": f'ids = [\n "{SECRET}" 1,\n]'
    }
    cells, shown = everything_shown(project(files, ERAS))
    assert sum(d["file"] == "a.auto.tfvars.json" for cell in cells for d in cell["diagnostics"]) >= 3
    assert SECRET not in shown


def test_no_state(project):
    main = 'resource "terraform_data" "a" {\n input = "hunter${1 + 1}-do-not-show"\n}'
    folder = project(case("a", main, "prior: {dir: .}\nexpect: {actions: {terraform_data.a: update}}"))
    [cell], shown = everything_shown(folder)
    assert cell["actions"] == {"terraform_data.a": "no-op"}
    assert SECRET not in shown
    assert not list(folder.root.rglob("*.tfstate"))


def test_hiding_a_secret_never_changes_a_verdict(project):
    spec = "vars: {token: file}\nexpect: {outcome: fail, error: no file exists}"
    assert project(case("a", SENSITIVE % "" + LEAKS, spec)).run().cell["verdict"] == "expected"


@pytest.mark.parametrize("link", ["cases/a/more.tf", "cases/a/case.yaml", "cases/a/in.tfvars"])
def test_a_link_cannot_pull_in_a_file_from_outside_the_project(project, tmp_path, link):
    outside = tmp_path / "private"
    outside.write_text(SECRET)
    folder = project(case("a", PASSES, "var_files: in.tfvars") | {"cases/a/in.tfvars": ""})
    (folder.root / link).unlink(missing_ok=True)
    (folder.root / link).symlink_to(outside)
    ran = folder.cli("run")
    assert (ran.status, "outside" in ran.err, SECRET in ran.text) == (2, True, False)


def test_a_cell_cannot_read_through_a_link_that_leaves_the_project(project, tmp_path):
    (tmp_path / "private").write_text(SECRET)
    folder = project(case("a", 'output "a" { value = file("data.txt") }', "expect: {outputs: {}}"))
    (folder.root / "cases/a/data.txt").symlink_to(tmp_path / "private")
    ran = folder.run()
    assert (ran.status in (2, 3), SECRET in ran.text) == (True, False)


def test_a_module_path_cannot_leave_the_project(project, tmp_path):
    (tmp_path / "private").mkdir()
    ran = project(case("a", 'module "a" {\n source = "../../../private"\n}')).cli("run")
    assert (ran.status, "outside" in ran.err) == (2, True)
