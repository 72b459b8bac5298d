"""Makes parts of variables unknown until apply, which gets them past most validation.

A root's variable cannot be unknown, so the copy reads a local in its place. No line moves.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tfmatrix.check.inputs.variables import Variable
from tfmatrix.hcl.edits import Edit, edited_files
from tfmatrix.hcl.expressions import read_expression
from tfmatrix.hcl.graph import Graph
from tfmatrix.hcl.modules import Module
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.values import ValuePath, type_of_part

_PREFIX = "local.made_up_"
_FILE = "tfmatrix_made_up.tf"
# A plan leaves the result of uuid() open.
_UNKNOWN = {"string": "uuid()", "number": "length(uuid())", "bool": '(uuid() == "")'}
_UNKNOWN_OF_ANY_TYPE = "jsondecode(uuid())"

Part = tuple[str, ValuePath]  # a variable, and the way to a part of it


def with_unknowns(
    config: Configuration, root: Module, variables: Mapping[str, Variable], unknown: Collection[Part]
) -> Configuration:
    names = sorted({name for name, _ in unknown})
    locals_ = []
    for name in names:
        expression = f"var.{name}"
        for path in sorted((path for other, path in unknown if other == name), key=repr):
            expression = _unknown_at(expression, variables[name].kind, path)
        locals_.append(f"  {_PREFIX.removeprefix('local.')}{name} = {expression}\n")
    whole = {name for name, path in unknown if not path}
    files = edited_files(
        root.files, _reading_locals(Graph([root], root.folder), names, whole), keep_lines=True
    )
    return config.with_files(files | {root.path(_FILE): f"locals {{\n{''.join(locals_)}}}\n".encode()})


def as_written(code: str) -> str:
    return code.replace(_PREFIX, "var.")


def _reading_locals(graph: Graph, names: Collection[str], whole: Collection[str]) -> Iterator[Edit]:
    """The edits that read the locals.

    Variable blocks stay, but for the validation of a value that nothing reads.
    """
    for declared in graph.declarations.values():
        if declared.kind == "variable":
            for file, block in declared.blocks if declared.name in whole else ():
                yield from (Edit(file, *rule.span) for rule in block.blocks if rule.span)
            continue
        for site in graph.all_sites(declared):
            source = graph.source(site)
            for reference in read_expression(source).references:
                start = site.span[0] + reference.span[0]
                if reference.names[0] == "var" and reference.names[1] in names:
                    yield Edit(site.file, start, start + len("var."), _PREFIX.encode())


def _unknown_at(expression: str, kind: Any, path: ValuePath) -> str:
    """The expression with one part unknown.

    Collections keep their length and keys, for `count` and `for_each`.
    """
    if not path:
        return _UNKNOWN.get(str(kind), _UNKNOWN_OF_ANY_TYPE)
    step, item = path[0], f"item{len(path)}"
    inner = type_of_part(kind, step)
    if isinstance(step, int):
        return f"[for {item} in {expression} : {_unknown_at(item, inner, path[1:])}]"
    key = json.dumps(step)
    changed = f"merge({item}, {{{key} = {_unknown_at(f'{item}[{key}]', inner, path[1:])}}})"
    return f"[for {item} in [{expression}] : {changed}][0]"
