"""The toolchains that a configuration runs on, from lists of selectors."""

import hashlib
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path

from tfmatrix import limits
from tfmatrix.engine.commands import ENVIRONMENT
from tfmatrix.engine.eras import Era
from tfmatrix.errors import Fatal
from tfmatrix.model.configuration import Configuration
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
from tfmatrix.store.resolver import Resolver

Lists = Mapping[str, Sequence[Selector]]  # by engine or provider
Schemas = Mapping[tuple[str, str], bytes]  # by provider and version
_Flag = Iterable[str] | None
_VERSION = r"[0-9]+\.[0-9]+\.[0-9]+(?:-[0-9A-Za-z.-]+)?"


@dataclass(frozen=True)
class VersionLists:
    """Selectors for each engine and provider, from a file or from flags."""

    engines: Lists = field(default_factory=dict)
    providers: Lists = field(default_factory=dict)

    @staticmethod
    def from_flags(terraform: _Flag, opentofu: _Flag, provider: _Flag) -> "VersionLists":
        engines: dict[str, list[Selector]] = {}
        providers: dict[str, list[Selector]] = {}
        try:
            for name, texts in (("terraform", terraform), ("opentofu", opentofu)):
                for text in texts or ():
                    engines.setdefault(name, []).append(Selector.parse(text))
            for flag in provider or ():
                name, equals, text = flag.partition("=")
                if not equals:
                    raise ValueError(f"--provider {flag} names no version\nWrite it like random=3.7.")
                providers.setdefault(provider_name(name), []).append(Selector.parse(text))
        except ValueError as error:
            raise Fatal(str(error)) from None
        return VersionLists(engines, providers)

    def __bool__(self) -> bool:
        return bool(self.engines or self.providers)

    def under(self, other: "VersionLists") -> "VersionLists":
        """These lists with the other's laid over them: engines as a whole, and providers by name."""
        kept = {}
        for name, selectors in self.providers.items():
            if not any(refers_to(new, name) or refers_to(name, new) for new in other.providers):
                kept[name] = selectors
        return VersionLists(other.engines or self.engines, {**kept, **other.providers})

    def relative_to(self, folder: Path) -> "VersionLists":
        def anchored(lists: Lists) -> Lists:
            return {name: [anchor(selector, folder) for selector in lists[name]] for name in lists}

        return VersionLists(anchored(self.engines), anchored(self.providers))

    def of_provider(self, package: str) -> Sequence[Selector]:
        named = [name for name in self.providers if refers_to(name, package)]
        return self.providers.get(package) or (self.providers[named[0]] if named else ())


def parse_toolchain(flag: str, text: str, plain: Sequence[str] = ()) -> dict[str, Selector | str]:
    """Reads `terraform=1.5.7,aws=5`. The values of the names in `plain` stay text."""
    named: dict[str, Selector | str] = {}
    # A comma before an operator belongs to a range.
    for part in re.split(r",(?!\s*[<>!~=])", text.strip().rstrip(",")) if text.strip() or not plain else ():
        name, _, value = (word.strip() for word in part.partition("="))
        if not value:
            raise Fatal(
                f"{flag}: '{part}' is not NAME=VERSION.", "Write it like terraform=1.5.7,aws=5.100.0."
            )
        try:
            if (package := name if name in plain else package_name(name)) in named:
                raise ValueError(f"{name} is given twice\nKeep one of them.")
            named[package] = value if name in plain else Selector.parse(value)
        except ValueError as error:
            raise Fatal(f"{flag}: {error}") from None
    if all(engine in named for engine in ENGINES):
        raise Fatal(f"{flag} names two engines.", "Keep terraform or opentofu.")
    return named


def anchor(selector: Selector, folder: Path) -> Selector:
    return replace(selector, path=folder / selector.path.expanduser()) if selector.path else selector


def selected(resolver: Resolver, package: str, selectors: Sequence[Selector]) -> list[Build]:
    """The builds that selectors choose, in order of version, each once.

    The user's own build, then a required one, wins.
    """
    builds = [build for selector in selectors for build in resolver.select(package, selector)]
    builds.sort(key=lambda build: (build.path is not None, not build.optional))
    unique = {build.version_text: build for build in builds}.values()
    return sorted(unique, key=lambda build: (build.version is None, build.version or build.wanted))


def one_build(resolver: Resolver, package: str, selectors: Sequence[Selector]) -> Build:
    """The one build that selectors choose, for a command that can do nothing without it."""
    build, *others = selected(resolver, package, selectors)
    if others:
        raise Fatal(
            f"That selects {len(others) + 1} versions of {package}.", f"Name one, like {build.version_text}."
        )
    if build.missing:
        raise Fatal(f"{build.missing}.", "Name another version, or add a source.", status=3)
    return build


def engine_builds(resolver: Resolver, lists: VersionLists) -> list[Build]:
    return [build for name in ENGINES for build in selected(resolver, name, lists.engines.get(name, ()))]


def toolchains(
    resolver: Resolver,
    engine: Build,
    configs: Sequence[Configuration],
    lists: VersionLists,
    schemas: Schemas | None = None,
) -> list[Toolchain]:
    """Every combination of the listed versions of the providers that the configurations use."""
    era = Era.of(engine)
    axes = []
    for package in sorted({name for config in configs for name in config.providers}, key=short_name):
        if era.has_built_in(package):
            builds = [Build(package, mode="builtin")]
        elif selectors := lists.of_provider(package):
            builds = selected(resolver, package, selectors)
        else:
            user = next(config for config in configs if package in config.providers)
            builds = [resolver.newest(package, user.constraints(package), era.protocols)]
        axes.append([_or_schema(build, schemas or {}) for build in builds])
    check_count(prod(map(len, axes)))
    return [Toolchain(engine, providers) for providers in product(*axes)]


def check_count(cells: int) -> None:
    if cells > limits.CELLS:
        raise Fatal(
            f"The matrix has more than {limits.CELLS:,} cells.", "List fewer versions, or fewer cases."
        )


def _or_schema(build: Build, schemas: Schemas) -> Build:
    """The build, or its recorded schema if no source has it.

    Nothing stands in for one that failed its check.
    """
    if build.missing and not build.source:
        for (name, version), schema in schemas.items():
            if refers_to(name, build.name) and version == build.version_text:
                sha256 = hashlib.sha256(schema).hexdigest()
                return replace(build, mode="schema-only", source="schema", sha256=sha256, schema=schema)
    return build


def pinned(builds: Sequence[Build]) -> VersionLists:
    """The lists that select just these builds."""
    lists = {b.name: [replace(Selector.parse(str(b.version)), path=b.path)] for b in builds if b.version}
    return VersionLists({name: lists.pop(name) for name in ENGINES if name in lists}, lists)


def engine_selector(text: str) -> str:
    """A flag's value as a selector. An engine is asked for its version."""
    if not _is_bare_path(text):
        return text
    try:
        with tempfile.TemporaryDirectory() as empty:
            command = [str(Path(text).expanduser().absolute()), "version"]
            env = {**ENVIRONMENT, "HOME": empty}
            said = subprocess.run(
                command, cwd=empty, env=env, input=b"", capture_output=True, timeout=60
            ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _unknown(text, f"it cannot be run here ({getattr(error, 'strerror', 'no answer')})") from error
    if not (found := re.search(rf"(?:Terraform|OpenTofu) v({_VERSION})", said.decode(errors="replace"))):
        raise _unknown(text, "it does not print one")
    return f"{found[1]}@{text}"


def provider_flag(flag: str) -> str:
    """NAME=VALUE, with the value as a selector. A provider has its version only in its file's name."""
    name, _, text = flag.partition("=")
    if not _is_bare_path(text):
        return flag
    if not (found := re.search(rf"_v({_VERSION})", Path(text).name)):
        raise _unknown(text, "its name has none")
    return f"{name}={found[1]}@{text}"


def _is_bare_path(text: str) -> bool:
    return "/" in text and not re.match(rf"v?{_VERSION}@", text)


def _unknown(path: str, why: str) -> Fatal:
    return Fatal(
        f"The version of {path} is not known: {why}.", f"Check the path, or write it like 9.0.0-dev@{path}."
    )
