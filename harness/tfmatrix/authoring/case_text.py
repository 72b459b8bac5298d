"""Writing rules and version lists into a case.yaml, leaving the rest of it as it is."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfmatrix.authoring.inference import claim, rule_data
from tfmatrix.authoring.splice import Comments, with_value
from tfmatrix.errors import Fatal
from tfmatrix.files import replace_file, shown
from tfmatrix.matrix.toolchains import Lists, VersionLists
from tfmatrix.model.selectors import Selector
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.rules import Rule
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.spec.yaml_text import indented, list_item
from tfmatrix.text import as_json


def with_rules(file: YamlFile, wanted: Mapping[str, list[Rule]]) -> YamlFile:
    """`wanted` is by variant. One that shares another's rules goes on doing so while they fit it."""
    before = file.load(CaseSpec)
    if before.variants and before.expect and len({_written(rules) for rules in wanted.values()}) == 1:
        file = _with_expect(file, [], before.expect, next(iter(wanted.values())))
    for name, rules in wanted.items():
        current = file.load(CaseSpec).merged_variants()[name].expect
        file = _with_expect(file, _place(before, name), current, rules)
    after = file.load(CaseSpec).merged_variants()
    for name, old in before.merged_variants().items():
        same_otherwise = dict(after[name]) | {"expect": []} == dict(old) | {"expect": []}
        if not same_otherwise or _written(after[name].expect) != _written(wanted[name]):
            raise Fatal(
                f"{shown(file.path)}: its layout leaves no safe place for the rules of '{name}'.",
                "\n".join(["Nothing was changed. Put these in yourself:", *rule_lines(wanted[name])]),
            )
    return file


def with_lists(file: YamlFile, variant: str, lists: VersionLists) -> YamlFile:
    place, text = _place(file.load(CaseSpec), variant), file.text
    for key, value in lists_data(lists, file.path.parent).items():
        text = with_value(text, place, key, value)
    return YamlFile.parse(file.path, text)


def lists_data(lists: VersionLists, folder: Path) -> dict[str, Any]:
    def selector_data(selector: Selector) -> Any:
        path = selector.path and os.path.relpath(selector.path, folder)
        more = {key: value for key, value in (("optional", selector.optional), ("path", path)) if value}
        return {"version": selector.text, **more} if more else selector.text

    def data(named: Lists) -> dict[str, Any]:
        return {name.removeprefix("hashicorp/"): list(map(selector_data, named[name])) for name in named}

    both = {"engines": data(lists.engines), "providers": data(lists.providers)}
    return {key: value for key, value in both.items() if value}


def rule_lines(
    rules: list[Rule], old: list[Rule] | None = None, comments: Comments | None = None
) -> list[str]:
    """A comment stays with its rule, even an updated one. Those of rules that are gone come first."""
    waiting, lines = dict(comments or {}), []
    successors = [_successor(before, rules) for before in old or []]
    for rule in rules:
        for index in (i for i, successor in enumerate(successors) if successor is rule):
            lines += waiting.pop(index, [])
        lines += list_item(rule_data(rule))
    orphans = [comment for group in waiting.values() for comment in group]
    return ["expect:" if rules else "expect: []", *indented(orphans + lines)]


def save(read: YamlFile, text: str) -> None:
    """Write the file's new text, unless someone has edited it since it was read."""
    path = read.path.resolve()
    if YamlFile.read(path).text != read.text:
        raise Fatal(f"{shown(path)} changed while the cells ran, and was left alone.", "Record it again.")
    mark = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
    replace_file(path, mark + text.encode())


def _with_expect(file: YamlFile, place: list[str], current: list[Rule], rules: list[Rule]) -> YamlFile:
    if _written(current) == _written(rules):
        return file
    data = [rule_data(rule) for rule in rules]
    text = with_value(file.text, place, "expect", data, lambda found: rule_lines(rules, current, found))
    return YamlFile.parse(file.path, text)


def _successor(old: Rule, rules: list[Rule]) -> Rule | None:
    """The rule that says the same, or else the one that has most of its parts."""

    def likeness(rule: Rule) -> tuple[bool, int]:
        data = rule_data(rule)
        shared = (key for key, value in rule_data(old).items() if data.get(key) == value)
        return claim(rule) == claim(old), sum(key not in ("outcome", "step") for key in shared)

    return max((rule for rule in rules if any(likeness(rule))), key=likeness, default=None)


def _place(spec: CaseSpec, variant: str) -> list[str]:
    return ["variants", variant] if spec.variants else []


def _written(rules: list[Rule]) -> str:
    return as_json([rule_data(rule) for rule in rules])
