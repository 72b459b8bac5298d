"""Inputs that `check` finds, makes up and mends, judged by real engines and providers."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.check.modules import NEW, OLD_AND_NEW, claim, kinds, needs, requires, target, words
from tfmatrix.check.inputs.invented import sample
from tfmatrix.check.inputs.variables import parse_type
from tfmatrix.hcl.constants import variable_values
from tfmatrix.text import as_json


def variable(name, kind="string", condition=None):
    rule = (
        f'validation {{\ncondition = {condition}\nerror_message = "That is wrong."\n}}\n' if condition else ""
    )
    return f'variable "{name}" {{\ntype = {kind}\n{rule}}}\n'


def test_values_come_from_examples_their_variable_files_and_tests(module):
    files = {
        "main.tf": variable("a")
        + variable("b")
        + variable("c", "object({x = number, y = string})")
        + variable("d"),
        "examples/one/main.tf": """
            variable "b" {}
            locals { name = "from-${var.b}" }
            module "it" {
              source = "../.."
              a      = local.name
              b      = var.b
              c      = { x = 7, y = uuid() }
              d      = uuid()
            }
        """,
        "examples/one/fixtures.tfvars": 'b = "file"',
        "tests/a.tftest.hcl": 'variables {\n  d = "test"\n}\n',
        "outputs.tf": 'output "all" { value = [var.a, var.b, var.c.x, var.d] }',
    }
    ran = module(files).cli("check", "--json", "--alone", "--no-tests", *NEW)
    # Outside git, nothing says that a variable file is public.
    assert ran.cell["outputs"] == {"all": ["(sensitive)", "(sensitive)", "(sensitive)", "test"]}
    ran = module(files).cli("check", "--json", "--alone", "--no-tests", "--show-values", *NEW)
    assert ran.cell["outputs"] == {"all": ["from-file", "file", 7, "test"]}
    assert (list(target(ran)["made_up"]), target(ran)["found"]["d"]) == (["c"], "tests/a.tftest.hcl")


def test_types_names_and_validation_blocks_give_values_at_the_first_try(module):
    source = (
        variable("tier", condition='contains(["gold", "silver"], var.tier)')
        + variable("code", condition='can(regex("^[A-Z]{2}-\\\\d+$", var.code))')
        + variable("nodes", "number", "var.nodes >= 3")
        + variable("cidrs", "list(string)", "length(var.cidrs) > 1")
        + variable("rules", "map(object({mode = string, note = optional(string, \"(none)\")}))",
                   'alltrue([for r in var.rules : contains(["in"], r.mode)])')
        + 'output "net" { value = cidrsubnet(var.cidrs[1], 8, 1) }\n'
    )  # fmt: skip
    ran = module({"main.tf": source}).cli("check", "--json", *NEW)
    assert (ran.status, ran.json["ran"], target(ran)["unknown"]) == (0, 1, [])


def test_errors_mend_a_value_and_what_they_cannot_mend_stays_unknown(module):
    source = (
        variable("keys", "map(object({kind = string}))")
        + variable("digest", condition='sha1(var.digest) == "0"')
        + variable("net")
        + """
        resource "tls_private_key" "a" {
          for_each  = var.keys
          algorithm = each.value.kind
        }
        output "net" { value = [cidrhost(var.net, 1), var.digest] }
        output "key" { value = file("~/.ssh/id_rsa.pub") }
        """
    )
    ran = module({"main.tf": source}).cli("check", "--json", *OLD_AND_NEW, "--provider", "tls=4.1.0")
    assert (ran.status, {cell["outcome"] for cell in ran.cells}) == (0, {"pass"})
    assert target(ran)["made_up"]["keys"] == {"example": {"kind": "RSA"}}
    assert (target(ran)["unknown"], target(ran)["made_up_files"]) == (["digest"], ["~/.ssh/id_rsa.pub"])


def test_a_version_is_not_blamed_for_a_blank_default(module):
    source = 'variable "kind" { default = "" }\nresource "tls_private_key" "a" { algorithm = var.kind }\n'
    versions = ("--provider", "tls=3.1.0", "--provider", "tls=4.1.0")
    ran = module({"main.tf": needs("tls", ">= 3.1") + source}).cli("check", *NEW, *versions)
    assert (ran.status, "holding plans on 3.1.0, 4.1.0" in words(ran)) == (0, True)
    assert "Made up: kind." in ran.out


def test_a_version_is_not_blamed_for_a_made_up_value_but_is_for_the_users(module):
    source = variable("names", "list(string)") + 'output "a" { value = true || length(var.names[5]) > 0 }\n'
    folder = module({"main.tf": requires(">= 1.3.9") + source})
    ran = folder.cli("check", "--json", *OLD_AND_NEW)
    assert (kinds(ran), claim(ran, "terraform")["status"]) == ([], "untested")
    assert kinds(folder.cli("check", "--json", *OLD_AND_NEW, "--var", 'names=["a"]')) == ["false"]


def test_a_module_whose_defaults_create_nothing_is_switched_on(module):
    source = (
        'variable "create" { default = false }\nresource "terraform_data" "a" { count = var.create ? 1 : 0 }'
    )
    ran = module({"main.tf": source}).cli("check", "--json", *NEW)
    assert (ran.cell["actions"], target(ran)["made_up"]) == (
        {"terraform_data.a[0]": "create"},
        {"create": True},
    )


def test_remote_state_is_made_up_and_says_so(module):
    source = """
        data "terraform_remote_state" "net" {
          backend = "s3"
          config  = { bucket = "b", key = "k", region = "eu-west-1" }
        }
        output "first" { value = data.terraform_remote_state.net.outputs.subnet_ids[0] }
    """
    ran = module({"main.tf": source}).cli("check", "--json", *NEW)
    assert (ran.status, target(ran)["made_up_data"]) == (0, ["terraform_remote_state"])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("list", ["list", "dynamic"]),
        ("set(any)", ["set", "dynamic"]),
        ("tuple([bool, number])", ["tuple", ["bool", "number"]]),
        (
            "object({\n a = map(string) # one (1)\n b = optional(list(any), [])\n})",
            ["object", {"a": ["map", "string"]}],
        ),
        ("list(", "dynamic"),
    ],
)
def test_types(text, kind):
    assert parse_type(text) == kind


_ATOMS = st.sampled_from(["a", r"\d", r"\w", "[^a-z]", "[A-F0-9]", ".", "(x|yz)", r"\.", "[[:alnum:]]"])
_REPEATS = st.sampled_from(["", "?", "+", "*", "{2}", "{5,9}"])


@given(st.lists(st.tuples(_ATOMS, _REPEATS).map("".join), max_size=6).map("".join))
def test_a_sample_matches_its_pattern(pattern):
    assert re.fullmatch(pattern.replace("[:alnum:]", "a-zA-Z0-9"), sample(f"^{pattern}$"))


@given(st.text("()[]{}\\^$|?*+a1,-:", max_size=12))
def test_any_text_may_stand_as_a_type_or_a_pattern(text):
    assert parse_type(text)
    assert len(sample(text) or "") < 50_000


_TEXT = st.text('ab "\\é\n', max_size=5)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | _TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab-", min_size=1), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(_VALUES)
def test_a_variable_file_is_read_as_it_was_written(value):
    assert variable_values("a.tfvars", f"v = {as_json(value)}\n".encode()) == {"v": value}
    assert variable_values("a.tfvars.json", as_json({"v": value}).encode()) == {"v": value}


def test_a_plan_that_creates_none_of_the_resources_does_not_earn_holding(module):
    ran = module({"main.tf": requires(">= 1.15.5") + 'resource "terraform_data" "a" { count = 0 }'}).cli(
        "check", "--json", *NEW
    )
    assert (ran.status, claim(ran, "terraform")["status"]) == (0, "untested")


def test_a_variable_without_a_type_gets_the_attributes_that_errors_name(module):
    source = 'variable "rules" {}\noutput "a" { value = [for r in var.rules : r.port + r.size] }'
    ran = module({"main.tf": source}).cli("check", "--json", *NEW)
    assert ran.cell["outputs"] == {"a": [444]}
