"""A data source's answer, made from its schema and the names of its attributes."""

from typing import Any

from tfmatrix.proxy.made_up_texts import length_for, text_for
from tfmatrix.proxy.values import object_type


def made_up_answer(type_name: str, block: Any) -> dict[str, Any]:
    """A value for each attribute that the provider would compute."""
    cloud, _, subject = type_name.partition("_")
    types = object_type(block)[1]

    def value(name: str, kind: Any, member: int = 0) -> Any:
        match kind:
            case "string":
                return text_for(name, (cloud,), member)
            case "number":
                return 1
            case "bool":
                return False
            case ["list" | "set", element]:
                return [value(name, element, position) for position in range(length_for(name))]
            case ["object", dict(inner), *_]:
                return {key: value(key, inner[key], member) for key in inner}
        return None

    def telling(name: str) -> str:
        """`id` says little without the type that it belongs to."""
        vague = name in ("id", "ids", "arn", "arns", "name", "names", "self_link")
        return f"{subject.removesuffix('s')}_{name}" if vague else name

    return {a.name: value(telling(a.name), types[a.name]) for a in block.attributes if a.computed}
