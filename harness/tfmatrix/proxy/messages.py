"""The few fields of the plugin protocol that the proxy reads or writes. All others pass through unseen.

Protocols 5 and 6 number these fields alike, except for an attribute's `nested_type`: in 5 that number is
a flag, which protobuf sets aside because its wire type differs.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is "number type name"; a type that ends in * repeats. A map is a list of `Named`.
_MESSAGES = {
    "Value": "1 bytes msgpack, 2 bytes json",
    "Problem": "1 int32 severity, 2 string summary, 3 string detail",
    "Named": "1 string name, 2 bytes content",
    "Capabilities": "2 bool schema_optional",
    "Schemas": "1 bytes provider, 2 Named* resources, 3 Named* data_sources, 4 Problem* problems,"
    " 6 Capabilities capabilities, 8 Named* ephemerals",
    "Schema": "1 int64 version, 2 Block block",
    "Block": "2 Attribute* attributes, 3 NestedBlock* blocks, 6 bool deprecated",
    "Attribute": "1 string name, 2 bytes type, 4 bool required, 5 bool optional, 6 bool computed,"
    " 7 bool sensitive, 9 bool deprecated, 10 NestedType nested_type",
    "NestedType": "1 Attribute* attributes, 3 int32 nesting",
    "NestedBlock": "1 string name, 2 Block block, 3 int32 nesting, 4 int64 min_items, 5 int64 max_items",
    "Typed": "1 string type_name",
    "Only": "1 Value value",
    "ConfigureRequest": "2 Value config",
    "ReadRequest": "1 string type_name, 2 Value value",
    "PlanRequest": "1 string type_name, 2 Value prior, 3 Value proposed, 4 Value config",
    "PlanResponse": "1 Value planned, 2 Path* requires_replace, 5 bool legacy_types",
    "Path": "1 PathStep* steps",
    "PathStep": "1 string name",
    "RefreshRequest": "1 string type_name, 2 Value value, 3 bytes private, 6 bytes identity",
    "RefreshResponse": "1 Value value, 3 bytes private, 5 bytes identity",
    "UpgradeRequest": "3 RawState state",
    "RawState": "1 bytes json",
    "Problems1": "1 Problem* problems",
    "Problems2": "2 Problem* problems",
    "Problems3": "3 Problem* problems",
    "Problems4": "4 Problem* problems",
}
ERROR = 1
NESTINGS = ("invalid", "single", "list", "set", "map", "group")

SCHEMA_CALLS = {5: "GetSchema", 6: "GetProviderSchema"}
IDENTITY_CALL = "GetResourceIdentitySchemas"
CONFIGURE_CALLS = ("Configure", "ConfigureProvider")
STREAMING_CALLS = ("InvokeAction", "ListResource", "ReadStateBytes", "WriteStateBytes")
# The calls that may reach for a cloud, and the field of each answer that holds its problems.
CLOUD_CALLS = {
    "Configure": 1,
    "ConfigureProvider": 1,
    "OpenEphemeralResource": 1,
    "ReadDataSource": 2,
    "ReadResource": 2,
    "ImportResourceState": 2,
    "ApplyResourceChange": 3,
    "PlanResourceChange": 4,
}


def _pool() -> descriptor_pool.DescriptorPool:
    field_kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="tfmatrix", package="tfmatrix", syntax="proto3")
    for message, fields in _MESSAGES.items():
        described = file.message_type.add(name=message)
        for number, kind, name in map(str.split, fields.split(",")):
            label = field_kinds.LABEL_REPEATED if kind.endswith("*") else field_kinds.LABEL_OPTIONAL
            field = described.field.add(name=name, number=int(number), label=label)
            if (kind := kind.rstrip("*")) in _MESSAGES:
                field.type, field.type_name = field_kinds.TYPE_MESSAGE, f".tfmatrix.{kind}"
            else:
                field.type = getattr(field_kinds, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _pool()


def message(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"tfmatrix.{name}"))


def decode(name: str, data: bytes) -> Any:
    return message(name).FromString(data)


def encode(kind: str, /, **fields: Any) -> bytes:
    data: bytes = message(kind)(**fields).SerializeToString()
    return data


def has_error(call: str, answer: bytes) -> bool:
    problems = decode(f"Problems{CLOUD_CALLS[call]}", answer).problems
    return any(problem.severity == ERROR for problem in problems)


def with_remark(call: str, answer: bytes, remark: str) -> bytes:
    """The answer, with a remark at the end of each error that lacks it."""
    decoded = decode(f"Problems{CLOUD_CALLS[call]}", answer)
    for problem in (problem for problem in decoded.problems if problem.severity == ERROR):
        if remark not in problem.summary + problem.detail:
            problem.detail = f"{problem.detail} ({remark})".strip()
    return bytes(decoded.SerializeToString())
