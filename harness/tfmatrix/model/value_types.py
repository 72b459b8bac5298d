"""The type of JSON data, in Terraform's JSON notation."""

from typing import Any


def type_of_value(value: Any) -> Any:
    if isinstance(value, dict):
        return ["object", {key: type_of_value(item) for key, item in value.items()}]
    if isinstance(value, list):
        return ["tuple", [type_of_value(item) for item in value]]
    return "bool" if isinstance(value, bool) else "number" if isinstance(value, int | float) else "string"
