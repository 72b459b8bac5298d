"""A case's own replies, on the real http provider."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import case
from tfmatrix.model.steps import fits

HTTP = "providers: {http: 3.5.0}\n"
BOTH_WAYS = pytest.mark.parametrize("direct", [[], ["--direct"]], ids=["proxy", "direct"])


def call(name, url, more=""):
    return f'data "http" "{name}" {{\n  url = "{url}"\n  {more}\n}}\n'


def output(name, value=None):
    return f'output "{name}" {{\n  value = {value or f"data.http.{name}.response_body"}\n}}\n'


@BOTH_WAYS
def test_replies_answer_in_order(project, isolating_runtime, direct):
    main = call("first", "https://api.example.test/v1/things?page=1")
    main += call("second", "https://API.example.test/v1/things", "depends_on = [data.http.first]")
    main += call("posted", "http://plain.test:8080/", 'method = "POST"\n request_body = "a needle"')
    main += call("large", "https://files.test/a%20b")
    main += output("first") + output("second") + output("large", "length(data.http.large.response_body)")
    main += output("posted", '[data.http.posted.status_code, data.http.posted.response_headers["X-Own"]]')
    spec = """
        providers: {http: 3.5.0}
        replies:
          - {request: GET api.example.test/v1/things*, json: {n: 7}, times: 1}
          - {request: GET https://api.example.test/v1/things, text: "${later}"}
          - {request: POST plain.test:8080, containing: haystack, status: 500}
          - {request: post plain.test:8080, containing: needle, status: 418, headers: {X-Own: 1}}
          - {request: GET files.test/a%20b, file: large.txt}
        expect: {outputs: {}}
    """
    cell = project(case("a", main, spec) | {"cases/a/large.txt": "x" * 300_000}).run(*direct).cell
    assert cell["outputs"] == {
        "first": '{"n": 7}',
        "second": "${later}",
        "posted": [418, "1"],
        "large": 300_000,
    }
    assert (cell["cloud"], cell["unused_replies"]) == ("replies", ["cases/a/case.yaml:6"])


def test_replies_reach_a_daemon_that_shares_no_folder(project, docker_runtime, monkeypatch):
    monkeypatch.setattr("tfmatrix.runtime.docker.Docker._daemon_sees_files", lambda _self: False)
    spec = HTTP + "replies: {request: GET a.test, text: here}\nexpect: {outputs: {}}"
    assert project(case("a", call("a", "https://a.test") + output("a"), spec)).run().cell["outputs"] == {
        "a": "here"
    }


@BOTH_WAYS
def test_only_a_refused_call_that_caused_the_failure_blocks(project, isolating_runtime, direct):
    refused = call("a", "https://api.test/v1/a?key=k", 'request_headers = {Authorization = "header-text"}')
    tolerated = 'check "a" {\n%s assert {\n condition = data.http.a.id != ""\n error_message = "a"\n}\n}\n'
    wrong = 'resource "terraform_data" "a" {\n input = "a"\n}\n' + output("b", "terraform_data.a.input + 1")
    files = case("a-refused", refused, HTTP + "replies: {request: GET api.test/v2/*}")
    files |= case("b-beside-a-bug", refused + wrong, HTTP)
    files |= case("c-tolerated", tolerated % refused + wrong, HTTP)
    files |= case("d-loopback", call("a", "http://127.0.0.1:81"), HTTP)
    files |= case("e-loopback-tolerated", tolerated % call("a", "http://127.0.0.1:81") + wrong, HTTP)
    retries = "retry {\n attempts = 4\n min_delay_ms = 1\n max_delay_ms = 1\n}"
    files |= case("f-retried", call("a", "https://api.test", retries), HTTP)
    cells = project(files).run(*direct).cells
    assert [cell["outcome"] for cell in cells] == ["blocked", "fail", "fail", "blocked", "fail", "blocked"]
    assert "`replies: [{request: GET api.test/v1/a, ...}]`" in cells[0]["reason"]
    assert "cases/a-refused/case.yaml:2" in cells[0]["reason"]
    assert (cells[1]["refused"], "127.0.0.1:81" in cells[3]["reason"]) == (["GET api.test/v1/a"], True)
    assert "header-text" not in json.dumps(cells)


def test_a_refusal_is_not_the_bug_that_a_rule_quotes(project):
    spec = HTTP + "replies: {request: GET api.test/typo, status: 500}\nexpect: {outcome: fail, error: %s}"
    files = case("a", call("a", "https://api.test"), spec % "Error making request")
    files |= case("b", call("a", "https://api.test"), spec % "tfmatrix-refused")
    cells = project(files).run().cells
    assert [(cell["outcome"], cell["verdict"]) for cell in cells] == [("blocked", None), ("fail", "expected")]


@pytest.mark.parametrize("url", ["https://api.test", "http://127.0.0.1:81"])
def test_a_call_that_is_retried_without_end_is_stopped(project, isolating_runtime, monkeypatch, url):
    monkeypatch.setattr("tfmatrix.cloud.cell_cloud._HOPELESS_SECONDS", 0.5)
    retries = "retry {\n attempts = 100000\n min_delay_ms = 50\n max_delay_ms = 50\n}"
    cell = project(case("a", call("a", url, retries), HTTP)).run().cell
    assert (cell["outcome"], "kept trying" in cell["reason"]) == ("blocked", True)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("request: GET a.test\n    jsno: 1", "case.yaml:3: unknown key 'jsno'"),
        ("request: GET a.test\n    file: absent.json", "case.yaml:3: 'absent.json' is not a file"),
        ("request: GET a.test\n    file: ../../../x", "case.yaml:3: '../../../x' lies outside"),
        ("request: a.test/things", "case.yaml:2: request: 'a.test/things' is not METHOD HOST/PATH"),
        ("request: GET localhost:8200/v1", "case.yaml:2: request: calls to localhost:8200 stay"),
        ("request: GET a.test\n    json: 1\n    text: a", "case.yaml:4: a reply has one body"),
        ('request: GET a.test\n    headers: {a: "b\\nc"}', "case.yaml:3: 'a' is not a header"),
        ("request: GET a.test\n    status: 99", "case.yaml:3: status"),
        ("json: 1", "case.yaml:2: request: this key is required"),
    ],
)
def test_a_bad_reply_is_told_with_its_line(project, reply, said):
    ran = project(case("a", output("a", "1"), f"replies:\n  - {reply}\n")).cli("list")
    assert (ran.status, said in ran.err) == (2, True), ran.err


@given(st.text("ab*.?[", max_size=8), st.text("ab.?[", max_size=8))
def test_a_star_is_the_only_wildcard(pattern, text):
    assert fits(pattern, text) == bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text))
