"""What `new` and `record` print."""

from collections.abc import Callable

from tfmatrix.authoring.case_text import rule_lines
from tfmatrix.authoring.record import Recorded
from tfmatrix.render.console import say
from tfmatrix.render.summary import show_grid, show_steps
from tfmatrix.text import counted

_NO_BUG = (
    "The case shows no bug. A range such as 1.x runs only the newest patch of each series, so list "
    "a release that has the bug. One that shows at apply needs the step `apply`."
)


def show_rules(recorded: Recorded) -> None:
    show_grid(recorded.results)
    show_steps(recorded.results)
    for variant, rules in recorded.rules.items():
        heading = f"# {variant}\n" if len(recorded.rules) > 1 else ""
        say("\n" + heading + ("\n".join(rule_lines(rules)) if rules else "No rule: each of these passes."))
    say()


def show_remarks(recorded: Recorded, ending: str, tell: Callable[[str, str], None]) -> None:
    for outcome in ("skipped", "unavailable"):
        if reasons := [result.reason for result in recorded.results if result.outcome == outcome]:
            others = len(set(reasons)) - 1
            more = f" (and {counted(others, 'other reason')})" if others else ""
            tell(f"{counted(len(reasons), 'cell')} {outcome}, not recorded: {reasons[0]}{more}", "")
    if count := sum(result.schema_only and result.ran for result in recorded.results):
        tell(f"{counted(count, 'cell')} ran on a recorded schema, without the provider's own logic.", "")
    if not any(recorded.rules.values()):
        tell(_NO_BUG, "")
    for remark in recorded.remarks:
        tell(remark, "")
    tell(ending, "bold")
