import pickle
from types import SimpleNamespace

import pytest

from tfmatrix.matrix.constraints import exclusion
from tfmatrix.model.configuration import NOT_YET_GIVEN
from tfmatrix.model.steps import Target
from tfmatrix.model.toolchain import Build, Toolchain
from tfmatrix.model.versions import Version
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.root import root_of
from tfmatrix.workspace.surroundings import named_within, widened

ANYWHERE = 'output "o" { value = file(var.path) }'


@pytest.fixture
def load(tmp_path):
    """Writes files under a root, and loads its folder `a`."""

    def loading(files, folder="a", fetch=lambda *_: None):
        for name, text in files.items():
            (path := tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return Loader(tmp_path / "root", fetch).load(tmp_path / "root" / folder, with_tofu=False)

    return loading


def seen(config):
    return {path for path, entry in config.tree.items() if entry.kind != "folder"}


def test_a_root_is_a_checkout_or_a_project_and_never_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "work/project/a").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    assert root_of(folder) == folder
    (folder.parent / "matrix.yaml").touch()
    assert root_of(folder) == folder.parent
    (tmp_path / "work/.git").touch()
    assert root_of(folder) == tmp_path / "work"
    assert root_of(folder, tmp_path) == tmp_path


@pytest.mark.parametrize(
    ("text", "watched"),
    [
        ('output "o" { value = "../b/x.txt" }', set()),
        ('output "o" { value = filemd5("${path.module}/../b/x.txt") }', {"b", "c.txt"}),
        ('resource "aws_s3_object" "o" { source = "x" }', {"b", "c.txt"}),
    ],
)
def test_a_cell_gets_its_modules_and_the_rest_is_watched_if_it_can_read_at_all(load, text, watched):
    config = load({"a/main.tf": text, "b/x.txt": "", "b/y.json": "", "c.txt": ""})
    assert seen(config) == {"a/main.tf"}
    assert {path for path, why in config.withheld.items() if why == NOT_YET_GIVEN} == watched


def test_ignored_files_are_withheld_except_in_the_own_folder(load):
    ignores = {
        ".gitignore": "*.tfvars\n!ok.tfvars\n\\",
        "b/.gitignore": "/out",
        ".tfmatrixignore": "!b/s.tfvars\nbig/",
    }
    private = [".env", "x.tfvars", "b/out/x", "big/x", ".git/config"]
    shared = ["a/.env", "a/x.tfvars", "ok.tfvars", "b/s.tfvars", "out/x"]
    config = widened(
        load({"a/main.tf": ANYWHERE, **ignores, **dict.fromkeys([*private, *shared], "")}), ["."]
    )
    assert seen(config) == {"a/main.tf", *ignores, *shared}
    assert config.withheld.keys() >= {".env", "x.tfvars", "b/out", "big", ".git"}


def test_a_link_or_a_module_call_opens_no_private_file(load, tmp_path):
    load({".env": "", "a/main.tf": 'module "m" { source = "../" }'})
    (tmp_path / "root/a/innocent").symlink_to("../.env")
    assert ".env" not in seen(load({}))


def test_cases_share_one_copy_of_the_root(load):
    first = load({"a/main.tf": ANYWHERE, "b/main.tf": ANYWHERE, "large": "x" * 100_000})
    second = load({}, "b")
    assert len(pickle.dumps([widened(first, ["."]), widened(second, ["."])])) < 110_000


def test_a_folder_that_was_looked_into_gives_what_is_named_and_the_rest_stays_watched(load):
    files = {"b/x.txt": "", "b/y.txt": "", "many/a": ""}
    config = load({"a/main.tf": 'output "o" { value = file(lower("../b/x.txt")) }', **files})
    wider = widened(config, named_within(config, "b", ""))
    assert seen(wider) == {"a/main.tf", "b/x.txt"}
    assert (wider.withheld["b/y.txt"], wider.withheld["many"]) == (NOT_YET_GIVEN, NOT_YET_GIVEN)


def test_a_remote_module_of_a_test_or_with_a_computed_source_is_copied_in(load, tmp_path):
    (folder := tmp_path / "remote").mkdir()
    (folder / "main.tf").write_text('resource "random_pet" "a" {}')
    pin = SimpleNamespace(sha256="a" * 64, resolved="1.0.0")
    remote = SimpleNamespace(folder=folder, pin=pin, subdir="", from_registry=True)
    files = {
        "a/main.tf": 'locals { v = "1.0.0" }\nmodule "m" {\nsource = "x/y/z"\nversion = local.v\n}',
        "a/t.tftest.hcl": 'run "r" {\nmodule {\nsource = "x/y/z"\nversion = "1.0.0"\n}\n}',
    }
    config = load(files, fetch=lambda _source, version, _remote: remote if version == "1.0.0" else None)
    local = f'"../.tfmatrix-modules/{"a" * 12}"'.encode()
    assert b"source = " + local + b"\n\n" in config.tree["a/t.tftest.hcl"].data
    assert b"source = [" + local + b", local.v][0]\n\n" in config.tree["a/main.tf"].data
    assert config.providers == ("hashicorp/random",)


@pytest.mark.parametrize(
    ("name", "version", "excluded"),
    [("opentofu", "1.12.1", True), ("opentofu", "1.13.0", False), ("terraform", "1.12.1", False)],
)
def test_compatible_with_holds_for_opentofu(load, name, version, excluded):
    config = load({"a/main.tf": 'language {\n  compatible_with {\n    opentofu = ">= 1.13"\n  }\n}\n'})
    assert bool(exclusion(Target(config, Toolchain(Build(name, Version.parse(version)))))) == excluded
