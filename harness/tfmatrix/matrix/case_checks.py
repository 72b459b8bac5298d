"""Refuses a variant whose names or rules could never take effect."""

from typing import TYPE_CHECKING

from tfmatrix.engine.eras import Era
from tfmatrix.errors import suggestion
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.toolchain import ENGINES, refers_to, short_name
from tfmatrix.spec.rules import PASSES, Rule, first_unreachable

if TYPE_CHECKING:
    from tfmatrix.matrix.expand import Variant


def check_names(variant: "Variant") -> None:
    """A misspelt provider would otherwise make a list or a rule silently idle."""
    conditions = [("only", condition) for condition in variant.spec.only]
    if variant.owner.expansion.judged:
        conditions += [("expect", condition) for rule in variant.spec.expect for condition in rule.when]
    named = [(key, name) for key, condition in conditions for name in condition if name not in ENGINES]
    named += [("providers", name) for name in variant.spec.providers]
    named += [("steps", name) for step in variant.spec.steps for name in step.providers]
    named += [("prior", name) for name in (variant.spec.prior.providers if variant.spec.prior else ())]
    used = variant.owner.providers
    for key, name in named if variant.owner.is_whole else ():
        if not any(refers_to(name, package) for package in used):
            raise variant.error(
                key,
                f"`{key}` names '{name.removeprefix('hashicorp/')}', which this case does not use, "
                "so it can never match.",
                suggestion(short_name(name), [*ENGINES, *map(short_name, used)]),
            )


def check_rules(variant: "Variant", cells: list[Cell]) -> None:
    rules = variant.spec.expect
    if (index := first_unreachable(rules)) is not None:
        raise variant.error(
            "expect",
            "this rule can never match: its range is empty, or the rules before it cover it.",
            "Correct its `when`, or move it up.",
            index,
        )
    for index, rule in enumerate(rules):
        try:
            variant.script.check(rule)
        except ValueError as error:
            raise variant.error("expect", str(error), index=index) from None
    for cell in cells:
        read = [step.target.toolchain.engine for step in cell.steps if step.reads.show]
        if cell.rule and (engine := next((e for e in read if not Era.of(e).has_json), None)):
            raise variant.error(
                "expect",
                f"{engine} cannot show plan values, so this rule cannot be checked there.",
                'Add `when: {terraform: ">= 0.12", opentofu: any}` to the rule.',
                rules.index(cell.rule),
            )
    if variant.owner.expansion.flags or any(b.wanted for cell in cells for b in cell.main.toolchain.builds):
        return
    if not cells:
        problem = variant.error(
            "only", f"`only` leaves '{variant.name}' no cell.", "List a version that it allows."
        )
    elif _show_bug(rules) and not _show_bug([cell.rule or PASSES for cell in cells]):
        problem = variant.error(
            "expect",
            f"every failure that '{variant.name}' expects lies outside its versions: it reproduces nothing.",
            "Add a version that fails to the case's `engines` or `providers`.",
        )
    else:
        return
    if (notices := variant.owner.expansion.notices) is None or variant.spec.engines is not None:
        raise problem
    notices.append(str(problem).splitlines()[0])


def _show_bug(rules: list[Rule]) -> bool:
    return any(r.bug or (r.outcome != "pass" and r.bug is None and not r.unsupported) for r in rules)
