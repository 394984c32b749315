"""Rows that belong to no group."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from calibration.members import Members, rejected
from partita.estimators import DiscriminantAnalysis
from partita.inference.counted_tails import EDGES
from partita.summary import moments

IRIS = pt.datasets.iris()
NUMBERS = IRIS.iloc[:, :4]
SLIP = NUMBERS.iloc[[0]].assign(**{"Sepal.Width": 35.0})


def test_separate_covariances_give_hotellings_predictive_law():
    found = pt.discriminant(IRIS, "Species", covariance="separate").typicality(IRIS)
    for group, rows in NUMBERS.groupby(IRIS["Species"]):
        gaps, (n, p) = (NUMBERS - rows.mean()).to_numpy(), rows.shape
        squares = (gaps @ np.linalg.inv(rows.cov()) * gaps).sum(axis=1)
        np.testing.assert_allclose(found[group], stats.f.sf(squares * n * (n - p) / (p * (n * n - 1)), p, n - p))


@pytest.mark.parametrize(
    "members",
    [
        Members(last_group="wider"),
        Members((8, 8, 8)),
        Members(last_group="another shape", fit="weights"),
        Members(last_group="wider", fit="gaps"),
        Members((15,) * 3, 60, "wider", fit="shrunk"),
        Members(law="Student"),
        Members(law="lognormal", fit="separate, weights"),
        Members((15,) * 3, 30, law="Student", fit="shrunk"),
        Members((60,) * 3, 10, law="lognormal", fit="triplicates"),
        Members((200,) * 3, law="Student", fit="gaps"),
    ],
    ids=str,
)
def test_about_one_member_in_a_hundred_is_rejected(members):
    first, last, warned, _ = (float(cell.strip("*")) for cell in rejected(members, 25, 5).values())
    assert 0.2 < first < 2.2
    assert 0.2 < last < 2.2
    assert warned == 0 or members.law != "normal"


def test_a_wide_group_is_allowed_for_when_only_the_pooled_scatter_was_kept(monkeypatch):
    monkeypatch.setattr(moments, "AFFORDABLE_SCATTER", 0)
    first, last, *_ = (float(cell.strip("*")) for cell in rejected(Members(last_group="wider"), 25, 5).values())
    assert 0.2 < first < 2.2
    assert 0.2 < last < 2.2


@pytest.mark.parametrize("options", [{}, {"covariance": "separate"}, {"shrinkage": 0.3}])
def test_reject_takes_the_rows_whose_every_typicality_is_below_it(options):
    rule = pt.discriminant(IRIS, "Species", **options)
    kept = rule.typicality(IRIS).max(axis=1) >= 0.2
    found = rule.predict(IRIS, reject=0.2)
    assert 10 < (~kept).sum() < 40
    assert found.notna().equals(kept)
    assert found[kept].tolist() == rule.predict_proba(IRIS).idxmax(axis=1)[kept].tolist()


def test_units_row_order_and_frequencies_change_nothing():
    twice = pd.concat([IRIS, IRIS]).sample(frac=1, random_state=0)
    scaled = NUMBERS * [1e-6, 1, 1e6, 3] + [0, 1e4, 0, 0]
    counted = pt.discriminant(scaled, IRIS["Species"], frequency=np.full(150, 2))
    rule = pt.discriminant(twice, "Species")
    np.testing.assert_allclose(counted.typicality(scaled), rule.typicality(IRIS), atol=1e-7)
    np.testing.assert_allclose(counted.departures(scaled), rule.departures(IRIS), atol=1e-6)


def test_departures_add_up_to_the_distance_and_name_the_variable():
    rule = pt.discriminant(IRIS, "Species", covariance="separate")
    squares = np.square(rule.departures(IRIS[:50])).sum(axis=1)
    np.testing.assert_allclose(stats.f.sf(squares / 4, 4, 46), rule.typicality(IRIS[:50])["setosa"])
    assert rule.departures(SLIP).idxmax(axis=1).tolist() == ["Sepal.Width"]


@pytest.mark.parametrize("width", [4, 40])
def test_predict_warns_of_one_wild_row_or_of_many_foreign_ones(width):
    members, random = Members((200,) * 3, width), np.random.default_rng(0)
    rule, new = members.fitted(random), members.rows(random, [1000] * 3)
    wild, foreign = new.copy(), new.copy()
    wild.loc[7, "v2"] += 400
    foreign.loc[:999, [f"v{j}" for j in range(width // 2)]] += np.resize([7, 7, -7], width // 2)
    with warnings.catch_warnings(action="error"):
        rule.predict(new), rule.predict(wild, reject=0.01)
    with pytest.warns(pt.DataWarning) as caught:
        assert all(rule.predict(rows).notna().all() for rows in (wild, foreign))
    one, many = (warning.message for warning in caught)
    assert one.code == many.code == "rows_fit_no_group"
    assert one.parameters["count"] == 1
    assert one.parameters["examples"][0].parameters["name"] == "v2"
    assert 500 < many.parameters["count"] <= 1000


@pytest.mark.parametrize("options", [{}, {"covariance": "separate"}, {"shrinkage": "auto"}])
def test_a_departure_where_the_fit_saw_no_spread_is_atypical(options):
    frame = IRIS.assign(dose=0.1, total=NUMBERS.sum(axis=1))
    rule = pt.discriminant(frame, "Species", **options)
    new = frame.iloc[[0] * 4].reset_index(drop=True).assign(dose=[0.1, np.nan, 0.2, 0.1])
    new.loc[3, "total"] += 0.05
    usual = pt.discriminant(IRIS, "Species", **options).typicality(IRIS[:1])["setosa"].item()
    np.testing.assert_allclose(rule.typicality(new)["setosa"], [usual, usual, 0, 0])
    assert rule.departures(new)[2:].idxmax(axis=1).tolist() == ["dose", "total"]
    assert rule.predict(new.drop(columns="dose"), reject=0.01).isna().tolist() == [False, False, False, True]
    as_array = new.drop(columns="Species").to_numpy()
    assert rule.predict(as_array, reject=0.01).isna().tolist() == [False, False, True, True]
    with pytest.warns(pt.DataWarning) as caught:
        rule.predict(new)
    assert [warning.message.parameters["count"] for warning in caught] == [2]


def test_rows_with_gaps_stay_unscored_and_no_rows_give_no_lines():
    rule, rows = pt.discriminant(IRIS, "Species"), NUMBERS[:3].assign(**{"Petal.Width": [0.2, np.nan, np.inf]})
    for score in (rule.typicality, rule.departures, rule.predict):
        with pytest.warns(pt.DataWarning) as caught:
            assert pd.DataFrame(score(rows)).isna().all(axis=1).tolist() == [False, True, True]
        assert [warning.message.code for warning in caught] == ["unscored_rows"]
        assert len(score(NUMBERS[:0])) == 0


def test_every_route_gives_the_same(tmp_path):
    rows, analysis = pd.concat([NUMBERS[:2], SLIP], ignore_index=True), pt.analyze(IRIS, "Species")
    wanted = analysis.discriminant.typicality(rows)
    analysis.save(tmp_path / "model.partita")
    pd.testing.assert_frame_equal(pt.load(tmp_path / "model.partita").discriminant.typicality(rows), wanted)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(analysis.discriminant)).typicality(rows), wanted)
    np.testing.assert_allclose(DiscriminantAnalysis().fit(NUMBERS, IRIS["Species"]).typicality(rows), wanted)
    pt.predict(tmp_path / "model.partita", rows, tmp_path / "out.csv", reject=0.01)
    written = pd.read_csv(tmp_path / "out.csv").fillna("")
    np.testing.assert_allclose(written["typicality"], wanted.max(axis=1))
    assert written["predicted"].tolist() == ["setosa", "setosa", ""]
    assert written["atypical_in"].tolist() == ["", "", "Sepal.Width"]


def test_dask_rejects_the_same_rows():
    frames = pytest.importorskip("dask.dataframe")
    rule, rows = pt.discriminant(IRIS, "Species"), pd.concat([NUMBERS, SLIP], ignore_index=True)
    lazy = frames.from_pandas(rows, npartitions=3)
    assert rule.predict(lazy, reject=0.01).compute().isna().equals(rule.predict(rows, reject=0.01).isna())
    np.testing.assert_allclose(rule.typicality(lazy).compute(), rule.typicality(rows))


def test_only_a_discriminant_rule_rejects(tmp_path):
    with pytest.raises(pt.DataError) as caught:
        pt.predict(pt.pca(NUMBERS), NUMBERS, tmp_path / "out.csv", reject=0.01)
    assert caught.value.code == "cannot_reject"


def test_a_fit_on_logs_measures_new_rows_on_logs():
    on_logs = pt.discriminant(np.log(NUMBERS), IRIS["Species"]).typicality(np.log(NUMBERS))
    np.testing.assert_allclose(pt.discriminant(IRIS, "Species", scale="log").typicality(IRIS), on_logs, atol=1e-9)


@pytest.mark.parametrize("fit", ["pooled", "separate", "gaps", "summary"])
def test_skewed_members_are_seldom_rejected(fit, tmp_path):
    members, random = Members((300,) * 3, law="mildly skewed", fit=fit), np.random.default_rng(0)
    rule, new = members.fitted(random), members.rows(random, [3000] * 3)
    assert 0.003 < rule.predict(new, reject=0.01).isna().mean() < 0.02
    assert rule.predict(new.iloc[:1, :-1] + 15, reject=0.01).isna().all()
    rule.save(tmp_path / "rule.partita")
    found = pt.load(tmp_path / "rule.partita").typicality(new)
    np.testing.assert_allclose(found, rule.typicality(new))
    np.testing.assert_array_equal(found.max(axis=1) < 0.01, rule.predict(new, reject=0.01).isna())


def long_tailed(n=60, seed=0):
    return Members(law="Student").rows(np.random.default_rng(seed), [n] * 3)


def test_the_counted_distances_are_those_of_fits_without_each_row():
    frame, (n, p) = long_tailed(), (59, 5)
    rule, (median, far) = pt.discriminant(frame, "group", covariance="separate"), stats.f.isf([0.5, 0.01], p, n - p)
    counted = rule._reader.add_up(rule._model.fit, rule._membership.count)
    for (_, own), shares in zip(frame.groupby("group"), counted, strict=True):
        rows = own.drop(columns="group").to_numpy()
        others = [np.delete(rows, i, axis=0) for i in range(len(rows))]
        gaps = rows - np.mean(others, axis=1)
        squares = np.array([gap @ np.linalg.solve(np.cov(rest.T), gap) for gap, rest in zip(gaps, others, strict=True)])
        strangeness = np.log(squares * n * (n - p) / (p * (n * n - 1)) / median) / np.log(far / median)
        np.testing.assert_allclose(shares * len(rows), np.histogram(strangeness, [-np.inf, *EDGES])[0], atol=1e-9)


def replicated(unit_size, n=60):
    frame = Members(law="lognormal").rows(np.random.default_rng(0), [n] * 3, unit_size, 0.9)
    return frame.assign(sample=np.arange(len(frame)) // unit_size)


def test_the_counted_distances_are_those_of_fits_without_each_unit():
    frame = replicated(2).drop(index=[0, 70]).assign(w=np.random.default_rng(1).uniform(1, 3, 178))
    incomplete = frame[:4].assign(group=[-1, -1, 0, 0], sample=[1, 500, 1, 501], v1=np.nan)
    rule = pt.discriminant(pd.concat([incomplete, frame]), "group", unit="sample", weights="w", covariance="separate")
    membership, units = rule._membership, rule._model.unit_means()
    counted = rule._reader.add_up(rule._model.fit, lambda rows: membership.count(rows, units))
    (medians, fars), sizes = membership._left_out.laws.landmarks, membership._spreads.sizes
    for group, own in frame.groupby("group"):
        rows, shares, squares = own.iloc[:, :5].to_numpy(), (own["w"] / own["w"].sum()).to_numpy(), []
        for row, unit in zip(rows, own["sample"], strict=True):
            rest = shares * (own["sample"] != unit).to_numpy()
            gap, scatter = row - rest @ rows / rest.sum(), np.cov(rows.T, aweights=rest, ddof=0) * rest.sum()
            squares.append(gap @ np.linalg.solve(scatter, gap) * (1 - 1 / sizes[group]))
        strangeness = np.log(squares / medians[group]) / np.log(fars[group] / medians[group])
        wanted = np.histogram(strangeness, [-np.inf, *EDGES[:-1], np.inf], weights=shares)[0]
        np.testing.assert_allclose(counted[group], wanted, atol=1e-9)


def test_a_unit_is_left_out_whatever_chunks_its_rows_are_in():
    frames, frame = pytest.importorskip("dask.dataframe"), replicated(3)
    scattered = frames.from_pandas(frame.sample(frac=1, random_state=0, ignore_index=True), npartitions=4)
    wanted = pt.discriminant(frame, "group", unit="sample")
    rule, new = pt.discriminant(scattered, "group", unit="sample"), replicated(1, 100)
    assert len(wanted.record()["tails"]) == 3
    np.testing.assert_allclose(rule.typicality(new), wanted.typicality(new), rtol=1e-6)


def test_a_group_that_lies_in_one_unit_does_not_let_outsiders_in():
    frame = replicated(3, 150)
    frame.loc[frame["group"] == 0, "sample"] = -1
    rule = pt.discriminant(frame, "group", unit="sample")
    assert rule.predict(frame.assign(v1=frame["v1"] + 100), reject=0.01).isna().all()


def test_replicates_with_few_rows_for_the_variables_lose_few_members():
    first, last, *_ = rejected(Members((45,) * 3, 30, law="lognormal", fit="shrunk, triplicates"), 10, 5).values()
    assert max(float(first.strip("*")), float(last.strip("*"))) < 2.2


def with_gaps(n):
    frame = long_tailed(n)
    return frame.mask((np.random.default_rng(0).random(frame.shape) < 0.3) & (frame.columns != "group"))


def test_a_rule_that_uses_incomplete_rows_keeps_the_tails_of_the_complete_ones():
    frame = with_gaps(400)
    rule, complete = pt.discriminant(frame, "group"), pt.discriminant(frame.dropna(), "group")
    assert rule.n > 5 * complete.n
    for found, wanted in zip(rule.record()["tails"], complete.record()["tails"], strict=True):
        np.testing.assert_allclose(found["knots"], wanted["knots"])


@pytest.mark.parametrize(
    "frame",
    [
        with_gaps(50),
        with_gaps(400).query("group > 0 or v0.isna() or v1.isna()"),
        with_gaps(400).assign(v5=lambda rows: rows["group"] + rows["v0"].isna() * rows["v1"].fillna(1)),
    ],
    ids=["few", "none in one group", "separated by one variable"],
)
def test_complete_rows_that_cannot_stand_for_the_others_are_not_counted(frame):
    rule, wanted = pt.discriminant(frame, "group"), pt.discriminant(pt.summarize(frame, "group"))
    np.testing.assert_allclose(rule.typicality(frame.dropna()), wanted.typicality(frame.dropna()))


def test_counted_tails_travel_with_the_rule_and_ignore_how_the_rows_came(tmp_path):
    frame, new = long_tailed(), long_tailed(200, 1)
    twice = pd.concat([frame, frame]).sample(frac=1, random_state=0)
    wanted = pt.discriminant(twice, "group").typicality(new)
    twice.to_csv(tmp_path / "rows.csv", index=False)
    pt.analyze(tmp_path / "rows.csv", "group").save(tmp_path / "first.partita")
    pt.load(tmp_path / "first.partita").save(tmp_path / "second.partita")
    for rule in (
        pt.load(tmp_path / "second.partita").discriminant,
        pickle.loads(pickle.dumps(pt.discriminant(twice, "group"))),
        pt.discriminant(frame, "group", frequency=np.full(len(frame), 2)),
    ):
        np.testing.assert_allclose(rule.typicality(new), wanted, rtol=1e-6)
    assert not np.allclose(pt.discriminant(pt.summarize(twice, "group")).typicality(new), wanted, rtol=0.1)


def test_rows_that_have_changed_since_the_fit_are_not_counted(tmp_path):
    frame, path = long_tailed(5000), tmp_path / "rows.csv"
    frame.to_csv(path, index=False)
    rule, wanted = pt.discriminant(path, "group"), pt.discriminant(pt.summarize(path, "group")).typicality(frame)
    long_tailed(5000, 1).to_csv(path, index=False)
    with pytest.warns(pt.DataWarning) as caught:
        np.testing.assert_allclose(rule.typicality(frame), wanted, rtol=1e-6)
    assert [warning.message.code for warning in caught] == ["rows_not_counted"]


def test_saved_tails_tell_of_no_single_row():
    frame = long_tailed(40).assign(w=np.random.default_rng(0).uniform(1, 9, 120))
    tails = pt.discriminant(frame, "group", weights="w").record()["tails"]
    assert len(tails) == 3
    for one in tails:
        assert (-np.diff(np.exp(one["log_shares"][1:]))).min() >= 5 / len(frame)


def test_one_slip_among_the_fitted_rows_does_not_let_outsiders_in():
    members, random = Members((100,) * 3), np.random.default_rng(0)
    frame, new = members.rows(random, members.sizes), members.rows(random, [100] * 3)
    frame.loc[0, "v0"] += 30
    assert pt.discriminant(frame, "group").predict(new.assign(v1=new["v1"] + 8), reject=0.01).isna().mean() > 0.95


def test_a_rare_value_that_many_members_share_is_kept():
    frame = pd.DataFrame({"x": np.tile([0.0] * 1900 + [1.0] * 100, 2) + np.repeat([0, 50], 2000)})
    rule = pt.discriminant(frame, np.repeat(["a", "b"], 2000))
    assert rule.predict(pd.DataFrame({"x": [0, 1, 3]}), reject=0.01).isna().tolist() == [False, False, True]


def test_wide_tables_whose_rank_rounding_blurs_can_be_scored():
    members, random = Members((40,) * 3, 200, "wider", fit="shrunk"), np.random.default_rng(12)
    frame = members.rows(random, members.sizes)
    assert pt.discriminant(frame, "group", shrinkage="auto").predict(frame, reject=0.01).notna().all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("law", ["normal", "lognormal", "Likert"])
@pytest.mark.parametrize(
    ("sizes", "width", "shrinkage"), [((15,) * 3, 30, None), ((20, 9, 2, 1), 60, "auto"), ((40,) * 3, 200, "auto")]
)
def test_with_few_rows_the_order_and_signs_of_columns_and_the_names_of_groups_change_nothing(
    sizes, width, shrinkage, law, seed
):
    members, random = Members(sizes, width, law=law), np.random.default_rng(seed)
    frame, new = members.rows(random, sizes), members.rows(random, [30] * len(sizes))
    wanted = pt.discriminant(frame, "group", shrinkage=shrinkage).typicality(new)
    columns, signs = random.permutation(frame.columns[:-1]), random.choice([-1, 1], width)
    rule = pt.discriminant(frame[columns] * signs, -frame["group"], shrinkage=shrinkage)
    np.testing.assert_allclose(rule.typicality(new[columns] * signs).iloc[:, ::-1], wanted, atol=1e-6)


def test_with_few_rows_it_does_not_matter_where_a_total_stands():
    members, random = Members((15,) * 3, 30), np.random.default_rng(0)
    frame, new = (members.rows(random, [n] * 3).eval("total = v0 + v1") for n in (15, 30))
    new.loc[0, "total"] += 0.05
    last, first = (pt.discriminant(rows, "group") for rows in (frame, frame.iloc[:, ::-1]))
    np.testing.assert_allclose(first.typicality(new), last.typicality(new), atol=1e-6)
    assert (last.typicality(new).max(axis=1) == 0).tolist() == [True] + [False] * 89
    assert last.departures(new).abs().idxmax(axis=1)[0] == "total"
