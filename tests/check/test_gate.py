"""`check` on a whole repository and in a pull request: scope, tests, settings, fixes and outputs."""

import json
import os
import re
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.check.modules import (
    NEW,
    OLD_AND_NEW,
    STRCONTAINS,
    claim,
    contents,
    found,
    kinds,
    needs,
    requires,
    words,
)
from tests.conftest import REPOSITORY, need
from tests.samples import PASSES, git, processes_with, wait_until
from tests.servers import Server, zipped
from tfmatrix import Harness
from tfmatrix.check.fixes import corrected
from tfmatrix.model.versions import Constraint, Version

FALSE = requires(">= 1.3") + STRCONTAINS


def checked(ran):
    return [module["module"] for module in ran.json["modules"]]


def test_every_module_is_found_or_named_and_files_choose_theirs(project):
    names = (".", "modules/a", "envs/test", "test/fixture", "docs/snippet", ".terraform/modules/x")
    files = {f"{name}/main.tf": "" for name in names} | {"modules/a/files/x.tftpl": "", ".git/HEAD": ""}
    folder = project(files, matrix="check: {exclude: docs, terraform: 1.15.5}\n")
    ran = folder.cli("check", "--json")
    assert checked(ran) == [".", "envs/test", "modules/a"]
    assert [left["folder"] for left in ran.json["left_out"]] == ["docs/snippet", "test/fixture"]
    changed = ("modules/a/main.tf", "modules/a/files/x.tftpl", "docs/snippet/main.tf")
    assert checked(folder.cli("check", "--json", *changed)) == ["modules/a"]
    assert folder.cli("check", "docs/snippet/main.tf").status == 0


def test_a_series_whose_builds_all_lie_below_the_floor_has_none_to_ask_for(module):
    ran = module({"main.tf": requires(">= 1.9.99")}).cli("check", "--quick", "--terraform", "1.15.5")
    assert "Terraform 1.9: no source has a build" in ran.out


def test_an_example_that_calls_the_registry_address_gets_the_checkout(module):
    files = {
        "main.tf": 'output "from" { value = "checkout" }',
        "examples/one/main.tf": """
            module "it" {
              source  = "acme/names/null"
              version = "~> 1.0"
            }
            output "got" { value = module.it.from }
        """,
    }
    folder = module(files)
    git(folder.root, "init")
    git(folder.root, "remote", "add", "origin", "https://example.test/fork/terraform-null-names.git")
    ran = folder.cli("check", "--json", *NEW)
    assert (ran.status, ran.cells[1]["outputs"]) == (0, {"got": "checkout"})


def test_a_remote_module_is_named_in_an_error(module):
    server = Server()
    server.routes["/names.zip"] = zipped({"main.tf": STRCONTAINS})
    try:
        source = requires(">= 1.3") + f'module "m" {{\n  source = "{server.url}/names.zip"\n}}\n'
        ran = module({"main.tf": source}).cli("check", *OLD_AND_NEW)
    finally:
        server.stop()
    assert re.search(r"main\.tf:2 of \S*names", words(ran))


def test_own_tests_run_on_each_engine_that_can_and_decide_the_verdict(module):
    test = """
        run "named" {
          command = plan
          assert {
            condition     = output.name == "%s"
            error_message = "The name is wrong."
          }
        }
    """
    source = 'output "name" { value = try(templatestring(local.a, {}), "old") }\nlocals { a = "new" }\n'
    folder = module({"main.tf": requires(">= 1.3") + source})
    assert kinds(folder.cli("check", "--json", *NEW, "--require", "test")) == ["unreached"]
    folder.write({"tests/a.tftest.hcl": test % "new"})
    ran = folder.cli("check", "--json", *OLD_AND_NEW, "--terraform", "1.8.5", "--require", "test")
    assert (kinds(ran), found(ran)["reached"]) == (["false"], "test")
    assert [failure["version"] for failure in claim(ran, "terraform")["failures"]] == ["1.8.5"]
    ran = folder.write({"tests/a.tftest.hcl": test % "other"}).cli("check", "--json", *NEW)
    assert (ran.status, kinds(ran)) == (1, ["tests"])


def test_an_engine_that_lacks_a_feature_of_test_files_is_not_blamed(module):
    test = 'run "a" {\n  command  = plan\n  parallel = true\n}\n'
    folder = module({"main.tf": requires(">= 1.8.5"), "a.tftest.hcl": test})
    ran = folder.cli("check", *NEW, "--terraform", "1.8.5")
    assert (ran.status, "cannot be read on Terraform 1.8.5" in words(ran)) == (0, True)
    assert folder.cli("check", "--terraform", "1.8.5").status == 0


def test_fix_writes_the_measured_floor_and_nothing_else(module):
    text = (
        "\ufeff# >= 3.0\n" + needs("random", ">= 3.0, < 4") + 'resource "random_bytes" "a" { length = 8 }\n'
    )
    before = text.replace("\n", "\r\n").encode()
    folder = module({"shared.txt": before})
    (folder.root / "main.tf").symlink_to("shared.txt")
    expected = contents(folder.root)
    ran = folder.cli("check", "--quick", "--fix", *NEW)
    after = before.replace(b'">= 3.0, < 4"', b'">= 3.6.0, < 4"')
    assert (ran.status, contents(folder.root)) == (1, dict.fromkeys(expected, after))
    assert (folder.root / "main.tf").is_symlink()
    assert claim(folder.cli("check", "--quick", "--json", *NEW), "random")["status"] == "holding"


def test_fix_writes_a_constraint_that_a_generator_escaped(module):
    required = '{"required_providers": {"random": {"version": "\\u003e= 3.0"}}}'
    text = f'{{"terraform": {required}, "resource": {{"random_bytes": {{"a": {{"length": 8}}}}}}}}'
    folder = module({"main.tf.json": text})
    assert folder.cli("check", "--quick", "--fix", *NEW).status == 1
    assert (folder.root / "main.tf.json").read_text() == text.replace("\\u003e= 3.0", ">= 3.6.0")


def test_a_floor_that_is_not_known_to_the_release_is_not_written(module):
    folder = module({"main.tf": FALSE})
    assert folder.cli("check", "--fix", *OLD_AND_NEW).status == 1
    assert (folder.root / "main.tf").read_text() == FALSE


@pytest.mark.parametrize(
    ("written", "floor", "ceiling", "right"),
    [
        (">= 3.0", "4.4.0", None, ">= 4.4.0"),
        (">= 3.0, < 6, != 3.5, != 5.1", "4.4.0", None, ">= 4.4.0, < 6, != 5.1"),
        ("~> 4.0", "4.4.0", None, "~> 4.4"),
        ("~> 4.0", "4.4.1", None, ">= 4.4.1, < 5.0.0"),
        ("< 6", "4.4.0", None, ">= 4.4.0, < 6"),
        (">= 3.0, < 7", None, "5.0.0", ">= 3.0, < 5.0.0"),
        (">= 5.0", None, "5.0.0", None),
    ],
)
def test_the_constraint_to_write(written, floor, ceiling, right):
    bounds = (text and Version.parse(text) for text in (floor, ceiling))
    assert corrected(Constraint.parse(written), *bounds, for_provider=True) == right


_VERSIONS = st.tuples(*[st.integers(1, 3)] * 3).map(Version)


@given(st.sampled_from([">=", ">", "~>"]), _VERSIONS, st.integers(2, 3), _VERSIONS, _VERSIONS)
def test_a_raised_floor_drops_only_what_lies_below_it(operator, bound, precision, floor, version):
    old = Constraint.parse(f"{operator} {'.'.join(map(str, bound.numbers[:precision]))}")
    if old.allows(floor, for_provider=True):
        new = Constraint.parse(corrected(old, floor, None, for_provider=True) or old.text)
        assert new.allows(version, for_provider=True) == (
            old.allows(version, for_provider=True) and version >= floor
        )


def test_an_accepted_finding_is_shown_and_covers_no_other_version(project):
    accept = "check:\n  accept:\n    - {finding: Terraform, versions: '%s', reason: Known to us.}\n"
    folder = project({"main.tf": FALSE}, matrix=accept % "< 1.4")
    ran = folder.cli("check", *OLD_AND_NEW)
    assert (ran.status, "Known to us." in ran.out) == (0, True)
    ran = folder.write({"matrix.yaml": accept % "< 1.2"}).cli("check", *OLD_AND_NEW)
    assert (ran.status, "Nothing matched the accepted finding" in ran.out) == (1, True)


def test_every_output_has_the_same_finding_and_a_second_check_runs_nothing(module, monkeypatch, tmp_path):
    folder = module({".git/HEAD": "", "a,b/main.tf": "\n" + FALSE})
    with Harness() as harness:
        report = harness.check(terraform=["1.3.9", "1.15.5"])
    [finding] = report.findings
    assert (report.ran, finding.line) == (2, 3)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    files = ("--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "summary.md")
    ran = folder.cli("check", "--json", *OLD_AND_NEW, *files)
    assert (ran.status, ran.json["ran"], ran.json["modules"]) == (1, 0, report.to_json()["modules"])
    assert f"file=a%2Cb/main.tf,line=3::a,b: {finding.message}" in ran.err
    [failure] = ElementTree.parse(tmp_path / "junit.xml").iter("failure")
    assert failure.get("message") == finding.message
    assert finding.message in (tmp_path / "summary.md").read_text().replace("\\", "")
    assert folder.cli("check", "--json", *NEW, "--fresh").json["ran"] == 1
    assert folder.write({"a,b/more.tf": ""}).cli("check", "--json", *NEW).json["ran"] == 1


def test_an_interrupted_check_prints_what_finished_and_the_next_goes_on_from_there(module):
    marker = f"8{os.getpid()}"
    sleeps = f'data "external" "slow" {{ program = ["sleep", "{marker}"] }}'
    folder = module({".git/HEAD": "", "a/main.tf": PASSES, "b/main.tf": sleeps})
    started = folder.start("tfmatrix", "check", "--json", "-j", "1", *NEW, "--provider", "external=latest")
    wait_until(lambda: processes_with(marker))
    started.send_signal(signal.SIGTERM)
    printed = json.loads(started.communicate(timeout=60)[0])
    assert (started.returncode, printed["interrupted"], len(printed["cells"])) == (130, True, 1)
    again = folder.write({"b/main.tf": PASSES}).cli("check", "--json", *NEW).json
    assert (again["ran"], len(again["cells"])) == (1, 2)


def test_a_plan_that_reads_the_clock_is_not_reused(module):
    folder = module({"main.tf": 'output "year" { value = formatdate("YYYY", plantimestamp()) }'})
    assert [folder.cli("check", "--json", *NEW).json["ran"] for _ in range(2)] == [1, 1]


def test_no_plan_from_real_inputs_is_kept(module, tmp_path):
    folder = module({"main.tf": 'variable "a" {}\nresource "terraform_data" "a" { input = var.a }'})
    assert folder.cli("check", *NEW, "--var", "a=real-value", "--show-values").status == 0
    assert not list(tmp_path.rglob("checks/*"))


def test_init_ci_in_a_modules_repository_writes_a_gate(module):
    folder = module({"main.tf": ""})
    assert folder.cli("init", "--ci").status == 0
    assert not (folder.root / "cases").exists()
    assert folder.cli("check", *NEW).status == 0
    need(shutil.which("actionlint"), "actionlint on PATH")
    # actionlint reads an action only through a workflow, so its steps become a job.
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    as_workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"check": job}})
    folder.write({"action-steps.yml": as_workflow})
    files = ["action-steps.yml", ".github/workflows/tfmatrix-check.yml"]
    linted = subprocess.run(["actionlint", *files], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_hook_takes_the_files_that_change_a_module(module):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    names = ["m/main.tf", "m/tests/a.tftest.hcl", "m/README.md"]
    folder = module(dict.fromkeys(names, "") | {"m/main.tf": FALSE})
    passed = [name for name in names if re.search(hook["files"], name)]
    ran = folder.cli(*hook["entry"].split()[1:], "--json", "--no-tests", *passed)
    assert (ran.status, checked(ran), passed) == (1, ["m"], names[:2])
