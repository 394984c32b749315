"""Categories and contingency tables on which other tools go wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse, stats

import partita as pt
from tests.helpers import SIX_TABLES, M, close, line, mixed, noted, printed, same_frame

TABLE = pd.DataFrame(M, list("abc"), list("xyz"))


def with_margins(table, row="Total", column="Total"):
    table = table.assign(**{column: table.sum(axis=1)})
    return pd.concat([table, table.sum().to_frame(row).T])


def first_cell(counts, **options):
    return pt.describe(np.array(counts), **options).levels_by_group.iloc[0]


def test_exact_tails():
    cell, mid = first_cell([[3, 1], [1, 3]]), first_cell([[3, 1], [1, 3]], mid_p=True)
    for got, text in [(cell.p_one_sided, "0.243"), (cell.p_value, "0.486"), (cell.v_test, "0.70")]:
        printed(got, text)
    printed(mid.p_value, "0.257")
    printed(mid.v_test, "1.13")
    far = first_cell([[600, 0], [0, 600]])
    printed(far.log10_p - np.log10(2), "-359.598")
    printed(far.v_test, "40.580")
    assert first_cell([[0, 1], [1, 98]])[["p_value", "v_test"]].tolist() == [1, 0]


def test_chi2_tables_add_up_and_match_scipy(penguins):
    result = pt.describe(penguins, "species")
    wanted = stats.chi2_contingency(pd.crosstab(penguins["species"], penguins["island"]))
    close(line(result.categorical, variable="island")[["chi2", "p_value"]], wanted[:2], atol=0)
    for table in (result.levels, result.categorical_by_group):
        close(table.query("variable == 'island'")["chi2"].sum(), wanted.statistic)


def test_small_cells_get_a_monte_carlo_p_that_verdicts_use():
    found = pt.describe(np.array([[3, 0], [0, 3]])).categorical.iloc[0]
    assert found["small_cells"] == 1
    assert found["p_value"] < 0.05
    assert found["p_adjusted"] == found["p_monte_carlo"] == pytest.approx(2 / 20, abs=0.02)
    assert "not clearly associated" in str(pt.ca(np.array([[3, 0], [0, 3]])))


def test_active_variables_are_ranked_but_not_tested():
    result = pt.describe(mixed(0), "g", active=["x", "colour"])
    for name in SIX_TABLES:
        table = getattr(result, name)
        assert table["active"].equals(table["variable"].isin(["x", "colour"]))
        assert table["p_adjusted"].isna().equals(table["active"])
        close(table["p_adjusted"].dropna(), stats.false_discovery_control(table["p_value"][~table["active"]]))


def test_one_level_unused_levels_booleans_and_order():
    order = ["low", "never", "medium", "high"]
    frame = mixed(0).assign(
        same="x", flag=[True, False] * 60, size=pd.Categorical(["high", "low", "medium"] * 40, order, ordered=True)
    )
    result = pt.describe(frame, "g")
    noted(result, "'same'", "one level")
    levels = result.levels.groupby("variable")["level"].agg(list)
    assert "same" not in levels
    assert (levels["size"], levels["flag"]) == (["low", "medium", "high"], [False, True])
    assert pt.describe(frame, "size").counts.index.tolist() == ["low", "medium", "high"]


def test_variables_that_share_levels():
    frame = pd.DataFrame({"g": list("aaaabbbb"), "p": ["yes"] * 4 + ["no"] * 4, "q": ["yes", "no"] * 4})
    cells = pt.describe(frame, "g").levels_by_group
    assert cells.query("group == 'a' and level == 'yes'")["count"].tolist() == [4, 2]


def test_missing_category(penguins):
    assert "(missing)" in pt.describe(penguins, "species").levels["level"].tolist()
    dropped = pt.describe(penguins, "species", variables="sex", missing="drop")
    same_frame(dropped.levels_by_group, pt.describe(penguins.dropna(), "species", variables="sex").levels_by_group)
    assert pt.ca(penguins, "sex", "species").n == 344
    assert pt.ca(penguins, "sex", "species", missing="drop").n == 333


def test_describing_a_table_is_describing_its_rows(penguins):
    table = (
        with_margins(pd.crosstab(penguins["species"], penguins["island"]))
        .rename_axis("species")
        .rename_axis("island", axis=1)
    )
    same_frame(pt.describe(table).levels_by_group, pt.describe(penguins, "species", variables="island").levels_by_group)


def test_m():
    result = pt.ca(M, n_axes=1)
    printed(result.axes["eigenvalue"].iloc[0], "0.4467795")
    printed(result.total_inertia, "0.65325707")


@pytest.mark.parametrize("container", [lambda table: table, np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "spoilt",
    [
        with_margins(TABLE),
        with_margins(TABLE, "France", "everyone"),
        with_margins(TABLE).iloc[::-1, ::-1],
        with_margins(TABLE, "r", "s").iloc[:3],
        with_margins(TABLE, "r", "s").iloc[:, :3],
        TABLE.reindex(list("abnc"), fill_value=0),
        with_margins(TABLE.assign(w=0)),
    ],
)
def test_margins_and_empty_lines_are_dropped(spoilt, container):
    result = pt.ca(container(spoilt))
    printed(result.axes["eigenvalue"].iloc[0], "0.4467795")
    noted(result, "Dropped the")


def test_margins_that_do_not_quite_add_up():
    table = with_margins(pt.datasets.holidays())
    table.loc["Autres actif", "locat"] = 189
    result = pt.ca(table)
    assert result.observed.shape == (10, 8)
    noted(result, "does not add up", "'Autres actif'")
    noted(result, "does not add up", "'locat'")


def test_subtotals_are_refused_until_columns_are_chosen():
    table = TABLE.assign(xy=TABLE["x"] + TABLE["y"], Total=TABLE.sum(axis=1))
    with pytest.raises(pt.DataError, match=r"subtotals.*`variables`"):
        pt.ca(table)
    for options in ({"exclude": "xy"}, {"variables": list("xyz")}, {"supplementary_columns": ["xy", "Total"]}):
        printed(pt.ca(table, **options).total_inertia, "0.65325707")


def test_a_word_called_total_is_a_category():
    assert len(pt.ca(pt.datasets.holidays().rename(columns={"amis": "total"})).columns) == 8
    assert len(pt.ca(with_margins(TABLE), keep_totals=True).rows) == 4


@pytest.mark.parametrize(("value", "message"), [(-4, "is -4"), (np.nan, "is blank"), (np.inf, "is inf")])
def test_bad_cell(value, message):
    with pytest.raises(pt.DataError, match=f"row 'b', column 'z' {message}"):
        pt.ca(TABLE.replace(4, value))


def test_blanks_can_mean_zero():
    close(pt.ca(TABLE.replace(4, np.nan), blank_as_zero=True).total_inertia, pt.ca(TABLE.replace(4, 0)).total_inertia)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_independent_table(container):
    result = pt.ca(container(np.outer([10, 20, 30], [1, 2, 3, 7])))
    assert (len(result.axes), result.test.p_value, result.test.df) == (0, 1, 6)
    assert "exactly independent" in str(result)


def test_two_rows():
    result = pt.ca(pt.datasets.jobs())
    close(result.rows.cos2, [[1], [1]])
    assert "Axis 1" in str(result)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_disconnected_blocks(container):
    result = pt.ca(container(linalg.block_diag(M, M, 2 * M, [[7]])))
    close(result.axes["eigenvalue"].iloc[:6], [1, 1, 1, *[pt.ca(M).axes["eigenvalue"].iloc[0]] * 3])
    standard = result.columns.standard_coordinates.to_numpy()
    close(standard.T * result.columns.mass.to_numpy() @ standard, np.eye(9))
    noted(result, "4 disconnected blocks")


def test_percentages_get_a_map_and_no_verdict():
    shares = (100 * TABLE.div(TABLE.sum(axis=1), axis=0)).round(1)
    result = pt.ca(shares.assign(all=100))
    assert (len(result.axes), len(result.columns)) == (2, 3)
    assert np.isnan(result.test.p_value)
    noted(result, "not whole counts")
    assert "no test applies" in str(result)


def test_chi2_distances_are_distances_on_the_full_map():
    for table in (M, sparse.csr_array(M)):
        rows = pt.ca(table).rows
        points = rows.coordinates.to_numpy()
        close(rows.distances, np.linalg.norm(points[:, None] - points, axis=2))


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


def test_a_huge_sparse_table_is_never_made_dense():
    random = np.random.default_rng(0)
    cells = (random.integers(60_000, size=300_000), random.integers(30_000, size=300_000))
    result = pt.ca(sparse.coo_array((np.ones(300_000), cells)), n_axes=2)
    assert len(result.axes) == 2
    with pytest.raises(pt.DataError, match="Made dense"):
        _ = result.expected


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
    with pytest.raises(pt.DataError, match="`frequency`"):
        pt.ca(sizes.assign(percent=sizes["size"] / 3.44), "species", "island")


def test_numbers_that_label_the_rows(penguins, tmp_path):
    table = pd.crosstab(penguins["year"], penguins["species"])
    table.set_axis(pd.Index([3, 70, 9], name="plot")).to_parquet(tmp_path / "table.parquet")
    for data in (table.reset_index(), tmp_path / "table.parquet", table.astype(pd.SparseDtype(float))):
        close(pt.ca(data).total_inertia, pt.ca(table).total_inertia)
    noted(pt.ca(TABLE.reset_index(drop=True)), "`rows`")


def test_a_weighted_test_does_not_depend_on_which_side_is_the_rows(penguins):
    weights = penguins["species"].map({"Adelie": 5}).fillna(1)
    one, other = (
        pt.ca(penguins, *pair, weights=weights).test.chi2 for pair in [("species", "island"), ("island", "species")]
    )
    close([one, other], pt.ca(penguins, "species", "island").test.chi2)


def test_whole_percentages_get_no_verdict():
    assert "no test applies" in str(pt.ca([[50, 30, 21], [40, 35, 25], [30, 30, 40]]))
