"""Stubs in a case: by address, for remote state, for all the rest, and those that nothing uses."""

import pytest

REMOTE = """
    data "terraform_remote_state" "net" {
      backend = "s3"
      config  = { bucket = "b", key = "k", region = "eu-west-1" }
    }
    output "vpc" { value = data.terraform_remote_state.net.outputs.vpc }
"""
PAGES = """
    data "http" "one" { url = "https://example.test/one" }
    data "http" "each" {
      for_each = toset(["a", "b"])
      url      = "https://example.test/${each.key}"
    }
    locals { pages = [data.http.one, data.http.each["a"], data.http.each["b"]] }
    output "all" { value = local.pages[*].response_body }
"""
HTTP = "providers: {http: 3.5.0}\n"


@pytest.mark.parametrize("engine", ["terraform: 0.12.31", "terraform: 1.15.5", "opentofu: 1.11.5"])
def test_remote_state_takes_a_stub_by_type_or_address(project, engine):
    case = f"""
        engines: {{{engine}}}
        stubs:
          terraform_remote_state: {{outputs: {{vpc: [1, root]}}}}
          module.m.data.terraform_remote_state.net: {{outputs: {{vpc: child}}}}
          data.terraform_remote_state.typo: {{outputs: {{}}}}
        expect: {{outputs: {{vpc: [1, root], inner: child}}}}
    """
    call = 'module "m" { source = "./m" }\noutput "inner" { value = module.m.vpc }\n'
    ran = project({"c/case.yaml": case, "c/main.tf": REMOTE + call, "c/m/main.tf": REMOTE}).run()
    assert (ran.cell["verdict"], ran.cell["unused_stubs"]) == (
        "expected",
        ["data.terraform_remote_state.typo"],
    )


def test_an_address_wins_over_the_type(project):
    stubs = """stubs:
      http: {response_body: type}
      data.http.one: {response_body: one}
      data.http.each["b"]: {response_body: b}
expect: {outputs: {all: [one, type, b]}}
"""
    ran = project({"c/case.yaml": (HTTP + stubs).encode(), "c/main.tf": PAGES}).run()
    assert (ran.cell["verdict"], ran.cell["unused_stubs"], ran.cell["made_up"]) == ("expected", [], [])


def test_an_address_never_answers_another_call_of_its_module(project):
    calls = 'module "a" { source = "./m" }\nmodule "b" { source = "./m" }\n'
    case = "stubs: {module.a.data.terraform_remote_state.net: {outputs: {vpc: a}}}"
    ran = project({"c/case.yaml": case, "c/main.tf": calls, "c/m/main.tf": REMOTE}).run()
    assert (ran.status, "would answer every call of m" in ran.cell["reason"]) == (3, True)


def test_a_case_gets_made_up_data_only_if_it_asks_and_only_for_a_refused_call(project):
    folder = project({"c/case.yaml": HTTP, "c/main.tf": PAGES})
    assert folder.run().cell["outcome"] == "blocked"
    cell = folder.write({"c/case.yaml": HTTP + 'stubs: {"*": {}}'}).run().cell
    assert (cell["outcome"], cell["made_up"]) == ("pass", ["http"])
    cell = folder.write({"c/wrong.tf": 'data "http" "wrong" { url = "nonsense://" }'}).run().cell
    assert (cell["outcome"], [d["file"] for d in cell["diagnostics"] if d["severity"] == "error"]) == (
        "fail",
        ["wrong.tf"],
    )
