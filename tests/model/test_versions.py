import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import case
from tfmatrix.model.selectors import Range, Selector
from tfmatrix.model.versions import Constraint, Version

V = Version.parse
numbers = st.tuples(*[st.integers(0, 12)] * 3)
releases = numbers.map(Version)
versions = st.builds(Version, numbers, st.sampled_from(["", "rc1", "rc2", "rc10", "beta.2", "1"]))
near_misses = st.text("0123456789.,<>=!~vx*-+ \t²a", max_size=14)


def test_versions_sort_as_terraform_sorts_them():
    ordered = ["0.9.11", "0.10.0", "1.6.0-1", "1.6.0-beta1", "1.6.0-rc10", "1.6.0-rc2", "1.6.0", "1.10.0"]
    assert sorted(set(ordered), key=V) == ordered
    assert V("v1.2") == V("1.2.0+build") == V("1.2.0.0")


@pytest.mark.parametrize(
    ("constraint", "version", "for_engine", "for_provider"),
    [
        ("~> 1.2.3", "1.2.9", True, True),
        ("~> 1.2.3", "1.3.0", False, False),
        ("~> 0.12", "0.15.5", True, True),
        ("~> 0.12", "1.0.0", False, False),
        ("~> 1", "2.0.0", True, False),
        ("= 1.2", "1.2.1", False, False),
        (">= 1.0", "1.6.0-rc1", False, False),
        (">= 1.6.0-beta1", "1.6.0-rc1", True, False),
        ("1.6.0-rc1", "1.6.0-rc1", True, True),
        ("!= 1.0.0", "1.6.0-rc1", True, False),
        ("~> 1.2.0-rc1", "1.2.5", False, True),
    ],
)
def test_the_two_dialects_of_constraints(constraint, version, for_engine, for_provider):
    parsed = Constraint.parse(constraint)
    assert parsed.allows(V(version)) is for_engine
    assert parsed.allows(V(version), for_provider=True) is for_provider


@pytest.mark.parametrize(
    ("selector", "picked"),
    [
        ("1.5.7", "1.5.7"),
        ("v1.5.7", "1.5.7"),
        ("1.5", "1.5.7"),
        ("1.5.x", "1.5.7"),
        ("1.10", "1.10.3"),
        ("1", "1.10.3"),
        ("1.x", "1.1.9 1.5.7 1.10.3"),
        (">= 1.3, < 1.10", "1.5.7"),
        ("Latest", "2.0.0"),
        ("2.1.0-rc1", "2.1.0-rc1"),
        ("2.1", ""),
    ],
)
def test_selectors(selector, picked):
    known = map(V, ["0.13.7", "1.1.9", "1.5.0", "1.5.7", "1.10.3", "2.0.0", "2.1.0-rc1"])
    assert " ".join(map(str, Selector.parse(selector).pick(known))) == picked


def test_a_condition_reads_a_bare_series_whole_and_a_prerelease_as_its_release():
    assert Range.parse("1.10").holds(V("1.10.3"))
    assert not Range.parse("1.1").holds(V("1.10.3"))
    assert Range.parse(">= 1.6").holds(V("1.6.0-rc1"))
    assert Range.parse("any").holds(None)
    assert not Range.parse(">= 0").holds(None)


@given(versions, versions)
def test_text_and_order_agree(first, second):
    assert V(str(first)) == first
    assert [first < second, first == second, first > second].count(True) == 1


@given(releases, releases)
def test_a_pessimistic_constraint_is_a_range(bound, version):
    major, minor, _ = bound.numbers
    spelt_out = Constraint.parse(f">= {bound}, < {major}.{minor + 1}")
    assert Constraint.parse(f"~> {bound}").allows(version) == spelt_out.allows(version)


@given(st.lists(versions), releases)
def test_a_range_picks_the_newest_stable_patch_of_each_series(known, floor):
    fitting = [version for version in known if not version.label and version >= floor]
    newest = {max(v for v in fitting if v.series == version.series) for version in fitting}
    assert Selector.parse(f">= {floor}").pick(known) == sorted(newest)


@given(near_misses, versions)
def test_any_text_is_a_selector_or_is_refused(text, version):
    try:
        selector = Selector.parse(text)
    except ValueError as error:
        assert "is not a version selector" in str(error)
    else:
        assert Selector.parse(selector.text).pick([version]) == selector.pick([version])


def test_real_engines_agree_on_constraints(project):
    """A rule that expects the engine's complaint makes the cell run even where the harness would skip it."""
    on_engine = [
        "~> 1",
        "~> 1.5",
        "~> 1.5.8",
        "~> 0.12",
        "= 1.5",
        "v1.5.7",
        "> 1.5.7",
        "!= 1.5.7, >= 1",
        "<=1.5.7.0",
    ]
    on_provider = ["~> 2", "~> 3", "~> 3.1.0", "= 3.2", ">= 3.2.4, != 3.2.3", "< 3.2.4"]
    spec = "providers: {'null': 3.2.4}\nexpect: {outcome: fail, error: /Core version|provider packages/}\n"
    files, allowed = {}, {}
    for number, text in enumerate(on_engine + on_provider):
        if text in on_engine:
            block, allowed[f"c{number}"] = (
                f'required_version = "{text}"',
                Constraint.parse(text).allows(V("1.5.7")),
            )
        else:
            block = f'required_providers {{\n null = {{ version = "{text}" }}\n}}'
            allowed[f"c{number}"] = Constraint.parse(text).allows(V("3.2.4"), for_provider=True)
        files |= case(f"c{number}", f'terraform {{\n{block}\n}}\nresource "null_resource" "a" {{}}\n', spec)
    cells = project(files).run("--terraform", "1.5.7", "--direct").cells
    assert {cell["case"]: cell["outcome"] for cell in cells} == {
        name: "pass" if fits else "fail" for name, fits in allowed.items()
    }
