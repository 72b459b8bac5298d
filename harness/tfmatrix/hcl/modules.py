"""What one module's files declare."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tfmatrix.hcl.blocks import Block, Value, read_hcl, read_json
from tfmatrix.model.configuration import ENGINE
from tfmatrix.model.toolchain import provider_name

_USES_PROVIDER = ("resource", "data", "ephemeral", "action")
_CONFIG_NAME = re.compile(r"(?![.#])(.*)\.(tf|tofu)(\.json)?")
_PROVIDER_TYPE = re.compile(r"(?i)[a-z0-9]+(-[a-z0-9]+)*")
_BUILT_IN = "terraform.io/builtin/terraform"


def config_names(names: list[str], *, with_tofu: bool) -> list[str]:
    """The files that an engine reads, overrides last. For OpenTofu, `x.tofu` hides `x.tf`."""
    chosen = {}
    for match in filter(None, map(_CONFIG_NAME.fullmatch, sorted(names))):
        if with_tofu or match[2] == "tf":
            chosen[match[1], match[3]] = match[0]
    return sorted(chosen.values(), key=is_override)


def is_override(path: str) -> bool:
    return bool(re.search(r"(^|[/_])override\.(tf|tofu)(\.json)?$", path))


def read_file(path: str, source: bytes) -> Block:
    return read_json(source) if path.endswith(".json") else read_hcl(source)


def provider_key(block: Block) -> tuple[str, ...]:
    """A provider block's name, and its alias if it has one."""
    return (*block.labels[:1], *filter(None, [block.literal("alias")]))


@dataclass(frozen=True)
class Placed:
    """A value, and the file that holds it."""

    file: str
    value: Value


@dataclass(frozen=True)
class Module:
    """The configuration files of one folder."""

    folder: str
    files: Mapping[str, bytes]  # by path, overrides last

    def blocks(self, *kinds: str) -> Iterator[tuple[str, Block]]:
        return ((file, block) for file, block in self._blocks if block.kind in kinds)

    def settings(self, *kinds: str) -> Iterator[tuple[str, Block]]:
        """Blocks within `terraform`."""
        inner = ((file, nested) for file, block in self.blocks("terraform") for nested in block.blocks)
        return ((file, nested) for file, nested in inner if nested.kind in kinds)

    def merged(self, kind: str) -> dict[tuple[str, ...], dict[str, Placed]]:
        """The attributes of each block of a kind, by labels and alias, with overrides applied."""
        merged: dict[tuple[str, ...], dict[str, Placed]] = {}
        for file, block in self.blocks(kind):
            if block.labels:
                attributes = merged.setdefault(
                    provider_key(block) if kind == "provider" else block.labels[:1], {}
                )
                attributes.update({name: Placed(file, value) for name, value in block.attributes.items()})
        return merged

    @cached_property
    def providers(self) -> dict[str, str]:
        """Each local name's provider, declared or implied by a resource's type."""
        names = [*self._required, *(labels[0] for labels in self.merged("provider"))]
        names += self._used_names()
        providers = {}
        for name in names:
            source = self._required[name].value.items.get("source") if name in self._required else None
            address = source.text if source else name
            if not _PROVIDER_TYPE.fullmatch(address.rpartition("/")[2]):
                continue
            with suppress(ValueError):  # the engine reports an address that is not one
                providers[name] = provider_name("terraform" if address == _BUILT_IN else address)
        return providers

    def constraints(self) -> Iterator[tuple[str, Placed]]:
        """Every version constraint in force, and the provider, engine or `ENGINE` that it is on."""
        required = [
            Placed(file, block.attributes["required_version"])
            for file, block in self.blocks("terraform")
            if "required_version" in block.attributes
        ]
        overriding = [placed for placed in required if is_override(placed.file)]
        yield from ((ENGINE, placed) for placed in overriding[-1:] or required)
        for file, language in self.blocks("language"):
            for block in language.blocks:
                if block.kind == "compatible_with" and "opentofu" in block.attributes:
                    yield "opentofu", Placed(file, block.attributes["opentofu"])
        for name, placed in self._required.items():
            value = placed.value if placed.value.is_literal else placed.value.items.get("version")
            if value and name in self.providers:
                yield self.providers[name], Placed(placed.file, value)
        for (name, *_), attributes in self.merged("provider").items():
            if "version" in attributes and name in self.providers:
                yield self.providers[name], attributes["version"]

    @property
    def needs_caller(self) -> bool:
        """A module with `configuration_aliases` cannot stand as a root."""
        return any("configuration_aliases" in placed.value.items for placed in self._required.values())

    def path(self, name: str) -> str:
        return posixpath.normpath(f"{self.folder}/{name}")

    def _used_names(self) -> Iterator[str]:
        """The local name of each resource's provider. An override may name another."""
        blocks = [block for _, block in self.blocks(*_USES_PROVIDER)]
        blocks += [
            inner for _, check in self.blocks("check") for inner in check.blocks if inner.kind == "data"
        ]
        for _, block in self.blocks("import"):  # the engine can write the resource's block itself
            if (to := block.attributes.get("to")) and not to.text.startswith("module."):
                address = tuple(re.split(r"[.\[]", to.text)[:2])
                blocks.append(Block("resource", address, block.attributes))
        chosen: dict[tuple[str, ...], str] = {}
        for block in (block for block in blocks if block.labels):
            key = (block.kind, *block.labels)
            if named := block.attributes.get("provider"):
                chosen[key] = re.split(r"[.\[]", named.text.strip('"${}'))[0]
            chosen.setdefault(key, block.labels[0].partition("_")[0])
        yield from chosen.values()

    @cached_property
    def _blocks(self) -> list[tuple[str, Block]]:
        return [(file, block) for file, data in self.files.items() for block in read_file(file, data).blocks]

    @cached_property
    def _required(self) -> dict[str, Placed]:
        blocks = self.settings("required_providers")
        return {name: Placed(file, v) for file, block in blocks for name, v in block.attributes.items()}
