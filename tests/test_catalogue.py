"""What every case in the catalogue must have. No engine runs."""

import re
from collections import Counter

import pytest

from tests.conftest import REPOSITORY
from tfmatrix.compare.verdict import meaning_of
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.yaml_file import YamlFile

CASES = {
    path.parent: YamlFile.read(path).load(CaseSpec) for path in sorted(REPOSITORY.glob("cases/*/*/case.yaml"))
}

each_case = pytest.mark.parametrize("case", CASES.values(), ids=[folder.name for folder in CASES])


def meanings(case):
    variants = case.merged_variants().values()
    return [meaning_of(rule, variant.expect) for variant in variants for rule in variant.expect]


def test_every_folder_is_a_case():
    assert CASES
    assert {folder for folder in REPOSITORY.glob("cases/*/*") if folder.is_dir()} == set(CASES)


def test_no_two_cases_share_a_title_or_a_report():
    for said in ([case.title for case in CASES.values()], [case.issue for case in CASES.values()]):
        assert [text for text, times in Counter(said).items() if times > 1] == []


@each_case
def test_a_case_has_a_title_and_links_its_report(case):
    assert case.title.strip()
    assert re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+/(issues|pull)/\d+", case.issue or "")


@each_case
def test_some_rule_is_the_bug_or_the_missing_feature(case):
    if "feature" in case.tags:
        assert any(meaning.unsupported for meaning in meanings(case))
    else:
        assert any(meaning.bug for meaning in meanings(case))


@each_case
def test_no_rule_leaves_open_whether_it_is_the_bug(case):
    assert None not in [meaning.bug for meaning in meanings(case)]
