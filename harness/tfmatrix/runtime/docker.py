"""Cells in Docker. A container that has proved itself clean serves the next cell on the same programs."""

import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import docker
from docker.errors import APIError
from docker.types import Mount

from tfmatrix.errors import MachineError
from tfmatrix.runtime.base import Programs, Runtime, isolated_path
from tfmatrix.runtime.docker_container import OWNER_LABEL, Container, DockerBox, daemon_errors
from tfmatrix.runtime.docker_images import Images
from tfmatrix.store.cache import Store
from tfmatrix.store.contents import MARKER
from tfmatrix.store.source import platform_for

_MOST_IDLE = 16
_Key = tuple[Path, ...]


class Docker(Runtime):
    name = "docker"

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._idle: list[tuple[_Key, Container]] = []
        self._pooling = threading.Lock()
        self._owner = f"{socket.gethostname()}:{store.scratch.path}"
        with daemon_errors():
            self._api = docker.from_env(max_pool_size=256, timeout=600).api
            self.images = Images(self._api, store, platform_for(self.name))
            self._remove_abandoned()
            self.sees_files = self._daemon_sees_files()
            in_virtual_machine = "linuxkit" in self._api.version().get("KernelVersion", "")
        self.shares_sockets = self.sees_files and sys.platform == "linux" and not in_virtual_machine

    @contextmanager
    def _new_box(self, programs: Programs) -> Iterator[DockerBox]:
        key = tuple(programs.values())
        with daemon_errors():
            box = self._reused(key) or DockerBox(self._create(programs))
        reusable = False
        try:
            with closing(box):
                yield box
                if reusable := not box.shell.stuck:
                    box.shell.run("kill -9 -1")
        finally:
            if reusable:
                self._release(key, box.container)
            else:
                box.container.remove()

    def close(self) -> None:
        super().close()
        with self._pooling, ThreadPoolExecutor(_MOST_IDLE) as pool:
            pool.map(Container.remove, [container for _, container in self._idle])
            self._idle.clear()
        self._api.close()

    def _reused(self, key: _Key) -> DockerBox | None:
        with self._pooling:
            waiting = next((item for item in self._idle if item[0] == key), None)
            if waiting is None:
                return None
            self._idle.remove(waiting)
        box = DockerBox(waiting[1])
        with suppress(MachineError, APIError):
            if box.wipe():
                return box
        box.close()
        box.container.remove()
        return None

    def _release(self, key: _Key, container: Container) -> None:
        """Those whose programs the store has dropped go too: their mounts would hold the disk."""
        with self._pooling:
            waiting = [*self._idle, (key, container)]
            self._idle = [item for item in waiting if all(map(Path.exists, item[0]))][-_MOST_IDLE:]
            spare = [item[1] for item in waiting if item not in self._idle]
        for other in spare:
            other.remove()

    def _create(self, programs: Programs) -> Container:
        """Providers are mounted where the daemon sees the store, and else built into the image."""
        mounted = list(programs)[1:] if self.sees_files else []
        image = self.images.holding({build: path for build, path in programs.items() if build not in mounted})
        mounts = [Mount(isolated_path(b), str(programs[b]), type="bind", read_only=True) for b in mounted]
        host_tmp = None
        if self.shares_sockets:
            host_tmp = self._store.scratch.new_folder()
            host_tmp.chmod(0o777)  # its parent keeps other users of the host out
        return Container(self._api, image, mounts, host_tmp, self._owner)

    def _daemon_sees_files(self) -> bool:
        """Docker refuses to mount a path that it does not have. Podman makes it, empty."""
        mount = Mount("/probe", str(self._store.scratch.path), type="bind", read_only=True)
        try:
            probe = self._api.create_container(
                self.images.base,
                ["true"],
                labels={OWNER_LABEL: self._owner},
                host_config=self._api.create_host_config(mounts=[mount], network_mode="none"),
            )
        except APIError:
            return False
        try:
            return bool(b"".join(self._api.get_archive(probe["Id"], f"/probe/{MARKER}")[0]))
        except APIError:
            return False
        finally:
            self._api.remove_container(probe["Id"], v=True)

    def _remove_abandoned(self) -> None:
        """A container that never started cannot notice that its harness was killed."""
        mine = self._owner.rpartition("/")[0]
        for container in self._api.containers(all=True, filters={"label": OWNER_LABEL}):
            owner = container["Labels"][OWNER_LABEL]
            if owner.rpartition("/")[0] == mine and not Path(owner.partition(":")[2]).exists():
                with suppress(APIError):
                    self._api.remove_container(container["Id"], force=True, v=True)
