"""Makes the result look written by hand: few files, flat folders, even indentation."""

import posixpath
import re
from functools import partial
from itertools import groupby

from tfmatrix.hcl.edits import spliced
from tfmatrix.hcl.file_kinds import is_hcl, is_override
from tfmatrix.hcl.syntax import HclFile, Node, descendants, members
from tfmatrix.model.tree import joined
from tfmatrix.shrink.candidate import SETTINGS, Candidate, folder_settings, json_bytes
from tfmatrix.shrink.choices import Offer, rewrites
from tfmatrix.shrink.inlining import local_source, module_files, with_sources

_ARGUMENT = re.compile(rb'( *(?:[\w-]+|"[^"]*")) *= (.*)')
_TEXTS = ("heredoc_template", "quoted_template", "string_lit")


def layout(base: Candidate) -> Offer:
    return rewrites(
        base, {"one file": _merged, "flat": _flattened, "locals": _one_locals, "format": _formatted}
    )


def _merged(base: Candidate) -> Candidate:
    changes: dict[str, bytes | None] = {}
    for folder, paths in base.modules.items():
        if own := [path for path in paths if path.endswith(".tf") and not is_override(path)]:
            changes |= dict.fromkeys(own)
            changes[joined(folder, "main.tf")] = b"\n".join(base.files[path] for path in own)
    return base.with_files(changes)


def _flattened(base: Candidate) -> Candidate:
    """The candidate with its main root at the top, and each other module in a folder beside its files."""
    places = {folder: f"m{number}" if number else "." for number, folder in enumerate(base.modules)}

    def moved_source(caller: str, source: str) -> bytes | None:
        child = places.get(joined(caller, source))
        return local_source(places[caller], child) if child else None

    files = {}
    for path, data in base.files.items():
        around = [folder for folder in places if folder == "." or path.startswith(f"{folder}/")]
        if path == SETTINGS or not around:
            files[path] = data
            continue
        home = max(around, key=len)
        if path in base.modules[home]:
            data = with_sources(data, partial(moved_source, home))
        files[joined(places[home], posixpath.relpath(f"/{path}", f"/{home}"))] = data
    for part in folder_settings(settings := base.settings()):
        part |= {"dir": places.get(part["dir"], ".")} if "dir" in part else {}
    if settings.get("dir") == ".":
        del settings["dir"]
    return Candidate(files | {SETTINGS: json_bytes(settings)})


def _one_locals(base: Candidate) -> Candidate:
    changes = []
    for file in (file for folder in base.modules for file in module_files(base, folder)):
        changes += [file.removing(block) for block in file.blocks("locals") if not file.inside(block)]
        if len(blocks := list(filter(file.inside, file.blocks("locals")))) > 1:
            changes.append(
                file.replacing(blocks[0], b"locals {\n%s\n}" % b"\n".join(map(file.inside, blocks)))
            )
            changes += map(file.removing, blocks[1:])
    return base.edited(changes)


def _formatted(base: Candidate) -> Candidate:
    files = (HclFile(path, data.replace(b"\r\n", b"\n")) for path, data in base.files.items() if is_hcl(path))
    return base.with_files({f.path: _aligned(_indented(_compact(f))) for f in files if not f.root.has_error})


def _compact(file: HclFile) -> HclFile:
    """The file without the gaps that cutting left in brackets."""
    changes = []
    for node in descendants(file.root):
        if node.type not in ("block", "tuple", "object", "function_call"):
            continue
        text = file.bytes_of(node)
        if node.type == "block":
            empty = not file.inside(node)
            changes += [file.replacing(node, text.partition(b"{")[0] + b"{}")] if empty else []
        elif len(text.split()) < 12 and b"<<" not in text and not _has_two_entries(node):
            parts = re.split(rb'("(?:\\.|[^"\\])*")', text)
            parts[::2] = map(_tight, parts[::2])
            changes.append(file.replacing(node, b"".join(parts)))
    return HclFile(file.path, spliced(file.source, changes))


def _has_two_entries(node: Node) -> bool:
    """Whether it has an object with several entries, which only line breaks may part."""
    return any(sum(c.type == "object_elem" for c in part.children) > 1 for part in descendants(node))


def _tight(code: bytes) -> bytes:
    code = re.sub(rb",? ?\}", b" }", re.sub(rb"\s+", b" ", code))
    return re.sub(rb"(?<=[\[(]) |,? ?(?=[\])])|(?<=\{) +(?=\})", b"", code)


def _indented(file: HclFile) -> list[tuple[bytes, bool]]:
    """Each line, and whether it is code: a heredoc's lines are not. Only top-level blocks stand apart."""
    changes = [0] * (file.source.count(b"\n") + 1)
    verbatim: set[int] = set()
    for node in descendants(file.root):
        if node.type in _TEXTS:
            verbatim.update(range(node.start_point[0] + 1, node.end_point[0] + 1))
        elif not node.children and node.type in ("{", "[", "(", "}", "]", ")"):
            changes[node.start_point[0]] += 1 if node.type in "{[(" else -1
    apart = {node.start_point[0] for node in members(file.root)[1:] if node.type == "block"}
    lines: list[tuple[bytes, bool]] = []
    open_by_line: list[int] = []  # a line that opens several brackets indents once
    for number, line in enumerate(file.source.split(b"\n")):
        change, depth = changes[number], len(open_by_line)
        if change > 0:
            open_by_line.append(change)
        while change < 0 and open_by_line:
            change += open_by_line.pop()
            open_by_line += [change] if change > 0 else []
        depth -= depth > 0 and line.lstrip().startswith((b"}", b"]", b")"))
        lines += [(b"", True)] if number in apart else []
        if number in verbatim or line.strip():
            lines.append((line, False) if number in verbatim else (b"  " * depth + line.strip(), True))
    return lines


def _aligned(lines: list[tuple[bytes, bool]]) -> bytes:
    """The text, in which neighbouring arguments of one line each have their `=` in one column."""
    parsed = [(line, _ARGUMENT.fullmatch(line) if is_code else None) for line, is_code in lines]
    done = []
    for in_column, group in groupby(parsed, lambda p: bool(p[1]) and not p[0].endswith((b"{", b"[", b"("))):
        own = list(group)
        width = max(len(match[1]) if match and in_column else 0 for _, match in own)
        done += [b"%s = %s" % (match[1].ljust(width), match[2]) if match else line for line, match in own]
    return b"".join(line + b"\n" for line in done)
