from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import Repository, hang, sha256, status, tarred, zipped
from tfmatrix import limits
from tfmatrix.store.modules import ModulePin, Modules, ModuleUnavailable
from tfmatrix.store.source import NoAnswer, Rejected

NET = "acme/net/aws"


@pytest.fixture
def fetch(empty_store, http):
    """Each call is a new run's."""
    return lambda source, version=None, pin=None, **more: Modules(empty_store, http).fetch(
        source, version, pin, **more
    )


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "net")


def main_tf(module):
    return (module.folder / module.subdir / "main.tf").read_text()


class TestRegistry:
    @pytest.fixture(autouse=True)
    def versions(self, vendors):
        for version in ("1.0.0", "v1.10.0", "1.2.0", "2.0.0", "3.0.0-rc1"):
            vendors.add_module(NET, version, {"main.tf": version, "modules/a/main.tf": "inner"})

    @pytest.mark.parametrize(
        ("constraint", "chosen"),
        [
            (None, "2.0.0"),
            ("~> 1.0", "v1.10.0"),
            ("1.2", "1.2.0"),
            ("!= 1.0.0", "2.0.0"),
            ("3.0.0-rc1", "3.0.0-rc1"),
        ],
    )
    def test_the_newest_allowed_version_is_chosen(self, fetch, empty_store, constraint, chosen):
        module = fetch(NET, constraint)
        assert (main_tf(module), module.pin.resolved, module.from_registry) == (chosen, chosen, True)
        assert module.folder == empty_store.root / "modules" / module.pin.sha256

    @pytest.mark.parametrize(
        ("source", "constraint", "message"),
        [
            ("acme/other/aws", None, "no module"),
            (NET, "> 5", "no version > 5"),
            (f"{NET}//b", None, "no folders"),
        ],
    )
    def test_what_does_not_exist_is_named(self, fetch, source, constraint, message):
        with pytest.raises(ModuleUnavailable, match=message):
            fetch(source, constraint)

    def test_a_bad_constraint_is_left_to_the_engine(self, fetch):
        assert fetch(NET, "newest") is None

    def test_a_pin_and_a_full_store_need_no_network(self, fetch, vendors):
        vendors.routes["/tarball"] = tarred({"net-abc/main.tf": "outer", "net-abc/a/main.tf": "inner"})
        vendors.add_module(NET, "4.0.0", location="/tarball//*?archive=tar.gz")
        first = fetch(f"{NET}//a")
        vendors.stop()
        assert fetch(f"{NET}//a", None, first.pin) == first
        assert (first.subdir, main_tf(first)) == ("net-abc/a", "inner")

    @pytest.mark.parametrize("damage", ["main.tf", "extra.tf", "the note"])
    def test_a_damaged_entry_is_fetched_again_at_its_pin(self, fetch, vendors, empty_store, damage):
        first = fetch(NET)
        vendors.add_module(NET, "4.0.0", {"main.tf": "newer"})
        note = next(empty_store.root.glob("module-roots/*"))
        (note if damage == "the note" else first.folder / damage).write_text("damaged")
        assert fetch(NET, None, first.pin) == first
        assert [(path.name, path.read_text()) for path in first.folder.glob("*.tf")] == [("main.tf", "2.0.0")]

    def test_changed_files_are_rejected(self, fetch, vendors, empty_store):
        first = fetch(NET)
        empty_store.discard(first.folder)
        vendors.add_module(NET, "2.0.0", {"main.tf": "changed"})
        with pytest.raises(Rejected, match="lock --upgrade"):
            fetch(NET, None, first.pin)
        assert list(empty_store.root.glob("modules/*")) == []

    def test_a_pin_cannot_name_another_folder(self, fetch):
        with pytest.raises(Rejected, match="no SHA-256"):
            fetch(NET, None, ModulePin("2.0.0", ".."))

    def test_opentofus_json_location_may_name_a_repository(self, fetch, vendors, repository):
        commit = repository.commit({"a/main.tf": "from git"})
        location = f"git::{repository.publish(vendors)}//a?ref={commit}"
        vendors.routes[f"/v1/modules/{NET}/2.0.0/download"] = {"location": location}
        module = fetch(NET)
        assert (main_tf(module), module.pin.resolved) == ("from git", "2.0.0")

    def test_it_may_not_point_at_local_files(self, fetch, vendors, repository):
        repository.commit({"main.tf": "private"})
        vendors.add_module(NET, "4.0.0", location=f"git::file://{repository.folder}")
        with pytest.raises(Rejected, match="this machine's files"):
            fetch(NET)

    def test_a_private_host_gets_its_token(self, fetch, private, monkeypatch):
        monkeypatch.setenv("TF_TOKEN_127_0_0_1", "secret")
        private.add_module(NET, "7.0.0", {"main.tf": "private"})
        assert main_tf(fetch(f"{private.host}/{NET}")) == "private"
        assert {request.headers["Authorization"] for request in private.requests} == {"Bearer secret"}

    @pytest.mark.parametrize("failing", [False, True])
    def test_a_run_asks_once_for_all_its_cells(self, vendors, empty_store, http, failing):
        if failing:
            vendors.routes[f"/v1/modules/{NET}/2.0.0/download"] = status(400)
        modules = Modules(empty_store, http)
        with ThreadPoolExecutor(4) as pool:
            cells = [pool.submit(modules.fetch, NET, None, None) for _ in range(8)]
        assert {isinstance(cell.exception(), NoAnswer) for cell in cells} == {failing}
        assert len(vendors.paths) == len(set(vendors.paths))

    def test_runs_that_race_share_one_entry(self, fetch):
        with ThreadPoolExecutor(4) as pool:
            modules = list(pool.map(fetch, [NET] * 4, [None, "2.0.0", "> 1", "~> 2.0"]))
        assert {(module.folder, main_tf(module)) for module in modules} == {(modules[0].folder, "2.0.0")}


class TestGit:
    def test_a_ref_is_a_tag_a_branch_or_a_commit(self, fetch, repository):
        first = repository.commit({"a/main.tf": "first"}, tag="v1")
        repository.git("branch", "old/stable")
        second = repository.commit({"a/main.tf": "second"})
        for ref, commit in {"v1": first, "old/stable": first, first[:8]: first, "": second}.items():
            module = fetch(f"git::file://{repository.folder}//a?ref={ref}")
            assert (module.pin.resolved, module.from_registry) == (commit, False)
            assert main_tf(module) == ("first" if commit == first else "second")
            assert [path.name for path in module.folder.iterdir()] == ["a"]

    def test_a_pin_holds_when_the_tag_moves(self, fetch, repository, server, empty_store):
        repository.commit({"main.tf": "first"}, tag="v1")
        source = f"git::{repository.publish(server)}?ref=v1"
        first = fetch(source)
        repository.commit({"main.tf": "second"}, tag="v1")
        repository.publish(server)
        empty_store.discard(first.folder)
        assert main_tf(fetch(source, None, first.pin)) == "first"
        server.stop()
        assert fetch(source, None, first.pin) == first

    def test_what_does_not_exist_is_named(self, fetch, repository, server):
        repository.commit({"main.tf": ""})
        with pytest.raises(ModuleUnavailable, match="does not have that ref"):
            fetch(f"git::file://{repository.folder}?ref=v9")
        with pytest.raises(ModuleUnavailable, match="no such repository"):
            fetch(f"git::{server.url}/nothing.git")

    @pytest.mark.parametrize("answer", [status(401, WWW_Authenticate="Basic"), hang])
    @pytest.mark.parametrize("user", ["", "me:hidden@"])
    def test_it_neither_prompts_nor_hangs(self, fetch, server, monkeypatch, answer, user):
        monkeypatch.setenv("TFMATRIX_HTTP_TIMEOUT", "0.05")
        server.routes["/net.git/info/refs"] = answer
        with pytest.raises(NoAnswer) as caught:
            fetch(f"git::http://{user}{server.host}/net.git")
        assert "hidden" not in str(caught.value)

    def test_the_users_git_settings_change_nothing(self, fetch, repository, tmp_path, monkeypatch):
        repository.commit({"main.tf": "a\nb\n"})
        plain = fetch(f"git::file://{repository.folder}")
        (tmp_path / "gitconfig").write_text("[core]\nautocrlf = true\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
        assert fetch(f"git::file://{repository.folder}") == plain
        assert not (tmp_path / "index").exists()

    @pytest.mark.parametrize("local", [False, True])
    def test_submodules_come_along_but_never_from_this_machine(
        self, fetch, repository, server, tmp_path, local
    ):
        inner = Repository(tmp_path / "inner")
        inner.commit({"main.tf": "inner"})
        url = f"file://{inner.folder}" if local else inner.publish(server)
        repository.git("-c", "protocol.file.allow=always", "submodule", "add", url, "a")
        repository.commit({})
        source = f"git::{repository.publish(server)}//a"
        if local:
            with pytest.raises(NoAnswer, match="not allowed"):
                fetch(source)
        else:
            module = fetch(source)
            assert (main_tf(module), list(module.folder.rglob(".git"))) == ("inner", [])

    def test_a_remote_module_may_not_call_a_local_repository(self, fetch, repository):
        repository.commit({"main.tf": "private"})
        with pytest.raises(Rejected, match="this machine's files"):
            fetch(f"git::file://{repository.folder}", caller_is_remote=True)

    def test_a_link_out_of_the_repository_is_rejected(self, fetch, repository, vendors):
        (repository.folder / "main.tf").symlink_to(vendors.key_file)
        repository.commit({})
        with pytest.raises(Rejected, match="leads outside"):
            fetch(f"git::file://{repository.folder}")


class TestArchive:
    def test_a_checksum_in_the_address_is_checked(self, fetch, server):
        archive = server.routes["/net"] = zipped({"main.tf": "zipped"})
        assert main_tf(fetch(f"{server.url}/net?archive=zip&checksum=sha256:{sha256(archive)}")) == "zipped"
        assert server.paths == ["/net"]
        with pytest.raises(Rejected, match="checksum"):
            fetch(f"{server.url}/net?archive=zip&checksum=sha256:{sha256(b'other')}")

    def test_inner_links_stay_and_dead_ones_go(self, fetch, server):
        links = {"a/main.tf": "../main.tf", "dead": "nothing", "loop": "loop"}
        server.routes["/net.tgz"] = tarred({"main.tf": "shared"}, links)
        module = fetch(f"{server.url}/net.tgz//a")
        assert main_tf(module) == "shared"
        assert sorted(path.name for path in module.folder.iterdir()) == ["a", "main.tf"]

    @pytest.mark.parametrize(
        "links", [{"a": "/nothing"}, {"a": "../nothing"}, {"a/up": "..", "b": "a/up/.."}]
    )
    def test_outer_links_are_rejected(self, fetch, server, links):
        server.routes["/net.tgz"] = tarred({}, links)
        with pytest.raises(Rejected, match="leads outside"):
            fetch(f"{server.url}/net.tgz")

    def test_the_number_of_files_is_limited(self, fetch, server, monkeypatch):
        monkeypatch.setattr(limits, "TREE_FILES", 1)
        server.routes["/net.zip"] = zipped({"a": "", "b": ""})
        with pytest.raises(Rejected, match="more than 1 files"):
            fetch(f"{server.url}/net.zip")


def test_a_registrys_address_with_no_extension_is_a_tarball(vendors, empty_store, http):
    vendors.routes["/v1/object/c2lnbmVk"] = tarred({"main.tf": "private"})
    vendors.add_module("acme/net/aws", "1.0.0", location=f"{vendors.url}/v1/object/c2lnbmVk")
    module = Modules(empty_store, http).fetch("acme/net/aws", None, None)
    assert (module.folder / "main.tf").read_text() == "private"
