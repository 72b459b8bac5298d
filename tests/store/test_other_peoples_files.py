"""TFMATRIX_CACHE may name a folder that holds other things. No command removes or changes them."""

import os
import shutil
from contextlib import closing

import pytest

from tests.samples import case
from tfmatrix.errors import MachineError
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store
from tfmatrix.store.modules import Modules
from tfmatrix.store.sources.hashicorp import VENDOR
from tfmatrix.store.tools import tool_folder

FOLDERS = (
    "tmp builds modules module-roots schemas protocols listings conda conda/shards-v1 tools keys locks turns"
)
NAMES = [
    "notes.txt",
    "thesis/f.txt",
    "ab12cd34/f.txt",
    "deadbeef.json",
    "bubblewrap/README",
    "moto-my-fork/README",
    f"{'a' * 64}/f.txt",
    f"{'b' * 64}/build.json",
    f"{'c' * 64}/terraform",
    "d" * 64,
]
FIXED = ["tmp.lock", "locks/matrix-lock", "locks/trim", "turns/queue", f"keys/{VENDOR.fingerprint}.asc"]


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    return {path: os.readlink(path) if path.is_symlink() else path.read_bytes() for path in paths}


@pytest.fixture(params=["folders", "links"])
def crowded(request, tmp_path):
    """A store whose every folder holds the user's things, and a check that all of them are still there."""
    mine = tmp_path / "mine"
    root, elsewhere = mine / "store", mine / "elsewhere"
    root.mkdir(parents=True)
    with closing(Store(elsewhere)) as other:  # what a link leads to may be another store's
        linked = tool_folder(other, "linked", lambda folder: (folder / "f.txt").write_text("mine"))
    for folder in FOLDERS.split():
        if request.param == "links" and "/" not in folder:
            (elsewhere / f"my-{folder}").mkdir()
            (root / folder).symlink_to(elsewhere / f"my-{folder}")
        for path in (root / folder / name for name in NAMES):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text('["mine"]')
        (root / folder / ("e" * 64)).symlink_to(linked)
        (root / folder / "dangling").symlink_to("nowhere")
        (root / folder / ("f" * 64)).mkdir()
    for name in FIXED:
        (root / name).write_text("mine")
    before = contents(mine)
    yield root
    assert {path: found for path, found in contents(mine).items() if path in before} == before
    assert all((root / folder / ("f" * 64)).is_dir() for folder in FOLDERS.split())


def test_no_command_touches_them(project, crowded, vendors, monkeypatch):
    monkeypatch.setenv("TFMATRIX_CACHE", str(crowded))
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", "1kB")
    monkeypatch.setenv("TFMATRIX_SOURCES", "official")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{crowded}/absent.sock")
    vendors.add_release("terraform", "1.15.5", b"#!/bin/sh\nexit 9")
    vendors.add_module("acme/net/aws", "1.0.0", {"main.tf": ""})
    folder = project(case("a", 'module "a" {\n  source = "acme/net/aws"\n}\n'))
    for command in ("doctor", "lock --upgrade", "run", "fetch", "cache --verify", "cache --prune", "fetch"):
        assert "Traceback" not in folder.cli(*command.split()).err
    assert len(folder.cli("cache", "--json").json["builds"]) == 1
    assert folder.cli("cache", "--clear", "--json").json["builds"] == []


def test_clearing_removes_every_kind_that_tfmatrix_made(crowded, vendors, http):
    before = contents(crowded.parent).keys()
    vendors.add_module("acme/net/aws", "1.0.0", {"main.tf": ""})
    with closing(Store(crowded)) as store:
        Modules(store, http).fetch("acme/net/aws", None, None)
        tool_folder(store, "helper", lambda folder: (folder / "program").write_text("x"))
        store.remembered("schemas", "1" * 64, lambda: b"schema")
        store.write(crowded / "listings" / ("2" * 64), b'[["1.0.0", true, []]]')
        store.write(crowded / "conda/0123abcd.json", b"{}")
        store.write(crowded / "conda/0123abcd.info.json", b'{"url": "/conda-forge/noarch", "mtime_ns": 1}')
    with closing(Store(crowded)) as store:
        upkeep.clear(store)
    assert [
        path for path in contents(crowded.parent).keys() - before if "locks" not in str(path.parent)
    ] == []


def test_what_stands_in_the_way_is_named_and_not_replaced(crowded):
    with (
        closing(Store(crowded)) as store,
        pytest.raises(MachineError, match="tools/bubblewrap is in the way"),
    ):
        tool_folder(store, "bubblewrap", lambda folder: None)


def test_a_file_added_to_a_build_keeps_it(vendors, install, empty_store):
    vendors.add_release("terraform", "1.2.3", b"program")
    install("terraform", "1.2.3")
    empty_store.close()
    [folder] = empty_store.root.glob("builds/*")
    (folder / "notes.txt").write_text("mine")
    upkeep.clear(empty_store)
    assert (folder / "notes.txt").read_text() == "mine"
    assert install("terraform", "1.2.3") == b"program"


def test_an_edited_module_is_fetched_again_and_the_edit_is_kept(vendors, empty_store, http):
    vendors.add_module("acme/net/aws", "1.0.0", {"main.tf": "theirs"})
    first = Modules(empty_store, http).fetch("acme/net/aws", None, None)
    (first.folder / "main.tf").write_text("mine")
    Modules(empty_store, http).fetch("acme/net/aws", None, first.pin)
    assert (first.folder / "main.tf").read_text() == "theirs"
    empty_store.close()
    upkeep.clear(empty_store)
    assert [path.read_text() for path in empty_store.root.glob("modules/*/main.tf")] == ["mine"]


def test_a_killed_runs_temporary_folder_is_cleared(empty_store):
    abandoned = empty_store.root / "tmp/abandoned"
    (empty_store.scratch.new_folder() / "download").write_text("x")
    shutil.copytree(empty_store.scratch.path, abandoned)
    with closing(Store(empty_store.root)) as later:
        assert {empty_store.scratch.path, later.scratch.path} == set(empty_store.root.glob("tmp/*"))
