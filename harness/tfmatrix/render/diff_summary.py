"""What `diff` prints: the answer, then the changes, the most harmful first."""

from collections import Counter
from itertools import groupby

from tfmatrix.compare.changes import Change
from tfmatrix.compare.evidence import failed, next_step, why_stopped
from tfmatrix.diff.comparison import Comparison
from tfmatrix.model.marks import UNKNOWN
from tfmatrix.model.results import NO_CHANGE, Result
from tfmatrix.render.check_text import build_title, hidden_note, show_errors
from tfmatrix.render.console import first, heading, paragraph, say
from tfmatrix.text import clipped, counted, ending, listed, some

_HEADINGS = {
    "action": "Other actions",
    "output": "Outputs",
    "changed": "Changed values",
    "removed": "No longer set",
    "added": "Newly set",
    "unknown": "Known on one side only",
}
_NOUNS = {"output": "changed output", "added": "new attribute", "removed": "dropped attribute"}
_MOST = 12


def show_comparison(found: Comparison) -> None:
    style = {"same": "green", "unknown": "yellow"}.get(found.answer, "red" if _harms(found) else "yellow")
    paragraph(_answer(found), style=f"{style} bold")
    for word, result in (("from", found.before), ("to", found.after)):
        revision = result.variant.partition("@")[2:] if "@" in result.variant else ()
        builds = ", ".join([*revision, *(build_title(build) for build in (result.engine, *result.providers))])
        paragraph(f"{word} {builds}: {_outcome(result)}", 2, hang=2)
    for (destroys, kind), group in groupby(found.changes, lambda change: (change.destroys, change.kind)):
        heading(*(("Replaced or deleted", "red bold") if destroys else (_HEADINGS[kind],)))
        changes = list(group)
        slight = [c for c in changes if kind in ("added", "removed") and UNKNOWN.value in (c.before, c.after)]
        changes = [change for change in changes if change not in slight]
        for change in first(changes, len(changes) if kind == "action" else _MOST, "change"):
            _show_change(change)
        if slight:
            paragraph(f"Known only after apply: {some([change.path for change in slight])}", 2, "dim", hang=4)
    if found.settled:
        heading("Set apart: a refresh should settle these")
        paragraph(f"The state lacks only attributes that the provider now has: {some(found.settled)}.", 2)
    _show_stop(found)
    if warnings := found.new_warnings if found.after.outcome == "pass" else []:
        heading("New warnings")
        for warning in first(warnings, 3, "warning"):
            paragraph(f"{found.folder.place(warning)} {warning.as_line()}", 2, hang=2, most=2)
    say()
    for build, declared in found.excluding[:3]:
        place = found.folder.place(declared)
        paragraph(f'{place} asks for "{declared.constraint}", which excludes {build_title(build)}.')
    if stubs := found.stubs:
        text = f"Stubs answered {', '.join(stubs)}."
        if found.has_state:
            text += " What uses them may change on both sides and hide a difference: give the real values"
            text += " with --stubs FILE."
        paragraph(text, style="yellow" if found.has_state else "dim")
    if any(run.hides for run in found.runs) and found.answer != "same":
        paragraph(hidden_note(show_values=found.show_values), style="dim")
    if found.has_state:
        paragraph("Planned against a copy of the state, without asking any cloud.", style="dim")
    else:
        paragraph(
            "This compares only a first plan. Give --state FILE to see what happens to existing resources.",
            style="dim",
        )
    if found.shrink and found.answer not in ("same", "unknown"):
        say("\nTo cut it down to a few lines for a bug report:", "dim")
        say(found.shrink, "dim", indent=2)


def _harms(found: Comparison) -> bool:
    return found.answer == "breaks" or any(change.destroys for change in found.changes)


def _answer(found: Comparison) -> str:
    if found.answer != "differs":
        return {
            "same": "The plan is the same.",
            "breaks": f"The upgrade breaks it: {found.after.step} fails.",
            "mends": f"It fails at {found.before.step} before the upgrade, and not after it.",
            "unknown": "The plans could not be compared.",
        }[found.answer]
    counts: Counter[str] = Counter()
    for change in found.changes:
        if change.kind == "action":
            counts[{"replace": "replacement", "delete": "deletion"}.get(change.after, "other action")] += len(
                change.addresses
            )
        else:
            counts[_NOUNS.get(change.kind, "changed value")] += 1
    return f"The plan differs: {listed(counted(count, noun) for noun, count in counts.items())}."


def _outcome(result: Result) -> str:
    if result.outcome != "pass":
        return ending(result.outcome, result.step)
    actions = Counter(action for action in (result.actions or {}).values() if action not in NO_CHANGE)
    return ", ".join(f"{count} to {action}" for action, count in sorted(actions.items())) or "no changes"


def _show_change(change: Change) -> None:
    before, after = (clipped(text, 70) or "various" for text in (change.before, change.after))
    if change.kind == "action":
        paragraph(f"{after} (was: {before})", 2)
        for address in change.addresses if change.destroys else first(change.addresses, _MOST, "resource", 4):
            paragraph(address, 4)
        return
    values = {"added": f" = {after}", "removed": f" (was {before})"}.get(
        change.kind, f": {before} -> {after}"
    )
    where = (
        some(change.addresses, 1) if len(change.addresses) < 2 else counted(len(change.addresses), "resource")
    )
    text = change.path + values.replace(UNKNOWN.value, "(known after apply)")
    paragraph(f"{text}, in {where}" if where else text, 2, hang=4)


def _show_stop(found: Comparison) -> None:
    """Show why a side did not plan. A cause that both share is shown once."""
    stopped = [result for result in (found.before, found.after) if result.outcome != "pass"]
    if found.answer in ("breaks", "mends"):
        stopped = [found.after if found.answer == "breaks" else found.before]
    for result in {(r.reason, *(d.place for d in r.errors)): r for r in stopped}.values():
        say()
        if failed(result):
            show_errors(found.folders[result is found.after], result.errors, 2, most=5)
        else:
            paragraph(f"Cause: {why_stopped(result)}.", 2)
        paragraph(next_step(result) if found.answer == "unknown" else "", 2)
