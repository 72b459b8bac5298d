"""Images pinned to an engine, or to a whole toolchain, built from containers/Dockerfile."""

import hashlib
import io
import os
import re
import tarfile
from functools import partial
from pathlib import Path

from docker import APIClient
from docker.credentials import StoreError
from docker.errors import APIError, DockerException, ImageNotFound
from docker.utils import parse_repository_tag

from tfmatrix.engine.eras import Era
from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import ENGINES, Build, program_name
from tfmatrix.runtime.base import PROGRAMS_FOLDER, Programs, isolated_path
from tfmatrix.store.cache import Store
from tfmatrix.workspace.layout import plugin_places

_DOCKERFILE = Path(__file__).with_name("Dockerfile").read_bytes()
_DEFAULT_BASE = re.findall(rb"ARG BASE=(\S+)", _DOCKERFILE)[0].decode()


class Images:
    """Builds each image once, on a base that is pulled if the daemon lacks it."""

    def __init__(self, api: APIClient, store: Store, platform: str) -> None:
        self._api = api
        self._store = store
        self._platform = platform
        self._docker_platform = platform.replace("_", "/")
        self._known: set[str] = set()
        base = os.environ.get("TFMATRIX_BASE_IMAGE") or _DEFAULT_BASE
        if not self._exists(base) or (base == _DEFAULT_BASE and self._is_for_another_processor(base)):
            self._pull(base)
        self.base: str = api.inspect_image(base)["Id"]
        # A build pulls nothing, yet the SDK would run every credential helper, and fail with any one.
        api._set_auth_headers = lambda _headers: None  # type: ignore[attr-defined]

    def holding(self, programs: Programs) -> str:
        """The tag of an image with these programs. The engine is added last, so engines share providers."""
        engine, *providers = programs
        image = self.base
        for build in (*providers, engine):
            links = _links(engine, providers, self._platform) if build is engine else {}
            image = self._add(image, build, programs[build], links)
        return image

    def export(self, image: str, tag: str | None, file: Path | None) -> str:
        """Give an image another name, save it to a file, or both. Returns its name."""
        if tag:
            self._api.tag(image, *parse_repository_tag(tag))
        if file:
            with file.open("wb") as saved:
                saved.writelines(self._api.get_image(tag or image))
        return tag or image

    def _is_for_another_processor(self, image: str) -> bool:
        return bool(self._api.inspect_image(image)["Architecture"] != self._platform.partition("_")[2])

    def _pull(self, image: str) -> None:
        pull = partial(self._api.pull, image, platform=self._docker_platform, stream=True, decode=True)
        try:
            try:
                events = pull()
            except APIError:
                raise
            except (DockerException, StoreError):  # a credential helper failed; a public image needs none
                events = pull(auth_config={})
            problem = next((event["error"] for event in events if "error" in event), None)
        except APIError as error:
            problem = error.explanation or str(error)
        if problem:
            raise MachineError(f"the base image {image} could not be pulled: {problem}")

    def _add(self, base: str, build: Build, program: Path, links: dict[str, str]) -> str:
        digest = hashlib.sha256(f"{base} {build.sha256} {links}".encode() + _DOCKERFILE).hexdigest()[:16]
        tag = f"tfmatrix/{program_name(build.name)}:{build.version}-{digest}"
        if tag not in self._known:
            with self._store.lock(f"image-{digest}"):
                if not self._exists(tag):
                    self._build(tag, base, isolated_path(build), program, links)
            self._known.add(tag)
        return tag

    def _build(self, tag: str, base: str, place: str, program: Path, links: dict[str, str]) -> None:
        with self._store.temporary_folder() as folder, (folder / "context").open("w+b") as context:
            with tarfile.open(fileobj=context, mode="w") as tar, program.open("rb") as file:
                tar.addfile(_member("Dockerfile", len(_DOCKERFILE)), io.BytesIO(_DOCKERFILE))
                tar.addfile(_member(_in_context(place), program.stat().st_size), file)
                for path, target in links.items():
                    link = _member(_in_context(path), 0)
                    link.type, link.linkname = tarfile.SYMTYPE, target
                    tar.addfile(link)
            context.seek(0)
            events = self._api.build(
                fileobj=context,
                custom_context=True,
                tag=tag,
                buildargs={"BASE": base},
                forcerm=True,
                rm=True,
                decode=True,
                use_config_proxy=False,
            )
            if problems := [event["error"] for event in events if "error" in event]:
                raise MachineError(f"the image {tag} could not be built: {problems[0]}")

    def _exists(self, image: str) -> bool:
        try:
            return bool(self._api.inspect_image(image))
        except ImageNotFound:
            return False


def _links(engine: Build, providers: list[Build], platform: str) -> dict[str, str]:
    """What lets a person run the image by hand: the engine on PATH, and a plugin folder."""
    links = {f"{PROGRAMS_FOLDER}/bin/{program_name(engine.name)}": isolated_path(engine)}
    links[f"{PROGRAMS_FOLDER}/plugins/.keep"] = "."
    for build in (build for build in providers if build.name not in ENGINES):  # a step may bring its own
        places = plugin_places(Era.of(engine), build, platform)
        links |= {f"{PROGRAMS_FOLDER}/plugins/{place}": isolated_path(build) for place in places}
    return links


def _in_context(path: str) -> str:
    return f"programs{path.removeprefix(PROGRAMS_FOLDER)}"


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, 0o755
    return member
