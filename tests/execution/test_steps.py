"""Cases with steps of their own, on real engines."""

import resource

import pytest

from tests.samples import PASSES, case

DATA = (
    'resource "terraform_data" "a" {\n input = "one"\n}\noutput "said" {\n value = terraform_data.a.output\n}'
)
NULL = 'resource "null_resource" "a" {}\noutput "n" {\n value = "1"\n}\n'
ERAS = "engines: {terraform: [0.12.31, 0.13.7, 1.5.7, 1.15.5], opentofu: 1.11.5}"
TESTS = """
    mock_provider "random" {
      mock_resource "random_pet" {
        defaults = { id = "mocked" }
      }
    }
    run "helper" {
      module { source = "./tests/helper" }
    }
    run "wrong" {
      assert {
        condition     = random_pet.a.id == "real"
        error_message = "No space left on device."
      }
    }
"""


def names(cell):
    return [step["name"] for step in cell["steps"]]


def expected(ran):
    assert [
        (c["id"], c["reason"], c["mismatches"], c["diagnostics"])
        for c in ran.cells
        if c["verdict"] != "expected"
    ] == []
    return ran.cells


def test_state_carries_over_on_every_era(project, isolating_runtime):
    spec = """
        steps: [apply, plan -detailed-exitcode, taint null_resource.a, apply, state list, destroy]
        expect:
          when: {terraform: ">= 0.12", opentofu: any}
          actions: {null_resource.a: delete}
          at:
            apply: {actions: {null_resource.a: create}, outputs: {n: "1"}}
            plan: {actions: {}}
            apply-2: {actions: {null_resource.a: replace}}
            state: {stdout: null_resource.a}
    """
    matrix = ERAS.replace("0.12.31", "0.11.14, 0.12.31")
    for cell in expected(project(case("a", NULL, spec), matrix).run()):
        assert names(cell) == ["init", "apply", "plan", "taint", "apply-2", "state", "destroy"]


def test_a_plan_that_is_not_empty_fails_under_detailed_exitcode(project):
    spec = """
        steps: [plan -detailed-exitcode, apply]
        expect: {outcome: fail, step: plan, error: not empty, actions: {null_resource.a: create}}
    """
    assert {tuple(names(cell)) for cell in expected(project(case("a", NULL, spec), ERAS).run())} == {
        ("init", "plan")
    }


def test_a_saved_plan_is_applied_with_the_variables_it_was_made_with(project):
    spec = """
        vars: {a: first}
        steps: [{run: plan -out=saved, vars: {a: second}}, apply saved]
        expect: {outputs: {a: second}, files: {saved: "", absent: null}}
    """
    expected(
        project(case("a", 'variable "a" {}\noutput "a" {\n value = var.a\n}\n' + NULL, spec), ERAS).run()
    )


def test_another_folder_gets_the_state_the_workspace_and_what_steps_made(project, isolating_runtime):
    files = {
        "cases/a/before/main.tf": DATA + '\nmodule "m" {\n source = "./m"\n}',
        "cases/a/before/m/main.tf": "",
        "cases/a/after/main.tf": DATA.replace("one", "two")
        + '\noutput "w" {\n value = terraform.workspace\n}',
        "cases/a/case.yaml": """
            steps:
              - {run: workspace new blue, dir: before}
              - {run: plan -out=made, dir: before}
              - {run: apply, dir: before}
              - {run: plan, dir: after}
            expect:
              actions: {terraform_data.a: update}
              outputs: {w: blue}
              files: {made: "", m: null}
        """,
    }
    [cell] = expected(project(files).run())
    assert names(cell) == ["init", "workspace", "plan", "apply", "init-2", "plan-2"]


@pytest.mark.parametrize("mode", [[], ["--direct"]])
def test_a_step_may_bring_its_own_engine_and_provider(project, isolating_runtime, mode):
    spec = """
        providers: {random: [3.4.1, 3.4.3]}
        steps: [{run: apply, terraform: 1.5.7, providers: {random: 3.1.0}}, plan]
        expect:
          - {when: {random: 3.4.1}, actions: {random_string.a: replace}}
          - actions: {}
    """
    main = 'resource "random_string" "a" {\n length = 12\n min_upper = 2\n}'
    expected(project(case("a", main, spec)).run(*mode))


def test_variables_environment_and_input_hold_for_their_step_only(project):
    files = case(
        "a",
        'variable "a" {}\nvariable "b" {\n default = "none"\n}',
        """
        vars: {a: shared}
        steps:
          - {run: console, name: own, stdin: &ask '"${var.a} ${var.b}"',
             var_files: a.tfvars, env: {TF_VAR_b: env}}
          - {run: console, stdin: *ask}
        expect: {stdout: shared none, at: {own: {stdout: filed env}}}
        """,
    )
    expected(project(files | {"cases/a/a.tfvars": 'a = "filed"'}, ERAS).run())


def test_each_run_of_a_test_has_a_result_and_an_engine_without_tests_is_skipped(project, isolating_runtime):
    spec = """
        providers: {random: 3.6.1}
        steps: test
        expect: {outcome: fail, step: test, error: No space left, tests: {helper: pass, wrong: fail}}
    """
    files = case("a", 'resource "random_pet" "a" {}', spec)
    files |= {"cases/a/tests/a.tftest.hcl": TESTS, "cases/a/tests/helper/main.tf": NULL}
    old, *cells = project(files, "engines: {terraform: [1.5.7, 1.7.5, 1.15.5], opentofu: 1.11.5}").run().cells
    assert (old["outcome"], old["reason"]) == ("skipped", "terraform-1.5.7 has no `test` command")
    assert [(cell["verdict"], cell["reason"]) for cell in cells] == [("expected", None)] * 3


def test_a_test_step_with_no_test_is_not_green(project):
    ran = project(case("a", PASSES, "steps: test")).run()
    assert (ran.cell["outcome"], ran.status) == ("skipped", 3)


def test_the_lock_file_is_the_real_one(project):
    required = 'terraform {\n required_providers {\n  random = { version = ">= %s" }\n }\n}'
    files = {
        "cases/a/before/main.tf": required % "3.0.0",
        "cases/a/main.tf": required % "3.5.0",
        "cases/a/case.yaml": """
            providers: {random: 3.6.1}
            steps: [{run: init, dir: before}, init -upgrade]
            expect: {files: {.terraform.lock.hcl: 'constraints = ">= 3.0.0"'}}
        """,
    }
    assert names(expected(project(files).run())[0]) == ["init", "init-2"]


def test_fmt_changes_files_and_says_no_by_its_status(project):
    spec = """
        variants:
          checks: {dir: ., steps: fmt -check, expect: {outcome: fail, error: not formatted, stdout: main.tf}}
          writes: {dir: ., steps: fmt, expect: {files: {main.tf: "/^  a = 1$/"}}}
    """
    expected(project(case("a", "locals {\na=1\n}\n", spec), ERAS).run())


def test_import_and_a_rendered_plan(project):
    spec = """
        providers: {random: 3.6.1}
        steps: [import random_id.a p-9hUg, plan]
        expect: {stdout: must be replaced, actions: {random_id.a: replace}}
    """
    expected(project(case("a", 'resource "random_id" "a" {\n byte_length = 8\n}', spec), ERAS).run())


def test_an_action_streams_through_the_proxy(project):
    main = """
        action "local_command" "a" {
          config {
            command   = "sh"
            arguments = ["-c", "echo ran >made"]
          }
        }
    """
    spec = "providers: {local: 2.9.0}\ntimeout: 30\n"
    spec += "steps: apply -invoke=action.local_command.a\nexpect: {files: {made: ran}}"
    expected(project(case("a", main, spec)).run())


@pytest.mark.parametrize("spec", ["env: {TF_WORKSPACE: blue}\nprior: {dir: .}", "prior: {terraform: 1.5.7}"])
def test_a_prior_state_is_found_wherever_it_lies(project, spec):
    [cell] = expected(project(case("a", DATA, f"{spec}\nexpect: {{actions: {{}}}}")).run())
    assert (names(cell), cell["prior"][:18]) == (["init", "validate", "plan"], "a state applied by")


def test_a_crash_while_the_plan_is_read_is_a_crash(project):
    engine = (
        '#!/bin/sh\n[ "$1" != show ] || { printf "panic: lost\\n\\ngoroutine 1 [running]:\\n" >&2; exit 2; }'
    )
    files = case("a", PASSES, "expect: {outcome: crash, step: show, error: lost}") | {"engine": engine}
    expected(project(files, "engines: {terraform: {version: 1.15.5, path: engine}}").run())


def test_the_host_runtime_applies_nothing_with_a_clouds_provider(project):
    files = case("a", 'resource "http_thing" "a" {}', "steps: apply\nproviders: {http: 3.6.0}")
    cell = project(files).run("--runtime", "host").cell
    assert (cell["outcome"], cell["commands"]) == ("blocked", [])


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("steps:\n  - plan\n  - aply", "case.yaml:3: 'aply' is not a command"),
        ("steps:\n  - plan 'open", "case.yaml:2: No closing quotation"),
        ("steps:\n  - {run: plan, dri: a}", "case.yaml:2: unknown key 'dri'"),
        ("steps:\n  - plan\n  - {run: apply, name: plan}", "case.yaml:3: two steps are called 'plan'"),
        ("steps: {run: plan, terraform: 1.5.7}", "the cell's would never run"),
        ("steps: apply\nexpect: {outcome: crash, step: plan}", "case.yaml:2: there is no step 'plan'"),
        ("steps: fmt\nexpect: {outputs: {}}", "only a plan or an apply"),
        ("expect: {outcome: crash, step: plan, outputs: {}}", "only a plan or an apply"),
        ("steps: [test, plan]\nexpect: {tests: {a: pass}}", "Put them under `at"),
        ("expect: {outcome: crash, step: init, at: {plan: {actions: {}}}}", "never runs"),
    ],
)
def test_a_mistake_in_the_steps_is_an_error_in_the_case(project, spec, said):
    ran = project(case("a", PASSES, spec)).cli("run")
    assert ran.status == 2
    assert said in ran.err


@pytest.mark.parametrize("words", ["Policy file too large.", "The plugin.X request was cancelled by policy."])
def test_a_configurations_own_words_decide_nothing(project, words):
    main = 'variable "n" {\n default = 5\n validation {\n'
    main += f'  condition = var.n < 3\n  error_message = "{words}"\n }}\n}}'
    matrix = "engines: {terraform: [0.13.7, 1.15.5]}"
    expected(project(case("a", main, f"expect: {{outcome: fail, error: '{words}'}}"), matrix).run())


def test_too_few_file_descriptors_stop_the_run_before_any_cell(project):
    folder = project(case("a", NULL))
    limited = folder.process(
        "tfmatrix", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
    assert limited.status == 3
    assert "ulimit -n" in limited.err


def test_keeping_a_large_copy_changes_no_result(project):
    folder = project(case("a", PASSES) | {"cases/a/large": bytes(70 << 20)})
    assert folder.run("--keep").status == 0
    [kept] = folder.root.glob(".tfmatrix/kept/**/large")
    assert kept.stat().st_size == 70 << 20
