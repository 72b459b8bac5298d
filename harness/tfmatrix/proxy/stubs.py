"""Answers for data sources that would call a cloud."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

from tfmatrix.proxy.values import conformed, object_type

Answers = Mapping[str, Mapping[str, Any]]  # attribute values, by data source


@dataclass(frozen=True)
class Stubs:
    own: Answers
    shipped: Answers
    defaults: Mapping[str, str]  # for `${region}` and the like, where no setting gives one

    def __contains__(self, type_name: str) -> bool:
        return type_name in self.own or type_name in self.shipped

    def answer(self, type_name: str, block: Any, asked: dict[str, Any], settings: Any) -> dict[str, Any]:
        """What the configuration asked with, then the user's stub, then the shipped one."""
        kind = object_type(block)
        known = {**self.defaults, **_texts(settings), **_texts(asked)}
        shipped = _filled(self.shipped.get(type_name, {}), known)
        own = self.own.get(type_name, {})
        conformed(own, kind, type_name, strict=True)  # a shipped stub spans versions; the user's must fit
        answer = conformed({"id": "stub", **shipped, **own}, kind, type_name, strict=False)
        unset = {name for name in answer if asked.get(name) in (None, [])}
        return asked | {name: answer[name] for name in unset if name in own or _computed(block, name)}


def _computed(block: Any, name: str) -> bool:
    """Older providers also fill in nested blocks."""
    return all(attribute.computed for attribute in block.attributes if attribute.name == name)


def _texts(values: Any) -> dict[str, str]:
    return {k: v for k, v in values.items() if v and isinstance(v, str)} if isinstance(values, dict) else {}


def _filled(value: Any, known: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, known) for item in value]
    return Template(value).safe_substitute(known) if isinstance(value, str) else value
