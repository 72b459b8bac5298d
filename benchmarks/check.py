"""Times `tfmatrix check --quick` of one module against one bare init, validate and plan of it.

    python -m benchmarks.check MODULE [--rounds N]

MODULE is a checkout, such as one of terraform-aws-modules/terraform-aws-s3-bucket. It must need only aws, and
no input. The store is warm, and no round has an earlier result. The bare engine is the newest one that the
check ran, with the same provider in an unpacked mirror, and without a network.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.conftest import real_program
from tfmatrix.engine.eras import Era
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store.cache import Store
from tfmatrix.store.source import platform_for
from tfmatrix.store.tools import bubblewrap_program
from tfmatrix.workspace.layout import plugin_places

GOAL = 0.5
PROVIDER = """
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "placeholder"
  secret_key                  = "placeholder"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
"""
# Without a network this data source cannot be read, so the bare copy leaves it until apply.
CALLER = 'data "aws_caller_identity" "current" {}'
DEFERRED = f'resource "terraform_data" "later" {{}}\n{CALLER[:-1]} depends_on = [terraform_data.later] }}'


def timed(command, folder, **env):
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.monotonic() - started, done.stdout


def check(module, state):
    command = [
        sys.executable,
        "-m",
        "tfmatrix",
        "check",
        "--quick",
        "--alone",
        "--json",
        "--runtime",
        "sandbox",
    ]
    seconds, printed = timed(command, module, XDG_STATE_HOME=str(state))
    return seconds, json.loads(printed)


def bare(module, folder, cell):
    engine, aws = cell["engine"]["version"], cell["providers"][0]["version"]
    copy, mirror = folder / "module", folder / "mirror"
    shutil.copytree(module, copy, ignore=shutil.ignore_patterns(".*"))
    (copy / "benchmark.tf").write_text(PROVIDER)
    for file in copy.glob("*.tf"):
        file.write_text(file.read_text().replace(CALLER, DEFERRED))
    era = Era("terraform", Version.parse(engine).numbers)
    for place in plugin_places(era, Build("hashicorp/aws", Version.parse(aws)), platform_for("sandbox")):
        (mirror / place).parent.mkdir(parents=True)
        (mirror / place).symlink_to(real_program("hashicorp/aws", aws))
    program = shlex.quote(str(real_program("terraform", engine)))
    steps = (f"init -input=false -plugin-dir={shlex.quote(str(mirror))}", "validate", "plan -input=false")
    script = " && ".join(f"{program} {step}" for step in steps)
    with closing(Store()) as store:
        offline = [bubblewrap_program(store), "--dev-bind", "/", "/", "--unshare-net"]
        return timed([*offline, "sh", "-c", script], copy, CHECKPOINT_DISABLE="1")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as temporary:
        _, report = check(options.module, Path(temporary, "warming"))
        baseline = report["modules"][0]["folders"][0]["baseline"]
        [cell] = [cell for cell in report["cells"] if cell["id"] == baseline]
        for number in range(options.rounds):
            seconds, report = check(options.module, Path(temporary, f"state-{number}"))
            assert report["ran"] >= len(report["cells"]), "an earlier result was used"
            ours.append(seconds)
            theirs.append(bare(options.module, Path(temporary, f"bare-{number}"), cell))
    mine, other = statistics.median(ours), statistics.median(theirs)
    print(f"check --quick, {len(report['cells'])} cells: {mine:.1f} s")
    print(f"one bare init, validate and plan: {other:.1f} s")
    print(f"ratio {mine / other:.2f} (the goal is under {GOAL})")


if __name__ == "__main__":
    main()
