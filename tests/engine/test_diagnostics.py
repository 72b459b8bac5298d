import json
import textwrap

from hypothesis import given
from hypothesis import strategies as st

from tests.samples import FAILS, case
from tfmatrix.engine.diagnostics import parse_diagnostics
from tfmatrix.engine.eras import Era

OLD, TEXT, NEW = (Era("terraform", numbers) for numbers in ((0, 11, 14), (0, 13, 7), (1, 15, 5)))
words = st.lists(st.text("abcdefg.\"'", min_size=1, max_size=9), min_size=1, max_size=30).map(" ".join)
records = st.lists(
    st.tuples(st.sampled_from(["error", "warning"]), words, words, st.integers(1, 9999)),
    unique_by=lambda record: record[3],
    max_size=4,
)


def parsed(diagnostics):
    return [(d.severity, d.message, d.file, d.line) for d in diagnostics]


@given(records, st.integers(20, 80))
def test_text_and_json_give_the_same_records(given_records, width):
    text = "".join(
        f'\n{severity.title()}: {summary}\n\n  on main.tf line {line}, in output "a":\n{line:4}:   x = 1\n'
        f"    |----------------\n    | var.a is 1\n\n{textwrap.fill(detail, width)}\n\n"
        for severity, summary, detail, line in given_records
    )
    items = [
        {
            "severity": s,
            "summary": summary,
            "detail": detail,
            "range": {"filename": "main.tf", "start": {"line": n}},
        }
        for s, summary, detail, n in given_records
    ]
    lines = "".join(
        json.dumps({"@level": i["severity"], "diagnostic": i}, separators=",:") + "\n" for i in items
    )
    expected = [
        (severity, f"{summary} {detail}", "main.tf", n) for severity, summary, detail, n in given_records
    ]
    assert parsed(parse_diagnostics(TEXT, "", text)) == expected
    assert parsed(parse_diagnostics(NEW, lines, "")) == expected
    assert parsed(parse_diagnostics(NEW, json.dumps({"diagnostics": items}, indent=2), "")) == expected


def test_every_era_reports_the_place_and_no_warning_of_the_harness(project):
    main = 'resource "null_resource" "a" {}\n' + FAILS
    engines = "engines: {terraform: [0.11.14, 0.12.31, 0.13.7, 1.5.7, 1.15.5], opentofu: 1.11.5}"
    old, *newer = project(case("a", main), engines).run("--direct").cells
    assert [d["severity"] for d in old["diagnostics"]] == ["error"]
    for cell in newer:
        [error] = [d for d in cell["diagnostics"] if "Interpolation-only" not in d["summary"]]
        assert (cell["step"], error["file"], error["line"]) == ("validate", "main.tf", 3)
        assert error["summary"] == "Reference to undeclared input variable"


def test_the_warning_that_the_proxy_causes_on_terraform_1_16_is_not_the_configurations():
    printed = "\nWarning: Unmanaged providers are in effect\n\nOne.\n\n\nWarning: Old argument\n\nTwo.\n"
    found = parse_diagnostics(Era("terraform", (1, 16, 0)), printed, "")
    assert [d.summary for d in found] == ["Old argument"]
