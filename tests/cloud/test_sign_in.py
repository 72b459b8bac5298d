"""Real providers plan as their users write them, and what fails for another reason is no want of a cloud."""

import pytest

from tests.samples import case
from tfmatrix.cloud.blame import Witness, blame
from tfmatrix.cloud.messages import Request, filled, matches, shipped
from tfmatrix.cloud.sign_in import SignIn
from tfmatrix.model.results import Diagnostic

AWS = "engines: {terraform: 1.15.5}\nproviders: {aws: 5.100.0}\n"
OLD_AWS = "engines: {terraform: 0.11.14}\nproviders: {aws: 2.70.0}\n"
READ_PLAN = "expect: {outputs: {}}\n"
ACCOUNTS = """
    variable "profile" { default = "prod" }
    provider "aws" {
      profile             = %s
      allowed_account_ids = ["111111111111"]
    }
    provider "aws" {
      alias               = "other"
      region              = "us-gov-west-1"
      allowed_account_ids = ["222222222222"]
      assume_role { role_arn = "arn:aws-us-gov:iam::222222222222:role/deploy" }
    }
    data "aws_caller_identity" "own" {}
    data "aws_caller_identity" "other" { provider = aws.other }
    output "who" { value = [data.aws_caller_identity.own.account_id, data.aws_caller_identity.other.arn] }
"""


@pytest.mark.parametrize(
    ("profile", "flags"), [('"${upper(var.profile)}-a"', []), ("var.profile", ["--direct"])]
)
def test_aws_profiles_roles_and_allowed_accounts(project, profile, flags):
    cell = project(case("a", ACCOUNTS % profile, READ_PLAN), AWS).run(*flags).cell
    assert cell["outputs"] == {"who": ["111111111111", "arn:aws-us-gov:iam::222222222222:user/stub"]}
    assert (cell["diagnostics"], cell["refused"], cell["cloud"]) == ([], [], "none")


def test_aws_failures_are_told_apart(project):
    silent = 'data "aws_ecs_container_definition" "a" {\n task_definition = "a"\n container_name = "a"\n}\n'
    queue = 'data "aws_sqs_queue" "a" {\n name = "a"\n}\n'
    files = case("a-region", 'provider "aws" {\n region = "moon"\n}\nresource "aws_vpc" "a" {}')
    files |= case("b-drops-the-cause", silent + queue)
    files |= case("c-beside-a-bug", queue + 'data "aws_route_table" "a" {}')
    reply = "replies: {request: POST sqs.*, containing: GetQueueUrl, status: 400, json: {__type: Moved}}"
    files |= case("d-answered", queue, reply)
    region, silent, beside, answered = project(files, AWS).run().cells
    assert [cell["verdict"] for cell in (region, beside, answered)] == ["regressed"] * 3
    assert silent["not_run"]["data_sources"] == ["aws_ecs_container_definition", "aws_sqs_queue"]
    assert "request: POST sqs.us-east-1.amazonaws.com/, containing: GetQueueUrl" in silent["reason"]


def test_old_engines(project):
    provider = 'provider "aws" {\n region = "us-east-1"\n profile = "mine"\n}\n'
    counted = """
        resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
        resource "aws_iam_saml_provider" "a" {
          count                  = "${length(split(",", aws_vpc.a.id))}"
          name                   = "a"
          saml_metadata_document = "a"
        }
    """
    files = case("a", provider + counted) | case(
        "b", provider + 'data "aws_s3_bucket" "a" { bucket = "abc" }'
    )
    wrong, refused = project(files, OLD_AWS).run().cells
    assert (wrong["outcome"], "cannot be computed" in str(wrong["diagnostics"])) == ("fail", True)
    assert (refused["outcome"], "HEAD abc.s3.amazonaws.com/" in refused["reason"]) == ("blocked", True)


def test_an_azure_key_vault_plans(project):
    main = """
        provider "azurerm" {
          tenant_id = "11111111-1111-1111-1111-111111111111"
          features {}
        }
        data "azurerm_client_config" "own" {}
        resource "azurerm_key_vault" "a" {
          name                = "example"
          location            = "westeurope"
          resource_group_name = "example"
          sku_name            = "standard"
          tenant_id           = data.azurerm_client_config.own.tenant_id
        }
        output "tenant" { value = azurerm_key_vault.a.tenant_id }
    """
    cell = project(case("a", main, "providers: {azurerm: 3.62.1}\n" + READ_PLAN)).run().cell
    assert (cell["outputs"], cell["refused"]) == ({"tenant": "11111111-1111-1111-1111-111111111111"}, [])


def test_a_shipped_stub_fills_an_argument_that_is_not_computed(project):
    main = 'provider "google" { project = "acme" }\ndata "google_project" "a" {}\n'
    main += 'output "id" { value = data.google_project.a.project_id }'
    cell = project(case("a", main, "providers: {google: 6.37.0}\n" + READ_PLAN)).run().cell
    assert cell["outputs"] == {"id": "acme"}


@pytest.mark.parametrize("cloud", ["aws", "azurerm", "azuread", "google", "google-beta"])
def test_every_shipped_reply_can_be_filled(cloud):
    values = SignIn().values(Request("POST", "a.test", "/")) | {"mark": "the-mark"}
    assert {filled(reply, values).status for reply in shipped(cloud, "sign_in")} == {200}
    assert all(b"the-mark" in filled(reply, values).body for reply in shipped(cloud, "refusals"))


@pytest.mark.parametrize(
    ("error", "providers", "blocked"),
    [
        (Diagnostic("error", "api_key must be set", line=1, context='provider "datadog"'), ["datadog"], True),
        (Diagnostic("error", "provider.datadog: api_key must be set"), ["datadog"], True),
        (Diagnostic("error", "datadog_user.a: password is too short"), ["datadog"], False),
        (Diagnostic("error", "Unsupported argument", "token", line=2, context='provider "a"'), ["a"], False),
        (Diagnostic("error", "bad token", line=1, context='provider "aws"'), ["aws", "datadog"], False),
        (Diagnostic("error", "provider.aws: : invalid or unknown key: version"), ["aws"], False),
        (Diagnostic("error", "Provider produced inconsistent result", ".token: was null"), ["a"], False),
        (Diagnostic("error", "dial tcp 10.0.0.1:5432: said by the configuration", line=3), [], False),
    ],
)
def test_a_want_of_credentials_blocks_only_a_provider_without_sign_in(error, providers, blocked):
    assert bool(blame([error], Witness((), (), lambda: 0, providers))) == blocked


@pytest.mark.parametrize(
    ("provider", "said", "blocked"),
    [
        ("azurerm", 'reading OIDC Token from file "/t": open /t: no such file or directory', True),
        ("azurerm", 'could not read PKCS#12 archive at "/c": open /c: no such file or directory', True),
        ("azuread", 'launching Azure CLI: exec: "az": executable file not found in $PATH', True),
        ("google", "JSON credentials are not valid: invalid character '/' looking for beginning", True),
        ("google", "JSON credentials are not valid: unexpected end of JSON input", False),
        ("datadog", "api_key is too short", False),
    ],
)
def test_a_sign_in_that_needs_the_users_machine_blocks_any_command(provider, said, blocked):
    seen = Witness((), (), lambda: 0, [provider], configures=False)
    assert bool(blame([Diagnostic("error", said)], seen)) == blocked


@pytest.mark.parametrize(
    "host", ["sts.amazonaws.com", "sts.cn-north-1.amazonaws.com.cn", "sts-fips.a.api.aws"]
)
def test_aws_signs_in_at_every_kind_of_endpoint(host):
    request = Request("POST", host, "/", body=b"Action=GetCallerIdentity")
    assert any(matches(reply, request) for reply in shipped("aws", "sign_in"))


def test_a_conditions_own_words_are_no_failed_connection():
    said = Diagnostic("error", "Resource precondition failed", "connection refused", line=3)
    assert blame([said], Witness((), (), lambda: 1, ["http"])) is None


def test_a_required_token_that_no_block_sets_is_a_want_of_credentials():
    errors = [
        Diagnostic(
            "error", "Invalid provider configuration", 'Provider "a" requires explicit configuration.'
        ),
        Diagnostic(
            "error", "Missing required argument", 'The argument "token" is required, but was not set.'
        ),
    ]
    seen = Witness((), (), lambda: 0, ["a"], all_proxied=True, all_configured=True)
    assert (blame(errors, seen).signs_in, blame(errors[:1], seen)) == (True, None)
