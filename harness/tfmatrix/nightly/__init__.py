"""The GitHub Actions workflow that `tfmatrix init --ci` writes."""

from importlib.resources import files


def workflow_text() -> str:
    return (files("tfmatrix.nightly") / "workflow.yml").read_text(encoding="utf-8")
