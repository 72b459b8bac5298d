"""The search over releases: where the answers so far differ, and which release to try between them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TypeVar

from tfmatrix.model.versions import Version

T = TypeVar("T")


@dataclass(frozen=True)
class Gap:
    """Two releases whose answers differ, with no answer between them."""

    before: Version
    after: Version
    between: tuple[Version, ...]  # the releases there that could still be tried

    def middle(self, *preferred: Collection[Version]) -> Version:
        """The release that halves it, from the first of these groups that has any here."""
        groups = ([version for version in self.between if version in group] for group in preferred)
        choices = next(filter(None, groups), list(self.between))
        return choices[len(choices) // 2]


def gaps(
    answers: Mapping[Version, T], differ: Callable[[T, T], bool], untried: Sequence[Version]
) -> Iterator[Gap]:
    for before, after in pairwise(sorted(answers)):
        if differ(answers[before], answers[after]):
            yield Gap(before, after, tuple(version for version in untried if before < version < after))


def series_ends(releases: Sequence[Version]) -> list[Version]:
    """The first and the last release of each minor series."""
    series = [list(group) for _, group in groupby(releases, lambda version: version.series)]
    return sorted({version for own in series for version in (own[0], own[-1])})


def around_majors(releases: Sequence[Version]) -> set[Version]:
    """The releases on both sides of each new major version, where most breaks come."""
    return {version for pair in pairwise(releases) if pair[0].major != pair[1].major for version in pair}
