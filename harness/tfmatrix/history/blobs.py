"""JSON values, compressed and stored once each."""

import hashlib
import json
import zlib
from typing import Any

from tfmatrix.history.database import Database


def put(database: Database, value: object) -> int:
    text = json.dumps(value, separators=(",", ":")).encode()
    digest = hashlib.sha256(text).digest()[:16]
    return int(
        database.value("SELECT id FROM blobs WHERE digest = ?", [digest])
        or database.value(
            "INSERT INTO blobs (digest, data) VALUES (?, ?) RETURNING id", [digest, zlib.compress(text)]
        )
    )


def get(database: Database, blob: int) -> Any:
    try:
        return json.loads(
            zlib.decompress(database.value("SELECT data FROM blobs WHERE id = ?", [blob]) or b"")
        )
    except zlib.error as error:
        raise database.damaged(error) from error
