"""`init`, `new` and `record`, on real engines."""

import pytest

from tfmatrix.authoring.init import workflow_text

NUMBER = 'output "limit" { value = yamldecode("limit: 25_000").limit }\n'
BOTH = ("--terraform", "1.9.8", "--terraform", "1.10.0")
TWO_ENGINES = "engines:\n  terraform: [1.9.8, 1.10.0]\n"


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_new_project_reproduces_a_bug(project):
    folder = project({".gitignore": b"*.log"}, matrix=None)
    assert "tfmatrix run" in folder.cli("init").out
    ran = folder.run()
    assert (ran.status, [cell["outcome"] for cell in ran.cells]) == (0, ["crash", "pass"])
    assert (folder.root / ".gitignore").read_text() == "*.log\n.tfmatrix/\n"
    example = folder.root / "cases/example"
    assert (example / (example / "case.yaml").read_text().splitlines()[0].partition("=")[2]).is_file()


def test_init_replaces_nothing_and_adds_ci_to_a_project(project, monkeypatch):
    folder = project({"cases/a/main.tf": "", ".gitignore": "/.tfmatrix\n"})
    before = files(folder.root)
    monkeypatch.chdir("cases")
    assert "TFMATRIX_INSTALL" in folder.cli("init", "--ci").out
    workflow = folder.root / ".github/workflows/tfmatrix.yml"
    assert workflow.read_text() == workflow_text()
    workflow.write_text("mine")
    assert folder.cli("init", "--ci").status == 0
    assert files(folder.root) == [".github/workflows/tfmatrix.yml", *before]
    assert (workflow.read_text(), (folder.root / ".gitignore").read_text()) == ("mine", "/.tfmatrix\n")


def test_new_says_when_its_case_shows_no_bug(project):
    ran = project({"bug/main.tf": NUMBER}).cli("new", "limit", "--from", "bug", "--terraform", "1.9.8")
    assert ran.status == 0 and "The case shows no bug." in ran.out


def test_new_copies_records_and_runs(project):
    folder = project(
        {
            "bug/root/main.tf": NUMBER
            + 'output "now" { value = plantimestamp() }\nmodule "m" { source = "../shared" }',
            "bug/root/terraform.tfstate": "{}",
            "bug/root/.terraform/junk": "",
            "bug/root/.terraform.lock.hcl": "",
            "bug/shared/main.tf": "",
            "bug/unrelated/secret.txt": "",
        }
    )
    ran = folder.cli("new", "limit", "--from", "bug/root", "--title", "a: b", "--timeout", 30, *BOTH)
    assert ran.status == 0 and "terraform.tfstate" in ran.out and "vary from run to run: now" in ran.out
    assert "shows no bug" not in ran.out
    case = folder.root / "cases/limit"
    assert files(case) == ["case.yaml", "root/main.tf", "shared/main.tf"]
    assert (case / "case.yaml").read_text().splitlines() == [
        'title: "a: b"',
        "dir: root",
        "timeout: 30",
        "engines:",
        "  terraform: [1.9.8, 1.10.0]",
        "expect:",
        '  - when: {terraform: "< 1.10"}',
        "    outcome: pass",
        "    outputs: {limit: 25000}",
        "  - outcome: pass",
        '    outputs: {limit: "25_000"}',
    ]
    assert [cell["verdict"] for cell in folder.run().cells] == ["expected"] * 2


def test_new_brings_the_prior_folder(project):
    removed = "removed {\n  from = terraform_data.a\n}\n"
    folder = project({"bug/after/main.tf": removed, "bug/before/main.tf": 'resource "terraform_data" "a" {}'})
    versions = ("--terraform", "1.9.8", "--opentofu", "1.9.1")
    ran = folder.cli(
        "new", "gone", "--from", "bug/after", "--prior", "terraform=1.5.7,dir=before", *versions, "--json"
    )
    assert [cell["actions"] for cell in ran.cells] == [{"terraform_data.a": a} for a in ("delete", "forget")]
    assert "actions: {terraform_data.a: forget}" in (folder.root / "cases/gone/case.yaml").read_text()
    assert folder.run().status == 0


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["../up", "--from", "bug"], 2, "cannot name a case"),
        (["old", "--from", "bug"], 2, "already a case at cases/group/old"),
        (["a", "--from", "nowhere"], 2, "does not exist"),
        (["a", "--from", "cases"], 2, "holds no .tf file"),
        (["a", "--from", "far"], 2, "lies outside"),
        (["a", "--from", "bug", "--issue", "12"], 2, "not a web address"),
        (["a", "--from", "bug", "--timeout", "0"], 2, "more than 0"),
        (["a", "--from", "bug", "--prior", "1.5.7"], 2, "NAME=VERSION"),
        (["a", "--from", "bug", "--prior", "dir=nowhere"], 2, "nowhere does not exist"),
        (["a", "--from", "bug", "--provider", "random=3.7.2"], 2, "not made: `providers` names 'random'"),
        (["a", "--from", "bug", "--terraform", "1.2.99"], 3, "unavailable"),
        (["a", "--from", "bug"], 3, "needs a value for the variable size"),
    ],
)
def test_a_case_that_cannot_be_made_leaves_nothing(project, arguments, status, words):
    far = 'module "m" { source = "../../x" }'
    folder = project(
        {"bug/main.tf": 'variable "size" {}', "far/main.tf": far, "cases/group/old/case.yaml": ""}
    )
    ran = folder.cli("new", *arguments)
    assert ran.status == status and words in ran.err
    assert files(folder.root / "cases") == ["group/old/case.yaml"]
    assert not list(folder.root.glob(".tfmatrix/new-*"))


STALE = """\
# Why this case exists.
engines:
  terraform: [{version: 0.9.99, optional: true}, 1.9.8, 1.10.0]
expect:
  # From the report.
  - when: {terraform: "< 0.10"}
    outcome: fail
    error: unknown function
  - outcome: fail
    error: long mended
    note: a guess
tags: [yaml] # last
"""


def test_record_mends_stale_rules_and_keeps_the_rest(project):
    folder = project(
        {"a/main.tf": NUMBER, "a/case.yaml": b"\xef\xbb\xbf" + STALE.replace("\n", "\r\n").encode()}
    )
    ran = folder.cli("record", "a")
    assert ran.status == 0 and "no longer applies: a guess" in ran.out and "1 cell unavailable" in ran.out
    data = (folder.root / "a/case.yaml").read_bytes()
    assert data.count(b"\n") == data.count(b"\r\n")
    text = data.decode().replace("\r\n", "\n")
    assert text.startswith("\ufeff" + STALE.partition("  - outcome")[0]) and text.endswith("[yaml] # last\n")
    assert folder.run().status == 0
    assert folder.cli("record", "a", "--json").json["written"] == []


def test_record_refuses_a_cell_that_did_not_run(project):
    text = "engines: {terraform: [1.2.99, 1.10.0]}\n"
    folder = project({"a/main.tf": "broken", "a/case.yaml": text})
    ran = folder.cli("record", "a", "--json")
    assert (ran.status, [cell["outcome"] for cell in ran.cells]) == (3, ["unavailable", "fail"])
    assert (folder.root / "a/case.yaml").read_text() == text


def test_a_failure_found_with_flags_stays_in_reach(project):
    folder = project({"a/main.tf": 'output "a" { value = element([1], -1) }', "a/case.yaml": ""})
    assert "now listed" in folder.cli("record", "a", "--terraform", "1.9.8").out
    ran = folder.run()
    assert (ran.status, [cell["outcome"] for cell in ran.cells]) == (0, ["fail", "pass"])


def test_a_secret_enters_no_rule(project):
    configuration = """
        variable "key" {
          default   = "25_000"
          sensitive = true
        }
    """
    output = 'output "limit" { value = yamldecode("limit: ${nonsensitive(var.key)}").limit }'
    folder = project({"a/main.tf": configuration + output, "a/case.yaml": ""}, TWO_ENGINES)
    assert folder.cli("record", "a").status == 0
    assert "25_000" not in (folder.root / "a/case.yaml").read_text()
    assert folder.run().status == 0


def test_new_copies_the_files_as_they_were_written(project):
    main = 'provider "aws" {\n  colour = 1\n}\n\nterraform {\n  backend "s3" {}\n}\n'
    folder = project({"repro/main.tf": main + 'resource "aws_vpc" "a" {}\n'})
    assert folder.cli("new", "a", "--from", "repro", "--provider", "aws=5.100.0").status == 0
    assert sorted(path.name for path in (folder.root / "cases/a").iterdir()) == ["case.yaml", "main.tf"]
    assert (folder.root / "cases/a/main.tf").read_text().startswith(main)
