"""The workflows' shell steps run as written. The actions between them are played by copying files."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.conftest import REPOSITORY, need
from tfmatrix.authoring.init import workflow_text
from tfmatrix.store.upkeep import limit_bytes

OWN = REPOSITORY / ".github" / "workflows"
WORKFLOWS = {"users": workflow_text(), "own": (OWN / "nightly.yml").read_text()}
FILES = {
    "tox.ini": (REPOSITORY / "tox.ini").read_text(),
    **{f"cases/{name}/case.yaml": f"title: {name}\n" for name in "abc"},
    **{f"cases/{name}/main.tf": 'output "x" {\n  value = 1\n}\n' for name in "abc"},
}


class Runner:
    def __init__(self, text, temporary):
        self.workflow = yaml.safe_load(text)
        self.temporary = temporary
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(temporary),
            "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
            "TFMATRIX_CACHE": str(temporary / "tfmatrix-store"),  # a step prunes it
            "SHARDS": str(self.workflow["env"]["SHARDS"]),
            "TFMATRIX_INSTALL": "already installed",
            "TOX_OVERRIDE": "testenv.package=skip;testenv.allowlist_externals=tfmatrix",
        }

    def job(self, name, **env):
        """Returns the worst exit status and all the output."""
        steps = [
            s["run"] for s in self.workflow["jobs"][name]["steps"] if "run" in s and s["name"] != "Install"
        ]
        ended = [
            subprocess.run(
                ["bash", "-e", "-c", step], env=os.environ | self.env | env, capture_output=True, text=True
            )
            for step in steps
        ]
        return max(step.returncode for step in ended), "".join(step.stdout + step.stderr for step in ended)

    def report(self):
        return json.loads((self.temporary / "report" / "report.json").read_text())


def test_the_workflows_pass_actionlint(tmp_path):
    need(shutil.which("actionlint"), "actionlint on PATH")
    (tmp_path / "tfmatrix.yml").write_text(workflow_text())
    files = [tmp_path / "tfmatrix.yml", *OWN.iterdir()]
    linted = subprocess.run(["actionlint", *files], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_our_nightly_differs_from_the_users_only_in_its_commands():
    def without_commands(text):
        jobs = yaml.safe_load(text)["jobs"]
        return {
            name: {**job, "steps": [s for s in job["steps"] if "uses" in s]} for name, job in jobs.items()
        }

    assert without_commands(WORKFLOWS["own"]) == without_commands(WORKFLOWS["users"])


@pytest.mark.parametrize("name", WORKFLOWS)
def test_the_stores_are_pruned_and_fit_githubs_cache(name, monkeypatch):
    workflow = yaml.safe_load(WORKFLOWS[name])
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", workflow["env"]["TFMATRIX_CACHE_LIMIT"])
    assert workflow["env"]["SHARDS"] * limit_bytes() <= 9 * 10**9
    *_, prune, save = workflow["jobs"]["shard"]["steps"]
    assert prune["run"].endswith("prune")
    assert prune["env"]["TFMATRIX_CACHE"] == save["with"]["path"]


def test_no_action_is_a_release_that_runs_on_node_20():
    first_on_node_24 = {
        "checkout": 5,
        "setup-python": 6,
        "cache": 5,
        "upload-artifact": 6,
        "download-artifact": 7,
    }
    text = workflow_text() + "".join(path.read_text() for path in OWN.iterdir())
    used = set(re.findall(r"uses: actions/([\w-]+)\S*@v([0-9]+)", text))
    assert {name for name, major in used if int(major) >= first_on_node_24[name]} == {
        name for name, _ in used
    }
    assert len(used) == len(first_on_node_24)


@pytest.mark.parametrize(
    ("handed_down", "moved", "afterwards"), [("", "1 27", "+cpu +memory +pids"), ("memory", "", "memory")]
)
def test_control_groups_are_nested_where_they_are_not_yet(tmp_path, handed_down, moved, afterwards):
    files = {"controllers": "cpu memory pids\n", "subtree_control": handed_down, "procs": "1\n27\n"}
    for name, text in files.items():
        (tmp_path / f"cgroup.{name}").write_text(text)
    subprocess.run([REPOSITORY / ".ci/nest-cgroups", tmp_path], check=True)
    assert [
        pid for file in tmp_path.glob("*/cgroup.procs") for pid in file.read_text().split()
    ] == moved.split()
    assert (tmp_path / "cgroup.subtree_control").read_text().strip() == afterwards


def test_with_nowhere_to_install_from_the_first_job_says_so(project, tmp_path):
    project(matrix=None)
    runner = Runner(workflow_text(), tmp_path)
    _, output = runner.job("lock", TFMATRIX_INSTALL="--requirement=requirements-tfmatrix.txt")
    assert "::error::Set the repository variable TFMATRIX_INSTALL" in output


@pytest.mark.usefixtures("docker_runtime")
@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_good_night_and_then_one_on_which_no_shard_reports(project, tmp_path, name):
    folder = project(FILES)
    runner = Runner(WORKFLOWS[name], tmp_path)
    status, output = runner.job("lock")
    assert status == 0, output
    for shard in map(str, runner.workflow["jobs"]["shard"]["strategy"]["matrix"]["shard"]):
        status, output = runner.job("shard", SHARD=shard, TFMATRIX_RUN_ID="1")
        assert status == 0, output
        shutil.move(folder.root / ".tfmatrix", tmp_path / "shards" / shard)
    status, output = runner.job("report", TFMATRIX_RUN_ID="1")
    assert (status, "::warning::No earlier history" in output) == (0, True), output
    assert (runner.report()["state"], runner.report()["counts"]) == ("good", {"pass": 3})
    assert {cell["runtime"] for cell in runner.report()["cells"]} == {"docker"}

    shutil.rmtree(tmp_path / "shards")
    status, output = runner.job("report", TFMATRIX_RUN_ID="2")
    assert (status, "::warning::" in output) == (0, False), output
    assert (runner.report()["state"], runner.report()["counts"]) == ("incomplete", {"not-run": 3})
    assert "Run 2 is incomplete: shards 1, 2 and 3 of 3 missing." in (tmp_path / "summary").read_text()
