"""The passes, in order: those that cut most for a try come first."""

from collections.abc import Callable, Iterator
from functools import partial

from tfmatrix.shrink import expressions, inlining, parts, words
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.choices import Offer, Region
from tfmatrix.shrink.goal import Clue
from tfmatrix.shrink.graph import Cuts
from tfmatrix.shrink.layout import layout
from tfmatrix.shrink.plain_form import plain_form

PUBLISHING: tuple[Callable[[Candidate], Offer], ...] = (
    layout,
    words.neutral_strings,
    partial(words.neutral_words, same_shape=False),
    partial(words.neutral_words, same_shape=True),
    layout,
)


def cutting(best: Candidate, clue: Clue) -> Iterator[Offer]:
    # While the configuration is large each try is slow, so the first two passes are tried as one.
    unnamed = parts.files(best, named=False)
    if any(unnamed.groups):
        yield Cuts(unnamed.build(unnamed.groups[0])).slice(clue, "with files")
    yield unnamed
    graph = Cuts(best)
    yield graph.slice(clue, "alone")
    yield plain_form(best)
    yield graph.unused(clue)
    yield from parts.json_elements(best)
    yield parts.files(best, named=True)
    # Each cut at the place of the bug may free all that lies behind it, so that comes before the rest.
    focus = Region(best, graph.focus(clue), clue)
    yield from parts.elements(focus)
    yield expressions.references(focus)
    yield expressions.static_blocks(best)
    yield expressions.simpler(focus, only_referring=True)
    whole = Region(best, None, clue)
    yield inlining.modules(best)
    yield from parts.elements(whole)
    yield expressions.references(whole)
    yield inlining.values(best)
    yield graph.with_users(clue)
    yield parts.lines(best)
    yield expressions.as_outputs(best)
    yield expressions.simpler(whole, only_referring=False)
