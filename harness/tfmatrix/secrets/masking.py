"""An observation with only what the runs with decoys showed too."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any

from tfmatrix import limits
from tfmatrix.compare.values import same_value
from tfmatrix.engine.eras import Era
from tfmatrix.model.hidden import SENSITIVE, Hidden
from tfmatrix.model.not_run import MachineFailure, NeedsCloud, NotRun, SetUpFailed
from tfmatrix.model.results import UNKNOWN, Diagnostic, Observation, StepResult
from tfmatrix.model.steps import Step
from tfmatrix.model.words import shortened
from tfmatrix.secrets.finding import CellSecrets
from tfmatrix.secrets.rewriting import INSTANCE_KEY
from tfmatrix.secrets.words import shared_with

_CHECKED_BY = re.compile(r"\s+This was checked by the validation rule at \S+$")
_WRAPPING = re.compile(r"(?<=\S)\n(?=\S)")
# Arguments may hold a secret's bytes, and addresses differ in every run.
_TRACE_NUMBERS = re.compile(r"(?<!\+)0x[0-9a-f]+|(?<=goroutine )[0-9]+")
_ABSENT = object()
_MOST_CANDIDATES = 200
_LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class Witnesses:
    """What the decoys' runs had in one place; None for a run that had nothing there."""

    unlike: Any = None
    alike: Any = None

    def map(self, part: Callable[[Any], Any]) -> "Witnesses":
        return Witnesses(*(None if whole is None else part(whole) for whole in (self.unlike, self.alike)))

    @property
    def found(self) -> list[Any]:
        return [one for one in (self.unlike, self.alike) if one is not None]

    def text(self, real: str) -> str | None:
        """The part of a text that they share; None if no run had one."""
        return shared_with(real, self.found, same_shape=self.unlike is None) if self.found else None

    def all_have(self, name: str) -> bool:
        return bool(self.found) and all(name in names for names in self.found) and self.text_is_safe(name)

    def text_is_safe(self, text: str) -> bool:
        return self.unlike is not None or shared_with(text, [], same_shape=True) == text


@dataclass(frozen=True)
class Masking:
    """Hides what depends on a cell's secrets. `fixed` gives the part of a text that its programs spell."""

    secrets: CellSecrets
    steps: Sequence[Step]
    fixed: Callable[[str], str]

    def observation(self, seen: Observation, decoys: Witnesses) -> Observation:
        steps = tuple(
            self._step(result, step, decoys.map(partial(_step_at, at)))
            for at, (result, step) in enumerate(zip(seen.all_steps, self.steps, strict=False))
        )
        calls = decoys.map(lambda run: run.refused)
        refused = (c if calls.all_have(c) else f"{c.split()[0]} {SENSITIVE}" for c in seen.refused)
        not_run = seen.not_run
        if not_run and steps:
            not_run = _not_run(not_run, seen.all_steps[-1].diagnostics, steps[-1].diagnostics, decoys)
        return replace(seen, all_steps=steps, not_run=not_run, refused=tuple(dict.fromkeys(refused)))

    def _step(self, real: StepResult, step: Step, others: Witnesses) -> StepResult:
        said = others.map(lambda other: other.diagnostics)
        diagnostics = tuple(
            self._diagnostic(d, step, said.map(partial(self._counterpart, d))) for d in real.diagnostics
        )
        planned = others.map(lambda other: other.actions)
        addresses = _names(real.actions or {}, planned, without_keys)
        trace = others.map(lambda other: _plain_trace(other.trace) or None).text(_plain_trace(real.trace))
        return replace(
            real,
            diagnostics=diagnostics,
            outputs=real.outputs and self._outputs(real.outputs, step, others.map(lambda o: o.outputs)),
            actions=real.actions and {addresses[address]: action for address, action in real.actions.items()},
            values=real.values and _resources(real.values, addresses, others.map(lambda o: o.values)),
            stdout=real.stdout and self._stdout(real.stdout, step, others.map(lambda o: o.stdout)),
            files=real.files and _files(real.files, step, others.map(lambda o: o.files)),
            trace=trace or "",
            not_run=real.not_run and _not_run(real.not_run, real.diagnostics, diagnostics, others),
        )

    def _counterpart(self, real: Diagnostic, among: Sequence[Diagnostic]) -> Diagnostic | None:
        """The same diagnostic in a decoy's run."""
        if real in among:
            return real
        # A variable file in JSON is written anew, and its lines move.
        candidates = [
            d
            for d in among[:_MOST_CANDIDATES]
            if (d.severity, d.file) == (real.severity, real.file)
            and (d.line == real.line or ".tfvars" in (real.file or ""))
            and _likeness(d.message, real.message) >= _LEAST_LIKENESS
            and (d.summary == real.summary or self.fixed(real.summary) != real.summary)
        ]
        return max(candidates, key=lambda d: _likeness(d.message, real.message), default=None)

    def _diagnostic(self, real: Diagnostic, step: Step, others: Witnesses) -> Diagnostic:
        written = real.detail if _is_written_out(real.detail, step) else ""
        if not others.found:
            return Diagnostic(
                real.severity, self.fixed(real.summary), written, real.file, real.line, context=real.context
            )
        summary, detail = (
            _unwrapped(others.map(part).text(part(real)) or "", step) for part in (_summary, _detail)
        )
        # A quoted line differs only where a secret is written, so its numbers are safe.
        code = real.code and shared_with(real.code, [d.code or "" for d in others.found], same_shape=False)
        return Diagnostic(real.severity, summary, written or detail, real.file, real.line, real.context, code)

    def _outputs(self, real: Mapping[str, Any], step: Step, others: Witnesses) -> dict[str, Any]:
        return {
            name: _value(value, [] if self.secrets.decide_output(step, name) else _parts(others.found, name))
            for name, value in real.items()
        }

    def _stdout(self, real: str, step: Step, others: Witnesses) -> str:
        # Many answers about a secret, such as its number of elements, are the same for every decoy.
        is_answer = step.stdin and re.search(r"(?m)^\W*(true|false|[0-9.]+)\W*$", real)
        return Hidden(real) if is_answer and self.secrets.decide_console(step) else _text(real, others)


def without_keys(address: str) -> str:
    return INSTANCE_KEY.sub(f'["{SENSITIVE}"]', address)


def _is_written_out(detail: str, step: Step) -> bool:
    """Whether it is an `error_message` that the configuration holds word for word."""
    config = step.target.config
    if "error_message" not in config.words or not (words := _CHECKED_BY.sub("", detail).split()):
        return False
    quoted = (re.escape(word.replace('"', r"\"")) for word in words)
    pattern = re.compile(r'error_message\s*=\s*"{}"'.format(r"\s+".join(quoted)).encode(errors="replace"))
    return any(pattern.search(e.data) for path, e in config.tree.items() if path.endswith((".tf", ".tofu")))


def _likeness(decoy: str, real: str) -> float:
    words = set(decoy.split())
    return len(words & set(real.split())) / (len(words) or 1)


def _summary(diagnostic: Diagnostic) -> str:
    return shortened(diagnostic.summary, limits.KEPT_OUTPUT_CHARS)


def _detail(diagnostic: Diagnostic) -> str:
    return shortened(diagnostic.detail, limits.KEPT_OUTPUT_CHARS)


def _unwrapped(text: str, step: Step) -> str:
    """Where an engine wraps a line tells how long a hidden word is."""
    wraps = not Era.of(step.target.toolchain.engine).plan_has_json
    return _WRAPPING.sub(" ", text) if wraps and SENSITIVE in text else text


def _plain_trace(trace: str) -> str:
    return _TRACE_NUMBERS.sub("?", trace)


def _not_run(
    cause: NotRun, real: Sequence[Diagnostic], shown: Sequence[Diagnostic], others: Witnesses
) -> NotRun:
    """A reason is tfmatrix's own words, around a quoted error or the calls that were refused."""
    reasons = others.map(lambda other: other.not_run.reason if type(other.not_run) is type(cause) else None)
    if isinstance(cause, NeedsCloud):
        sources = tuple(dict.fromkeys(map(without_keys, cause.data_sources)))
        return replace(cause, reason=reasons.text(cause.reason) or "it calls a cloud", data_sources=sources)
    for quoted, instead in zip(real, shown, strict=True):
        start, found, end = cause.reason.rpartition(f": {quoted.message}")
        if found and not end and (isinstance(cause, MachineFailure) or ": " not in start):
            return replace(cause, reason=f"{start}: {instead.message}")
    if isinstance(cause, SetUpFailed):
        return replace(cause, reason=reasons.text(cause.reason) or cause.reason.partition(": ")[0])
    return cause


def _value(real: Any, others: Sequence[Any]) -> Any:
    if real in (UNKNOWN, SENSITIVE) or (others and all(same_value(real, other) for other in others)):
        return real
    if (
        others
        and isinstance(real, dict)
        and all(isinstance(o, dict) and o.keys() == real.keys() for o in others)
    ):
        return {key: _value(item, _parts(others, key)) for key, item in real.items()}
    if others and isinstance(real, list) and all(isinstance(o, list) and len(o) == len(real) for o in others):
        return [_value(item, [other[at] for other in others]) for at, item in enumerate(real)]
    return Hidden(real)


def _parts(wholes: Sequence[Mapping[str, Any]], key: str) -> list[Any]:
    return [whole.get(key, _ABSENT) for whole in wholes]


def _resources(
    real: Mapping[str, Mapping[str, Any]], addresses: Mapping[str, str], others: Witnesses
) -> dict[str, dict[str, Any]]:
    def attribute(address: str, name: str, value: Any) -> Any:
        vouched = others.unlike is not None or (isinstance(value, str) and others.text_is_safe(value))
        return _value(value, _parts([o.get(address, {}) for o in others.found], name) if vouched else [])

    return {
        addresses.get(address, address): {name: attribute(address, name, v) for name, v in values.items()}
        for address, values in real.items()
    }


def _text(real: str, others: Witnesses) -> str:
    most = limits.KEPT_OUTPUT_CHARS
    shown = others.map(lambda other: other[:most]).text(real[:most])
    return real[:most] if shown == real[:most] else Hidden(real, shown or SENSITIVE)


def _files(real: Mapping[str, str | None], step: Step, others: Witnesses) -> dict[str, str | None]:
    names = _names(real, others, lambda place: place if place in step.reads.files else SENSITIVE)
    return {
        names[place]: text and _text(text, others.map(methodcaller("get", place)))
        for place, text in real.items()
    }


def _names(real: Mapping[str, Any], others: Witnesses, safe: Callable[[str], str]) -> dict[str, str]:
    """What each key may be called. Those that would then be called the same are numbered."""
    names, counts = {}, dict[str, int]()
    for name in real:
        shown = safe(name)
        if shown == name or others.all_have(name):
            names[name] = name
        else:
            count = counts[shown] = counts.get(shown, 0) + 1
            names[name] = Hidden(
                name, shown if count == 1 else shown.replace(SENSITIVE, f"{SENSITIVE} {count}", 1)
            )
    return names


def _step_at(at: int, run: Observation) -> StepResult | None:
    return run.all_steps[at] if at < len(run.all_steps) else None
