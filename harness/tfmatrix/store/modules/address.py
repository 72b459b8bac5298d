"""What a module block's `source` names."""

import hashlib
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, urlsplit

from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import DEFAULT_HOSTS
from tfmatrix.store.urls import without_secrets

_NAME = r"[0-9A-Za-z](?:[0-9A-Za-z_-]{0,62}[0-9A-Za-z])?"
_REGISTRY = re.compile(rf"(?:([\w-]+(?:\.[\w-]+)+(?::[0-9]+)?)/)?({_NAME}/{_NAME}/[0-9a-z]{{1,64}})")
_FORGE = re.compile(r"((?:github\.com|bitbucket\.org)/[^/]+/[^/]+?)(?:\.git)?(?:/(.*))?")
# The engines write scp's colon into ssh:// addresses too, where it is no port.
_SCP = re.compile(r"(?:git@|ssh://(?=[^/]*:(?![0-9]+/))(?P<user>[^@/]+@)?)(?P<host>[^:/@\[]+):/?(?P<path>.+)")
_GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_ARCHIVE_FORMATS = ("zip", "tar.gz", "tgz", "tar.bz2", "tbz2", "tar.xz", "txz")
_VENDOR_IT = "Copy the module into the case, and call it by a path that starts with ./"


class ModuleUnavailable(MachineError):
    """There is no such module, or it is kept somewhere that tfmatrix cannot fetch from."""


@dataclass(frozen=True)
class RegistryPackage:
    host: str | None  # None: the default registry
    name: str  # NAMESPACE/NAME/SYSTEM

    def __str__(self) -> str:
        return f"{self.host}/{self.name}" if self.host else self.name


@dataclass(frozen=True)
class GitPackage:
    url: str
    ref: str  # "" for the default branch

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    def __str__(self) -> str:
        return without_secrets(self.url) + (f" at {self.ref}" if self.ref else "")


@dataclass(frozen=True)
class ArchivePackage:
    url: str
    is_zip: bool
    checksum: str  # as written in ?checksum=, or ""

    def __str__(self) -> str:
        return without_secrets(self.url)


Package = RegistryPackage | GitPackage | ArchivePackage


def parse(source: str, *, from_registry: bool = False) -> tuple[Package, str] | None:
    """The package and the folder within it. None: a relative path, or text that no engine accepts.

    A web address that comes `from_registry` and names no format is a tarball, as HCP Terraform's are.
    """
    if source.startswith(("./", "../", ".\\", "..\\")):
        return None
    forced = re.match(r"([A-Za-z0-9]+)::", source)
    kind = forced[1] if forced else ""
    location, _, query = source[forced.end() if forced else 0 :].partition("?")
    location, subdir = _split_subdir(location)
    if forge := _FORGE.fullmatch(location):
        kind, location, subdir = kind or "git", f"https://{forge[1]}.git", f"{forge[2] or ''}/{subdir}"
    elif scp := _SCP.fullmatch(location):
        user = "git@" if location.startswith("git@") else scp["user"] or ""
        kind, location = kind or "git", f"ssh://{user}{scp['host']}/{scp['path']}"
    elif location.startswith("/"):
        location = f"file://{location}"
    subdir = posixpath.normpath(subdir.lstrip("/"))
    if subdir.split("/")[0] == "..":
        return None
    try:
        package = _package(kind, location, query, from_registry)
    except ValueError:
        return None
    return (package, "" if subdir == "." else subdir) if package else None


def lock_key(source: str, version: str | None) -> str:
    """Names a package in matrix.lock without its address. All of a package's folders share one key."""
    try:
        package, _ = parse(source) or (None, "")
    except ModuleUnavailable:
        package = None
    match package:
        case RegistryPackage(host, name):
            key = f"{name}-{_digest(host)}" if host else name
            return f"{key} {''.join(version.split())}" if version and version.strip() else key
        case GitPackage(url, ref):
            return f"{_last_part(url)}-{_digest(f'{without_secrets(url)} {ref}')}"
        case ArchivePackage(url):
            # Its query may be all that tells one archive from another.
            parts = urlsplit(url)
            anonymous = parts._replace(netloc=parts.netloc.rpartition("@")[2])
            return f"{_last_part(url)}-{_digest(anonymous.geturl())}"
    return f"module-{_digest(without_secrets(source))}"


def _split_subdir(location: str) -> tuple[str, str]:
    scheme = re.match(r"[^/]*://", location)
    start = scheme.end() if scheme else 0
    package, _, subdir = location[start:].partition("//")
    return location[:start] + package, subdir


def _package(kind: str, location: str, query: str, from_registry: bool) -> Package | None:
    url = urlsplit(location)
    scheme = url.scheme if "://" in location else ""
    shown = without_secrets(location)
    if (kind or scheme) == "git":
        return _git_package(location, url, dict(parse_qsl(query)))
    if {kind or scheme, scheme} <= {"http", "https"}:
        return _archive_package(location, query, from_registry)
    in_bucket = re.match(r"[^/]*\.(amazonaws|googleapis)\.com/", location)
    if (kind or scheme) in ("s3", "gcs", "hg", "oci", "file") or in_bucket:
        where = f"{kind}::{shown}" if kind else shown
        raise ModuleUnavailable(f"{where} is not a registry, git or web archive address. {_VENDOR_IT}")
    if not kind and not query and (match := _REGISTRY.fullmatch(location)):
        host = (match[1] or "").lower().removesuffix(":443")
        return RegistryPackage(None if host in ("", *DEFAULT_HOSTS.values()) else host, match[2])
    return None


def _git_package(location: str, url: SplitResult, query: dict[str, str]) -> GitPackage:
    package = GitPackage(location, query.get("ref", ""))
    # Whatever starts with a dash could reach git or ssh as an option.
    as_option = any(part.startswith("-") for part in (url.netloc, url.hostname or "", package.ref))
    known = location.startswith(tuple(f"{scheme}://" for scheme in _GIT_SCHEMES))
    if as_option or not known or not (location + package.ref).isprintable():
        raise ModuleUnavailable(f"{str(package)!r} is no git address. Write git::https://HOST/PATH?ref=TAG")
    if "sshkey" in query:
        raise ModuleUnavailable(
            f"{package} has ?sshkey=, which is not used. Give the key to ssh-agent instead"
        )
    return package


def _archive_package(location: str, query: str, from_registry: bool) -> ArchivePackage:
    options = dict(parse_qsl(query))
    written = f".{options['archive']}" if "archive" in options else location
    if not from_registry and not written.endswith(tuple(f".{ending}" for ending in _ARCHIVE_FORMATS)):
        raise ModuleUnavailable(
            f"{without_secrets(location)} is not an archive. "
            "Put git:: before a repository's address, or ?archive=zip after an archive's"
        )
    # The rest stays byte for byte, since a signed link covers it.
    kept = "&".join(part for part in query.split("&") if not part.startswith(("archive=", "checksum=")))
    url = f"{location}?{kept}" if kept else location
    return ArchivePackage(url, written.endswith(".zip"), options.get("checksum", ""))


def _last_part(url: str) -> str:
    name = posixpath.basename(urlsplit(url).path.rstrip("/")).removesuffix(".git")
    return re.sub(r"[^\w.-]", "", name) or "module"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
