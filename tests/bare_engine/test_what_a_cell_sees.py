import subprocess

import pytest

from tests.conftest import SHARED_STORE, need
from tfmatrix import Harness

READ = 'output "o" {{\n  value = {}\n}}\n'.format


def cases(**configurations):
    """Each is a case of one file, whose output is read."""
    files = {f"cases/{name}/main.tf": text for name, text in configurations.items()}
    return files | {f"cases/{name}/case.yaml": "expect: {actions: {}}" for name in configurations}


def by_case(ran):
    return {cell["case"]: cell for cell in ran.cells}


def test_a_glob_through_the_parent_finds_the_broken_file(project):
    each = 'for_each = fileset(path.module, "../../policies/*.json")\ninput = jsondecode(file(each.value))'
    folder = project(
        {"policies/a.json": "{broken", **cases(a=f'resource "terraform_data" "p" {{\n{each}\n}}')}
    )
    cell = folder.run().cell
    assert (cell["outcome"], cell["verdict"]) == ("fail", "regressed")
    assert "jsondecode" in cell["diagnostics"][0]["detail"]


def test_every_spelling_of_a_path_finds_its_file(project):
    spelt = cases(
        dotslash=READ('file("./../../shared/v.txt")'),
        format=READ('file(format("%s/../../shared/v.txt", path.module))'),
        tfvars='variable "p" {}\n' + READ("file(var.p)"),
        template=READ('templatefile("t.tftpl", {})'),
        passed=READ('templatefile("t.tftpl", {path = {module = "../../shared"}})'),
        child='module "m" {\n  source = "./m"\n}\n' + READ("module.m.o"),
        wild=READ('length(fileset("../../{shared,b}", "*")) == 1 ? "x" : ""'),
        nodemodules=READ('file("node_modules/v.txt")'),
    )
    more = {
        "shared/v.txt": "x",
        "cases/tfvars/terraform.tfvars": 'p = "../../shared/v.txt"',
        "cases/template/t.tftpl": '${file("../../shared/v.txt")}',
        "cases/passed/t.tftpl": '${file("${path.module}/v.txt")}',
        "cases/child/m/main.tf": READ('file("${path.root}/../../shared/v.txt")'),
        "cases/nodemodules/node_modules/v.txt": "x",
    }
    folder = project(spelt | more)
    (folder.root / "cases/dotslash/dangling").symlink_to("/nowhere/at/all")
    (folder.root / "cases/format/unused").symlink_to(folder.root.parent)
    ran = folder.run()
    assert (ran.status, [cell["outputs"] for cell in ran.cells]) == (0, [{"o": "x"}] * 8)


def test_a_step_that_looks_for_what_was_withheld_is_an_error(project, tmp_path, isolating_runtime):
    looking = cases(
        env=READ('try(file("../../.env"), "")'),
        computed=READ('fileexists(format("../../%s/a.txt", "build"))'),
        glob=READ('fileset("../..", "b*/*")'),
        outside=READ('fileexists("../../../out.txt")'),
        listing=READ('fileset("../../..", lower("*.TXT"))'),
        unused=READ('file(lower("MAIN.TF")) != ""'),
    )
    (tmp_path / "out.txt").write_text("x")
    ran = project({".env": "TOKEN=hunter2", ".gitignore": "/build/", "build/a.txt": "x", **looking}).run()
    cells = by_case(ran)
    assert cells.pop("unused")["outputs"] == {"o": True}
    assert (ran.status, {cell["outcome"] for cell in cells.values()}) == (3, {"error"})
    assert cells["env"]["reason"].startswith("../../.env is ignored")
    assert cells["outside"]["reason"].startswith("../../../out.txt lies outside the root")
    assert "hunter2" not in ran.text


def test_a_withheld_path_is_watched_in_a_folder_that_the_cell_does_not_get(project):
    looking = cases(
        file=READ('fileexists("../../build/out/a.zip")'),
        module='module "m" {\n  source = "../../modules/vendor/m"\n}\n',
    )
    files = {".gitignore": "*.zip\nvendor/", "build/out/a.zip": "", "modules/vendor/m/main.tf": ""}
    cells = by_case(project(files | looking).run())
    assert [cell["outcome"] for cell in cells.values()] == ["error", "error"]
    assert cells["file"]["reason"].startswith("../../build/out/a.zip is ignored")
    assert cells["module"]["reason"].startswith("../../modules/vendor is ignored")


def test_a_path_with_a_combining_accent_finds_the_composed_name(project):
    spelt = cases(
        file=READ('fileexists("../../e\u0301.txt")'),
        module='module "m" {\n  source = "../../e\u0301"\n}\n' + READ("module.m.o"),
    )
    ran = project({"\xe9.txt": "", "\xe9/main.tf": READ("true"), **spelt}).run()
    assert [cell["outputs"] for cell in ran.cells] == [{"o": True}] * 2


def test_a_call_is_found_behind_escapes_and_comments(project):
    def output(call):
        return f'{{"output": {{"o": {{"value": "${{{call}(\\"..\\/../a.txt\\")}}"}}}}}}'

    calls = {"letter": r"\u0066ileexists", "before": r"\nfileexists", "after": r"fileexists\t"}
    files = cases(**dict.fromkeys(calls, ""), template=READ('templatefile("t", {})'))
    files |= {f"cases/{name}/o.tf.json": output(call) for name, call in calls.items()}
    files["cases/template/t"] = '${fileexists /* optional */ ("../../a.txt")}'
    ran = project({"a.txt": "", **files}).run()
    assert [cell["outputs"] for cell in ran.cells] == [{"o": True}] * 4


@pytest.mark.parametrize("runtime", ["sandbox", "host"])
def test_a_silent_look_is_noticed_on_a_disk_without_access_times(project, runtime):
    mount = 'mount -t tmpfs -o noatime none "$0" && exec "$@"'
    wrapper = ["unshare", "-rmn", "sh", "-c", mount, str(SHARED_STORE / "tmp")]
    looking = cases(
        env=READ('try(file("../../.env"), "")'),
        glob=READ('fileset("../..", "b*/*")'),
        unused=READ('file(lower("MAIN.TF")) != ""'),
    )
    folder = project({".env": "", ".gitignore": "/build/", "build/a.txt": "x", **looking})
    assert folder.cli("fetch").status == 0
    can_mount = subprocess.run(["sh", "-c", '"$@"', "sh", *wrapper, "true"]).returncode == 0
    need(can_mount, "a mount namespace")
    ran = folder.process("tfmatrix", "run", "--json", "--runtime", runtime, wrapper=wrapper)
    outcomes = {name: cell["outcome"] for name, cell in by_case(ran).items()}
    assert outcomes == {"env": "error", "glob": "error", "unused": "pass"}
    assert by_case(ran)["glob"]["reason"].startswith("../../build is ignored")


@pytest.mark.parametrize("key", ["files: {a: ../../.env}", "var_files: ../../.env", "root: ../../.."])
def test_a_case_cannot_name_its_way_to_private_files(project, key):
    ran = project({".env": "", **cases(a=""), "cases/a/case.yaml": key}).run()
    assert ran.status == 2 and "case.yaml:1: '../../" in ran.err


def test_a_case_may_name_a_root_within_the_repository(project, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "out.txt").write_text("x")
    case = "root: ../../..\nexpect: {outputs: {o: x}}"
    assert project({**cases(a=READ('file("../../../out.txt")')), "cases/a/case.yaml": case}).run().status == 0


def test_changed_runs_only_the_cells_that_an_edit_can_touch(project):
    three = cases(plain="", literal=READ('file("../../a.txt")'), computed=READ('file(lower("../../A.TXT"))'))
    folder = project({"a.txt": "1", "b.txt": "1", **three})
    folder.run()
    assert folder.run("--changed").cells == []
    assert set(by_case(folder.write({"b.txt": "2"}).run("--changed"))) == set()
    assert set(by_case(folder.write({"a.txt": "2"}).run("--changed"))) == {"computed", "literal"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home that is kept in git, with a key and a reproduction in it."""
    home = tmp_path / "home"
    for name in (".git/HEAD", ".ssh/id_rsa", "notes.txt", "repro/.env"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("FAKEKEY")
    monkeypatch.setenv("TFMATRIX_CACHE", str(SHARED_STORE))
    monkeypatch.setenv("HOME", str(home))
    return home


def test_new_takes_nothing_from_the_parent_folder(project, home):
    (home / "repro/main.tf").write_text('# modules live in "../"\n' + READ(1))
    folder = project()
    assert folder.cli("new", "bug", "--from", home / "repro").status == 0
    assert sorted(path.name for path in (folder.root / "cases/bug").rglob("*")) == ["case.yaml", "main.tf"]


def test_new_takes_a_parents_file_only_from_a_named_root(project, home):
    (home / "repro/main.tf").write_text(READ('try(file("../notes.txt"), "")'))
    folder = project()
    refused = folder.cli("new", "bug", "--from", home / "repro")
    assert refused.status == 3 and "--root" in refused.text and not (folder.root / "cases/bug").exists()
    assert folder.cli("new", "bug", "--from", home / "repro", "--root", home).status == 0
    assert sorted(path.name for path in (folder.root / "cases/bug").iterdir()) == [
        "case.yaml",
        "notes.txt",
        "repro",
    ]


def test_bisect_shows_nothing_from_the_parent_folder(project, home):
    (home / "repro/main.tf").write_text(READ('"${file("../.ssh/id_rsa")}${yamldecode("25_000")}"'))
    ran = project().cli("bisect", home / "repro", "--terraform", ">= 1.9.8, < 1.10.1")
    assert ran.status == 3 and "FAKEKEY" not in ran.text


def test_a_program_that_lists_the_whole_cell_is_not_taken_for_a_look_outside(project):
    listing = 'resource "terraform_data" "a" {\n provisioner "local-exec" {\n command = "du -s /cell"\n }\n}'
    assert project({**cases(a=listing), "cases/a/case.yaml": "steps: apply"}).run().status == 0


def test_changed_follows_the_files_that_a_cell_needed(project):
    folder = project({"data/a.txt": "x", "other/b.txt": "", **cases(a=READ('file("../../data/a.txt")'))})
    assert folder.run().cell["needed"] == ["data/a.txt"]
    assert folder.write({"other/b.txt": "y"}).run("--changed").cells == []
    assert folder.write({"data/a.txt": "y"}).run("--changed").cell["outputs"] == {"o": "y"}


def test_an_engine_keeps_its_state_when_a_later_command_needs_a_file(project):
    main = """
        variable "path" { default = "main.tf" }
        resource "terraform_data" "a" {}
        output "o" { value = length(file(var.path)) }
    """
    project({"data/a.txt": "four", "m/main.tf": main})
    with Harness().engine("m") as engine:
        engine.apply()
        plan = engine.plan(vars={"path": "../data/a.txt"})
    assert (plan.outputs, plan.actions) == ({"o": 4}, {"terraform_data.a": "no-op"})


@pytest.mark.parametrize(
    ("setting", "summary"),
    [("bogus=x", "Invalid backend configuration argument"), ("absent.hcl", "Failed to read file")],
)
def test_a_faulty_backend_setting_fails_init(project, setting, summary):
    files = {"cases/a/main.tf": 'terraform {\n  backend "http" {}\n}\n'}
    cell = project(files | {"cases/a/case.yaml": f"steps: [init -backend-config={setting}]"}).run().cell
    assert (cell["outcome"], cell["diagnostics"][0]["summary"]) == ("fail", summary)
