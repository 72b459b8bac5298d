"""Rules from made-up results: whatever was seen, what is written holds for it."""

from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import cell_run
from tfmatrix.authoring.case_text import rule_lines, with_rules
from tfmatrix.authoring.expectations import holds_for
from tfmatrix.authoring.inference import Toolchains, infer
from tfmatrix.errors import Fatal
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.versions import Version
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.rules import first_unreachable, rule_for
from tfmatrix.spec.yaml_file import YamlFile

RANDOM, TLS = "hashicorp/random", "hashicorp/tls"


def failure(summary, detail="", outcome="fail", step="plan"):
    return {"outcome": outcome, "step": step, "diagnostics": (Diagnostic("error", summary, detail),)}


def passing(outputs=None, actions=None, warning=None):
    warnings = (Diagnostic("warning", warning),) if warning else ()
    return {"outcome": "pass", "outputs": outputs or {}, "actions": actions or {}, "diagnostics": warnings}


def at(version, engine="terraform", **providers):
    others = {f"hashicorp/{name}": Version.parse(text) for name, text in providers.items()}
    return {engine: Version.parse(version), **others}


def result(fields):
    return cell_run(**fields)


def recorded(points, text="", **others):
    """The rules as they are read back from the file. A point is a toolchain and each of its runs."""
    file = YamlFile.parse(Path("case.yaml"), text)
    ran = [(versions, [result(run) for run in runs]) for versions, *runs in points]
    rules = infer(Toolchains(ran, **others), file.load(CaseSpec).expect)
    return with_rules(file, {"main": rules}).load(CaseSpec).expect


def written(*arguments, **others):
    return "\n".join(line[2:] for line in rule_lines(recorded(*arguments, **others))[1:])


ENGINES = [("terraform", v) for v in ("0.12.31", "0.13.7", "1.9.8", "1.10.0", "1.10.1", "1.10.2", "1.11.2")]
ENGINES += [("opentofu", v) for v in ("1.9.1", "1.10.0", "1.11.5")]
TOOLCHAINS = [
    {name: Version.parse(version), RANDOM: Version.parse(random), TLS: Version.parse(tls)}
    for (name, version), random, tls in product(ENGINES, ("2.3.0", "3.4.1", "3.4.2"), ("3.1.0", "4.0.4"))
] + [{"terraform": Version.parse("0.9.11"), RANDOM: None, TLS: None}]
AWKWARD = st.sampled_from(["25_000", "no", "1e5", "null", "", "a: b", "#", "0.10", "*x", "a\nb", "<<", "'\""])
TEXT = AWKWARD | st.text(st.characters(codec="utf-8"), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9).map(lambda n: round(n, 3)) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
WORDS = st.lists(st.sampled_from(["value", "is", "null", '"a"', "[-1]", "/tmp/x", "0xc00", "ends.", "so:"]))
BEHAVIOURS = st.one_of(
    st.builds(
        failure,
        st.sampled_from(["Invalid value", "Unsupported attribute", "panic: nil map"]),
        WORDS.map(" ".join),
        st.sampled_from(["fail", "crash"]),
        st.sampled_from(["validate", "plan"]),
    ),
    st.just({"outcome": "timeout", "step": "plan"}),
    st.builds(
        passing,
        st.dictionaries(st.sampled_from(["a", "null"]), VALUES),
        st.dictionaries(st.sampled_from(["x.y", 'x.z["k"]']), st.sampled_from(["no-op", "replace", "read"])),
        st.sampled_from([None, "Argument is deprecated", "Version is old"]),
    ),
)


@st.composite
def observations(draw):
    behaviours = draw(st.lists(BEHAVIOURS, min_size=1, max_size=4))
    chosen = draw(
        st.dictionaries(st.sampled_from(range(len(TOOLCHAINS))), st.sampled_from(behaviours), min_size=1)
    )
    points = []
    for index, seen in chosen.items():
        too_old = TOOLCHAINS[index][RANDOM] is None
        points.append((TOOLCHAINS[index], seen | ({"outputs": None, "actions": None} if too_old else {})))
    return points


@given(observations(), observations())
def test_what_is_recorded_judges_its_own_observations_expected(first, second):
    text = ""
    for points in (first, second):  # the second time, over rules that may be wrong
        rules = recorded(points, text)
        assert first_unreachable(rules) is None
        for versions, seen in points:
            assert holds_for(rule_for(rules, versions), [result(seen)])
        text = "\n".join(rule_lines(rules))


@given(observations())
def test_there_is_at_most_one_rule_for_each_behaviour(points):
    assert len(recorded(points)) <= len({repr(seen) for _, seen in points})


def test_edges_are_round_and_a_behaviour_that_returns_is_one_rule():
    crash = failure("panic: runtime error: index out of range [-1]", outcome="crash")
    points = [
        (at("0.13.7"), crash),
        (at("1.9.8"), passing()),
        (at("1.10.3"), crash),
        (at("1.11.2"), passing()),
    ]
    assert written([*points, (at("1.11.5", "opentofu"), passing())]).splitlines() == [
        "- when:",
        '    - {terraform: "< 1.0"}',
        "    - {terraform: 1.10.x}",
        "  outcome: crash",
        "  step: plan",
        "  error: index out of range [-1]",
    ]


def test_a_change_in_a_provider_names_no_engine():
    points = [
        (at(version, engine, random=random), failure("Gone for good") if random > "3" else passing())
        for (engine, version), random in product(ENGINES, ("2.3.0", "3.7.2"))
    ]
    assert written(points).startswith('- when: {random: ">= 3.0"}\n')


def test_fragments_hold_nothing_that_varies():
    def run(word):
        return failure(
            "Read failed", f"open /tmp/c/x.txt at 0xc0001 for (sensitive): bad token {word} is unknown here"
        )

    [rule] = recorded([(at("1.5.7"), run("qzx"), run("wvb"))])
    assert rule.error == ["Read failed", "/bad token.+is unknown here/"]


def test_errors_that_differ_late_are_told_apart():
    first, second = (
        failure("Program failed", f"The program ended with an error. It said: {why}")
        for why in ("no such user", "the key is wrong")
    )
    rules = recorded([(at("1.5.7"), first), (at("1.9.8"), second)])
    assert [[holds_for(rule, [result(seen)]) for seen in (first, second)] for rule in rules] == [
        [True, False],
        [False, True],
    ]


def test_other_last_words_make_no_other_rule():
    stem = "cannot recursively call templatefile from inside"
    first, second = (failure("Bad call", f"{stem} {end}.") for end in ("itself", "another template function"))
    [rule] = recorded([(at("1.5.7"), first), (at("1.9.8"), second)])
    assert rule.error == ["Bad call", "cannot recursively call templatefile"]


def test_either_of_two_racing_errors_may_come():
    [rule] = recorded([(at("1.5.7"), failure("Left broke"), failure("Right (one) snapped"))])
    assert rule.error == [r"/Left broke|Right \(one\) snapped/"]


@pytest.mark.parametrize("old", ["", "expect: {outcome: fail, error: Left broke}"])
def test_errors_that_race_on_one_release_are_allowed_on_all(old):
    left, right = (
        failure("Left broke", "It is for the left."),
        failure("The right one snapped", "Ask for help."),
    )
    points = [(at("1.5.7"), left, left), (at("1.9.8"), left, right), (at("1.15.5"), right, right)]
    [rule] = recorded(points, old)
    assert rule.error == ["/Left broke.+It is for the left|The right one snapped/"]


OLD = """
expect:
  - {when: {terraform: "< 0.10"}, outcome: fail, error: unknown resource, note: from the report}
  - {when: {terraform: "< 1.8.4"}, outcome: fail, error: "/[Oo]ld words/", note: still so}
"""


@pytest.mark.parametrize("not_run", [[], [at("0.9.11")]])
def test_old_words_edges_and_rules_for_other_versions_stay(not_run):
    points = [(at("1.5.7"), failure("Old words")), (at("1.9.8"), failure("Newer trouble"))]
    rules = recorded(points, OLD, not_run=not_run)
    assert rule_for(rules, at("0.9.11")).note == "from the report"
    assert rule_for(rules, at("1.8.3")).error == ["/[Oo]ld words/"]
    assert rule_for(rules, at("1.8.4")).error == ["Newer trouble"]


def test_unsupported_is_kept_and_never_added():
    points = [(at("1.5.7"), failure("No such function")), (at("1.9.8"), failure("Quite another fault"))]
    old = 'expect: {when: {terraform: "< 1.8"}, unsupported: true, outcome: fail, error: such function}'
    assert [line.strip() for line in written(points, old).splitlines() if "unsupported" in line] == [
        "unsupported: true"
    ]


def test_a_step_that_changes_is_added_to_an_old_rule():
    points = [(at("1.5.7"), failure("Same", step="validate")), (at("1.15.5"), failure("Same", step="init"))]
    assert [rule.step for rule in recorded(points, "expect: {outcome: fail, error: Same}")] == [
        "validate",
        "init",
    ]


def test_plan_values_are_never_asked_of_an_old_engine():
    points = [(at("0.12.31"), passing({"a": 1})), (at("1.9.8"), passing({"a": "1"}))]
    rules = recorded(points, not_run=[at("0.11.0")])
    assert [rule_for(rules, at(v)).outputs for v in ("0.11.0", "0.12.31", "1.9.8")] == [
        None,
        {"a": 1},
        {"a": "1"},
    ]


def test_a_prerelease_that_differs_from_its_release_is_refused():
    with pytest.raises(Fatal, match="pre-release"):
        recorded([(at("1.10.0"), passing()), (at("1.10.0"), failure("Broken"))])


@pytest.mark.parametrize("when", ["opentofu: any", 'terraform: "< 1.9", opentofu: "< 1.10"'])
def test_what_a_rule_says_of_an_engine_that_did_not_run_is_kept(when):
    text = f"expect: [{{when: {{{when}}}, outputs: {{a: 7}}}}, {{outputs: {{a: 1}}}}]"
    rules = recorded([(at("1.5.7"), passing({"a": 7})), (at("1.9.8"), passing({"a": 2}))], text)
    assert rule_for(rules, at("1.9.1", "opentofu")).outputs == {"a": 7}
    assert rule_for(rules, at("1.11.5", "opentofu")).outputs == {"a": 7 if "any" in when else 1}
