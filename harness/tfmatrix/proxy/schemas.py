"""A provider's schema as it travels: kept in the store, and cut down to what a cell uses."""

from collections.abc import Container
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

    @cached_property
    def _decoded(self) -> Any:
        return decode("Schemas", self.answer)
