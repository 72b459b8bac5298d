"""Installed as a user would, away from the checkout."""

import ast
import json
import os
import re
import shutil
import site
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.conftest import REPOSITORY
from tests.samples import case

IN_THE_EMULATOR = {"moto", "werkzeug"}  # it has a Python of its own


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_a_case(project, tmp_path, origin):
    source, target = tmp_path / "source", tmp_path / "installed"
    for name in ("harness", "containers"):
        shutil.copytree(
            REPOSITORY / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, source)
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "source"]):
            run("git", *arguments, cwd=source)
        package = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, package)
    shutil.rmtree(source)
    folder = project(case("a", 'resource "null_resource" "a" {}', "providers: {'null': 3.2.4}"))
    # Without `site`, the checkout's editable install cannot stand in for a file that the package lacks.
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    command = [sys.executable, "-S", target / "bin/tfmatrix", "run", "--json", "--report", "report"]
    assert json.loads(run(*command, cwd=folder.root, env=env))["cells"][0]["verdict"] == "expected"
    assert (target / "tfmatrix/runtime/Dockerfile").read_text() == (
        REPOSITORY / "containers/Dockerfile"
    ).read_text()


def test_what_is_imported_is_declared():
    def normal(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    imported = set()
    for path in (REPOSITORY / "harness").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    outside = imported - sys.stdlib_module_names - {"tfmatrix"} - IN_THE_EMULATOR
    providers = packages_distributions()
    requirements = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    declared = {normal(re.match(r"[\w.-]+", requirement)[0]) for requirement in requirements}
    assert {name for name in outside if not declared & set(map(normal, providers.get(name, ())))} == set()
