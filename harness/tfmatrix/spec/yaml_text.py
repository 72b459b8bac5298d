"""Values as YAML that tfmatrix, an editor and a person all read the same way."""

import json
import re
from typing import Any

import yaml

from tfmatrix.spec.yaml_file import Unquoted, typed

_WIDTH = 90
_PLAIN = re.compile(r"[\w(/.][ -~]*(?<![ :])")
_UNLIMITED = 1 << 30


def flow(value: Any, *, nested: bool = True) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    text = str(value)
    special = r": | #|[,\[\]{}?]" if nested else r": | #"
    if _PLAIN.fullmatch(text) and not re.search(special, text) and _reads_as_text(text):
        return text
    style = "'" if '"' in text and "'" not in text and text.isprintable() else '"'
    return yaml.safe_dump(text, default_style=style, width=_UNLIMITED, allow_unicode=True).strip()


def block(key: str, value: Any, *, spread: bool = False) -> list[str]:
    """The lines of one key. A value that is long, or `spread`, gets a line for each of its parts."""
    line = f"{flow(key)}: {flow(value, nested=False)}"
    if not (value and isinstance(value, dict | list)) or (len(line) <= _WIDTH and not spread):
        return [line]
    if isinstance(value, list):
        return [f"{flow(key)}:", *(f"  - {flow(item, nested=False)}" for item in value)]
    return [f"{flow(key)}:", *indented([line for name in value for line in block(name, value[name])])]


def list_item(mapping: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in mapping.items():
        lines += block(key, value, spread=isinstance(value, list))
    return [f"- {lines[0]}", *indented(lines[1:])]


def indented(lines: list[str], columns: int = 2) -> list[str]:
    return [" " * columns + line for line in lines]


def _reads_as_text(text: str) -> bool:
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))
    return tag.endswith(":str") and isinstance(typed(Unquoted(text)), str) and not text.startswith("...")
