"""What the engine needs and our reader could not know, and the errors that come before a missing build."""

import json

import pytest

from tests.samples import case

MATRIX = "engines: {opentofu: 1.11.5}\nproviders: {'null': 3.3.0, random: 3.7.2}"
ERAS = "engines: {terraform: [0.11.14, 0.12.31, 0.13.7, 1.3.9, 1.15.5], opentofu: 1.11.5}"
OLD = "engines: {terraform: 0.11.14}"
COMPUTED = 'module "m" {\n  source = lower("./M")\n}\n'
RANDOM_ID = 'resource "random_id" "a" {\n  byte_length = 2\n}\n'


def one_cell(project, files, matrix=MATRIX, case="expect: {actions: {}}"):
    files = {f"cases/a/{name}": text for name, text in {"case.yaml": case, **files}.items()}
    return project(files, matrix).run().cell


def said(cell):
    return " ".join(f"{d['summary']} {d['detail']}" for d in cell["diagnostics"])


def test_a_provider_in_a_module_with_a_computed_source_is_supplied_and_named(project):
    cell = one_cell(project, {"main.tf": COMPUTED, "m/main.tf": RANDOM_ID})
    assert cell["actions"] == {"module.m.random_id.a": "create"}
    assert cell["reason"] == "the engine also asked for random-3.7.2"
    [build] = cell["providers"]
    assert (build["name"], build["version"], len(build["sha256"])) == ("hashicorp/random", "3.7.2", 64)


def test_such_a_module_gets_its_whole_schema(project):
    cell = one_cell(project, {"main.tf": COMPUTED + 'resource "random_pet" "a" {}', "m/main.tf": RANDOM_ID})
    assert cell["outcome"] == "pass" and len(cell["actions"]) == 2


def test_its_constraint_is_checked(project):
    pinned = 'terraform {\n  required_providers {\n    random = "< 3"\n  }\n}\n'
    cell = one_cell(project, {"main.tf": COMPUTED + RANDOM_ID, "m/main.tf": pinned})
    assert (cell["outcome"], cell["reason"]) == (
        "skipped",
        "cases/a/m/main.tf:3 asks for < 3, which excludes random-3.7.2",
    )


def test_a_type_spelt_with_escapes_gets_its_whole_schema(project):
    escaped = b'{"resource": {"random_\\u0069d": {"a": {"byte_length": 2}}}}'
    assert one_cell(project, {"main.tf.json": escaped})["actions"] == {"random_id.a": "create"}


def test_a_provider_that_only_a_given_state_names_is_supplied(project):
    gone = {
        "mode": "managed",
        "type": "null_resource",
        "name": "a",
        "instances": [{"attributes": {"id": "1"}}],
    }
    gone["provider"] = 'provider["registry.opentofu.org/hashicorp/null"]'
    state = json.dumps({"version": 4, "terraform_version": "1.5.7", "lineage": "a", "resources": [gone]})
    cell = one_cell(project, {"main.tf": "", "s.json": state}, case="state: s.json\nexpect: {actions: {}}")
    assert cell["actions"] == {"null_resource.a": "delete"}


@pytest.mark.parametrize(
    ("rest", "outcome"),
    [("", "unavailable"), ('output "o" {', "fail"), ('module "m" { source = "./no" }', "fail")],
)
def test_an_error_in_the_configuration_comes_before_a_missing_provider(project, rest, outcome):
    cell = one_cell(
        project, {"main.tf": RANDOM_ID + rest}, "engines: {terraform: 1.15.5}\nproviders: {random: 0.0.9}"
    )
    assert cell["outcome"] == outcome


@pytest.mark.parametrize("child", [{"m/main.tf": 'variable "a" {'}, {}])
def test_a_broken_local_module_fails_on_an_old_engine(project, child):
    cell = one_cell(project, {"main.tf": 'module "m" { source = "./m" }', **child}, OLD, "title: t")
    assert (cell["outcome"], cell["step"]) == ("fail", "init")


def test_a_bad_variable_file_is_not_recorded_as_the_usage_text(project):
    cell = one_cell(project, {"main.tf": 'variable "a" {}', "terraform.tfvars": "a = [\n"}, OLD, "title: t")
    assert cell["outcome"] == "fail" and "Usage" not in said(cell)
    assert "terraform.tfvars" in said(cell) or "variable file" in said(cell)


def test_a_bare_third_party_name_fails_init_from_0_13(project):
    cell = one_cell(
        project, {"main.tf": 'provider "postgresql" {}'}, "engines: {terraform: 0.13.7}", "title: t"
    )
    assert (cell["outcome"], cell["step"]) == ("fail", "init") and "hashicorp/postgresql" in said(cell)


def test_a_provider_that_no_source_has_is_no_failure_in_any_era(project):
    main = 'provider "tls" {\n  version = "99.0.0"\n}\nresource "tls_a" "a" {}\nresource "nowhere_a" "a" {}\n'
    assert [cell["outcome"] for cell in project(case("a", main), ERAS).run().cells] == ["unavailable"] * 6


def test_a_remote_module_that_cannot_be_had_is_no_failure_in_any_era(project):
    main = 'module "a" {\n  source = "nobody/nothing/null"\n}\n'
    ran = project(case("a", main), ERAS).run()
    assert (ran.status, {cell["verdict"] for cell in ran.cells}) == (3, {None})
