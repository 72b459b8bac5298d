"""`tfmatrix diff` with real engines, and the comparison of plans by itself."""

import json

import pytest

from tests.samples import cell_run
from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.changes import HIDDEN, Change
from tfmatrix.model.marks import UNKNOWN, Hidden
from tfmatrix.model.results import BuildInfo

ENGINES = ("--from", "terraform=1.3.9", "--to", "terraform=1.15.5")


@pytest.fixture
def module(project):
    return lambda files: project(files, matrix=None)


def compare(before, after, **options):
    return Behaviour.of([before]).changes(Behaviour.of([after]), **options)


def state_of(*resources):
    provider = 'provider["registry.terraform.io/hashicorp/null"]'
    entries = [
        {"mode": "managed", "type": "null_resource", "name": name, "provider": provider, "instances": [one]}
        for name, attributes in resources
        for one in [{"schema_version": 0, "attributes": attributes}]
    ]
    head = {"version": 4, "terraform_version": "1.3.9", "serial": 1, "lineage": "one"}
    return json.dumps({**head, "outputs": {}, "resources": entries})


def test_eras_alone_make_no_difference(module):
    source = """
        resource "random_id" "a" { byte_length = 2 }
        resource "local_file" "b" {
          filename          = "b"
          sensitive_content = "marked-only-later"
        }
        output "partly" { value = { known = 1, id = random_id.a.hex } }
        output "nothing" { value = null }
    """
    sides = ("--from", "terraform=0.13.7,random=3.6.0,local=2.1.0", "--to", "tofu=1.11.5")
    ran = module({"main.tf": source}).cli("diff", *sides)
    assert (ran.status, ran.out.splitlines()[0]) == (0, "The plan is the same.")
    assert "only a first plan" in ran.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["diff", "--from", "terraform=0.13.7,local=2.1.0", "--to", "terraform=1.15.5"],
        ["check", "--terraform", "0.13.7", "--terraform", "1.15.5", "--provider", "local=2.1.0"],
    ],
)
def test_an_output_that_only_a_later_engine_knows_to_be_secret_is_not_shown(module, arguments):
    source = """
        variable "text" {}
        resource "local_file" "a" {
          filename          = "a"
          sensitive_content = var.text
        }
        output "text" { value = local_file.a.sensitive_content }
    """
    ran = module({"main.tf": source}).cli(*arguments, "--json", "--var", "text=marked-only-later")
    assert {cell["engine"]["version"]: cell["outcome"] for cell in ran.cells}["0.13.7"] == "pass"
    assert "Output refers to sensitive values" in ran.out
    assert "marked-only-later" not in ran.text


def test_a_new_attribute_is_said_once(module):
    source = 'provider "random" {\n  version = "~> 3.1.0"\n}\n'
    source += 'resource "random_string" "a" {\n  count = 5\n  length = 4\n}'
    ran = module({"main.tf": source}).cli("diff", "--from", "terraform=1.5.7", "--to", "random=3.6.0")
    assert ran.status == 1
    assert ran.out.count("numeric") == 1
    assert "numeric = true, in 5 resources" in ran.out
    assert 'main.tf:2 asks for "~> 3.1.0", which excludes random 3.6.0.' in ran.out


def test_an_upgrade_that_breaks_and_a_plan_that_is_blocked(module):
    folder = module({"main.tf": 'variable "text" {}\noutput "a" {\n  value = var.text\n}\n'})
    ran = folder.cli("diff", *ENGINES)
    assert (ran.status, ran.out.count("Give --var or --var-file for text.")) == (3, 1)
    folder.write({"old.tf": 'output "b" {\n  value = list(1)\n}\n'})
    ran = folder.cli("diff", "--from", "terraform=0.13.7", "--to", "terraform=1.15.5", "--var", "text=x")
    assert (ran.status, ran.out.splitlines()[0]) == (1, "The upgrade breaks it: validate fails.")
    assert "old.tf:2" in ran.out


def test_with_state_replacements_come_first_and_nothing_of_the_state_is_shown_or_stored(module, tmp_path):
    source = """
        terraform {
          backend "s3" {}
        }
        locals { prod = try(strcontains("prod", "prod"), false) }
        resource "null_resource" "kept" {}
        resource "null_resource" "web" { triggers = { prod = local.prod } }
        output "kept" { value = "${null_resource.kept.id}-${local.prod}" }
    """
    state = state_of(("kept", {"id": "private-id"}), ("web", {"id": "1", "triggers": {"prod": "false"}}))
    folder = module({"main.tf": source, "prod.tfstate": state.encode("utf-16")})
    arguments = ("diff", *ENGINES, "--state", "prod.tfstate")
    ran, document = folder.cli(*arguments), folder.cli(*arguments, "--json")
    assert (ran.status, ran.out.splitlines()[0][:31]) == (1, "The plan differs: 1 replacement")
    first = document.json["changes"][0]
    assert (first["before"], first["after"], first["addresses"]) == (
        "no-op",
        "replace",
        ["null_resource.web"],
    )
    assert folder.cli("report", "--out", tmp_path / "report").status == 0
    stored = b"".join(path.read_bytes() for path in (tmp_path / "report").rglob("*") if path.is_file())
    assert b"project/diff/" in stored
    assert "private-id" not in ran.text + document.text + stored.decode(errors="replace")
    assert sorted(path.name for path in folder.root.iterdir()) == ["main.tf", "prod.tfstate"]
    assert (folder.root / "prod.tfstate").read_bytes() == state.encode("utf-16")


def test_an_error_does_not_quote_the_state(module):
    source = 'resource "null_resource" "a" {}\noutput "n" {\n  value = tonumber(null_resource.a.id)\n}\n'
    folder = module({"main.tf": source, "s.json": state_of(("a", {"id": "private-id"}))})
    ran = folder.cli("diff", *ENGINES, "--state", "s.json", "--json")
    assert (ran.status, "cannot convert" in ran.out) == (3, True)
    assert "private-id" not in ran.text


def test_a_provider_that_only_the_state_names_is_brought(module):
    folder = module({"main.tf": "locals {}", "s.json": state_of(("gone", {"id": "1"}))})
    ran = folder.cli("diff", *ENGINES, "--state", "s.json")
    assert (ran.status, ran.out.count("1 to delete")) == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", "1.5", "--to", "terraform=1.15"], "is not NAME=VERSION"),
        (["--from", "terraform=one", "--to", "terraform=1.15"], "not a version selector"),
        (["--from", "terraform=1.5,tofu=1.9", "--to", "terraform=1.15"], "names two engines"),
        (["--from", "terrafrom=1.5", "--to", "terraform=1.15"], "Did you mean 'terraform'?"),
        (["--from", "terraform=1.5", "--to", "terraform=1.5.7"], "are both terraform-1.5.7"),
        (["--from", "terraform=0.11", "--to", "terraform=1.5"], "cannot show a plan's values"),
        ([*ENGINES, "--state", "main.tf"], "main.tf is not a state file"),
    ],
)
def test_bad_input(module, arguments, message):
    ran = module({"main.tf": "locals {}"}).cli("diff", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def planned(values, engine="1.15.5", provider="1.0.0"):
    providers = (BuildInfo("hashicorp/any", provider, None, None),)
    return cell_run("pass", engine=engine, providers=providers, actions={}, values={"a.b": values})


def test_a_value_marked_on_either_side_is_compared_and_hidden_on_both():
    old = planned({"same": "plain", "other": "plain"}, "0.13.7")
    new = planned({"same": Hidden("plain", by_engine=True), "other": Hidden("new", by_engine=True)})
    assert compare(old, new) == compare(new, old) == [Change("changed", "other", HIDDEN, HIDDEN, ("a.b",))]


@pytest.mark.parametrize("text", ["(sensitive)", "(unknown)", "(varies)", "a (sensitive) word"])
def test_a_text_that_reads_like_a_mark_is_a_value_like_any_other(text):
    [change] = compare(planned({"body": "plain"}), planned({"body": text}, "1.5.7"))
    assert (change.before, change.after) == ('"plain"', f'"{text}"')


@pytest.mark.parametrize(
    "new",
    [
        planned({"other": 1}, provider="2.0.0"),
        planned({"body": UNKNOWN}, provider="2.0.0"),
        planned({"body": "changed"}, "0.14.11"),
    ],
)
def test_a_value_that_no_plan_could_have_marked_is_hidden(new):
    [change] = [c for c in compare(planned({"body": "plain"}, "0.13.7"), new) if c.path == "body"]
    assert change.before == HIDDEN


def test_each_kind_of_change_within_a_hidden_block_is_told():
    old, new = ({"country": "", "name": "a"}, {"name": "b"})
    changes = compare(planned({"subject": Hidden([old])}), planned({"subject": Hidden([new])}))
    assert {(c.kind, c.path) for c in changes} == {(k, f"subject.{HIDDEN}") for k in ("removed", "changed")}


def test_a_secret_at_another_index_is_hidden():
    changes = compare(
        planned({"items": ["plain", "x"]}, "0.13.7"),
        planned({"items": ["y", Hidden("plain", by_engine=True)]}),
    )
    assert [change.before for change in changes] == [HIDDEN, HIDDEN]


def test_unknown_is_noise_between_engines_and_news_between_providers():
    old = planned({"arn": "x"})
    assert compare(old, planned({"arn": UNKNOWN}, "1.5.7")) == []
    assert [change.kind for change in compare(old, planned({"arn": UNKNOWN}, provider="2.0.0"))] == [
        "unknown"
    ]


def test_reordered_blocks_and_empty_ones_are_no_change():
    old = planned({"rule": [{"port": 80}, {"port": 443}]})
    new = planned(
        {"rule": [{"port": 443, "v6": True}, {"port": 80, "v6": True}], "log": []}, provider="2.0.0"
    )
    assert compare(old, new) == [Change("added", "rule.v6", "null", "true", ("a.b",))]
