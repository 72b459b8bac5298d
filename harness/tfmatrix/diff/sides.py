"""The two sides of a diff: each one's code and toolchain."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.git import GitFailed, NoGit, checkout_of, commit_of, copy_at, tracked_files
from tfmatrix.hcl.blocks import read_hcl
from tfmatrix.hcl.file_kinds import is_variable_file
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder
from tfmatrix.matrix.toolchains import one_build, parse_toolchain
from tfmatrix.model.selectors import Selector
from tfmatrix.model.steps import Inputs
from tfmatrix.model.toolchain import (
    ENGINES,
    Build,
    Toolchain,
    check_used,
    provider_name,
    refers_to,
    short_name,
)
from tfmatrix.workspace.configuration import providers_in_state

_ARN_REGION = re.compile(rb"arn:aws[\w-]*:[\w-]+:([a-z]+(?:-[a-z]+)+-[0-9]):")
LOCK_FILE = ".terraform.lock.hcl"
_FORM = "Write it like terraform=1.5.7,aws=5.100.0, or rev=main,aws=5."


@dataclass(frozen=True)
class Side:
    """What `--from` or `--to` names."""

    versions: Mapping[str, Selector]
    revision: str | None = None  # None: the files as they are

    @staticmethod
    def parse(flag: str, text: str) -> "Side":
        """Read a flag's value. A first part without `=` is a revision."""
        named = parse_toolchain(flag, re.sub(r"^\s*(?=[^=,]+(,|$))", "rev=", text), plain=("rev",))
        revision = named.pop("rev", None)
        return Side(
            {n: s for n, s in named.items() if isinstance(s, Selector)}, str(revision) if revision else None
        )

    def written(self, toolchain: Toolchain) -> str:
        """The flag's value that names this side again, whatever is newest by then."""
        builds = (
            f"{build.name.removeprefix('hashicorp/')}={build.selector_text}" for build in toolchain.builds
        )
        return ",".join([*([f"rev={self.revision}"] if self.revision else []), *builds])


def toolchains_of(
    folders: tuple[Folder, Folder], sides: tuple[Side, Side], state: bytes | None, choices: Choices
) -> tuple[Toolchain, Toolchain]:
    """Both toolchains.

    What --from leaves out is as locked, or the newest declared; what --to leaves out stays.
    """
    for folder in folders:
        if folder.plain.needs_caller:
            raise Fatal(
                f"{folder.path.name} has `configuration_aliases`, so it cannot be planned by itself.",
                "Name an example that calls it.",
            )
    old, new = folders
    used = sorted(
        {*choices.searched(old), *choices.searched(new), *providers_in_state(state or b"")}, key=short_name
    )
    before = _resolved({**_locked(old.path, used), **_named(sides[0], used)}, choices)
    for name in (name for name in used if name not in before):
        before[name] = choices.newest(old if name in old.providers else new, name)
    if "engine" not in before:
        before["engine"] = choices.baseline(old)[0]
    after = dict(before)
    if sides[0].revision != sides[1].revision:  # its code may bring versions of its own
        for name in used:
            version = before[name].version
            if version and old.accepts(name, version) and not new.accepts(name, version):
                after[name] = choices.newest(new, name)
        was, now = _locked(old.path, used), _locked(new.path, used)
        moved = {name: selector for name, selector in now.items() if was.get(name) != selector}
        after |= _resolved({n: s for n, s in moved.items() if n not in _named(sides[1], used)}, choices)
    after |= _resolved(_named(sides[1], used), choices)
    first, second = (
        Toolchain(side["engine"], tuple(side[name] for name in used)) for side in (before, after)
    )
    if first.builds == second.builds and sides[0].revision == sides[1].revision:
        raise Fatal(f"--from and --to are both {first}.", "Name an older version or revision in --from.")
    for folder, engine in zip(folders, (first.engine, second.engine), strict=True):
        if not Era.of(engine).has_json:
            raise Fatal(f"{engine} cannot show a plan's values.", "Compare from Terraform 0.12 on.")
        if folder.is_tofu_only and not Era.of(engine).reads_tofu_files:
            raise Fatal(f"{engine} does not read .tofu files.", "Compare from OpenTofu 1.8 on.")
    return first, second


def in_its_region(inputs: Inputs) -> Inputs:
    """The inputs with the region that their state is in.

    Many take it from the environment, which a cell lacks.
    """
    for region, _ in Counter(_ARN_REGION.findall(inputs.state or b"")).most_common(1):
        return replace(inputs, env={"AWS_DEFAULT_REGION": region.decode(), **inputs.env})
    return inputs


def _locked(folder: Path, used: Collection[str]) -> dict[str, Selector]:
    locked = {}
    file = folder / LOCK_FILE
    for block in read_hcl(file.read_bytes()).blocks if file.is_file() else ():
        with suppress(ValueError, IndexError):  # the engine would refuse such a file; here it pins nothing
            locked[provider_name(block.labels[0])] = Selector.parse(block.literal("version") or "")
    return {name: selector for name, selector in locked.items() if name in used}


def _named(side: Side, used: Collection[str]) -> dict[str, Selector]:
    check_used([name for name in side.versions if name not in ENGINES], used, "The module")
    known = (*ENGINES, *used)
    return {
        next(p for p in known if refers_to(name, p)): selector for name, selector in side.versions.items()
    }


def _resolved(selectors: Mapping[str, Selector], choices: Choices) -> dict[str, Build]:
    return {
        "engine" if package in ENGINES else package: one_build(choices.resolver, package, [selector])
        for package, selector in selectors.items()
    }


def at_revision(folder: Path, revision: str, scratch: Path) -> Path:
    """The folder's copy at that revision, under `scratch`."""
    folder = folder.resolve()
    if (top := checkout_of(folder)) is None:
        raise Fatal(f"'{revision}' is not NAME=VERSION, and {folder} is in no git repository.", _FORM)
    try:
        if not (commit := commit_of(top, revision)):
            raise Fatal(f"'{revision}' is not NAME=VERSION, nor a revision that git knows.", _FORM)
        copy_at(top, commit, scratch / top.name)
    except NoGit as error:
        raise Fatal("A revision needs the `git` program.", "Install it.", status=3) from error
    except GitFailed as error:
        raise Fatal(f"git failed: {error}", status=3) from error
    copy = scratch / top.name / folder.relative_to(top)
    if not copy.is_dir():
        raise Fatal(
            f"{folder.relative_to(top)} does not exist at {revision}.", "Name a revision that has it."
        )
    # Variable files are often kept out of git, and both sides need the same ones.
    tracked = tracked_files(folder) or set()
    for file in folder.iterdir():
        is_input = is_variable_file(file.name) or file.name == LOCK_FILE
        if is_input and file.is_file() and file.name not in tracked and not (copy / file.name).exists():
            shutil.copyfile(file, copy / file.name)
    return copy
