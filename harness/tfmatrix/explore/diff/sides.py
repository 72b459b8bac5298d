"""The two cells of a diff."""

import re
from collections.abc import Collection, Mapping

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.explore.check.choices import Choices
from tfmatrix.explore.check.folders import Folder
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.input_flags import InputSet, as_argument
from tfmatrix.matrix.toolchains import one_build, parse_toolchain
from tfmatrix.model.selectors import Selector
from tfmatrix.model.steps import Target
from tfmatrix.model.toolchain import (
    ENGINES,
    Build,
    Toolchain,
    check_used,
    provider_name,
    refers_to,
    short_name,
)

_STATE_PROVIDER = re.compile(r'provider\["([\w.:/-]+)"\]')

Named = Mapping[str, Selector]


def parse_side(flag: str, text: str) -> Named:
    return {name: value for name, value in parse_toolchain(flag, text).items() if isinstance(value, Selector)}


def cells_of(folder: Folder, given: InputSet, sides: tuple[Named, Named], choices: Choices) -> list[Cell]:
    """What `--to` leaves out stays as in `--from`; what that leaves out is the newest that is declared."""
    if folder.plain.needs_caller:
        raise Fatal(
            f"{as_argument(folder.path)} has `configuration_aliases`, so it cannot be planned by itself.",
            "Name an example that calls it.",
        )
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
        Cell.for_folder(
            case, "diff", Target(folder.config(t.engine), t), given.inputs, read_plan=True, repeat=repeat
        )
        for t in toolchains
    ]


def _providers_in(state: bytes | None) -> set[str]:
    """A resource that is gone from the configuration still needs its provider to be deleted."""
    addresses = _STATE_PROVIDER.findall((state or b"").decode().replace('\\"', '"'))
    return {provider_name(a) for a in addresses if re.fullmatch(r"[^/]+/(?!builtin/)\w[\w-]*/\w[\w-]*", a)}


def _resolved(side: Named, used: Collection[str], choices: Choices) -> dict[str, Build]:
    check_used([name for name in side if name not in ENGINES], used, "The module")
    builds = {}
    for name, selector in side.items():
        package = next(known for known in (*ENGINES, *used) if refers_to(name, known))
        builds["engine" if package in ENGINES else package] = one_build(choices.resolver, package, [selector])
    return builds


def _written(toolchain: Toolchain) -> str:
    return ",".join(f"{b.name.removeprefix('hashicorp/')}={b.selector_text}" for b in toolchain.builds)
