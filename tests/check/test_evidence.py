"""What a result proves, which release comes next, and whose number `required_version` is held against."""

import operator

import pytest

from tests.samples import cell_run
from tfmatrix.compare.evidence import reading_of
from tfmatrix.compare.releases import around_majors, gaps
from tfmatrix.matrix.folders import FolderLoader
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.versions import Version
from tfmatrix.workspace.layout import PROVIDERS_FILE

RELEASES = [Version((major, minor, 0)) for major in (4, 5, 6) for minor in range(60)]


def result(outcome, step=None, file="main.tf", line=1):
    errors = (Diagnostic("error", "Wrong", file=file, line=line),) if step else ()
    return cell_run(outcome, step, diagnostics=errors)


@pytest.mark.parametrize(
    ("tried", "reference", "state"),
    [
        (result("fail", "plan"), result("pass"), "fails"),
        (result("crash", "plan"), result("pass"), "fails"),
        (result("fail", "validate", line=2), result("blocked", "plan"), "fails"),
        (result("fail", "plan", line=2), result("blocked", "plan"), "validated"),
        (result("blocked", "plan"), result("pass"), "validated"),
        (result("fail", "validate"), result("fail", "plan"), "untried"),
        (result("fail", "init", line=2), result("fail", "validate"), "untried"),
        (result("fail", "validate", PROVIDERS_FILE), result("pass"), "untried"),
        (result("blocked", "init"), result("pass"), "untried"),
        (result("skipped", "validate"), result("pass"), "untried"),
        (result("error", "plan"), result("pass"), "untried"),
        (result("timeout", "plan"), result("pass"), "untried"),
        (result("unavailable"), result("pass"), "untried"),
    ],
)
def test_a_version_is_blamed_only_where_another_got_further(tried, reference, state):
    assert reading_of(tried, reference).state == state


@pytest.mark.parametrize(("floor", "most"), [("6.0.0", 5), ("5.0.0", 5), ("5.37.0", 11), ("4.21.0", 11)])
def test_the_search_finds_a_floor_among_180_releases_and_tries_majors_first(floor, most):
    floor, seen = Version.parse(floor), {}
    wanted = [RELEASES[9], RELEASES[10], RELEASES[-1]]
    while wanted:
        seen |= {version: "works" if version >= floor else "fails" for version in wanted}
        wanted = [
            gap.middle(around_majors(RELEASES)) for gap in gaps(seen, operator.ne, RELEASES) if gap.between
        ]
    assert min(version for version in seen if seen[version] == "works") == floor
    assert RELEASES[RELEASES.index(floor) - 1] in seen
    assert len(seen) <= most + 2


def test_opentofu_is_held_to_required_version_only_where_it_enforces_it(project):
    root = project({"main.tf": 'terraform {\n  required_version = ">= 1.14"\n}\n'}, matrix=None).root
    with Project(root) as opened:
        folder = FolderLoader(opened, {"check": Request()}, "private").load(root)
    assert not folder.claims("opentofu", Version.parse("1.11.5"))
    assert folder.claimed("opentofu", Version.parse("1.12.0")) == []
    assert not folder.claims("terraform", Version.parse("1.12.0"))
