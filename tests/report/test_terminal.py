import io
import re

import pytest

from tests.history.made_up import KNOWN, REGRESSED, result
from tests.report.samples import EVERY_KIND
from tfmatrix.history.cell_state import CellState
from tfmatrix.model.results import Diagnostic
from tfmatrix.render.explain import explanation
from tfmatrix.render.summary import show_results
from tfmatrix.render.terminal_grid import grid_lines


def plain_grid(results, width):
    lines = grid_lines([CellState.of(one) for one in results], width)
    return [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]


def test_the_grid_fits_25_engines_into_80_columns():
    lines = plain_grid(
        [
            result(f"a-case-with-a-name-that-is-rather-long/{variant}/{engine}-1.{minor}.{minor}")
            for variant in ("broken", "fixed-without-the-conditional")
            for minor, engine in enumerate(["terraform"] * 21 + ["opentofu"] * 4)
        ],
        80,
    )
    assert max(map(len, lines)) <= 80
    assert "".join(lines[:-1]).count("✓") == 50
    minors = [word for line in lines if "minor" in line for word in line.split()[1:]]
    assert minors == [str(minor) for minor in range(25)]


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252", "cp437"])
def test_every_kind_of_cell_has_its_own_mark(monkeypatch, encoding):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    [row] = [line for line in plain_grid(EVERY_KIND, 300) if line.startswith("kinds")]
    assert len(set(row.encode(encoding, errors="replace").split()[1:])) == len(EVERY_KIND)


def test_a_large_run_fits_on_a_screen_unless_the_grid_is_asked_for(capsys):
    results = [
        result(f"case-{n}/main/terraform-1.{minor}.0", **(REGRESSED if minor == 3 and n < 30 else KNOWN))
        for n in range(120)
        for minor in range(10)
    ]
    show_results(results, 1)
    brief = capsys.readouterr().out
    assert len(brief.splitlines()) <= 40
    assert all(words in brief for words in ("1,170 known bug", "30 regressed", "--grid", "repeat"))
    show_results(results, 1, full=True)
    full = capsys.readouterr().out
    assert (full.count("REGRESSED"), "case-119" in full) == (30, True)


def test_the_summary_says_what_stood_in_and_what_nothing_used(capsys):
    [emulated] = [one for one in EVERY_KIND if one.cloud == "emulated"]
    steps = {"steps": emulated.steps}
    first = result("a/main/terraform-1.0.0", unused_replies=("c:1", "c:2"), unused_stubs=("x", "y"), **steps)
    second = result("a/main/terraform-1.1.0", unused_replies=("c:2",), stubs=("x",), **steps)
    show_results([emulated, first, second], 1)
    out = capsys.readouterr().out
    assert "AWS was emulated by moto 5.1.22." in out
    assert "Ran apply, on a given state" in out
    assert re.findall(r"c:\d|the stub \w", out) == ["c:2", "the stub y"]


@pytest.mark.parametrize("joint", ["\n", " "])
def test_a_long_error_keeps_its_cause_and_shows_the_cut(joint):
    detail = joint.join(["while doing something"] * 500 + ["the real cause"])
    text = explanation(result(**REGRESSED | {"diagnostics": (Diagnostic("error", "Failed", detail),)}))
    assert all(words in text for words in ("Error: Failed", " cut", "the real cause"))
    assert len(text) < 1500
