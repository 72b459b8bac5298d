"""Where everything lies inside a cell."""

import codecs
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tfmatrix.engine.eras import Era
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import Inputs
from tfmatrix.model.toolchain import Build, program_name
from tfmatrix.model.tree import Entry, Tree, escapes, joined

STATE_FILE = "terraform.tfstate"
STUB_OVERRIDE_FILE = "zz_tfmatrix_stubs_override.tf"
PROVIDERS_FILE = "tfmatrix_providers.tf"
GENERATED_VARIABLES = "generated.auto.tfvars.json"


def fixture_path(place: str) -> str:
    if escapes(joined(place.removeprefix("~/"))) or joined(place) in (".", "~"):
        raise ValueError(f"a fixture cannot be put at '{place}'\nUse a path under ~/ or under the module.")
    return joined(place)


def plugin_places(era: Era, build: Build, platform: str) -> list[str]:
    """Where a provider lies in the plugin folder: flat up to 0.12, and then as in a mirror."""
    assert build.version
    # An engine takes a pre-release only where it is named exactly, so it stands as its release too.
    names = {
        version: f"{program_name(build.name)}_v{version}"
        for version in (build.version, build.version.release)
    }
    if not era.has_provider_addresses:
        return list(names.values())
    return [
        f"{host}/{v}/{platform}/{name}" for host in era.addresses(build.name) for v, name in names.items()
    ]


@dataclass(frozen=True)
class Layout:
    """Paths from the cell's own root, which the runtime chooses."""

    config: Configuration
    inputs: Inputs
    home = "home"
    plugins = "plugins"
    tripwires = "withheld"

    @cached_property
    def top(self) -> str:
        """Where the root lies: as deep as it takes to give a place to what is withheld above it."""
        climbs = max((path.split("/").count("..") for path in self.config.withheld), default=0)
        return joined("work", *["_"] * (climbs - 1), self.config.top)

    @property
    def module(self) -> str:
        return joined(self.top, self.config.root)

    def place(self, written: str) -> str:
        """Where a path lies that starts at the root module, or at ~/."""
        return joined(self.home, written[2:]) if written.startswith("~/") else joined(self.module, written)

    def variable_arguments(self, root: str) -> tuple[str, ...]:
        files = [f"-var-file={root}/{path}" for path in self._variable_files()]
        return (*files, *(f"-var={flag}" for flag in self.inputs.var_flags))

    def tree(self, era: Era, platform: str, providers: Mapping[Build, str]) -> Tree:
        """All the files of a step.

        `providers` gives the place of each program that the engine is to start by itself.
        """
        tree = {f"{self.top}/{path}".removesuffix("/."): entry for path, entry in self.config.tree.items()}
        tree |= {folder: Entry(kind="folder") for folder in (self.home, self.plugins, self.module)}
        files = self._variable_files()
        given = {STATE_FILE: self.inputs.state} if self.inputs.state else {}
        files |= {self.place(place): data for place, data in {**given, **self.inputs.files}.items()}
        tree |= {path: Entry(data) for path, data in files.items()}
        for build, program in providers.items():
            places = plugin_places(era, build, platform)
            tree |= {f"{self.plugins}/{place}": Entry(os.fsencode(program), "link") for place in places}
        return tree

    def _variable_files(self) -> dict[str, bytes]:
        """The variable files by their places, the weakest first."""
        named = enumerate(self.inputs.var_files)
        files = {f"inputs/{n}/{name}": data.removeprefix(codecs.BOM_UTF8) for n, (name, data) in named}
        if self.inputs.vars:
            files["inputs/vars.tfvars.json"] = json.dumps(self.inputs.vars, indent=1).encode()
        return files
