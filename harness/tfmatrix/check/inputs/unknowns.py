"""Makes parts of variables unknown until apply, which gets them past most validation.

A root's variable cannot be unknown, so the copy reads a local in its place. No line moves.
"""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from tfmatrix.check.inputs.variables import Variable
from tfmatrix.hcl.constants import Path
from tfmatrix.hcl.modules import Module, read_file
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.tree import Entry

_PREFIX = "local.made_up_"
_FILE = "tfmatrix_made_up.tf"
# A plan leaves the result of uuid() open.
_UNKNOWN = {"string": "uuid()", "number": "length(uuid())", "bool": '(uuid() == "")'}
_UNKNOWN_OF_ANY_TYPE = "jsondecode(uuid())"

Leaf = tuple[str, Path]  # a variable, and the way to a part of it


def with_unknowns(
    config: Configuration, root: Module, variables: Mapping[str, Variable], unknown: Collection[Leaf]
) -> Configuration:
    names = sorted({name for name, _ in unknown})
    tree, locals_ = dict(config.tree), []
    for name in names:
        expression = f"var.{name}"
        for path in sorted((path for other, path in unknown if other == name), key=repr):
            expression = _unknown_at(expression, variables[name].kind, path)
        locals_.append(f"  {_PREFIX.removeprefix('local.')}{name} = {expression}\n")
    whole = {name for name, path in unknown if not path}
    for file, source in root.files.items():
        if (changed := _reading_locals(file, source, names, whole)) != source:
            tree[file] = Entry(changed)
    tree[root.path(_FILE)] = Entry(f"locals {{\n{''.join(locals_)}}}\n".encode())
    return replace(config, tree=tree)


def as_written(code: str) -> str:
    return code.replace(_PREFIX, "var.")


def _reading_locals(file: str, source: bytes, names: Collection[str], whole: Collection[str]) -> bytes:
    """Variable blocks stay, except the validation of a value that nothing reads any more."""
    reference = re.compile(rf"(?<![\w.-])var\.(?=(?:{'|'.join(map(re.escape, names))})(?![\w-]))".encode())
    parts, done = [], 0
    for block in read_file(file, source).blocks:
        if block.kind == "variable" and block.span:
            parts.append(reference.sub(_PREFIX.encode(), source[done : block.span[0]]))
            done = block.span[0]
            for rule in block.blocks if block.labels[0] in whole else ():
                if rule.span:
                    parts += [source[done : rule.span[0]], b"\n" * source.count(b"\n", *rule.span[::2])]
                    done = rule.span[2]
            parts.append(source[done : block.span[2]])
            done = block.span[2]
    return b"".join([*parts, reference.sub(_PREFIX.encode(), source[done:])])


def _unknown_at(expression: str, kind: Any, path: Path) -> str:
    """Collections keep their length and keys, so that `count` and `for_each` stay known."""
    if not path:
        return _UNKNOWN.get(str(kind), _UNKNOWN_OF_ANY_TYPE)
    step, item = path[0], f"item{len(path)}"
    if isinstance(step, int):
        element = kind[1] if kind[0] in ("list", "set") else "dynamic"
        return f"[for {item} in {expression} : {_unknown_at(item, element, path[1:])}]"
    inner = (
        kind[1] if kind[0] == "map" else kind[1].get(step, "dynamic") if kind[0] == "object" else "dynamic"
    )
    key = json.dumps(step)
    changed = f"merge({item}, {{{key} = {_unknown_at(f'{item}[{key}]', inner, path[1:])}}})"
    return f"[for {item} in [{expression}] : {changed}][0]"
