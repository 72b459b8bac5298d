"""Two histories: one with every kind of cell, and one with markup in every field."""

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, SKIPPED, record, result
from tfmatrix.model.results import BuildInfo, CommandLog, Diagnostic, Mismatch

MARKUP = "<b id=x>\"'&amp;</script><img src=x> [red]hi[/] [l](javascript:x) `c` | *s* ]]> \x1b[31m\x00\u202e"
ABOUT = {"title": "Sets lose their order", "issue": "https://example.com/issues/1", "tags": ("sets",)}


def varied(history):
    steady = [
        result("sets/broken/terraform-1.9.8", **ABOUT, **KNOWN),
        result("sets/broken/terraform-1.10.5", **ABOUT, **KNOWN),
        result("sets/broken/opentofu-1.6.3", **ABOUT),
        result("sets/fixed/terraform-1.9.8", **ABOUT),
        result("cloud/main/terraform-1.9.8+aws-3.0.0", **KNOWN, schema_only=True, tags=("aws",)),
        result("cloud/main/terraform-1.9.8+aws-4.0.0", tags=("aws",)),
        result("cloud/main/opentofu-1.6.3+aws-3.0.0", **SKIPPED),
    ]
    fixed, full = "sets/fixed/terraform-1.10.5", "cloud/main/terraform-1.10.5+aws-4.0.0"
    record(history, *steady, result(fixed, **ABOUT), result(full), result("old/main/opentofu-1.6.3"))
    broken = result(fixed, **ABOUT, **REGRESSED, case_hash="edited", fingerprint="edited")
    record(history, *steady, broken, result(full, **MACHINE_ERROR), lost=["sets/fixed/opentofu-1.6.3"])


def marked_up(history):
    name = MARKUP.replace("/", "")
    cell = f"{name}/{name}/terraform-1.5.7"
    fields = dict.fromkeys(("title", "expected", "note", "repeat", "runtime", "reason"), MARKUP)
    record(history, result(cell))
    record(
        history,
        result(
            cell,
            **{**REGRESSED, "diagnostics": (Diagnostic("error", MARKUP, MARKUP, MARKUP, 1, MARKUP, MARKUP),)},
            **fields,
            **dict.fromkeys(("tags", "stubs"), (MARKUP,)),
            mismatches=(Mismatch("error", MARKUP),),
            issue="javascript:alert(1)//https://example.com",
            outputs={MARKUP: MARKUP},
            commands=(CommandLog(MARKUP, 1, MARKUP),),
            engine=BuildInfo("terraform", "1.5.7", MARKUP, MARKUP),
        ),
        result("linked/main/terraform-1.5.7", issue='https://example.com/a)"><b>|'),
    )
