"""Recorded schemas: the output of `providers schema -json` for one provider, with its `protocols`."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal

_KINDS = ("resource_schemas", "data_source_schemas")


def checked_schema(data: bytes, path: Path) -> bytes:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Fatal(f"{path}: not valid JSON: {error}.", "Record it with `tfmatrix schema`.") from error
    match document:
        case {"provider_schemas": dict(providers)} if len(providers) == 1:
            listed = document.get("protocols", [6])
            if isinstance(listed, list) and listed and all(item in (4, 5, 6) for item in listed):
                return data
    raise Fatal(
        f"{path}: expected `provider_schemas` with one provider, and `protocols` such as [5].",
        "Record it with `tfmatrix schema`.",
    )


def protocols_of(schema: bytes) -> list[int]:
    """Where none are stated, only nested attributes rule out protocol 5."""
    stated: list[int] = json.loads(schema).get("protocols", [6] if b'"nested_type"' in schema else [5, 6])
    return stated


def recording(
    provider: str, schema: dict[str, Any], protocols: list[int], keep: Container[str] | None
) -> str:
    """The file that `tfmatrix schema` writes: no descriptions, and only the types to keep."""
    kept = {"provider": schema.get("provider", {})}
    for kind in _KINDS:
        kept[kind] = {
            name: item for name, item in schema.get(kind, {}).items() if keep is None or name in keep
        }
    document = {"format_version": "1.0", "protocols": protocols, "provider_schemas": {provider: _bare(kept)}}
    return json.dumps(document, indent=1, sort_keys=True) + "\n"


def _bare(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    # An attribute may itself be called `description`; its value is then no text.
    prose = {key for key in ("description", "description_kind") if isinstance(node.get(key), str)}
    return {key: _bare(item) for key, item in node.items() if key not in prose}
