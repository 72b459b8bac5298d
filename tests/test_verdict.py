import pytest

from tfmatrix.compare.verdict import judge
from tfmatrix.model.results import Diagnostic, Observation
from tfmatrix.spec.rules import Rule

BOOM = (Diagnostic("error", "Invalid value", "It must be\n  a list.", code="secret = quoted_source"),)
OLD = (Diagnostic("warning", "Deprecated", "Use the other one."),)
PASSED = Observation("pass")
FAILED = Observation("fail", "plan", diagnostics=BOOM)
FAILS = {"outcome": "fail", "step": "plan", "error": "must be a list"}


def planned(outputs=None, actions=None):
    return Observation("pass", outputs=outputs or {}, actions=actions or {})


@pytest.mark.parametrize(
    ("seen", "rule", "verdict"),
    [
        (PASSED, {}, "expected"),
        (FAILED, {}, "regressed"),
        (Observation("timeout", "plan"), {}, "regressed"),
        (PASSED, FAILS, "fixed"),
        (FAILED, FAILS, "expected"),
        (FAILED, FAILS | {"step": "validate"}, "changed"),
        (FAILED, FAILS | {"error": ["Invalid value", "something else"]}, "changed"),
        (FAILED, FAILS | {"error": r"/value It \w+ be/"}, "expected"),
        (FAILED, FAILS | {"error": "quoted_source"}, "changed"),
        (FAILED, {"outcome": "crash"}, "changed"),
        (Observation("fail", "plan", diagnostics=OLD), FAILS | {"error": "Deprecated"}, "changed"),
        (Observation("pass", diagnostics=OLD), {"warning": "other one"}, "expected"),
        (Observation("pass", diagnostics=OLD), {"no_warning": "Deprecated"}, "changed"),
        (PASSED, {"warning": "Deprecated"}, "changed"),
        (planned({"n": 1}), {"outputs": {"n": 1.0}}, "expected"),
        (planned({"n": [1]}), {"outputs": {"n": [True]}}, "changed"),
        (planned({"n": "1"}), {"outputs": {"n": 1}}, "changed"),
        (planned({}), {"outputs": {"n": None}}, "changed"),
        (planned(actions={"a.b": "no-op", "data.c.d": "read"}), {"actions": {}}, "expected"),
        (planned(actions={"a.b": "update"}), {"actions": {}}, "changed"),
        (planned(actions={}), {"actions": {"a.b": "no-op"}}, "changed"),
    ],
)
def test_verdicts(seen, rule, verdict):
    judgement = judge(seen, Rule.model_validate(rule))
    assert judgement.verdict == verdict
    assert bool(judgement.mismatches) == (verdict != "expected")


@pytest.mark.parametrize("outcome", ["skipped", "unavailable", "blocked", "error"])
@pytest.mark.parametrize("rule", [{}, FAILS | {"error": "another"}])
def test_a_cell_that_did_not_run_has_no_verdict(outcome, rule):
    assert judge(Observation(outcome, "plan", diagnostics=BOOM), Rule.model_validate(rule)).verdict is None


@pytest.mark.parametrize(
    ("outcome", "becomes"), [("skipped", "fail"), ("blocked", "fail"), ("error", "error")]
)
def test_a_named_error_beats_skipped_and_blocked_but_never_machine_trouble(outcome, becomes):
    judgement = judge(Observation(outcome, "plan", diagnostics=BOOM), Rule.model_validate(FAILS))
    assert judgement.seen.outcome == becomes


def test_made_up_values_cannot_surprise():
    judgement = judge(Observation("pass", guessed=("ignition_config",)), Rule.model_validate(FAILS))
    assert (judgement.seen.outcome, judgement.verdict) == ("unavailable", None)
    unjudged = judge(Observation("fail", "plan", diagnostics=BOOM, guessed=("ignition_config",)), None)
    assert unjudged.seen.outcome == "unavailable"
