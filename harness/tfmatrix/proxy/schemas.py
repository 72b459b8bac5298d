"""A provider's schema as it travels: kept in the store, and cut down to what a cell uses."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgpack

from tfmatrix.proxy.messages import decode, encode

# With the name kept, the engine can still say "Did you mean".
_EMPTY_SCHEMA = encode("Schema", block={})


@dataclass(frozen=True)
class ProviderSchema:
    protocol: int
    answer: bytes  # to the schema call
    identities: bytes | None = None  # None: the provider does not know that call

    def to_bytes(self) -> bytes:
        data: bytes = msgpack.packb([self.protocol, self.answer, self.identities])
        return data

    @staticmethod
    def from_bytes(data: bytes) -> "ProviderSchema":
        return ProviderSchema(*msgpack.unpackb(data))

    def cut_to(self, names: Container[str]) -> "ProviderSchema":
        schemas = decode("Schemas", self.answer)
        for entry in (*schemas.resources, *schemas.data_sources, *schemas.ephemerals):
            if entry.name not in names:
                entry.content = _EMPTY_SCHEMA
        return ProviderSchema(self.protocol, schemas.SerializeToString(), self.identities)

    @property
    def must_be_asked_first(self) -> bool:
        """Some providers know no resource type until they have been asked for their schema."""
        return not self._decoded.capabilities.schema_optional

    def block(self, kind: str, type_name: str) -> Any:
        """`kind` is `resources` or `data_sources`."""
        content = next(entry.content for entry in getattr(self._decoded, kind) if entry.name == type_name)
        return decode("Schema", content).block

    def marked_arguments(self) -> dict[str, list[str]]:
        """For each type that has any, the names that are marked sensitive, at any depth."""
        marked: dict[str, list[str]] = {}
        for entry in (*self._decoded.resources, *self._decoded.data_sources, *self._decoded.ephemerals):
            if names := list(self._marked_in(decode("Schema", entry.content).block)):
                marked.setdefault(entry.name, []).extend(names)
        return marked

    def _marked_in(self, block: Any) -> Iterator[str]:
        for attribute in block.attributes:
            is_nested = self.protocol > 5 and attribute.nested_type.attributes
            if attribute.sensitive or (is_nested and any(self._marked_in(attribute.nested_type))):
                yield attribute.name
        for nested in getattr(block, "blocks", ()):
            yield from self._marked_in(nested.block)

    @cached_property
    def _decoded(self) -> Any:
        return decode("Schemas", self.answer)
