"""The lower part of what `check` prints: other failures, differences, deprecations, depth and gaps."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from tfmatrix.check.claims import errors_of
from tfmatrix.check.findings import TROUBLE, beyond_the_sources
from tfmatrix.check.notes import Deprecation, Difference
from tfmatrix.check.report import ModuleReport
from tfmatrix.check.trials import Measurement
from tfmatrix.compare.evidence import failed, why_stopped
from tfmatrix.model.names import title
from tfmatrix.model.versions import Version
from tfmatrix.render.check_text import build_title, show_errors
from tfmatrix.render.console import first, heading, paragraph
from tfmatrix.text import clipped, counted, listed, some, stretch

_MOST = 5


def spans(versions: Sequence[Version]) -> str:
    if len(versions) < 3:
        return ", ".join(map(str, versions))
    return f"{stretch(versions)} ({len(versions)} tried)"


def show_evidence(found: ModuleReport) -> None:
    _show_differences(found.differences)
    _show_undeclared_failures(found)
    _show_deprecations(found.deprecations)
    _show_depth(found)
    _show_inputs(found)
    _show_untried(found)


def _show_differences(differences: Sequence[Difference]) -> None:
    alike: dict[object, Difference] = {}
    for found in differences:
        alike.setdefault((found.builds, found.change.path, found.change.before, found.change.after), found)
    if alike:
        heading("Planned differently by versions that pass")
    for found in first(list(alike.values()), _MOST, "difference"):
        change, label = found.change, found.label
        what = f"{change.path} of " if change.path else ""
        if change.kind == "output":
            what = f"output {change.path}"
        paragraph(what + some(change.addresses, 1) + (f", in {label}" if label != "." else ""), 2, hang=4)
        builds = title(
            found.builds[0].name, spans([build.version for build in found.builds if build.version])
        )
        paragraph(f"{builds}: {clipped(change.before) or 'various'}", 4, hang=2)
        paragraph(f"{build_title(found.reference)}: {clipped(change.after) or 'various'}", 4, hang=2)


def _show_undeclared_failures(found: ModuleReport) -> None:
    limits = [trial for claim in found.own_claims for trial in claim.limits]
    if limits:
        heading("Fails outside what it declares")
    for trial in limits:
        paragraph(f"{build_title(trial.build)}, at {trial.result.step}:", 2)
        show_errors(trial.baseline.folder, errors_of(trial, found.folder)[:1], 4)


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


def _show_depth(found: ModuleReport) -> None:
    if all(measurement.breakage for measurement in found.measurements):
        return
    heading("How deep it went")
    if any(measurement.folder.role == "child" for measurement in found.measurements):
        paragraph("The module cannot run here, so its own child modules were checked.", 2)
    alike: dict[object, list[Measurement]] = defaultdict(list)
    for measurement in (measurement for measurement in found.measurements if not measurement.breakage):
        result = measurement.baseline.result
        errors = [
            (measurement.folder.place(error), error.message) for error in result.errors if failed(result)
        ]
        alike[
            measurement.baseline.depth_word, why_stopped(result), measurement.next_step, *errors[:1]
        ].append(measurement)
    order = ("planned", "validated", "unchecked")
    for group in sorted(alike.values(), key=lambda group: order.index(group[0].baseline.depth_word)):
        _show_group(group)
    if not found.differences and any(map(_was_compared, found.measurements)):
        paragraph("The versions that plan agree on every action, and on the values they share.", 2)
    for measurement in found.measurements:
        if outside := measurement.baseline.outside:
            builds = listed(map(build_title, outside))
            paragraph(f"For {_name(measurement)}, {builds} stood in, outside what it declares.", 2, "yellow")
        _show_tests(measurement)


def _show_tests(measurement: Measurement) -> None:
    words = {"pass": "pass", "fail": "fail", "crash": "crash", "blocked": "need a cloud or inputs"}
    engines: dict[str, dict[str, None]] = defaultdict(dict)
    for run in measurement.tests:
        word = (
            "cannot be read" if failed(run) and run.step == "init" else words.get(run.outcome, "did not run")
        )
        engines[word][build_title(run.engine)] = None
    if engines:
        said = "; ".join(f"{word} on {some(list(names), 4)}" for word, names in engines.items())
        paragraph(f"The tests of {_name(measurement)} {said}.", 2, hang=2)


def _show_inputs(found: ModuleReport) -> None:
    lines = []
    for measurement in found.measurements:
        guess, of = (
            measurement.baseline.guess,
            f" for {_name(measurement)}" if len(found.measurements) > 1 else "",
        )
        unknown, files = {name for name, _ in guess.unknown}, defaultdict(list)
        names = [f"{name} (unknown until apply)" if name in unknown else name for name in guess.made_up]
        if names := [*names, *(f"the file {path}" for path in guess.files)]:
            lines.append(f"Made up{of}: {', '.join(names)}.")
        for name, file in guess.found_in.items():
            files[os.path.relpath(file, found.folder.path)].append(name)
        lines += [f"From {file}{of}: {some(names, 6)}." for file, names in files.items()]
    if made_up := sorted(
        {name for measurement in found.measurements for name in measurement.baseline.made_up_data}
    ):
        lines.append(f"Made-up answers stood in for {', '.join(made_up)}.")
    used = {stub for measurement in found.measurements for stub in measurement.baseline.result.stubs}
    if stubs := sorted(used.difference(made_up)):
        lines.append(f"Stubs answered {', '.join(stubs)}.")
    if lines:
        heading("Inputs")
    for line in lines:
        paragraph(line, 2, hang=2)


def _show_group(group: Sequence[Measurement]) -> None:
    measurement, result = group[0], group[0].baseline.result
    if result.outcome == "pass":
        paragraph(f"Planned: {some([_with_changes(other) for other in group], 4)}", 2, hang=2)
        return
    word = "Validated" if measurement.baseline.depth_word == "validated" else "Not checked"
    paragraph(f"{word}: {some([_name(other) for other in group])}", 2, "yellow", hang=2)
    if failed(result):
        paragraph(f"It stops at {result.step}, which is no version's fault:", 4)
        show_errors(measurement.folder, result.errors, 4)
    else:
        paragraph(f"Cause: {why_stopped(result)}.", 4, most=4)
    paragraph(measurement.next_step, 4)


def _was_compared(measurement: Measurement) -> bool:
    results = [trial.plan for trial in measurement.trials]
    return len({result.id for result in results if result.values is not None}) > 1


def _name(measurement: Measurement) -> str:
    return re.sub(r"^\.(?= |$)", "the module", measurement.baseline.subject.label)


def _with_changes(measurement: Measurement) -> str:
    changes = measurement.baseline.changes
    return _name(measurement) + ("" if changes is None else f" ({counted(changes, 'change')})")


def _show_untried(found: ModuleReport) -> None:
    reasons: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for claim in found.claims:
        for reason, versions in (
            claim.untried.items() if claim.folder is found.folder and found.reached != "nothing" else ()
        ):
            reasons[reason][claim.package] += versions
    for measurement in found.measurements:  # trouble in an example is no part of the module's own claims
        for trial in measurement.trials:
            if trial.plan.outcome in TROUBLE:
                reasons[trial.reading.reason][trial.build.name].append(trial.build.version_text or "")
    beyond = [finding for claim in found.own_claims for finding in beyond_the_sources(claim)]
    if reasons or beyond:
        heading("Not tried")
    for finding in beyond:
        paragraph(finding.message, 2, hang=2)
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
