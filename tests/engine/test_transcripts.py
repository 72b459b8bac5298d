"""Engines that conda-forge lacks: what they printed goes through the real parser and judge."""

import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import REPOSITORY
from tests.samples import case, ending, own_engine
from tfmatrix.compare.verdict import judge
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import Observation, StepResult
from tfmatrix.model.versions import Version

TRANSCRIPTS = Path(__file__).with_name("transcripts")
COMMAND = re.compile(
    r"^\$ (\w+)[^\n]*\n\[exit (\d+)\]\n\[stdout\]\n(.*?)\[stderr\]\n(.*?)(?=^\$ \w|\Z)", re.S | re.M
)


def replay(path, version):
    era, steps = Era("terraform", Version.parse(version).numbers), []
    for command, status, stdout, stderr in COMMAND.findall(path.read_text()):
        seen, name = ending(era, int(status), stdout, stderr, command), {"get": "init"}.get(command, command)
        steps.append(
            StepResult(name, command, seen.outcome, diagnostics=seen.diagnostics, not_run=seen.not_run)
        )
        if seen.outcome != "pass":
            break
    return Observation(tuple(steps), steps[-1].not_run)


def test_every_rule_for_an_old_engine_holds_on_its_transcript(project):
    root = project(matrix=(REPOSITORY / "matrix.yaml").read_text()).root
    shutil.copytree(REPOSITORY / "cases" / "reports", root / "cases")
    with Project(root) as opened:
        old = [cell for cell in opened.cells() if cell.main.toolchain.engine.optional]
    assert len(old) > 30
    verdicts = {
        cell.id: judge(
            replay(TRANSCRIPTS / f"{cell.id}.txt", cell.main.toolchain.engine.version_text), cell.rule
        ).verdict
        for cell in old
    }
    assert verdicts == dict.fromkeys(verdicts, "expected")


@pytest.mark.parametrize("version", ["0.9.11", "0.11.0"])
@pytest.mark.parametrize(
    ("layout", "errors", "warnings"),
    [
        ("two-errors", ["unknown variable referenced", "unknown resource"], []),
        ("two-schema-errors", ["unknown key: colour", "unknown key: shape"], []),
        ("warning-and-error", ["unknown key: shape"], ["as a resource is deprecated"]),
        ("plan-error", ["open absent.txt"], []),
        ("missing-variable", ["Required variable not set: needed"], []),
        ("missing-provider", ["absent"], []),
        ("syntax-error", ["expected closing RBRACE"], []),
    ],
)
def test_each_message_of_an_old_layout_becomes_one_record(layout, errors, warnings, version):
    seen = replay(TRANSCRIPTS / "layouts" / layout / f"terraform-{version}.txt", version)
    for severity, fragments in (("error", errors), ("warning", warnings)):
        for fragment, message in zip(
            fragments, [d.message for d in seen.diagnostics if d.severity == severity], strict=True
        ):
            assert fragment in message
            assert "occurred" not in message


def test_a_provider_that_0_9_lacks_is_no_failure_of_the_configuration():
    assert (
        replay(TRANSCRIPTS / "layouts/missing-provider/terraform-0.9.11.txt", "0.9.11").outcome == "skipped"
    )


def test_terraform_0_9_gets_its_own_arguments_and_built_in_providers(project):
    stand_in = """\
        #!/bin/sh
        case "$*" in
          "init -no-color -input=false" | "validate -no-color") ;;
          "plan -no-color -input=false")
            printf '1 error(s) occurred:\\n\\n* null_resource.a: bad\\n' >&2; exit 1 ;;
          *) exit 99 ;;
        esac
    """
    spec = "expect: {when: {'null': any}, outcome: fail, step: plan, error: bad}"
    files = case("old", 'resource "null_resource" "a" {}', spec) | {"bin/terraform": stand_in}
    cell = project(files, own_engine("bin/terraform", "0.9.11")).run().cell
    assert (cell["id"], cell["verdict"]) == ("old/main/terraform-0.9.11", "expected")
    assert [(p["mode"], p["version"]) for p in cell["providers"]] == [("builtin", None)]
