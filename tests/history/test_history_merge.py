from itertools import permutations

import pytest

from tests.history.made_up import KNOWN, REGRESSED, latest, record, result, statuses
from tfmatrix.history import History, recording, runs
from tfmatrix.history.merge import expect_shards, merge
from tfmatrix.render import news

RESULTS = [
    result("a/main/terraform-1.5.7"),
    result("b/main/terraform-1.5.7", **KNOWN),
    result("c/main/terraform-1.5.7", **REGRESSED),
]
HOUR = 3600 * 10**6


@pytest.fixture
def shard(tmp_path_factory):
    def make(index, stored=None):
        with History(tmp_path_factory.mktemp("shard")) as history:
            record(history, stored or RESULTS[index - 1], shard=(index, 3), whole=True)
            return history.path

    return make


@pytest.mark.parametrize("label", ["", "night-1"])
def test_shards_become_one_run_in_any_order_and_twice_changes_nothing(
    shard, tmp_path_factory, monkeypatch, label
):
    monkeypatch.setenv("TFMATRIX_RUN_ID", label)
    for files in permutations([shard(1), shard(2), shard(3)]):
        with History(tmp_path_factory.mktemp("merged")) as history:
            assert [merge(history.database, file) for file in files] == [1, 1, 1]
            [run] = runs.all_runs(history.database)
            assert (run.gaps, run.exit_status, run.whole) == ([], 1, True)
            before = latest(history)
            assert sorted((cell.result for cell in before.cells), key=lambda r: r.id) == RESULTS
            assert [merge(history.database, file) for file in (*files, history.path)] == [0] * 4
            assert latest(history) == before


def test_a_missing_shard_is_missing_and_its_cells_are_not_green(history, shard):
    record(history, *RESULTS, whole=True)
    merge(history.database, shard(1))
    assert news.alarms(latest(history)) == ["Run 2 is incomplete: shards 2 and 3 of 3 missing."]
    assert list(statuses(history).values()) == ["pass", "not-run", "not-run"]
    assert latest(history).run.exit_status == 3


def test_a_night_with_no_shard_at_all_is_recorded_and_travels(history, tmp_path_factory, shard, monkeypatch):
    record(history, *RESULTS, whole=True)
    for _ in range(2):
        expect_shards(history.database, "night-2", "run", 3)
    assert (latest(history).run.number, latest(history).counts) == (2, {"not-run": 3})
    with History(tmp_path_factory.mktemp("copy")) as copy:
        merge(copy.database, history.path)
        assert latest(copy).run.missing_shards == [1, 2, 3]
    monkeypatch.setenv("TFMATRIX_RUN_ID", "night-2")
    merge(history.database, shard(2))
    assert latest(history).run.missing_shards == [1, 3]


def test_a_shard_run_again_replaces_its_first_attempt(history, shard, monkeypatch):
    monkeypatch.setenv("TFMATRIX_RUN_ID", "night-1")
    files = [shard(1), shard(2), shard(3), shard(3, result(RESULTS[2].id))]
    for file in reversed(files):
        merge(history.database, file)
    assert (latest(history).run.exit_status, latest(history).counts) == (0, {"pass": 2, "known": 1})


def test_shards_of_different_nights_stay_apart(history, monkeypatch):
    for hour, index, label in [(0, 1, ""), (1, 1, ""), (24, 2, ""), (25, 1, "x"), (26, 2, "y")]:
        monkeypatch.setattr(recording, "now", lambda hour=hour: hour * HOUR)
        monkeypatch.setenv("TFMATRIX_RUN_ID", label)
        record(history, shard=(index, 2))
    assert [run.missing_shards for run in runs.all_runs(history.database)] == [[2], [2], [1], [2], [1]]


def test_a_run_merged_while_running_is_completed_by_the_next_merge(history, tmp_path_factory):
    with History(tmp_path_factory.mktemp("other")) as other:
        run = other.start_run("run", [r.id for r in RESULTS[:2]])
        run.add(RESULTS[0])
        merge(history.database, other.path)
        assert latest(history).run.interrupted
        run.add(RESULTS[1])
        run.finish(0)
        assert merge(history.database, other.path) == 1
    assert (latest(history).run.exit_status, latest(history).counts) == (0, {"pass": 1, "known": 1})


def test_merged_older_results_do_not_become_the_latest(history, shard):
    file = shard(3)
    record(history, result(RESULTS[2].id))
    merge(history.database, file)
    assert history.latest(RESULTS[2].id).verdict == "expected"
    assert latest(history).changes[0].kind == "repaired"
