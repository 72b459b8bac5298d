"""What `check` prints: the answer, each declaration's verdict, and then the evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tfmatrix.check.claims import Claim, errors_of
from tfmatrix.check.findings import Finding
from tfmatrix.check.report import CheckReport, ModuleReport
from tfmatrix.files import as_argument
from tfmatrix.model.names import title
from tfmatrix.model.results import Exit
from tfmatrix.render.check_evidence import show_evidence, spans
from tfmatrix.render.check_text import build_title, hidden_note, show_errors
from tfmatrix.render.console import heading, paragraph, say, styled, width, write
from tfmatrix.text import counted, listed, some

_STYLES = {"false": "red bold", "holding": "green", "untested": "yellow", "undeclared": "dim"}
_ANSWER_STYLES = {Exit.OK: "bold", Exit.SURPRISE: "red bold", Exit.INCOMPLETE: "yellow bold"}


def show_check(report: CheckReport, seconds: float) -> None:
    for module in report.modules:
        _show_module(module, report)
        say()
    if len(report.modules) > 1:
        say(counted(len(report.modules), "module"), "bold")
        for module in report.modules:
            paragraph(f"{module.name}: {module.headline}.", 2, _ANSWER_STYLES[module.status], hang=2)
        say()
    _show_remarks(report)
    if not report.modules:
        say("There is no module to check.")
        return
    cells = counted(len(report.results), "cell")
    earlier = "" if report.ran else ", all from an earlier check"
    paragraph(f"{cells} in {seconds:.1f} s{earlier}. A pass proves only the inputs that it had.", style="dim")


def _show_remarks(report: CheckReport) -> None:
    left_out = defaultdict(list)
    for path, why in report.left_out.items():
        left_out[why].append(as_argument(path))
    for why, names in left_out.items():
        paragraph(f"Left out, since {why}: {some(names, 6)}.", hang=2)
    for stub in report.unused_stubs:
        paragraph(f"Nothing used the stub {stub}.", style="yellow")
    for accepted in report.unused_accepts:
        where = f"in `{accepted.folder}`"
        paragraph(f"Nothing matched the accepted finding `{accepted.finding}` {where}.", style="yellow")
    if report.hides:
        paragraph(hidden_note(show_values=report.options.show_values), style="dim")
    if report.fixed:
        files = dict.fromkeys(as_argument(fix.file) for fix in report.fixes)
        paragraph(f"Fixed {listed(files)}. Check again to confirm it.", style="bold")


def _show_module(module: ModuleReport, report: CheckReport) -> None:
    _show_answer(module)
    say()
    _show_table(module.own_claims)
    alike: dict[object, list[Finding]] = defaultdict(list)
    for finding in module.findings:
        if claim := finding.claim:
            key = claim.package, claim.declared, claim.folder.role, bool(finding.accepted), *claim.broken
            alike[key].append(finding)
        elif finding.result:
            _show_broken(finding)
    for finding, *others in alike.values():
        _show_false(finding, others, report)
    show_evidence(module)


def _show_answer(module: ModuleReport) -> None:
    paragraph(f"{module.name}: {module.headline}.", style=_ANSWER_STYLES[module.status])
    depths = Counter(
        "broken" if measurement.breakage else measurement.baseline.depth_word
        for measurement in module.measurements
    )
    if len(module.measurements) > 1:
        words = {
            "planned": "planned",
            "validated": "only validated",
            "broken": "failed",
            "unchecked": "could not be checked",
        }
        counts = [f"{depths[key]} {text}" for key, text in words.items() if depths[key]]
        paragraph(f"Of {counted(len(module.measurements), 'configuration')}, {listed(counts)}.")
    elif (
        module.reached == "validate"
        and not any(finding.result for finding in module.findings)
        and module.status != Exit.INCOMPLETE
    ):
        paragraph("It was only validated, not planned.")
    if module.differences:
        paragraph("Some versions that pass plan different values.", style="yellow")


def _show_table(claims: Sequence[Claim]) -> None:
    rows = [(title(claim.package), claim.declared or "-", claim.status) for claim in claims]
    columns = [max(map(len, column)) + 2 for column in zip(("", "declared", "verdict"), *rows, strict=True)]
    say(f"{'':<{columns[0]}}{'declared':<{columns[1]}}{'verdict':<{columns[2]}}measured", "dim")
    for claim, (name, declared, status) in zip(claims, rows, strict=True):
        start = styled(f"{name:<{columns[0]}}{declared:<{columns[1]}}")
        start += styled(f"{status:<{columns[2]}}", _STYLES[status])
        for line in list(_measured(claim, width() - sum(columns))) or ["nothing"]:
            write(start + styled(line))
            start = " " * sum(columns)


def _measured(claim: Claim, room: int) -> Iterator[str]:
    for verb, versions in claim.stretches:
        whole = f"{verb} on {', '.join(map(str, versions))}"
        yield whole if len(whole) <= room or len(versions) < 3 else f"{verb} on {spans(versions)}"


def _heading(finding: Finding, text: str) -> None:
    if accepted := finding.accepted:
        heading(f"Accepted. {text}", "yellow bold")
        paragraph(accepted.reason, 2)
    else:
        heading(text, "red bold")


def _show_broken(finding: Finding) -> None:
    assert finding.result
    name = "the module" if finding.folder.label == "." else finding.folder.label
    what = f"the tests of {name} fail" if finding.kind == "tests" else f"{name} fails{finding.where}"
    _heading(finding, f"Broken: {what} on every version tried")
    show_errors(finding.folder, finding.result.errors, 4)
    say(f"  {finding.result.repeat}", "dim")


def _show_false(finding: Finding, others: Sequence[Finding], report: CheckReport) -> None:
    claim, folder = finding.claim, finding.folder
    assert claim
    places = some([folder.place(declared) for declared in claim.declarations], 2)
    said = f'"{claim.declared}" ({places})' if places else f"has no constraint in {folder.label}"
    _heading(finding, f"False: {title(claim.package)} {said}")
    if claim.is_impossible:
        paragraph("No release can meet it, so every `init` fails.", 2)
    if claim.stricter:
        child, *rest = claim.stricter
        more = f", and {counted(len(rest), 'more module')} likewise" if rest else ""
        paragraph(f'{folder.place(child)} asks for "{child.constraint}"{more}.', 2)
    paragraph(" ".join(map(str, claim.crossed)), 2)
    if not report.options.narrows and any(boundary.untried for boundary in claim.crossed):
        paragraph("--full finds the release, and --fix writes it too.", 2)
    verb = "Written" if report.fixed and not finding.accepted else "Write"
    for fix in finding.fixes:
        paragraph(f"{verb} at {folder.place(fix.declared)}:", 2)
        say(fix.line, "green", 4)
    if trial := claim.witness:
        where = f" in {trial.baseline.subject.label}" if trial.baseline.subject.label != "." else ""
        paragraph(f"{build_title(trial.build)} fails at {trial.result.step}{where}:", 2)
        show_errors(trial.baseline.folder, errors_of(trial, folder), 4)
        say(f"  {trial.result.repeat}", "dim")
        if command := trial.shrink_command:
            say("  To cut it down to a few lines:", "dim")
            say(f"  {command}", "dim")
    if others:
        paragraph(f"Likewise in {some([other.folder.label for other in others])}.", 2)
