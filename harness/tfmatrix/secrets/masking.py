"""Marks what a cell shows that depends on something hidden, by its references and by runs with decoys."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any

from tfmatrix import limits
from tfmatrix.compare.messages import likeness
from tfmatrix.engine.eras import Era
from tfmatrix.engine.phrases import CHECKED_BY_RULE, FAILED_CONDITION
from tfmatrix.hcl.file_kinds import is_config, is_like_variable_file
from tfmatrix.hcl.syntax import is_valid_hcl
from tfmatrix.model.marks import SENSITIVE, Hidden, same_value
from tfmatrix.model.not_run import FileMissed, MachineFailure, NeedsCloud, NotRun, SetUpFailed
from tfmatrix.model.results import Diagnostic, Observation, StepResult
from tfmatrix.model.steps import Step
from tfmatrix.model.tree import joined
from tfmatrix.model.words import shortened
from tfmatrix.secrets.dependence import Dependence, says_nothing
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.states import INSTANCE_KEY, secrets_in_state
from tfmatrix.secrets.words import shared_with

_WRAPPING = re.compile(r"(?<=\S)\n(?=\S)")
# Arguments may hold a secret's bytes, and addresses differ in every run.
_TRACE_NUMBERS = re.compile(r"(?<!\+)0x[0-9a-f]+|(?<=goroutine )[0-9]+")
_PLAIN_ANSWER = re.compile(r"(?m)^\W*(true|false|[0-9.]+)\W*$")
_WORDS = re.compile(r"\w+")
_ABSENT = object()
_MOST_CANDIDATES = 200
_LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class DecoyRuns:
    """What the two runs with decoys had in one place; None for a run that had nothing there."""

    unlike: Any = None
    alike: Any = None

    def map(self, part: Callable[[Any], Any]) -> "DecoyRuns":
        return DecoyRuns(*(None if whole is None else part(whole) for whole in (self.unlike, self.alike)))

    @property
    def found(self) -> list[Any]:
        return [one for one in (self.unlike, self.alike) if one is not None]

    def text(self, real: str) -> str | None:
        """The part of a text that they share; None if no run had one."""
        return shared_with(real, self.found, same_shape=self.unlike is None) if self.found else None

    def all_have(self, name: str) -> bool:
        return bool(self.found) and all(name in names for names in self.found) and self.vouch_for(name)

    def vouch_for(self, text: str) -> bool:
        """Whether agreeing on this text proves anything: a decoy of the same shape shares its length."""
        return self.unlike is not None or shared_with(text, [], same_shape=True) == text


class Masking:
    """Marks what depends on something hidden.

    `fixed` gives the part of a text that the cell's programs spell, with any more words that it is given.
    """

    def __init__(self, secrets: Secrets, fixed: Callable[..., str]) -> None:
        self.secrets = secrets
        self.fixed = fixed
        self._steps = secrets.cell.steps
        self._dependence = [Dependence(secrets, step) for step in self._steps]

    def steps_in_doubt(self, seen: Observation) -> int:
        """How many steps a run with decoys must take: up to the last that shows something dependent."""
        if seen.refused or isinstance(seen.not_run, NeedsCloud):
            return len(seen.all_steps)
        for at in reversed(range(len(seen.all_steps))):
            if self._is_in_doubt(seen.all_steps[at], self._dependence[at]):
                return at + 1
        return 0

    def has_text_in_doubt(self, seen: Observation) -> bool:
        steps = zip(seen.all_steps, self._dependence, strict=False)
        return any(
            _has_text(step) or any(map(depends.of_diagnostic, step.diagnostics)) for step, depends in steps
        )

    def is_secret_output(self, name: str) -> bool:
        return self._dependence[-1].refers_to_a_secret(name)

    def observation(self, seen: Observation, decoys: DecoyRuns) -> Observation:
        """The observation with its values marked, and without the hidden words of its messages."""
        steps, names = [], dict[str, str]()
        for at, real in enumerate(seen.all_steps):
            others = decoys.map(partial(_step_at, at))
            steps.append(self._step(real, self._steps[at], self._dependence[at], others))
            names |= self._hidden_names(real, self._steps[at], self._dependence[at], others)
        calls = decoys.map(lambda run: run.refused)
        refused = (
            call if calls.all_have(call) else f"{call.split()[0]} {SENSITIVE}" for call in seen.refused
        )
        not_run = seen.not_run
        if not_run and steps:
            not_run = self._not_run(
                not_run, seen.all_steps[-1], steps[-1], self._dependence[len(steps) - 1], decoys
            )
        refused_once = tuple(dict.fromkeys(refused))
        return replace(
            seen, all_steps=tuple(steps), not_run=not_run, refused=refused_once, shown_names=_numbered(names)
        )

    def _is_in_doubt(self, step: StepResult, depends: Dependence) -> bool:
        if _has_text(step) or any(map(depends.of_diagnostic, step.diagnostics)):
            return True
        outputs = [name for name, value in (step.outputs or {}).items() if not says_nothing(value)]
        if any(depends.of_output(name) and not depends.refers_to_a_secret(name) for name in outputs):
            return True
        for address, values in (step.values or {}).items():
            if any(
                not says_nothing(value) and depends.of_attribute(address, name)
                for name, value in values.items()
            ):
                return True
        return any(map(depends.of_address, step.actions or ()))

    def _step(self, real: StepResult, step: Step, depends: Dependence, others: DecoyRuns) -> StepResult:
        said = others.map(lambda other: other.diagnostics)
        diagnostics = []
        for diagnostic in real.diagnostics:
            if depends.of_diagnostic(diagnostic):
                diagnostic = self._diagnostic(
                    diagnostic, step, said.map(partial(self._counterpart, diagnostic))
                )
            diagnostics.append(diagnostic)
        trace = others.map(lambda other: _plain_trace(other.trace) or None).text(_plain_trace(real.trace))
        if real.stdout:
            others = others.map(lambda other: replace(other, stdout=self._without_marked(other.stdout)))
        return replace(
            real,
            diagnostics=tuple(diagnostics),
            outputs=real.outputs and _outputs(real.outputs, depends, others.map(lambda other: other.outputs)),
            values=real.values and _resources(real.values, depends, others.map(lambda other: other.values)),
            stdout=real.stdout
            and _stdout(real.stdout, step, depends, others.map(lambda other: other.stdout)),
            files=real.files and _files(real.files, others.map(lambda other: other.files)),
            trace=trace or "",
        )

    def _without_marked(self, printed: str | None) -> str | None:
        """What a decoy's run printed, less the secrets if it is a state: they may be the same in each run."""
        for secret in secrets_in_state((printed or "").encode(errors="replace"), self.secrets.marked, ()):
            printed = printed and printed.replace(json.dumps(secret, ensure_ascii=False), '""')
        return printed

    def _hidden_names(
        self, real: StepResult, step: Step, depends: Dependence, others: DecoyRuns
    ) -> dict[str, str]:
        """What to call the addresses and the files whose own names may not be shown."""
        planned, left = others.map(lambda other: other.actions), others.map(lambda other: other.files)
        addresses = (a for a in real.actions or () if not planned.all_have(a) and depends.of_address(a))
        places = (
            place for place in real.files or () if place not in step.reads.files and not left.all_have(place)
        )
        return {address: without_keys(address) for address in addresses} | dict.fromkeys(places, SENSITIVE)

    def _counterpart(self, real: Diagnostic, among: Sequence[Diagnostic]) -> Diagnostic | None:
        """The same diagnostic in a decoy's run."""
        if real in among:
            return real
        # A variable file in JSON is written anew, and its lines move.
        moves = is_like_variable_file(real.file or "")
        candidates = []
        for other in among[:_MOST_CANDIDATES]:
            is_same_place = other.file == real.file and (other.line == real.line or moves)
            if not is_same_place or other.severity != real.severity:
                continue
            is_alike = likeness(other.message, real.message) >= _LEAST_LIKENESS
            if is_alike and (other.summary == real.summary or self.fixed(real.summary) != real.summary):
                candidates.append(other)
        return max(candidates, key=lambda other: likeness(other.message, real.message), default=None)

    def _diagnostic(self, real: Diagnostic, step: Step, others: DecoyRuns) -> Diagnostic:
        if others.found:
            summary = _unwrapped(others.map(_summary).text(_summary(real)) or "", step)
            detail = _unwrapped(others.map(_detail).text(_detail(real)) or "", step)
        else:
            # An `error_message` is the user's own text, whatever phrases it shares with a program.
            summary = self.fixed(real.summary)
            is_users = FAILED_CONDITION.match(real.summary)
            detail = "" if is_users else self.fixed(real.detail, self._public_words(real, step))
        return replace(
            real, summary=summary, detail=real.detail if _is_written_out(real.detail, step) else detail
        )

    def _public_words(self, diagnostic: Diagnostic, step: Step) -> set[str]:
        """The names and numbers in the line of code that it quotes, unless something hidden has them too."""
        config = step.target.config
        path = joined(config.root, diagnostic.file or "")
        if not (is_config(path) and path in config.tree and is_valid_hcl(config.tree[path].data)):
            return set()
        return set(_WORDS.findall(diagnostic.code or "")).difference(*map(_WORDS.findall, self.secrets.texts))

    def _not_run(
        self, cause: NotRun, real: StepResult, shown: StepResult, depends: Dependence, decoys: DecoyRuns
    ) -> NotRun:
        """The cause with its reason masked.

        That is tfmatrix's own words, around an error, a path or a call.
        """
        reasons = decoys.map(lambda run: run.not_run.reason if type(run.not_run) is type(cause) else None)
        if isinstance(cause, NeedsCloud):
            sources = tuple(dict.fromkeys(map(without_keys, cause.data_sources)))
            return replace(
                cause, reason=reasons.text(cause.reason) or "it calls a cloud", data_sources=sources
            )
        if isinstance(cause, FileMissed):
            is_hidden = depends.of_file_names()
            return (
                replace(cause, reason=cause.reason.replace(cause.path, SENSITIVE, 1)) if is_hidden else cause
            )
        for quoted, instead in zip(real.diagnostics, shown.diagnostics, strict=True):
            start, found, end = cause.reason.rpartition(f": {quoted.message}")
            if found and not end and (isinstance(cause, MachineFailure) or ": " not in start):
                return replace(cause, reason=f"{start}: {instead.message}")
        if isinstance(cause, SetUpFailed):
            return replace(cause, reason=reasons.text(cause.reason) or cause.reason.partition(": ")[0])
        return cause


def without_keys(address: str) -> str:
    return INSTANCE_KEY.sub(f'["{SENSITIVE}"]', address)


def _has_text(step: StepResult) -> bool:
    return bool(step.stdout or step.files or step.trace)


def _is_written_out(detail: str, step: Step) -> bool:
    """Whether it is an `error_message` that the configuration holds word for word."""
    config = step.target.config
    if "error_message" not in config.words or not (words := CHECKED_BY_RULE.sub("", detail).split()):
        return False
    quoted = (re.escape(word.replace('"', r"\"")) for word in words)
    pattern = re.compile(r'error_message\s*=\s*"{}"'.format(r"\s+".join(quoted)).encode(errors="replace"))
    return any(pattern.search(entry.data) for path, entry in config.tree.items() if is_config(path))


def _summary(diagnostic: Diagnostic) -> str:
    return shortened(diagnostic.summary, limits.KEPT_OUTPUT_CHARS)


def _detail(diagnostic: Diagnostic) -> str:
    return shortened(diagnostic.detail, limits.KEPT_OUTPUT_CHARS)


def _unwrapped(text: str, step: Step) -> str:
    """The text without an old engine's line breaks, which tell how long a hidden word is."""
    wraps = not Era.of(step.target.toolchain.engine).plan_has_json
    return _WRAPPING.sub(" ", text) if wraps and SENSITIVE in text else text


def _plain_trace(trace: str) -> str:
    return _TRACE_NUMBERS.sub("?", trace)


def _outputs(real: Mapping[str, Any], depends: Dependence, others: DecoyRuns) -> dict[str, Any]:
    outputs = dict(real)
    for name, value in real.items():
        if says_nothing(value) or not depends.of_output(name):
            continue
        if depends.refers_to_a_secret(name) or not others.found:
            outputs[name] = depends.sure_parts(name, value)
        else:
            outputs[name] = _value(value, _parts(others.found, name))
    return outputs


def _resources(
    real: Mapping[str, Mapping[str, Any]], depends: Dependence, others: DecoyRuns
) -> dict[str, dict[str, Any]]:
    resources = {address: dict(values) for address, values in real.items()}
    for address, values in resources.items():
        theirs = [other.get(address, {}) for other in others.found]
        for name, value in values.items():
            is_proof = others.unlike is not None or (isinstance(value, str) and others.vouch_for(value))
            marked = _value(value, _parts(theirs, name) if is_proof else [])
            if marked != value and depends.of_attribute(address, name):
                values[name] = marked if theirs else depends.written_parts(address, name, value)
    return resources


def _value(real: Any, others: Sequence[Any]) -> Any:
    """The value, with each smallest part marked that some run with decoys has otherwise."""
    if says_nothing(real) or (others and all(same_value(real, other) for other in others)):
        return real
    is_alike = others and all(type(other) is type(real) for other in others)
    if is_alike and isinstance(real, dict) and all(other.keys() == real.keys() for other in others):
        return {key: _value(item, _parts(others, key)) for key, item in real.items()}
    if is_alike and isinstance(real, list) and all(len(other) == len(real) for other in others):
        return [_value(item, [other[at] for other in others]) for at, item in enumerate(real)]
    return Hidden(real)


def _parts(wholes: Sequence[Mapping[str, Any]], key: str) -> list[Any]:
    return [whole.get(key, _ABSENT) for whole in wholes]


def _stdout(real: str, step: Step, depends: Dependence, others: DecoyRuns) -> str | Hidden:
    # Many answers about a secret, such as its number of elements, are the same for every decoy.
    if step.stdin and _PLAIN_ANSWER.search(real) and depends.asks_about_a_secret():
        return Hidden(real)
    return _text(real, others)


def _files(real: Mapping[str, str | None], others: DecoyRuns) -> dict[str, str | Hidden | None]:
    return {
        place: text and _text(text, others.map(methodcaller("get", place))) for place, text in real.items()
    }


def _text(real: str, others: DecoyRuns) -> str | Hidden:
    most = limits.KEPT_OUTPUT_CHARS
    shown = others.map(lambda other: other[:most]).text(real[:most])
    return real if shown == real else Hidden(real, text=shown or SENSITIVE)


def _numbered(names: Mapping[str, str]) -> dict[str, str]:
    """The same names, with a number in those that would be shown alike."""
    counts: Counter[str] = Counter()
    numbered = {}
    for name, shown in names.items():
        counts[shown] += 1
        numbered[name] = (
            shown if counts[shown] == 1 else shown.replace(SENSITIVE, f"{SENSITIVE} {counts[shown]}", 1)
        )
    return numbered


def _step_at(at: int, run: Observation) -> StepResult | None:
    return run.all_steps[at] if at < len(run.all_steps) else None
