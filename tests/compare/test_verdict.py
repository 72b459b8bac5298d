import pytest

from tests.samples import observed
from tfmatrix.compare.verdict import judge
from tfmatrix.model.not_run import Excluded, MachineFailure, NeedsCloud, NoBuild
from tfmatrix.model.results import Diagnostic
from tfmatrix.spec.rules import Rule

BOOM = (Diagnostic("error", "Invalid value", "It must be\n  a list.", code="secret = quoted_source"),)
OLD = (Diagnostic("warning", "Deprecated", "Use the other one."),)
PASSED = observed("pass")
FAILED = observed("fail", "plan", diagnostics=BOOM)
FAILS = {"outcome": "fail", "step": "plan", "error": "must be a list"}


def stopped(outcome):
    cause = {"skipped": Excluded, "unavailable": NoBuild, "blocked": NeedsCloud, "error": MachineFailure}[
        outcome
    ]
    return observed("fail", diagnostics=BOOM, not_run=cause("why"))


def planned(outputs=None, actions=None):
    return observed("pass", outputs=outputs or {}, actions=actions or {})


@pytest.mark.parametrize(
    ("seen", "rule", "verdict"),
    [
        (PASSED, {}, "expected"),
        (FAILED, {}, "regressed"),
        (observed("timeout", "plan"), {}, "regressed"),
        (PASSED, FAILS, "fixed"),
        (FAILED, FAILS, "expected"),
        (FAILED, FAILS | {"step": "validate"}, "changed"),
        (FAILED, FAILS | {"error": ["Invalid value", "something else"]}, "changed"),
        (FAILED, FAILS | {"error": r"/value It \w+ be/"}, "expected"),
        (FAILED, FAILS | {"error": "quoted_source"}, "changed"),
        (FAILED, {"outcome": "crash"}, "changed"),
        (observed("fail", "plan", diagnostics=OLD), FAILS | {"error": "Deprecated"}, "changed"),
        (observed("pass", diagnostics=OLD), {"warning": "other one"}, "expected"),
        (observed("pass", diagnostics=OLD), {"no_warning": "Deprecated"}, "changed"),
        (PASSED, {"warning": "Deprecated"}, "changed"),
        (planned({"n": 1}), {"outputs": {"n": 1.0}}, "expected"),
        (planned({"n": [1]}), {"outputs": {"n": [True]}}, "changed"),
        (planned({"n": "1"}), {"outputs": {"n": 1}}, "changed"),
        (planned({}), {"outputs": {"n": None}}, "changed"),
        (planned(actions={"a.b": "no-op", "data.c.d": "read"}), {"actions": {}}, "expected"),
        (planned(actions={"a.b": "update"}), {"actions": {}}, "changed"),
        (planned(actions={}), {"actions": {"a.b": "no-op"}}, "changed"),
        (observed("pass", stdout="a\n  b"), {"stdout": "a b"}, "expected"),
        (observed("pass", stdout="a b"), {"stdout": ["a", "/^b/"]}, "changed"),
        (PASSED, {"stdout": "/^/"}, "changed"),
        (observed("pass", tests={"a": "pass", "b": "skip"}), {"tests": {"b": "skip"}}, "expected"),
        (observed("pass", tests={"a": "pass"}), {"tests": {"b": "pass"}}, "changed"),
        (
            observed("pass", files={"a": "x\n  y", "b": None}),
            {"files": {"a": "/^  y$/", "b": None}},
            "expected",
        ),
        (observed("pass", files={"a": "x\ny"}), {"files": {"a": "x\n  y"}}, "changed"),
        (observed("pass", files={"a": ""}), {"files": {"a": None}}, "changed"),
        (observed("pass", files={"a": None}), {"files": {"a": ""}}, "changed"),
        (planned({"n": 1}), {"at": {"plan": {"outputs": {"n": 1}}}}, "expected"),
        (planned({"n": 1}), {"at": {"plan": {"outputs": {"n": 2}}}}, "changed"),
        (planned({"n": 1}), {"at": {"apply": {"outputs": {"n": 1}}}}, "changed"),
        (PASSED, {"actions": {}}, "changed"),
    ],
)
def test_verdicts(seen, rule, verdict):
    judgement = judge(seen, Rule.model_validate(rule))
    assert judgement.verdict == verdict
    assert bool(judgement.mismatches) == (verdict != "expected")


@pytest.mark.parametrize("outcome", ["skipped", "unavailable", "blocked", "error"])
@pytest.mark.parametrize("rule", [{}, FAILS | {"error": "another"}])
def test_a_cell_that_did_not_run_has_no_verdict(outcome, rule):
    assert judge(stopped(outcome), Rule.model_validate(rule)).verdict is None


@pytest.mark.parametrize(
    ("outcome", "becomes"), [("skipped", "fail"), ("blocked", "fail"), ("error", "error")]
)
def test_a_named_error_beats_skipped_and_blocked_but_never_machine_trouble(outcome, becomes):
    judgement = judge(stopped(outcome), Rule.model_validate(FAILS))
    assert judgement.seen.outcome == becomes


def test_made_up_values_cannot_surprise():
    judgement = judge(observed("pass", guessed=("ignition_config",)), Rule.model_validate(FAILS))
    assert (judgement.seen.outcome, judgement.verdict) == ("unavailable", None)
    unjudged = judge(observed("fail", "plan", diagnostics=BOOM, guessed=("ignition_config",)), None)
    assert unjudged.seen.outcome == "unavailable"
