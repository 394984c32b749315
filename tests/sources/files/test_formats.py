"""Columnar files, workbooks, and the files of statistical packages."""

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import partita as pt
from tests.helpers import SHARED, close, mixed, needs_shared, noted, refused, same_analysis

WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=1500),
    "arrow": lambda frame, path: frame.to_feather(path, chunksize=1500),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda frame, path: frame.to_excel(path, index=False),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "dta": lambda frame, path: pyreadstat.write_dta(frame, str(path)),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame, str(path)),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_formats_equal_the_frame(suffix, tmp_path):
    frame, path = mixed(0, 200 if suffix == "ods" else 5000, gaps=0.05), tmp_path / f"data.{suffix}"
    WRITERS[suffix](frame, path)
    same_analysis(pt.analyze(path, "g"), pt.analyze(frame, "g"))


def test_sheets_merged_labels_and_numbers_typed_as_text(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write("A1", "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["g", "x"])
        sheet.merge_range("A2:A3", "a")
        sheet.merge_range("A4:A5", "b")
        sheet.write_column("B2", [1.23456789012345e-7, "2,5", 3, "n/a"])
        book.add_worksheet("Other").write_row("A1", ["h", "y"])
    frame = pt.read(path)
    assert frame["g"].tolist() == list("aabb")
    close(frame["x"], [1.23456789012345e-7, 2.5, 3, float("nan")], rtol=0, atol=0)
    assert list(pt.read(path, sheet="other")) == list(pt.read(path, sheet=3)) == ["h", "y"]
    with refused("misspelled_name", noun="sheet", name="Dta", nearest="Data"):
        pt.read(path, sheet="Dta")


def test_value_labels_and_user_missing_codes(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"size": [1, 2, 3, 9, 1, 2], "income": [10, 20, 999, 30, 45, 50]}),
        str(path),
        variable_value_labels={"size": {1: "small", 2: "medium", 3: "large", 9: "refused"}, "income": {999: "unknown"}},
        missing_ranges={"size": [9], "income": [999]},
    )
    frame = pt.read(path)
    assert frame["size"].cat.categories.tolist() == ["small", "medium", "large"]
    assert frame.isna().sum().tolist() == [1, 1]
    assert frame["income"].max() == 50


@needs_shared
@pytest.mark.parametrize(
    ("name", "by", "n_groups", "n", "set_aside"),
    [
        ("azodyn.csv", "Variété", 5, 188, []),
        ("wine.xlsx", "Quality", 3, 34, ["Year"]),
        ("bank.sav", "JOBCAT", 7, 474, ["ID"]),
        ("hsb2.dta", "prog", 3, 200, ["id"]),
        ("discrim.sas7bdat", "JOB", 3, 244, ["JID"]),
    ],
)
def test_real_files_in_groups(name, by, n_groups, n, set_aside):
    result = pt.analyze(SHARED / "untidy" / name, by)
    assert (len(result.manova.counts), result.manova.n) == (n_groups, n)
    assert result.roles.query("role == 'set aside'").index.tolist() == set_aside


@needs_shared
def test_real_tables():
    regions = pt.ca(SHARED / "untidy" / "AnaDo_JeuDonnees_CSPregion.csv")
    assert regions.observed.shape == (8, 22)
    noted(regions, "totals_dropped", label="France métropolitaine")
    path = SHARED / "untidy" / "universite.csv"
    with refused("subtotal_columns"):
        pt.ca(path)
    assert pt.ca(path, variables=pt.read(path).columns[1:7]).observed.shape == (10, 6)
