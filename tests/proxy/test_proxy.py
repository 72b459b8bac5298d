"""The proxy gives what a direct run gives, and plans what a direct run cannot."""

import json

import pytest

from tests.samples import case, essence

ERAS = "engines: {terraform: [0.12.31, 0.13.7, 1.5.7, 1.15.5], opentofu: 1.11.5}\n"
AWS = "providers: {aws: 5.100.0}\n"
READ_PLAN = "expect: {outputs: {}}\n"


def both_ways(folder):
    proxied, direct = folder.run().cells, folder.run("--direct").cells
    assert list(map(essence, proxied)) == list(map(essence, direct))
    return proxied


def test_values_warnings_and_a_misspelt_type(project):
    files = case("good", 'resource "random_string" "a" {\n length = 4\n number = false\n}', READ_PLAN)
    files |= case("misspelt", 'resource "random_pasword" "a" {}')
    cells = both_ways(project(files, ERAS + "providers: {random: [3.5.1, 3.7.2]}"))
    assert all(cell["actions"] == {"random_string.a": "create"} for cell in cells[:10])
    assert all("Deprecated" in cell["diagnostics"][0]["summary"] for cell in cells[:10])
    assert 'Did you mean "random_password"' in cells[-1]["diagnostics"][0]["detail"]


def test_provider_functions(project):
    main = """
        terraform {
          required_providers {
            time = { source = "hashicorp/time" }
          }
        }
        output "year" { value = provider::time::rfc3339_parse("2021-03-04T05:06:07Z").year }
    """
    matrix = "engines: {terraform: 1.15.5, opentofu: 1.11.5}\nproviders: {time: 0.13.1}"
    assert [cell["outputs"] for cell in both_ways(project(case("a", main, READ_PLAN), matrix))] == [
        {"year": 2021}
    ] * 2


def test_a_type_that_only_the_prior_state_names(project):
    files = case(
        "a", 'resource "random_pet" "new" {}', "prior: {dir: before, terraform: 0.13.7}\n" + READ_PLAN
    )
    files["cases/a/before/main.tf"] = 'resource "random_id" "old" {\n byte_length = 2\n}'
    matrix = "engines: {terraform: [0.13.7, 1.15.5], opentofu: 1.11.5}\nproviders: {random: 3.7.2}"
    for cell in both_ways(project(files, matrix)):
        assert cell["actions"] == {"random_id.old": "delete", "random_pet.new": "create"}


def test_a_providers_crash(project, isolating_runtime):
    main = 'data "external" "a" {\n program = ["/bin/sh", "-c", "echo {}", ""]\n}'
    folder = project(
        case("a", main, "expect: {outcome: crash, step: plan}"), ERAS + "providers: {external: 2.2.0}"
    )
    proxied = folder.run()
    assert (proxied.status, folder.run("--direct").status) == (0, 0)
    assert all("is nil, not string" in str(cell["diagnostics"]) for cell in proxied.cells)


def test_pairs_that_cannot_work_together_are_skipped(project):
    constrained = 'terraform {\n required_providers {\n  null = "< 3"\n }\n}\n'
    files = case("old", 'resource "null_resource" "a" {}', "providers: {'null': 1.0.0}")
    files |= case("excluded", constrained, "providers: {'null': 3.2.4}")
    folder = project(files, ERAS)
    for ran in (folder.run(), folder.run("--direct")):
        assert (ran.status, [cell["outcome"] for cell in ran.cells]) == (3, ["skipped"] * 10)


def test_protocol_6(project):
    main = """
        terraform {
          required_providers {
            restapi = { source = "mastercard/restapi" }
          }
        }
        provider "restapi" { uri = "https://api.invalid" }
        resource "restapi_object" "a" {
          path = "/things"
          data = "{}"
        }
    """
    matrix = "engines: {terraform: [0.13.7, 1.15.5]}\nproviders: {mastercard/restapi: 3.0.0}"
    old, new = both_ways(project(case("a", main, READ_PLAN), matrix))
    assert (old["outcome"], new["actions"]) == ("skipped", {"restapi_object.a": "create"})


def test_each_alias_keeps_its_own_region(project):
    main = "".join(
        f'provider "aws" {{\n alias = "r{n}"\n region = "{region}"\n}}\n'
        f'data "aws_region" "r{n}" {{\n provider = aws.r{n}\n}}\n'
        f'output "r{n}" {{\n value = data.aws_region.r{n}.name\n}}\n'
        for n, region in enumerate(["eu-west-1", "ap-south-1", "us-west-2"])
    )
    folder = project(case("a", main, READ_PLAN), ERAS + AWS)
    cells = [*folder.run().cells, folder.run("--direct", "--terraform", "1.15.5").cell]
    assert [cell["outputs"] for cell in cells] == [
        {"r0": "eu-west-1", "r1": "ap-south-1", "r2": "us-west-2"}
    ] * 6


def test_stubs_and_calls_to_a_cloud(project, isolating_runtime):
    stubbed = """
        provider "aws" { region = "eu-north-1" }
        data "aws_availability_zones" "all" {}
        data "aws_ami" "web" { owners = ["self"] }
        resource "aws_instance" "web" {
          ami           = data.aws_ami.web.id
          instance_type = "t3.micro"
        }
        output "got" { value = [data.aws_availability_zones.all.names[0], aws_instance.web.ami] }
    """
    files = case("a-stubbed", stubbed, "stubs: {aws_ami: {id: ami-0123}}\n" + READ_PLAN)
    files |= case("b-cloud", 'data "aws_sqs_queue" "a" {\n name = "a"\n}')
    files |= case(
        "c-wrong",
        'data "aws_arn" "a" {\n arn = "arn:aws:s3:::a"\n}\n'
        'output "a" {\n value = 1 + data.aws_arn.a.service\n}',
    )
    files |= case("d-bad-stub", 'data "aws_ami" "a" {}', "stubs: {aws_ami: {colour: red}}")
    answered, cloud, wrong, bad_stub = project(files, "engines: {terraform: 1.15.5}\n" + AWS).run().cells
    assert answered["outputs"] == {"got": ["eu-north-1a", "ami-0123"]}
    assert answered["stubs"] == ["aws_ami", "aws_availability_zones"]
    assert (cloud["outcome"], "stubs: {aws_sqs_queue" in cloud["reason"]) == ("blocked", True)
    assert wrong["verdict"] == "regressed"
    assert (bad_stub["outcome"], "colour" in bad_stub["reason"]) == ("error", True)


def test_without_the_proxy_a_cell_that_needs_a_stub_is_blocked(project):
    main = 'data "null_data_source" "a" {}'
    folder = project(case("a", main, "providers: {'null': 2.1.2}\nstubs: {null_data_source: {random: '4'}}"))
    assert folder.run().cell["stubs"] == ["null_data_source"]
    assert folder.run("--direct").cell["outcome"] == "blocked"
    assert folder.run("--terraform", "0.11.14").cell["outcome"] == "blocked"


@pytest.fixture
def recorded(project):
    """A case on a version that no source has, with the schema of one that exists."""
    spec = "providers: {tls: 99.0.0}\nschemas: {tls: {99.0.0: tls.json}}\n" + READ_PLAN
    main = 'resource "tls_private_key" "a" {\n algorithm = "RSA"\n}\n'
    main += 'output "a" {\n value = tls_private_key.a.id\n}'
    folder = project(case("a", main, spec), ERAS)
    assert folder.cli("schema", "tls=4.0.4", "--for", "cases/a", "--out", "cases/a/tls.json").status == 0
    return folder


def test_a_recorded_schema_stands_in_and_is_marked(recorded):
    schema = json.loads((recorded.root / "cases/a/tls.json").read_text())
    [provider] = schema["provider_schemas"].values()
    assert (schema["protocols"], list(provider["resource_schemas"])) == ([5], ["tls_private_key"])
    for cell in recorded.run().cells:
        assert (cell["providers"][0]["mode"], cell["outputs"]) == ("schema-only", {"a": "(unknown)"})
    for command in (["run"], ["list"], ["show", "1.15.5"]):
        assert "schema-only" in recorded.cli(*command).out
    assert recorded.run("--provider", "tls=4.0.4").cells[0]["providers"][0]["mode"] == "real"


def test_changed_plays_a_schema_that_a_direct_run_could_not(recorded):
    spec = recorded.root / "cases/a/case.yaml"
    spec.write_text(spec.read_text().replace("tls: 99.0.0}", "tls: {version: 99.0.0, optional: true}}"))
    assert {cell["optional"] for cell in recorded.run("--direct").cells} == {True}
    assert [len(recorded.run("--changed", *flags).cells) for flags in ([], [], ["--strict"])] == [5, 0, 5]


@pytest.mark.parametrize("flag", ["--strict", "--direct"])
def test_a_recorded_schema_can_be_refused(recorded, flag):
    ran = recorded.run(flag)
    assert (ran.status, {cell["outcome"] for cell in ran.cells}) == (3, {"unavailable"})
