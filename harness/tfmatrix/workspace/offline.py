"""What a copy needs to plan offline: settings for providers that would call out."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from tfmatrix.data import cloud_facts
from tfmatrix.model.toolchain import short_name
from tfmatrix.workspace.hcl import Block
from tfmatrix.workspace.module import Module, is_override, provider_key, read_file

# Engines apply override files in the order of their names.
OVERRIDE_FILE = "zz_tfmatrix_override.tf"

Settings = Mapping[tuple[str, ...], Mapping[str, Any]]  # by a provider block's name and alias


def missing_settings(module: Module, used: Iterable[str], *, is_root: bool) -> Settings:
    """The root also gets them for each provider that it does not configure."""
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
    missing = {}
    for key, own in configured.items():
        settings = cloud_facts(short_name(packages[key[0]])).get("settings", {}) if key[0] in packages else {}
        if added := {name: value for name, value in settings.items() if name not in own}:
            missing[key] = added
    return missing


def override_text(module: Module, settings: Settings) -> str:
    """Never for a provider block that exists: an override would hide its unsupported arguments."""
    own = {provider_key(block) for file, block in module.blocks("provider") if not is_override(file)}
    blocks = [
        f"provider {json.dumps(key[0])} {{\n{_arguments(added)}}}\n"
        for key, added in settings.items()
        if key not in own and len(key) == 1
    ]
    return "\n".join(blocks)


def with_settings(file: str, source: bytes, settings: Settings) -> tuple[bytes, dict[int, int]]:
    """The file with the settings in its provider blocks, and where each line that moved came from.

    An argument takes a line of its own, so such a block moves to the end and leaves all other lines in place.
    """
    origins: dict[int, int] = {}
    blocks = [] if is_override(file) else read_file(file, source).blocks
    for block in reversed(
        [b for b in blocks if b.kind == "provider" and b.span and provider_key(b) in settings]
    ):
        added = settings[provider_key(block)]
        if file.endswith(".json"):
            source = _json_with(source, block, added)
        else:
            source = _moved_with(source, block, added, origins)
    return source, origins


def _json_with(source: bytes, block: Block, added: Mapping[str, Any]) -> bytes:
    assert block.span
    _, inside, end = block.span
    comma = "," if source[inside : end - 1].strip() else ""
    return source[:inside] + f"{json.dumps(added)[1:-1]}{comma}".encode() + source[inside:]


def _moved_with(source: bytes, block: Block, added: Mapping[str, Any], origins: dict[int, int]) -> bytes:
    assert block.span
    start, inside, end = block.span
    first, height = source.count(b"\n", 0, start) + 1, source.count(b"\n", start, end)
    header, body = source[start:inside], source[inside : end - 1]
    source = source[:start] + b"\n" * height + source[end:] + b"\n"
    came_from = [first] * (len(added) + 1) + list(range(first, first + height + 1))
    origins |= dict(enumerate(came_from, source.count(b"\n") + 1))
    return source + header + b"\n" + _arguments(added).encode() + body + b"\n}\n"


def _arguments(added: Mapping[str, Any]) -> str:
    return "".join(f"  {name} = {json.dumps(value)}\n" for name, value in added.items())
