"""`check:` in matrix.yaml: the settings that a module's repository keeps."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import package_name, provider_name
from tfmatrix.model.versions import Constraint
from tfmatrix.spec.fields import Lowered, Many, keys_named_by, text
from tfmatrix.spec.yaml_file import Json, Model

Requirement = Literal["validate", "plan", "test"]

_Selector = Annotated[
    Selector, PlainValidator(lambda value: Selector.parse(text(value)), json_schema_input_type=str | float)
]
_Constraint = Annotated[
    Constraint,
    PlainValidator(lambda value: Constraint.parse(text(value)), json_schema_input_type=str | float),
]


def _finding(name: str) -> str:
    package_name(name)  # raises for what can be no name
    return name


class Accepted(Model):
    """A finding that is still shown, and no longer decides the exit status."""

    finding: Annotated[str, Lowered, AfterValidator(_finding)]
    """terraform, opentofu or a provider, for a false declaration; or broken, tests or unreached."""
    folder: str = "."
    """From matrix.yaml. It may hold *."""
    versions: _Constraint | None = None
    """Accepts a false declaration only while every failing version lies in this range."""
    reason: str = ""


class CheckSpec(Model):
    """Settings of `tfmatrix check`. Its flags win over them."""

    require: Annotated[Requirement, Lowered] = "plan"
    """How far every module must get."""
    quick: bool = False
    """Run only each declared floor and the newest release."""
    examples: bool = True
    tests: bool = True
    """Run the modules' own test files."""
    exclude: Many[str] = []
    """Folders to leave out, from matrix.yaml. They may hold *."""
    address: str | None = None
    """The registry address by which examples call this repository, if its name does not say so."""
    terraform: Many[_Selector] = []
    opentofu: Many[_Selector] = []
    providers: Annotated[dict[str, Many[_Selector]], keys_named_by(provider_name)] = {}
    vars: dict[str, Json] = {}
    """Values for each folder that declares the variable."""
    stubs: dict[str, Annotated[dict[str, Json], BeforeValidator(lambda values: values or {})]] = {}
    """Answers for data sources, by type or by address."""
    accept: Many[Accepted] = []
