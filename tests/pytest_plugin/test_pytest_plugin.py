import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from tests.conftest import REPOSITORY
from tests.samples import EXPECTS_FAILURE, FAILS, PASSES, case, essence

MATRIX = "engines: {terraform: [1.5.7, 1.15.5, {version: 1.99.0, optional: true}]}"
CASES = case("good", PASSES, "tags: quick") | case("known", FAILS, EXPECTS_FAILURE) | case("worse", FAILS)


def tally(ran):
    return ran.out.splitlines()[-1].strip("= ").rpartition(" in ")[0]


def from_history(folder, cells):
    return [folder.cli("show", cell["id"], "--json").cell for cell in cells]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_items_history_junit_and_last_failed(project, workers):
    folder = project(CASES, MATRIX)
    ran = folder.process("pytest", *workers, "--junitxml=junit.xml", "--tfmatrix-report=report")
    assert (ran.status, tally(ran)) == (1, "2 failed, 4 passed, 3 skipped"), ran.text
    assert "REGRESSED  worse/main/terraform-1.5.7" in ran.out
    assert "Traceback" not in ran.text
    names = [item.get("name") for item in ElementTree.parse(folder.root / "junit.xml").iter("testcase")]
    assert "known/main/terraform-1.15.5" in names
    assert (folder.root / "report/index.html").exists()
    [run] = folder.cli("history", "--json").json["runs"]
    assert (run["command"], sum(run["counts"].values())) == ("pytest", 9)
    stored = from_history(folder, folder.cli("list", "--json").cells)
    assert list(map(essence, stored)) == list(map(essence, folder.run().cells))
    assert tally(folder.process("pytest", *workers, "--lf")).startswith("2 failed")


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_selection_in_which_every_cell_skipped_fails(project, workers):
    ran = project(CASES, MATRIX).process("pytest", *workers, "-k", "1.99.0")
    assert (ran.status, "no cell ran" in ran.out) == (1, True)


def test_tags_flags_and_cells_that_could_not_run(project):
    folder = project(CASES, MATRIX)
    assert tally(folder.process("pytest", "-k", "quick", "--tfmatrix-strict")).startswith(
        "1 failed, 2 passed"
    )
    assert tally(folder.process("pytest", "cases/good", "--tfmatrix-opentofu", "1.11.5")) == "1 passed"


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_bad_case_fails_only_where_it_is_selected(project, workers):
    folder = project(case("bad", PASSES, "titel: x") | case("good", PASSES))
    other = folder.process("pytest", *workers, "-k", "good")
    assert (other.status, "unknown key 'titel'" in other.out) == (0, True), other.text
    ran = folder.process("pytest", *workers, "-k", "bad")
    assert (ran.status != 0, "Traceback" in ran.text) == (True, False)
    assert "case.yaml:1: unknown key 'titel'" in ran.out


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_report_that_would_replace_a_users_file_is_refused_before_the_run(project, workers):
    folder = project(case("a", PASSES) | {"docs/index.html": "MINE"})
    ran = folder.process("pytest", *workers, "--tfmatrix-report=docs")
    assert (ran.status, "tfmatrix did not make" in ran.text, "Traceback" in ran.text) == (2, True, False)
    assert (folder.root / "docs/index.html").read_text() == "MINE"
    assert folder.cli("history", "--json").json["runs"] == []


def test_a_known_bug_is_not_a_plain_pass(project):
    ran = project(case("a", FAILS, EXPECTS_FAILURE) | case("b", PASSES)).process("pytest", "-v")
    assert (ran.status, ran.out.count("PASSED"), ran.out.count("PASSED (known bug)")) == (0, 2, 1)
    assert "tfmatrix: Ran init, validate" in ran.out


def test_a_project_without_a_matrix_is_left_alone(project):
    test = "import sys\ndef test_idle():\n    assert 'tfmatrix.matrix.project' not in sys.modules\n"
    folder = project({"test_own.py": test, "data/case.yaml": "something: else"}, matrix=None)
    assert tally(folder.process("pytest")) == "1 passed"
    assert not (folder.root / ".tfmatrix").exists()


def test_the_exoscale_report(project):
    folder = project(matrix="engines: {terraform: [0.13.7, 1.15.5], opentofu: 1.11.5}")
    shutil.copytree(REPOSITORY / "cases" / "reports", folder.root / "cases")
    ran = folder.process(
        "pytest", "-k", "exoscale", "--tfmatrix-terraform", "1.15.5", "--tfmatrix-terraform", "0.13.7"
    )
    assert (ran.status, "7 cells ran schema-only" in ran.out) == (0, True)
    broken = folder.cli("show", "attributes/broken/terraform-1.15.5+exoscale-0.61.0", "--json").cell
    assert (broken["step"], [d["summary"] for d in broken["diagnostics"]]) == (
        "plan",
        ["Unsupported attribute"] * 2,
    )


def test_remote_workers_with_their_own_stores_report_to_one_history(project, tmp_path):
    folder = project(CASES, "engines: {terraform: 1.15.5}")
    server = """if True:
        import socket, execnet, execnet.script.socketserver as server
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        server.execmodel = execnet.gateway_base.get_execmodel("main_thread_only")
        server.startserver(listener, loop=False)
    """
    with ExitStack() as servers:
        gateways = []
        for name in "ab":
            env = os.environ | {"TFMATRIX_CACHE": str(tmp_path / name)}
            started = subprocess.Popen(
                [sys.executable, "-c", server], stdout=subprocess.PIPE, text=True, env=env
            )
            servers.enter_context(started)
            servers.callback(started.kill)
            shutil.copytree(folder.root, tmp_path / f"checkout-{name}")
            port = started.stdout.readline().strip()
            gateways += ["--tx", f"socket=127.0.0.1:{port}//chdir={tmp_path}/checkout-{name}"]
        ran = folder.process("pytest", "-d", *gateways)
    assert tally(ran) == "1 failed, 2 passed", ran.text
    assert all(list((tmp_path / name).glob("builds/*/terraform")) for name in "ab")
    assert not list(tmp_path.glob("checkout-*/.tfmatrix"))
    stored = from_history(folder, folder.cli("list", "--json").cells)
    assert list(map(essence, stored)) == list(map(essence, folder.run().cells))
