"""Reading YAML into models, with errors that name the file and the line.

Every scalar is text, so `0.10` stays `0.10` and `null` can name a provider. Only `Json` fields are typed.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from tfmatrix import limits
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.files import shown

Location = Sequence[str | int]
_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,300})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")
_MERGE = "tag:yaml.org,2002:merge"
_PROBLEMS = {
    "missing": "this key is required",
    "dict_type": "expected keys and values",
    "model_type": "expected keys and values",
    "list_type": "expected a list",
    "string_type": "expected text; quote it if it starts with a bracket or holds ': '",
}
_ADVICE = {
    r"(?m)^ *\t": "It is indented with a tab. Use spaces.",
    "\u00a0": "It holds a no-break space, as text copied from a web page does. Type a plain one.",
    "```": "Remove the Markdown fence.",
    "": "Check the indentation, and quote values that start with > ! * or hold ': '.",
}


class Unquoted(str):
    """A scalar written without quotes."""


def typed(value: Any, keep: Sequence[str] = ()) -> Any:
    """Unquoted scalars as JSON reads them: `25_000` and `no` stay text, as does all under `keep`."""
    if isinstance(value, dict):
        return {str(key): item if key in keep else typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Unquoted):
        return json.loads(value) if _JSON_SCALAR.fullmatch(value) else str(value)
    return value


Json = Annotated[Any, BeforeValidator(lambda value: typed(value))]


class BadKey(ValueError):
    """A problem that belongs to one key of the mapping being checked."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Model(BaseModel):
    """Keys may come in any letter case, and a key with no value counts as absent."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        known = {}
        for key, value in data.items():
            name = {"tofu": "opentofu"}.get(key.lower(), key.lower())
            if name not in cls.model_fields:
                raise BadKey(key, f"unknown key '{key}'\n{suggestion(key, cls.model_fields)}")
            if name in known:
                raise BadKey(key, f"'{name}' is given twice\nKeep one of them.")
            known[name] = value
        return {name: value for name, value in known.items() if value is not None}


M = TypeVar("M", bound=BaseModel)


def entry(node: yaml.Node | None, key: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """The nodes of a key and its value, or twice the node of a list's item."""
    if isinstance(node, yaml.MappingNode):
        named = [(k, v) for k, v in node.value if str(k.value).lower() == str(key).lower()]
        return max(named, key=lambda pair: pair[0].value == key, default=None)
    if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
        return node.value[key], node.value[key]
    return None


@dataclass(frozen=True)
class YamlFile:
    path: Path
    text: str
    root: yaml.Node | None

    @staticmethod
    def read(path: Path) -> "YamlFile":
        try:
            if path.stat().st_size > limits.SPEC_BYTES:
                raise Fatal(f"{shown(path)}: larger than {limits.SPEC_BYTES:,} bytes.", "Split it up.")
            return YamlFile.parse(path, path.read_bytes().decode("utf-8-sig"))
        except OSError as error:
            raise Fatal(f"{shown(path)}: {error.strerror}.", "Check the path.") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Fatal(f"{shown(path)}:{line}: this is not UTF-8 text.", "Save it as UTF-8.") from error

    @staticmethod
    def parse(path: Path, text: str) -> "YamlFile":
        try:
            _check_depth(path, text)
            return YamlFile(path, text, yaml.compose(text, yaml.CSafeLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = f"{shown(path)}:{line}: not valid YAML: {error.problem} {error.context or ''}".strip()
            near = "\n".join(text.splitlines()[max(line - 2, 0) : line])
            advice = next(advice for sign, advice in _ADVICE.items() if re.search(sign, near))
            raise Fatal(problem, advice) from error
        except yaml.YAMLError as error:
            raise Fatal(f"{shown(path)}: holds control characters.", "Save it as UTF-8 text.") from error

    def data(self) -> Any:
        """The file's values, with every scalar typed as in JSON, but for versions."""
        return (
            typed(_Reader(self).value(self.root, 0), keep=("terraform", "opentofu", "providers"))
            if self.root
            else None
        )

    def load(self, model: type[M]) -> M:
        try:
            return model.model_validate(_Reader(self).value(self.root, 0) if self.root else None)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            location = [part for part in first["loc"] if part != "[key]"]
            cause = first.get("ctx", {}).get("error")
            if isinstance(cause, BadKey):
                raise self.error([*location, cause.key], str(cause)) from None
            problem = str(cause or _PROBLEMS.get(first["type"], first["msg"]))
            if first["type"] == "literal_error":
                problem += f", not '{first['input']}'"
            key = next((f"{part}: " for part in reversed(location) if isinstance(part, str)), "")
            raise self.error(location, key + problem) from None

    def error(self, location: Location, problem: str, next_step: str = "") -> Fatal:
        """An error at the deepest part of `location` that the file has."""
        node, line = self.root, 1
        for key in location:
            if found := entry(node, key):
                line, node = found[0].start_mark.line + 1, found[1]
        return Fatal(f"{shown(self.path)}:{line}: {problem}", next_step)


def _check_depth(path: Path, text: str) -> None:
    """Before composing, which recurses in C and would crash."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.SPEC_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise Fatal(f"{shown(path)}:{line}: nested over {limits.SPEC_DEPTH} deep.", "Flatten it.")


class _Reader:
    def __init__(self, file: YamlFile) -> None:
        self._file = file
        self._count = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if depth > limits.SPEC_DEPTH or self._count > limits.SPEC_VALUES:
            raise self._error(node, "its anchors expand without end or too far.", "Use fewer of them.")
        if node.tag.startswith("!"):
            raise self._error(node, f"YAML reads '{node.tag}' as a tag.", "Put the value in quotes.")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        assert isinstance(node, yaml.ScalarNode)
        return node.value if node.style else Unquoted(node.value) or None

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value_node in node.value:
            value = self.value(value_node, depth + 1)
            if key.tag == _MERGE:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(key, "<< takes keys and values.", "Point it at a mapping.")
                    merged = source | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text.", "Put it in quotes.")
            elif key.value in own:
                raise self._error(key, f"'{key.value}' is given twice.", "Keep one of them.")
            else:
                own[key.value] = value
        return merged | own

    def _error(self, node: yaml.Node, problem: str, next_step: str) -> Fatal:
        return Fatal(f"{shown(self._file.path)}:{node.start_mark.line + 1}: {problem}", next_step)
