"""Real engines: Terraform 1.10 reads the YAML number 25_000 as text, and the sum stops working."""

import json
import shutil

CONFIG = 'output "limit" {{\n  value = yamldecode("limit: {}").limit + 1\n}}\n'
FILES = {
    "cases/limit/case.yaml": "title: A limit read from YAML\n",
    "cases/limit/main.tf": CONFIG.format("25_000"),
    "cases/steady/case.yaml": "expect: [{outcome: fail, error: undeclared}]\n",
    "cases/steady/main.tf": 'output "x" {\n  value = var.missing\n}\n',
}
OLD, BOTH = "engines: {terraform: [1.9.8]}\n", "engines: {terraform: [1.9.8, 1.10.0]}\n"
REGRESSION = "limit/main/terraform-1.10.0"


def report_of(folder):
    return json.loads((folder.root / "report" / "report.json").read_text())


def test_all_as_expected_then_a_release_that_regresses_then_the_repair(project):
    folder = project(FILES, matrix=OLD)

    def night(status):
        ran = folder.run("--report", "report")
        assert ran.status == status, ran.text
        report = report_of(folder)
        changes = {change["cell"]: (change["kind"], *change["causes"]) for change in report["changes"]}
        return report["state"], report["counts"], changes

    assert night(0) == ("good", {"pass": 1, "known": 1}, {})

    folder.write({"matrix.yaml": BOTH})
    assert night(1) == (
        "bad",
        {"pass": 1, "known": 2, "regressed": 1},
        {
            REGRESSION: ("surprise", "Terraform 1.10.0 is new"),
            "steady/main/terraform-1.10.0": ("added", "Terraform 1.10.0 is new"),
        },
    )
    summary = (folder.root / "report" / "summary.md").read_text()
    assert "**limit/main**: regressed: fail at validate: Invalid operand (Terraform 1.10.0 is new)" in summary

    folder.write({"cases/limit/main.tf": CONFIG.format("25000")})
    assert night(0) == ("good", {"pass": 2, "known": 2}, {REGRESSION: ("repaired", "the case was edited")})

    assert [run["exit_status"] for run in folder.cli("history", "--json").json["runs"]] == [0, 1, 0]
    assert folder.cli("history", "cell", REGRESSION).out.endswith("in run 3: the case was edited.\n")
    assert folder.cli("history", "flaky", "--json").json["flaky"] == []

    assert folder.run("--changed", "--report", "report").cells == []
    assert (report_of(folder)["state"], [c["run"] for c in report_of(folder)["cells"]]) == ("good", [3] * 4)


def test_three_shards_merged_equal_one_whole_run(project, tmp_path):
    folder = project(FILES, matrix=BOTH)

    def essentials():
        assert folder.cli("report").status == 0
        report = report_of(folder)
        cells = {cell["id"]: {**cell, "seconds": 0} for cell in report["cells"]}
        matrix = (folder.root / "report" / "matrix.md").read_text().splitlines()[1:]
        return cells, matrix, report["counts"], report["notices"], report["run"]["exit_status"]

    assert folder.run().status == 1
    whole = essentials()
    shutil.rmtree(folder.root / ".tfmatrix")
    for index in (1, 2, 3):
        folder.run("--shard", f"{index}/3")
        shutil.move(folder.root / ".tfmatrix", tmp_path / "shards" / str(index))
    assert folder.cli("history", "merge", tmp_path / "shards").status == 0
    assert essentials() == whole
