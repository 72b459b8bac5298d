"""`bisect` on real engines, and its search on made-up releases."""

import random

import pytest

from tests.samples import cell_run
from tfmatrix.bisect import Search
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.versions import Version

RELEASES = [f"1.{minor}.{patch}" for minor in (1, 2, 3) for patch in range(9)]


def searched(behave, monkeypatch, **options):
    """`behave` takes a release and the number of its run, and gives the result's fields."""
    monkeypatch.setattr("time.sleep", lambda _seconds: None)
    ran = []

    def run(cells):
        ran.extend(cells)
        return [cell_run(engine=cell, **behave(cell, ran.count(cell))) for cell in cells]

    search = Search(list(map(Version.parse, RELEASES)), str, run)
    search.search(**options)
    return search, [(str(b.before), str(b.after), b.reworded) for b in search.boundaries], ran


def passing(**outputs):
    return {"outcome": "pass", "outputs": outputs, "actions": {}}


def failing(detail="It is wrong."):
    return {"outcome": "fail", "step": "plan", "diagnostics": (Diagnostic("error", "Bad call", detail),)}


def test_it_finds_a_bug_that_came_and_went_and_repeats_both_sides(monkeypatch):
    search, found, ran = searched(
        lambda v, _: failing() if "1.1.6" <= v < "1.2.3" else passing(), monkeypatch
    )
    assert found == [("1.1.5", "1.1.6", False), ("1.2.2", "1.2.3", False)]
    assert {v for v in ran if ran.count(v) == 2} == {"1.1.5", "1.1.6", "1.2.2", "1.2.3"}
    assert sorted({*ran, *map(str, search.not_tried)}) == RELEASES and len(search.not_tried) > 12


@pytest.mark.parametrize(("everything", "count"), [(False, 0), (True, 2)])
def test_only_all_finds_a_bug_inside_one_series(monkeypatch, everything, count):
    _, found, _ = searched(
        lambda v, _: failing() if v == "1.2.4" else passing(), monkeypatch, everything=everything
    )
    assert len(found) == count


@pytest.mark.parametrize(("outcome", "conclusive"), [("unavailable", True), ("error", False)])
def test_it_steps_round_releases_that_give_no_answer(monkeypatch, outcome, conclusive):
    def behave(version, _):
        if version in ("1.2.0", "1.2.4", "1.2.5"):
            return {"outcome": outcome, "reason": "no build"}
        return passing(a=version < "1.2.5")

    search, found, _ = searched(behave, monkeypatch)
    assert (found, search.conclusive) == ([("1.2.3", "1.2.6", False)], conclusive)
    assert list(map(str, sorted(search.stepped_round))) == ["1.2.0", "1.2.4", "1.2.5"]


def test_a_failure_that_does_not_repeat_is_no_boundary(monkeypatch):
    search, found, _ = searched(lambda v, n: failing() if (v, n) == ("1.2.0", 1) else passing(), monkeypatch)
    assert not found and not search.conclusive
    assert search.stepped_round[Version.parse("1.2.0")].startswith("unsteady")


def test_a_value_that_varies_is_no_boundary(monkeypatch):
    _, found, _ = searched(lambda v, n: passing(id=f"{v}-{n}", a=v < "1.3"), monkeypatch)
    assert found == [("1.2.8", "1.3.0", False)]


def test_rewording_is_apart_from_another_error(monkeypatch):
    details = {
        "1": "The list must not be empty.",
        "2": "The list may not be empty.",
        "3": "Cannot use null here.",
    }
    _, found, _ = searched(lambda v, _: failing(details[v[2]]), monkeypatch)
    assert found == [("1.1.8", "1.2.0", True), ("1.2.8", "1.3.0", False)]


@pytest.mark.parametrize("seed", range(20))
def test_errors_that_race_are_one_behaviour(monkeypatch, seed):
    chance = random.Random(seed)

    def behave(version, _):
        if version < "1.1.4":
            return passing()
        usual = version < "1.2" or chance.random() < 0.3
        return failing("The target is not there." if usual else "A resource lacks its configuration.")

    search, found, _ = searched(behave, monkeypatch)
    assert found == [("1.1.3", "1.1.4", False)] and search.conclusive


def test_a_word_that_is_new_in_every_run_is_no_boundary(monkeypatch):
    def behave(version, number):
        word = "".join(random.Random(f"{version} {number}").choices("qxzjk", k=9))
        return failing(f"The token {word} is not known to this server.")

    assert searched(behave, monkeypatch)[1] == []


def test_a_real_race_gives_one_boundary_and_a_case_that_holds(project):
    target = 'import {\n  to = terraform_data.old\n  id = "another-object"\n}\n'
    folder = project({"a/main.tf": target, "a/before/main.tf": 'resource "terraform_data" "old" {}'})
    flags = ["--prior", "dir=before", "--terraform"]
    ran = folder.cli("bisect", "a", *flags, ">= 1.14.9", "--json")
    assert (ran.status, ran.json["boundaries"]) == (0, [])
    assert folder.cli("new", "b", "--from", "a", *flags, "1.15.5", "--terraform", "1.9.8").status == 0
    assert [folder.run("cases/b").status for _ in range(2)] == [0, 0]


def test_a_plain_folder_needs_no_project_and_its_text_stays_text(project):
    value = """["`|<b>", yamldecode("limit: 25_000").limit]"""
    folder = project(
        {"main.tf": f'output "a" {{ value = {value} }}\noutput "t" {{ value = plantimestamp() }}'}, None
    )
    ran = folder.cli("bisect", ".", "--terraform", ">= 1.9.8, <= 1.10.2", "--json")
    assert (ran.status, ran.json["boundaries"]) == (0, [{"before": "1.9.8", "after": "1.10.0"}])
    assert '| 1.9.8 | pass: `` output a = ["`\\|<b>", 25000] `` |' in ran.json["markdown"]
    assert "tfmatrix bisect . --terraform '>=1.9.8,<=1.10.2'" in ran.json["markdown"]
    assert [path.name for path in folder.root.iterdir()] == ["main.tf"]


def test_an_unknown_value_is_not_shown_as_text(project):
    main = 'resource "terraform_data" "a" {}\noutput "a" { value = "x${terraform_data.a.id}" != null }'
    ran = project({"main.tf": main}, None).cli("bisect", ".", "--terraform", ">= 1.5.7, <= 1.7.5")
    assert "`output a`: `(unknown)` → `true`" in ran.out


def test_a_case_along_a_provider_holds_the_engine_still(project):
    configuration = 'resource "random_id" "a" { byte_length = 2 }\noutput "a" { value = random_id.a.b64 }'
    case = "engines: {terraform: [1.9.8, 1.15.5]}\nvariants: {broken: {}, fixed: {dir: broken}}"
    folder = project({"a/broken/main.tf": configuration, "a/case.yaml": case})
    ran = folder.cli("bisect", "a", "--provider", "random=>= 2.3, <= 3.0.0")
    assert ran.status == 0 and "→ 3.0.0**: pass → fail at validate" in ran.out
    assert (
        "tfmatrix bisect a --variant broken --terraform 1.15.5 --provider 'random=>=2.3,<=3.0.0'" in ran.out
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["a"], 2, "no range"),
        (["a", "--terraform", "1.9.8"], 2, "no range"),
        (["a", "--terraform", "1.x", "--opentofu", "1.x"], 2, "one at a time"),
        (["a", "--terraform", "1.x", "--provider", "random=3.x"], 2, "Only one thing"),
        (["a", "--provider", "random=3.x"], 2, "does not use the provider 'random'"),
        (["a", "--terraform", "1.x", "--variant", "x"], 2, "no variant 'x'"),
        (["a", "--terraform", "9.x"], 3, "terraform"),
        (["b", "--terraform", "1.x"], 2, "does not exist"),
        ([".", "--terraform", "1.x"], 2, "holds no .tf file"),
    ],
)
def test_bad_usage(project, arguments, status, words):
    ran = project({"a/main.tf": ""}).cli("bisect", *arguments)
    assert ran.status == status and words in ran.err
