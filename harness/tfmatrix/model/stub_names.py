"""What a stub is named by: a data source's type, one data source's address, or * for all the rest."""

import json
import re
from dataclasses import dataclass
from typing import Any

ALL_THE_REST = "*"
REMOTE_STATE = "terraform_remote_state"
# A request names no address, so the copy passes the stub's name in this argument, which the proxy adds.
ADDRESS_ARGUMENT = "tfmatrix_stub"

_ADDRESS = re.compile(r'((?:module\.[\w-]+\.)*)(?:data\.)?([\w-]+)\.([\w-]+)(?:\[([0-9]+|"[^"\\]*")\])?')


@dataclass(frozen=True)
class Address:
    """A data source, such as `module.net.data.aws_vpc.main["a"]`."""

    calls: tuple[str, ...]  # the names of the module blocks, from the root
    type: str
    name: str
    key: str | None  # of one instance

    @staticmethod
    def parse(written: str) -> "Address | None":
        if not (match := _ADDRESS.fullmatch(written)):
            return None
        key = match[4] and (json.loads(match[4], strict=False) if match[4][0] == '"' else match[4])
        return Address(tuple(match[1].split(".")[1::2]), match[2], match[3], key)


def type_of(stub: str) -> str:
    return address.type if (address := Address.parse(stub)) else stub


def data_instances(state: bytes | None) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each instance of a data source in a state, after its resource."""
    found = []
    for resource in json.loads(state or b"{}").get("resources") or ():
        match resource:
            case {"mode": "data", "type": str(), "name": str(), "instances": list(instances)}:
                whole = (
                    i for i in instances if isinstance(i, dict) and isinstance(i.get("attributes"), dict)
                )
                found += [(resource, instance) for instance in whole]
    return found
