"""matrix.yaml and case.yaml. The docstrings of fields become the JSON Schema's descriptions."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StringConstraints,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import provider_name
from tfmatrix.model.versions import Version
from tfmatrix.spec.check import CheckSpec
from tfmatrix.spec.cloud import CloudKind, ReplySpec
from tfmatrix.spec.fields import Lowered, Many, engine_name, keys_named_by, text
from tfmatrix.spec.rules import Condition, Rule
from tfmatrix.spec.yaml_file import Json, Model

_VersionText = Annotated[str, PlainValidator(text, json_schema_input_type=str | float)]
_Text = Annotated[str, PlainValidator(lambda v: text(v or ""), json_schema_input_type=str | float | bool)]
_Path = Annotated[
    str, StringConstraints(pattern=r"^[^\x00]+$"), AfterValidator(lambda p: p.replace("\\", "/"))
]
_Env = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][\w.-]*$")], _Text]
_Seconds = Annotated[float, Field(gt=0, le=86_400)]


class LongSelector(Model):
    version: _VersionText
    optional: bool = False
    """Lets a run succeed when no source can give this build."""
    path: _Path | None = None
    """A binary of your own."""


def _selector(value: Any) -> Selector:
    if not isinstance(value, dict):
        return Selector.parse(text(value))
    long = LongSelector.model_validate(value)
    selector = Selector.parse(long.version)
    return replace(selector.built_at(long.path) if long.path else selector, optional=long.optional)


def _not_empty(selectors: list[Selector]) -> list[Selector]:
    if not selectors:
        raise ValueError("no version is listed\nAdd one, or remove the key.")
    return selectors


_Selector = Annotated[Selector, PlainValidator(_selector, json_schema_input_type=str | float | LongSelector)]
Engines = Annotated[dict[str, Many[_Selector]], keys_named_by(engine_name)]
Providers = Annotated[
    dict[str, Annotated[Many[_Selector], AfterValidator(_not_empty)]], keys_named_by(provider_name)
]
Stubs = dict[str, Annotated[dict[str, Json], BeforeValidator(lambda values: values or {})]]
_Schemas = Annotated[dict[str, _Path], keys_named_by(lambda version: str(Version.parse(version)))]


class MatrixSpec(Model):
    engines: Engines = {}
    """Versions of terraform and opentofu."""
    providers: Providers = {}
    """Versions of providers. One with no list gets the newest that fits."""
    sources: Many[str] = []
    """Where builds come from, in order: official, conda-forge, or a mirror's address or folder."""
    public: bool = False
    """Nothing in this project's cases is secret, so results and the report show them whole."""
    check: CheckSpec = CheckSpec()
    """Settings of `tfmatrix check`."""


class OtherTarget(Model):
    """A folder and versions to use in place of the cell's own."""

    terraform: _Selector | None = None
    opentofu: _Selector | None = None
    providers: Annotated[dict[str, _Selector], keys_named_by(provider_name)] = {}
    dir: _Path | None = None

    @model_validator(mode="after")
    def _one_engine(self) -> Self:
        if self.terraform and self.opentofu:
            raise ValueError("only one engine can run it\nKeep terraform or opentofu.")
        return self


class StepSpec(OtherTarget):
    """One of the engine's commands. Its other keys hold for this step only."""

    run: str
    """The engine's command line, without the program."""
    name: Annotated[str, StringConstraints(pattern=r"^[\w.-]+$"), Lowered] | None = None
    """What rules call it; by default its first word."""
    vars: dict[str, Json] = {}
    var_files: Many[_Path] = []
    env: _Env = {}
    stdin: _Text | None = None
    timeout: _Seconds | None = None


_Step = Annotated[
    StepSpec,
    BeforeValidator(lambda v: {"run": v} if isinstance(v, str) else v, json_schema_input_type=str | StepSpec),
]


class InputsFrom(Model):
    dir: _Path
    encode: Annotated[Literal["typed", "string"], Lowered] = "typed"
    """`string` writes every output but strings as JSON text."""


class VariantSpec(Model):
    dir: _Path | None = None
    """The configuration's folder; by default the variant's name."""
    steps: Many[_Step] = []
    """The engine's commands, in order; by default init, validate and plan."""
    expect: Many[Rule] = []
    """The first rule whose `when` matches applies; with none, the cell must pass."""
    engines: Engines | None = None
    """Replaces the matrix's engines as a whole."""
    providers: Providers = {}
    """Replaces the matrix's lists, name by name."""
    only: Many[Condition] = []
    """Cells that match none of these conditions do not exist."""
    vars: dict[str, Json] = {}
    var_files: Many[_Path] = []
    var_flags: Many[Annotated[str, StringConstraints(pattern=r"^[^=]+=")]] = []
    """NAME=VALUE, as after -var: the engine reads the value by the variable's type."""
    env: _Env = {}
    state: _Path | None = None
    """A state file to begin with. It is not refreshed."""
    files: dict[str, _Path] = {}
    """Fixture files: where the cell finds each (under ~/ or its own folder), and the file to put there."""
    timeout: _Seconds | None = None
    """Seconds for each step."""
    prior: OtherTarget | None = None
    """Applied first; only its state is kept."""
    inputs_from: InputsFrom | None = None
    """A configuration whose outputs become this one's variables."""
    stubs: Stubs = {}
    """Answers for data sources that would need a cloud."""
    cloud: CloudKind = "none"
    """`emulated` sends aws calls to an emulator that lives as long as the cell."""
    replies: Many[ReplySpec] = []
    """Answers for calls to any API; the first that matches."""
    schemas: Annotated[dict[str, _Schemas], keys_named_by(provider_name)] = {}
    """Recorded schemas by provider and version, used when no source has the build."""


class CaseSpec(VariantSpec):
    title: str = ""
    issue: str | None = None
    """The address of the bug report."""
    tags: Many[str] = []
    root: _Path | None = None
    """The folder that the case's cells may read, from case.yaml; by default the project."""
    variants: dict[Annotated[str, StringConstraints(pattern=r"^[^/\x00]+$")], VariantSpec] = {}

    def merged_variants(self) -> dict[str, VariantSpec]:
        """Each variant with the case's keys filled in. Without any, the case's folder is `main`."""
        shared = {key: getattr(self, key) for key in self.model_fields_set & VariantSpec.model_fields.keys()}
        if not self.variants:
            return {"main": VariantSpec.model_construct(**{"dir": ".", **shared})}
        merged = {}
        for name, variant in self.variants.items():
            own = {key: getattr(variant, key) for key in variant.model_fields_set}
            own["providers"] = self.providers | variant.providers
            merged[name] = VariantSpec.model_construct(**{"dir": name, **shared, **own})
        return merged


def versions_data(other: OtherTarget, folder: Path = Path()) -> dict[str, Any]:
    """The versions of a step or of `prior`, as a case.yaml has them.

    A build's path is taken from `folder`.
    """

    def written(selector: Selector) -> str:
        return f"{selector.text}@{folder / selector.path}" if selector.path else selector.text

    engines = {"terraform": other.terraform, "opentofu": other.opentofu}
    data: dict[str, Any] = {name: written(selector) for name, selector in engines.items() if selector}
    if other.providers:
        data["providers"] = {
            name.removeprefix("hashicorp/"): written(own) for name, own in other.providers.items()
        }
    return data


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
