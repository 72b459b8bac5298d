"""What `shrink` made, for the terminal and for a bug report."""

import shlex
from collections.abc import Iterator

from tfmatrix.compare.messages import telling_diagnostics
from tfmatrix.hcl.file_kinds import is_hcl
from tfmatrix.model.results import Result
from tfmatrix.model.toolchain import ENGINE_TITLES
from tfmatrix.model.words import qualified, stand_ins
from tfmatrix.render.markdown import code_block, code_span, steps_sentence
from tfmatrix.shrink.candidate import SETTINGS
from tfmatrix.shrink.publishing import PLACEHOLDER, Shrunk, Stop
from tfmatrix.text import clipped, counted, ending, listed, some

_MOST_WORDS = 40
_MOST_CHARS = 3_000
_UNFINISHED = (
    "This is the best result so far. Its names and strings may still be yours: do not publish it unread."
)
_STOPS = {
    Stop.TIME: f"The time limit has passed. {_UNFINISHED}",
    Stop.INTERRUPT: f"Interrupted. {_UNFINISHED}",
    Stop.UNSTEADY: "When it ran once more, the result did not show the bug: it does so only now and then.",
}


def summary(found: Shrunk) -> Iterator[str]:
    work = f"{found.tries:,} {'try' if found.tries == 1 else 'tries'}, {found.seconds:.0f} s"
    yield f"Shrank {counted(found.lines_before, 'line')} to {found.lines:,} in {found.folder} ({work})."
    if found.lifted:
        yield "Its version constraints excluded a toolchain, and were removed."
    if found.stop:
        yield _STOPS[found.stop]
    if found.left_out:
        yield (
            f"Left out, as binary or as part of a private input or a secret: {some(found.left_out, 8)}.\n"
            f"Text there reads {PLACEHOLDER}. The bug may not show until you put in what you may publish."
        )
    if found.stop in (Stop.TIME, Stop.INTERRUPT):
        return
    if found.kept:
        kept = some([f"'{word}'" for word in found.kept], _MOST_WORDS)
        yield f"Kept, since the bug needs them: {kept}. Read them before you publish."
    elif not found.left_out:
        yield "None of your names, strings or comments is left."
    if found.unparsed:
        yield f"Not cut along its syntax, so it may shrink further by hand: {listed(found.unparsed)}."
    if found.results:
        folder, flags = str(found.folder), _flags(found.results)
        yield from ("", "Next:", f"  {shlex.join(['tfmatrix', 'new', 'NAME', folder, *flags])}")
        yield f"  {shlex.join(['tfmatrix', 'bisect', folder])} --{found.results[0].engine.name} RANGE"


def _flags(results: list[Result]) -> list[str]:
    flags = [(f"--{result.engine.name}", str(result.engine.version)) for result in results]
    providers = (provider for result in results for provider in result.providers if provider.version)
    flags += [("--provider", f"{p.name.removeprefix('hashicorp/')}={p.version}") for p in providers]
    return [word for flag in dict.fromkeys(flags) for word in flag]


def bug_report(found: Shrunk) -> Iterator[str]:
    """The lines of a report in Markdown; none, unless the result is finished and whole."""
    if found.stop or not found.results:
        return
    bad, *others = found.results
    yield f"### {_toolchain(bad)}: {_headline(found)}"
    for path, data in sorted(found.files.items(), key=lambda item: (item[0] == SETTINGS, item[0])):
        what = "The steps and inputs, as tfmatrix's " if path == SETTINGS else ""
        language = "hcl" if is_hcl(path) else "yaml" if path == SETTINGS else ""
        yield from ("", f"{what}{code_span(path)}:", "", *code_block(data.decode(errors="replace"), language))
    yield from (
        "",
        steps_sentence(bad),
        "",
        "| Toolchain | What happens |",
        "|---|---|",
    )
    for result in (*others, bad):
        yield f"| {_toolchain(result)} | {ending(result.outcome, result.step)} |"
    if found.difference:
        yield from ("", f"From the first to the second: {code_span(found.difference)}")
    elif said := "\n\n".join([*(d.as_text() for d in bad.errors), bad.steps[-1].trace]).strip():
        yield from ("", *code_block(clipped(said, _MOST_CHARS)))
    for sentence in stand_ins(found.results):
        yield from ("", sentence)


def _headline(found: Shrunk) -> str:
    bad = found.results[0]
    if bad.outcome == "pass":
        return f"another result than on {_toolchain(found.results[-1])}"
    titles = [f", with {code_span(d.summary)}" for d in telling_diagnostics(bad)]
    return "".join([ending(bad.outcome, bad.step), *titles[:1]])


def _toolchain(result: Result) -> str:
    builds = (build for build in (result.engine, *result.providers) if build.version)
    names = (f"{ENGINE_TITLES.get(b.name, b.name.removeprefix('hashicorp/'))} {b.version}" for b in builds)
    return qualified(", ".join(names), schema_only=result.schema_only, emulated=result.cloud == "emulated")
