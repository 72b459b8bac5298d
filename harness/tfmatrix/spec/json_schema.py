"""JSON Schemas of case.yaml and matrix.yaml, for editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.spec.models import CaseSpec, MatrixSpec
from tfmatrix.spec.yaml_file import Model

KINDS: dict[str, type[Model]] = {"case": CaseSpec, "matrix": MatrixSpec}


class _AsEditorsRead(GenerateJsonSchema):
    """An editor types the scalars that tfmatrix takes as text, and reads a key without a value as null."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        plain = super().str_schema(schema)
        return plain if "pattern" in plain else {**plain, "type": ["string", "number", "boolean"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {**super().model_schema(schema), "type": ["object", "null"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return {**super().dict_schema(schema), "type": ["object", "null"]}


def schema_text(kind: str) -> str:
    if kind not in KINDS:
        raise Fatal(f"There is no schema of '{kind}'.", suggestion(kind, KINDS))
    schema = KINDS[kind].model_json_schema(schema_generator=_AsEditorsRead)
    head = {"$schema": _AsEditorsRead.schema_dialect, "title": f"tfmatrix {kind}.yaml"}
    return json.dumps(head | schema | head, indent=2) + "\n"
