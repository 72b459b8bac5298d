"""`Harness.shrink`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import FolderArguments, PathLike
from tfmatrix.api.base import HarnessBase
from tfmatrix.errors import Fatal
from tfmatrix.matrix.plain_folder import variant_at
from tfmatrix.matrix.toolchains import VersionLists, parse_toolchain
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES

if TYPE_CHECKING:
    from tfmatrix.shrink.publishing import Shrunk


class ShrinkMethods(HarnessBase):
    """Cuts a configuration down to a reproduction."""

    def shrink(
        self,
        path: PathLike,
        out: PathLike,
        *,
        before: str | None = None,
        after: str | None = None,
        variant: str | None = None,
        keep: str = "",
        time_limit: float | None = None,
        **given: Unpack[FolderArguments],
    ) -> "Shrunk":
        """Write to `out` the least that still fails on one toolchain, or differs between two.

        `before` and `after` are written like terraform=1.5.7,aws=5. `keep` is text of the error or the
        difference to keep, where there are several. After Ctrl-C it returns what it has.
        """
        from tfmatrix.execution.concurrency import usable_cores
        from tfmatrix.shrink.publishing import check_out
        from tfmatrix.shrink.shrinking import Request, shrink

        flags, options = arguments.version_lists(given), arguments.folder_options(given)
        sides = _sides(flags, before, after)
        check_out(Path(out))
        with self:
            chosen = variant_at(self.project, Path(path), variant, VersionLists(), options)
            if not self.session.runtime.isolates:
                raise Fatal(
                    "shrink runs commands and addresses with parts cut out of them, so it needs isolation.",
                    "Use --runtime sandbox or docker.",
                )
            request = Request(chosen, sides, Path(out), keep, time_limit)
            with self.listener.shrinking() as progress:
                return shrink(
                    request, self.project, self.session, self.settings.jobs or usable_cores(), progress
                )


def _sides(flags: VersionLists, before: str | None, after: str | None) -> list[VersionLists]:
    if not (before or after):
        if len(flags.engines) > 1:
            raise Fatal("That is two engines.", "Name one, or keep their difference with --from and --to.")
        return [flags]
    if not (before and after) or flags:
        raise Fatal(
            "Give both --from and --to, and no other version.",
            "Write it like --from terraform=1.5.7,aws=5.100.0 --to aws=6.0.0.",
        )
    return [_lists("--from", before), _lists("--to", after)]


def _lists(flag: str, text: str) -> VersionLists:
    named = {name: [v] for name, v in parse_toolchain(flag, text).items() if isinstance(v, Selector)}
    return VersionLists({name: named.pop(name) for name in ENGINES if name in named}, named)
