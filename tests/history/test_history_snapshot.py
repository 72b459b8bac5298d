import pytest

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, SKIPPED, latest, record, result, statuses
from tfmatrix.history import recording, timeline
from tfmatrix.history.changes import SAME_INPUTS
from tfmatrix.history.snapshot import take
from tfmatrix.model.names import Release, parse_cell
from tfmatrix.model.results import BuildInfo
from tfmatrix.render import news

A, B = "a/main/terraform-1.5.7", "b/main/terraform-1.5.7"
FIXED = {"verdict": "fixed"}


def kinds(history):
    return {change.cell: change.kind for change in latest(history).changes}


@pytest.mark.parametrize(
    ("nights", "kind"),
    [
        ([{}, {}], None),
        ([{}, REGRESSED], "surprise"),
        ([KNOWN, FIXED], "surprise"),
        ([REGRESSED, REGRESSED], None),
        ([REGRESSED, {**REGRESSED, "outcome": "crash"}], "surprise"),
        ([REGRESSED, {}], "repaired"),
        ([{}, KNOWN], "different"),
        ([{}, MACHINE_ERROR], "stopped"),
        ([{}, SKIPPED], "stopped"),
        ([REGRESSED, MACHINE_ERROR], "stopped"),
        ([MACHINE_ERROR, MACHINE_ERROR], None),
        ([MACHINE_ERROR, {}], "resumed"),
        ([REGRESSED, MACHINE_ERROR, REGRESSED], None),
        ([REGRESSED, MACHINE_ERROR, {}], "repaired"),
    ],
)
def test_what_is_new(history, nights, kind):
    for fields in nights:
        record(history, result(**fields))
    assert kinds(history).get(A) == kind


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"case_hash": "new", "fingerprint": "new"}, "the case was edited"),
        (
            {"engine": BuildInfo("terraform", "1.5.7", "official", "a" * 64), "fingerprint": "new"},
            "the terraform build changed from conda-forge eeeeeeee to official aaaaaaaa",
        ),
        ({"runtime": "docker"}, "the runtime changed from sandbox to docker"),
        ({"fingerprint": "new"}, "tfmatrix, a secret or the key for its hash changed"),
        ({}, SAME_INPUTS),
    ],
)
def test_a_change_says_what_else_changed(history, fields, cause):
    record(history, result())
    record(history, result(**REGRESSED, **fields))
    assert latest(history).changes[0].causes == (cause,)
    assert timeline.spans(history.database, A)[-1].causes == (cause,)
    assert bool(timeline.flaky(history.database)) == (cause == SAME_INPUTS)


def test_neither_machine_trouble_nor_a_probe_makes_a_cell_flaky(history):
    record(history, result())
    record(history, result(**MACHINE_ERROR))
    record(history, result(verdict=None), command="bisect")
    assert timeline.flaky(history.database) == []
    assert not any(span.changed for span in timeline.spans(history.database, A))


def test_a_new_cell_says_why_it_is_new_even_if_bisect_tried_it(history):
    record(history, result())
    record(history, result("a/main/terraform-1.6.0", verdict=None), command="bisect")
    record(history, result(), result("a/main/terraform-1.6.0"), result(B), result("a/fix/terraform-1.5.7"))
    assert [change.causes for change in latest(history).changes] == [
        ("Terraform 1.6.0 is new",),
        ("the case is new",),
        ("the variant is new",),
    ]


def test_a_partial_run_shows_the_rest_as_older_and_compares_each_cell_with_itself(history):
    record(history, result(A), result(B, **REGRESSED), whole=True)
    record(history, result(A))
    assert statuses(history) == {A: "pass", B: "regressed (older)"}
    assert (kinds(history), news.tone(latest(history))) == ({}, "bad")
    record(history, result(B))
    assert [(c.kind, c.since) for c in latest(history).changes] == [("repaired", 1)]


def test_a_whole_run_retires_the_cells_that_it_lacks(history):
    record(history, result(A), result(B), whole=True)
    record(history, result(A), whole=True)
    record(history)
    assert statuses(history) == {A: "pass (older)"}


def test_a_newer_patch_retires_an_older_one_unless_the_matrix_had_both(history):
    old, new = "a/main/terraform-0.11.0", "a/main/terraform-0.11.14"
    record(history, result(A), result(old), result(new), whole=True)
    record(history, result("a/main/terraform-1.5.8"), result(new))
    assert set(statuses(history)) == {"a/main/terraform-1.5.8", old, new}


@pytest.mark.parametrize(("whole", "shown"), [(False, {A}), (True, {A, B})])
def test_long_unplanned_cells_go_unless_a_whole_run_vouches_for_them(history, monkeypatch, whole, shown):
    with monkeypatch.context() as patch:
        patch.setattr(recording, "now", lambda: 10**15)
        record(history, result(B), whole=whole)
    record(history, result(A))
    assert set(statuses(history)) == shown


def test_each_modules_latest_check_joins_the_matrix(history):
    record(history, result("a/main/terraform-1.5.7"))
    for cell in ("vpc/check/terraform-1.3.9", "dns/check/terraform-1.3.9", "vpc/check/terraform-1.5.7"):
        record(history, result(cell, verdict=None), command="check")
    assert [cell.id for module in take(history.database).modules for cell in module.cells] == [
        "dns/check/terraform-1.3.9",
        "vpc/check/terraform-1.5.7",
    ]


def test_probes_stay_out_of_the_matrix_but_have_their_own_report(history):
    record(history, result(A))
    probe = record(history, result("a/main/terraform-1.2.0", verdict=None, **KNOWN), command="bisect")
    assert statuses(history) == {A: "pass"}
    taken = take(history.database, probe)
    assert (taken.counts, news.tone(taken)) == ({"fails": 1}, "neutral")


def test_an_interrupted_run_does_not_borrow_old_results(history):
    record(history, result(A), result(B))
    record(history, result(A), lost=[B])
    assert statuses(history) == {A: "pass", B: "not-run"}
    assert news.tone(latest(history)) == "incomplete"


@pytest.mark.parametrize("results", [[], [result(**SKIPPED)], [result(), result(B, **MACHINE_ERROR)]])
def test_what_did_not_run_is_never_green(history, results):
    record(history, *results)
    assert news.tone(latest(history)) == "incomplete"


def test_a_failed_run_is_not_green_even_if_its_cells_are(history):
    run = history.start_run("run", [A])
    run.add(result())
    run.finish(3)
    assert news.tone(latest(history)) == "incomplete"
    assert news.alarms(latest(history)) == ["Run 1 ended with exit status 3."]


def test_a_history_that_starts_now_says_so(history):
    record(history, result())
    assert "earlier history was lost" in news.notes(latest(history))[0]
    record(history, result())
    assert news.notes(latest(history)) == []


def test_ids_are_read_with_odd_names_and_selectors():
    name = parse_cell("deep/case/main/terraform-1.6.0-rc1+google-beta-4.0.0+x-2go-latest+aws->=3,<4")
    assert (name.case, name.variant) == ("deep/case", "main")
    expected = [("terraform", "1.6.0-rc1"), ("google-beta", "4.0.0"), ("x-2go", "latest"), ("aws", ">=3,<4")]
    assert name.releases == tuple(Release(*pair) for pair in expected)
