"""Brings a configuration into the form that the other passes know best: HCL, with its values as defaults."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tfmatrix.engine.commands import assignment
from tfmatrix.hcl.blocks import JSON_LABELS
from tfmatrix.hcl.edits import without_templates
from tfmatrix.hcl.file_kinds import is_config, is_loaded_unasked, is_variable_file
from tfmatrix.hcl.syntax import HclFile, descendants, value_of
from tfmatrix.model.tree import folder_of
from tfmatrix.shrink.candidate import SETTINGS, Candidate, holds_json, json_bytes
from tfmatrix.shrink.choices import Offer, rewrites
from tfmatrix.shrink.inlining import module_files, with_default

_BLOCKS = ("lifecycle", "validation", "precondition", "postcondition", "timeouts", "connection", "content")
_LABELLED_BLOCKS = ("dynamic", "provisioner", "backend")
_BARE = ("depends_on", "provider", "providers", "ignore_changes", "to", "from")


def plain_form(base: Candidate) -> Offer:
    in_json = [path for path in sorted(base.files) if holds_json(path) and is_config(path)]
    return rewrites(
        base,
        {
            **{("hcl", path, base.files[path]): partial(_as_hcl, path) for path in in_json},
            "comments": _without_comments,
            ("defaults", base.files[SETTINGS]): _values_as_defaults,
        },
    )


def _without_comments(base: Candidate) -> Candidate:
    return base.edited(
        file.replacing(node, b"")
        for file in base.hcl_files()
        for node in descendants(file.root)
        if node.type == "comment"
    )


def _values_as_defaults(base: Candidate) -> Candidate:
    """Variable files, --var and TF_VAR_ become defaults, in the engine's order of precedence."""
    settings, changes = base.settings(), []
    env = settings.pop("env", {})
    from_env = {
        name.removeprefix("TF_VAR_"): env.pop(name) for name in list(env) if name.startswith("TF_VAR_")
    }
    given = {name: _hcl_value(value).encode() for name, value in settings.pop("vars", {}).items()}
    flags = dict(map(assignment, settings.pop("var_flags", ())))
    named, read = settings.pop("var_files", []), []
    for root in base.roots:
        own = [
            path for path in base.modules.get(root, ()) if is_variable_file(path) and folder_of(path) == root
        ]
        automatic = sorted(filter(is_loaded_unasked, own), key=lambda path: ".auto." in path)
        read += automatic
        values = {k: v for path in (*automatic, *named) for k, v in _file_values(base, path).items()} | given
        for file in module_files(base, root):
            for block in file.blocks("variable"):
                name, is_text = file.header(block)[-1], file.literal(block, "type") in ("", "string")
                text = flags.get(name, None if name in values else from_env.get(name))
                value = values.get(name) if text is None else (_hcl_value(text) if is_text else text).encode()
                changes += [file.replacing(block, with_default(file, block, value))] if value else []
    kept = json_bytes(settings | ({"env": env} if env else {}))
    return base.edited(changes).with_files({SETTINGS: kept, **dict.fromkeys([*read, *named])})


def _file_values(base: Candidate, path: str) -> dict[str, bytes]:
    file = HclFile(path, base.files.get(path, b""))
    if not holds_json(path):
        return {name: file.bytes_of(value_of(node)) for name, node in file.arguments(file.root).items()}
    with suppress(ValueError, AttributeError, RecursionError):
        return {name: _hcl_value(value).encode() for name, value in json.loads(file.source).items()}
    return {}


def _hcl_value(value: Any, *, templates: bool = False) -> str:
    if isinstance(value, dict):
        entries = (
            f"{key if key.isidentifier() else _hcl_value(key, templates=templates)} = "
            f"{_hcl_value(item, templates=templates)}\n"
            for key, item in value.items()
        )
        return f"{{\n{''.join(entries)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_hcl_value(item, templates=templates) for item in value)}]"
    text = json.dumps(value, ensure_ascii=False)
    if not (templates and isinstance(value, str)):
        return without_templates(text)
    parts = list(_template_parts(value))
    if len(parts) == 1 and value.startswith("${"):
        return value[2:-1]
    quoted = (p if p.startswith(("${", "%{")) else json.dumps(p, ensure_ascii=False)[1:-1] for p in parts)
    return f'"{"".join(quoted)}"'


def _template_parts(template: str) -> Iterator[str]:
    """Its stretches of text and its sequences, whose quotes must not be escaped."""
    depth = start = 0
    for mark in re.finditer(r"\$\$\{|%%\{|[$%]?\{|\}", template):
        if not depth and mark[0] in ("${", "%{"):
            yield from filter(None, [template[start : mark.start()]])
            depth, start = 1, mark.start()
        elif depth and not (depth := depth + (-1 if mark[0] == "}" else 1)):
            yield template[start : (start := mark.end())]
    yield from filter(None, [template[start:]])


def _as_hcl(path: str, base: Candidate) -> Candidate:
    """The candidate with a JSON file as HCL. A list of objects is taken for blocks."""
    target = path.removesuffix(".json")
    with suppress(ValueError, AttributeError, RecursionError):  # it stays JSON
        kinds = json.loads(base.files[path]).items()
        unlabelled = ("terraform", "locals", "moved", "import", "removed")
        lines: list[str] = []
        for kind, value in kinds:
            if kind != "//":
                lines += _block(kind, value, 0 if kind in unlabelled else JSON_LABELS.get(kind, 1))
        text = "".join(f"{line}\n" for line in lines).encode(errors="replace")
        return base.with_files({path: None, target: base.files.get(target, b"") + b"\n" + text})
    return base


def _block(header: str, value: Any, labels: int) -> Iterator[str]:
    if isinstance(value, list):
        yield from (line for item in value for line in _block(header, item, labels))
    elif labels and isinstance(value, dict):
        for label in (label for label in value if label != "//"):
            yield from _block(f"{header} {json.dumps(label)}", value[label], labels - 1)
    elif isinstance(value, dict):
        kind = header.split()[0]
        yield f"{header} {{"
        for name, item in ((name, item) for name, item in value.items() if name != "//"):
            listed = isinstance(item, list) and item and all(isinstance(part, dict) for part in item)
            may_nest = kind not in ("locals", "module", "output") and name != "default"
            if may_nest and (listed or name in (*_BLOCKS, *_LABELLED_BLOCKS, "required_providers")):
                yield from _block(name, item, name in _LABELLED_BLOCKS)
            elif (name in _BARE and kind != "locals") or (kind, name) == ("variable", "type"):
                yield f"{name} = {_hcl_value(item).replace(chr(34), '')}"
            else:
                yield f"{name} = {_hcl_value(item, templates=kind != 'variable')}"
        yield "}"
