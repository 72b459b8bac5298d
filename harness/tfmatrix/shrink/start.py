"""The first candidate: a case or a plain folder, with all that it reads, as one folder of its own."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfmatrix.compare.facts import RunCells, run_again, varying_facts
from tfmatrix.compare.messages import may_race, telling_diagnostics
from tfmatrix.errors import Fatal
from tfmatrix.hcl.syntax import descendants
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.expand import Variant
from tfmatrix.model.results import CellRun, Diagnostic, Result
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Tree, folder_of, joined
from tfmatrix.model.words import observed
from tfmatrix.shrink.candidate import SETTINGS, Candidate, json_bytes
from tfmatrix.shrink.goal import Failure, Goal, Silent, Vocabulary, differences
from tfmatrix.shrink.words import quotable_words
from tfmatrix.spec.models import OtherTarget, versions_data
from tfmatrix.workspace.walk import REMOTE_FOLDER

_MOST_LINK_HOPS = 8
_REMOTE = "remote"
_FAILS = ("fail", "crash", "timeout")


def first_candidate(variant: Variant, engines: list[Build]) -> Candidate:
    """The variant as one folder. Remote modules are part of it, as they are of a cell."""
    copy, spec = _Copy(variant, engines), variant.spec
    steps = [
        copy.target(step)
        | {"run": step.run, "vars": step.vars, "env": step.env, "stdin": step.stdin, "timeout": step.timeout}
        | {"var_files": list(map(copy.file, step.var_files))}
        for step in spec.steps
    ]
    producer = spec.inputs_from
    settings: dict[str, Any] = {
        "dir": None if steps and all(step.dir for step in spec.steps) else copy.folder(spec.dir or "."),
        "steps": [step["run"] if len(step) == 1 else step for step in map(_given, steps)],
        "prior": spec.prior and (_given(copy.target(spec.prior)) or {"dir": copy.folder(spec.dir or ".")}),
        "inputs_from": producer and {"dir": copy.folder(producer.dir), "encode": producer.encode},
        "timeout": variant.owner.expansion.request.spec.timeout or spec.timeout,
        "cloud": None if spec.cloud == "none" else spec.cloud,
        "replies": [
            reply.model_dump(exclude_unset=True) | ({"file": copy.file(reply.file)} if reply.file else {})
            for reply in spec.replies
        ],
        "schemas": {
            name: {v: copy.file(path) for v, path in own.items()} for name, own in spec.schemas.items()
        },
        "vars": spec.vars,
        "var_flags": list(spec.var_flags),
        "env": dict(spec.env),
        "stubs": dict(spec.stubs),
        "var_files": list(map(copy.file, spec.var_files)),
        "files": {place: copy.file(path) for place, path in spec.files.items()},
        "state": spec.state and copy.added("state.json", variant.read("state", spec.state)),
    }
    return Candidate(copy.files | {SETTINGS: json_bytes(_given(settings))})


def without_constraints(base: Candidate) -> Candidate:
    """The candidate without any constraint on the version of the engine or of a provider."""
    changes = []
    for file in base.hcl_files():
        for node in (node for node in descendants(file.root) if node.type in ("attribute", "object_elem")):
            name, around = file.header(node)[0], [header[0] for header in file.enclosing(node)]
            is_short = (
                around[-1:] == ["required_providers"]
                and node.type == "attribute"
                and b"{" not in file.bytes_of(node)
            )
            if is_short or (
                name in ("version", "required_version") and around[:1] in (["terraform"], ["provider"])
            ):
                changes.append(file.removing(node))
    return base.edited(changes)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


class _Copy:
    """Gathers files. Each method returns the place that it gave them."""

    def __init__(self, variant: Variant, engines: list[Build]) -> None:
        self.files: dict[str, bytes] = {}
        self._variant = variant
        self._case = variant.owner
        self._engines = engines
        self._tops: dict[Path, str] = {}  # folders that share no root keep apart

    def folder(self, path: str) -> str:
        folder = (self._case.folder / path).resolve()
        # What an OpenTofu reads may hold more than what a Terraform does.
        for config in (self._case.config(folder, engine) for engine in self._engines):
            top = Path(joined(str(folder), posixpath.relpath("/", f"/{config.root}")))
            under = self._tops.setdefault(top, f"other{len(self._tops)}" if self._tops else ".")
            for place, data in _without_links(config.tree):
                place = joined(under, place.replace(REMOTE_FOLDER, _REMOTE))
                self.files[place] = data.replace(REMOTE_FOLDER.encode(), _REMOTE.encode())
        return joined(under, config.root)

    def file(self, path: str) -> str:
        return self.added(Path(path).name, self._variant.read("files", path))

    def added(self, name: str, data: bytes) -> str:
        while self.files.get(f"inputs/{name}", data) != data:
            name = f"1-{name}"
        self.files[f"inputs/{name}"] = data
        return f"inputs/{name}"

    def target(self, other: OtherTarget) -> dict[str, Any]:
        return versions_data(other, self._case.folder) | {"dir": other.dir and self.folder(other.dir)}


def _without_links(
    tree: Tree, at: str = ".", shown_as: str = ".", hops: int = 0
) -> Iterator[tuple[str, bytes]]:
    """The files at or under a path, with a copy in place of each link."""
    for path, entry in tree.items():
        if at in (".", path) or path.startswith(f"{at}/"):
            place = joined(shown_as, path if at == "." else path[len(at) + 1 :])
            if entry.kind in ("file", "program"):
                yield place, entry.data
            elif entry.kind == "link" and hops < _MOST_LINK_HOPS:
                target = joined(folder_of(path), entry.data.decode(errors="surrogateescape"))
                is_loop = target == "." or path.startswith(f"{target}/")
                yield from () if is_loop else _without_links(tree, target, place, hops + 1)


class NothingToShrink(Exception):
    """Why nothing can be shrunk. What the engines said is added later, from runs that hide secrets."""

    def __init__(self, problem: str, next_step: str, status: int = 3) -> None:
        super().__init__(problem)
        self.next_step, self.status = next_step, status

    def with_results(self, results: Sequence[Result]) -> Fatal:
        lines = [f"  {result.id.rpartition('/')[2]}: {observed(result)}" for result in results]
        return Fatal("\n".join([str(self), *lines]), self.next_step, status=self.status)


def first_look(
    original: Candidate, in_place: Sequence[Cell], copies: Sequence[Cell], run: RunCells, match: str
) -> tuple[Goal, list[int], list[CellRun]]:
    """The goal, and the sides and the copy's runs with the bug's first.

    The goal comes from the user's own folder, and the copy must meet it. Each has --to before --from.
    """
    runs = run(in_place)
    results = [done.result for done in runs]
    order = sorted(range(len(results)), key=lambda side: _badness(results[side], results, match))
    runs, copies = [runs[side] for side in order], [copies[side] for side in order]
    bad, *others = results = [done.result for done in runs]
    # Where one side fails, the other need only get past that step.
    got_further = [r for r in results if bad.step and len(r.steps) > len(bad.steps)]
    if not all(result.ran or result in got_further for result in results):
        raise NothingToShrink(
            "There is nothing to shrink yet, since a toolchain did not run it.",
            "Give it what it needs, such as --var, --stubs or --cloud, or name fewer steps with --step.",
        )
    if bad.outcome == "pass" and not others:
        raise NothingToShrink(
            "It does not fail.", "Add --step, or keep a difference with --from and --to.", 1
        )
    words = quotable_words(original)
    goal: Goal
    if bad.outcome == "pass":
        again = run_again(run, copies)
        found = differences(runs, varying_facts(zip(runs, again, strict=True)))
        if any(done.result.outcome != "pass" for done in again):
            raise _unsteady()
        if not (like := next((difference for difference in found if match in difference.text), None)):
            raise _no_difference(match)
        goal = Silent(like, Vocabulary(words))
    else:
        rivals = [other for other in others if len(other.steps) <= len(bad.steps)]
        errors = [d for d in _own_errors(bad, rivals) if match in d.as_text()]
        if not errors and (match or bad.outcome in ("fail", *(other.outcome for other in rivals))):
            raise _no_difference(match)
        goal = Failure(bad, next(iter(errors), None), next(iter(others), None), Vocabulary(words))
        # Errors may race, so the failure is seen a third time. A hang has been seen twice already.
        again = run([*copies, *(copies[:1] if may_race(bad) else ())])
        if not all(goal.fits(0, done.result) for done in again[len(copies) :]):
            raise _unsteady()
    if not goal.shown_by(again := again[: len(copies)]):
        raise _unsteady()
    return goal, order, again


def _badness(result: Result, results: Sequence[Result], match: str) -> tuple[object, ...]:
    """A key that sorts the side which fails first to the front; at one step, one with its own error."""
    others = [other for other in results if other is not result]
    own = [error for error in _own_errors(result, others) if match in error.as_text()]
    fails = result.outcome in _FAILS
    return not fails, len(result.steps) if fails else 0, result.outcome == "fail", not own


def _own_errors(result: Result, others: Sequence[Result]) -> list[Diagnostic]:
    theirs = {d.message for other in others for d in other.errors}
    if result.outcome == "pass":
        return []
    return [diagnostic for diagnostic in telling_diagnostics(result) if diagnostic.message not in theirs]


def _no_difference(match: str) -> NothingToShrink:
    if match:
        return NothingToShrink(
            f"No error or difference has the text '{match}'.", "Quote part of one for --match.", 1
        )
    return NothingToShrink(
        "Both toolchains do the same.", "Add --step or --var, or look for a change with bisect.", 1
    )


def _unsteady() -> NothingToShrink:
    return NothingToShrink(
        "It behaves differently each time, or in a copy of its folder, so a try could not be judged.",
        "Make it repeatable: remove one of two faults, or what depends on the time or on its place.",
    )
