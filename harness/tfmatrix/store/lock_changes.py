"""Moving a lock's pins, and saying what moved."""

from collections.abc import Iterator
from pathlib import Path

from tfmatrix.store.cache import Store
from tfmatrix.store.lock import Lock


def write_upgraded(store: Store, path: Path, fresh: Lock, *, keep_unused: bool) -> None:
    """The file is read again, since another process may have added pins meanwhile."""
    with store.lock("matrix-lock"):
        _upgraded(Lock.read(path), fresh, keep_unused=keep_unused).write(path)


def _upgraded(old: Lock, fresh: Lock, *, keep_unused: bool) -> Lock:
    """Other platforms keep their pins of the versions that stay. `keep_unused` is for a night when a
    source was silent, on which it is not known what is still in use."""
    if keep_unused:
        return fresh.with_pins_of(old)
    staying = {
        package: {version: old.builds.get(package, {}).get(version, {}) for version in versions}
        for package, versions in fresh.builds.items()
    }
    return fresh.with_pins_of(Lock(builds=staying))


def changes(old: Lock, new: Lock) -> Iterator[str]:
    for package, selectors in new.selectors.items():
        for selector, versions in selectors.items():
            before = old.selectors.get(package, {}).get(selector, versions)
            if before != versions:
                left, came = (
                    ", ".join(v for v in a if v not in b) for a, b in ((before, versions), (versions, before))
                )
                yield f"moved  {package} {selector}: {left or 'nothing'} -> {came or 'nothing'}"
    for package, builds in new.builds.items():
        known = old.builds.get(package, {})
        if added := [version for version in builds if version not in known]:
            yield f"new    {package} {', '.join(added)}"
        for version, platforms in builds.items():
            for platform, pin in platforms.items():
                if version in known and (was := known[version].get(platform)) != pin:
                    origin = f"{was.source} {was.sha256[:12]}" if was else "nothing"
                    yield f"moved  {package} {version} {platform}: {origin} -> {pin.source} {pin.sha256[:12]}"
    for package, builds in old.builds.items():
        if dropped := [version for version in builds if version not in new.builds.get(package, {})]:
            yield f"gone   {package} {', '.join(dropped)}"
    for key, module in new.modules.items():
        if (previous := old.modules.get(key)) is None:
            yield f"new    module {key}: {module.resolved}"
        elif previous != module:
            yield f"moved  module {key}: {previous.resolved} -> {module.resolved}"
