"""The workbook."""

import openpyxl
import pandas as pd

from tests.helpers import close
from tests.present.results import HOSTILE, hostile


def test_workbook_keeps_numbers_as_numbers_and_labels_as_text(tmp_path):
    result, path = hostile(), tmp_path / "book.xlsx"
    result.to_excel(path)
    sheet = openpyxl.load_workbook(path)["manova.means"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {(text, "s") for text in HOSTILE}
    close(pd.read_excel(path, "manova.tests", index_col=0), result.manova.tests, rtol=1e-15, atol=0)
