"""Each mistake is told with its file, line and cause, before anything runs."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import PASSES, case
from tfmatrix.errors import Fatal
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.yaml_file import YamlFile

BOMB = "vars:\n  a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"  {new}: &{new} [{', '.join([f'*{old}'] * 8)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("spec", "line", "words"),
    [
        ("title: x\nexpct: []", 2, "Did you mean 'expect'?"),
        ("expect:\n  - outcome: fail\n    eror: x", 3, "Did you mean 'error'?"),
        ("engines:\n  terraform:\n    - {version: 1.5.7, optinal: true}", 3, "Did you mean 'optional'?"),
        ("engines:\n  terafform: 1.5", 2, "Did you mean 'terraform'?"),
        ("engines:\n  terraform:\n    - 1.5\n    - newest", 4, "not a version selector"),
        ("title: a\ntags: []\ntitle: b", 3, "given twice"),
        ("title: a\nTitle: b", 2, "given twice"),
        ("engines:\n  tofu: 1.9\n  opentofu: 1.11", 3, "given twice"),
        ("title: x\nexpect:\n  - outcome: fail", 3, "needs `error`"),
        ("expect:\n  - error: boom", 2, "outcome: fail"),
        ("expect:\n  - outcome: flail", 2, "not 'flail'"),
        ("expect:\n  - outcome: fail\n    error: /(/", 3, "not a regular expression"),
        ("expect:\n  - outcome: fail\n    error: ''", 3, "matches everything"),
        ("expect:\n  - when: {terraform: 1.5 or 1.6}", 2, "not a version constraint"),
        ("only:\n  terraform: >= 1.5", 2, "quote"),
        ("only:\n  terraform: != 1.5", 2, "quotes"),
        ("title: x\n\ttags: []", 2, "indented with a tab"),
        ("title: x\ntags:\u00a0[]\nissue: y", 3, "no-break space"),
        ("```yaml\ntitle: x\n```", 1, "Markdown fence"),
        ("timeout: soon", 1, "number"),
        ("- a list", 1, "expected keys and values"),
        ("title: x\nvariants:\n  absent: {}", 3, "'absent' does not exist"),
        ("title: x\nvar_files: ../../../outside.tfvars", 2, "outside the project"),
        ("title: x\ninputs_from: {dir: /etc}", 2, "outside the project"),
        ("title: x\nfiles: {../up: main.tf}", 2, "cannot be put"),
        ("expect:\n  - when: {terrafrom: 1.5}", 1, "Did you mean 'terraform'?"),
        ("title: x\nproviders: {rnadom: 3.7}", 2, "does not use"),
        ("expect:\n  - when: {terraform: '> 2, < 1'}", 2, "can never match"),
        ("expect:\n  - when: {terraform: '< 1.5'}\n  - when: {terraform: 1.3}", 3, "can never match"),
        ("expect:\n  - note: all\n  - when: {opentofu: any}", 3, "can never match"),
        (
            "engines: {terraform: 1.15.5}\nexpect: {when: {terraform: '< 1'}, outcome: crash}",
            2,
            "reproduces nothing",
        ),
        ("engines: {terraform: 0.11.14}\nexpect:\n  - outputs: {sum: 2}", 3, "cannot show plan values"),
        ("engines: {terraform: 1.15.5}\nonly: {opentofu: any}", 2, "no cell"),
        pytest.param("vars: {a: " + "[" * 100_000 + "]" * 100_000 + "}", 1, "nest", id="deep"),
        pytest.param(BOMB, 2, "anchors", id="bomb"),
        ("vars: &self {a: *self}", 1, "anchors"),
        (b"title: x\ntags: caf\xe9", 2, "UTF-8"),
        ("title: x".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_bad_case(project, spec, line, words):
    ran = project(case("a", PASSES, spec)).cli("run")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith(f"error: cases/a/case.yaml:{line}: ")
    assert words in ran.err


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({"matrix.yaml": "engine: {}"}, [], "matrix.yaml:1: unknown key 'engine'"),
        ({"matrix.yaml": ""}, [], "no engine is listed"),
        ({"matrix.yml": ""}, [], "both matrix.yaml and matrix.yml"),
        ({"matrix.lock": "<<<<<<< ours\nformat: 1\n"}, [], "Restore it"),
        ({"matrix.lock": "format: 2\nother: 1"}, [], "Upgrade tfmatrix"),
        ({"cases/a/case.yaml": "#" * (1 << 21)}, [], "larger than"),
        ({"more/a/case.yaml": "", "more/a/main.tf": ""}, [], "Two cases have one name"),
        ({"cases/b/case.yaml": ""}, [], "holds no .tf file"),
        ({}, ["absent"], "absent does not exist"),
        ({}, ["-k", "a and"], "not an expression"),
        ({}, ["--terraform", "new"], "not a version selector"),
        ({}, ["--provider", "random"], "names no version"),
        ({}, ["--provider", "random=3.7"], "does not use the provider"),
        ({}, ["--runtime", "dokcer"], "Did you mean 'docker'?"),
        ({}, ["--shard", "3/2"], "1/3"),
        ({}, ["--cell", "a/main"], "no cell a/main"),
    ],
)
def test_a_bad_project_or_command(project, files, arguments, words):
    ran = project(case("a", PASSES) | files).cli("run", *arguments)
    assert (ran.status, words in ran.err) == (2, True), ran.err


def test_narrowed_versions_excuse_a_case_that_reproduces_nothing(project):
    spec = "expect: {when: {terraform: '< 1'}, outcome: crash}"
    assert project(case("a", PASSES, spec)).run("--terraform", "1.15.5").status == 0


def test_outside_a_project_the_next_step_is_init(project):
    assert "tfmatrix init" in project(matrix=None).cli("run").err


keys = st.sampled_from(
    [*CaseSpec.model_fields, "when", "outcome", "error", "terraform", "version", "<<", "a"]
)
scalars = st.sampled_from(
    ["", "1.5", "fail", "null", "true", "/[/", "'>= 1'", "a/b", "~", "*x", "&x 1", "-1"]
)
documents = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(keys, inner, max_size=3).map(
            lambda d: f"{{{', '.join(f'{k}: {v}' for k, v in d.items())}}}"
        )
    ),
)


@given(st.dictionaries(keys, documents, max_size=3))
def test_any_document_is_a_case_or_names_its_line(document):
    text = "".join(f"{key}: {value}\n" for key, value in document.items())
    try:
        assert YamlFile.parse(Path("case.yaml"), text).load(CaseSpec).merged_variants()
    except Fatal as error:
        assert str(error).split(":")[1].isdigit()
