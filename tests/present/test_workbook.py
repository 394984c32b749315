"""The workbook."""

import openpyxl
import pandas as pd
import pytest

import partita as pt
from partita.present.side_by_side.sheet import SHEET_NAME
from tests.helpers import close
from tests.present.results import HOSTILE, hostile


def test_workbook_keeps_numbers_as_numbers_and_labels_as_text(tmp_path):
    result, path = hostile(), tmp_path / "book.xlsx"
    result.to_excel(path)
    sheet = openpyxl.load_workbook(path)["manova.means"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {(text, "s") for text in HOSTILE}
    close(pd.read_excel(path, "manova.tests", index_col=0), result.manova.tests, rtol=1e-15, atol=0)


@pytest.mark.parametrize("method", [pt.describe, pt.analyze, lambda rows, by: pt.cluster(rows, 2)])
def test_groups_open_side_by_side(method, tmp_path):
    method(pt.datasets.iris(), "Species").to_excel(tmp_path / "book.xlsx", title="=Irises")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert [book.active.title, *book.sheetnames[:2]] == [SHEET_NAME, SHEET_NAME, "summary"]
    assert {(sheet["A1"].value, sheet["A1"].data_type) for sheet in book.worksheets[:2]} == {("=Irises", "s")}
    assert book.active["B4"].value == 150


def test_the_summary_has_each_figure_in_words_and_by_its_name(tmp_path):
    pt.cluster(pt.datasets.iris(), 3).to_excel(tmp_path / "book.xlsx")
    lines = {
        name: (words, value) for words, value, name in openpyxl.load_workbook(tmp_path / "book.xlsx")["summary"].values
    }
    assert (lines["k"][1], lines["factors.n"][1]) == (3, 150)
    assert not any("_" in words or "." in words for name, (words, _) in lines.items() if name)
