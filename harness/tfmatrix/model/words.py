"""Wording that the terminal and every report share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tfmatrix.model.results import Result
from tfmatrix.model.status import EXCUSED, EXPECTED, INCOMPLETE, SURPRISES, WORDS, Status
from tfmatrix.text import counted, ending, listed, some

_MOST_SENTENCES = 3
_MOST_NAMES = 8


def summarise(counts: Counter[Status]) -> str:
    """Worst first: "1 regressed, 2 did not run, 40 as expected"."""
    groups: list[tuple[str, Iterable[Status]]] = [
        *((status, [status]) for status in SURPRISES),
        ("did not run", INCOMPLETE),
        ("as expected", EXPECTED),
        ("passed", ["works"]),
        ("failed", ["fails"]),
        *((WORDS[status], [status]) for status in EXCUSED),
    ]
    totals = [(words, sum(counts[status] for status in statuses)) for words, statuses in groups]
    return ", ".join(f"{total:,} {words}" for words, total in totals if total) or "no cells"


def observed(result: Result) -> str:
    """What happened, in one line."""
    outcome = ending(result.outcome, result.step)
    cause = result.errors[0].summary if result.ran and result.errors else result.reason
    return f"{outcome}: {' '.join(cause.split())}" if cause else outcome


def steps_in_words(result: Result) -> str:
    """The steps that ran, and the state that they began with."""
    steps = ", ".join(step.command for step in result.steps)
    return f"{steps}, on {result.prior}" if result.prior and steps else steps


def steps_that_ran(results: Iterable[Result]) -> list[str]:
    """A sentence for each of the commonest lists of steps."""
    furthest = {}
    for result in sorted((r for r in results if r.ran and r.steps), key=lambda result: len(result.steps)):
        furthest[variant_name(result)] = result
    alike = defaultdict(list)
    for name, result in furthest.items():
        alike[steps_in_words(result)].append(name)
    ranked = sorted(alike.items(), key=lambda item: -len(item[1]))
    lines = [
        f"Ran {steps}: {some(names, 2)}." if len(alike) > 1 else f"Ran {steps}."
        for steps, names in ranked[:_MOST_SENTENCES]
    ]
    if rest := ranked[_MOST_SENTENCES:]:
        lines.append(f"{counted(len(rest), 'other list')} of steps ran too.")
    return lines


def variant_name(result: Result) -> str:
    return result.case if result.variant == "main" else f"{result.case}/{result.variant}"


def qualified(text: str, *, schema_only: bool, emulated: bool) -> str:
    """The text, and after it what a result rests on in place of the real thing."""
    words = [word for word, holds in (("schema-only", schema_only), ("emulated", emulated)) if holds]
    return f"{text} ({', '.join(words)})" if words else text


def stand_ins(results: Sequence[Result]) -> list[str]:
    """What answered in place of a real service, a sentence for each kind."""
    lines = []
    if emulated := [result for result in results if result.cloud == "emulated"]:
        builds = sorted({f"{r.emulator.name} {r.emulator.version}" for r in emulated if r.emulator})
        lines.append(f"AWS was emulated by {listed(builds)}." if builds else "AWS was emulated.")
    if any(result.cloud == "replies" for result in results):
        lines.append("Written replies stood in for an API.")
    if stubs := sorted({stub for result in results for stub in result.stubs}):
        lines.append(f"Stubs answered {some(stubs, _MOST_NAMES)}.")
    if made_up := sorted({name for result in results for name in result.made_up}):
        lines.append(f"Made up from the schema: {some(made_up, _MOST_NAMES)}.")
    return lines


def unused(results: Iterable[Result]) -> list[str]:
    """The replies and stubs that no cell of their variant had a use for."""
    variants = defaultdict(list)
    for result in results:
        if result.steps:
            variants[variant_name(result)].append(result)
    lines = []
    for name, members in variants.items():
        for place in members[0].unused_replies:
            if all(place in member.unused_replies for member in members):
                lines.append(f"{place}: no call matched this reply.")
        stubs = {stub for member in members for stub in member.unused_stubs}
        stubs = stubs.difference(*(member.stubs for member in members))
        lines += [f"Nothing used the stub {stub} in {name}." for stub in sorted(stubs)]
    return list(dict.fromkeys(lines))


def shortened(text: str, most: int) -> str:
    """The text without its middle, if it is long: an error's cause often comes last."""
    if len(text) <= most:
        return text
    kept = max(most - 30, 2) // 2
    return f"{text[:kept]} [{len(text) - 2 * kept:,} characters cut] {text[-kept:]}"
