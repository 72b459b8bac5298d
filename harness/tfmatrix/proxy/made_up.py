"""A data source's answer, made from its schema and the names of its attributes."""

from typing import Any

from tfmatrix.model.made_up import ValueMaker
from tfmatrix.proxy.values import object_type


def made_up_answer(type_name: str, block: Any) -> dict[str, Any]:
    """A value for each attribute that the provider would compute."""
    cloud, _, subject = type_name.partition("_")
    types, maker = object_type(block)[1], ValueMaker((cloud,))

    def telling(name: str) -> str:
        """A name that says what the value is: `id` says little without its type."""
        vague = name in ("id", "ids", "arn", "arns", "name", "names", "self_link")
        return f"{subject.removesuffix('s')}_{name}" if vague else name

    return {a.name: maker.value(telling(a.name), types[a.name]) for a in block.attributes if a.computed}
