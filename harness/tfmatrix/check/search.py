"""Which release of a provider to try next. It aims to need few of them, since some take a gigabyte."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from tfmatrix.model.versions import Version


def ends(releases: Sequence[Version], declared: Sequence[Version], *, has_floor: bool) -> set[Version]:
    """Both ends of a declared range, the release before it, and the newest of all."""
    wanted = {*releases[-1:], *declared[-1:]}
    if declared and has_floor:
        wanted |= {declared[0], *[v for v in releases if v < declared[0]][-1:]}
    return wanted


def further(
    releases: Sequence[Version], seen: Mapping[Version, str], likely: Collection[Version], lowest_major: int
) -> Iterator[Version]:
    """One release within each gap whose ends behave differently; then, while all work, an older major's.

    `seen` has "works", "fails" or "skipped" for each release tried, and "" where that gave no answer.
    """
    answered = sorted(version for version in seen if seen[version])
    for low, high in pairwise(answered):
        between = [v for v in releases if low < v < high and v not in seen]
        if between and seen[low] != seen[high] and "works" in (seen[low], seen[high]):
            breaks = _around_majors(releases)
            choices = [v for v in between if v in likely] or [v for v in between if v in breaks] or between
            yield choices[len(choices) // 2]
    if answered and seen[oldest := min(seen)] == "works":
        yield from [v for v in releases if lowest_major <= major(v) < major(oldest)][-1:]


def major(version: Version) -> int:
    return version.numbers[0]


def _around_majors(releases: Sequence[Version]) -> set[Version]:
    """Most breaks come with a major release."""
    return {version for pair in pairwise(releases) if major(pair[0]) != major(pair[1]) for version in pair}
