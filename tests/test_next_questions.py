"""Pairs, selection, assumptions and effects, against answers frozen from car and stats by frozen/next.R."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from partita.numerics.studentized_range import range_critical_value, range_tail
from tests.helpers import DATASETS, close, frozen, line, mixed, noted, printed, same_frame, wilks

R = frozen("next")
Y = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
F_TEST = ["statistic", "f", "df1", "df2"]


@pytest.fixture
def complete(penguins):
    return penguins.dropna()


@pytest.fixture
def result(complete):
    return pt.manova(complete, "species", exclude="year")


@pytest.mark.parametrize(
    ("name", "by", "covariates"),
    [
        ("two_way", ["species", "sex"], None),
        ("three_way", ["species", "sex", "year"], None),
        ("with_covariate", ["species", "sex"], "body_mass_g"),
        ("one_way_covariate", "species", "body_mass_g"),
    ],
)
def test_type_two_effects(complete, name, by, covariates):
    effects = pt.manova(complete, by, variables=Y, covariates=covariates).effects
    assert set(effects.index.get_level_values("effect")) == set(R[name])
    for effect, wanted in R[name].items():
        close(effects.loc[effect][F_TEST], wanted)


def test_an_empty_cell_costs_the_interaction_a_degree_of_freedom(complete):
    holed = complete.query("not (species == 'Gentoo' and year == 2007)")
    close(
        pt.manova(holed, ["species", "year"], variables=Y).effects.loc["species:year", "wilks"][F_TEST], R["empty_cell"]
    )


def test_mancova(complete):
    result = pt.manova(complete, "species", variables=Y, covariates="body_mass_g")
    close(result.tests[F_TEST], R["one_way_covariate"]["species"])
    close(result.adjusted_means, R["adjusted_means"])
    close(result.contrast({"Adelie": 1, "Gentoo": -1}).tests[F_TEST], R["adjusted_pair"])
    close(line(result.pairs, group="Adelie", other="Gentoo")["f"], R["adjusted_pair"][0][1])
    with pytest.raises(pt.DataError, match="'sex' is not numeric"):
        pt.manova(complete, "species", covariates="sex")


def test_contrasts_that_span_the_groups_give_the_overall_test(result):
    same_frame(result.contrast(["Adelie", "Gentoo", {"Adelie": 1, "Gentoo": -1}]).tests, result.tests)
    with pytest.raises(pt.DataError, match="add up to 0"):
        result.contrast({"Adelie": 1})


def test_tukey(result):
    table = result.tukey.query("variable == 'bill_depth_mm'")
    close(-table[["difference", "high", "low"]], np.array(R["tukey"])[:, :3], rtol=1e-7)
    close(table["p_adjusted"], np.array(R["tukey"])[:, 3], atol=1e-8)


def test_games_howell(result, complete):
    wanted = stats.tukey_hsd(*(part for _, part in complete.groupby("species")["body_mass_g"]), equal_var=False)
    table, upper = result.games_howell.query("variable == 'body_mass_g'"), np.triu_indices(3, 1)
    close(table["p_adjusted"], wanted.pvalue[upper], atol=1e-9)
    close(table["low"], wanted.confidence_interval().low[upper], rtol=1e-8)


@pytest.mark.parametrize("df", [1, 2.5, 12, 31, 5000])
def test_studentized_range(df):
    q = np.array([0, 0.5, 3, 6, 40])
    close(range_tail(q, 2, np.array(df)), 2 * stats.t.sf(q / np.sqrt(2), df), rtol=1e-8, atol=0)
    for k in (3, 60):
        close(range_tail(q[1:4], k, np.array(df)), stats.studentized_range.sf(q[1:4], k, df), rtol=1e-7, atol=1e-10)
        close(stats.studentized_range.sf(range_critical_value(0.05, k, np.array([df])), k, df), [0.05], rtol=1e-6)


def test_unique_contributions(result, complete):
    close(result.unique_contributions["f"], R["removal"])
    sd = np.sqrt(np.diag(result.within))
    close(result.unique_contributions["tolerance"], 1 / np.diag(np.linalg.inv(result.within / np.outer(sd, sd))))


def test_stepwise_selection_of_iris(iris):
    """The steps that the SAS/STAT User's Guide prints for PROC STEPDISC."""
    selection = pt.manova(iris, "Species").select()
    assert selection.variables == ("Petal.Length", "Sepal.Width", "Petal.Width", "Sepal.Length")
    for got, text in zip(selection.steps["f"], ["1180.16", "43.04", "34.57", "4.72"], strict=True):
        printed(got, text)
    assert selection.tests["optimistic"].all()
    noted(selection, "optimistic")


@pytest.mark.parametrize("direction", ["forward", "backward", "stepwise"])
def test_each_step_is_the_ratio_of_two_fits(direction):
    random = np.random.default_rng(3)
    groups = np.arange(400) % 3
    a, b = random.normal(size=(2, 400)) + np.array([groups, groups]) * 0.5
    frame = pd.DataFrame(
        {"a": a, "b": b, "blend": a + b + random.normal(0, 0.6, 400), "noise": random.normal(size=400)}
    )
    selection = pt.manova(frame, groups).select(direction, enter=0.1, remove=0.1)
    chosen, before = (set(frame), wilks(pt.manova(frame, groups))) if direction == "backward" else (set(), 1)
    for step in selection.steps.itertuples():
        chosen ^= {step.variable}
        after = wilks(pt.manova(frame, groups, variables=sorted(chosen)))
        close([step.wilks, step.partial_wilks], [after, min(after / before, before / after)])
        before = after
    assert chosen == set(selection.variables)
    assert "noise" not in chosen


def test_johansen_on_one_variable_is_welch(complete):
    test = pt.manova(complete, "species", variables="bill_depth_mm").johansen
    close([test.f, test.df1, test.df2, test.p_value], R["welch"], atol=0)


@pytest.mark.parametrize("n_variables", [4, 10])
def test_the_verdict_holds_its_level_where_wilks_fails(n_variables):
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 60, 30])
    spread, rejected = np.where(groups == 2, 3, 1)[:, None], []
    for _ in range(2000):
        result = pt.manova(random.normal(size=(290, n_variables)) * spread, groups)
        rejected.append([result.verdict.p_value < 0.05, result.tests["p_value"].iloc[0] < 0.05])
        if rejected[-1] == [False, True] and len(rejected) < 20:
            assert str(result).startswith("There is no clear evidence")
    verdict_rate, wilks_rate = np.mean(rejected, axis=0)
    print(f"{n_variables} variables: verdict {verdict_rate:.1%}, Wilks {wilks_rate:.1%}")
    assert 0.035 <= verdict_rate <= 0.065
    assert wilks_rate > 0.3


@pytest.mark.parametrize(("size", "shift"), [(30, 0.4), (50, 3), (800, 2)])
def test_the_effect_interval_covers_the_true_effect(size, shift):
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], size)
    means = shift * np.array([[1, 0.3, 0], [-1, 0.3, 0], [0, -0.6, 0]])
    true = 1 - np.linalg.det(np.eye(3) + means.T @ means / 3) ** -0.5
    intervals = [
        pt.manova(random.normal(size=(3 * size, 3)) + means[groups], groups).effect_interval for _ in range(400)
    ]
    assert 0.92 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.985


def test_mardia_and_distances(result, complete):
    checks = result.check_rows(complete)
    close(checks.mardia["coefficient"], R["mardia"])
    close(checks.distances.iloc[::9], R["distances"])
    assert checks.distances.index.equals(complete.index)


def test_a_typing_error_is_the_outlier(iris):
    iris.loc[77, "Sepal.Width"] = 6.0
    assert pt.manova(iris, "Species").check_rows().outliers.index.tolist() == [77]


def test_second_passes_refuse_other_rows(iris):
    result = pt.manova(iris, "Species")
    for other in (iris.head(149), iris.replace(5.1, 5.2)):
        with pytest.raises(pt.DataError, match="not the rows"):
            result.check_rows(other)
    with pytest.raises(pt.DataError, match="Pass the data"):
        pt.manova(pt.summarize(iris, "Species")).check_rows()
    with pytest.raises(pt.DataError, match="iterator is spent"):
        pt.manova(iter([iris]), "Species").check_rows()


def test_permutations_approach_the_full_enumeration():
    values = np.random.default_rng(1).normal(size=(8, 2))
    splits = [np.isin(range(8), chosen) for chosen in itertools.combinations(range(8), 3)]
    all_wilks = np.array([wilks(pt.manova(values, split)) for split in splits])
    test = pt.manova(values, splits[7]).permutation_test()
    assert test.p_value == pytest.approx(np.mean(all_wilks <= all_wilks[7]), abs=0.015)
    assert pt.manova(values[::-1], splits[7][::-1]).permutation_test().p_value == test.p_value


def test_frequency_is_the_expanded_table():
    frame = mixed(0).assign(f=np.arange(120) % 4, c=np.cos(np.arange(120)))
    counted = pt.manova(frame, "g", frequency="f")
    expanded = pt.manova(frame.loc[frame.index.repeat(frame["f"])], "g", exclude="f")
    for name in ["pairs", "tukey", "games_howell", "unique_contributions"]:
        same_frame(getattr(counted, name), getattr(expanded, name), rtol=1e-8)
    same_frame(counted.check_rows().mardia, expanded.check_rows().mardia)
    close([counted.box_m.chi2, counted.johansen.f], [expanded.box_m.chi2, expanded.johansen.f])


def test_bootstrap_ellipses_match_the_multinomial_variance():
    result = pt.ca(pt.datasets.caith())
    ellipses = result.bootstrap(4000).ellipses
    standard, profile = (
        result.columns.standard_coordinates.to_numpy()[:, :2],
        result.rows.profiles.loc["dark"].to_numpy(),
    )
    covariance = (
        standard.T @ (np.diag(profile) - np.outer(profile, profile)) @ standard / result.observed.loc["dark"].sum()
    )
    radii = np.sqrt(np.linalg.eigvalsh(covariance) * stats.chi2.ppf(0.95, 2))
    close(ellipses.loc["row", "dark"][["minor_radius", "major_radius"]], radii, rtol=0.05)
    same_frame(result.bootstrap(50).ellipses, result.bootstrap(50).ellipses, rtol=0)


def test_axis_guide():
    result = pt.ca(pt.datasets.caith())
    close(result.axis_guide["chi2"], result.n * result.axes["eigenvalue"][::-1].cumsum()[::-1])
    assert result.axis_guide["df"].tolist() == [12, 6, 2]
    assert result.axis_guide["above_average"].tolist() == [True, False, False]


def test_everything_is_in_the_command_and_the_report(run, tmp_path):
    options = (
        "--by species,sex --exclude year --contrast X --select stepwise --check-rows --permutations 99 --cross-validate"
    )
    arguments = [
        "analyze",
        DATASETS / "penguins.csv",
        *(word.replace("X", "Adelie / male") for word in options.split()),
    ]
    _, output, _ = run(*arguments, "--full", "--html", tmp_path / "r.html", "--excel", tmp_path / "r.xlsx")
    titles = [
        "Effects (type II",
        "Pairs of groups",
        "Games–Howell",
        "Unique contributions",
        "Unequal spreads",
        "Mardia",
    ]
    titles += ["Tests of the contrast", "Stepwise selection keeps", "99 random groupings", "True by predicted"]
    for title in [*titles, "Classification functions"]:
        assert title in output
        assert title in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert {"contrast", "selection", "row_checks", "permutation_test", "cross_validation"} < set(
        json.loads(run(*arguments, "--json")[1])
    )
    assert (
        "Confidence ellipses" in run("ca", DATASETS / "caith.csv", "--bootstrap", 100, "--html", tmp_path / "r.html")[1]
    )


def unequal_spreads(seed, sizes, sds, n_variables=4):
    random, groups = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    values = random.normal(size=(len(groups), n_variables)) * np.array(sds)[groups, None]
    return pd.DataFrame(values).add_prefix("x").assign(g=groups)


@pytest.mark.parametrize(("sizes", "sds"), [((200, 60, 30, 4), (1, 1, 3, 1)), ((30,) * 6, (1, 1, 1, 1, 1, 3))])
def test_the_verdict_is_not_too_quick_with_a_tiny_group_or_equal_sizes(sizes, sds):
    rate = np.mean([pt.manova(unequal_spreads(seed, sizes, sds), "g").verdict.p_value < 0.05 for seed in range(1500)])
    assert rate <= 0.065


def test_no_sentence_contradicts_the_verdict():
    frame = unequal_spreads(0, (200, 60, 30), (1, 1, 3))
    result = pt.analyze(frame, "g")
    assert result.description.numeric["p_adjusted"].min() < 0.05 < result.manova.verdict.p_value
    assert "No variable clearly tells" in str(result)
    assert "clear effect" not in str(pt.manova(frame.assign(h=np.arange(290) % 2), ["g", "h"]))


def test_weights_do_not_make_outliers():
    random, groups = np.random.default_rng(0), np.arange(150) % 3
    results = (pt.manova(random.normal(size=(150, 4)), groups, weights=random.lognormal(size=150)) for _ in range(200))
    assert np.mean([len(result.check_rows().outliers) > 0 for result in results]) < 0.08


def test_a_point_with_few_counts_gets_no_ellipse():
    ellipses = pt.ca(np.array([[50, 30, 20], [20, 50, 30], [30, 20, 50], [2, 0, 0]])).bootstrap().ellipses
    assert ellipses["major_radius"].isna().tolist() == [False] * 3 + [True] + [False] * 3
    assert not ellipses.loc[("row", 3), "excludes_centre"]
