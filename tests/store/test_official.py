import os
from dataclasses import replace

import pytest

from tests.servers import PLATFORM, checksum_list, status, zipped
from tests.store.pgp import Key
from tfmatrix.errors import Fatal
from tfmatrix.model.versions import Version
from tfmatrix.store.resolver import Listings
from tfmatrix.store.source import NoAnswer, Rejected, Release
from tfmatrix.store.sources import hashicorp

V = Version.parse
SUMS = "/releases/terraform/1.2.3/terraform_1.2.3_SHA256SUMS"
DOWNLOAD = "/v1/providers/acme/thing/1.2.3/download/linux/amd64"


@pytest.fixture(params=["terraform", "opentofu", "hashicorp/null", "acme/thing"])
def published(request, vendors):
    """A package at 1.2.3, and the paths of its archive, checksum list and signature."""
    archive = {
        "terraform": lambda: vendors.add_release("terraform", "1.2.3", b"program"),
        "opentofu": lambda: vendors.add_opentofu("1.2.3", b"program"),
        "hashicorp/null": lambda: vendors.add_release("terraform-provider-null", "1.2.3", b"program"),
        "acme/thing": lambda: vendors.add_provider("acme/thing", "1.2.3", b"program"),
    }[request.param]()
    sums = archive.replace(f"{PLATFORM}.zip", "SHA256SUMS")
    return request.param, archive, sums, next(path for path in vendors.routes if path.startswith(f"{sums}."))


class TestEveryService:
    def test_a_release_installs(self, published, install):
        assert install(published[0], "1.2.3") == b"program"

    def test_what_it_lacks_is_no_error(self, published, source):
        official, package = source("official"), published[0]
        assert official.releases(package, PLATFORM) == [Release(V("1.2.3"))]
        assert official.releases(package, "darwin_arm64") == [Release(V("1.2.3"), built=False)]
        assert official.archives(package, V("1.2.3"), "darwin_arm64") == []
        assert official.archives(package, V("9.9.9"), PLATFORM) == []

    @pytest.mark.parametrize("fault", ["archive", "list", "key", "no list", "no signature"])
    def test_tampering_is_rejected(self, published, vendors, install, empty_store, fault):
        package, archive, sums, signature = published
        forged = zipped({"terraform": "x", "tofu": "x"})
        forged_list = checksum_list({archive.rpartition("/")[2]: forged})
        changes, message = {
            "archive": ({archive: forged}, "has SHA-256"),
            "list": ({archive: forged, sums: forged_list}, "does not match"),
            "key": ({signature: Key().sign(vendors.routes[sums])}, "unknown key"),
            "no list": ({sums: status(404)}, "missing"),
            "no signature": ({signature: status(404)}, "missing"),
        }[fault]
        vendors.routes |= changes
        with pytest.raises(Rejected, match=message):
            install(package, "1.2.3")
        assert empty_store.entries() == []

    @pytest.mark.parametrize("answer", [status(500), b"<html>Log in</html>", {"versions": 7}])
    def test_a_broken_listing_is_no_answer(self, published, vendors, source, answer):
        vendors.routes |= {path: answer for path in vendors.routes if path.endswith((".json", "/versions"))}
        with pytest.raises(NoAnswer):
            source("official").releases(published[0], PLATFORM)


def test_an_unknown_provider_has_no_releases(source):
    assert source("official").releases("hashicorp/nothing", PLATFORM) == []


def test_odd_index_entries_are_left_out(vendors, source):
    for version in ("0.11.15-oci", "1.0.0+ent", "nightly", "1.0.0"):
        vendors.add_release("terraform", version, b"program")
    releases = source("official").releases("terraform", PLATFORM)
    assert [str(release.version) for release in releases] == ["0.11.15-oci", "1.0.0"]


def test_an_index_cannot_pass_off_another_signed_release(vendors, install):
    vendors.add_release("terraform", "1.0.0", b"old")
    index = vendors.routes["/releases/terraform/index.json"]["versions"]
    index["1.2.3"] = index["1.0.0"]
    with pytest.raises(Rejected, match=r"as terraform 1\.2\.3"):
        install("terraform", "1.2.3")


def test_either_of_hashicorps_signature_files_will_do(vendors, install):
    vendors.add_release("terraform", "1.2.3", b"program")
    vendors.routes[f"{SUMS}.sig"] = Key().sign(vendors.routes[SUMS])
    assert install("terraform", "1.2.3") == b"program"
    vendors.routes[f"{SUMS}.sig"] = vendors.routes.pop(f"{SUMS}.72D7468F.sig")
    assert install("terraform", "1.2.3") == b"program"


@pytest.mark.parametrize("code", [403, 404])
def test_a_hashicorp_provider_that_the_site_lacks_comes_from_the_registry(vendors, install, code):
    vendors.routes["/releases/terraform-provider-null/index.json"] = status(code)
    vendors.add_provider("hashicorp/null", "1.2.3", b"the registry's")
    assert install("hashicorp/null", "1.2.3") == b"the registry's"


def test_a_failing_releases_site_is_not_replaced_by_the_registry(vendors, install):
    vendors.routes["/releases/terraform-provider-null/index.json"] = status(500)
    vendors.add_provider("hashicorp/null", "1.2.3", b"the registry's")
    with pytest.raises(NoAnswer):
        install("hashicorp/null", "1.2.3")


def test_the_sites_header_tells_which_providers_an_old_engine_can_use(vendors, source, empty_store):
    stated = {
        "1.0.0": {},
        "2.0.0": {"X_Terraform_Protocol_Version": "4"},
        "3.0.0": {"X_Terraform_Protocol_Version": "5"},
    }
    for version, headers in stated.items():
        vendors.routes[vendors.add_release("terraform-provider-new", version, b"")] = status(200, **headers)
    for _ in ("asked", "remembered"):
        listings, official = Listings(empty_store, PLATFORM, refresh=False), source("official")
        assert [listings.too_new(official, "hashicorp/new", V(v), (4,)) for v in stated] == [
            False,
            False,
            True,
        ]
    assert [request.command for request in vendors.requests if request.path.endswith(".zip")] == ["HEAD"] * 3


def test_only_opentofus_pre_releases_may_be_unsigned(vendors, install):
    vendors.add_opentofu("1.6.0-rc1", b"early", signed=False)
    vendors.add_opentofu("1.6.0", b"final", signed=False)
    assert install("opentofu", "1.6.0-rc1") == b"early"
    with pytest.raises(Rejected, match="missing"):
        install("opentofu", "1.6.0")


def test_an_opentofu_mirror_may_keep_only_tarballs(vendors, install):
    vendors.add_opentofu("1.8.0", b"program", ending=".tar.gz")
    assert install("opentofu", "1.8.0") == b"program"


@pytest.mark.parametrize("url", ["mirror.example", "ftp://mirror.example", "https://me:hidden@m.example:x"])
def test_a_bad_base_address_is_a_usage_error(source, monkeypatch, url):
    monkeypatch.setenv("TFMATRIX_RELEASES_URL", url)
    with pytest.raises(Fatal, match="TFMATRIX_RELEASES_URL") as caught:
        source("official")
    assert "hidden" not in str(caught.value)


class TestRegistry:
    def test_a_private_host_is_discovered_and_given_its_token(self, private, vendors, install, monkeypatch):
        monkeypatch.setenv("TF_TOKEN_127_0_0_1", "secret")
        private.add_provider("acme/thing", "1.2.3", b"program")
        private.routes["/.well-known/terraform.json"] = status(302, Location="/v1/discovery")
        private.routes["/v1/discovery"] = {"providers.v1": "providers", "login.v1": {}}
        assert install(f"{private.host}/acme/thing", "1.2.3") == b"program"
        assert {request.headers["Authorization"] for request in private.requests} == {"Bearer secret"}
        assert vendors.requests == []

    def test_the_token_goes_by_the_registrys_name_not_its_apis_host(
        self, private, vendors, install, monkeypatch
    ):
        monkeypatch.setenv("TF_TOKEN_127_0_0_1", "the registry's")
        monkeypatch.setenv("TF_TOKEN_localhost", "another's")
        api = f"http://localhost:{vendors.server_port}"
        private.routes["/.well-known/terraform.json"] = {"providers.v1": f"{api}/v1/providers/"}
        vendors.add_provider("acme/thing", "1.2.3", b"program")
        assert install(f"{private.host}/acme/thing", "1.2.3") == b"program"
        sent = {r.headers["Authorization"] for r in vendors.requests if r.path.startswith("/v1/")}
        assert sent == {"Bearer the registry's"}
        vendors.routes["/v1/providers/acme/thing/versions"] = status(401)
        with pytest.raises(NoAnswer, match="TF_TOKEN_127_0_0_1"):
            install(f"{private.host}/acme/thing", "1.2.3")

    def test_a_key_that_the_registry_lacks_is_named_and_can_be_given(
        self, vendors, install, tmp_path, monkeypatch
    ):
        vendors.signer = earlier = Key()
        vendors.add_provider("acme/thing", "1.2.3", b"program")
        with pytest.raises(Rejected, match=f"{earlier.fingerprint[-16:]}.*TFMATRIX_REGISTRY_KEY"):
            install("acme/thing", "1.2.3")
        monkeypatch.setenv("TFMATRIX_REGISTRY_KEY", str(tmp_path / "theirs.asc"))
        (tmp_path / "theirs.asc").write_bytes(Key().armored())
        with pytest.raises(Rejected, match="unknown key"):
            install("acme/thing", "1.2.3")
        (tmp_path / "theirs.asc").write_bytes(earlier.armored())
        assert install("acme/thing", "1.2.3") == b"program"

    @pytest.mark.parametrize(("clean", "pasted"), [("\n\n", "\n\u00a0\n"), ("\n", "\r\n"), ("\n", " \n  ")])
    def test_a_key_as_it_was_pasted(self, vendors, install, clean, pasted):
        vendors.add_provider("acme/thing", "1.2.3", b"program")
        [key] = vendors.routes[DOWNLOAD]["signing_keys"]["gpg_public_keys"]
        key["ascii_armor"] = key["ascii_armor"].replace(clean, pasted)
        assert install("acme/thing", "1.2.3") == b"program"

    def test_a_refusal_names_the_token_variable(self, private, source):
        private.routes["/v1/providers/acme/thing/versions"] = status(401)
        with pytest.raises(NoAnswer, match="TF_TOKEN_127_0_0_1"):
            source("official").releases(f"{private.host}/acme/thing", PLATFORM)

    def test_a_host_that_is_no_registry_says_so(self, vendors, source):
        del vendors.routes["/.well-known/terraform.json"]
        with pytest.raises(NoAnswer, match=r"no providers\.v1"):
            source("official").releases("acme/thing", PLATFORM)

    def test_only_the_default_registry_may_offer_no_key(self, private, vendors, install):
        for registry in (vendors, private):
            registry.add_provider("acme/thing", "1.2.3", b"program")
            registry.routes[DOWNLOAD]["signing_keys"] = {"gpg_public_keys": None}
        assert install("acme/thing", "1.2.3") == b"program"
        with pytest.raises(Rejected, match="unknown key"):
            install(f"{private.host}/acme/thing", "1.2.3")

    def test_an_unreadable_key_is_not_the_same_as_none(self, vendors, install):
        vendors.add_provider("acme/thing", "1.2.3", b"program")
        vendors.routes[DOWNLOAD]["signing_keys"]["gpg_public_keys"][0]["ascii_armor"] = "x"
        with pytest.raises(Rejected, match="unknown key"):
            install("acme/thing", "1.2.3")

    def test_the_stated_checksum_must_be_the_signed_one(self, vendors, install):
        vendors.add_provider("acme/thing", "1.2.3", b"program")
        vendors.routes[DOWNLOAD]["shasum"] = vendors.routes[DOWNLOAD]["shasum"][::-1]
        with pytest.raises(Rejected, match="disagree"):
            install("acme/thing", "1.2.3")

    def test_protocols_are_given_only_where_reliable(self, private, vendors, source):
        for registry in (vendors, private):
            for version, protocols in {"1.0.0": "5.0", "2.0.0": "4.0 5.1", "3.0.0": "6.0"}.items():
                registry.add_provider("acme/thing", version, b"program", protocols=protocols)
        default, named = (
            source("official").releases(f"{h}acme/thing", PLATFORM) for h in ("", f"{private.host}/")
        )
        assert [release.protocols for release in default] == [(), (4, 5), (6,)]
        assert [release.protocols for release in named] == [(5,), (4, 5), (6,)]


class TestVendorKey:
    KEY = "/releases/pgp-key.txt"

    @pytest.fixture(autouse=True)
    def pinned(self, vendors, monkeypatch):
        monkeypatch.delenv("TFMATRIX_RELEASES_KEY")
        monkeypatch.setattr(
            hashicorp, "VENDOR", replace(hashicorp.VENDOR, fingerprint=vendors.key.fingerprint)
        )
        vendors.routes[self.KEY] = vendors.key.armored()
        vendors.add_release("terraform", "1.2.3", b"program")

    def test_it_is_fetched_once_and_kept(self, vendors, install):
        assert install("terraform", "1.2.3") == install("terraform", "1.2.3") == b"program"
        assert vendors.paths.count(self.KEY) == 1

    def test_a_renewed_key_just_works(self, vendors, install):
        install("terraform", "1.2.3")
        vendors.signer = vendors.key.add_subkey()
        vendors.routes[self.KEY] = vendors.key.armored()
        vendors.add_release("terraform", "2.0.0", b"newer")
        assert install("terraform", "2.0.0") == b"newer"

    @pytest.mark.parametrize("answer", [status(429), status(404), b"<html>Security Checkpoint</html>"])
    def test_behind_bot_protection_it_stops_with_the_way_on(self, vendors, install, answer):
        vendors.routes[self.KEY] = answer
        with pytest.raises(Rejected, match=r"TFMATRIX_RELEASES_KEY.*TFMATRIX_SOURCES=conda-forge"):
            install("terraform", "1.2.3")

    def test_the_vendors_second_copy_counts_only_if_it_is_the_pinned_key(self, vendors, http, tmp_path):
        urls = {"key_url": f"{vendors.url}/guarded", "second_key_url": f"{vendors.url}/second"}
        key, forger = (
            hashicorp.VendorKey(replace(hashicorp.VENDOR, **urls), None, tmp_path / "keys", http),
            Key(),
        )
        vendors.routes["/second"] = forger.armored() + vendors.key.armored()
        with pytest.raises(Rejected, match="could not be had"):
            key.verify("list", b"data", [forger.sign(b"data")])
        key.verify("list", b"data", [vendors.signer.sign(b"data")])

    def test_the_copy_of_an_earlier_release_serves(self, vendors, install, empty_store):
        empty_store.write(empty_store.root / f"keys/{vendors.key.fingerprint}.asc", vendors.key.armored())
        vendors.routes[self.KEY] = status(429)
        assert install("terraform", "1.2.3") == b"program"

    def test_a_damaged_copy_is_replaced(self, install, empty_store):
        install("terraform", "1.2.3")
        next(empty_store.root.glob("keys/*")).write_text("x")
        assert install("terraform", "1.2.3") == b"program"

    def test_an_old_copy_serves_until_a_revocation_can_be_fetched(self, vendors, install, empty_store):
        install("terraform", "1.2.3")
        os.utime(next(empty_store.root.glob("keys/*")), (0, 0))
        vendors.routes[self.KEY] = status(500)
        assert install("terraform", "1.2.3") == b"program"
        vendors.key.revoke()
        vendors.routes[self.KEY] = vendors.key.armored()
        with pytest.raises(Rejected, match="revoked"):
            install("terraform", "1.2.3")

    def test_a_failed_check_stays_failed_when_the_key_cannot_be_fetched(self, vendors, install):
        install("terraform", "1.2.3")
        vendors.routes |= {self.KEY: status(500), SUMS: b"changed"}
        with pytest.raises(Rejected, match="does not match"):
            install("terraform", "1.2.3")

    @pytest.mark.parametrize("beside_the_real_one", [False, True])
    def test_a_mirror_cannot_bring_its_own(self, vendors, install, beside_the_real_one):
        vendors.signer = Key()
        vendors.routes[self.KEY] = vendors.signer.armored() + vendors.key.armored() * beside_the_real_one
        vendors.add_release("terraform", "2.0.0", b"forged")
        with pytest.raises(Rejected, match=r"unknown key|TFMATRIX_RELEASES_KEY"):
            install("terraform", "2.0.0")

    def test_another_key_counts_only_for_a_replaced_address(self, vendors, http, tmp_path, monkeypatch):
        other = Key()
        vendors.key_file.write_bytes(other.armored())
        monkeypatch.setenv("TFMATRIX_RELEASES_KEY", str(vendors.key_file))
        key = hashicorp.VendorKey(replace(hashicorp.VENDOR, key_url=vendors.url), None, tmp_path, http)
        with pytest.raises(Fatal, match="replaced base address"):
            key.verify("list", b"data", [other.sign(b"data")])

    @pytest.mark.parametrize("name", ["nothing", "empty"])
    def test_a_bad_key_file_is_a_usage_error(self, install, tmp_path, monkeypatch, name):
        (tmp_path / "empty").touch()
        monkeypatch.setenv("TFMATRIX_RELEASES_KEY", str(tmp_path / name))
        with pytest.raises(Fatal, match="TFMATRIX_RELEASES_KEY"):
            install("terraform", "1.2.3")
