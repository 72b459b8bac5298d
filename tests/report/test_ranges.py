from tests.history.made_up import KNOWN, MACHINE_ERROR, result
from tests.report.samples import SILENT
from tfmatrix.history.cell_state import CellState
from tfmatrix.render.grid import blocks
from tfmatrix.render.report.bug_ranges import sentences


def cells(by_toolchain):
    return [CellState.of(result(f"a/main/{name}", **fields)) for name, fields in by_toolchain.items()]


def said(by_toolchain):
    return [sentence.text for sentence in sentences(cells(by_toolchain))]


def test_ranges_stop_at_versions_that_gave_no_answer():
    endings = [KNOWN, KNOWN, MACHINE_ERROR, KNOWN, {}, {**KNOWN, "outcome": "crash"}]
    assert said({f"terraform-1.{minor}.0": fields for minor, fields in enumerate(endings)}) == [
        "Fails on Terraform 1.0.0 to 1.1.0: start unknown.",
        "Fails on Terraform 1.3.0: fixed by 1.4.0.",
        "Crashes on Terraform 1.5.0: began after 1.4.0, no fix seen.",
    ]


def test_a_providers_silent_bug_is_a_range_of_the_provider():
    toolchains = {
        f"terraform-{engine}+random-3.4.{patch}": SILENT if patch in (1, 2) else {}
        for engine in ("1.5.7", "1.9.8")
        for patch in range(4)
    }
    assert said(toolchains) == [
        "Passes wrongly with random 3.4.1 to 3.4.2 on Terraform 1.5.7 to 1.9.8: "
        "began after 3.4.0, fixed in 3.4.3."
    ]


def test_a_refusal_is_a_fix_and_a_missing_feature_or_an_unmarked_pass_is_none():
    absent, refused = {**KNOWN, "bug": False, "unsupported": True}, {**KNOWN, "bug": False}
    endings = [absent, SILENT, {"bug": None}, refused]
    assert said({f"terraform-1.{minor}.0": fields for minor, fields in enumerate(endings)}) == [
        "Passes wrongly on Terraform 1.1.0: 1.0.0 lacks the feature, fixed by 1.3.0."
    ]


def test_blocks_name_exactly_the_chosen_cells():
    variant = cells({f"terraform-1.{e}.0+tls-{p}.0.0": {} for e in range(4) for p in range(1, 5)})
    chosen = [cell for cell in variant if "1.2.0" not in cell.id and "tls-1" not in cell.id]
    assert [(words, newest.id) for words, newest in blocks(chosen, variant)] == [
        ("Terraform 1.0.0 to 1.1.0 + tls 2.0.0 to 4.0.0", "a/main/terraform-1.1.0+tls-4.0.0"),
        ("Terraform 1.3.0 + tls 2.0.0 to 4.0.0", "a/main/terraform-1.3.0+tls-4.0.0"),
    ]


def test_an_engine_that_never_loses_the_bug_is_named_too():
    toolchains = {"terraform-1.5.7": KNOWN, "terraform-1.5.8": {}, "opentofu-1.6.3": KNOWN}
    assert said(toolchains)[1] == "Fails on OpenTofu 1.6.3: start unknown, no fix seen."


def test_a_bug_in_every_release_of_a_provider_is_not_laid_to_the_engine():
    assert said({f"terraform-1.5.7+aws-{major}.0.0": KNOWN for major in (5, 6)}) == [
        "Fails with aws 5.0.0 to 6.0.0 on Terraform 1.5.7: start unknown, no fix seen."
    ]
