"""The lower part of what `check` prints: other failures, differences, deprecations, depth and gaps."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tfmatrix.explore.check.claims import errors_of
from tfmatrix.explore.check.evidence import WORKS, failed, next_step, why_stopped
from tfmatrix.explore.check.findings import ModuleFindings, depth_word
from tfmatrix.explore.check.notes import Deprecation, Difference
from tfmatrix.explore.check.survey import Subject, Trial
from tfmatrix.model.results import NO_CHANGE
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.versions import Version
from tfmatrix.render.check_text import build_title, show_errors, title
from tfmatrix.render.console import first, heading, paragraph
from tfmatrix.text import clipped, counted, some, stretch

_MOST = 5


def spans(versions: Sequence[Version]) -> str:
    if len(versions) < 3:
        return ", ".join(map(str, versions))
    return f"{stretch(versions)} ({len(versions)} tried)"


def show_evidence(found: ModuleFindings) -> None:
    _show_differences(found.differences)
    _show_undeclared_failures(found)
    _show_deprecations(found.deprecations)
    _show_depth(found)
    _show_untried(found)


def _show_differences(differences: Sequence[Difference]) -> None:
    alike: dict[object, Difference] = {}
    for found in differences:
        alike.setdefault((found.builds, found.change.path, found.change.before, found.change.after), found)
    if alike:
        heading("Planned differently by versions that pass")
    for found in first(list(alike.values()), _MOST, "difference"):
        change, label = found.change, found.target.label
        what = (
            f"output {change.path}" if change.kind == "output" else f"{change.path} of " * bool(change.path)
        )
        paragraph(what + some(change.addresses, 1) + (f", in {label}" if label != "." else ""), 2, hang=4)
        builds = title(
            found.builds[0].name, spans([build.version for build in found.builds if build.version])
        )
        paragraph(f"{builds}: {clipped(change.before) or 'various'}", 4, hang=2)
        paragraph(f"{build_title(found.reference)}: {clipped(change.after) or 'various'}", 4, hang=2)


def _show_undeclared_failures(found: ModuleFindings) -> None:
    """Only those nearest to the versions that work, each cause once: they mark the real limits."""
    limits: dict[object, Trial] = {}
    for claim in (claim for claim in found.claims if claim.folder is found.folder):
        working = claim.versions(*WORKS)
        failing = claim.versions("fails") if working else []
        most = 1 if claim.package in ENGINES else 2
        below = [version for version in reversed(failing) if version < working[0]][:most]
        for version in below + [version for version in failing if version > working[0]][:most]:
            trial = claim.measured[version]
            places = map(trial.target.folder.place, errors_of(trial, found.folder)[:1])
            if version not in claim.broken:
                limits.setdefault((claim.package, *places), trial)
    if limits:
        heading("Fails outside what it declares")
    for trial in limits.values():
        paragraph(f"{build_title(trial.build)}, at {trial.result.step}:", 2)
        show_errors(trial.target.folder, errors_of(trial, found.folder)[:1], 4)


def _show_deprecations(deprecations: Sequence[Deprecation]) -> None:
    alike: dict[object, list[Deprecation]] = defaultdict(list)
    for found in deprecations:
        alike[found.warning.message, found.since, found.fails_on].append(found)
    if alike:
        heading("Deprecated")
    for group in first(list(alike.values()), _MOST, "deprecation"):
        found = group[0]
        when = f"a warning from {build_title(found.since)}" if found.since else "a warning on all tried"
        if found.fails_on:
            when += f", an error on {build_title(found.fails_on)}"
        places = some([other.place for other in group if other.place], 1)
        paragraph(f"{places}: {when}" if places else when, 2, hang=4)
        paragraph(found.warning.as_line(), 4, most=2)


def _show_depth(found: ModuleFindings) -> None:
    heading("How deep it went")
    for folder in found.uncalled:
        called = any(folder.path in target.folder.modules for target in found.targets)
        how = (
            "it is checked through its examples"
            if called
            else "it needs an example that calls it, under examples/"
        )
        name = "The module" if folder is found.folder else folder.label
        paragraph(f"{name} has `configuration_aliases`, so {how}.", 2)
    if any(target.folder.role == "child" for target in found.targets):
        paragraph("The module cannot run here, so its own child modules were checked.", 2)
    alike: dict[object, list[Subject]] = defaultdict(list)
    for target in found.targets:
        result = target.reference
        errors = [(target.folder.place(error), error.message) for error in result.errors if failed(result)]
        alike[depth_word(target), why_stopped(result), next_step(result), *errors[:1]].append(target)
    order = ("planned", "validated", "unchecked")
    for group in sorted(alike.values(), key=lambda group: order.index(depth_word(group[0]))):
        _show_group(group)
    if not found.differences and any(map(_was_compared, found.targets)):
        paragraph("The versions that plan agree on every action, and on the values they share.", 2)
    if stubs := sorted({stub for target in found.targets for stub in target.reference.stubs}):
        paragraph(f"Stubs answered {', '.join(stubs)}.", 2, "dim")


def _show_group(group: Sequence[Subject]) -> None:
    target, result = group[0], group[0].reference
    if result.outcome == "pass":
        paragraph(f"Planned: {some([_with_changes(other) for other in group], 4)}", 2, hang=2)
        return
    word = "Validated" if depth_word(target) == "validated" else "Not checked"
    paragraph(f"{word}: {some([_name(other) for other in group])}", 2, "yellow", hang=2)
    if failed(result):
        paragraph(f"No version tried gets past {result.step}, so this is no version's fault:", 4)
        show_errors(target.folder, result.errors, 4)
    else:
        paragraph(f"Cause: {why_stopped(result)}.", 4, most=4)
    paragraph(next_step(result), 4)


def _was_compared(target: Subject) -> bool:
    results = [trial.result for line in target.trials.values() for trial in line.values()]
    return len({result.id for result in results if result.values is not None}) > 1


def _name(target: Subject) -> str:
    return re.sub(r"^\.(?= |$)", "the module", target.label)


def _with_changes(target: Subject) -> str:
    if target.reference.actions is None:
        return _name(target)
    changes = sum(action not in NO_CHANGE for action in target.reference.actions.values())
    return f"{_name(target)} ({counted(changes, 'change')})"


def _show_untried(found: ModuleFindings) -> None:
    reasons: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for claim in found.claims:
        for reason, versions in (
            claim.untried.items() if claim.folder is found.folder and found.was_checked else ()
        ):
            reasons[reason][claim.package] += versions
    for target in found.targets:  # trouble in an example is no part of the module's own claims
        for package, line in target.trials.items():
            for trial in line.values():
                if trial.result.outcome in ("error", "timeout", "unavailable"):
                    reasons[trial.reading.reason][package].append(trial.build.version_text or "")
    if reasons:
        heading("Not tried")
    for reason, packages in reasons.items():
        names = [title(name, _runs(list(dict.fromkeys(versions)))) for name, versions in packages.items()]
        paragraph(f"{'; '.join(names)}: {reason}.", 2, hang=2, most=4)


def _runs(versions: Sequence[str]) -> str:
    """Consecutive series as one range: 1.0 to 1.2, 1.4."""
    runs: list[list[str]] = []
    for text in versions:
        major, _, minor = text.partition(".")
        if runs and minor.isdigit() and runs[-1][-1] == f"{major}.{int(minor) - 1}":
            runs[-1].append(text)
        else:
            runs.append([text])
    return ", ".join(stretch(run) if len(run) > 2 else ", ".join(run) for run in runs)
