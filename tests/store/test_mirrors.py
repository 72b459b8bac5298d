import json

import pytest

from tests.servers import PLATFORM, sha256, zipped
from tfmatrix.errors import Fatal
from tfmatrix.model.versions import Version
from tfmatrix.store.source import NoAnswer, Rejected, Release

V = Version.parse
ZIP = zipped({"terraform-provider-x": "hello\n"})
H1 = "h1:WMYHSEbZMyfptcrFAZtN12glI7kotgzya06Mges0Szs="
ZH, OTHER_ZH = f"zh:{sha256(ZIP)}", f"zh:{sha256(b'other')}"
NAME = f"terraform-provider-x_1.0.0_{PLATFORM}.zip"


@pytest.fixture(params=["network", "filesystem"])
def mirror(request, server, tmp_path):
    """Publishes acme/x 1.0.0 as `providers mirror` would, and returns the source's name."""

    def mirror(hashes=None, host="registry.terraform.io"):
        document = {"archives": {PLATFORM: {"url": NAME} | ({"hashes": hashes} if hashes else {})}}
        files = {"index.json": {"versions": {"1.0.0": {}}}, "1.0.0.json": document}
        folder = tmp_path / "mirror" / host / "acme/x"
        folder.mkdir(parents=True)
        for name, content in ({k: json.dumps(v).encode() for k, v in files.items()} | {NAME: ZIP}).items():
            (folder / name).write_bytes(content)
            server.routes[f"/mirror/{host}/acme/x/{name}"] = content
        return f"{server.url}/mirror/" if request.param == "network" else "./mirror"

    return mirror


@pytest.mark.parametrize("hashes", [None, [H1], [ZH], [H1, OTHER_ZH, ZH], ["h9:future"]])
def test_a_provider_installs(mirror, install, hashes):
    assert install("acme/x", "1.0.0", mirror(hashes)) == b"hello\n"


@pytest.mark.parametrize("hashes", [[H1.replace("W", "X")], [OTHER_ZH], [H1, OTHER_ZH], ["zh:../x"]])
def test_a_wrong_hash_is_rejected(mirror, install, empty_store, hashes):
    with pytest.raises(Rejected):
        install("acme/x", "1.0.0", mirror(hashes))
    assert empty_store.entries() == []


@pytest.mark.parametrize(
    ("host", "package"), [("registry.opentofu.org", "acme/x"), ("private.example", "private.example/acme/x")]
)
def test_it_offers_what_it_has_and_no_more(mirror, source, host, package):
    opened = source(mirror(host=host))
    assert opened.name == "mirror"
    assert opened.releases(package, PLATFORM) == [Release(V("1.0.0"))]
    assert opened.archives(package, V("1.0.0"), "darwin_arm64") == []
    assert opened.archives(package, V("2.0.0"), PLATFORM) == []
    for other in ("terraform", "other/x", "other.example/acme/x"):
        assert opened.releases(other, PLATFORM) == []


def test_an_unpacked_mirror_may_link_its_platform_folder(source, install, tmp_path):
    (tmp_path / "built").mkdir()
    (tmp_path / "built/terraform-provider-x_v1.0.0").write_text("program")
    (tmp_path / "built/terraform-provider-xyz").write_text("another provider")
    release = tmp_path / "mirror/registry.terraform.io/acme/x/1.0.0"
    release.mkdir(parents=True)
    (release / PLATFORM).symlink_to(tmp_path / "built")
    assert install("acme/x", "1.0.0", str(tmp_path / "mirror")) == b"program"
    assert source("./mirror").releases("acme/x", "darwin_arm64") == [Release(V("1.0.0"), built=False)]


def test_a_missing_folder_is_no_answer(source):
    with pytest.raises(NoAnswer, match="no folder"):
        source("./unmounted").releases("acme/x", PLATFORM)


def test_a_mirrors_identity_holds_no_password(source):
    assert source("https://me:hidden@mirror.example/a").identity == "mirror https://mirror.example/a"


@pytest.mark.parametrize(
    ("name", "message"),
    [("http://mirror.example", "https"), ("s3://x", "web address"), ("oficial", "'official'")],
)
def test_a_bad_source_is_a_usage_error(source, name, message):
    with pytest.raises(Fatal, match=message):
        source(name)
