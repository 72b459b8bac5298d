"""Reports whose runs were observed without tfmatrix. They lie beside the repository, if at all."""

import json

import pytest

from tests.conftest import REPOSITORY

REPORTS = REPOSITORY.parent / "shared" / "truth" / "regressions"
ENGINES = {"terraform-1.9.8": "terraform", "terraform-1.10.0": "terraform", "tofu-1.11.5": "opentofu"}

pytestmark = pytest.mark.skipif(not REPORTS.is_dir(), reason="needs the observed reports")


@pytest.mark.parametrize(
    "name", ["templatestring-null-crash", "yamldecode-underscore-number", "element-negative-tuple"]
)
def test_a_report_becomes_a_case_that_agrees_with_it(project, name):
    truth = json.loads((REPORTS / name / "truth.json").read_text())
    runs = [run for run in truth["runs"] if run["engine"] in ENGINES]
    flags = [f"--{ENGINES[run['engine']]}={run['engine'].partition('-')[2]}" for run in runs]
    folder = project()
    made = folder.cli(
        "new", name, "--from", REPORTS / name / "config", "--issue", truth["url"], *flags, "--json"
    )
    for run, cell in zip(runs, made.cells, strict=True):
        assert (cell["outcome"], cell["step"]) == (run["outcome"], run["step"])
        assert cell["outputs"] == run.get("outputs", cell["outputs"])
    ran = folder.run()
    behaviours = {str([run[key] for key in ("outcome", "message")] + [run.get("outputs")]) for run in runs}
    assert (ran.status, len({cell["expected"] for cell in ran.cells})) == (0, len(behaviours))
