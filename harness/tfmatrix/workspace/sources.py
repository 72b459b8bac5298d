"""The value of a module call's `source` or `version`, where it can be known before the engine runs."""

import re
from collections.abc import Callable

from tfmatrix.hcl.blocks import Value
from tfmatrix.hcl.modules import Module

LOCAL_SOURCE = re.compile(r"\.\.?([/\\]|$)")
_REFERENCE = re.compile(r"\$\{\s*(local|var)\.([\w-]+)\s*\}")
_MOST_DEPTH = 5


def known_text(
    value: Value, module: Module, keeps_default: Callable[[str], bool], depth: int = 0
) -> str | None:
    """Follows locals, and the variables that `keeps_default` says nothing sets. None for anything else."""
    if value.is_literal and "${" not in value.text:
        return value.text
    quoted = value.text.startswith('"') and value.text.endswith('"')
    template = value.text if value.is_literal else value.text[1:-1] if quoted else f"${{{value.text}}}"

    def replacement(reference: re.Match[str]) -> str:
        found = _value_of(reference[1], reference[2], module, keeps_default) if depth < _MOST_DEPTH else None
        text = known_text(found, module, keeps_default, depth + 1) if found else None
        return reference[0] if text is None else text

    text = _REFERENCE.sub(replacement, template)
    return None if re.search(r'[$%]\{|["\\]', text) else text


def _value_of(kind: str, name: str, module: Module, keeps_default: Callable[[str], bool]) -> Value | None:
    if kind == "local":
        values = [block.attributes[name] for _, block in module.blocks("locals") if name in block.attributes]
        return values[-1] if values else None
    default = module.merged("variable").get((name,), {}).get("default")
    return default.value if default and keeps_default(name) else None
