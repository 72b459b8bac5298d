import json

import jsonschema
import pytest
import yaml

from tests.conftest import REPOSITORY
from tfmatrix.spec.models import KINDS, schema_text


def problems(kind, text):
    validator = jsonschema.Draft202012Validator(json.loads(schema_text(kind)))
    as_json = json.loads(json.dumps(yaml.safe_load(text)))  # an editor's keys are always text
    return [error.message for error in validator.iter_errors(as_json)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_published_schemas_are_current(project, kind):
    printed = project().cli("json-schema", kind).out
    jsonschema.Draft202012Validator.check_schema(json.loads(printed))
    published = REPOSITORY / "docs" / "schemas" / f"{kind}.schema.json"
    assert published.read_text() == printed, f"run: tfmatrix json-schema {kind} > {published}"


def test_the_catalogue_and_its_matrix_are_valid():
    cases = {path: problems("case", path.read_text()) for path in REPOSITORY.glob("cases/**/case.yaml")}
    assert cases and not {path: found for path, found in cases.items() if found}
    assert not problems("matrix", (REPOSITORY / "matrix.yaml").read_text())


@pytest.mark.parametrize("text", ["", "title: 404", "variants:\n  fixed:", "engines: {terraform: 1.10}"])
def test_what_tfmatrix_accepts_is_valid(text):
    assert not problems("case", text)


@pytest.mark.parametrize(
    "text", ["expects: []", "expect: [{outcome: broken}]", "timeout: 0", "prior: {dirs: a}"]
)
def test_mistakes_are_not(text):
    assert problems("case", text)


def test_an_unknown_kind_is_refused(project):
    ran = project().cli("json-schema", "cases")
    assert ran.status == 2 and "Did you mean 'case'?" in ran.err
