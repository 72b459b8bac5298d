"""Turns what a cell really did into the result that may be shown and stored."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from tfmatrix import limits
from tfmatrix.compare.verdict import Judgement
from tfmatrix.hcl.file_kinds import is_code, is_config, is_hcl, is_like_variable_file
from tfmatrix.hcl.syntax import is_valid_hcl
from tfmatrix.matrix.cells import Cell, Hides
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.marks import SENSITIVE, as_shown, holds_hidden
from tfmatrix.model.not_run import MachineFailure, NoBuild
from tfmatrix.model.results import BuildInfo, CellRun, Diagnostic, Mismatch, Observation, Result, StepResult
from tfmatrix.model.stub_names import ALL_THE_REST
from tfmatrix.model.tree import Entry, behind_links, joined
from tfmatrix.model.words import shortened
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.hashes import case_hash, fingerprint
from tfmatrix.secrets.masking import DecoyRuns, Masking, without_keys
from tfmatrix.secrets.names import is_secret_name, may_hold_a_secret
from tfmatrix.spec.rules import Facts, Rule, found

_MOST_DIAGNOSTICS = 100
_Checks = TypeVar("_Checks", Rule, Facts)
_QUOTED_LINE = "(a line of a variable file)"
_LITERAL_ARGUMENT = re.compile(r'\b((\w+)"?\s*[=:]\s*)"(?:[^"\\$]|\\.|\$(?!\{))+"')
_ASSIGNS_TEXT = re.compile(r'[{\s]*"?[\w-]+"?\s*[=:]\s*".{4}')


def publish(
    listed: Secrets, judgement: Judgement, masking: Masking, decoys: DecoyRuns, runtime: str
) -> CellRun:
    """A judged cell's result, without what is hidden. It was judged before, so hiding changes no verdict.

    `listed` is of the cell as the matrix names it, and `masking` of the cell as it ran in the end.
    """
    cell, real = listed.cell, judgement.seen
    marked, rule, mismatches = real, cell.rule, judgement.mismatches
    if masking.secrets.exist:
        marked = masking.observation(real, decoys)
    shown = without_quoted_secrets(masking.secrets, marked)
    if masking.secrets.exist:
        rules = RuleMasking(shown, masking.is_secret_output, masking.fixed)
        rule, mismatches = rule and rules.rule(rule), tuple(map(rules.mismatch, mismatches))
    result = replace(
        _result(cell, shown, runtime),
        verdict=judgement.verdict,
        bug=judgement.bug,
        unsupported=judgement.unsupported,
        alternative=judgement.alternative,
        expected=rule.in_words() if rule else "",
        mismatches=mismatches,
        case_hash=case_hash(listed),
        fingerprint=fingerprint(listed),
    )
    hides = masking.secrets.exist and _hides(marked, real)
    return CellRun(_with_real_words(marked, real), result, hides, frozenset(masking.secrets.met.variables))


def _hides(marked: Observation, real: Observation) -> bool:
    values_differ = [step.values for step in marked.all_steps] != [step.values for step in real.all_steps]
    return marked != real or marked.diagnostics != real.diagnostics or values_differ


def _with_real_words(marked: Observation, real: Observation) -> Observation:
    """What logic works on: the marked values, and the messages as the engine wrote them."""
    pairs = zip(marked.all_steps, real.all_steps, strict=True)
    steps = tuple(replace(step, diagnostics=own.diagnostics, trace=own.trace) for step, own in pairs)
    return replace(marked, all_steps=steps, not_run=real.not_run, refused=real.refused)


def _result(cell: Cell, shown: Observation, runtime: str) -> Result:
    engine, *providers = map(BuildInfo.of, (*cell.main.toolchain.builds, *shown.supplied))
    diagnostics = _shortened(shown.diagnostics)
    steps = [_as_text(step, shown.shown_names) for step in shown.steps]
    if shown.step:
        steps[-1] = replace(steps[-1], outcome=shown.outcome)
    plan = next((step for step in reversed(steps) if step.outputs is not None), None)
    commands = [log for step in shown.steps or shown.all_steps for log in step.commands]
    if commands and shown.outcome != "pass":
        commands[-1] = replace(commands[-1], output=_transcript(diagnostics, shown))
    guessed_optional = shown.guessed and all(b.optional for b in cell.main.toolchain.providers if b.schema)
    not_run = shown.not_run
    if isinstance(not_run, MachineFailure):  # its subclasses hold what only the runner needs
        not_run = MachineFailure(not_run.reason, not_run.retry_alone, not_run.is_module)
    return Result(
        id=cell.id,
        case=cell.case.name,
        variant=cell.variant,
        engine=engine,
        providers=tuple(providers),
        runtime=runtime,
        outcome=shown.outcome,
        step=shown.step,
        seconds=round(shown.seconds, 3),
        diagnostics=diagnostics,
        outputs=plan.outputs if plan else None,
        actions=plan.actions if plan else None,
        values=plan.values if plan else None,
        reason=shown.reason,
        not_run=not_run,
        optional=isinstance(not_run, NoBuild) and bool(not_run.optional or guessed_optional),
        note=cell.rule.note if cell.rule else None,
        stubs=shown.stubs,
        made_up=shown.made_up,
        unused_stubs=_unused_stubs(cell, shown),
        steps=tuple(steps),
        prior=_prior(cell),
        cloud=shown.cloud,
        refused=shown.refused,
        unused_replies=shown.unused_replies,
        emulator=BuildInfo.of(emulator) if (emulator := cell.inputs.cloud.emulator) else None,
        needed=shown.needed,
        commands=tuple(commands),
        title=cell.case.title,
        issue=cell.case.issue,
        tags=cell.case.tags,
        repeat=cell.repeat,
    )


def _as_text(step: StepResult, names: Mapping[str, str]) -> StepResult:
    """A step with text for each mark, and with no more text than is kept."""

    def renamed(by_name: Mapping[str, Any] | None) -> Any:
        return by_name and {names.get(name, name): as_shown(value) for name, value in by_name.items()}

    most, files = limits.KEPT_OUTPUT_CHARS, renamed(step.files)
    return replace(
        step,
        outputs=as_shown(step.outputs),
        actions=renamed(step.actions),
        values=renamed(step.values),
        stdout=step.stdout and as_shown(step.stdout)[:most],
        files=files and {place: text and text[:most] for place, text in files.items()},
        not_run=None,
    )


def _unused_stubs(cell: Cell, shown: Observation) -> tuple[str, ...]:
    """The stubs that nothing asked for. A cell that stopped early might have used any of them."""
    if shown.outcome != "pass":
        return ()
    return tuple(sorted(cell.inputs.stubs.keys() - {ALL_THE_REST, *shown.stubs}))


def _prior(cell: Cell) -> str | None:
    applied = next((step.target.toolchain for step in cell.steps if step.role == "prior"), None)
    return f"a state applied by {applied}" if applied else "a given state" if cell.inputs.state else None


def _shortened(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    cut = partial(shortened, most=limits.KEPT_OUTPUT_CHARS)
    kept = list(diagnostics)[:_MOST_DIAGNOSTICS]
    return tuple(
        replace(d, summary=cut(d.summary), detail=cut(d.detail), code=d.code and cut(d.code)) for d in kept
    )


def _transcript(diagnostics: Iterable[Diagnostic], shown: Observation) -> str:
    """What the failed command said, written from its diagnostics: raw output may quote anything."""
    errors = [d.as_text() for d in diagnostics if d.severity == "error"]
    trace = shown.steps[-1].trace if shown.steps else ""
    return shortened("\n\n".join(filter(None, [*errors, trace])), limits.KEPT_OUTPUT_CHARS)


@dataclass(frozen=True)
class RuleMasking:
    """Keeps those words of a rule that the result shows too, or that the cell's programs spell."""

    shown: Observation
    is_secret_output: Callable[[str], bool]
    fixed: Callable[[str], str]

    def rule(self, rule: Rule) -> Rule:
        messages = {
            key: list(map(self._quote, getattr(rule, key))) for key in ("error", "warning", "no_warning")
        }
        at = {name: self._checks(facts) for name, facts in rule.at.items()}
        return self._checks(rule).model_copy(update={**messages, "at": at})

    def mismatch(self, mismatch: Mismatch) -> Mismatch:
        text, name = mismatch.text, mismatch.name
        if mismatch.kind == "output" and self._hides_output(name):
            start, is_value, _ = text.partition(f"output {name} is ")
            return replace(
                mismatch, text=f"{start}{is_value}{SENSITIVE}, and not as expected" if is_value else text
            )
        if mismatch.kind == "action" and name:
            return Mismatch("action", text.replace(name, self._address(name)), self._address(name))
        start, colon, quote = text.partition(": ")
        is_quoting = colon and mismatch.kind in ("error", "warning", "stdout", "file")
        return replace(mismatch, text=start + colon + self._quote(quote)) if is_quoting else mismatch

    def _checks(self, checks: _Checks) -> _Checks:
        outputs, actions, files = checks.outputs, checks.actions, checks.files
        if outputs:
            outputs = {name: SENSITIVE if self._hides_output(name) else outputs[name] for name in outputs}
        if actions:
            actions = {self._address(address): action for address, action in actions.items()}
        if files:
            files = {place: held and self._quote(held) for place, held in files.items()}
        stdout = list(map(self._quote, checks.stdout))
        masked = {"outputs": outputs, "actions": actions, "stdout": stdout, "files": files}
        return checks.model_copy(update=masked)

    def _quote(self, quote: str) -> str:
        return quote if found(quote, self._texts) else self.fixed(quote)

    def _hides_output(self, name: str) -> bool:
        values = [step.outputs.get(name) for step in self.shown.steps if step.outputs]
        return self.is_secret_output(name) or holds_hidden(values)

    def _address(self, address: str) -> str:
        is_planned = any(address in (step.actions or ()) for step in self.shown.steps)
        return self.shown.shown_names.get(address, address) if is_planned else without_keys(address)

    @cached_property
    def _texts(self) -> list[str]:
        steps = self.shown.steps
        printed = as_shown(
            [text for step in steps for text in (step.stdout, *(step.files or {}).values()) if text]
        )
        return [d.message for d in self.shown.diagnostics] + [" ".join(text.split()) for text in printed]


def without_quoted_secrets(secrets: Secrets, seen: Observation) -> Observation:
    """The observation without any line of a variable file, or any secret in code or a command."""
    cell = secrets.cell
    has_diagnostics = any(step.diagnostics for step in seen.all_steps)
    if not (has_diagnostics or secrets.are_given):
        return seen
    lines = sorted(_variable_lines(cell), key=len, reverse=True) if has_diagnostics else []
    marked = secrets.replaced(secrets.decoy("mark")) if secrets.are_given else cell
    steps = []
    for result, real, other in zip(seen.all_steps, cell.steps, marked.steps, strict=False):
        diagnostics = []
        for diagnostic in result.diagnostics:
            summary, detail = (
                _without_lines(text, lines) for text in (diagnostic.summary, diagnostic.detail)
            )
            code = _quoted_code(diagnostic, real.target.config, other.target.config, cell.hides)
            diagnostics.append(replace(diagnostic, summary=summary, detail=detail, code=code))
        words = dict(zip(real.command, other.command, strict=True))
        commands = tuple(replace(log, command=_with_words(log.command, words)) for log in result.commands)
        command = _with_words(result.command, words)
        steps.append(replace(result, diagnostics=tuple(diagnostics), command=command, commands=commands))
    not_run = seen.not_run and replace(seen.not_run, reason=_without_lines(seen.not_run.reason, lines))
    return replace(seen, all_steps=tuple(steps), not_run=not_run)


def _with_words(line: str, words: Mapping[str, str]) -> str:
    return shlex.join(words.get(word, word) for word in shlex.split(line))


def _without_lines(message: str, lines: list[str]) -> str:
    """A message without these lines. Some engines quote one inside a message, and wrap it at any space."""
    for line in lines:
        if line.split()[0] in message:
            message = re.sub(r"\s+".join(map(re.escape, line.split())), _QUOTED_LINE, message)
    return message


def _quoted_code(
    diagnostic: Diagnostic, real: Configuration, marked: Configuration, hides: Hides
) -> str | None:
    """The lines of code that a diagnostic quotes, as they stand in the copy that has marks for secrets."""
    file, code = diagnostic.file or "", diagnostic.code
    if not (code and (is_code(file) or file.endswith((".tftpl", ".tpl")))):
        return None
    if hides == "nothing":
        return code
    path = behind_links(real.tree, joined(real.root, file))
    source, other = (config.tree.get(path, Entry()).data for config in (real, marked))
    if hides == "private" and path in (real.untracked or ()) and not is_config(path):
        return None
    # A syntax error keeps us from telling where a secret stands.
    if is_hcl(file) and (b"sensitive" in source or may_hold_a_secret(source)) and not is_valid_hcl(source):
        return None
    if other != source:
        real_lines, marked_lines = (data.decode(errors="replace").split("\n") for data in (source, other))
        if len(real_lines) != len(marked_lines):
            return None
        instead = {
            line.strip(): shown for line, shown in zip(real_lines, marked_lines, strict=True) if line != shown
        }
        if any(
            line.strip() not in instead and line not in other.decode(errors="replace")
            for line in code.split("\n")
        ):
            return None
        code = "\n".join(instead.get(line.strip(), line).rstrip() for line in code.split("\n"))
    return _LITERAL_ARGUMENT.sub(_without_secret, code)


def _without_secret(argument: re.Match[str]) -> str:
    return f'{argument[1]}"{SENSITIVE}"' if is_secret_name(argument[2]) else argument[0]


def _variable_lines(cell: Cell) -> set[str]:
    files = {e.data for t in cell.targets for path, e in t.config.tree.items() if is_like_variable_file(path)}
    for inputs in (step.inputs for step in cell.steps):
        files |= {data for _, data in inputs.var_files}
        files |= {data for place, data in inputs.files.items() if is_like_variable_file(place)}
    lines = (line.strip() for data in files for line in data.decode("utf-8-sig", "replace").splitlines())
    return set(filter(_ASSIGNS_TEXT.match, lines))
