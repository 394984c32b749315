"""Quartiles are exact where the rows can be read again, and within their stated error elsewhere."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import partita as pt
from partita.methods.tabulation import quartiles
from tests.helpers import ROOT, codes, noted, pieces, same_frame

QUARTILES, SHARES = ["q1", "median", "q3"], [0.25, 0.5, 0.75]


def awkward(seed, n_rows=6000):
    random = np.random.default_rng(seed)
    normal = random.normal(size=(5, n_rows))
    columns = {
        "signed": normal[0],
        "zeros": np.exp(normal[1]) * (random.random(n_rows) < 0.6),
        # The outliers make the bins so wide that one holds nearly every value.
        "packed": np.where(random.random(n_rows) < 0.2, np.exp(60 * normal[2].clip(-4, 4)), 1e9 + normal[3]),
        "gapped": np.where(random.random(n_rows) < 0.3, np.nan, normal[4].round(3)),
        "scale": random.integers(1, 6, n_rows) / 2,
    }
    groups = {"g": random.choice(["a", "b", "c", None], n_rows), "h": random.choice(["f", "m", None], n_rows)}
    return pd.DataFrame(columns | groups)


def expected(frame, by, of=lambda rows, name: rows[name].quantile(SHARES)):
    columns = [frame.dropna(subset=by, how="all"), *(rows for name in by for _, rows in frame.groupby(name))]
    return np.array([of(rows, name) for name in frame.columns[:5] for rows in columns])


def weighted(rows, name):
    rows = rows.dropna(subset=name)
    return np.quantile(rows[name], SHARES, weights=rows["w"], method="inverted_cdf")


def is_exact(table, wanted):
    np.testing.assert_array_equal(table.numeric[QUARTILES], wanted)
    return (table.numeric["quartile_error"] == 0).all() and not any("quartiles" in code for code in codes(table))


def is_within_its_error(table, wanted):
    errors = table.numeric[["quartile_error"]].to_numpy()
    return (np.abs(table.numeric[QUARTILES].to_numpy() - wanted) <= errors * (1 + 1e-9)).all()


@given(st.integers(0, 1000), st.integers(40, 6000), st.sampled_from([1, 2**21]))
def test_they_equal_pandas_however_little_may_be_held(seed, n_rows, held):
    frame = awkward(seed, n_rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quartiles, "_HELD_VALUES", held)
        table = pt.tabulate(pieces(frame, n_rows // 3, n_rows // 2), ["g", "h"])
    assert is_exact(table, expected(frame, ["g", "h"]))


@pytest.mark.parametrize("held", [1, 2**21])
def test_weights_and_frequencies(held, monkeypatch):
    monkeypatch.setattr(quartiles, "_HELD_VALUES", held)
    frame = awkward(0).assign(w=np.arange(6000) % 7)
    repeated = frame.loc[frame.index.repeat(frame["w"])]
    assert is_exact(pt.tabulate(frame, "g", frequency="w"), expected(repeated, ["g"]))
    assert is_exact(pt.tabulate(frame.assign(w=frame["w"] / 10), "g", weights="w"), expected(frame, ["g"], weighted))


def test_the_interval_of_a_median_is_that_of_the_sign_test():
    sizes = [3, 10, 20, 50]
    ranks = np.concatenate([np.arange(1, n + 1) for n in sizes])
    numeric = pt.tabulate(ranks[:, None], np.repeat(sizes, sizes), numeric="x0").numeric
    lowest = [np.nan, *stats.binom.ppf(0.025, sizes[1:], 0.5)]
    np.testing.assert_array_equal(numeric["median_low"][1:], lowest)
    np.testing.assert_array_equal(numeric["median_high"][1:], np.array(sizes) + 1 - lowest)


@pytest.mark.parametrize("held", [1, 2**21])
def test_a_banner_with_too_many_groups_for_bins(held, monkeypatch):
    monkeypatch.setattr(quartiles, "_HELD_VALUES", held)
    monkeypatch.setattr("partita.summary.parts.quantiles._MOST_CELLS", 400)
    frame = awkward(6)
    assert is_exact(pt.tabulate(frame, ["g", "h"]), expected(frame, ["g", "h"]))
    noted(pt.tabulate(iter([frame]), ["g", "h"]), "no_quartiles")


def test_files(tmp_path, small_blocks):
    frame = awkward(1)
    frame.assign(g=frame["g"].replace("a", " a")).to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        assert is_exact(pt.tabulate(tmp_path / name, ["g", "h"]), expected(frame, ["g", "h"]))


def test_without_rows_they_are_within_their_error():
    frame = awkward(2)
    for data in (pt.summarize(frame, "g"), iter(pieces(frame, 1000))):
        table = pt.tabulate(data, "g")
        noted(table, "quartiles_from_bins", names=["signed", "zeros", "packed", "gapped"])
        assert is_within_its_error(table, expected(frame, ["g"]))
        assert table.numeric.query("variable == 'signed'")["quartile_error"].max() < 0.04


def reopened(summary, folder):
    summary.save(folder / "summary.partita")
    return pt.load(folder / "summary.partita")


@given(st.integers(0, 1000), st.sampled_from([60, 200, 3000]), st.sampled_from([0.1, 1, 4]), st.integers(1, 3))
def test_saved_weighted_summaries_are_within_their_error(tmp_path_factory, seed, n_rows, spread, n_files):
    frame, folder = awkward(seed, n_rows), tmp_path_factory.mktemp("saved")
    frame["w"] = np.random.default_rng(seed).lognormal(0, spread, n_rows)
    roles = {"numeric": list(frame.columns[:5]), "categorical": "h", "weights": "w"}
    first, *others = (reopened(pt.summarize(frame[i::n_files], "g", **roles), folder) for i in range(n_files))
    for other in others:
        first = reopened(first + other, folder)
    assert is_within_its_error(pt.tabulate(first), expected(frame, ["g"], weighted))


def test_the_error_of_a_saved_weighted_summary_is_a_few_rows_wide(tmp_path):
    frame = awkward(3, 1000).assign(w=1 + np.arange(1000) % 7)
    summary = pt.summarize(frame, "g", weights="w")
    assert is_exact(pt.tabulate(summary), expected(frame, ["g"], weighted))
    table = pt.tabulate(reopened(summary, tmp_path))
    noted(table, "quartiles_from_bins", names=lambda names: "signed" in names and "scale" not in names)
    assert table.numeric.query("variable == 'signed'")["quartile_error"].between(1e-6, 0.15).all()


def test_a_description_reads_the_rows_again_and_saves_its_quartiles(tmp_path):
    frame = awkward(4)
    described = pt.describe(frame, "g")
    described.save(tmp_path / "first.partita")
    pt.load(tmp_path / "first.partita").save(tmp_path / "second.partita")
    assert is_exact(described.tabulation, expected(frame, ["g"]))
    same_frame(pt.load(tmp_path / "second.partita").tabulation.numeric, described.tabulation.numeric)


def test_rows_that_have_changed_are_not_used(tmp_path, small_blocks):
    frame, path = awkward(5), tmp_path / "rows.csv"
    frame.to_csv(path, index=False)
    of_file = pt.describe(path, "g")
    path.unlink()
    values = frame.iloc[:, :5].to_numpy().copy()
    of_array = pt.describe(values, frame["g"].to_numpy())
    values[:, 0] += 1e-4
    for described in (of_file, of_array):
        assert "quartiles_from_bins" in codes(described.tabulation)
        assert is_within_its_error(described.tabulation, expected(frame, ["g"]))


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_description_saved_without_quartiles_shows_means(folder):
    described = pt.load(ROOT / "tests" / folder / "analysis.partita").description
    table = described.tabulation
    noted(table, "no_quartiles")
    assert set(table.variables["shown"]) == {"mean", "levels"}
    means = table.numeric.query("group != 'Total'").merge(described.numeric_by_group, on=["variable", "group"])
    assert len(means) == len(described.numeric_by_group)
    assert means["mean_x"].equals(means["mean_y"])


def test_a_saved_description_holds_no_value_of_a_small_group(tmp_path):
    pottery = pt.datasets.pottery()
    pt.describe(pottery, "Site").save(tmp_path / "sites.partita")
    medians = (
        pt.load(tmp_path / "sites.partita").tabulation.numeric.query("variable == 'Al'").set_index("group")["median"]
    )
    assert medians.dropna().to_dict() == {
        "Total": pottery["Al"].median(),
        "Llanedyrn": pottery.query("Site == 'Llanedyrn'")["Al"].median(),
    }
