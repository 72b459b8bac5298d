"""The versions that a folder can be tried on."""

from collections.abc import Iterator, Mapping
from itertools import product

from tfmatrix.engine.eras import Era
from tfmatrix.matrix.folders import Folder, lowest_bound
from tfmatrix.matrix.toolchains import VersionLists, engine_builds, selected
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build, Toolchain
from tfmatrix.model.versions import Version
from tfmatrix.store.resolver import Resolver, may_speak
from tfmatrix.store.source import Release

# Older engines are tried only for a module that says it works on them.
USUAL_OLDEST = Version((0, 12, 0))
OLDEST = Version((0, 9, 0))
FIRST_OPENTOFU = Version((1, 6, 0))
_MOST_OLDER_MAJORS = 3

Providers = Mapping[str, Build]


class Choices:
    """Picks builds from what the sources have and the flags allow."""

    def __init__(self, resolver: Resolver, flags: VersionLists, *, quick: bool = False) -> None:
        self.quick = quick
        self.resolver = resolver
        self.flags = flags
        self._releases: dict[str, list[Version]] = {}

    def releases(self, package: str) -> list[Version]:
        """The stable releases that some source has for this platform, oldest first."""
        if package not in self._releases:
            found = self.resolver.releases(package)[0]
            self._releases[package] = sorted({r.version for r in found if r.built and r.version.is_on_offer})
        return self._releases[package]

    def accepted(self, folder: Folder, package: str) -> list[Version]:
        return [version for version in self.releases(package) if folder.accepts(package, version)]

    def floors(self, folder: Folder, package: str) -> list[Version]:
        """The oldest release in the range that the folder declares, and in that of an example's module."""
        found: set[Version] = set()
        for one in (folder, folder.named):
            claimed = [version for version in self.releases(package) if one.claims(package, version)]
            bound = lowest_bound(one.claimed(package, claimed[0])) if claimed else None
            # A lower number was written for Terraform, and is no floor of OpenTofu's.
            if bound and (package != "opentofu" or bound >= FIRST_OPENTOFU):
                runnable = [v for v in claimed if package not in ENGINES or v >= OLDEST]
                found.update(runnable[:1], [v for v in runnable if self.is_spoken(package, v)][:1])
        return sorted(found)

    def is_spoken(self, package: str, version: Version) -> bool:
        """Whether today's engines can speak to a provider's release, as far as that is known."""
        return may_speak(package, Release(version), Era.of(Build("terraform")).protocols)

    def listed(self, package: str) -> list[Build]:
        return selected(self.resolver, package, self.flags.of_provider(package))

    def engines(self, folder: Folder) -> list[Build]:
        builds = engine_builds(self.resolver, self.flags) or self._usual_engines(folder)
        # To the others, a folder of .tofu files is empty, and would pass.
        return [b for b in builds if Era.of(b).reads_tofu_files or not folder.is_tofu_only]

    def searched(self, folder: Folder) -> list[str]:
        return [name for name in folder.providers if not Era.of(Build("terraform")).has_built_in(name)]

    def baseline(self, folder: Folder) -> tuple[Build, Providers]:
        """What `init` would pick today, from what the command line allows."""
        providers = {}
        for name in self.searched(folder):
            listed = self.listed(name)
            providers[name] = _best(folder, listed) if listed else self.newest(folder, name)
        return _best(folder, self.engines(folder) or [self.newest(folder, "opentofu")]), providers

    def other_baselines(self, folder: Folder) -> Iterator[tuple[Build, Providers]]:
        """Where a module that fails its baseline may still work, the likeliest first."""
        first_engine, first = self.baseline(folder)
        usual = [b for b in self._usual_engines(folder) if b.name == first_engine.name and not b.missing]
        declared = [build for build in usual if build.version and folder.accepts(build.name, build.version)]
        engines = dict.fromkeys([first_engine, *declared[-1:], *declared[:1]])
        yield from product(engines, [first])
        ladders = {name: self._ladder(folder, name) for name in first}
        for rung in range(max(map(len, ladders.values()), default=0)):
            versions = {
                name: ladder[min(rung, len(ladder) - 1)] for name, ladder in ladders.items() if ladder
            }
            yield from product(
                engines, [{**first, **{n: self.resolver.build(n, v) for n, v in versions.items()}}]
            )

    def newest(self, folder: Folder, package: str) -> Build:
        """The newest that the folder accepts. A provider outside that range never stands in."""
        releases, floor = self.releases(package), lowest_bound(folder.in_force(package))
        above = [version for version in releases if floor and version >= floor]
        nearest = (above[:1] or releases[-1:]) if package in ENGINES else []
        if versions := self.accepted(folder, package)[-1:] or nearest:
            return self.resolver.build(package, versions[0])
        wanted = ", ".join(dict.fromkeys(d.constraint.text for d in folder.in_force(package)))
        if not (releases and wanted):
            return self.resolver.select(package, Selector.parse("latest"))[0]
        why = f"no source has {package} {wanted}; the newest on offer is {releases[-1]}"
        return Build(package, wanted=wanted, missing=why, trouble=bool(self.resolver.silent))

    def toolchain(
        self, folder: Folder, engine: Build, providers: Providers, *, adapt: bool = False, tests: bool = False
    ) -> Toolchain:
        """The engine with its providers.

        With `adapt`, one that the engine cannot speak to gives way to an older release.
        """
        era, builds = Era.of(engine), []
        config = folder.config(engine, tests=tests)
        for name in sorted(config.providers, key=lambda name: name.rpartition("/")[2]):
            if era.has_built_in(name):
                builds.append(Build(name, mode="builtin"))
                continue
            build = providers.get(name) or self.newest(folder, name)
            is_unspoken = build.version and not may_speak(name, Release(build.version), era.protocols)
            if adapt and is_unspoken and not self.listed(name):
                constraints = [declared.constraint for declared in folder.in_force(name)]
                build = self.resolver.newest(name, constraints, era.protocols)
            builds.append(build)
        return Toolchain(engine, tuple(builds))

    def _usual_engines(self, folder: Folder) -> list[Build]:
        """Both ends of the declared range and, unless quick, the newest patch of each series."""
        floor = lowest_bound(folder.named.claimed("terraform")) or USUAL_OLDEST
        oldest = max(min(floor, USUAL_OLDEST), OLDEST)
        builds = []
        for name in ENGINES:
            versions = [] if self.quick else Selector.parse(f">= {oldest}").pick(self.releases(name))
            versions += self.floors(folder, name)
            versions += [version for version in self.accepted(folder, name)[-1:] if version >= OLDEST]
            builds += [self.resolver.build(name, version) for version in sorted(set(versions))]
        return builds or [self.newest(folder, "terraform")]

    def _ladder(self, folder: Folder, package: str) -> list[Version]:
        """The last release of each accepted major, newest first; the declared floor; the newest of all."""
        accepted = self.accepted(folder, package)
        last_of_majors = list({version.major: version for version in accepted}.values())[::-1]
        floor = accepted[:1] if lowest_bound(folder.in_force(package)) else []
        return list(
            dict.fromkeys([*last_of_majors[: _MOST_OLDER_MAJORS + 1], *floor, *self.releases(package)[-1:]])
        )


def _best(folder: Folder, builds: list[Build]) -> Build:
    def rank(build: Build) -> tuple[object, ...]:
        fits = bool(build.version and folder.accepts(build.name, build.version))
        return not build.missing, fits, build.name != "opentofu", build.version or OLDEST

    return max(builds, key=rank)
