"""The two cells of a diff."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.explore.check.choices import Choices
from tfmatrix.explore.check.folders import Folder
from tfmatrix.explore.check.inputs import InputSet, as_argument, read_file
from tfmatrix.matrix.cells import Cell, Target
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import (
    ENGINES,
    Build,
    Toolchain,
    package_name,
    provider_name,
    refers_to,
    short_name,
)

_EXAMPLE = "Write it like terraform=1.5.7,aws=5.100.0."
_STATE_PROVIDER = re.compile(r'provider\["([\w.:/-]+)"\]')

Named = Mapping[str, Selector]


def parse_side(flag: str, text: str) -> Named:
    named = {}
    for part in re.split(r",(?=\s*[\w./:-]+\s*=)", text.strip().rstrip(",")):
        name, equals, selector = part.partition("=")
        if not equals:
            raise Fatal(f"{flag} {text}: '{part}' is not NAME=VERSION.", _EXAMPLE)
        try:
            if (package := package_name(name)) in named:
                raise ValueError(f"{name.strip()} is given twice\nKeep one of them.")
            named[package] = Selector.parse(selector)
        except ValueError as error:
            raise Fatal(f"{flag}: {error}") from None
    if all(engine in named for engine in ENGINES):
        raise Fatal(f"{flag} names two engines.", "Keep terraform or opentofu.")
    return named


def read_state(path: Path) -> bytes:
    state = read_file(path)
    try:
        document = json.loads(state)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or "version" not in document or "encrypted_data" in document:
        raise Fatal(
            f"{path} is not a state file, or is encrypted.", "Make one with `terraform state pull > FILE`."
        )
    return json.dumps(document).encode()  # engines read neither a BOM nor the UTF-16 that PowerShell writes


def cells_of(
    folder: Folder, given: InputSet, state: Path | None, sides: tuple[Named, Named], choices: Choices
) -> list[Cell]:
    """What `--to` leaves out stays as in `--from`; what that leaves out is the newest that is declared."""
    if folder.plain.needs_caller:
        raise Fatal(
            f"{as_argument(folder.path)} has `configuration_aliases`, so it cannot be planned by itself.",
            "Name an example that calls it.",
        )
    if state:
        inputs = replace(given.inputs, state=read_state(state))
        given = replace(given, inputs=inputs, words=(*given.words, "--state", as_argument(state)))
    used = sorted({*choices.searched(folder), *_providers_in(given.inputs.state)}, key=short_name)
    before, after = (_resolved(side, used, choices) for side in sides)
    before = {name: choices.newest(folder, name) for name in used if name not in before} | before
    if "engine" not in before:
        before["engine"] = choices.baseline(folder)[0]
    toolchains = [
        Toolchain(side["engine"], tuple(side[n] for n in used)) for side in (before, before | after)
    ]
    if str(toolchains[0]) == str(toolchains[1]):
        raise Fatal(f"--from and --to are both {toolchains[0]}.", "Name an older version in --from.")
    for build in (toolchain.engine for toolchain in toolchains):
        if not Era.of(build).has_json:
            raise Fatal(f"{build} cannot show a plan's values.", "Compare from Terraform 0.12 on.")
        if folder.is_tofu_only and not Era.of(build).reads_tofu_files:
            raise Fatal(f"{build} does not read .tofu files.", "Compare from OpenTofu 1.8 on.")
    case = folder.case(folder.top.parent)
    repeat = given.command(
        "diff", case.path, "--from", _written(toolchains[0]), "--to", _written(toolchains[1])
    )
    return [
        Cell(case, "diff", Target(folder.config(t.engine), t), given.inputs, read_plan=True, repeat=repeat)
        for t in toolchains
    ]


def _providers_in(state: bytes | None) -> set[str]:
    """A resource that is gone from the configuration still needs its provider to be deleted."""
    addresses = _STATE_PROVIDER.findall((state or b"").decode().replace('\\"', '"'))
    return {provider_name(a) for a in addresses if re.fullmatch(r"[^/]+/(?!builtin/)\w[\w-]*/\w[\w-]*", a)}


def _resolved(side: Named, used: Collection[str], choices: Choices) -> dict[str, Build]:
    builds = {}
    for name, selector in side.items():
        package = next((known for known in (*ENGINES, *used) if refers_to(name, known)), None)
        if package is None:
            known = [*ENGINES, *map(short_name, used)]
            raise Fatal(f"The module does not use {short_name(name)}.", suggestion(short_name(name), known))
        builds["engine" if package in ENGINES else package] = one_build(choices.resolver, package, [selector])
    return builds


def _written(toolchain: Toolchain) -> str:
    return ",".join(f"{b.name.removeprefix('hashicorp/')}={b.version_text}" for b in toolchain.builds)
