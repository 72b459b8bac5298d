"""The files of a case that history may keep and a report may show."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfmatrix.hcl.edits import spliced
from tfmatrix.hcl.file_kinds import is_code, is_hcl
from tfmatrix.hcl.syntax import HclFile, Node, parse
from tfmatrix.matrix.discovery import CASE_NAMES
from tfmatrix.model.results import Reproduction
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.names import may_hold_a_secret

_TEMPLATES = (".tftpl", ".tpl")
_MOST_FILES = 30
_MOST_BYTES = 20_000
_SAYS_NO_VALUE = {"required_version", "version", "count"}
_HIDDEN = b"..."


def reproduction(root: Path, variants: Sequence[Secrets]) -> Reproduction:
    """`variants` has the secrets of one cell of each of the case's variants that were asked for."""
    case, is_public = variants[0].cell.case, variants[0].cell.hides == "nothing"
    paths = list(_files(root / case.path))
    given = set[bytes | None]()
    for inputs in (step.inputs for secrets in variants for step in secrets.cell.steps):
        given.update([inputs.state, *inputs.files.values(), *(data for _, data in inputs.var_files)])
    sources = {path: _configuration(root / case.path / path) for path in paths}
    texts = {path: data for path, data in sources.items() if data and (is_public or data not in given)}
    # The folder also holds comments, rules, and variants that were not asked for.
    masked = not is_public and (
        any(secrets.are_declared or secrets.are_given for secrets in variants)
        or any(map(may_hold_a_secret, texts.values()))
    )
    if masked:
        texts = {path: _without_values(data) for path, data in texts.items() if is_hcl(path)}
    shown = [path for path, data in texts.items() if data][:_MOST_FILES]
    files = {path: texts[path].decode("utf-8-sig", errors="replace") for path in shown}
    return Reproduction(case.path, files, [path for path in paths if path not in shown][:_MOST_FILES], masked)


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(name for name in names if name[0] != "."):
            yield Path(parent, name).relative_to(folder).as_posix()


def _configuration(path: Path) -> bytes:
    """The file, if it is code, a template or the case itself, lies here, and is short enough to read."""
    wanted = path.name.lower() in CASE_NAMES or is_code(path.name) or path.name.endswith(_TEMPLATES)
    if not wanted or path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return b""
    return path.read_bytes() if path.stat().st_size <= _MOST_BYTES else b""


def _without_values(source: bytes) -> bytes:
    """The file without any literal or comment; nothing if it does not parse."""
    root = parse(source)
    if root.has_error:
        return b""
    file = HclFile("", source)
    edits = (
        file.replacing(node, b"# " + _HIDDEN if node.type == "comment" else _HIDDEN)
        for node in _values(file, root)
    )
    return spliced(source, edits)


def _values(file: HclFile, top: Node) -> Iterator[Node]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.type in ("template_literal", "numeric_lit", "comment"):
            yield node
        elif node.type == "block":  # its labels are names
            waiting += [child for child in node.named_children if child.type != "string_lit"]
        elif not _is_structure(file, node):
            waiting += node.named_children


def _is_structure(file: HclFile, node: Node) -> bool:
    """Whether it says which modules and versions are used, or how many of a block there are."""
    if node.type not in ("attribute", "object_elem") or not (around := file.enclosing(node)):
        return False
    kinds = ["required_providers"]
    if node.type == "attribute":
        kinds += ["terraform", "module", "resource", "data"]
    is_plain_source = re.fullmatch(r'source\s*=\s*"[\w./-]+"', file.text(node))
    return around[-1][0] in kinds and (file.header(node)[0] in _SAYS_NO_VALUE or bool(is_plain_source))
