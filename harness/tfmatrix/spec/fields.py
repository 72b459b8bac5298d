"""Field types that matrix.yaml, case.yaml and the rules share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from tfmatrix.errors import suggestion
from tfmatrix.model.toolchain import ENGINES, package_name
from tfmatrix.spec.yaml_file import BadKey

T = TypeVar("T")


class OneOrMore:
    """Lets one value stand where a list may, in the file and in the JSON Schema."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def as_list(value: Any) -> Any:
            return value if isinstance(value, list) else [] if value is None else [value]

        return core_schema.no_info_before_validator_function(as_list, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        many = handler(schema)
        return {"anyOf": [many["items"], many]}


Many = Annotated[list[T], OneOrMore()]
Lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expected one piece of text")
    return str(value)


def engine_name(written: str) -> str:
    if (name := package_name(written)) not in ENGINES:
        raise ValueError(f"unknown engine '{written}'\n{suggestion(written, ENGINES)}")
    return name


def keys_named_by(name_of: Callable[[str], str]) -> BeforeValidator:
    """Gives each key its one spelling, so that `tofu` and `OpenTofu` cannot both stand."""

    def rename(data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        renamed = {}
        for key, value in data.items():
            try:
                name = name_of(key)
            except ValueError as error:
                raise BadKey(key, str(error)) from None
            if name in renamed:
                raise BadKey(key, f"'{name}' is given twice\nKeep one of them.")
            renamed[name] = value
        return renamed

    return BeforeValidator(rename)
