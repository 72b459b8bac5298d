"""The Python API and the pytest fixture."""

import pytest

from tests.samples import FAILS, PASSES, case
from tfmatrix import DidNotRun, Fatal, Harness, StepFailed

MODULE = """
    variable "names" {
      type = list(string)
    }
    resource "null_resource" "each" {
      count    = length(var.names)
      triggers = { name = var.names[count.index] }
    }
    output "secret" {
      value     = "s3cret"
      sensitive = true
    }
"""


def test_run_returns_what_json_prints_and_prints_nothing(project, capsys):
    folder = project(case("a", PASSES) | case("b", FAILS))
    report = Harness().run()
    assert capsys.readouterr() == ("", "")
    assert (report.status, [result.verdict for result in report.results]) == (1, ["expected", "regressed"])
    keys = ("id", "outcome", "diagnostics", "fingerprint")
    assert [[c[k] for k in keys] for c in report.to_json()["cells"]] == [
        [c[k] for k in keys] for c in folder.run().cells
    ]


def test_one_harness_serves_every_command(project, capsys):
    project({"m/main.tf": 'output "n" {\n value = yamldecode("25_000")\n}'})
    two = ["1.9.8", "1.10.0"]
    with Harness() as harness:
        assert harness.diff("m", before="terraform=1.9.8", after="terraform=1.10.0").answer == "differs"
        assert [str(b.after) for b in harness.bisect("m", terraform=">= 1.9.6, < 1.10.3").boundaries] == [
            "1.10.0"
        ]
        assert len(harness.check("m", terraform=two).modules[0].differences) == 1
        assert len(harness.new("n", "m", terraform=two).rules["main"]) == 2
        assert [recorded.written for recorded in harness.record("cases/n")] == [False]
        assert harness.run().status == 0
    assert capsys.readouterr() == ("", "")


def test_bad_input_raises(project):
    project(matrix=None)
    with pytest.raises(Fatal, match="matrix"):
        Harness().run()


@pytest.mark.parametrize(
    "method", ["run", "cells", "record", "fetch", "check", "diff", "bisect", "toolchains"]
)
def test_a_misspelt_keyword_is_refused(project, method):
    project(case("a", PASSES))
    with pytest.raises(Fatal, match="no keyword 'terrafrom'"):
        getattr(Harness(), method)("cases/a", terrafrom="1.5.7")


def test_cells_of_one_id_each_get_a_result(project):
    project(case("a", PASSES))
    with Harness() as harness:
        assert sorted(position for position, _ in harness.session.run(harness.cells() * 2)) == [0, 1]


def test_an_engine_keeps_its_state_between_commands(project, isolating_runtime):
    root = project({"main.tf": MODULE}, matrix=None).root
    with Harness().engine(terraform="1.15.5", vars={"names": ["a", "${b}"]}) as engine:
        assert engine.plan().values["null_resource.each[1]"]["triggers"] == {"name": "${b}"}
        assert engine.apply().outputs == {"secret": "(sensitive)"}
        assert engine.output() == {"secret": "s3cret"}
        assert engine.plan(vars={"names": ["a"]}).actions["null_resource.each[1]"] == "delete"
        assert engine.console("length(var.names)") == "2"
        assert len(engine.state()["resources"]) == 1
        assert "null_resource.each[0]" in engine.run("state list").stdout
        with pytest.raises(StepFailed, match="Invalid value for input variable"):
            engine.plan(vars={"names": 1})
        assert engine.plan(vars={"names": 1}, check=False).outcome == "fail"
        with pytest.raises(Fatal, match=r"no keyword 'tf_vars'\.\nDid you mean 'vars'"):
            engine.plan(tf_vars={"names": []})
        with pytest.raises(DidNotRun, match="no test"):
            engine.test(check=False)
        assert set(engine.destroy().actions.values()) == {"delete"}
    assert [path.name for path in root.iterdir()] == ["main.tf"]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_the_fixture_runs_a_test_on_each_toolchain(project, workers):
    tests = """
        import pytest

        pytestmark = pytest.mark.tfmatrix("../module", vars={"names": ["a"]})

        def test_plan(tfmatrix_engine):
            assert tfmatrix_engine.plan().actions == {"null_resource.each[0]": "create"}

        def test_new_command(tfmatrix_engine):
            assert tfmatrix_engine.run("metadata functions -json").stdout

        @pytest.mark.tfmatrix(terraform="1.5.7", vars={})
        def test_without_its_variable(tfmatrix_engine):
            tfmatrix_engine.plan()
    """
    matrix = "engines: {terraform: [0.13.7, 1.15.5]}\nproviders: {'null': 3.2.4}"
    folder = project({"module/main.tf": MODULE, "tests/test_module.py": tests}, matrix)
    ran = folder.process("pytest", "-v", *workers)
    assert "1 failed, 3 passed, 1 skipped" in ran.out
    assert "test_plan[terraform-0.13.7+null-3.2.4]" in ran.out
    assert "No value for required variable" in ran.out
