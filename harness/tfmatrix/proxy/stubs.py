"""Answers for data sources that would call a cloud."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from string import Template
from typing import Any

from tfmatrix.data import is_offline
from tfmatrix.errors import MachineError
from tfmatrix.model.made_up import ValueMaker
from tfmatrix.model.stub_names import ADDRESS_ARGUMENT, ALL_THE_REST, Address, data_instances
from tfmatrix.proxy import messages
from tfmatrix.proxy.schemas import ProviderSchema
from tfmatrix.proxy.values import conformed, object_type, only_value, packed, unpack, with_unknowns

Answers = Mapping[str, Mapping[str, Any]]  # attribute values, by a data source's type or address

_NO_CLOUD = re.compile(rb"tfmatrix-refused-|dial (tcp|udp)")
_DATA_SOURCE_CALLS = ("ReadDataSource", "ValidateDataSourceConfig", "ValidateDataResourceConfig")
# These render text and call nothing, so an upgrade may change them.
_RENDERED = ("_policy_document", "google_iam_policy")


@dataclass(frozen=True)
class Stubs:
    """What may answer in a provider's place: the user's stubs, a given state, and the shipped stubs."""

    own: Answers
    shipped: Answers
    defaults: Mapping[str, str]  # for `${region}` and the like, where no setting gives one
    state: bytes | None = None

    @cached_property
    def addressed_types(self) -> set[str]:
        return {address.type for address in map(Address.parse, self.own) if address}

    def shipped_for(self, type_name: str, asked: dict[str, Any], settings: Any) -> dict[str, Any]:
        known = {**self.defaults, **_texts(settings), **_texts(asked)}
        return dict(_filled(self.shipped.get(type_name, {}), known))

    def recorded_for(self, type_name: str, asked: dict[str, Any]) -> dict[str, Any] | None:
        """What the state holds for a data source of this type with these arguments."""
        if is_offline(type_name.partition("_")[0]) or type_name.endswith(_RENDERED):
            return None
        agreeing = [found for found in self._recorded[type_name] if _agrees(asked, found)]
        # Of two that agree, the one with fewer values was asked with no more than this one is.
        return min(agreeing, key=lambda found: sum(map(bool, found.values())), default=None)

    @cached_property
    def _recorded(self) -> dict[str, list[dict[str, Any]]]:
        found = defaultdict(list)
        for resource, instance in data_instances(self.state):
            found[resource["type"]].append(instance["attributes"])
        return found


class StubbedProvider:
    """Stands before one instance of a provider, and answers the calls that stubs cover."""

    def __init__(
        self,
        schema: ProviderSchema,
        stubs: Stubs,
        used: set[str],
        made_up: set[str],
        forward: Callable[[str, bytes], bytes],
        refused_calls: Callable[[], int],
    ) -> None:
        """`used` and `made_up` collect what was answered. `forward` asks the provider."""
        self._schema = schema
        self._stubs = stubs
        self._used = used
        self._made_up = made_up
        self._forward = forward
        self._refused_calls = refused_calls
        self._settings: Any = None

    def call(self, name: str, request: bytes) -> bytes:
        if name == messages.SCHEMA_CALLS[self._schema.protocol] and self._stubs.addressed_types:
            return _with_address_argument(self._forward(name, request), self._stubs.addressed_types)
        if name in messages.CONFIGURE_CALLS:
            self._settings = unpack(messages.decode("ConfigureRequest", request).config)
        elif name in _DATA_SOURCE_CALLS:
            return self._data_source_call(name, messages.decode("ReadRequest", request))
        elif name == "PlanResourceChange" and ALL_THE_REST in self._stubs.own:
            return self._plan(name, request)
        return self._forward(name, request)

    def _data_source_call(self, name: str, request: Any) -> bytes:
        stub, addressed = None, request.type_name in self._stubs.addressed_types
        if addressed:
            asked = unpack(request.value)
            stub = asked.pop(ADDRESS_ARGUMENT, None)
            request.value.msgpack = packed(asked)["msgpack"]
        if name != "ReadDataSource":
            return self._forward(name, request.SerializeToString())
        reply = self._read(request, stub or request.type_name)
        if addressed and (read := messages.decode("Only", reply)).value.msgpack:
            if (value := unpack(read.value)) is not None:
                read.value.msgpack = packed(value | {ADDRESS_ARGUMENT: stub})["msgpack"]
            return bytes(read.SerializeToString())
        return reply

    def _read(self, request: Any, stub: str) -> bytes:
        """The user's stub is laid over the state's answer, or else over the shipped one."""
        stubs, type_name, asked = self._stubs, request.type_name, unpack(request.value)
        other = stubs.recorded_for(type_name, asked)
        stubbed = other is not None or stub in stubs.own or type_name in stubs.shipped
        if not stubbed:
            reply = self._forward("ReadDataSource", request.SerializeToString())
            if not (ALL_THE_REST in stubs.own and self._lacks_cloud("ReadDataSource", reply)):
                return reply
        block = self._schema.block("data_sources", type_name)
        if other is None:
            made_up = made_up_answer(type_name, block) if ALL_THE_REST in stubs.own else {}
            other = made_up | stubs.shipped_for(type_name, asked, self._settings)
        (self._used if stubbed else self._made_up).add(stub)
        try:
            return only_value(_answer(type_name, block, asked, stubs.own.get(stub, {}), other))
        except ValueError as error:
            raise MachineError(f"the stub for {stub} does not fit its schema: {error}") from error

    def _plan(self, name: str, request: bytes) -> bytes:
        """A new resource whose provider asks its cloud before it plans is planned from the schema."""
        reply, asked = self._forward(name, request), messages.decode("PlanRequest", request)
        if not self._lacks_cloud(name, reply) or unpack(asked.prior) is not None:
            return reply
        self._made_up.add(asked.type_name)
        planned = with_unknowns(unpack(asked.proposed), self._schema.block("resources", asked.type_name))
        return messages.encode("PlanResponse", planned=packed(planned), legacy_types=True)

    def _lacks_cloud(self, name: str, reply: bytes) -> bool:
        """Whether a call failed for a refusal or a failed connection, which the cell itself has seen."""
        return messages.has_error(name, reply) and bool(_NO_CLOUD.search(reply)) and self._refused_calls() > 0


def _with_address_argument(reply: bytes, types: set[str]) -> bytes:
    schemas = messages.decode("Schemas", reply)
    for entry in (entry for entry in schemas.data_sources if entry.name in types):
        schema = messages.decode("Schema", entry.content)
        schema.block.attributes.add(name=ADDRESS_ARGUMENT, type=b'"string"', optional=True)
        entry.content = schema.SerializeToString()
    return bytes(schemas.SerializeToString())


def _answer(
    type_name: str, block: Any, asked: dict[str, Any], own: Mapping[str, Any], other: Mapping[str, Any]
) -> dict[str, Any]:
    """What the configuration asked with, then the user's stub, then the other answer."""
    kind = object_type(block)
    conformed(own, kind, type_name, strict=True)  # other answers span versions; the user's must fit
    fitting = {name: value for name, value in other.items() if _fits({name: value}, kind)}
    values = conformed({"id": "stub", **fitting, **own}, kind, type_name, strict=False)
    unset = {name for name in values if asked.get(name) in (None, [], "")}
    given = own.keys() | fitting.keys()  # providers also fill in arguments that they do not call computed
    return asked | {name: values[name] for name in unset if name in given or _computed(block, name)}


def _fits(value: Any, kind: Any) -> bool:
    try:
        conformed(value, kind, "", strict=False)
    except ValueError:
        return False
    return True


def _agrees(asked: Any, recorded: Any) -> bool:
    """Whether every argument that is set has its recorded value. A set's order does not count."""
    if asked in (None, [], {}):
        return True
    if isinstance(asked, dict):
        return isinstance(recorded, dict) and all(_agrees(asked[key], recorded.get(key)) for key in asked)
    if isinstance(asked, list):
        alike = isinstance(recorded, list) and len(asked) == len(recorded)
        return alike and all(any(_agrees(item, other) for other in recorded) for item in asked)
    return bool(asked == recorded)


def _computed(block: Any, name: str) -> bool:
    """Older providers also fill in nested blocks."""
    return all(attribute.computed for attribute in block.attributes if attribute.name == name)


def _texts(values: Any) -> dict[str, str]:
    if not isinstance(values, dict):
        return {}
    return {name: value for name, value in values.items() if value and isinstance(value, str)}


def _filled(value: Any, known: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, known) for item in value]
    return Template(value).safe_substitute(known) if isinstance(value, str) else value


def made_up_answer(type_name: str, block: Any) -> dict[str, Any]:
    """A value for each attribute that the provider would compute."""
    cloud, _, subject = type_name.partition("_")
    types, maker = object_type(block)[1], ValueMaker((cloud,))

    def telling(name: str) -> str:
        """A name that says what the value is: `id` says little without its type."""
        vague = name in ("id", "ids", "arn", "arns", "name", "names", "self_link")
        return f"{subject.removesuffix('s')}_{name}" if vague else name

    return {a.name: maker.value(telling(a.name), types[a.name]) for a in block.attributes if a.computed}
