"""The files of a case that history may keep and a report may show."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from tfmatrix.history.documents import Reproduction
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.discovery import CASE_NAMES

_HCL = (".tf", ".tofu", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl")
_OTHER_CONFIGURATION = (".tf.json", ".tofu.json", ".tftpl", ".tpl")
_MOST_FILES = 30
_MOST_BYTES = 20_000
_SIGN_OF_A_SECRET = re.compile(
    r"(?i)sensitive|ephemeral|passw|passphrase|secret|token|credential|authorization"
    r"|(?:private|access|api)[ _-]?key|://[^/\s]*:[^/\s]*@"
)
_SAYS_NO_VALUE = {b"required_version", b"version", b"count"}
_PLAIN_SOURCE = re.compile(rb'source\s*=\s*"[\w./-]+"')
_HIDDEN = b"..."


def reproductions(root: Path, cells: Iterable[Cell]) -> dict[str, Reproduction]:
    """By case."""
    cases = defaultdict(list)
    for cell in cells:
        cases[cell.case.name].append(cell)
    return {name: _reproduction(root, members) for name, members in cases.items()}


def _reproduction(root: Path, cells: list[Cell]) -> Reproduction:
    folder = root / cells[0].case.path
    inputs = {id(step.inputs): step.inputs for cell in cells for step in cell.steps}.values()
    # Whatever they are called.
    private = {
        data for own in inputs for data in (own.state, *own.files.values(), *(d for _, d in own.var_files))
    }
    paths = list(_files(folder))
    sources = {path: _configuration(folder / path) for path in paths}
    texts = {path: data for path, data in sources.items() if data and data not in private}
    configs = {id(target.config): target.config for cell in cells for target in cell.targets}.values()
    said = [data.decode(errors="replace") for data in texts.values()] + [" ".join(c.words) for c in configs]
    if masked := any(map(_SIGN_OF_A_SECRET.search, said)):
        texts = {path: _without_values(data) for path, data in texts.items() if path.endswith(_HCL)}
    shown = [path for path, data in texts.items() if data][:_MOST_FILES]
    return Reproduction(
        cells[0].case.path,
        {path: texts[path].decode("utf-8-sig", errors="replace") for path in shown},
        [path for path in paths if path not in shown][:_MOST_FILES],
        masked,
    )


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(name for name in names if name[0] != "."):
            yield Path(parent, name).relative_to(folder).as_posix()


def _configuration(path: Path) -> bytes:
    """The file, if it is configuration or the case itself, lies here, and is short enough to read."""
    wanted = path.name.lower() in CASE_NAMES or path.name.endswith(_HCL + _OTHER_CONFIGURATION)
    if not wanted or path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return b""
    return path.read_bytes() if path.stat().st_size <= _MOST_BYTES else b""


def _without_values(source: bytes) -> bytes:
    """Any literal can end up in a secret, so all are hidden. A file that does not parse is hidden whole."""
    tree = Parser(Language(tree_sitter_hcl.language())).parse(source)
    if tree.root_node.has_error:
        return b""
    for node in sorted(_values(tree.root_node), key=lambda node: -node.start_byte):
        stand_in = b"# " + _HIDDEN if node.type == "comment" else _HIDDEN
        source = source[: node.start_byte] + stand_in + source[node.end_byte :]
    return source


def _values(top: Node) -> Iterator[Node]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.type in ("template_literal", "numeric_lit", "comment"):
            yield node
        elif node.type == "block":  # its labels are names
            waiting += [child for child in node.named_children if child.type != "string_lit"]
        elif not _is_structure(node):
            waiting += node.named_children


def _is_structure(node: Node) -> bool:
    """Whether it says which modules and versions are used, or how many of a block there are."""
    if node.type not in ("attribute", "object_elem"):
        return False
    block = node.parent
    while block and block.type != "block":
        block = block.parent
    kind = block.named_children[0].text if block else None
    if kind not in (b"terraform", b"required_providers", b"module", b"resource", b"data"):
        return False
    if node.type == "object_elem" and kind != b"required_providers":
        return False
    return node.named_children[0].text in _SAYS_NO_VALUE or bool(_PLAIN_SOURCE.fullmatch(node.text or b""))
