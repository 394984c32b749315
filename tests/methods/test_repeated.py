import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import partita as pt
from tests.helpers import close, frozen, noted, pieces, refused, same_frame

R = frozen("repeated")
WEEKS = "week{week}"
DESIGNS = {
    "alone": ("one", {"repeated": WEEKS}),
    **{f"crossed_{t}": ("one", {"repeated": WEEKS, "by": ["a", "b"], "ss_type": t}) for t in (2, 3)},
    **{f"additive_{t}": ("one", {"repeated": WEEKS, "terms": "a + b", "ss_type": t}) for t in (2, 3)},
    **{f"covariate_{t}": ("one", {"repeated": WEEKS, "by": "a", "covariates": "age", "ss_type": t}) for t in (2, 3)},
    "two_within": ("two", {"repeated": "{phase}_{hour}", "by": "a"}),
    "many": ("many", {"repeated": "t{t}", "by": "b"}),
}


def wide(name="one"):
    return pd.DataFrame(R["data"][name])


def long():
    rows = wide().assign(subject=[f"s{i}" for i in range(34)])
    return pd.wide_to_long(rows, "week", "subject", "time").rename(columns={"week": "y"}).reset_index()


def fit_long(rows, **options):
    return pt.manova(rows, **{"by": "a", "variables": "y", "unit": "subject", "repeated": "time", **options})


def same_tests(got, wanted, rtol=1e-8):
    for name in ("effects", "univariate", "sphericity"):
        close(getattr(got, name), getattr(wanted, name), rtol, 1e-10)


@pytest.mark.parametrize("design", DESIGNS)
def test_agrees_with_car(design):
    name, options = DESIGNS[design]
    result, wanted = pt.manova(wide(name), **options), R[design]
    singly, sphericity = result.univariate.droplevel("variable"), result.sphericity.droplevel("variable")
    assert list(singly.index) == list(wanted["univariate"])[1:]
    for term, (squares, df1, error, df2, f, p) in list(wanted["univariate"].items())[1:]:
        close(singly.loc[term, ["eta2", "df1", "df2", "f", "p_value"]], [squares / (squares + error), df1, df2, f, p])
    for term, tests in list(wanted["effects"].items())[1:]:
        close(result.effects.loc[term, ["statistic", "f", "df1", "df2"]], tests)
    for term, test in (wanted["mauchly"] or {}).items():
        close(sphericity.loc[term, ["mauchly", "p_value"]], test)
        close(sphericity.loc[term, ["gg_epsilon", "p_gg", "hf_epsilon", "p_hf"]], wanted["corrected"][term])


def test_several_variables_agree_with_car():
    result = pt.manova(wide("doubly"), "a", repeated="{variable}_{time}")
    for ours, theirs in {"a": "a:level", "time": "time", "a:time": "a:time"}.items():
        close(result.effects.loc[ours, ["statistic", "f", "df1", "df2"]], R["doubly"]["effects"][theirs])
    alone = pt.manova(wide("doubly"), "a", repeated="v_{time}")
    close(result.sphericity.xs("v", level="variable"), alone.sphericity)
    same_frame(
        result.term("a:time").differences.query("variable == 'v'").reset_index(drop=True),
        alone.term("a:time").differences,
    )


@pytest.mark.parametrize(
    ("model", "options"), [("crossed", {"by": ["a", "b"]}), ("additive", {"terms": "a + b", "covariates": "age"})]
)
def test_follow_ups_agree_with_emmeans(model, options):
    result = pt.manova(wide(), repeated=WEEKS, **options)
    wanted = {name: pd.DataFrame(table) for name, table in R["followed"][model].items()}
    for name, term in {"week": "week", "a": "a", "a_week": "a:week"}.items():
        means = result.marginal_means(term)
        close(means[["mean", "se", "df"]], wanted[name][["emmean", "SE", "df"]])
        assert (means["low"] <= wanted[name]["lower.CL"] + 1e-9).all()
    for name, term in {"week": "week", "a": "a", "week_in_a": "a:week", "a_in_week": "week:a"}.items():
        close(result.term(term).differences["difference"], wanted[f"pairs_{name}"]["estimate"])
    close(result.term("week").trends[["estimate", "se", "p_value"]], wanted["trends"][["estimate", "SE", "p.value"]])


def test_a_term_at_one_level_of_another():
    result, wanted = pt.manova(wide(), ["a", "b"], repeated=WEEKS), R["followed"]["crossed"]
    in_group, in_week = result.term("week", within={"a": "a2"}), result.term("a", within={"week": 3})
    close(in_group.differences["difference"], [x["estimate"] for x in wanted["pairs_week_in_a"] if x["a"] == "a2"])
    close(in_week.marginal_means["se"], [x["SE"] for x in wanted["a_week"] if x["week"] == 3])
    close(in_week.pairs["p_adjusted"], in_week.differences["p_adjusted"])


def test_pairs_of_occasions_are_paired_t_tests():
    rows = wide()
    first, test = (
        pt.manova(rows, repeated=WEEKS).term("week").differences.iloc[0],
        stats.ttest_rel(rows["week0"], rows["week1"]),
    )
    close(first[["low", "high"]], test.confidence_interval(1 - 0.05 / 6))
    close(first["p_adjusted"], 6 * test.pvalue)


def test_two_occasions_are_a_manova_of_the_change():
    rows = wide()
    result = pt.manova(rows, "a,b", repeated={"time": ["week0", "week1"]})
    change = pt.manova(rows.assign(change=rows["week1"] - rows["week0"]), "a,b", variables="change")
    close(result.effects.loc["a:time"], change.effects.loc["a"])
    assert result.sphericity.empty


def test_profiles():
    rows, result = wide(), pt.manova(wide(), "a", repeated=WEEKS)
    close(result.means, rows.groupby("a")[["week0", "week1", "week3", "week8"]].mean())
    limits = stats.ttest_1samp(rows.query("a == 'a3'")["week8"], 0).confidence_interval()
    close(result.mean_intervals.iloc[-1][["low", "high"]], limits)
    lines = result.plot().get_lines()
    close([line.get_ydata() for line in lines], result.means)


def test_more_occasions_than_subjects():
    rows = wide("many")
    result = pt.manova(rows, "b", repeated="t{t}")
    noted(result, "no_multivariate_test", names=["t", "b:t"])
    assert result.effects.loc["t", "f"].isna().all()
    assert result.clear_effects["t"]
    # Box's ε, from the doubly centred covariance.
    values = rows.filter(like="t")
    residuals = (values - values.groupby(rows["b"]).transform("mean")).to_numpy()
    centred = np.cov(residuals - residuals.mean(axis=1, keepdims=True), rowvar=False)
    close(result.sphericity["gg_epsilon"], [centred.trace() ** 2 / 11 / np.square(centred).sum()] * 2)


def test_verdict_holds_where_the_multivariate_test_fails():
    random, groups, found = np.random.default_rng(3), np.repeat([0, 1], [40, 8]), []
    for _ in range(40):
        values = random.normal(size=(48, 12)) * (1 + 2 * groups[:, None])
        result = pt.manova(pd.DataFrame(values).add_prefix("t").assign(g=groups), "g", repeated="t{t}")
        found.append(result.effects.loc[("g:t", "wilks"), ["p_verdict", "p_value"]] < 0.05)
    ours, textbook = np.mean(found, axis=0)
    assert ours <= 0.1 < 0.8 < textbook


@given(st.integers(0, 1000), st.integers(1, 130))
def test_form_order_and_batches_change_nothing(seed, cut):
    rows = long().sample(frac=1, random_state=seed)
    wanted = pt.manova(wide(), "a", repeated=WEEKS, covariates="age")
    same_tests(fit_long(pieces(rows, cut), covariates="age"), wanted)
    same_tests(pt.manova(pieces(wide(), cut % 33 + 1), "a", repeated=WEEKS, covariates="age"), wanted)


def test_units_and_offsets_change_nothing():
    rows = long()
    same_tests(fit_long(rows.assign(y=rows["y"] * 1e-9)), fit_long(rows))
    levels = rows["subject"].str[1:].astype(int) * 1e7
    close(fit_long(rows.assign(y=rows["y"] + levels)).effects.loc["a:time"], fit_long(rows).effects.loc["a:time"], 1e-6)


def test_engine():
    frames = pytest.importorskip("dask.dataframe")
    same_tests(fit_long(frames.from_pandas(long(), npartitions=5)), fit_long(long()))
    rows = frames.from_pandas(wide(), npartitions=12)
    same_tests(pt.manova(rows, "a", repeated=WEEKS), fit_long(long()))


def test_frequencies_are_copies():
    rows = wide().assign(count=1 + np.arange(34) % 3)
    copies = rows.loc[rows.index.repeat(rows["count"])]
    same_tests(pt.manova(rows, "a", repeated=WEEKS, frequency="count"), pt.manova(copies, "a", repeated=WEEKS))


def test_logarithms():
    rows = long()
    result, plain = fit_long(rows.assign(y=np.exp(rows["y"])), scale="log"), fit_long(rows)
    same_tests(result, plain)
    close(result.means, np.exp(plain.means))
    close(result.term("time").differences["ratio"], np.exp(plain.term("time").differences["difference"]))
    columns = wide().assign(**np.exp(wide().filter(like="week")))
    close(
        pt.manova(columns, "a", repeated=WEEKS, scale="log").marginal_means("a")["mean"],
        result.marginal_means("a")["mean"],
    )


def test_incomplete_subjects_are_named_but_not_saved(tmp_path):
    rows = long().replace({"s3": "Ada", "s20": "Bob"})
    rows = rows[(rows["subject"] != "Ada") | (rows["time"] != 8)]
    rows.loc[(rows["subject"] == "Bob") & (rows["time"] == 1), "y"] = np.nan
    result = fit_long(rows)
    assert (result.n, result.left_out) == (32, ("Ada", "Bob"))
    assert "Ada" in noted(result, "subjects_left_out", count=2)
    same_tests(result, fit_long(rows[~rows["subject"].isin(["Ada", "Bob"])]))
    result.save(path := tmp_path / "saved.partita")
    assert "Ada" not in zipfile.Path(path, "partita.json").read_text()
    loaded = pt.load(path)
    same_tests(loaded, result, 0)
    assert (loaded.n_left_out, loaded.left_out) == (2, ())
    same_frame(loaded.term("a:time").differences, result.term("a:time").differences)


def test_a_wide_table_names_incomplete_subjects_by_their_identifier():
    rows = wide().assign(id=[f"p{i}" for i in range(34)])
    rows.loc[5, "week3"] = np.nan
    assert pt.manova(rows, repeated=WEEKS).left_out == pt.manova(rows, repeated=WEEKS, unit="id").left_out == ("p5",)


def test_several_rows_for_one_occasion_are_averaged():
    rows = long()
    result = fit_long(pd.concat([rows.assign(y=rows["y"] + rows.index), rows.assign(y=rows["y"] - rows.index)]))
    noted(result, "rows_averaged", count=34, most=2)
    same_tests(result, fit_long(rows))


def test_order_and_choice_of_occasions():
    rows = long().replace({"time": {0: "baseline", 1: "week 2", 3: "week 10", 8: "follow-up"}})
    assert fit_long(rows).levels["time"] == ("baseline", "week 2", "week 10", "follow-up")
    chosen = fit_long(rows, repeated={"time": ["week 2", "baseline"]})
    same_tests(chosen, pt.manova(wide(), "a", repeated={"time": ["week1", "week0"]}))


def test_columns_that_are_no_repeated_measures_are_set_aside():
    result = fit_long(long().assign(days=long()["time"] * 7), variables=None)
    assert list(result.variables) == ["y"]
    assert result.schema.set_aside["age"] is pt.Reason.SAME_ON_ALL_OCCASIONS
    assert result.schema.set_aside["days"] is pt.Reason.SAME_FOR_ALL_SUBJECTS


def test_a_baseline_of_zero_has_no_test_of_its_own():
    rows = wide()
    result = pt.manova(rows.assign(week0=0), "a", repeated=WEEKS)
    assert result.term("week:a").differences["p_adjusted"].isna().tolist() == [True] * 3 + [False] * 9
    close(result.marginal_means("a:week")["mean"].iloc[3::4], rows.groupby("a")["week8"].mean())


def test_shares_that_add_up_have_no_test_between_subjects():
    rows = wide()
    values = np.exp(rows.filter(like="week") / 3)
    result = pt.manova(rows.assign(**(shares := values.div(values.sum(axis=1), axis=0))), "a", repeated=WEEKS)
    noted(result, "scores_do_not_vary", names=["a"])
    close(result.means, shares.groupby(rows["a"]).mean())
    assert result.effects.loc["a:week"].notna().all(axis=None)


@pytest.mark.parametrize(
    ("code", "change", "options"),
    [
        ("subject_in_two_groups", lambda x: x.assign(a=x["a"].mask(x.index == 0, "a9")), {}),
        ("varies_within_subject", lambda x: x.assign(age=x["age"] + x["time"]), {"covariates": "age"}),
        ("missing_in_design", lambda x: x.assign(subject=x["subject"].mask(x.index == 7)), {}),
        ("infinite_value", lambda x: x.assign(y=x["y"].mask(x.index == 7, np.inf)), {}),
        ("one_occasion", lambda x: x[x["time"] == 0], {}),
        ("too_few_subjects", lambda x: x[x["time"].rank(method="dense") != x.index % 34 % 4 + 1], {}),
        ("too_few_subjects", lambda x: x.assign(a=x["subject"]), {}),
        ("nothing_is_repeated", None, {"variables": "age"}),
        ("repeated_needs_unit", None, {"unit": None}),
        ("factor_within_and_between", None, {"by": ["a", "time"]}),
        ("factor_within_and_between", None, {"terms": "a*time"}),
        ("unknown_occasion", None, {"repeated": {"time": [0, 5]}}),
        ("pattern_fits_no_column", None, {"repeated": "x{time}"}),
        ("unused_option", None, {"strata": "b"}),
        ("unused_option", None, {"incomplete": "use"}),
    ],
)
def test_refusals(code, change, options):
    with refused(code):
        fit_long(change(long()) if change else long(), **options)


def test_refusals_in_wide_form():
    with refused("pattern_lacks_columns", names=["post_3"]):
        pt.manova(wide("two").drop(columns="post_3"), repeated="{phase}_{hour}")
    with refused("unusable_measure"):
        pt.manova(wide(), repeated={"time": ["week0", "b"]})
    with refused("measure_has_a_role", name="week0"):
        pt.manova(wide(), repeated={"time": ["week0", "week1"]}, covariates="week0")
    with refused("too_many_measures"):
        pt.manova(pd.DataFrame(np.eye(1001)).add_prefix("t"), repeated="t{t}")


@pytest.mark.parametrize("repeated", [WEEKS, "week=week0,week1,week3,week8"])
def test_command(run, tmp_path, repeated):
    wide().to_csv(path := tmp_path / "wide.csv", index=False)
    outputs = [x for kind in ("html", "docx") for x in (f"--{kind}", tmp_path / f"report.{kind}")]
    status, printed, _ = run(
        "manova", path, "--by", "a,b", "--repeated", repeated, "--json", *outputs, "--excel", tmp_path / "r.xlsx"
    )
    assert status == 0
    close(json.loads(printed)["effects"]["a:week"]["wilks"]["statistic"], R["crossed_2"]["effects"]["a:week"][0][0])
    assert {"effects", "sphericity", "means"} <= set(pd.ExcelFile(tmp_path / "r.xlsx", engine="calamine").sheet_names)
    assert run("manova", path, "--repeated", repeated, "--check-rows")[0] == 2


def test_a_contrast_of_occasions_is_the_paired_t_test():
    rows = wide()
    first, *_, last = (result := pt.manova(rows, repeated=WEEKS)).levels["week"]
    line = result.contrast({last: 1, first: -1}).estimates.iloc[0]
    wanted = stats.ttest_rel(rows[f"week{last}"], rows[f"week{first}"])
    close(line[["low", "high", "p_value"]].astype(float), [*wanted.confidence_interval(), wanted.pvalue])


@pytest.mark.parametrize("term", ["b:week", "week:b"])
def test_a_contrast_across_groups_is_the_t_test_of_the_changes(term):
    rows = wide()[lambda x: x["b"].isin(x["b"].unique()[:2])]
    result = pt.manova(rows, by="b", repeated=WEEKS)
    (first, *_, last), (one, other) = result.levels["week"], result.levels["b"]
    weights = {"week": {last: 1, first: -1}, "b": {one: 1, other: -1}}
    outer, inner = term.split(":")
    contrast = result.term(term).contrast(weights[inner], across=weights[outer])
    changes = [(rows[f"week{last}"] - rows[f"week{first}"])[rows["b"] == x] for x in (one, other)]
    wanted = [changes[0].mean() - changes[1].mean(), stats.ttest_ind(*changes).pvalue]
    close(contrast.estimates[["estimate", "p_value"]].iloc[0], wanted)
    assert len(json.loads(contrast.to_json())["estimates"]) == 1


def test_several_contrasts_cross_a_second_repeated_factor_each_by_itself():
    result = pt.manova(wide("two"), repeated="{phase}_{hour}")
    term, phase, hours = result.term("phase:hour"), result.levels["phase"][0], result.levels["hour"][:2]
    singly = pd.concat([term.contrast(hour, across=phase).estimates for hour in hours])
    close(term.contrast(hours, across=phase).estimates[["estimate", "se"]], singly[["estimate", "se"]])
    with pytest.raises(pt.DataError) as error:
        result.term("hour").contrast(hours[0], across=phase)
    assert error.value.code == "nothing_to_cross"


@pytest.mark.parametrize("pattern", ["{variable}{month}", "{month}{variable}"])
def test_a_pattern_without_a_separator_parts_at_the_number(pattern):
    cells = [{"variable": name, "month": month} for name in ("weight", "b2m") for month in (12, 0.5, 1, 2)]
    cells = cells if pattern.startswith("{variable}") else cells[:4]
    values = np.random.default_rng(0).normal(size=(20, len(cells)))
    got, wanted = (
        pt.manova(pd.DataFrame(values, columns=[form.format(**cell) for cell in cells]), repeated=form)
        for form in (pattern, "{variable}_{month}")
    )
    assert got.levels == {"month": (0.5, 1, 2, 12)}
    same_frame(got.means, wanted.means)
    with refused("pattern_lacks_separator"):
        pt.manova(pd.DataFrame(values[:, :2], columns=["weightpre", "weightpost"]), repeated=pattern)
