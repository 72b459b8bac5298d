"""What each source has, asked once a run and remembered for a short while."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress

from tfmatrix.errors import MachineError
from tfmatrix.model.versions import Version
from tfmatrix.store.cache import Store
from tfmatrix.store.source import Release, Source

FRESH_SECONDS = 600
# An optional build that nobody has must not send every run to the network.
OPTIONAL_FRESH_SECONDS = 86_400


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
