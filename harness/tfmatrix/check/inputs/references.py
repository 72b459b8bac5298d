"""Which variables and data sources an error may come from, by following references back from its line."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tfmatrix.hcl.blocks import Block, Value
from tfmatrix.hcl.constants import written
from tfmatrix.hcl.modules import Module, read_file
from tfmatrix.matrix.modules import Calls
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.tree import joined

_REFERENCE = re.compile(
    r"(?<![\w.-])(data\.)?([A-Za-z_][\w-]*)\.([\w-]+)(?:\[[^\]]*\]|\.\*|\.\d+)?(?:\.([\w-]+))?"
)
_PLACE = re.compile(r"(?:rule|declared) at (\S+?):(\d+),")
_REPEATS = ("count", "for_each")

_Text = tuple[Calls, str]  # expressions, and the module that they stand in


@dataclass
class Origins:
    """What some expressions depend on."""

    variables: dict[str, int] = field(default_factory=dict)  # the root's, and how many references away
    data_sources: set[str] = field(default_factory=set)  # types
    near: str = ""  # the text of the expressions themselves
    far: str = ""  # and of all that they refer to
    argument: str = ""  # the one that the error is about


class References:
    """The references of one configuration."""

    def __init__(self, modules: Mapping[Calls, Module]) -> None:
        self._modules = modules
        self._root = modules[()].folder
        self._origins: dict[Diagnostic, Origins] = {}

    def of_error(self, error: Diagnostic) -> Origins:
        if error not in self._origins:
            self._origins[error] = self._of_error(error)
        return self._origins[error]

    def of_repeats(self) -> Origins:
        """What decides how many instances the root's resources and modules have."""
        root = self._modules[()]
        blocks = root.blocks("resource", "module")
        return self._follow(((), _arguments(root.files[file], block, _REPEATS)) for file, block in blocks)

    def _of_error(self, error: Diagnostic) -> Origins:
        """An error about a variable's value may lie in a variable file, and name its block in its text."""
        places = [
            (error.file or "", error.line or 0),
            *((f, int(n)) for f, n in _PLACE.findall(error.message)),
        ]
        starts, argument = [], ""
        for file, line in places:
            path = joined(self._root, file)
            for calls, module in self._modules.items():
                if module.folder == (posixpath.dirname(path) or ".") and path in module.files:
                    text, name = _at_line(path, module.files[path], line, error.message)
                    starts.append((calls, text))
                    argument = argument or name
        if not any(text for _, text in starts):  # a provider's complaint about its settings has no line
            root = self._modules[()]
            starts = [((), _whole(root.files[file], block)) for file, block in root.blocks("provider")]
        origins = self._follow(starts)
        origins.argument = argument
        return origins

    def _follow(self, starts: Iterable[_Text]) -> Origins:
        level = list(starts)
        origins, distance = Origins(near="\n".join(text for _, text in level)), 0
        seen: set[tuple[object, ...]] = set()
        while level:
            origins.far += "\n".join(text for _, text in level)
            found = [(calls, reference) for calls, text in level for reference in _REFERENCE.findall(text)]
            level = []
            for calls, (data, kind, name, attribute) in dict.fromkeys(f for f in found if f not in seen):
                if data:
                    origins.data_sources.add(kind)
                elif kind == "var" and not calls:
                    origins.variables.setdefault(name, distance)
                level += self._definition(calls, bool(data), kind, name, attribute)
            seen.update(found)
            distance += 1
        return origins

    def _definition(self, calls: Calls, is_data: bool, kind: str, name: str, part: str) -> Iterator[_Text]:
        module = self._modules[calls]
        if kind == "var" and calls:
            yield from self._in_blocks(calls[:-1], "module", calls[-1:], [name])
        elif kind == "var":
            yield from self._in_blocks(calls, "variable", (name,), ["default"])
        elif kind == "local":
            yield from self._in_blocks(calls, "locals", (), [name])
        elif kind == "module":
            yield from self._in_blocks(calls, "module", (name,), _REPEATS)
            if (*calls, name) in self._modules:
                outputs = [part] if part else [n for (n,) in self._modules[*calls, name].merged("output")]
                for output in outputs:
                    yield from self._in_blocks((*calls, name), "output", (output,), ["value"])
        elif is_data:
            blocks = module.blocks("data")
            yield from ((calls, _whole(module.files[f], b)) for f, b in blocks if b.labels == (kind, name))
        elif "_" in kind:
            yield from self._in_blocks(calls, "resource", (kind, name), [part, *_REPEATS])

    def _in_blocks(
        self, calls: Calls, kind: str, labels: tuple[str, ...], names: Iterable[str]
    ) -> Iterator[_Text]:
        module = self._modules[calls]
        for file, block in module.blocks(kind):
            if block.labels == labels and (text := _arguments(module.files[file], block, names)):
                yield calls, _with_repeats(module.files[file], text, [block])


def _at_line(path: str, source: bytes, line: int, message: str) -> tuple[str, str]:
    """The argument on a line, and its name. For a block, those that the message names, or all."""
    offset = sum(len(text) + 1 for text in source.split(b"\n")[:line]) - 1
    start = source.rfind(b"\n", 0, max(offset, 0)) + 1
    around, block = [], read_file(path, source)
    while inner := next(
        (b for b in block.blocks if b.span and b.span[0] <= offset and start < b.span[2]), None
    ):
        around.append(block := inner)
    if not around:
        return "", ""
    if around[0].kind == "variable":
        return f"var.{''.join(around[0].labels)} {_whole(source, around[0])}", ""
    names = [
        name for name, value in block.attributes.items() if value.key_start <= offset and start < value.end
    ]
    names = names or [
        name for name in block.attributes if re.search(rf'["`,]{re.escape(name)}["`,]', message)
    ]
    text = _arguments(source, block, names) or _whole(source, block)
    return _with_repeats(source, text, around), names[0] if names else ""


def _with_repeats(source: bytes, text: str, around: Iterable[Block]) -> str:
    """`each`, `count` and a dynamic block's iterator stand for what their block repeats over."""
    for block in reversed(list(around)):
        iterator: Value | None = block.attributes.get("iterator")
        own = iterator.text if iterator else "".join(block.labels)
        if re.search(rf"\b{re.escape(own)}\." if block.kind == "dynamic" else r"\b(each|count)\.", text):
            text += "\n" + _arguments(source, block, _REPEATS)
    return text


def _arguments(source: bytes, block: Block, names: Iterable[str]) -> str:
    return "\n".join(written(source, block.attributes[name]) for name in names if name in block.attributes)


def _whole(source: bytes, block: Block) -> str:
    return source[block.span[1] : block.span[2]].decode(errors="replace") if block.span else ""
