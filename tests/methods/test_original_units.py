"""`scale` against R, and the way back to the original units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from partita.present.report import report_of
from tests.helpers import close, codes, facts, frozen, line, noted, refused, same_frame

OXIDES = ["Al", "Fe", "Mg", "Ca", "Na"]
FIGURES = ["statistic", "f", "df1", "df2", "p_value"]


@pytest.mark.parametrize("scale", ["log", "clr"])
def test_against_r(pottery, scale):
    result, wanted = pt.analyze(pottery, "Site", scale=scale), frozen("scales")[scale]
    close(result.manova.tests[FIGURES], wanted["tests"], atol=0)
    for means in (result.manova.means, result.manova.adjusted_means, result.discriminant.means):
        close(means[OXIDES], wanted["means"])
    close(result.description.numeric_by_group.pivot_table("mean", "group", "variable")[OXIDES], wanted["means"])
    close(result.manova.tukey.query("variable == 'Fe'")[["ratio", "low", "high"]], wanted["tukey_fe"], rtol=1e-6)
    close(result.discriminant.predict_proba(pottery), wanted["posterior"])
    axes = pt.pca(pottery, scale=scale, standardize=scale == "log").axes
    close(axes["eigenvalue"], wanted["eigenvalues"])
    assert "collinear" not in codes(result)


@pytest.mark.parametrize("scale", ["log", "clr"])
def test_terms_against_emmeans(complete, scale):
    sizes, wanted = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"], frozen("scales")[scale]
    result = pt.manova(complete, terms="species + sex", variables=sizes, scale=scale)
    means = result.marginal_means("species")
    close(means.pivot_table("mean", "group", "variable")[sizes], wanted["marginal_means"])
    assert ((means["low"] < means["mean"]) & (means["mean"] < means["high"])).all()
    ratios = result.term("species").tukey.query("variable == 'bill_length_mm'")
    close(ratios[["ratio", "low", "high"]], wanted["marginal_ratios"], rtol=1e-6)


def test_rows_left_out_of_a_composition(pottery):
    found = pt.discriminant(pottery, "Site", scale="clr").cross_validate()
    close(found.posteriors, frozen("scales")["clr"]["left_out"], atol=1e-9)


def test_a_covariate_is_not_transformed(pottery):
    result = pt.manova(pottery, "Site", scale="log", covariates="Al")
    close(result.tests[FIGURES], frozen("scales")["log"]["adjusted_tests"], atol=0)


def test_the_table_of_logarithms(pottery):
    numeric, wanted = pt.tabulate(pottery, "Site", scale={"Fe": "log"}).numeric, frozen("scales")["log"]
    iron = numeric.query("variable == 'Fe' and group != 'Total'")
    close(iron[["low", "high"]], wanted["interval_fe"])
    close(iron["geometric_sd"], wanted["gsd_fe"])
    close(iron[["q1", "median", "q3"]], wanted["quartiles_fe"])
    assert iron["sd"].isna().all()
    plain = pt.tabulate(pottery, "Site").numeric.query("variable != 'Fe'")
    same_frame(numeric.query("variable != 'Fe'")[plain.columns], plain)


def test_the_intervals_of_a_composition(pottery):
    described, table = pt.describe(pottery, "Site", scale="clr"), pt.tabulate(pottery, "Site", scale="clr")
    for figures in (described.numeric_by_group, table.numeric):
        own = figures.query("group == 'Llanedyrn'").set_index("variable").loc[OXIDES]
        close(own[["low", "high"]], frozen("scales")["clr"]["interval_llanedyrn"], rtol=1e-7)
    assert table.numeric["median"].isna().all()
    with refused("median_of_part", names=["Fe"]):
        pt.tabulate(pottery, "Site", scale="clr", medians="Fe")


def test_ranges_are_of_the_values(pottery):
    logged, plain = (pt.describe(pottery, "Site", scale=scale).ranges_by_group for scale in ("log", None))
    same_frame(logged[["variable", "level", "count"]], plain[["variable", "level", "count"]])


def test_ratios(pottery):
    result = pt.manova(pottery, "Site", scale={"Fe": "log"})
    iron, keys = result.means["Fe"], {"group": "Caldicot", "other": "Llanedyrn"}
    pair = line(result.differences, variable="Fe", **keys)
    close(pair["ratio"], iron["Caldicot"] / iron["Llanedyrn"])
    close(result.contrast({"Caldicot": 1, "Llanedyrn": -1}).estimates["Fe"], pair["ratio"])
    assert pair["low"] < pair["ratio"] < pair["high"]
    assert np.isnan([pair["difference"], line(result.differences, variable="Al", **keys)["ratio"]]).all()


def test_coefficients_apply_to_the_logarithms_of_parts(pottery):
    rule = pt.discriminant(pottery, "Site", scale="clr")
    close(np.log(pottery[OXIDES]) @ rule.coefficients + rule.intercept, rule.transform(pottery))


@given(st.integers(0, 99))
def test_the_size_of_a_row_and_the_order_of_parts_change_nothing(seed):
    pottery, random = pt.datasets.pottery(), np.random.default_rng(seed)
    other = pottery[random.permutation(OXIDES)].mul(random.lognormal(size=26), axis=0).assign(Site=pottery["Site"])
    ours, theirs = (pt.manova(frame, "Site", scale="clr") for frame in (pottery, other))
    same_frame(theirs.tests, ours.tests, rtol=1e-6)
    same_frame(*(x.means[OXIDES] / x.schema.transform.total for x in (ours, theirs)))


def test_no_part_has_a_contribution_of_its_own(pottery):
    result = pt.manova(pottery, "Site", scale="clr")
    with refused("parts_add_nothing"):
        _ = result.unique_contributions
    assert result.to_json()
    assert result.to_html()


def test_any_part_can_make_a_row_atypical(pottery):
    ours, theirs = (pt.discriminant(pottery, "Site", variables=x, scale="clr") for x in (OXIDES, OXIDES[::-1]))
    row = pottery.head(1).assign(Na=1e-9)
    assert ours.departures(row).abs().idxmax(axis=1).tolist() == ["Na"]
    same_frame(theirs.departures(pottery)[OXIDES], ours.departures(pottery), rtol=1e-6)
    same_frame(theirs.typicality(pottery), ours.typicality(pottery), rtol=1e-6)


def test_a_true_collinearity_among_parts_is_still_noted(pottery):
    noted(pt.manova(pottery.assign(copy=2 * pottery["Fe"]), "Site", scale="clr"), "collinear", rank=4)


@pytest.mark.parametrize("scale", ["log", "clr"])
def test_the_report_speaks_in_the_original_units(pottery, scale):
    result = pt.manova(pottery.assign(**1000 * pottery[OXIDES]), "Site", scale=scale)
    name = result.clear_variables[0]
    assert {name, f"{result.means[name].max():,.0f}"} <= facts(report_of(result).points[0])
    ax = result.plot("means", variables=name)
    ax = ax.axes[0] if hasattr(ax, "savefig") else ax
    ax.figure.canvas.draw()
    close([float(x.get_text().replace(",", "")) for x in ax.get_xticklabels()], np.exp(ax.get_xticks()))
    close(sorted(x.get_xdata()[0] for x in ax.lines[2::2]), np.log(sorted(result.means[name])))


def _percentages(total, digits):
    pottery = pt.datasets.pottery()
    parts = (100 * pottery[OXIDES].div(pottery[OXIDES].sum(axis=1), axis=0)).round(digits) * total / 100
    return parts.assign(Site=pottery["Site"], depth=np.random.default_rng(0).lognormal(1, 0.5, 26) * total / 100)


@pytest.mark.parametrize(("total", "digits"), [(100, 9), (100, 1), (100, 0), (1, 1), (1e6, 2)])
def test_parts_are_recognized(total, digits):
    frame = _percentages(total, digits)
    results = [pt.manova(pt.summarize(frame, "Site")), pt.pca(frame), pt.describe(frame, "Site")]
    for result in (*results, pt.tabulate(frame, "Site"), pt.analyze(frame, "Site")):
        sure, doubtful = _named_parts(result)
        assert sure | doubtful == set(OXIDES)
        assert sure >= set(OXIDES if digits > 1 else ["Al", "Fe", "Mg"])
        noted(result, "looks_like_parts", total=total)


def _named_parts(result):
    (note,) = (note for note in result.notes if note.code in ("looks_like_parts", "may_be_parts"))
    if note.code == "may_be_parts":
        return set(), set(note.parameters["names"])
    perhaps = note.parameters["perhaps"]
    return set(note.parameters["names"]), set(perhaps.parameters["names"] if perhaps else ())


@pytest.mark.parametrize("n", [12, 200])
def test_a_small_stranger_is_never_called_a_part(n):
    random = np.random.default_rng(n)
    for _ in range(20):
        frame = pd.DataFrame(100 * random.dirichlet([40, 20, 10, 5, 2], n), columns=list("abcde")).round(1)
        sure, doubtful = _named_parts(pt.pca(frame.assign(stranger=random.lognormal(-4.5, 0.3, n))))
        assert sure <= set("abcde") <= sure | doubtful


def test_one_column_is_described_on_logs():
    pottery = pt.datasets.pottery()
    ties, logs = pt.describe_column(pottery, "Fe", scale="log"), np.log(pottery[OXIDES])
    close(ties.numeric.set_index("variable")["correlation"]["Mg"], logs["Fe"].corr(logs["Mg"]))
    means = ties.levels.set_index("level")["mean"].sort_index()
    close(means.to_numpy(), np.exp(logs["Fe"].groupby(pottery["Site"].astype(str)).mean()).to_numpy())
    with refused("target_is_a_part"):
        pt.describe_column(pottery, "Fe", scale="clr")


def test_the_means_of_percentages_add_up_to_100():
    result = pt.manova(_percentages(100, 2), "Site", scale="clr", exclude="depth")
    close(result.means.sum(axis=1), 100)
    assert "looks_like_parts" not in codes(result)


def test_ordinary_data_are_not_taken_for_parts(iris):
    random = np.random.default_rng(0)
    for _ in range(40):
        means = 100 * random.dirichlet(np.ones(random.integers(2, 8)))
        assert "looks_like_parts" not in codes(pt.pca(means * random.lognormal(0, 0.03, (20, len(means)))))
    assert "looks_like_parts" not in codes(pt.pca(pd.get_dummies(iris, dtype=float)))
