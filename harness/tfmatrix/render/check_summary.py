"""What `check` prints: the answer, each declaration's verdict, and then the evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from tfmatrix.explore.check.claims import Claim, errors_of
from tfmatrix.explore.check.evidence import WORKS
from tfmatrix.explore.check.findings import CheckReport, ModuleFindings, depth_word
from tfmatrix.matrix.input_flags import as_argument
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.versions import Version
from tfmatrix.render.check_evidence import show_evidence, spans
from tfmatrix.render.check_text import show_errors, title
from tfmatrix.render.console import heading, paragraph, say, styled, width, write
from tfmatrix.text import counted, listed, some

_STYLES = {"false": "red bold", "holding": "green", "untested": "yellow", "undeclared": "dim"}
_VERBS = {"planned": "plans", "validated": "validates", "fails": "fails"}


def show_check(report: CheckReport, seconds: float) -> None:
    for found in report.modules:
        _show_module(found)
        say()
    cells = counted(len(report.results), "cell")
    say(
        f"{cells} in {seconds:.1f} s. A pass proves only the inputs that it had.",
        "dim",
    )


def _show_module(found: ModuleFindings) -> None:
    _show_answer(found)
    say()
    _show_table([claim for claim in found.claims if claim.folder is found.folder])
    alike: dict[object, list[Claim]] = defaultdict(list)
    for claim in found.false:
        alike[claim.package, _declared(claim), claim.folder.role, *claim.broken].append(claim)
    for claim, *others in alike.values():
        _show_false(claim, others)
    show_evidence(found)


def _show_answer(found: ModuleFindings) -> None:
    name = found.folder.path.name if found.folder.path == Path.cwd() else as_argument(found.folder.path)
    own = [claim for claim in found.claims if claim.folder is found.folder]
    false = list(dict.fromkeys(title(claim.package) for claim in found.false))
    untested = [title(claim.package) for claim in own if claim.status == "untested"]
    depths = Counter(map(depth_word, found.targets))
    if false:
        who = "it" if any(claim.folder is found.folder for claim in found.false) else "a folder of it"
        paragraph(f"{name}: what {who} declares for {listed(false)} is false.", style="red bold")
    elif not found.was_checked:
        paragraph(f"{name}: it could not be checked.", style="yellow bold")
    elif found.is_incomplete:
        paragraph(f"{name}: the check is incomplete; see what was not tried.", style="yellow bold")
    elif untested:
        paragraph(
            f"{name}: nothing proved false; the range for {listed(untested)} is untested.",
            style="yellow bold",
        )
    elif any(claim.status == "holding" for claim in own):
        style = "bold" if depths["unchecked"] else "green bold"
        paragraph(f"{name}: what it declares holds on the versions tried.", style=style)
    else:
        paragraph(f"{name}: it declares no versions.", style="bold")
    if len(found.targets) > 1:
        words = {"planned": "planned", "validated": "only validated", "unchecked": "could not be checked"}
        counts = [f"{depths[key]} {text}" for key, text in words.items() if depths[key]]
        paragraph(f"Of {counted(len(found.targets), 'configuration')}, {listed(counts)}.")
    elif depths["validated"]:
        paragraph("It was only validated, not planned.")
    if found.differences:
        paragraph("Some versions that pass plan different values.", style="yellow")


def _show_table(claims: Sequence[Claim]) -> None:
    rows = [(title(claim.package), _declared(claim), claim.status) for claim in claims]
    columns = [max(map(len, column)) + 2 for column in zip(("", "declared", "verdict"), *rows, strict=True)]
    say(f"{'':<{columns[0]}}{'declared':<{columns[1]}}{'verdict':<{columns[2]}}measured", "dim")
    for claim, (name, declared, status) in zip(claims, rows, strict=True):
        start = styled(f"{name:<{columns[0]}}{declared:<{columns[1]}}")
        start += styled(f"{status:<{columns[2]}}", _STYLES[status])
        for line in list(_measured(claim, width() - sum(columns))) or ["nothing"]:
            write(start + styled(line))
            start = " " * sum(columns)


def _measured(claim: Claim, room: int) -> Iterator[str]:
    answered = [
        (v, trial.reading.state) for v, trial in claim.measured.items() if trial.reading.state in _VERBS
    ]
    for state, group in groupby(answered, lambda pair: pair[1]):
        versions = [version for version, _ in group]
        whole = f"{_VERBS[state]} on {', '.join(map(str, versions))}"
        yield whole if len(whole) <= room or len(versions) < 3 else f"{_VERBS[state]} on {spans(versions)}"


def _declared(claim: Claim) -> str:
    return ", ".join(dict.fromkeys(declared.constraint.text for declared in claim.declarations)) or "-"


def _show_false(claim: Claim, others: Sequence[Claim]) -> None:
    folder = claim.folder
    places = some([folder.place(declared) for declared in claim.declarations], 2)
    said = f'"{_declared(claim)}" ({places})' if places else f"has no constraint in {folder.label}"
    heading(f"False: {title(claim.package)} {said}", "red bold")
    if claim.stricter:
        child, *rest = claim.stricter
        more = f", and {counted(len(rest), 'more module')} likewise" if rest else ""
        paragraph(f'{folder.place(child)} asks for "{child.constraint}"{more}.', 2)
    if claim.broken:
        below = [version for version in claim.broken if claim.floor and version < claim.floor]
        nearest = below[-1] if below else claim.broken[0]
        trial = claim.measured[nearest]
        paragraph(_advice(claim, nearest), 2)
        where = f" in {trial.target.label}" if trial.target.label != "." else ""
        paragraph(f"{title(claim.package, nearest)} fails at {trial.result.step}{where}:", 2)
        show_errors(trial.target.folder, errors_of(trial, folder), 4)
        say(f"  {trial.result.repeat}", "dim")
    if others:
        paragraph(f"Likewise in {some([other.folder.label for other in others])}.", 2)


def _advice(claim: Claim, failing: Version) -> str:
    """Where the boundary lies, and how exactly that is known."""
    is_floor = claim.floor is not None and failing < claim.floor
    earlier = [version for version in claim.versions(*WORKS) if version < failing]
    if not (is_floor or earlier):
        return ""
    low, high = (failing, claim.floor) if claim.floor and is_floor else (earlier[-1], failing)
    between = [version for version in claim.choices.releases(claim.package) if low < version < high]
    floor = str(high)
    if claim.package in ENGINES:  # they are measured by series
        between = [version for version in between if version.series not in (low.series, high.series)]
        floor = f"{'.'.join(map(str, high.series))} (tried as {high})"
    if between:
        untried = counted(len(between), "release")
        return (
            f"It works on {high if is_floor else low}. The {'floor' if is_floor else 'break'} lies between "
            f"{low} and {high}; `tfmatrix bisect` tries the {untried} there."
        )
    return f"The measured floor is {floor}." if is_floor else f"It works up to {low}."
