"""The vendors' real services. These tests download several hundred megabytes, and need Docker."""

import os

import pytest

pytestmark = pytest.mark.skipif(os.environ.get("TFMATRIX_LIVE") != "1", reason="needs TFMATRIX_LIVE=1")

RESOURCE = 'resource "null_resource" "it" {}\n'
THIRD_PARTY = """
terraform {
  required_providers {
    exoscale = { source = "exoscale/exoscale" }
  }
}
"""
MODULES = """
module "from_the_registry" {
  source  = "cloudposse/label/null"
  version = "0.25.0"
}
module "from_git" {
  source = "github.com/cloudposse/terraform-null-label?ref=0.25.0"
}
"""


@pytest.mark.parametrize(
    ("engine", "version", "main_tf"),
    [
        pytest.param("terraform", "0.9.11", RESOURCE, id="0.9.11 with its built-in provider"),
        pytest.param("terraform", "0.13.1", RESOURCE, id="a release signed again in 2021"),
        pytest.param("terraform", "latest", RESOURCE, id="the newest Terraform"),
        pytest.param("opentofu", "latest", THIRD_PARTY, id="OpenTofu and its registry"),
        pytest.param("opentofu", "1.6.0", MODULES, id="remote modules"),
    ],
)
def test_a_case_passes(project, tmp_path, monkeypatch, engine, version, main_tf):
    for service in ("RELEASES", "OPENTOFU", "REGISTRY"):
        monkeypatch.delenv(f"TFMATRIX_{service}_URL", raising=False)
        monkeypatch.delenv(f"TFMATRIX_{service}_KEY", raising=False)
    if version == "0.9.11":
        monkeypatch.setenv("TFMATRIX_PLATFORM", "linux_amd64")  # it has no arm64 build
    monkeypatch.setenv("TFMATRIX_SOURCES", "official")
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    files = {"case/case.yaml": "title: It plans", "case/main.tf": main_tf}
    ran = project(files, matrix=f"engines: {{{engine}: [{version}]}}").run("--runtime", "docker")
    assert (ran.status, ran.cell["outcome"], ran.cell["engine"]["source"]) == (0, "pass", "official"), (
        ran.text
    )
