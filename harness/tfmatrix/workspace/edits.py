"""Changes to a configuration's copy. Each keeps every line where it was, so that errors name real lines."""

import json
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from tfmatrix.data import cloud_facts
from tfmatrix.toolchain import short_name
from tfmatrix.workspace.module import Module, Placed

# Engines apply override files in the order of their names.
OVERRIDE_FILE = "zz_tfmatrix_override.tf"


@dataclass(frozen=True, order=True)
class Edit:
    file: str
    start: int
    end: int
    text: str


def set_value(placed: Placed, text: str) -> Edit:
    return Edit(placed.file, placed.value.start, placed.value.end, json.dumps(text))


def remove(placed: Placed) -> Edit:
    # In JSON a comment key stands in for it, so that the commas stay right.
    blank = '"//": ""' if placed.file.endswith(".json") else ""
    return Edit(placed.file, placed.value.key_start, placed.value.end, blank)


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    for edit in sorted(set(edits), reverse=True):
        newlines = b"\n" * source.count(b"\n", edit.start, edit.end)
        source = source[: edit.start] + edit.text.encode() + newlines + source[edit.end :]
    return source


def override_text(module: Module, used: Iterable[str], *, is_root: bool) -> str:
    """A local backend in place of the user's, and the settings that keep providers from calling a cloud."""
    packages = dict(module.providers)
    configured = module.merged("provider")
    if is_root:
        local_names = {package: name for name, package in packages.items()}
        for package in used:
            name = local_names.get(package, short_name(package))
            if packages.setdefault(name, f"hashicorp/{name}") == package:
                configured.setdefault((name,), {})
    else:  # a child's empty block only passes on its caller's configuration, and must stay empty
        configured = {key: own for key, own in configured.items() if own.keys() - {"alias", "version"}}
    blocks = [
        block
        for (name, *alias), own in configured.items()
        if name in packages
        for block in _provider_block(name, alias, packages[name], own)
    ]
    if is_root and any(module.settings("backend", "cloud")):
        blocks.append('terraform {\n  backend "local" {}\n}\n')
    return "\n".join(blocks)


def _provider_block(name: str, alias: list[str], package: str, own: Container[str]) -> Iterator[str]:
    settings = cloud_facts(short_name(package)).get("settings", {})
    added = {key: value for key, value in settings.items() if key not in own}
    if added:
        lines = [f"  alias = {json.dumps(word)}\n" for word in alias]
        lines += [f"  {key} = {json.dumps(value)}\n" for key, value in added.items()]
        yield f"provider {json.dumps(name)} {{\n{''.join(lines)}}}\n"
