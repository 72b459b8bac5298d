"""Engines, providers and their builds.

A package is named `terraform`, `opentofu`, `NAMESPACE/TYPE`, or `HOST/NAMESPACE/TYPE` on another registry.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.model.versions import Version

ENGINES = ("terraform", "opentofu")
ENGINE_TITLES = {"terraform": "Terraform", "opentofu": "OpenTofu"}
DEFAULT_HOSTS = {"terraform": "registry.terraform.io", "opentofu": "registry.opentofu.org"}
_PART = r"[a-z0-9][a-z0-9_-]*"
_PROVIDER = re.compile(rf"(?:(?:([a-z0-9][a-z0-9.-]*(?::[0-9]+)?)/)?({_PART})/)?({_PART})")

Mode = Literal["real", "builtin", "schema-only"]


def provider_name(address: str) -> str:
    """The one spelling of a provider's address: a bare name means hashicorp/NAME."""
    match = _PROVIDER.fullmatch(address.strip().lower())
    if not match:
        raise ValueError(f"'{address}' is not a provider address such as 'hashicorp/random'")
    host, namespace, kind = match.groups()
    prefix = f"{host}/" if host and host not in DEFAULT_HOSTS.values() else ""
    return f"{prefix}{namespace or 'hashicorp'}/{kind}"


def package_name(text: str) -> str:
    """An engine's or a provider's name, as people write it."""
    lowered = text.strip().lower()
    if lowered == "tofu":
        return "opentofu"
    return lowered if lowered in ENGINES else provider_name(text)


def short_name(package: str) -> str:
    return package.rpartition("/")[2]


def refers_to(written: str, package: str) -> bool:
    """A bare `exoscale` is read as hashicorp/exoscale, yet plainly means exoscale/exoscale too."""
    return written == package or written == f"hashicorp/{short_name(package)}"


def check_used(written: Iterable[str], used: Collection[str], user: str) -> None:
    """Refuse a provider on the command line that nothing uses: its flag would silently do nothing."""
    for name in written:
        if not any(refers_to(name, package) for package in used):
            problem = f"{user} does not use the provider '{name.removeprefix('hashicorp/')}'."
            raise Fatal(problem, suggestion(short_name(name), [*ENGINES, *map(short_name, used)]))


def program_name(package: str) -> str:
    return {"terraform": "terraform", "opentofu": "tofu"}.get(
        package, f"terraform-provider-{short_name(package)}"
    )


@dataclass(frozen=True)
class Build:
    """One version of one package, as a source or the user supplies it."""

    name: str
    version: Version | None = None  # None: built in, or a selector that matched nothing
    source: str | None = None
    sha256: str | None = None  # of the archive, or of the user's own file
    mode: Mode = "real"
    optional: bool = False
    path: Path | None = None  # the user's own binary
    named_by_path: bool = False  # matrix.yaml does not list it, so its version alone does not select it
    schema: bytes | None = None  # the recorded schema that stands in for a missing build
    wanted: str = ""  # the selector, where it gave no version
    missing: str | None = None  # why no source gives it
    trouble: bool = False  # it is missing because something failed, not because nobody has it

    @property
    def version_text(self) -> str | None:
        return str(self.version) if self.version else re.sub(r"\s", "", self.wanted) or None

    @property
    def selector_text(self) -> str:
        """What selects this very build on the command line."""
        return f"{self.version}@{self.path}" if self.named_by_path else self.version_text or ""

    def __str__(self) -> str:
        return f"{short_name(self.name)}-{self.version_text}"


@dataclass(frozen=True)
class Toolchain:
    """One engine, and one version of each provider."""

    engine: Build
    providers: tuple[Build, ...] = ()

    @property
    def builds(self) -> tuple[Build, ...]:
        return (self.engine, *self.providers)

    def flags(self) -> list[str]:
        """The command-line flags that select it."""
        words = []
        for build in self.builds:
            if build.version_text:
                name = build.name.removeprefix("hashicorp/")
                flag = [f"--{name}", ""] if build is self.engine else ["--provider", f"{name}="]
                words += [flag[0], flag[1] + build.selector_text]
        return words

    def __str__(self) -> str:
        return "+".join(str(build) for build in self.builds if build.mode != "builtin")
