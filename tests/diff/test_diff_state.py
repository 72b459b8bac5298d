"""`diff --state` over the upgrade from aws 5 to 6, which adds `region` to every resource."""

import json

MAIN = """
    data "aws_caller_identity" "me" {}
    resource "aws_cloudwatch_log_group" "a" {
      name = "logs-${data.aws_caller_identity.me.account_id}"
    }
    resource "aws_cloudwatch_log_group" "pending" {
      name              = "pending"
      retention_in_days = 7
    }
"""


def resource(mode, kind, name, **attributes):
    provider = 'provider["registry.terraform.io/hashicorp/aws"]'
    return {
        "mode": mode,
        "type": kind,
        "name": name,
        "provider": provider,
        "instances": [{"attributes": attributes}],
    }


def log_group(label, name):
    arn = f"arn:aws:logs:eu-west-1:111122223333:log-group:{name}"
    rest = {"name_prefix": "", "retention_in_days": 0, "skip_destroy": False, "tags": {}, "tags_all": {}}
    group = resource(
        "managed", "aws_cloudwatch_log_group", label, id=name, arn=arn, log_group_class="STANDARD", **rest
    )
    group["instances"][0]["attributes"]["name"] = name
    return group


def test_neither_a_new_attribute_nor_a_pending_change_nor_a_data_source_counts(project):
    me = resource("data", "aws_caller_identity", "me", id="111122223333", account_id="111122223333")
    resources = [me, log_group("a", "logs-111122223333"), log_group("pending", "pending")]
    state = json.dumps({"version": 4, "serial": 1, "lineage": "one", "resources": resources})
    folder = project({"m/main.tf": MAIN, "state.json": state}, matrix=None)
    sides = ("--from", "terraform=1.15.5,aws=5.100.0", "--to", "aws=6.46.0")
    ran = folder.cli("diff", "m", *sides, "--state", "state.json", "--json")
    assert (ran.json["changes"], ran.json["answer"], ran.status) == ([], "same", 0)
    assert ran.json["settled_by_refresh"] == ["aws_cloudwatch_log_group.a"]
    assert "111122223333" not in ran.text
