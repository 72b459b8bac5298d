import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, record, result
from tests.report.samples import EMULATED, MARKUP, check, marked_up, varied
from tfmatrix.errors import Fatal
from tfmatrix.model.results import Result
from tfmatrix.render.report import write_report
from tfmatrix.text import printable

FILES = ["badge.svg", "index.html", "junit.xml", "matrix.md", "report.json", "summary.md"]


def written(history):
    write_report(history, history.root / "out")
    return {file.name: file.read_text(encoding="utf-8") for file in (history.root / "out").iterdir()}


def as_html(markdown):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown)


def test_every_format_marks_schema_only_results(history):
    varied(history)
    files = written(history)
    assert sorted(files) == FILES
    assert [name for name, text in files.items() if not re.search("schema.only", text)] == []


def test_the_summary_leads_with_what_is_new(history):
    varied(history)
    summary = written(history)["summary.md"]
    assert summary.startswith("## tfmatrix: 1 regressed, 2 did not run, 7 as expected, 1 skipped\n")
    assert "> **Run 2 is incomplete: interrupted.**" in summary
    assert (
        "### New surprises (1)\n\n"
        "- **sets/fixed**: regressed: fail at validate: Unsupported argument"
        " (before, in run 1: passes; the case was edited)\n  - on Terraform 1.10.5\n"
    ) in summary
    assert as_html(summary).count("<table>") == 2


def test_the_markdown_table_orders_versions_by_number(history):
    varied(history)
    lines = written(history)["matrix.md"].splitlines()
    start = lines.index("| Terraform | 1.9.8 | 1.10.5 |")
    assert lines[start + 2 : start + 6] == [
        "| cloud / main (aws 3.0.0) | ✕\\* | |",
        "| cloud / main (aws 4.0.0) | ✓ | E |",
        "| [sets](https://example.com/issues/1) / broken | ✕ | ✕ |",
        "| [sets](https://example.com/issues/1) / fixed | ✓ | R |",
    ]
    assert "| old / main | ✓† |" in lines


def test_junit_fails_surprises_errs_on_what_did_not_run_and_leaves_out_older_results(history):
    varied(history)
    suite = ElementTree.fromstring(written(history)["junit.xml"]).find("testsuite")
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    totals = {"tests": 11, "failures": 1, "errors": 3, "skipped": 1}
    assert {name: int(suite.get(name)) for name in counted} == totals
    assert {name: len(suite.findall(path)) for name, path in counted.items()} == totals
    assert "main.tf:7: Unsupported argument" in suite.find("*/failure").text


def test_json_holds_results_with_their_age_and_what_never_ran(history):
    varied(history)
    document = json.loads(written(history)["report.json"])
    assert (document["format"], document["state"], document["run"]["interrupted"]) == (1, "bad", True)
    assert document["not_run"] == ["sets/fixed/opentofu-1.6.3"]
    assert [cell["id"] for cell in document["cells"] if cell["run"] == 1] == ["old/main/opentofu-1.6.3"]
    assert all(Result.from_json(cell) == history.latest(cell["id"]) for cell in document["cells"])


@pytest.mark.parametrize(
    ("fields", "shard", "words", "green"),
    [
        (KNOWN, None, "1 as expected", True),
        (REGRESSED, None, "1 regressed", False),
        (MACHINE_ERROR, None, "1 did not run", False),
        ({}, (1, 2), "incomplete", False),
        ({"verdict": None}, None, "1 passed", False),
    ],
)
def test_the_badge_is_green_only_when_all_ran_as_expected(history, fields, shard, words, green):
    record(history, result(**fields), shard=shard)
    badge = written(history)["badge.svg"]
    assert ElementTree.fromstring(badge).get("aria-label") == f"tfmatrix: {words}"
    assert ("#1a7f37" in badge) == green


def test_a_run_with_no_cells_still_has_a_report(history):
    record(history, shard=(1, 2))
    assert "shard 2 of 2 missing" in written(history)["index.html"]


def test_the_report_follows_the_run_just_recorded(history):
    record(history, result())
    record(history, result(verdict=None, **KNOWN), command="check")
    assert json.loads(written(history)["report.json"])["counts"] == {"fails": 1}


def test_a_file_in_the_folders_place_is_a_clear_error(history):
    record(history, result())
    (history.root / "out").touch()
    with pytest.raises(Fatal, match="cannot be written"):
        written(history)


def test_markup_stays_text_in_markdown(history):
    marked_up(history)
    files = written(history)
    for name in ("summary.md", "matrix.md"):
        page = ElementTree.fromstring(f"<div>{as_html(files[name])}</div>")
        own = "div h2 h3 p ul li strong details summary table thead tbody tr th td a"
        assert {node.tag for node in page.iter()} <= set(own.split())
        assert [link.get("href") for link in page.iter("a")] == ["https://example.com/a%29%22%3E%3Cb%3E%7C"]
        assert printable(MARKUP.replace("/", "")) in page.find(".//td").text


def test_markup_stays_text_in_xml_and_no_file_holds_a_control_character(history):
    marked_up(history)
    files = written(history)
    assert printable(MARKUP) in ElementTree.fromstring(files["junit.xml"]).find(".//failure").text
    assert "".join(ElementTree.fromstring(files["badge.svg"]).itertext()).split()[-2:] == ["1", "regressed"]
    assert [name for name, text in files.items() if re.search("[\x00\x1b\u202e]", text)] == []


@pytest.mark.parametrize("name", FILES)
def test_only_a_reports_own_files_are_replaced(history, name):
    varied(history)
    assert written(history) == written(history)
    (history.root / "out" / name).write_text("MINE, and about tfmatrix")
    record(history, result())
    before = {file: file.read_bytes() for file in (history.root / "out").iterdir()}
    with pytest.raises(Fatal, match=f"{name} in .* did not make"):
        written(history)
    assert {file: file.read_bytes() for file in (history.root / "out").iterdir()} == before


def test_a_link_to_a_users_file_or_to_nothing_is_left_alone(history):
    record(history, result())
    (history.root / "out").mkdir()
    (history.root / "out/summary.md").symlink_to(history.root / "notes.md")
    with pytest.raises(Fatal, match="did not make"):
        written(history)
    assert not (history.root / "notes.md").exists()


def test_a_report_made_by_the_first_release_is_replaced(history):
    first_release = {
        "index.html": "<!doctype html>\n<meta content=\"script-src 'sha256-x'\">\n<p>Made by tfmatrix from 1",
        "summary.md": "## tfmatrix: 1 as expected\r\n\r\nRun 1, 2026-01-02 03:04 UTC.",
        "matrix.md": "Run 1, 2026-01-02 03:04 UTC: 1 as expected.",
        "junit.xml": '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="tfmatrix">',
        "badge.svg": '<svg width="1" role="img" aria-label="tfmatrix: 1 as expected">',
        "report.json": '{"format": 1, "run": {"number": 1, ',
    }
    (history.root / "out").mkdir()
    for name, text in first_release.items():
        (history.root / "out" / name).write_text(text)
    record(history, result(**REGRESSED))
    assert all("regressed" in text for text in written(history).values())


def test_every_format_marks_emulated_results_and_names_the_steps(history):
    record(history, result(**EMULATED))
    files = written(history)
    assert [name for name, text in files.items() if "emulated" not in text] == []
    assert [name for name, text in files.items() if "a given state" not in text] == ["badge.svg"]


def test_a_checks_verdicts_are_its_failures_and_outlast_a_run(history):
    check(history, "a/vpc", "false", ["1.0.0"])
    assert ElementTree.fromstring(written(history)["junit.xml"]).find("*/*/failure").get("type") == "false"
    record(history, result())
    files = written(history)
    assert "**false**: terraform \\>= 1.0 (versions.tf:2)" in files["summary.md"]
    assert json.loads(files["report.json"])["modules"][0]["declarations"][0]["verdict"] == "false"
    assert "<failure" not in files["junit.xml"]
