"""The ways to a contingency table: wide, long, or two columns of rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from tests.helpers import TABLE, M, close, noted, refused, with_margins


@pytest.mark.parametrize(("value", "code"), [(-4, "bad_cell"), (np.nan, "blank_cell"), (np.inf, "bad_cell")])
def test_bad_cell(value, code):
    with refused(code, row="b", column="z", value=pytest.approx(value, nan_ok=True)):
        pt.ca(TABLE.replace(4, value))


def test_blanks_can_mean_zero():
    close(pt.ca(TABLE.replace(4, np.nan), blank_as_zero=True).total_inertia, pt.ca(TABLE.replace(4, 0)).total_inertia)


def test_wide_long_and_raw_tables_agree(write):
    long = TABLE.rename_axis("r").reset_index().melt("r", var_name="c", value_name="count")
    totalled = with_margins(TABLE).rename_axis("r").reset_index().melt("r", var_name="c", value_name="count")
    raw = long.loc[long.index.repeat(long["count"]), ["r", "c"]]
    results = [
        pt.ca(TABLE.reset_index()),
        pt.ca(write(with_margins(TABLE).to_csv())),
        pt.ca(write(TABLE.set_axis([2019, 2020, 2022]).to_csv(index_label="year"))),
        pt.ca(long),
        pt.ca(long, "r", "c"),
        pt.ca(totalled, "r", "c", frequency="count"),
        pt.ca(raw, "r", "c"),
        pt.ca(raw, "r", "c", weights=np.full(len(raw), 0.3)),
        pt.ca(pt.summarize(raw, "r")),
    ]
    for result in results:
        close(result.rows.coordinates, pt.ca(M).rows.coordinates)
        close(result.test.chi2, stats.chi2_contingency(M).statistic)


def test_long_tables_as_libraries_make_them(penguins, write):
    wanted = pt.ca(penguins, "species", "island").test.chi2
    sizes = penguins.groupby(["species", "island"], as_index=False).size()
    margins = pd.crosstab(penguins["species"], penguins["island"], margins=True).stack().reset_index(name="n")
    tables = [
        sizes,
        margins,
        penguins.value_counts(["species", "island"]),
        write(sizes.rename(columns={"size": "Freq"}).to_csv()),
        write(sizes.to_csv(index=False) + "Total,,344\n", "totalled.csv"),
    ]
    close([pt.ca(table).test.chi2 for table in tables], wanted)
    described = pt.describe(margins, "species", frequency="n")
    close([described.categorical["chi2"][0], described.n], [wanted, 344])
    with refused("count_column_unclear", names=["size", "percent"]):
        pt.ca(sizes.assign(percent=sizes["size"] / 3.44), "species", "island")


def test_numbers_that_label_the_rows(penguins, tmp_path):
    table = pd.crosstab(penguins["year"], penguins["species"])
    table.set_axis(pd.Index([3, 70, 9], name="plot")).to_parquet(tmp_path / "table.parquet")
    for data in (table.reset_index(), tmp_path / "table.parquet", table.astype(pd.SparseDtype(float))):
        close(pt.ca(data).total_inertia, pt.ca(table).total_inertia)
    noted(pt.ca(TABLE.reset_index(drop=True)), "no_row_labels", name="x")


def test_row_numbers_beside_the_labels_are_no_counts(tmp_path):
    table = pt.datasets.caith()
    table.rename_axis("eyes").reset_index().set_axis(range(1, len(table) + 1)).to_csv(path := tmp_path / "table.csv")
    assert path.read_text().startswith(",eyes,")
    close(pt.ca(path).axes["eigenvalue"], pt.ca(table).axes["eigenvalue"])


def counted_combinations():
    cells = pd.MultiIndex.from_product([["f", "m"], ["fair", "red", "dark"], ["blue", "brown"]], names=[*"ghe"])
    return cells.to_frame(index=False).assign(Freq=[30, 2, 8, 9, 1, 40, 5, 7, 8, 3, 20, 25])


@pytest.mark.parametrize("method", [pt.mca, pt.famd, pt.cluster, lambda data, **x: pt.describe(data, "g", **x)])
def test_a_line_for_each_combination_is_not_taken_for_one_observation(method, write):
    frame = counted_combinations()
    for data in (frame, frame[::-1], write(frame.to_csv(index=False))):
        with refused("looks_like_a_long_table", name="Freq"):
            method(data)
    assert method(frame, frequency="Freq").n == frame["Freq"].sum()


def test_a_count_that_was_measured_stays_a_variable():
    frame = counted_combinations()
    assert pt.describe(frame, "g", numeric="Freq").numeric["variable"].tolist() == ["Freq"]
    assert pt.manova(frame, terms="g + h").n == pt.describe_column(frame, "Freq").n == 12
    noted(pt.describe(pd.concat([frame, frame]), "g"), "may_be_frequency", names=["Freq"])
    with refused("one_column_of_counts", name="Freq"):
        pt.describe(frame)
