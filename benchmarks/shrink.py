"""Shrinks one configuration with tfmatrix, and with picire driving the bare engines.

    pip install picire
    python benchmarks/shrink.py [--services N] [--workers N]

The configuration is made here. Terraform 1.9.8 plans it and 1.10.0 crashes on it. picire gets it as one file,
cuts by lines with as many workers, and its test stops at the first command that settles it.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from compare import timed

from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.store.tools import bubblewrap_program

GOOD, BAD, PANIC = "1.9.8", "1.10.0", "value is marked, so must be unmarked first"
GOAL = 5
SERVICE = """
variable "service_{n}" {{
  description = "The settings of service {n}."
  type = object({{
    port  = number
    zones = list(string)
  }})
  default = {{
    port  = {port}
    zones = ["north", "south"]
  }}
}}

locals {{
  name_{n}  = "shop-service-{n}"
  hosts_{n} = [for zone in var.service_{n}.zones : "${{local.name_{n}}}.${{zone}}"]
}}

resource "terraform_data" "service_{n}" {{
  input = {{
    hosts = local.hosts_{n}
    port  = var.service_{n}.port
    note  = {note}
  }}
}}

output "service_{n}" {{
  value     = terraform_data.service_{n}.input
  sensitive = true
}}
"""
BUG = 'templatefile("note.tftpl", sensitive({{ name = local.name_{n} }}))'
TEMPLATE = "Hello ${name}\n"
TEST = """#!/bin/sh
d=$(mktemp -d -p {folder}); trap 'rm -rf "$d"' EXIT; cp "$1" "$d/main.tf"; cp {template} "$d"; cd "$d"
{bad} validate 2>&1 | grep -q '{panic}' || exit 1
{{ {good} validate && {good} plan -input=false; }} >/dev/null 2>&1
"""


def configuration(services):
    notes = [BUG.format(n=n) if n == services // 2 else '"plain"' for n in range(services)]
    return "".join(SERVICE.format(n=n, port=8000 + n, note=note) for n, note in enumerate(notes))


def code_lines(text):
    return sum(bool(line.strip()) for line in text.splitlines())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--services", type=int, default=25, help="each is 30 lines")
    parser.add_argument("--workers", type=int, default=2)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Project(Path(scratch)) as project:
        folder = Path(scratch)
        (source := folder / "shop").mkdir()
        (source / "main.tf").write_text(text := configuration(asked.services))
        (source / "note.tftpl").write_text(TEMPLATE)
        builds = (one_build(project.resolver, "terraform", [Selector.parse(v)]) for v in (GOOD, BAD))
        good, bad = (shlex.quote(str(project.installer.install(build))) for build in builds)
        test = folder / "test.sh"
        test.write_text(
            TEST.format(folder=folder, template=source / "note.tftpl", good=good, bad=bad, panic=PANIC)
        )
        test.chmod(0o755)
        python, jobs = [sys.executable, "-m"], f"-j{asked.workers}"
        sides = ["--from", f"terraform={GOOD}", "--to", f"terraform={BAD}"]
        ours = timed(
            [*python, "tfmatrix", "shrink", "shop", "--out", "ours", *sides, jobs, "--runtime=sandbox"],
            folder,
        )
        offline = [str(bubblewrap_program(project.store)), "--dev-bind", "/", "/", "--unshare-net"]
        picire = [*python, "picire", "-i", "shop/main.tf", "--test", str(test), "-o", "theirs", "-p", jobs]
        # Trying only complements, and no text twice, spares it most of its tests.
        theirs = timed([*offline, *picire, "--subset-iterator", "skip", "--cache", "content"], folder)
        our_lines, their_lines = (
            code_lines((folder / side / "main.tf").read_text()) for side in ("ours", "theirs")
        )
    print(f"From {code_lines(text)} lines that are not blank, with {asked.workers} workers:")
    print(f"  tfmatrix  {ours:6.1f} s  {our_lines:3} lines")
    print(f"  picire    {theirs:6.1f} s  {their_lines:3} lines")
    print(f"picire takes {theirs / ours:.1f} times as long. The goal is {GOAL}, for a result no larger.")
    sys.exit(theirs / ours < GOAL or our_lines > their_lines)


if __name__ == "__main__":
    main()
