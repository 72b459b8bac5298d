"""The constraint that a false declaration should have, and writing it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.check.claims import Claim
from tfmatrix.errors import Fatal
from tfmatrix.files import read_file, replace_file
from tfmatrix.hcl.edits import Edit, spliced
from tfmatrix.matrix.folders import lowest_bound
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.versions import Constraint, Term, Version
from tfmatrix.workspace.repository import module_at


@dataclass(frozen=True)
class Fix:
    """New text for one constraint."""

    declared: Declaration
    file: Path  # with links resolved
    start: int  # the bytes between its quotes
    end: int
    was: bytes
    constraint: str
    line: str  # the whole line, as it should read


def fixes_of(claim: Claim) -> list[Fix]:
    """The new constraints. There are none unless every boundary that it crosses is known to the release."""
    crossed, asked = claim.crossed, lowest_bound(claim.stricter)
    if claim.status != "false" or claim.is_impossible or not all(boundary.is_exact for boundary in crossed):
        return []
    floors = [boundary.works for boundary in crossed if boundary.is_floor] + ([asked] if asked else [])
    floor = max(floors, default=None)
    ceiling = next((boundary.fails for boundary in crossed if not boundary.is_floor), None)
    fixes = []
    for declared in claim.declarations:
        # Terraform reads the same `required_version`, and must not be shut out for OpenTofu's sake.
        is_tofus_own = ".tofu" in declared.file or declared.package == "opentofu"
        is_shared = claim.package == "opentofu" and not is_tofus_own
        if is_shared or declared.module != claim.folder.plain.root:
            continue
        text = corrected(declared.constraint, floor, ceiling, for_provider=claim.package not in ENGINES)
        if text and (fix := _placed(claim, declared, text)):
            fixes.append(fix)
    return fixes


def corrected(
    constraint: Constraint, floor: Version | None, ceiling: Version | None, *, for_provider: bool
) -> str | None:
    """The constraint without what lies below `floor` or from `ceiling` on. None if nothing would be left."""
    terms = dict(zip(map(str.strip, constraint.text.split(",")), constraint.terms, strict=True))
    start = max(
        (term.bound for term in terms.values() if term.operator in ("=", ">=", ">", "~>")), default=None
    )
    if ceiling and (bottom := floor or start) and bottom >= ceiling:
        return None
    written = list(terms)
    if floor and (start is None or start < floor):
        written = [f">= {floor}"]
        for text, term in terms.items():
            if term.operator in ("=", "~>"):
                written[0] = _moved(term, floor, for_provider=for_provider)
            elif (
                term.operator in ("<", "<=", "!=")
                and term.bound >= floor
                and term.allows(floor, for_provider=for_provider)
            ):
                written.append(text)
    if ceiling and constraint.allows(ceiling, for_provider=for_provider):
        written = [*(text for text in written if not text.startswith("<")), f"< {ceiling}"]
    return None if written == list(terms) else ", ".join(written)


def write_fixes(fixes: Iterable[Fix]) -> None:
    """Write the fixes.

    Modules that share a file through links may ask for different floors; the highest stands.
    """
    by_file: dict[Path, list[Fix]] = defaultdict(list)
    for fix in sorted(fixes, key=_floor_of, reverse=True):
        by_file[fix.file].append(fix)
    for file, own in by_file.items():
        source = read_file(file)
        if any(source[fix.start : fix.end] != fix.was for fix in own):
            raise Fatal(f"{file} changed during the check.", "Run it again.")
        try:
            replace_file(
                file, spliced(source, (Edit("", fix.start, fix.end, fix.constraint.encode()) for fix in own))
            )
        except OSError as error:
            raise Fatal(f"{file}: {error.strerror}.", f"Write `{own[0].line}` there yourself.") from error


def _floor_of(fix: Fix) -> Version:
    return Constraint.parse(fix.constraint).terms[0].bound


def _moved(term: Term, floor: Version, *, for_provider: bool) -> str:
    """A pin or a pessimistic range that starts at `floor`, and is as wide as before."""
    major, minor, patch = floor.numbers[:3]
    if term.operator == "=":
        return str(floor)
    if term.bound.precision > 2:
        return f"~> {floor}"
    if term.bound.precision == 1 and not for_provider:
        return f">= {floor}"
    return f">= {floor}, < {major + 1}.0.0" if patch else f"~> {major}.{minor}"


def _placed(claim: Claim, declared: Declaration, text: str) -> Fix | None:
    """The fix at its place in the user's file, which is read anew since the copy's text has been edited."""
    if not (file := claim.folder.real_file(declared)):
        return None
    source = read_file(file)
    for package, placed in module_at(file.parent).constraints():
        value = placed.value
        start, end = value.start + 1, value.end - 1
        is_quoted = source[value.start : start] == source[end : value.end] == b'"'
        if is_quoted and (package, placed.file, value.line) == (declared.package, file.name, declared.line):
            before, after = source[:start].rpartition(b"\n")[2], source[end:].partition(b"\n")[0]
            line = (before + text.encode() + after).decode("utf-8-sig", errors="replace").strip()
            return Fix(declared, file.resolve(), start, end, source[start:end], text, line)
    return None
