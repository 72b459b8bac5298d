import pytest

from tests.samples import observed
from tfmatrix.compare.verdict import judge
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.versions import Version
from tfmatrix.spec.rules import Rule, rule_for

OLD, NEW = {"terraform": "<1.5"}, {"terraform": ">=1.5"}
FAILS = {"outcome": "fail", "error": "Boom"}
WRONG, RIGHT = {"outputs": {"n": 1}}, {"outputs": {"n": 2}}
SEEN = {
    "wrong": observed("pass", outputs={"n": 1}, actions={}),
    "right": observed("pass", outputs={"n": 2}, actions={}),
    "other": observed("pass", outputs={"n": 3}, actions={}),
    "fail": observed("fail", "plan", diagnostics=(Diagnostic("error", "Boom"),)),
    "crash": observed("crash", "plan"),
}
SILENT = [{"when": OLD, "bug": True, **WRONG}]
REFUSED_LATER = [{"when": OLD, "bug": True}, {"bug": False, **FAILS}]
UNMARKED = [{"when": OLD, **WRONG}, RIGHT]
TOO_OLD = [{"when": OLD, "unsupported": True, **FAILS}]


def judged(specs, version, seen):
    rules = [Rule.model_validate(spec) for spec in specs]
    return judge(SEEN[seen], rule_for(rules, {"terraform": Version.parse(version)}), rules)


@pytest.mark.parametrize(
    ("rules", "version", "seen", "verdict", "bug"),
    [
        ([], "1.0.0", "right", "expected", False),
        ([RIGHT], "1.0.0", "right", "expected", False),
        ([{"when": OLD, **FAILS}], "1.0.0", "fail", "expected", True),
        ([{"when": OLD, **FAILS}], "1.0.0", "right", "fixed", False),
        ([{"when": OLD, **FAILS}], "1.9.0", "fail", "regressed", True),
        ([{"when": OLD, **FAILS}, {"when": NEW, **RIGHT}], "1.9.0", "right", "expected", False),
        ([{"when": OLD, **RIGHT}, RIGHT], "1.9.0", "right", "expected", False),
        ([{"when": OLD, "bug": True, **FAILS}, {"bug": False, **RIGHT}], "1.0.0", "right", "fixed", False),
        (SILENT, "1.0.0", "wrong", "expected", True),
        (SILENT, "1.0.0", "right", "fixed", False),
        (SILENT, "1.0.0", "fail", "changed", None),
        (SILENT, "1.9.0", "right", "expected", False),
        (SILENT, "1.9.0", "wrong", "regressed", True),
        ([*SILENT, RIGHT], "1.0.0", "other", "changed", None),
        ([*SILENT, RIGHT], "1.9.0", "wrong", "regressed", True),
        (
            [*SILENT, {"when": {"terraform": "1.5"}, "bug": False, **RIGHT}],
            "1.9.0",
            "other",
            "expected",
            False,
        ),
        ([*SILENT, {"when": {"terraform": "1.5"}, **FAILS}], "1.5.0", "wrong", "changed", True),
        (REFUSED_LATER, "1.0.0", "right", "expected", True),
        (REFUSED_LATER, "1.0.0", "fail", "fixed", False),
        (REFUSED_LATER, "1.9.0", "fail", "expected", False),
        (REFUSED_LATER, "1.9.0", "right", "regressed", True),
        (REFUSED_LATER, "1.9.0", "crash", "regressed", None),
        (UNMARKED, "1.0.0", "wrong", "expected", None),
        (UNMARKED, "1.0.0", "right", "changed", None),
        (UNMARKED[:1], "1.0.0", "wrong", "expected", None),
        (UNMARKED[:1], "1.9.0", "right", "expected", None),
        ([{"when": OLD, **WRONG}, {"bug": False, **RIGHT}], "1.0.0", "wrong", "expected", None),
        (TOO_OLD, "1.0.0", "fail", "expected", False),
        (TOO_OLD, "1.0.0", "right", "changed", False),
        (TOO_OLD, "1.9.0", "fail", "regressed", False),
    ],
)
def test_which_behaviour_is_the_bug(rules, version, seen, verdict, bug):
    judgement = judged(rules, version, seen)
    assert (judgement.verdict, judgement.bug) == (verdict, bug)
    assert bool(judgement.mismatches) == (verdict != "expected")


def test_passes_that_differ_get_different_letters():
    pair = judged(UNMARKED, "1.0.0", "wrong"), judged(UNMARKED, "1.9.0", "right")
    assert [judgement.alternative for judgement in pair] == ["a", "b"]


def test_a_release_without_the_feature_says_so():
    assert judged(TOO_OLD, "1.0.0", "fail").unsupported
    assert not judged(TOO_OLD, "1.0.0", "right").unsupported
