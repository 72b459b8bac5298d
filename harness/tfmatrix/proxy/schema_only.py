"""Plays a provider from its recorded schema. It tests what the engine checks, and no provider logic."""

import json
from typing import Any

from tfmatrix.errors import MachineError
from tfmatrix.proxy.messages import CONFIGURE_CALLS, NESTINGS, decode, encode
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.values import conformed, object_type, only_value, packed, unpack, with_unknowns

_FLAGS = ("required", "optional", "computed", "sensitive", "deprecated")
_MADE_UP = {"string": "schema-only", "number": 0, "bool": False}


def schema_from_recording(recorded: bytes, protocol: int) -> ProviderSchema:
    try:
        [provider] = json.loads(recorded)["provider_schemas"].values()
        answer = encode(
            "Schemas",
            provider=_schema(provider.get("provider", {})),
            resources=_named(provider.get("resource_schemas", {})),
            data_sources=_named(provider.get("data_source_schemas", {})),
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise MachineError(f"the recorded schema is not one that an engine printed ({error!r})") from error
    return ProviderSchema(protocol, answer)


class SchemaOnlyProvider:
    def __init__(self, schema: ProviderSchema, guessed: set[str]) -> None:
        """`guessed` collects the types whose answers only the real provider could have given."""
        self._schema = schema
        self._guessed = guessed

    def call(self, name: str, request: bytes) -> bytes:
        if name == "PrepareProviderConfig":
            return request  # the answer holds the same configuration in the same field
        if name == "PlanResourceChange":
            asked = decode("PlanRequest", request)
            block = self._schema.block("resources", asked.type_name)
            proposed = unpack(asked.proposed)
            planned = with_unknowns(proposed, block) if unpack(asked.prior) is None else proposed
            return encode("PlanResponse", planned=packed(planned), legacy_types=True)
        if name.startswith("Validate") or name in CONFIGURE_CALLS:
            return b""
        self._guessed.add(decode("Typed", request).type_name)
        if name == "ReadDataSource":
            asked = decode("ReadRequest", request)
            return only_value(
                _made_up(unpack(asked.value), self._schema.block("data_sources", asked.type_name))
            )
        if name == "ReadResource":
            return only_value(unpack(decode("ReadRequest", request).value))
        if name == "UpgradeResourceState":
            return encode("Only", value={"json": decode("UpgradeRequest", request).state.json})
        return b""


def _made_up(asked: dict[str, Any], block: Any) -> dict[str, Any]:
    types = object_type(block)[1]
    unset = [a.name for a in block.attributes if a.computed and asked.get(a.name) is None]
    return asked | {n: conformed(_MADE_UP.get(str(types[n])), types[n], n, strict=False) for n in unset}


def _named(schemas: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, "content": _schema(schema)} for name, schema in schemas.items()]


def _schema(schema: dict[str, Any]) -> bytes:
    return encode("Schema", version=schema.get("version", 0), block=_block(schema.get("block", {})))


def _block(block: dict[str, Any]) -> dict[str, Any]:
    blocks = [
        {
            "name": name,
            "block": _block(inner.get("block", {})),
            "nesting": NESTINGS.index(inner["nesting_mode"]),
            "min_items": inner.get("min_items", 0),
            "max_items": inner.get("max_items", 0),
        }
        for name, inner in block.get("block_types", {}).items()
    ]
    return {"attributes": _attributes(block), "blocks": blocks, "deprecated": block.get("deprecated", False)}


def _attributes(holder: dict[str, Any]) -> list[dict[str, Any]]:
    attributes = []
    for name, attribute in holder.get("attributes", {}).items():
        fields = {"name": name, **{flag: attribute.get(flag, False) for flag in _FLAGS}}
        if nested := attribute.get("nested_type"):
            nesting = NESTINGS.index(nested["nesting_mode"])
            fields["nested_type"] = {"attributes": _attributes(nested), "nesting": nesting}
        else:
            fields["type"] = json.dumps(attribute["type"]).encode()
        attributes.append(fields)
    return attributes
