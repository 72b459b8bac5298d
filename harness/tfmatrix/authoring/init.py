"""The files of a new project."""

import os
from collections.abc import Iterator
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.hcl.file_kinds import config_names
from tfmatrix.matrix.discovery import CASE_NAMES, MATRIX_NAMES, find_root, spec_file
from tfmatrix.spec.models import KINDS, schema_text

WORKFLOW = ".github/workflows/tfmatrix.yml"
CHECK_WORKFLOW = ".github/workflows/tfmatrix-check.yml"
EXAMPLE = "cases/example"

_MATRIX = """\
# The versions that every case runs on, unless it lists its own.
# 1.5.7 is that release, 1.5 its newest patch, and 1.x the newest patch of each minor series.
engines:
  terraform: [latest]
  # opentofu: [latest]
# providers:
#   random: [3.1.0, latest]
"""
_CHECK_MATRIX = """\
# Settings of `tfmatrix check`.
check:
  require: plan
  # exclude: [docs/snippets]
  # accept:
  #   - {finding: opentofu, reason: We support only Terraform.}
"""
_CASE = """\
title: templatefile() panics when its variables are a sensitive map
issue: https://github.com/hashicorp/terraform/issues/36123
engines:
  terraform: [1.10.0, 1.10.2]
# The first rule whose `when` matches applies. A cell that matches none must pass.
expect:
  - when: {terraform: ">= 1.10, < 1.10.2"}
    outcome: crash
    step: validate
    error: value is marked, so must be unmarked first
"""
_CONFIGURATION = """\
output "greeting" {
  value     = templatefile("${path.module}/greeting.tftpl", sensitive({ name = "world" }))
  sensitive = true
}
"""


def start_project(folder: Path, *, ci: bool) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written. An existing project gets no example, and no file is replaced."""
    if folder.exists() and not folder.is_dir():
        raise Fatal(f"{folder} is not a folder.", "Name a folder, or one to make.")
    files = {_schema_path(kind): schema_text(kind) for kind in KINDS}
    checks = ci and holds_only_modules(folder)
    if matrix := spec_file(folder, MATRIX_NAMES):
        yield matrix, False
        files = {} if ci else files
    elif checks:
        files = {_schema_path("matrix"): schema_text("matrix")}
        files["matrix.yaml"] = _hint(folder, folder, "matrix") + _CHECK_MATRIX
    else:
        if not os.path.lexists(folder / EXAMPLE):
            files[f"{EXAMPLE}/main.tf"] = _CONFIGURATION
            files[f"{EXAMPLE}/greeting.tftpl"] = "Hello, ${name}!\n"
            files[f"{EXAMPLE}/case.yaml"] = _hint(folder, folder / EXAMPLE, "case") + _CASE
        files["matrix.yaml"] = _hint(folder, folder, "matrix") + _MATRIX
    if checks:
        files[CHECK_WORKFLOW] = Path(__file__).with_name("module_ci.yml").read_text(encoding="utf-8")
    elif ci:
        files[WORKFLOW] = workflow_text()
    for name, text in files.items():
        path = folder / name
        if absent := not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        yield path, absent
    yield folder / ".gitignore", _ignore_history(folder / ".gitignore")


def holds_only_modules(folder: Path) -> bool:
    """Whether it is a module's repository: it has a configuration, and no cases."""
    found = False
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        if any(name.lower() in CASE_NAMES for name in names):
            return False
        found = found or bool(config_names(names, with_tofu=True))
    return found and not (folder / "cases").is_dir()


def workflow_text() -> str:
    """The nightly GitHub Actions workflow that `init --ci` writes."""
    return Path(__file__).with_name("nightly.yml").read_text(encoding="utf-8")


def project_folder(named: Path | None, *, ci: bool) -> Path:
    """`--ci` alone, anywhere in a project, is meant for that project."""
    return named or (find_root(Path.cwd()) if ci else None) or Path.cwd()


def schema_hint(root: Path, folder: Path, kind: str) -> str:
    """The comment that points an editor at the project's copy of the schema, if it has one."""
    return _hint(root, folder, kind) if (root / _schema_path(kind)).is_file() else ""


def _hint(root: Path, folder: Path, kind: str) -> str:
    return f"# yaml-language-server: $schema={os.path.relpath(root / _schema_path(kind), folder)}\n"


def _schema_path(kind: str) -> str:
    return f".schemas/{kind}.schema.json"


def _ignore_history(path: Path) -> bool:
    present = path.read_bytes() if path.exists() else b""
    if any(line.strip().strip(b"/") == b".tfmatrix" for line in present.splitlines()):
        return False
    newline = b"\r\n" if b"\r\n" in present else b"\n"
    with path.open("ab") as file:
        file.write((newline if present and not present.endswith(b"\n") else b"") + b".tfmatrix/" + newline)
    return True
