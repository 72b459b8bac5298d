import shlex
import subprocess
import sys

import pytest

from tests.samples import EXPECTS_FAILURE, FAILS, PASSES, case, shell_case


@pytest.mark.parametrize(
    ("main", "spec", "verdict", "status"),
    [
        (PASSES, "", "expected", 0),
        (FAILS, EXPECTS_FAILURE, "expected", 0),
        (FAILS, "", "regressed", 1),
        (PASSES, EXPECTS_FAILURE, "fixed", 1),
        ('output "a" {\n value = nosuch(1)\n}', EXPECTS_FAILURE, "changed", 1),
        ('variable "needed" {}', "", None, 3),
    ],
)
def test_verdict_and_exit_status(project, main, spec, verdict, status):
    ran = project(case("a", main, spec)).run()
    assert (ran.cell["verdict"], ran.status) == (verdict, status)


def test_the_json_document(project):
    document = project(case("a", FAILS, EXPECTS_FAILURE)).run().json
    [cell] = document["cells"]
    assert (document["format"], cell["id"], cell["step"]) == (1, "a/main/terraform-1.15.5", "validate")
    assert (cell["engine"]["source"], len(cell["engine"]["sha256"])) == ("conda-forge", 64)
    assert (cell["outputs"], cell["actions"], cell["diagnostics"][0]["line"]) == (None, None, 2)


@pytest.mark.parametrize("flags", [[], ["--terraform", "1.5", "--terraform", "1.15"]])
def test_a_surprise_is_explained_with_a_command_that_repeats_it(project, flags):
    folder = project(case("it's a", FAILS) | case("b", PASSES))
    out = folder.cli("run", *flags).out
    assert all(words in out for words in ("REGRESSED", "expected  pass", "fail at validate", "main.tf:2"))
    [command] = [line.split(None, 1)[1] for line in out.splitlines() if line.startswith("  repeat")]
    assert folder.cli(*shlex.split(command)[1:], "--json").cell["verdict"] == "regressed"
    shown = folder.cli("show", "it's a/main/terraform-1.15").out
    assert "$ terraform validate" in shown
    assert "undeclared input variable" in shown


@pytest.mark.parametrize(
    ("selector", "flags", "status"),
    [
        ("1.99.0", [], 3),
        ("1.99", [], 3),
        ("{version: 1.99.0, optional: true}", [], 0),
        ("{version: 1.99.0, optional: true}", ["--strict"], 3),
        ("{version: 1.99.0, path: absent}", [], 3),
    ],
)
def test_a_version_that_no_source_has(project, selector, flags, status):
    ran = project(case("a", PASSES), f"engines: {{terraform: [1.15.5, {selector}]}}").run(*flags)
    assert ([cell["outcome"] for cell in ran.cells], ran.status) == (["pass", "unavailable"], status)


def test_a_run_in_which_nothing_ran_is_not_green(project):
    matrix = "engines: {terraform: {version: 1.99.0, optional: true}}"
    assert project(case("a", PASSES), matrix).run().status == 3


def test_inputs_reach_every_era(project):
    main = "".join(f'variable "{name}" {{}}\n' for name in "abc")
    main += 'output "all" {\n value = "${file("${var.a}${var.b}${var.c}${file(pathexpand("~/.key"))}")}"\n}'
    spec = "vars: {a: 1}\nvar_files: [in/b.tfvars]\nenv: {TF_VAR_c: 3}\nfiles: {~/.key: in/key}"
    files = {"cases/a/in/b.tfvars": 'a = "weaker"\nb = "2"', "cases/a/in/key": "4", "cases/a/1234": ""}
    ran = project(case("a", main, spec) | files, "engines: {terraform: [0.11.14, 0.12.31, 1.15.5]}").run()
    assert [cell["outcome"] for cell in ran.cells] == ["pass"] * 3


def test_prior_state_is_planned_against(project):
    files = case("a", 'resource "terraform_data" "a" {\n input = 2\n}', "prior: {terraform: 1.5.7, dir: old}")
    files["cases/a/old/main.tf"] = 'resource "terraform_data" "a" {\n input = 1\n}'
    files["cases/a/case.yaml"] += "\nexpect: {actions: {terraform_data.a: update}}"
    assert project(files).run().cell["verdict"] == "expected"


@pytest.mark.parametrize("key", ["prior", "inputs_from"])
def test_a_failed_apply_is_an_error_even_if_the_rule_names_it(project, key):
    files = case("a", PASSES, f"{key}: {{dir: first}}\n{EXPECTS_FAILURE}") | {"cases/a/first/main.tf": FAILS}
    cell = project(files).run().cell
    assert (cell["outcome"], cell["verdict"], key in cell["reason"]) == ("error", None, True)


def test_the_host_runtime_never_applies_with_a_clouds_provider(project):
    files = case("a", 'data "http" "a" {}', "providers: {http: 3.5.0}\nprior: {dir: .}")
    assert project(files).run("--runtime", "host").cell["outcome"] == "blocked"


def test_changed_reruns_only_what_changed_or_surprised(project):
    folder = project(case("a", PASSES) | case("b", PASSES) | case("c", PASSES))

    def rerun():
        return [cell["case"] for cell in folder.run("--changed").cells]

    assert (rerun(), rerun()) == (["a", "b", "c"], [])
    ran = folder.cli("run", "--changed")
    assert (ran.status, ran.out) == (0, "Left out 3 unchanged cells.\n")
    folder.write({"cases/a/main.tf": FAILS, "cases/b/case.yaml": "timeout: 99"})
    assert (rerun(), rerun()) == (["a", "b"], ["a"])


def test_changed_leaves_out_an_optional_build_unless_it_is_strict(project):
    folder = project(case("a", PASSES), "engines: {terraform: [1.15.5, {version: 1.99.0, optional: true}]}")
    folder.run()
    assert folder.run("--changed").cells == []
    strict = folder.run("--changed", "--strict")
    assert (strict.cell["outcome"], strict.status) == ("unavailable", 3)


def test_keep_copies_the_cells_files_but_no_link_out_of_them(project, isolating_runtime):
    folder = project(shell_case("a", "echo made >made; ln -s /etc/hostname out"))
    cell = folder.run("--keep").cell
    kept = folder.root / ".tfmatrix/kept" / cell["id"] / "cases/a"
    assert (kept / "made").read_text() == "made\n"
    assert not (kept / "out").is_symlink()


def test_a_report_that_would_replace_a_users_file_is_refused_before_the_run(project):
    folder = project(case("a", PASSES) | {"docs/index.html": "MINE"})
    assert folder.cli("run", "--report", "docs").status == 2
    assert folder.cli("history", "--json").json["runs"] == []
    folder.run()
    assert folder.cli("report", "--out", "docs").status == 2
    assert [file.read_text() for file in (folder.root / "docs").iterdir()] == ["MINE"]


def test_a_silent_bug_is_marked_then_seen_fixed_and_seen_again_where_a_plain_pass_was_expected(project):
    def gives(value):
        return f'output "a" {{\n value = "{value}"\n}}'

    spec = "expect: {when: {terraform: 1.5.7}, bug: true, outputs: {a: wrong}}"
    folder = project(case("a", gives("wrong"), spec), "engines: {terraform: [1.5.7, 1.15.5]}")
    assert [(c["verdict"], c["bug"]) for c in folder.run().cells] == [("expected", True), ("regressed", True)]
    folder.write({"cases/a/main.tf": gives("right")})
    assert [(c["verdict"], c["bug"]) for c in folder.run().cells] == [("fixed", False), ("expected", False)]


def test_an_engines_words_never_control_the_terminal(project):
    main = 'output "a" {\n value = file("\\u001b]0;title\\u0007[bold]x")\n}'
    out = project(case("a", main)).cli("run").out
    assert "[bold]x" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("module", ["tfmatrix.cli", "tfmatrix.pytest_plugin"])
def test_help_and_an_idle_plugin_load_nothing_heavy(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pydantic", "yaml", "docker", "grpc", "httpx", "rattler", "rich", "jinja2"}.isdisjoint(
        loaded.split()
    )
