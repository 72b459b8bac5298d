"""Ways to name versions: a range in a condition, and a selector in a list."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.model.versions import Constraint, Term, Version

_SERIES = re.compile(r"v?([0-9]{1,9})(?:\.([0-9]{1,9}))?((?:\.[x*]){0,2})")


@dataclass(frozen=True)
class Range:
    """A constraint, `any`, or a bare series such as `1.10` or `1.x`."""

    text: str
    terms: tuple[Term, ...]  # none: any version

    @staticmethod
    def parse(text: str) -> "Range":
        text = text.strip()
        if text.lower() == "any":
            return Range("any", ())
        if series := _SERIES.fullmatch(text.lower()):
            major, minor = int(series[1]), int(series[2] or 0)
            end = (major, minor + 1, 0) if series[2] else (major + 1, 0, 0)
            return Range(text, (Term(">=", Version((major, minor, 0))), Term("<", Version(end))))
        return Range(text, Constraint.parse(text).terms)

    def holds(self, version: Version | None, *, for_provider: bool = False) -> bool:
        """A pre-release counts as its release. What has no version fits only `any`."""
        return all(
            version is not None
            and Term(term.operator, term.bound.release).allows(version.release, for_provider=for_provider)
            for term in self.terms
        )


@dataclass(frozen=True)
class Selector:
    """Chooses among the releases of one engine or provider."""

    text: str
    span: Range
    exact: Version | None = None
    single: bool = False  # the newest release in the span, not the newest of each series
    every: bool = False  # all releases in the span
    optional: bool = False
    path: Path | None = None

    @staticmethod
    def parse(text: str) -> "Selector":
        text = re.sub(r"^[vV](?=[0-9])", "", text.strip())
        if "@" in text:
            version, _, path = text.partition("@")
            return Selector.parse(version).built_at(path)
        if every := re.fullmatch(r"(?i)every(?:\s+(.+))?", text):
            span = Selector.parse(every[1]).span if every[1] else Range.parse("any")
            return Selector(" ".join(text.lower().split()), span, every=True)
        if text.lower() == "latest":
            return Selector("latest", Range.parse("any"), single=True)
        try:
            span = Range.parse(text)
        except ValueError:
            raise ValueError(
                f"'{text}' is not a version selector\nWrite 1.5.7, 1.5, 1.x, \">= 1.3\", latest or every."
            ) from None
        if series := _SERIES.fullmatch(text.lower()):
            return Selector(text.lower(), span, single=bool(series[2]) or not series[3])
        if [term.operator for term in span.terms] == ["="]:
            return Selector(str(span.terms[0].bound), span, exact=span.terms[0].bound)
        return Selector(text, span)

    def built_at(self, path: str) -> "Selector":
        """This version, as a program of the user's own."""
        if not self.exact or not path:
            raise ValueError(
                "your own build needs a whole version and a path\nWrite it like 1.17.0-dev@./terraform."
            )
        return replace(self, path=Path(path).expanduser())

    def admits(self, version: Version) -> bool:
        if self.exact:
            return version == self.exact
        offered = not version.label if self.text == "latest" else version.is_on_offer
        return offered and self.span.holds(version)

    def pick(self, versions: Iterable[Version]) -> list[Version]:
        admitted = sorted(filter(self.admits, versions))
        if self.every:
            return admitted
        newest = list({version.series: version for version in admitted}.values())
        return newest[-1:] if self.single else newest
