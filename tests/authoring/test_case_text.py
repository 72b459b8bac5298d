"""Writing rules changes nothing else in the file."""

import re
from pathlib import Path

import pytest

from tests.conftest import REPOSITORY
from tfmatrix.authoring.case_text import rule_lines, save, with_rules
from tfmatrix.errors import Fatal
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.yaml_file import YamlFile

NEW = "expect:\n  - outcome: fail\n    error: new words\n"


def parsed(text):
    return YamlFile.parse(Path("case.yaml"), text)


def rewritten(text, *names, rules=NEW):
    """With new rules for the named variants."""
    wanted = {name: variant.expect for name, variant in parsed(text).load(CaseSpec).merged_variants().items()}
    return with_rules(parsed(text), wanted | dict.fromkeys(names, parsed(rules).load(CaseSpec).expect)).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", NEW),
        ("# only a comment", "# only a comment\n" + NEW),
        ("title: é😀 # kept", "title: é😀 # kept\n" + NEW.rstrip()),
        ("title: |\n  a # b\n\n# end\n", "title: |\n  a # b\n" + NEW + "\n# end\n"),
        ("Expect:\ntags: [a]\n", NEW + "tags: [a]\n"),
        ("expect:\n- warning: '#1'\n\n# next\ntags: a\n", NEW + "\n# next\ntags: a\n"),
        ("expect: # why\n  - warning: old # how\n", NEW.replace(":\n", ":\n  # why\n  # how\n", 1)),
        ("{title: a}", "{expect: [{outcome: fail, error: new words}], title: a}"),
        ("{expect: [], title: a}", "{expect: [{outcome: fail, error: new words}], title: a}"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_rules_change(before, after, newline):
    newline = newline if "\n" in before else "\n"
    assert rewritten(before.replace("\n", newline), "main") == after.replace("\n", newline)


@pytest.mark.parametrize(
    "value", ["{}", "", "{dir: x}", "*a", "\n    <<: *a", "\n    expect: *rules", "&b {}"]
)
def test_every_form_of_a_variant_takes_rules_of_its_own(value):
    head = "variants:\n  a: &a\n    timeout: 5\n    expect: &rules\n      - warning: old\n"
    text = rewritten(f"{head}  b: {value} # mine\n  c: {{}}\n", "b")
    variants = parsed(text).load(CaseSpec).variants
    assert text.startswith(head) and "# mine" in text
    assert [rule.error for rule in variants["b"].expect] == [["new words"]]
    assert variants["b"].timeout == (5 if "*a" in value else None)


SHARED = """\
variants:
  a:
    expect: &rules
      - outcome: fail
        error: &words
          - one, two
          - three
  b:
    expect: *rules
  c:
    expect: {outcome: crash, error: *words}
"""


def test_variants_go_on_sharing_rules_that_fit_both():
    text = rewritten(SHARED, "a", "b")
    assert "expect: &rules" in text and "expect: *rules" in text
    assert 'error: &words ["one, two", three]}' in text


def test_a_variant_keeps_its_rules_when_their_anchor_changes():
    variants = parsed(rewritten(SHARED, "a")).load(CaseSpec).variants
    assert [v.expect[0].error for v in variants.values()] == [["new words"], *[["one, two", "three"]] * 2]


def test_rules_of_the_whole_case_stay_there_while_all_variants_agree():
    text = "expect: {warning: old}\nvariants: {a: {}, b: }\n"
    assert rewritten(text, "a", "b") == NEW + "variants: {a: {}, b: }\n"
    assert rewritten(text, "b", rules="") == "expect: {warning: old}\nvariants: {a: {}, b: {expect: []}}\n"


def test_a_comment_stays_with_its_rule():
    text = "expect:\n  # first\n  - {when: {terraform: 1.5}, warning: a}\n  # second\n  - warning: b\n"
    rules = "expect: [{when: {terraform: 1.9}, warning: c}, {warning: b}]"
    assert rewritten(text, "main", rules=rules).endswith(
        "    warning: c\n  # second\n  - outcome: pass\n    warning: b\n"
    )


def test_a_comment_stays_with_a_rule_that_is_updated():
    text = "expect:\n  - {when: {terraform: 1.5}, warning: a}\n  # why\n  - {warning: b, outputs: {o: 1}}\n"
    rules = "expect: [{when: {terraform: 1.5}, warning: a}, {warning: b, outputs: {o: 2}}]"
    assert "warning: a\n  # why\n  - outcome: pass\n" in rewritten(text, "main", rules=rules)


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("cases/reports/*/case.yaml")), ids=lambda p: p.parent.name
)
def test_each_variant_of_a_real_case_can_be_rewritten(path):
    text = path.read_text()
    for name in parsed(text).load(CaseSpec).merged_variants():
        assert set(re.findall(r"# .*", rewritten(text, name))) == set(re.findall(r"# .*", text))


def test_a_layout_that_cannot_be_edited_gives_the_rules_to_paste():
    with pytest.raises(Fatal, match="new words"):
        rewritten("variants:\n  <<: {a: {}}\n", "a")
    assert rule_lines([]) == ["expect: []"]


def test_saving_keeps_the_byte_order_mark_and_spares_an_edit(tmp_path):
    path = tmp_path / "case.yaml"
    path.write_bytes(b"\xef\xbb\xbftitle: a\r\n")
    read = YamlFile.read(path)
    save(read, "title: b\r\n")
    with pytest.raises(Fatal, match="changed while"):
        save(read, "title: c\r\n")
    assert path.read_bytes() == b"\xef\xbb\xbftitle: b\r\n"
    assert list(tmp_path.iterdir()) == [path]
