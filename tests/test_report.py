"""The report, in a real browser where there is one, and the workbook."""

import shutil

import openpyxl
import pandas as pd
import pytest

import partita as pt
from tests.helpers import DATASETS, close, mixed
from tests.test_plots import RESULTS

HOSTILE = ["=1+1", "<script>alert(1)</script>", "<r>x</r>"]


def hostile():
    return pt.analyze(mixed(0).replace({f"group {k}": text for k, text in enumerate(HOSTILE)}), "g")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


def opened(browser, result, path, **settings):
    """The page, and a list of whatever it should not have done."""
    result.to_html(path)
    page, faults = browser.new_page(**settings), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or faults.append(request.url))
    page.goto(path.as_uri())
    return page, faults


def test_sorting_and_hovering(browser, tmp_path, penguins):
    page, faults = opened(browser, pt.analyze(penguins, "species"), tmp_path / "report.html")
    table = page.locator("h3:text('Each variable by itself') ~ .table").first
    header, names = table.locator("th", has_text="p_value"), table.locator("td:first-child")
    header.click()
    ascending = names.all_inner_texts()
    header.click()
    assert (ascending[0], ascending[-1]) == ("flipper_length_mm", "year")
    assert names.all_inner_texts() == ascending[::-1]
    spot = page.locator(".spots circle").first
    spot.scroll_into_view_if_needed()
    page.wait_for_timeout(200)
    spot.hover()
    assert page.locator("#tip").inner_text().startswith("Adelie: 190.0")
    assert not faults


def test_labels_stay_text_and_the_page_fits_a_phone(browser, tmp_path):
    page, faults = opened(browser, hostile(), tmp_path / "report.html", viewport={"width": 360, "height": 700})
    assert page.locator("script").count() == 1
    assert HOSTILE[1] in page.locator(".portraits").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not faults


def test_the_page_reads_without_javascript(browser, tmp_path):
    page, _ = opened(browser, pt.ca(pt.datasets.caith()), tmp_path / "report.html", java_script_enabled=False)
    assert "are moderately associated" in page.locator(".answer").inner_text()
    assert page.locator("svg").first.is_visible()


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_a_report_and_a_workbook(name, tmp_path):
    result = RESULTS[name]()
    assert "<svg" in result.to_html()
    result.to_excel(tmp_path / "book.xlsx")
    assert len(openpyxl.load_workbook(tmp_path / "book.xlsx", read_only=True).sheetnames) > 3


def test_the_report_of_a_million_rows_is_small():
    assert len(pt.analyze(mixed(0, 1_000_000, n_groups=8), "g").to_html().encode()) < 2_000_000


def test_workbook_keeps_numbers_as_numbers_and_labels_as_text(tmp_path):
    result, path = hostile(), tmp_path / "book.xlsx"
    result.to_excel(path)
    sheet = openpyxl.load_workbook(path)["manova.means"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {(text, "s") for text in HOSTILE}
    close(pd.read_excel(path, "manova.tests", index_col=0), result.manova.tests, rtol=1e-15, atol=0)


def test_the_command_checks_outputs_before_writing_any(run, tmp_path):
    data, report = shutil.copy(DATASETS / "pottery.csv", tmp_path), tmp_path / "report.html"
    status, _, errors = run("analyze", data, "--by", "Site", "--html", report, "--excel", data)
    assert (status, report.exists()) == (2, False)
    assert "is an input" in errors
    status, _, errors = run("analyze", data, "--by", "Site", "--html", report, "--excel", tmp_path / "book.xlsx")
    assert (status, sorted(path.name for path in tmp_path.iterdir())) == (
        0,
        ["book.xlsx", "pottery.csv", "report.html"],
    )
    assert str(report) in errors
