import pytest

from tfmatrix.store.modules import ModuleUnavailable, lock_key
from tfmatrix.store.modules.address import ArchivePackage, GitPackage, RegistryPackage, parse


@pytest.mark.parametrize(
    ("source", "package", "subdir"),
    [
        ("acme/net/aws", RegistryPackage(None, "acme/net/aws"), ""),
        ("registry.terraform.io/Acme/net/aws//a/./b/", RegistryPackage(None, "Acme/net/aws"), "a/b"),
        ("Host.example:8443/acme/net/aws", RegistryPackage("host.example:8443", "acme/net/aws"), ""),
        ("github.com/acme/net", GitPackage("https://github.com/acme/net.git", ""), ""),
        ("github.com/acme/net/aws?ref=v1", GitPackage("https://github.com/acme/net.git", "v1"), "aws"),
        ("github.com/acme/net.git//a?ref=x/y", GitPackage("https://github.com/acme/net.git", "x/y"), "a"),
        ("bitbucket.org/acme/net", GitPackage("https://bitbucket.org/acme/net.git", ""), ""),
        (
            "git@host.example:acme/net.git//a?ref=v1",
            GitPackage("ssh://git@host.example/acme/net.git", "v1"),
            "a",
        ),
        ("git::ssh://me@host.example:22/net", GitPackage("ssh://me@host.example:22/net", ""), ""),
        ("git::ssh://me@host.example:acme/net", GitPackage("ssh://me@host.example/acme/net", ""), ""),
        ("git::https://host.example/net?depth=1&ref=v1", GitPackage("https://host.example/net", "v1"), ""),
        ("git::file:///srv/net//a", GitPackage("file:///srv/net", ""), "a"),
        ("git::/srv/net", GitPackage("file:///srv/net", ""), ""),
        ("https://host.example/net.zip", ArchivePackage("https://host.example/net.zip", True, ""), ""),
        (
            "https://host.example/net//*?archive=tar.gz&sig=a%2Fb",
            ArchivePackage("https://host.example/net?sig=a%2Fb", False, ""),
            "*",
        ),
    ],
)
def test_addresses(source, package, subdir):
    assert parse(source) == (package, subdir)


@pytest.mark.parametrize(
    "source",
    ["./a/b", "../a/b", "", "net", "modules/net", "acme/net/aws?ref=v1", "acme/net/aws//../x", "http://["],
)
def test_what_is_no_remote_address_is_left_to_the_engine(source):
    assert parse(source) is None


@pytest.mark.parametrize(
    "source",
    [
        "s3::https://me:hidden@host.example/net.zip",
        "gcs::https://host.example/net",
        "hg::https://host.example/net",
        "bucket.s3.amazonaws.com/net.zip",
        "oci://host.example/net",
        "/srv/net",
        "file:///srv/net.zip",
        "https://host.example/net.git",
        "git::ext::program",
        "git::helper://host.example/net",
        "git::--upload-pack=program",
        "git::ssh://-oOption/net",
        "git::ssh://me@-oOption/net",
        "git@-oOption:net",
        "git::https://host.example/net?ref=--option",
        "git::https://host.example/net?ref=a%00",
        "git::ssh://host.example/net?sshkey=hidden",
    ],
)
def test_what_cannot_be_fetched_safely_is_refused(source):
    with pytest.raises(ModuleUnavailable) as caught:
        parse(source)
    assert "hidden" not in str(caught.value)


def test_a_registry_modules_key_is_its_name_and_constraint():
    assert lock_key("registry.opentofu.org/acme/net/aws//a", "~> 1.0") == "acme/net/aws ~>1.0"
    assert lock_key("acme/net/aws", None) == "acme/net/aws"


def test_keys_tell_packages_apart_without_their_addresses():
    sources = [
        "host.example/acme/net/aws",
        "git::https://me:hidden@host.example/acme/net.git",
        "git::https://host.example/acme/net.git?ref=v1",
        "git::https://host.example/other/net.git",
        "git::file:///hidden/net",
        "https://me:hidden@host.example/net.zip?sig=hidden",
        "https://host.example/net.zip?version=2",
        "s3::https://host.example/hidden",
    ]
    keys = {lock_key(source, None) for source in sources}
    assert len(keys) == len(sources)
    assert not [key for key in keys if "hidden" in key or "example" in key or ":" in key]


def test_a_key_outlives_a_new_password():
    plain = lock_key("github.com/acme/net", None)
    assert plain.startswith("net-")
    assert lock_key("git::https://me:new@github.com/acme/net.git//a", None) == plain
