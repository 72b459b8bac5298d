import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need
from tests.history.made_up import KNOWN, REGRESSED, record, result
from tests.report.samples import EVERY_KIND, MARKUP, RELEASES, catalogue, check, marked_up, varied
from tfmatrix.history import documents
from tfmatrix.model.results import Reproduction
from tfmatrix.render.report import write_report
from tfmatrix.text import printable

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    need(chromium, "chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_report(browser, history):
    """Also checks that the page logged no error and asked for no other file."""
    trouble, pages = [], []
    address = (history.root / "index.html").as_uri()

    def opened(fill=varied, fragment="", **options):
        fill(history)
        write_report(history, history.root)
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
        page.goto(address + fragment)
        return page

    yield opened
    for page in pages:
        page.close()
    assert trouble == []


def rows(page):
    return page.locator(".row:visible th")


def test_the_page_leads_with_the_news_and_a_cell_opens_to_its_story(open_report):
    page = open_report()
    expect(page.locator("h1")).to_have_text("1 regressed, 2 did not run, 7 as expected, 1 skipped")
    expect(page.locator("#news li").first).to_contain_text("the case was edited")
    expect(page.locator(".ranges").last).to_have_text(
        "fixed: Fails on Terraform 1.10.5 (unexpected): began after 1.9.8, no fix seen."
    )
    expect(page.get_by_role("link")).to_have_attribute("href", "https://example.com/issues/1")
    expect(page.locator(".bar")).to_have_count(2)
    page.locator("#news button").first.click()
    page.reload()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("dd").first).to_have_text("pass")
    for text in ("fail at validate", "main.tf:7", "7 │ b64 = 1", "e" * 64, "tfmatrix run sets"):
        expect(dialog).to_contain_text(text)
    expect(dialog.locator(".strip")).to_have_text("✓R")


def test_filters_live_in_the_address(open_report):
    page = open_report()
    address = page.url
    page.get_by_label("Only rows that differ").check()
    page.get_by_label("Only surprises").check()
    page.get_by_role("searchbox").fill("ORDER")
    expect(page).to_have_url(f"{address}#q=ORDER&surprises=on&differ=on")
    page.reload()
    expect(rows(page)).to_have_text(["fixed"])
    page.goto(f"{address}#tag=aws&q=4.0")
    expect(rows(page)).to_have_text(["aws 4.0.0"])
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("#empty")).to_be_visible()


def test_the_keyboard_reaches_and_leaves_a_cell(open_report):
    page = open_report()
    address = page.url
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("sets")
    for key in ["Tab"] * 8 + ["ArrowRight", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("dialog .verdict")).to_contain_text("regressed")
    page.keyboard.press("Escape")
    expect(page.locator("table .regressed")).to_be_focused()
    expect(page).to_have_url(f"{address}#q=sets")


def test_kinds_of_cell_differ_without_colour(open_report):
    page = open_report(lambda history: record(history, *EVERY_KIND))
    looks = page.eval_on_selector_all("table button", "buttons => buttons.map(b => b.firstChild.data)")
    assert len(set(looks)) == len(EVERY_KIND)


def test_a_phone_in_the_dark_needs_no_sideways_scrolling(open_report):
    page = open_report(viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
    page.locator("table .regressed").click()
    assert page.evaluate("[document.documentElement, dialog].every(node => node.scrollWidth <= 360)")


def test_markup_stays_text_and_a_script_address_is_no_link(open_report):
    page = open_report(marked_up)
    page.locator("table .regressed").click()
    expect(page.locator("img, #x")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("main a")).to_have_attribute("href", 'https://example.com/a)"><b>|')
    expect(page.locator(".title").first).to_have_text(printable(MARKUP))
    expect(page.locator(".diagnostic pre")).to_have_text(f"1 │ {printable(MARKUP)}")
    page.keyboard.press("Escape")
    page.get_by_label("Tag", exact=True).select_option(index=1)
    expect(rows(page)).to_have_count(1)


def answers(page):
    return page.eval_on_selector_all(
        "#answer details",
        """groups => Object.fromEntries(groups.map(
            g => [g.dataset.group, [...g.querySelectorAll(".link")].map(link => link.textContent)]))""",
    )


def test_a_picked_version_gets_its_bugs_and_what_did_not_run_is_never_free(open_report):
    page = open_report(catalogue)
    page.get_by_label("You use").select_option(label="Terraform 1.3.0")
    assert answers(page) == {
        "hit": ["Sets lose their order"],
        "depends": ["Ids change"],
        "unknown": ["partly", "tofu", "troubled", "unmarked"],
        "free": ["A late bug"],
    }
    expect(page.locator("[data-group=hit]")).to_contain_text(
        "1.2.0 to 1.4.1: began after 1.1.2, fixed in 1.4.2"
    )
    page.get_by_label("Add a provider").select_option("random")
    page.locator("[name='from.random']").select_option("3.4.1")
    expect(page.locator("[data-group=hit]")).to_contain_text("seen on Terraform 1.9.2 + random 3.4.1")
    page.locator("[name='from.random']").select_option("3.4.2")
    assert "Ids change" in answers(page)["unknown"]


def test_an_upgrade_says_what_it_mends_and_brings_and_can_be_shared(open_report):
    page = open_report(catalogue, "#engine=terraform-1.3.0&to=terraform-1.9.2")
    found = answers(page)
    assert (found["mended"], found["brought"]) == (["Sets lose their order"], ["A late bug"])
    page.goto(page.url.partition("#")[0] + "#engine=terraform-1.9.2&from.random=3.4.1&to.random=3.4.2")
    expect(page.locator("[data-group=mended] .link")).to_have_text("Ids change")
    page.goto(page.url.partition("#")[0] + "#engine=terraform-1.1.0&to=terraform-1.0.0")
    expect(page.locator("[data-group=ahead] .link")).to_have_text("partly")
    page.goto(page.url.partition("#")[0] + "#engine=terraform-1.0.0&to=terraform-1.1.0")
    expect(page.locator("[data-group=unproven] .link")).to_have_text("partly")
    page.locator("[data-group=unproven] .link").click()
    expect(page.locator(".case", has_text="partly")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".gist")).to_be_in_viewport()


def test_a_providers_upgrade_on_another_engine_is_answered_as_probable(open_report):
    page = open_report(catalogue, "#engine=terraform-1.3.0&from.random=3.4.1&to.random=3.4.2")
    address = page.url.partition("#")[0]
    found = answers(page)
    assert found["likelyMended"] == ["Ids change"]
    assert "mended" not in found
    expect(page.locator("[data-group=likelyMended]")).to_contain_text("on Terraform 1.9.2 + random 3.4.2")
    expect(page.locator(".gist")).to_contain_text("probably mends 1 more and brings 0 more")
    page.goto(address + "#engine=terraform-1.3.0&from.random=3.4.0&to.random=3.4.1")
    expect(page.locator("[data-group=likelyBrought] .link")).to_have_text("Ids change")


def test_a_pass_on_an_engine_that_never_had_the_bug_makes_no_fix_probable(open_report):
    def fill(history):
        record(
            history,
            result("ids/main/terraform-1.9.2+random-3.4.1", **KNOWN),
            result("ids/main/terraform-1.3.0+random-3.4.2"),
            whole=True,
        )

    page = open_report(fill, "#engine=terraform-1.9.2&from.random=3.4.1&to.random=3.4.2")
    assert answers(page) == {"unproven": ["ids"]}


def test_a_release_without_the_feature_is_neither_free_nor_mended(open_report):
    def fill(history):
        absent = {**KNOWN, "bug": False, "unsupported": True}
        record(
            history,
            *(result(f"{case}/main/terraform-1.9.2", **absent) for case in ("nested", "mock")),
            result("nested/main/opentofu-1.9.1"),
            result("mock/main/opentofu-1.9.1", **KNOWN),
            whole=True,
        )

    page = open_report(fill, "#engine=opentofu-1.9.1&to=terraform-1.9.2")
    assert answers(page) == {"lost": ["nested"], "lacks": ["mock"]}
    page.locator("[name=to]").select_option("")
    page.locator("[name=engine]").select_option("terraform-1.9.2")
    assert answers(page) == {"lacks": ["mock", "nested"]}
    page.locator("[name=to]").select_option("opentofu-1.9.1")
    assert answers(page) == {"brought": ["mock"], "free": ["nested"]}


def test_rows_that_differ_include_those_of_two_provider_versions(open_report):
    page = open_report(catalogue, "#differ=on&q=ids")
    expect(rows(page)).to_have_text([f"random 3.4.{patch}" for patch in range(3)])


def test_news_names_all_releases_as_a_range_that_opens_to_each(open_report):
    def fill(history):
        record(history, *(result(f"a/main/terraform-{version}") for version in RELEASES))
        record(history, *(result(f"a/main/terraform-{version}", **REGRESSED) for version in RELEASES))

    page = open_report(fill)
    expect(page.locator("#news")).not_to_contain_text("more")
    page.get_by_role("button", name="Terraform 1.0.0 to 1.9.2", exact=True).click()
    page.get_by_role("dialog").get_by_label("Release").select_option(label="Terraform 1.4.1")
    assert page.url.endswith("terraform-1.4.1")


def test_back_closes_a_cell_and_forward_opens_it(open_report):
    page = open_report()
    address = page.url
    page.locator("table .regressed").click()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page).to_have_url(address)
    page.go_forward()
    expect(page.get_by_role("dialog")).to_be_visible()


PHONE = {"viewport": {"width": 375, "height": 553}}


def test_a_shared_address_opens_at_its_rows(open_report):
    expect(rows(open_report(catalogue, "#q=late", **PHONE))).to_be_in_viewport()


def test_a_shared_cell_opens_over_its_row_and_back_stays_in_the_report(open_report):
    page = open_report(catalogue, "#cell=late/main/terraform-1.8.1", **PHONE)
    expect(page.get_by_role("heading", name="A late bug")).to_be_visible()
    page.go_back()
    expect(page.locator("button:focus")).to_contain_text("1.8.0 to 1.9.2")
    expect(page.locator("button:focus")).to_be_in_viewport()


@pytest.mark.parametrize("key", ["cell", "engine", "tag"])
def test_an_address_says_what_is_gone(open_report, key):
    alert = open_report(fragment=f"#{key}=long-gone").get_by_role("alert")
    expect(alert).to_contain_text("long-gone")
    expect(alert).to_be_in_viewport()


def test_the_filter_takes_the_pages_own_names_and_selects_new_cells_and_those_that_did_not_run(open_report):
    page = open_report()
    for text, found in (("sets/broken", 2), ("hashicorp/aws", 3), ("sets/fixed/terraform-1.9.8", 1)):
        page.get_by_role("searchbox").fill(text)
        expect(rows(page)).to_have_count(found)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Only new").check()
    expect(rows(page)).to_have_text(["aws 4.0.0", "fixed", "fixed"])
    page.get_by_label("Only what did not run").check()
    expect(rows(page)).to_have_text(["aws 4.0.0", "fixed"])


def test_a_filter_drops_the_columns_that_it_empties(open_report):
    page = open_report(fragment="#q=aws-3.0.0+terraform")
    expect(page.locator("thead th:visible")).to_have_text(["Terraform", "1.9.8"])


@pytest.mark.parametrize("size", [(390, 844), (375, 553)])
def test_on_a_phone_every_mark_is_in_sight_with_its_versions(open_report, size):
    page = open_report(catalogue, viewport={"width": size[0], "height": size[1]})
    for button in page.locator("td button").all():
        button.focus()
        assert button.evaluate(
            """b => {
                const {left, right, top, bottom} = b.getBoundingClientRect();
                const seen = (x) => b.contains(document.elementFromPoint(x, (top + bottom) / 2));
                return seen(left + 2) && seen(right - 2) && b.querySelector("small").checkVisibility();
            }"""
        )
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_a_panel_has_its_cases_title_link_and_reproduction(open_report):
    def fill(history):
        catalogue(history)
        shown = Reproduction("cases/early", {"main.tf": MARKUP}, ["a.tfvars"], masked=False)
        documents.put(history.database, 1, "case", {"early": vars(shown)})

    dialog = open_report(fill, "#cell=early/main/terraform-1.2.0").get_by_role("dialog")
    expect(dialog.locator("h2")).to_have_text("Sets lose their order")
    expect(dialog.get_by_role("link")).to_have_attribute("href", "https://example.com/issues/1")
    dialog.get_by_text("Reproduction").click()
    expect(dialog.locator(".reproduction pre")).to_have_text(printable(MARKUP))


def test_a_drag_out_of_the_panel_leaves_it_open_and_a_click_outside_closes_it(open_report):
    page = open_report()
    page.locator("table .regressed").click()
    page.locator("dialog dd").first.hover()
    page.mouse.down()
    page.mouse.move(10, 300)
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.mouse.click(10, 300)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_refused_copy_says_so(open_report):
    page = open_report()
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()); }")
    page.locator("table .regressed").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("dialog")).to_contain_text("refused to copy")
    assert page.evaluate("String(getSelection())").strip() == "tfmatrix run sets"


def test_a_narrowed_run_does_not_make_the_chart_plunge(open_report):
    def fill(history):
        catalogue(history)
        for _ in range(2):
            record(history, result("late/main/terraform-1.9.2", **KNOWN))

    heights = open_report(fill).eval_on_selector_all(
        ".bar", "bars => bars.map(bar => [...bar.children].map(layer => layer.style.height).join())"
    )
    assert (len(heights), len(set(heights))) == (3, 1)


def test_checked_modules_of_one_name_show_their_own_verdicts_and_cells(open_report):
    def fill(history):
        check(history, "a/vpc", "false", ["1.5.7"])
        check(history, "b/vpc", "holding", ["1.5.7"])
        record(history, result())

    page = open_report(fill)
    expect(page.locator(".declarations li")).to_contain_text(["it is false", "it is holding"])
    page.locator(".module summary").last.click()
    page.locator(".module td button").last.click()
    page.reload()
    expect(page.locator("dialog h2")).to_have_text("b/vpc: vpc/check")
