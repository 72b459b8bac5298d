"""Applies, plans and destroys a small aws configuration on eight engines: tfmatrix against tftest with xdist.

    python benchmarks/cloud.py [--workers N] [--engines N]

tftest gets a moto that is running and warm before its time starts. tfmatrix starts its own within its time.
Both have a warm store, the same workers and no network.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from compare import ENGINES, describe, timed

from tfmatrix.matrix.project import Project
from tfmatrix.store.emulator import install_emulator
from tfmatrix.store.tools import bubblewrap_program

GOAL = 4
PORT = 5000
CASE = "cloud: emulated\nsteps: [apply, plan -detailed-exitcode, destroy]\n"
CONFIG = """
variable "name" { default = "example" }
provider "aws" {
  region            = "us-east-1"
  s3_use_path_style = true
}
resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
resource "aws_s3_bucket" "a" { bucket = var.name }
resource "aws_iam_user" "a" { name = var.name }
resource "aws_ssm_parameter" "a" {
  name  = var.name
  type  = "String"
  value = aws_vpc.a.id
}
"""
TFTEST = """
import json, shutil, pytest, tftest

@pytest.mark.parametrize("number, cell", enumerate(json.load(open("cells.json"))))
def test_cell(number, cell, tmp_path):
    shutil.copy(*cell["files"], tmp_path)
    own = {"TF_VAR_name": f"cell-{number}"}
    terraform = tftest.TerraformTest(str(tmp_path), binary=cell["program"], env=own)
    terraform.init(plugin_dir=cell["mirror"])
    terraform.apply()
    assert "No changes" in terraform.plan()
    terraform.destroy()
"""
AT_MOTO = {
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{PORT}",
    "AWS_ACCESS_KEY_ID": "placeholder",
    "AWS_SECRET_ACCESS_KEY": "placeholder",
    "AWS_EC2_METADATA_DISABLED": "true",
}
WARMING = {"ec2": "DescribeVpcs", "iam": "ListUsers", "sts": "GetCallerIdentity"}


def time_tftest(python, workers):
    """Runs inside a network of its own, and prints the seconds."""
    quiet = subprocess.DEVNULL
    command = [python, "-I", "-m", "moto.server", "-H", "127.0.0.1", "-p", str(PORT)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env={}) as moto:
        try:
            await_moto(moto)
            os.environ.update(AT_MOTO)
            pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:tfmatrix"]
            print(timed([*pytest, f"-n{workers}"], Path.cwd()))
        finally:
            moto.kill()


def await_moto(moto):
    while moto.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", PORT)):
            break
        time.sleep(0.1)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for service, action in WARMING.items():
        signed = {"Authorization": f"AWS4-HMAC-SHA256 Credential=a/20260101/us-east-1/{service}/aws4_request"}
        direct.open(
            urllib.request.Request(AT_MOTO["AWS_ENDPOINT_URL"], f"Action={action}".encode(), signed)
        ).close()


def compare(folder, engines, workers):
    ours, peers = folder / "project", folder / "peers"
    (ours / "case").mkdir(parents=True)
    (peers / "mirror").mkdir(parents=True)
    (ours / "case/case.yaml").write_text(CASE)
    (ours / "case/main.tf").write_text(CONFIG)
    (ours / "matrix.yaml").write_text(
        f"engines: {{terraform: [{', '.join(engines)}]}}\nproviders: {{aws: 5.100.0}}"
    )
    run = [sys.executable, "-m", "tfmatrix", "run", "--runtime", "sandbox", f"-j{workers}"]
    with Project(ours) as project:
        cells = project.cells()
        (peers / "cells.json").write_text(
            json.dumps([describe(project, c, peers / "mirror", "") for c in cells])
        )
        (peers / "test_cells.py").write_text(TFTEST)
        python = install_emulator(project.store, cells[0].inputs.cloud.emulator) / "bin/python"
        timed([*run, "--terraform", engines[-1]], ours)  # fills the store, and the page cache for both
        took = timed(run, ours)
        offline = [
            bubblewrap_program(project.store),
            "--dev-bind",
            "/",
            "/",
            "--unshare-net",
            "--die-with-parent",
        ]
        inner = [sys.executable, Path(__file__).resolve(), f"--workers={workers}", f"--tftest-on={python}"]
        peer = float(subprocess.run([*offline, *inner], cwd=peers, stdout=subprocess.PIPE, check=True).stdout)
    print(f"apply, plan and destroy: {len(engines)} cells, {workers} workers")
    print(f"  tfmatrix {took:7.2f} s\n  tftest   {peer:7.2f} s {peer / took:6.2f}x (goal: {GOAL}x)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--engines", type=int, default=8, help="only the newest N")
    parser.add_argument("--tftest-on", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.tftest_on:
        time_tftest(options.tftest_on, options.workers)
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), ENGINES.strip("[]").split(", ")[-options.engines :], options.workers)


if __name__ == "__main__":
    main()
