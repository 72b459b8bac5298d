"""`replies`, as a case and the shipped sign-in data write them."""

import json
import re
import warnings
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from tfmatrix.model.steps import Reply
from tfmatrix.spec.fields import Lowered, text
from tfmatrix.spec.yaml_file import BadKey, Json, Model

_REQUEST = re.compile(r"([A-Za-z]+|\*) +(?:(?i:https?)://)?([\w*.-]+(?::[0-9*]+)?)(/\S*)?")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "*")
_FRAMING = ("content-length", "transfer-encoding", "connection")
_FILE_TYPES = {"json": "application/json", "xml": "text/xml"}
_PLAIN = "text/plain; charset=utf-8"


def _parts(request: str) -> tuple[str, str, str]:
    match = _REQUEST.fullmatch(request.strip())
    if not match or match[1].upper() not in _METHODS:
        raise ValueError(
            f"'{request}' is not METHOD HOST/PATH\nWrite it like GET api.example.test/v1/things*."
        )
    host = re.sub(r":(80|443)$", "", match[2].lower())
    if re.fullmatch(r"(localhost|127(\.[0-9]+){3})(:.*)?", host):
        raise ValueError(f"calls to {host} stay on the cell's loopback\nUse a name like api.example.test.")
    return match[1].upper(), host, match[3] or ("*" if host.endswith("*") else "/")


def _request(request: str) -> str:
    _parts(request)
    return request


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not value.strip().isprintable():
            raise BadKey(name, f"'{name}' is not a header's name with one line of text\nCorrect it.")
    return {name.lower(): value.strip() for name, value in headers.items() if name.lower() not in _FRAMING}


_Text = Annotated[str, PlainValidator(lambda v: text(v or ""), json_schema_input_type=str | float | bool)]
CloudKind = Annotated[Literal["none", "emulated"], Lowered]


# pydantic's own `json` method is deprecated, and nothing here calls it.
warnings.filterwarnings("ignore", 'Field name "json" in "ReplySpec" shadows')


class ReplySpec(Model):
    """A fixed answer to calls that fit `request`."""

    request: Annotated[str, AfterValidator(_request)]
    """METHOD HOST/PATH, where * stands for any text."""
    containing: _Text = ""
    """Text that the request's body, or its X-Amz-Target header, must hold."""
    status: Annotated[int, Field(ge=200, le=599)] = 200
    headers: Annotated[dict[str, _Text], AfterValidator(_headers)] = {}
    json: Json = None
    """The body, as JSON."""
    text: _Text | None = None
    """The body, as it stands."""
    file: str | None = None
    """A file that holds the body."""
    times: Annotated[int, Field(ge=1)] | None = None
    """How many calls it answers; by default all."""

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        bodies = [key for key in ("json", "text", "file") if key in self.model_fields_set]
        if len(bodies) > 1:
            raise BadKey(bodies[1], f"a reply has one body\nKeep `{bodies[0]}` or `{bodies[1]}`.")
        if bodies and self.status in (204, 304):
            raise BadKey(bodies[0], f"status {self.status} has no body\nRemove `{bodies[0]}`.")
        return self

    def reply(self, file_contents: bytes = b"", place: str = "") -> Reply:
        body, kind = self._body(file_contents)
        headers = tuple(({"content-type": kind} | self.headers).items())
        return Reply(*_parts(self.request), self.containing, self.status, headers, body, self.times, place)

    def _body(self, file_contents: bytes) -> tuple[bytes, str]:
        value: Any = self.json
        if "json" in self.model_fields_set:
            return json.dumps(value).encode(), _FILE_TYPES["json"]
        if self.file:
            return file_contents, _FILE_TYPES.get(self.file.rpartition(".")[2].lower(), _PLAIN)
        return (self.text or "").encode(), _PLAIN
