import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need
from tests.report.samples import MARKUP, marked_up, varied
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

    def opened(fill=varied, **options):
        fill(history)
        write_report(history, history.root)
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
        page.goto(address)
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
    expect(page.locator(".ranges").last).to_have_text("fixed: fails on Terraform 1.10.5.")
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
    expect(rows(page)).to_have_text(["broken", "fixed"])
    page.get_by_label("Only surprises").check()
    page.get_by_role("searchbox").fill("ORDER")
    expect(page).to_have_url(f"{address}#q=ORDER&surprises=on&differ=on")
    page.reload()
    expect(rows(page)).to_have_text(["fixed"])
    page.goto(f"{address}#tag=aws&q=4.0")
    expect(rows(page)).to_have_text(["main aws 4.0.0"])
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("#empty")).to_be_visible()


def test_the_keyboard_reaches_and_leaves_a_cell(open_report):
    page = open_report()
    address = page.url
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("sets")
    for key in ["Tab"] * 5 + ["ArrowRight", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("dialog .verdict")).to_contain_text("regressed")
    page.keyboard.press("Escape")
    expect(page.locator("table .regressed")).to_be_focused()
    expect(page).to_have_url(f"{address}#q=sets")


def test_kinds_of_cell_differ_without_colour(open_report):
    looks = open_report().eval_on_selector_all(
        "table button",
        """buttons => buttons.map(b => [
            b.className.replace(" new", ""),
            b.textContent + getComputedStyle(b).outlineStyle + getComputedStyle(b, "::after").content])""",
    )
    assert len(dict(looks)) == len(set(dict(looks).values())) == 8


def test_a_phone_in_the_dark_needs_no_sideways_scrolling(open_report):
    page = open_report(viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
    page.locator("table .regressed").click()
    assert (
        page.evaluate("[document.documentElement, cell].map(node => node.scrollWidth <= 360)") == [True] * 2
    )


def test_markup_stays_text_and_a_script_address_is_no_link(open_report):
    page = open_report(marked_up)
    page.locator("table .regressed").click()
    expect(page.locator("img, #x")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("a")).to_have_attribute("href", 'https://example.com/a)"><b>|')
    expect(page.locator(".title").first).to_have_text(printable(MARKUP))
    expect(page.locator(".diagnostic pre")).to_have_text(f"1 │ {printable(MARKUP)}")
    page.keyboard.press("Escape")
    page.get_by_label("Tag", exact=True).select_option(index=1)
    expect(rows(page)).to_have_count(1)
