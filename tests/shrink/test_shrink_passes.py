"""The passes of `shrink`, and what it holds to be the same bug, without an engine."""

import json
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.model.results import BuildInfo, Diagnostic, Result, StepResult
from tfmatrix.secrets.finding import Secrets
from tfmatrix.shrink import inlining
from tfmatrix.shrink.candidate import SETTINGS, Candidate
from tfmatrix.shrink.goal import Clue, Failure, Vocabulary
from tfmatrix.shrink.graph import Cuts
from tfmatrix.shrink.layout import layout
from tfmatrix.shrink.plain_form import plain_form
from tfmatrix.shrink.publishing import Private
from tfmatrix.shrink.search import PUBLISHING, cutting
from tfmatrix.shrink.words import neutral_words, own_words

ROOT = """
    variable "zones" {
      type    = list(string) # ordered
      default = ["north", "south"]
    }
    variable "spare" {}
    locals {
      hosts = { for zone in var.zones : zone => "shop.${zone}" if zone != "" }
      note  = <<-EOT
        Hello
          ${var.spare}
      EOT
    }
    module "web" {
      source = "./web"
      hosts  = local.hosts
      note   = local.note
    }
    resource "aws_instance" "web" {
      count = length(var.zones) > 1 ? 2 : 0
      tags  = merge({ Name = "shop", Team = "acme" }, { Zone = var.zones[count.index] })
      dynamic "ebs_block_device" {
        for_each = var.zones
        content { device_name = ebs_block_device.value }
      }
    }
    output "first" {
      value = module.web.first
    }
"""
CHILD = """
    variable "hosts" {}
    variable "note" {}
    output "first" {
      value = values(var.hosts)[0]
    }
    output "note" {
      value = var.note
    }
"""


def candidate(files, **settings):
    texts = {path: textwrap.dedent(text).lstrip("\n").encode() for path, text in files.items()}
    return Candidate(texts | {SETTINGS: json.dumps(settings).encode()})


def whole(offer):
    return offer.build([choice for group in offer.groups for choice in group])


def text_of(made, path="main.tf"):
    return whole(layout(made)).files[path].decode()


SHOP = candidate({"main.tf": ROOT, "web/main.tf": CHILD})


def test_a_slice_follows_references_through_a_module():
    made = whole(Cuts(SHOP).slice(Clue(path="web/main.tf", line=4), ""))
    text = b"".join(made.files.values()).decode()
    assert [word for word in ("var.zones", "local.hosts", 'module "web"') if word not in text] == []
    assert [word for word in ("note", "spare", "aws_instance", "module.web.first") if word in text] == []


def test_an_inlined_module_takes_names_that_are_free():
    text = text_of(whole(inlining.modules(SHOP)))
    assert "hosts_2 = local.hosts\n" in text and "values(local.hosts_2)[0]" in text
    assert "value = local.first\n" in text and "module" not in text


def test_values_become_defaults_in_the_order_of_precedence():
    names = ("env", "auto", "file", "vars", "flag")
    given = candidate(
        {
            "main.tf": "".join(f'variable "{name}" {{}}\n' for name in names),
            "a.auto.tfvars": "".join(f'{name} = "auto"\n' for name in names[1:]),
            "inputs/b.tfvars.json": json.dumps(dict.fromkeys(names[2:], "file")),
        },
        env={f"TF_VAR_{name}": "env" for name in names},
        var_files=["inputs/b.tfvars.json"],
        vars=dict.fromkeys(names[3:], "vars"),
        var_flags=["flag=flag"],
    )
    made = whole(plain_form(given))
    assert text_of(made) == "\n".join(f'variable "{name}" {{\n  default = "{name}"\n}}\n' for name in names)
    assert sorted(made.files) == [SETTINGS, "main.tf"] and made.settings() == {}


def test_only_the_authors_words_become_neutral():
    made = whole(neutral_words(SHOP, same_shape=False))
    assert own_words(made) == {}
    text = b"".join(made.files.values()).decode()
    assert [
        word for word in ("aws_instance", "device_name", "count.index", "merge(") if word not in text
    ] == []
    assert [word for word in ("zone", "web", "acme", "Team", "Hello") if word in text + str(made.files)] == []


@settings(max_examples=25)
@given(st.data())
def test_any_choices_leave_valid_syntax(data):
    made = SHOP
    for _ in range(3):
        offers = [*cutting(made, Clue()), *(offer(made) for offer in PUBLISHING)]
        offers = [(offer, [choice for group in offer.groups for choice in group]) for offer in offers]
        offer, choices = data.draw(st.sampled_from([pair for pair in offers if pair[1]]))
        chosen = data.draw(
            st.lists(st.sampled_from(range(len(choices))), min_size=1, max_size=5, unique=True)
        )
        made = offer.build([choices[index] for index in chosen])
        assert [file.source for file in made.hcl_files() if file.root.has_error] == []


def test_nothing_private_is_written(project):
    state = {
        "version": 4,
        "lineage": "x",
        "resources": [{"instances": [{"attributes": {"id": "from-state"}}]}],
    }
    config = """
        variable "key" {
          default   = "from-default"
          sensitive = true
        }
        provider "aws" { secret_key = "from-argument" }
        locals {
          mode = "Enabled"
          pem  = "-----BEGIN PRIVATE KEY-----\\nfrom-pem\\n-----END PRIVATE KEY-----"
        }
    """
    files = {"main.tf": config, "a.tfvars": 'a = "from-file"\nb = "Enabled"', "s.json": json.dumps(state)}
    given = candidate(
        files,
        state="s.json",
        env={"A": "from-env"},
        var_flags=["a=from-flag", "c=p@s$w!"],
    )
    root = project({f"in/{path}": data for path, data in given.files.items()}).root
    with Project(root) as opened:
        [cell] = variant_at(opened, root / "in", Request(), hides="private").cells()
    secret, private = (
        Secrets(replace(cell, hides=hides), as_files=True).texts for hides in ("marked", "private")
    )
    text = b"".join(Private(given, secret, private).left_out(given).files.values()).decode()
    assert "from-" not in text and "@" not in text, text
    assert text.count("Enabled") == 2 and "secret_key" in text


def failed(*details, step="plan"):
    return Result(
        id="a",
        case="a",
        variant="a",
        engine=BuildInfo("terraform", "1.9.8", None, None),
        runtime="sandbox",
        outcome="fail",
        step=step,
        steps=(StepResult(step, step, "fail"),),
        diagnostics=tuple(Diagnostic("error", "Unsupported attribute", detail) for detail in details),
    )


@pytest.mark.parametrize(
    ("result", "same"),
    [
        (failed('random_id.a has no attribute "b64". Did you mean "id"?'), True),
        (failed('module.b.random_id.shop_2 has no attribute "b64".'), True),
        (failed('random_id.shop has no attribute "hex".'), False),
        (failed('random_pet.shop has no attribute "b64".'), False),
        (failed('random_id.shop has no attribute "b64".', step="validate"), False),
        (failed('random_id.shop has no attribute "b64".', "Another fault."), False),
    ],
)
def test_a_failure_may_lose_its_names_but_not_drift(result, same):
    like = failed('random_id.shop has no attribute "b64".')
    assert Failure(like, like.errors[0], None, Vocabulary(frozenset(["shop"]))).fits(0, result) == same
