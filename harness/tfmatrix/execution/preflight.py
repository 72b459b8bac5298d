"""What settles a cell before anything runs."""

from tfmatrix.data import is_offline
from tfmatrix.engine.commands import Command
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.model.not_run import Excluded, MachineFailure, NeedsCloud, NoBuild, NotRun
from tfmatrix.model.steps import Target
from tfmatrix.model.stub_names import REMOTE_STATE, type_of
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.recorded_schema import protocols_of


def preflight(cell: Cell, *, may_proxy: bool, strict: bool, isolated: bool = True) -> NotRun | None:
    """Why the cell cannot run, or need not."""
    main_steps = [step for step in cell.steps if step.role == "main"]
    own = [target for target in cell.targets if any(step.target is target for step in main_steps)]
    reason = next(filter(None, map(exclusion, own)), None)
    # A rule may expect the engine's own complaint, which it takes a run to get.
    wants_complaint = cell.rule and cell.rule.outcome == "fail"
    if reason and (not wants_complaint or any(build.missing for build in cell.main.toolchain.builds)):
        return Excluded(reason)
    for step in cell.steps:
        engine, command = step.target.toolchain.engine, Command.parse(step.command)
        if not command.runs_on(Era.of(engine)):
            return Excluded(f"{engine} has no `{command.name}` command")
    found = []
    for target in cell.targets:
        may_play = may_proxy and any(target is other for other in own)
        for build in target.toolchain.builds:
            if cause := _missing(build, target, may_play=may_play, strict=strict):
                found.append((build, cause))
    if found:
        # Without its engine a cell could not run whatever became of its providers.
        engine = cell.main.toolchain.engine
        return min(found, key=lambda f: (f[0] != engine, isinstance(f[1], NoBuild) and f[1].optional))[1]
    for config in (target.config for target in cell.targets):
        if config.missing_module:
            return (MachineFailure if config.module_trouble else NoBuild)(
                config.missing_module, is_module=True
            )
    return _needs_proxy(cell, own, may_proxy) or (None if isolated else _needs_isolation(cell))


def _missing(build: Build, target: Target, *, may_play: bool, strict: bool) -> NotRun | None:
    if not build.missing:
        return None
    failed_check = build.source is not None and build.schema is None
    optional = build.optional and not strict and not failed_check
    if build.schema is None:
        return (
            MachineFailure(build.missing)
            if build.trouble and not optional
            else NoBuild(build.missing, optional)
        )
    engine = target.toolchain.engine
    era = Era.of(engine)
    if set(spoken := protocols_of(build.schema)).isdisjoint(era.protocols):
        return Excluded(f"{build} speaks plugin protocol {spoken}, and {engine} {list(era.protocols)}")
    if strict or not (may_play and era.reattaches):
        why = (
            "--strict refuses its recorded schema" if strict else "its recorded schema cannot be played here"
        )
        return NoBuild(f"{build.missing}; {why}", optional)
    return None


def _needs_proxy(cell: Cell, own: list[Target], may_proxy: bool) -> NeedsCloud | None:
    for target in own:
        proxied = target.config.data_sources - {REMOTE_STATE}
        stubbed = sorted(stub for stub in cell.inputs.stubs if type_of(stub) in proxied)
        if stubbed and not (may_proxy and Era.of(target.toolchain.engine).reattaches):
            return NeedsCloud(f"the stub for {stubbed[0]} needs the proxy, and the cell runs direct")
    return None


def _needs_isolation(cell: Cell) -> NeedsCloud | None:
    for step in cell.steps:
        offline = all(is_offline(build.name) for build in step.target.toolchain.providers)
        if Command.parse(step.command).traits.changes and not offline:
            what = f"`{step.name}` would run" if step.role == "main" else f"`{step.role}` would apply"
            return NeedsCloud(f"{what} with a cloud's provider, and the host runtime has a network")
    return None
