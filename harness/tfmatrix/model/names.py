"""Reading a cell's id, which is all that history has of a cell that never ran."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfmatrix.model.toolchain import ENGINE_TITLES, short_name
from tfmatrix.model.versions import Version

_BUILD = re.compile(r"(.+?)-(v?[0-9]+\..*|[<>=~!].*|[^-]*)")


class Release(NamedTuple):
    """An engine or a provider at one version."""

    name: str
    text: str  # a version, or a selector that matched nothing

    @property
    def version(self) -> Version | None:
        return _version(self.text)

    @property
    def order(self) -> tuple[bool, str, bool, Version, str]:
        version = self.version
        return self.name != "terraform", self.name, not version, version or Version((0,)), self.text

    @property
    def title(self) -> str:
        return ENGINE_TITLES.get(self.name, self.name)

    def __str__(self) -> str:
        return f"{self.title} {self.text}".strip()


class CellName(NamedTuple):
    """The parts of a cell's id."""

    case: str
    variant: str
    releases: tuple[Release, ...]  # the engine, then the providers that are not built in

    @property
    def line(self) -> tuple[object, ...]:
        """What stays the same when a newer patch release takes a cell's place."""
        series = ((r.name, version.series if (version := r.version) else r.text) for r in self.releases)
        return self.case, self.variant, *series

    @property
    def order(self) -> tuple[object, ...]:
        return self.case, self.variant, [release.order for release in self.releases]

    @property
    def toolchain(self) -> str:
        return " + ".join(map(str, self.releases))


@lru_cache(maxsize=8192)
def _version(text: str) -> Version | None:
    try:
        return Version.parse(text)
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def _releases(toolchain: str) -> tuple[Release, ...]:
    releases = []
    for build in toolchain.split("+"):
        match = _BUILD.fullmatch(build)
        releases.append(Release(match[1], match[2]) if match else Release(build, ""))
    return tuple(releases)


def parse_cell(cell: str) -> CellName:
    rest, _, toolchain = cell.rpartition("/")
    case, _, variant = rest.rpartition("/")
    return CellName(case, variant, _releases(toolchain))


def title(package: str, version: object = "") -> str:
    """What an engine or a provider is called in a sentence."""
    return str(Release(short_name(package), str(version)))
