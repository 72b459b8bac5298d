"""Turns selectors into builds: from the lock where it has a pin, else from the sources."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from tfmatrix.data import provider_facts
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.log import log
from tfmatrix.model.selectors import Range, Selector
from tfmatrix.model.toolchain import Build, refers_to
from tfmatrix.model.versions import Constraint, Version
from tfmatrix.store.cache import Store, StoredBuild
from tfmatrix.store.checksums import file_sha256
from tfmatrix.store.emulator import resolve_emulator
from tfmatrix.store.installer import Installer
from tfmatrix.store.lock import BuildPin, Lock, LockedModule
from tfmatrix.store.modules import ModulePin, Modules, RemoteModule, lock_key
from tfmatrix.store.source import NoAnswer, Release, Source

FRESH_SECONDS = 600
# An optional build that nobody has must not send every run to the network.
OPTIONAL_FRESH_SECONDS = 86_400


class Resolver:
    """Resolves selectors, and collects the pins behind each answer in `used`.

    The builds among `own` that have a path are releases like any other, and are never pinned. With
    `upgrade`, only a silent source's pins hold.
    """

    def __init__(
        self,
        installer: Installer,
        sources: Sequence[Source],
        modules: Modules,
        pins: Lock,
        *,
        own: Mapping[str, Sequence[Selector]],
        notices: list[str],
        upgrade: bool = False,
    ) -> None:
        self.pins = pins
        self.used = Lock()
        self.silent: dict[str, str] = {}  # why each source that was asked did not answer
        self._installer = installer
        self._platform = installer.platform
        self._sources = sources
        self._modules = modules
        self._upgrade = upgrade
        self._own = own
        self._notices = notices
        self._listings = Listings(installer.store, self._platform, refresh=upgrade)
        self._selected: dict[tuple[str, object], list[Build]] = {}
        self._built: dict[tuple[str, Version], Build] = {}
        self._fetched: dict[str, RemoteModule | None] = {}

    @property
    def lists_every_release(self) -> bool:
        """Whether the vendors' own lists are among the sources, and have answered."""
        return not self.silent and any(source.name == "official" for source in self._sources)

    def select(self, package: str, selector: Selector) -> list[Build]:
        """At least one build; one that no source gives says why in `missing`."""
        if (package, selector) not in self._selected:
            fresh = OPTIONAL_FRESH_SECONDS if selector.optional else FRESH_SECONDS
            if selector.path:
                listed = selector.path in (own.path for own in self._own_selectors(package).values())
                builds = [replace(_own_build(package, selector), named_by_path=not listed)]
            elif selector.exact:
                builds = [self.build(package, selector.exact, fresh)]
            else:
                builds = self._pick(package, selector.text, lambda r: selector.pick(_versions(r)), fresh)
            self._selected[package, selector] = [replace(b, optional=selector.optional) for b in builds]
        return self._selected[package, selector]

    def newest(self, package: str, constraints: Sequence[Constraint], protocols: tuple[int, ...]) -> Build:
        """The newest release that the configuration accepts and, if there is one, the engine can speak to."""
        wanted = ", ".join(sorted({constraint.text for constraint in constraints})) or "latest"
        key = f"{wanted} for protocol {' or '.join(map(str, protocols))}"

        def choose(releases: list[Release]) -> list[Version]:
            accepted = [release for release in releases if constraints or not release.version.label]
            for constraint in constraints:
                accepted = [one for one in accepted if constraint.allows(one.version, for_provider=True)]
            spoken = [release for release in accepted if may_speak(package, release, protocols)]
            usable = (v for v in reversed(_versions(spoken)) if not self._too_new(package, v, protocols))
            return list(islice(usable, 1)) or _versions(spoken or accepted)[-1:]

        if (package, key) not in self._selected:
            [build] = self._pick(package, key, choose, FRESH_SECONDS)
            self._selected[package, key] = [build if build.version else replace(build, wanted=wanted)]
        return self._selected[package, key][0]

    def releases(self, package: str, fresh: float = FRESH_SECONDS) -> tuple[list[Release], dict[str, str]]:
        """The user's own releases and those of every source that answers, and why each other one did not."""
        releases, silent = self._published(package, fresh)
        return [*map(Release, self._own_selectors(package)), *releases], silent

    def _too_new(self, package: str, version: Version, protocols: tuple[int, ...]) -> bool:
        """Asking costs a request a release, so it is done only where the answer is unknown and can matter."""
        if 6 in protocols or package in provider_facts()["protocols"]:
            return False
        return any(self._listings.too_new(source, package, version, protocols) for source in self._sources)

    def _own_selectors(self, package: str) -> dict[Version, Selector]:
        listed = (s for name, selectors in self._own.items() if refers_to(name, package) for s in selectors)
        return {replace(s.exact, own=True): s for s in listed if s.path and s.exact}

    def _published(self, package: str, fresh: float) -> tuple[list[Release], dict[str, str]]:
        releases, silent = [], {}
        for source in self._sources:
            try:
                releases += self._listings.releases(source, package, fresh)
            except MachineError as error:
                silent[source.name] = f"{source.name} did not answer ({error})"
        self.silent |= silent
        if silent:  # what was fetched earlier is still known without a network
            releases += [Release(Version.parse(e.version)) for e in self._installed if e.name == package]
        return releases, silent

    def build(self, package: str, version: Version, fresh: float = FRESH_SECONDS) -> Build:
        if own := self._own_selectors(package).get(version):
            return _own_build(package, own)
        if (package, version) not in self._built:
            build = Build(package, version)
            pin = self.pins.builds.get(package, {}).get(str(version), {}).get(self._platform)
            if pin and not (self._upgrade and pin.source not in self.releases(package)[1]):
                build = replace(build, source=pin.source, sha256=pin.sha256)
            else:
                build = self._find(build, version, fresh)
            log.info("%s: %s", build, build.missing or f"from {build.source}{', as pinned' if pin else ''}")
            if build.source and build.sha256:
                platforms = self.used.builds.setdefault(package, {}).setdefault(str(version), {})
                platforms[self._platform] = BuildPin(source=build.source, sha256=build.sha256)
            self._built[package, version] = build
        return self._built[package, version]

    def module(self, source: str, version: str | None, caller_is_remote: bool) -> RemoteModule | None:
        key = lock_key(source, version)
        if (asked := f"{source} {version} {caller_is_remote}") not in self._fetched:
            locked = self.used.modules.get(key) or (None if self._upgrade else self.pins.modules.get(key))
            pin = ModulePin(locked.resolved, locked.sha256) if locked else None
            module = self._modules.fetch(source, version, pin, caller_is_remote=caller_is_remote)
            self._fetched[asked] = module
            if module:
                self.used.modules[key] = LockedModule(resolved=module.pin.resolved, sha256=module.pin.sha256)
        return self._fetched[asked]

    @cached_property
    def emulator(self) -> Build:
        return resolve_emulator(self._installer.store, self.pins, self.used, upgrade=self._upgrade)

    def _pick(
        self, package: str, key: str, choose: Callable[[list[Release]], list[Version]], fresh: float
    ) -> list[Build]:
        own = list(map(Release, self._own_selectors(package)))
        pinned = self.pins.selectors.get(package, {}).get(key)
        if pinned and not (self._upgrade and self._pinned_sources_answer(package, pinned)):
            versions = [Version.parse(text) for text in pinned]
        else:
            releases, silent = self._published(package, fresh)
            if not (versions := choose(releases)) and not choose(own):
                answered = [source.name for source in self._sources if source.name not in silent]
                reasons = [f"{name} has no {package} {key}" for name in answered] + list(silent.values())
                return [Build(package, wanted=key, missing="; ".join(reasons), trouble=not answered)]
        if versions:
            self.used.selectors.setdefault(package, {})[key] = [str(version) for version in versions]
        if choose(own):
            versions = choose([*own, *map(Release, versions)])
        return [self.build(package, version, fresh) for version in versions]

    def _pinned_sources_answer(self, package: str, versions: list[str]) -> bool:
        builds = self.pins.builds.get(package, {})
        sources = {pin.source for version in versions for pin in builds.get(version, {}).values()}
        return sources.isdisjoint(self.releases(package)[1])

    def _find(self, build: Build, version: Version, fresh: float) -> Build:
        """The first source that lists the version gives the build, or else its failure."""
        reasons, silent = [], []
        for source in self._sources:
            listed: list[Release] = []
            try:
                if not (sha256 := self._installed_from(source, build)):
                    releases = self._listings.releases(source, build.name, fresh)
                    listed = [release for release in releases if release.version == version]
                    if archives := source.archives(build.name, version, self._platform) if listed else []:
                        sha256 = archives[0].sha256 or self._installer.install_unpinned(
                            build, source, archives[0]
                        )
            except MachineError as error:
                if listed or not isinstance(error, NoAnswer):  # it never falls through, and is never optional
                    return replace(build, source=source.name, missing=f"{source.name}: {error}", trouble=True)
                silent.append(f"{source.name} did not answer ({error})")
                reasons.append(silent[-1])
                continue
            if sha256:
                if (
                    silent
                    and (notice := f"{silent[0]}, so builds come from {source.name}.") not in self._notices
                ):
                    self._notices.append(notice)
                return replace(build, source=source.name, sha256=sha256)
            lacking = f"{self._platform} build of " if listed else ""
            reasons.append(f"{source.name} has no {lacking}{build.name} {version}")
        return replace(build, missing="; ".join(reasons), trouble=len(silent) == len(reasons))

    def _installed_from(self, source: Source, build: Build) -> str | None:
        wanted = (build.name, str(build.version), source.name)
        entries = [] if self._upgrade else self._installed
        return next((e.sha256 for e in entries if (e.name, e.version, e.source) == wanted), None)

    @cached_property
    def _installed(self) -> list[StoredBuild]:
        entries = self._installer.store.entries()
        return [entry for entry in entries if entry.platform == self._platform and entry.source != "path"]


def may_speak(package: str, release: Release, protocols: tuple[int, ...]) -> bool:
    """Whether a provider's release may speak one of these plugin protocols, without running it."""
    if known := provider_facts()["protocols"].get(package):
        spans = [Range.parse(known[protocol]) for protocol in protocols if protocol in known]
        return any(span.holds(release.version) for span in spans)
    return not release.protocols or not set(release.protocols).isdisjoint(protocols)


def _versions(releases: list[Release]) -> list[Version]:
    """Releases with no build for the platform count only where there is nothing else."""
    return sorted({r.version for r in releases if r.built} or {r.version for r in releases})


def _own_build(package: str, selector: Selector) -> Build:
    assert selector.path
    build = Build(package, selector.exact, source="path", path=selector.path)
    try:
        return replace(build, sha256=file_sha256(selector.path))
    except FileNotFoundError:
        return replace(build, source=None, missing=f"{selector.path.name} is not at the `path` given")
    except OSError as error:
        raise Fatal(f"{selector.path}: {error.strerror}.", "`path` must name a program.") from error


class Listings:
    """Asks sources for their releases, through the store."""

    def __init__(self, store: Store, platform: str, *, refresh: bool) -> None:
        self._store = store
        self._platform = platform
        self._refresh = refresh
        self._answers: dict[tuple[str, str], list[Release] | MachineError] = {}

    def releases(self, source: Source, package: str, fresh_seconds: float = FRESH_SECONDS) -> list[Release]:
        key = (source.identity, package)
        if key not in self._answers:
            name = hashlib.sha256(f"{source.identity} {package} {self._platform}".encode()).hexdigest()
            path = self._store.root / "listings" / name
            # A mirror is the user's own, and may have been filled a moment ago.
            if not self._refresh and source.name != "mirror":
                with suppress(OSError, ValueError, TypeError):
                    if 0 <= time.time() - path.stat().st_mtime < fresh_seconds:
                        stored = json.loads(path.read_bytes())
                        return [Release(Version.parse(v), built, tuple(p)) for v, built, p in stored]
            try:
                self._answers[key] = found = source.releases(package, self._platform)
            except MachineError as error:
                self._answers[key] = error
            else:
                rows = [(str(release.version), release.built, release.protocols) for release in found]
                self._store.write(path, json.dumps(rows).encode())
        answer = self._answers[key]
        if isinstance(answer, MachineError):
            raise answer
        return answer

    def too_new(self, source: Source, package: str, version: Version, protocols: Sequence[int]) -> bool:
        """Whether the source says that the release speaks only protocols newer than these."""
        key = hashlib.sha256(f"{source.identity} {package} {version} {self._platform}".encode()).hexdigest()
        try:
            stated = self._store.remembered(
                "protocols",
                key,
                lambda: b"%d" % (source.oldest_protocol(package, version, self._platform) or 0),
            )
        except MachineError:
            return False
        return int(stated) > max(protocols)
