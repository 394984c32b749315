"""Reading for an output that has a row for each row of the input."""

import pandas as pd
import pytest
import xlsxwriter

import partita as pt
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source


def first_column(path, keeps_rows=True):
    rows = open_source(path, FileOptions(keeps_rows=keeps_rows)).collect()
    labels = rows.labels(next(iter(rows.columns)))
    return [labels.labels[code] for code in labels.codes]


@pytest.mark.parametrize("filler", [6, 3000])
@pytest.mark.parametrize(
    ("header", "lines", "kept", "usual"),
    [
        ("x,y", "1.5,2\n,\n1,1", ["1.5", None, "1"], 2),
        ("g,x,y", ",,\nA,1,2\n,\n\nB,1,3\nC,,", [None, "A", None, "B", "C"], 2),
        ("g,x,y", "A,1,2\nB,1,3\n,,", ["A", "B", None], 2),
        ("Title\n,,\ng,x,y", "A,1,2\ng,x,y\nB,1,3\nA,2,2\n,,\nSource: us,,\nChecked twice", ["A", "B", "A"], 3),
    ],
)
def test_rows_of_text(small_blocks, write, filler, header, lines, kept, usual):
    row = "3,4\n" if header == "x,y" else "A,3,4\n"
    path = write(f"{header}\n{row * filler}{lines}\n")
    assert first_column(path)[filler:] == kept
    assert len(first_column(path, keeps_rows=False)) == filler + usual


def test_a_blank_row_far_down(small_blocks, write):
    rows = "1.5,2\n" * 4000
    assert first_column(write(f"x,y\n{rows},\n{rows}")) == ["1.5"] * 4000 + [None] + ["1.5"] * 4000


def test_rows_of_a_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "rows.xlsx") as book:
        sheet = book.add_worksheet()
        for line, cells in enumerate([["Title"], [], ["g", "x", "y"], ["A", 1, 2], [], ["B", 1, 3], ["C"]]):
            sheet.write_row(line, 0, cells)
    assert first_column(path) == ["A", None, "B", "C"]
    assert first_column(path, keeps_rows=False) == ["A", "B"]


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_as_many_rows_out_as_in(iris, write, run, tmp_path):
    lines = iris.iloc[:, ::-1].assign(w=1.5).to_csv(index=False).splitlines()
    path, output = write("\n".join([*lines[:9], ",,,,,", *lines[9:], "C,,,,,"])), tmp_path / "out.csv"
    rule = pt.discriminant(iris, "Species")
    assert pt.predict(rule, path, output) == len(rule.predict(path)) == 152
    assert pd.read_csv(output)["predicted"].drop([8, 151]).tolist() == rule.predict(iris).tolist()
    assert run("cluster", path, "-k", "3", "--weights", "w", "--output", output)[0] == 0
    clusters = pd.read_csv(output)["cluster"]
    assert clusters.index[clusters.isna()].tolist() == [8, 151]
    assert clusters.dropna().tolist() == pt.cluster(path, k=3, weights="w").labels.tolist()
