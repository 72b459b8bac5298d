"""What one module's files declare, and the modules in a tree of files."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

from tfmatrix import limits
from tfmatrix.hcl.blocks import Block, Value, read_blocks
from tfmatrix.hcl.file_kinds import config_names, is_override
from tfmatrix.model.configuration import ENGINE, Configuration
from tfmatrix.model.toolchain import provider_name
from tfmatrix.model.tree import Tree, behind_links, folder_of, joined

USES_PROVIDER = ("resource", "data", "ephemeral", "action")
_PROVIDER_TYPE = re.compile(r"(?i)[a-z0-9]+(-[a-z0-9]+)*")
MODULE_SETTINGS = ("source", "version", "count", "for_each", "providers", "depends_on")
LOCAL_SOURCE = re.compile(r"\.\.?([/\\]|$)")
_BUILT_IN = "terraform.io/builtin/terraform"

Calls = tuple[str, ...]  # the names of the module blocks that lead from the root to a module


def provider_key(block: Block) -> tuple[str, ...]:
    """A provider block's name, and its alias if it has one."""
    return (*block.labels[:1], *filter(None, [block.literal("alias")]))


def provider_of(block: Block) -> str:
    """The local name of a resource's provider."""
    named = block.attributes.get("provider")
    return re.split(r"[.\[]", named.text.strip('"${}'))[0] if named else block.labels[0].partition("_")[0]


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

    @staticmethod
    def in_tree(tree: Tree, folder: str, *, with_tofu: bool | None = None) -> "Module":
        """The module in a folder, as one engine reads it; by default, with the files of both."""
        names = [posixpath.basename(path) for path in tree if folder_of(path) == folder]
        files = {}
        for tofu in (False, True) if with_tofu is None else (with_tofu,):
            for name in config_names(names, with_tofu=tofu):
                entry = tree.get(behind_links(tree, joined(folder, name)))
                if entry and entry.kind in ("file", "program"):
                    files[joined(folder, name)] = entry.data
        return Module(folder, files)

    def with_calls(self, tree: Tree, *, with_tofu: bool) -> dict[Calls, "Module"]:
        """This module and all that it calls, by the way to each. One that is called twice is there twice."""
        read = cache(partial(Module.in_tree, tree, with_tofu=with_tofu))
        found: dict[Calls, Module] = {(): self}
        waiting: list[Calls] = [()]
        for calls in waiting:
            for (name,), arguments in found[calls].merged("module").items():
                folder = found[calls].called_folder(arguments)
                is_small = len(found) < limits.MODULES and len(calls) < limits.SPEC_DEPTH
                if folder and is_small and (child := read(behind_links(tree, folder))).files:
                    found[*calls, name] = child
                    waiting.append((*calls, name))
        return found

    def source(self, placed: Placed) -> bytes:
        return placed.value.source(self.files[placed.file])

    def called_folder(self, call: Mapping[str, Placed]) -> str | None:
        """The folder that a module block names by a literal, local path."""
        source = call["source"].value if "source" in call else None
        if not (source and source.is_literal and LOCAL_SOURCE.match(source.text)):
            return None
        return joined(self.folder, unicodedata.normalize("NFC", source.text).replace("\\", "/"))

    @cached_property
    def is_whole(self) -> bool:
        """Whether every file was read without a syntax error."""
        return all(read_blocks(path, source).is_whole for path, source in self.files.items())

    @cached_property
    def locals(self) -> dict[str, Placed]:
        blocks = self.blocks("locals")
        return {name: Placed(file, v) for file, block in blocks for name, v in block.attributes.items()}

    def blocks(self, *kinds: str) -> Iterator[tuple[str, Block]]:
        """The blocks of these kinds, or else all, each after its file."""
        return ((file, block) for file, block in self._blocks if block.kind in kinds or not kinds)

    def settings(self, *kinds: str) -> Iterator[tuple[str, Block]]:
        """Blocks within `terraform`."""
        inner = ((file, nested) for file, block in self.blocks("terraform") for nested in block.blocks)
        return ((file, nested) for file, nested in inner if nested.kind in kinds)

    def merged(self, kind: str) -> dict[tuple[str, ...], dict[str, Placed]]:
        """The attributes of each block of a kind, by labels and alias, with overrides applied."""
        merged: dict[tuple[str, ...], dict[str, Placed]] = {}
        for file, block in self.blocks(kind):
            if block.labels:
                key = provider_key(block) if kind == "provider" else block.labels[:1]
                attributes = merged.setdefault(key, {})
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
        """Whether it has `configuration_aliases`, and so cannot stand as a root."""
        return any("configuration_aliases" in placed.value.items for placed in self._required.values())

    def path(self, name: str) -> str:
        return posixpath.normpath(f"{self.folder}/{name}")

    def _used_names(self) -> Iterator[str]:
        """The local name of each resource's provider. An override may name another."""
        blocks = [block for _, block in self.blocks(*USES_PROVIDER)]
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
            if "provider" in block.attributes or key not in chosen:
                chosen[key] = provider_of(block)
        yield from chosen.values()

    @cached_property
    def _blocks(self) -> list[tuple[str, Block]]:
        return [
            (file, block) for file, data in self.files.items() for block in read_blocks(file, data).blocks
        ]

    @cached_property
    def _required(self) -> dict[str, Placed]:
        blocks = self.settings("required_providers")
        return {name: Placed(file, v) for file, block in blocks for name, v in block.attributes.items()}


def module_calls(config: Configuration, *, with_tofu: bool) -> dict[Calls, Module]:
    """The modules of a configuration as one engine reads them, the root first."""
    root = Module.in_tree(config.tree, config.root, with_tofu=with_tofu)
    return root.with_calls(config.tree, with_tofu=with_tofu)


def calls_in_test(path: str, source: bytes) -> Iterator[dict[str, Placed]]:
    """The arguments of each `module` block in a test file's runs."""
    for run in read_blocks(path, source).blocks:
        for call in run.blocks if run.kind == "run" else ():
            if call.kind == "module":
                yield {name: Placed(path, value) for name, value in call.attributes.items()}
