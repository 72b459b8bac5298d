"""Holds a toolchain against a configuration's own version constraints."""

from functools import partial

from tfmatrix.engine.eras import Era
from tfmatrix.model.configuration import ENGINE
from tfmatrix.model.steps import Target


def exclusion(target: Target) -> str | None:
    """The configuration's own constraint that rules out the engine or a provider."""
    if target.config.lifted:
        return None
    engine = target.toolchain.engine
    era = Era.of(engine)
    builds = {ENGINE: engine} | {build.name: build for build in target.toolchain.providers}
    builds |= {engine.name: engine} if engine.name == "opentofu" and era.numbers >= (1, 12) else {}
    for declared in target.config.declarations:
        if declared.of_tests and not era.has_command("test"):
            continue
        build = builds.get(declared.package)
        if build is None or build.version is None:
            continue
        if build is engine:
            enforced = declared.package != ENGINE or era.enforces_required_version(declared.file)
            fits = not enforced or declared.constraint.allows(build.version.release)
        else:
            allows = partial(declared.constraint.allows, for_provider=era.has_provider_addresses)
            fits = allows(build.version) or allows(build.version.release)
        if not fits:
            return f"{declared.file}:{declared.line} asks for {declared.constraint}, which excludes {build}"
    return None
