"""What settles a cell before anything runs."""

from functools import partial

from tfmatrix.engine.eras import Era
from tfmatrix.matrix.cells import Cell, Target
from tfmatrix.model.results import Observation, Outcome
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.recorded_schema import protocols_of
from tfmatrix.workspace.module import ENGINE


def obstacle(cell: Cell, *, may_proxy: bool, strict: bool) -> Observation | None:
    """Why the cell cannot run, or need not."""
    reason = exclusion(cell.main)
    # A rule may expect the engine's own complaint, which it takes a run to get.
    wants_complaint = cell.rule and cell.rule.outcome == "fail"
    if reason and (not wants_complaint or any(build.missing for build in cell.main.toolchain.builds)):
        return Observation("skipped", reason=reason)
    found = [
        seen
        for stage in cell.stages
        for build in stage.toolchain.builds
        if (seen := _missing(build, stage, may_play=may_proxy and stage is cell.main, strict=strict))
    ]
    if found:
        # Without its engine a cell could not run whatever became of its providers.
        return found[0] if cell.main.toolchain.engine.missing else min(found, key=lambda seen: seen.optional)
    for config in (stage.config for stage in cell.stages):
        if config.missing_module:
            return Observation(
                "error" if config.module_trouble else "unavailable", reason=config.missing_module
            )
    stubbed = sorted(cell.inputs.stubs.keys() & cell.main.config.data_sources)
    if stubbed and not (may_proxy and Era.of(cell.main.toolchain.engine).reattaches):
        return Observation(
            "blocked", reason=f"the stub for {stubbed[0]} needs the proxy, and the cell runs direct"
        )
    return None


def exclusion(stage: Target) -> str | None:
    """The configuration's own constraint that rules out the engine or a provider."""
    if stage.config.lifted:
        return None
    engine = stage.toolchain.engine
    era = Era.of(engine)
    builds = {ENGINE: engine} | {build.name: build for build in stage.toolchain.providers}
    for declared in stage.config.declarations:
        build = builds.get(declared.package)
        if build is None or build.version is None:
            continue
        if build is engine:
            fits = not era.enforces_required_version(declared.file) or declared.constraint.allows(
                build.version.release
            )
        else:
            allows = partial(declared.constraint.allows, for_provider=era.has_provider_addresses)
            fits = allows(build.version) or allows(build.version.release)
        if not fits:
            return f"{declared.file}:{declared.line} asks for {declared.constraint}, which excludes {build}"
    return None


def _missing(build: Build, stage: Target, *, may_play: bool, strict: bool) -> Observation | None:
    if not build.missing:
        return None
    failed_check = build.source is not None and build.schema is None
    optional = build.optional and not strict and not failed_check
    if build.schema is None:
        outcome: Outcome = "error" if build.trouble and not optional else "unavailable"
        return Observation(outcome, reason=build.missing, optional=optional)
    era = Era.of(stage.toolchain.engine)
    if set(spoken := protocols_of(build.schema)).isdisjoint(era.protocols):
        reason = (
            f"{build} speaks plugin protocol {spoken}, and {stage.toolchain.engine} {list(era.protocols)}"
        )
        return Observation("skipped", reason=reason)
    if strict or not (may_play and era.reattaches):
        why = (
            "--strict refuses its recorded schema" if strict else "its recorded schema cannot be played here"
        )
        return Observation("unavailable", reason=f"{build.missing}; {why}", optional=optional)
    return None
