"""Made-up histories for the report."""

from pathlib import Path

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, SKIPPED, record, result
from tfmatrix.history.modules import CheckedModule, DeclaredRange
from tfmatrix.model.results import BuildInfo, CommandLog, Diagnostic, Mismatch, StepResult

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


SILENT = {"bug": True}
STEPS = {"steps": (StepResult("apply", "apply", "pass"),), "prior": "a given state"}
EMULATED = {"cloud": "emulated", "emulator": BuildInfo("moto", "5.1.22", None, None), **STEPS}
EVERY_KIND = [
    result(f"kinds/main/terraform-1.{minor}.0", **fields)
    for minor, fields in enumerate(
        [
            {},
            KNOWN,
            SILENT,
            {**KNOWN, "outcome": "crash"},
            {**KNOWN, "bug": False},
            {**KNOWN, "bug": False, "unsupported": True},
            {**KNOWN, "bug": False, "outcome": "crash"},
            {"bug": None},
            {"bug": None, "alternative": "a"},
            {"bug": None, "alternative": "b"},
            EMULATED,
            REGRESSED,
            MACHINE_ERROR,
            SKIPPED,
            {**SKIPPED, "outcome": "unavailable"},
            {**SKIPPED, "outcome": "unavailable", "optional": True},
        ]
    )
]
RELEASES = [f"1.{minor}.{patch}" for minor in range(10) for patch in range(3)]


def catalogue(history):
    """Thirty releases, with a bug that is mended, one that is brought, and one of a provider."""

    def along(variant, bad, **fields):
        return [result(f"{variant}/terraform-{v}", **fields, **(KNOWN if bad(v) else {})) for v in RELEASES]

    record(
        history,
        *along("early/main", lambda v: "1.2.0" <= v <= "1.4.1", **ABOUT),
        *along("late/main", lambda v: v >= "1.8.0", title="A late bug"),
        *along("partly/control", lambda v: False),
        *along("partly/broken", lambda v: v == "1.0.0")[:3],
        *(
            result(f"ids/main/terraform-1.9.2+random-3.4.{patch}", title="Ids change", bug=patch == 1)
            for patch in range(3)
        ),
        result("tofu/main/opentofu-1.6.3"),
        result("troubled/main/terraform-1.3.0", **MACHINE_ERROR),
        result("unmarked/main/terraform-1.3.0", bug=None),
        whole=True,
    )


def check(history, folder, verdict, versions, *, narrowed=False, constraint=">= 1.0"):
    results = [result(f"vpc/check/terraform-{version}", verdict=None) for version in versions]
    if verdict == "false":
        results[0] = result(results[0].id, verdict=None, **KNOWN)
    cells = tuple(one.id for one in results)
    run = history.start_run("check", cells, kind="modules")
    for one in results:
        run.add(one)
    declared = DeclaredRange(".", "terraform", constraint, "versions.tf:2", verdict, f"it is {verdict}")
    run.add_module(
        CheckedModule(folder=Path(folder), cells=cells, declarations=(declared,), narrowed=narrowed)
    )
    run.finish(0)
