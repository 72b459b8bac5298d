import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, latest, record, result
from tests.report.samples import MARKUP, marked_up, varied
from tfmatrix.errors import Fatal
from tfmatrix.model.results import Result
from tfmatrix.render.report import write_report
from tfmatrix.render.report.grid import lay_out
from tfmatrix.render.report.ranges import affected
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
        "| cloud / main (aws 3.0.0) | ✕ˢ | |",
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


def test_ranges_stop_at_versions_that_gave_no_answer(history):
    endings = [KNOWN, KNOWN, MACHINE_ERROR, KNOWN, {}, {**KNOWN, "outcome": "crash"}]
    record(
        history,
        *(result(f"a/broken/terraform-1.{n}.0+tls-3.0.0", **fields) for n, fields in enumerate(endings)),
        result("a/broken/opentofu-1.6.0+tls-3.0.0", **KNOWN),
        result("a/broken/opentofu-1.6.0+tls-4.0.0"),
        result("a/fixed/opentofu-1.6.0"),
    )
    words = "with tls 3.0.0, fails on Terraform 1.0.0 to 1.1.0, 1.3.0 and OpenTofu 1.6.0"
    [case] = lay_out(latest(history).cells).cases
    assert affected(case) == [("broken", f"{words}; crashes on Terraform 1.5.0")]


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
