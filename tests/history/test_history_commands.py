import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from tests.history.made_up import REGRESSED, record, result
from tests.report.samples import marked_up, varied
from tfmatrix.cli.history import app as history_app
from tfmatrix.cli.history import report
from tfmatrix.errors import Fatal
from tfmatrix.history import History

A, B = "a/main/terraform-1.5.7", "b/main/terraform-1.5.7"


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Returns the output with its wrapping and padding removed."""
    (tmp_path / "matrix.yaml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    app = typer.Typer()
    app.add_typer(history_app, name="history")
    app.command()(report)

    def run(line):
        ended = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert ended.exit_code == 0, ended.output
        return " ".join(ended.stdout.split())

    return run


def test_looking_at_no_history_creates_none(command, tmp_path):
    assert "No runs yet" in command("history")
    assert json.loads(command("history --json")) == {"format": 1, "runs": []}
    with pytest.raises(Fatal, match="no history yet"):
        command("report")
    assert not (tmp_path / ".tfmatrix").exists()


def test_runs_are_listed_newest_first_with_their_gaps(command, history):
    varied(history)
    assert "interrupted; 1 regressed, 2 did not run, 6 as expected, 1 skipped 1 20" in command("history")
    assert "1 older run not shown" in command("history -n 1")
    newest, _ = json.loads(command("history --json"))["runs"]
    assert (newest["number"], newest["exit_status"], newest["counts"]["not-run"]) == (2, 130, 1)


def test_a_timeline_folds_quiet_nights_and_says_when_it_last_changed(command, history):
    for fields in [{}, {}, {}, {**REGRESSED, "runtime": "docker"}]:
        record(history, result(A, **fields), result(B))
    shown = command("history cell a/main")
    assert "1 to 3" in shown
    assert shown.endswith("Last changed in run 4: the runtime changed from sandbox to docker.")
    assert command(f"history cell {B}").endswith("It has never changed.")
    spans = json.loads(command("history cell a/main --json"))["spans"]
    assert [(span["runs"], span["changed"]) for span in spans] == [([1, 2, 3], False), ([4], True)]


def test_flaky_cells_are_listed_with_their_endings(command, history):
    cell = f"{A}+aws-3.0.0"
    for fields in [{}, REGRESSED, {}]:
        record(history, result(cell, schema_only=True, **fields), result(B))
    assert command("history flaky") == (
        f"{cell} (schema-only) 2 x pass, 1 x fail at validate (regressed); on sandbox, last in run 3"
    )
    assert [flake["cell"] for flake in json.loads(command("history flaky --json"))["flaky"]] == [cell]


def test_any_two_runs_can_be_compared(command, history):
    varied(history)

    def kinds(line):
        return {c["cell"]: c["kind"] for c in json.loads(command(f"{line} --json"))["changes"]}

    assert kinds("history compare 1 2") == {
        "old/main/opentofu-1.6.3": "removed",
        "sets/fixed/terraform-1.10.5": "surprise",
        "cloud/main/terraform-1.10.5+aws-4.0.0": "stopped",
        "sets/fixed/opentofu-1.6.3": "stopped",
    }
    assert kinds("history compare 2 2") == {}
    assert "1.10.5: regressed -> passes (the case was edited)" in command("history compare 2 1")


def test_a_bad_file_is_refused_after_the_good_ones_are_merged(command, tmp_path, history):
    (tmp_path / "shards" / "one").mkdir(parents=True)
    with History(tmp_path / "shards" / "one") as shard:
        record(shard, result(), shard=(1, 2))
    (tmp_path / "shards" / "bad.db").write_text("not a database" * 20)
    with pytest.raises(Fatal, match=r"bad\.db is damaged"):
        command("history merge shards")
    assert "shard 2 of 2 missing; 1 as expected" in command("history")


def test_pruning_deletes_only_when_told(command, history):
    varied(history)
    assert command("history prune --keep 1 --dry-run") == "Would delete 1 of 2 runs."
    assert command("history prune --keep 1") == "Deleted 1 of 2 runs."
    assert command("history prune --keep 1") == "Deleted 0 of 1 run."


def test_the_report_points_at_a_newer_probe(command, history, tmp_path):
    record(history, result())
    record(history, result(verdict=None), command="bisect")
    assert "For the newer `bisect` run, add --run 2." in command("report --out site")
    assert "Run 2: 1 passed" in command("report --out site --run 2")
    assert (tmp_path / "site" / "index.html").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("history show 9", "There is no run 9"),
        ("history cell sets/fixed", r"2 cells in history match.*\n.*\n  sets/fixed/"),
        ("history cell old/main/opentofu-1.6.4", r"No cell.*\n.*\n  old/main/opentofu-1.6.3"),
        ("history merge nowhere.db", "is missing or empty"),
        ("history merge . --shards 3", "needs TFMATRIX_RUN_ID"),
        ("history prune", "--keep N"),
        ("history --json flaky", "Put it last"),
    ],
)
def test_bad_input_gets_a_next_step(command, history, line, message):
    varied(history)
    with pytest.raises(Fatal, match=message):
        command(line)


@pytest.mark.parametrize("line", ["history show", "history cell red", "history compare 1 2"])
def test_markup_and_control_characters_stay_text_on_the_terminal(command, history, line):
    marked_up(history)
    shown = command(line)
    assert "[red]hi[]" in shown
    assert r"\x1b[31m\x00\u202e" in shown


def test_history_imports_nothing_heavy():
    code = "import sys, tfmatrix.history, tfmatrix.render.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"jinja2", "pydantic", "rich", "tenacity"} & set(loaded.split())
