"""No case is passed over unsaid, and one that was not selected stops nothing."""

import os
import shutil

import pytest

from tests.conftest import need
from tests.samples import FAILS, PASSES, case
from tfmatrix.errors import Fatal
from tfmatrix.matrix.discovery import find_cases


@pytest.fixture
def tree(tmp_path):
    for folder in ("p/cases/a", "p/.shared/hidden", "outside/far"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "case.yaml").touch()
    (tmp_path / "p/matrix.yaml").touch()
    return tmp_path / "p"


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("../.shared/hidden", ["hidden", "a"]),
        ("../.shared", ["hidden", "a"]),
        ("../../outside", ["far", "a"]),
        *((loop, ["a"]) for loop in ("a", ".", "..", "../..")),
    ],
)
def test_links_are_followed_and_each_case_is_found_once(tree, target, names):
    (tree / "cases/link").symlink_to(target)
    assert [path.parent.name for path in find_cases([tree])] == names


def test_a_link_to_missing_cases_is_an_error_and_another_dangling_link_is_not(tree):
    (tree / "result").symlink_to("nothing")
    assert len(find_cases([tree])) == 1
    (tree / "cases/shared").symlink_to("../submodule/cases")
    with pytest.raises(Fatal, match="cases/shared"):
        find_cases([tree])


def test_a_linked_case_runs(project):
    folder = project(case("a", PASSES) | {".shared/b/case.yaml": "", ".shared/b/main.tf": FAILS})
    (folder.root / "cases/b").symlink_to("../.shared/b")
    assert {cell["case"]: cell["verdict"] for cell in folder.run().cells} == {
        "a": "expected",
        "b": "regressed",
    }


@pytest.mark.parametrize(("locked", "mode"), [("cases/b", 0), ("cases/b", 0o444), ("cases", 0o111)])
def test_an_unreadable_case_stops_the_run(project, locked, mode):
    folder = project(case("a", PASSES) | case("b", FAILS))
    (folder.root / locked).chmod(mode)
    ran = folder.process("tfmatrix", "run", wrapper=_without_privileges())
    (folder.root / locked).chmod(0o755)
    assert ran.status == 2
    assert locked in ran.err


def test_a_checkout_that_cannot_be_written_runs(project):
    folder = project(case("a", PASSES))
    folder.root.chmod(0o555)
    ran, history = (
        folder.process("tfmatrix", word, "--json", wrapper=_without_privileges())
        for word in ("run", "history")
    )
    folder.root.chmod(0o755)
    assert (ran.status, len(history.json["runs"])) == (0, 1)
    assert sorted(path.name for path in folder.root.iterdir()) == ["cases", "matrix.yaml"]


@pytest.mark.parametrize("bad", ["expect: [", "tags: slow\nexpct: 1", "tags: slow\nsteps: aply"])
@pytest.mark.parametrize(
    ("narrowing", "status"),
    [
        (["-k", "good"], 0),
        (["-k", "not wrong"], 0),
        (["--cell", "good/main/terraform-1.15.5"], 0),
        (["-k", "terraform-1.15"], 2),
        (["-k", "good or wrong"], 2),
        ([], 2),
    ],
)
def test_a_bad_case_stops_only_what_selects_it(project, bad, narrowing, status):
    assert project(case("good", PASSES) | case("wrong", PASSES, bad)).run(*narrowing).status == status


def test_a_bad_case_is_selected_by_its_tags(project):
    assert (
        project(case("good", PASSES) | case("wrong", PASSES, "tags: [slow]\nexpct: 1"))
        .run("-k", "good or slow")
        .status
        == 2
    )


def _without_privileges():
    if os.geteuid():
        return []
    need(shutil.which("setpriv"), "setpriv")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]


def test_a_matrix_too_narrow_for_one_case_stops_no_other(project):
    old = "only: {terraform: 0.9}"
    ran = project(case("good", PASSES) | case("old", PASSES, old)).run()
    assert (ran.status, [cell["case"] for cell in ran.cells]) == (0, ["good"])
    assert "cases/old/case.yaml:1: `only` leaves" in ran.err
