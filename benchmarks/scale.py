"""How the harness's own time and memory grow with the number of cells.

    python benchmarks/scale.py [CELLS...]

The engine is a stand-in that exits at once, so that what is measured is tfmatrix and its sandbox.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

VERSIONS = 20
COMMANDS = ["tfmatrix list", "tfmatrix run", "tfmatrix run --changed", "pytest -q"]


def make_project(root, cells):
    (root / "engine").write_text("#!/bin/sh\n")
    engines = ", ".join(f"{{version: 1.{minor}.0, path: engine}}" for minor in range(VERSIONS))
    (root / "matrix.yaml").write_text(f"engines: {{terraform: [{engines}]}}\n")
    for number in range(cells // VERSIONS):
        case = root / "cases" / f"case-{number}"
        case.mkdir(parents=True)
        (case / "case.yaml").write_text("expect: {when: {terraform: '>= 1.10'}, no_warning: deprecated}\n")
        (case / "main.tf").write_text(f'output "n" {{ value = {number} }}\n')


def measure(command, root):
    env = os.environ | {"TFMATRIX_CACHE": str(root / ".store"), "TFMATRIX_RUNTIME": "sandbox"}
    quiet, started = subprocess.DEVNULL, time.perf_counter()
    words = [sys.executable, "-m", *command.split()]
    process = subprocess.Popen(words, cwd=root, env=env, stdout=quiet, stderr=quiet)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return f"{command:<24}{time.perf_counter() - started:7.2f} s {usage.ru_maxrss // 1024:5} MB"


for cells in map(int, sys.argv[1:] or ["1000", "10000"]):
    with tempfile.TemporaryDirectory() as folder:
        make_project(Path(folder), cells)
        print(f"{cells:,} cells")
        for command in COMMANDS:
            print(f"  {measure(command, Path(folder))}", flush=True)
