import json

import pytest

LISTING = 'output "files" {\n  value = fileset(".", "*.tf*")\n}\n'
READ = "expect: {actions: {}}"


def case(block, settings=READ, rest=LISTING):
    return {"cases/a/main.tf": f"terraform {{\n{block}\n}}\n{rest}", "cases/a/case.yaml": settings}


@pytest.mark.parametrize(
    ("block", "summary", "line"),
    [
        ('backend "swift" {}', "Unsupported backend type", 2),
        ('backend "s3" {\n bucket = var.bucket\n}', "Variables not allowed", 3),
        ('backend "s3" {\n role_arn = "a"\n}', "Unsupported argument", 3),
        ('cloud {\n organisation = "a"\n}', "Unsupported argument", 3),
    ],
)
def test_the_engine_judges_a_backend_as_written(project, block, summary, line):
    cell = project(case(block)).run().cell
    assert (cell["outcome"], cell["step"]) == ("fail", "init")
    assert [(d["summary"], d["line"]) for d in cell["diagnostics"]] == [(summary, line)]


@pytest.mark.parametrize(
    ("block", "engine"),
    [
        ('backend "s3" {}', "1.15.5"),
        ('backend "s3" {\n bucket = "b"\n key = "k"\n region = "eu-west-1"\n}', "1.15.5"),
        ('backend "remote" {}', "1.5.7"),
        ('backend "local" {\n path = "/var/lib/a.tfstate"\n}', "1.15.5"),
        ('cloud {\n organization = "a"\n workspaces {\n name = "b"\n }\n}', "1.15.5"),
        ('backend "consul" {\n path = "a"\n}', "0.13.7"),
    ],
)
def test_a_backend_that_needs_a_network_or_settings_is_replaced_unseen(project, block, engine):
    cell = project(case(block)).run("--terraform", engine).cell
    assert (cell["outcome"], cell["outputs"]) == ("pass", {"files": ["main.tf"]})


@pytest.mark.parametrize("before", ["prior: {terraform: 1.15.5}", "steps: [apply, plan]"])
def test_a_replaced_backend_keeps_what_was_applied(project, before):
    settings = f"{before}\nexpect: {{actions: {{terraform_data.a: no-op}}}}"
    assert (
        project(case('backend "remote" {}', settings, 'resource "terraform_data" "a" {}')).run().status == 0
    )


def test_a_backend_in_json_is_replaced_and_its_flags_are_dropped(project):
    files = {
        "cases/a/main.tf.json": json.dumps({"terraform": [{"backend": {"consul": {}}}]}),
        "cases/a/case.yaml": "steps: [init -backend-config path=a, plan]",
    }
    assert project(files).run().status == 0


def test_a_local_backend_keeps_its_state_and_a_given_state_wins(project):
    def state(*names):
        kept = [
            {
                "mode": "managed",
                "type": "terraform_data",
                "name": name,
                "instances": [{"attributes": {"id": "1"}}],
            }
            | {"provider": 'provider["terraform.io/builtin/terraform"]'}
            for name in names
        ]
        return json.dumps({"version": 4, "terraform_version": "1.5.7", "lineage": "a", "resources": kept})

    block = 'backend "local" {\n path = "../../states/prod.json"\n}'
    folder = project({**case(block), "states/prod.json": state("own"), "cases/a/given.json": state("given")})
    assert folder.run().cell["actions"] == {"terraform_data.own": "delete"}
    folder.write(case(block, f"state: given.json\n{READ}"))
    assert folder.run().cell["actions"] == {"terraform_data.given": "delete"}
