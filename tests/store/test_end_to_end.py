"""`tfmatrix run` against loopback servers that serve real binaries."""

import pytest

from tests.conftest import real_program
from tests.servers import Repository, checksum_list, cut_short, hang, in_turn, status, zipped
from tests.store.pgp import Key
from tfmatrix.store.source import platform_for

PLATFORM = platform_for("docker")
OUTPUT = 'output "answer" {\n  value = "yes"\n}\n'
PASSED = ("pass", "expected")


@pytest.fixture
def one_case(project, tmp_path, monkeypatch):
    """A project that has only the official source, and an empty store."""
    monkeypatch.setenv("TFMATRIX_SOURCES", "official")
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    return lambda main_tf, engines="{terraform: [0.13.7]}": project(
        {"case/case.yaml": "title: It plans", "case/main.tf": main_tf}, matrix=f"engines: {engines}"
    )


def real(package, version):
    return real_program(package, version).read_bytes()


def outcomes(ran):
    return ran.status, [(cell["outcome"], cell["verdict"]) for cell in ran.cells]


def test_a_case_runs_from_the_official_source_and_then_without_it(vendors, one_case):
    vendors.add_release("terraform", "0.13.7", real("terraform", "0.13.7"), PLATFORM)
    vendors.add_opentofu("1.9.1", real("opentofu", "1.9.1"), PLATFORM)
    vendors.add_release("terraform-provider-random", "3.0.0", real("hashicorp/random", "3.0.0"), PLATFORM)
    vendors.add_provider("acme/random", "2.3.0", real("hashicorp/random", "2.3.0"), PLATFORM)
    main_tf = """
        terraform {
          required_providers {
            acme = { source = "acme/random" }
          }
        }
        resource "random_pet" "from_the_releases_site" {}
        resource "random_pet" "from_the_registry" { provider = acme }
    """
    case = one_case(main_tf, "{terraform: [0.13], opentofu: [latest]}")
    for _ in ("with the servers", "without them"):
        ran = case.run()
        assert outcomes(ran) == (0, [PASSED] * 2), ran.text
        builds = [build for cell in ran.cells for build in (cell["engine"], *cell["providers"])]
        assert {build["version"] for build in builds} == {"0.13.7", "1.9.1", "3.0.0", "2.3.0"}
        assert {build["source"] for build in builds} == {"official"}
        vendors.stop()
    assert "127.0.0.1" not in (case.root / "matrix.lock").read_text()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("changed archive", "has SHA-256"),
        ("changed list", "does not match"),
        ("wrong key", "unknown key"),
        ("cut short", "cut short"),
        ("429", "HTTP 429"),
        ("500", "HTTP 500"),
        ("hung", "timed out"),
    ],
)
def test_a_faulty_source_is_an_error_and_installs_nothing(
    vendors, one_case, tmp_path, monkeypatch, fault, reason
):
    monkeypatch.setenv("TFMATRIX_HTTP_TIMEOUT", "1" if fault == "hung" else "30")
    archive = vendors.add_release("terraform", "0.13.7", b"never run", PLATFORM)
    sums, forged = archive.replace(f"{PLATFORM}.zip", "SHA256SUMS"), zipped({"terraform": "forged"})
    vendors.routes |= {
        "changed archive": {archive: forged},
        "changed list": {archive: forged, sums: checksum_list({archive.rpartition("/")[2]: forged})},
        "wrong key": {f"{sums}.72D7468F.sig": Key().sign(vendors.routes[sums])},
        "cut short": {archive: cut_short(vendors.routes[archive])},
        "429": {archive: status(429, Retry_After="3600")},
        "500": {archive: status(500)},
        "hung": {archive: hang},
    }[fault]
    case = one_case(OUTPUT, "{terraform: [{version: 0.13.7, optional: true}]}")
    ran = case.run()
    assert outcomes(ran) == (3, [("error", None)]), ran.text
    assert reason in ran.out
    assert [*tmp_path.glob("store/builds/*"), *tmp_path.glob("store/tmp/*")] == []


def test_a_run_outlasts_passing_faults(vendors, one_case):
    archive = vendors.add_release("terraform", "0.13.7", real("terraform", "0.13.7"), PLATFORM)
    whole = vendors.routes[archive]
    vendors.routes[archive] = in_turn(status(429, Retry_After="1"), status(500), cut_short(whole), whole)
    ran = one_case(OUTPUT).run()
    assert outcomes(ran) == (0, [PASSED]), ran.text


def test_remote_modules_reach_every_engine(vendors, one_case, tmp_path, isolating_runtime):
    engines = {"terraform": ["0.11.14", "0.13.7", "1.15.5"], "opentofu": ["1.9.1"]}
    for version in engines["terraform"]:
        vendors.add_release("terraform", version, real("terraform", version), PLATFORM)
    vendors.add_opentofu("1.9.1", real("opentofu", "1.9.1"), PLATFORM)
    vendors.add_module("acme/net/aws", "1.0.0", {"main.tf": OUTPUT})
    vendors.add_module("acme/net/aws", "2.0.0", {"main.tf": "not a configuration"})
    repository = Repository(tmp_path / "dns")
    calls_registry = 'module "net" {\n  source = "acme/net/aws"\n  version = "1.0.0"\n}\n'
    commit = repository.commit({"zone/main.tf": calls_registry + OUTPUT}, tag="v1")
    main_tf = f"""
        module "net" {{
          source  = "acme/net/aws"
          version = "~> 1.0"
        }}
        module "dns" {{
          source = "git::{repository.publish(vendors)}//zone?ref=v1"
        }}
        output "answers" {{
          value = "${{module.net.answer}} ${{module.dns.answer}}"
        }}
    """
    case = one_case(main_tf, engines=engines)
    for _ in ("with the servers", "without them"):
        ran = case.run()
        assert outcomes(ran) == (0, [PASSED] * 4), ran.text
        assert {cell["runtime"] for cell in ran.cells} == {isolating_runtime}
        vendors.stop()
    lock = (case.root / "matrix.lock").read_text()
    assert commit in lock
    assert "127.0.0.1" not in lock


def test_a_remote_module_cannot_call_a_repository_on_this_machine(vendors, one_case, tmp_path):
    repository = Repository(tmp_path / "private")
    repository.commit({"main.tf": OUTPUT})
    calls = 'module "inner" {{\n  source = "{}"\n}}\n'
    vendors.add_module("acme/net/aws", "1.0.0", {"main.tf": calls.format(f"git::file://{repository.folder}")})
    vendors.add_release("terraform", "0.13.7", b"never run", PLATFORM)
    ran = one_case(calls.format("acme/net/aws")).run()
    assert outcomes(ran) == (3, [("error", None)])
    assert "this machine's files" in ran.out
