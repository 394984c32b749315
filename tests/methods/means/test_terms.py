"""Models of terms and their follow-ups, against answers frozen from car and emmeans by frozen/terms.R."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import partita as pt
from partita.methods.means.term_model import INTERCEPT, TermModel
from tests.helpers import close, codes, command, frozen, line, noted, pieces, refused, same_frame

R = frozen("terms")
ROWS = {name: pd.DataFrame(columns) for name, columns in R["rows"].items()}
BLOCKS, UNBALANCED, HOLED = ROWS["blocks"], ROWS["unbalanced"], ROWS["holed"]
Y, F_TEST = ["y1", "y2", "y3"], ["statistic", "f", "df1", "df2"]
MODEL = "block + a*b"


def fitted(rows, terms, **options):
    return pt.manova(rows, terms=terms, variables=Y, covariates="x" if "x" in terms else None, **options)


def of_y2(table):
    return table[table["variable"] == "y2"]


def same_model(got, wanted, rtol=1e-8):
    same_frame(got.effects, wanted.effects, rtol)
    for name in ("univariate", "marginal_means", "differences", "axes"):
        same_frame(getattr(got.term("b"), name), getattr(wanted.term("b"), name), rtol)


@pytest.mark.parametrize("case", R["effects"], ids=lambda case: f"{case['data']} {case['terms']} {case['type']}")
def test_effects_are_those_of_car(case):
    effects = fitted(ROWS[case["data"]], case["terms"], ss_type=case["type"]).effects
    wanted = {name: tests for name, tests in case["tests"].items() if name != "(Intercept)"}
    assert list(effects.index.unique("effect")) == list(wanted)
    for name, tests in wanted.items():
        close(effects.loc[name][F_TEST], tests, rtol=1e-8)


@pytest.mark.parametrize("case", [case for case in R["effects"] if case["type"] == 3], ids=lambda case: case["terms"])
def test_the_intercept_is_that_of_car(case):
    model = fitted(ROWS[case["data"]], case["terms"], ss_type=3)._term_model
    close(model.tests(model.hypothesis(INTERCEPT))[F_TEST], case["tests"]["(Intercept)"], rtol=1e-8)


@pytest.mark.parametrize("case", R["means"], ids=lambda case: f"{case['data']} {case['terms']} {case['term']}")
def test_marginal_means_are_those_of_emmeans(case):
    result = fitted(ROWS[case["data"]], case["terms"])
    term = result.term(case["term"])
    close(of_y2(result.marginal_means(case["term"]))[["mean", "se", "df"]], case["means"])
    if "tukey" in case:
        tukey, trusted = of_y2(term.tukey), of_y2(term.differences)
        close(tukey[["difference", "low", "high", "p_adjusted"]], case["tukey"], rtol=1e-5, atol=1e-7)
        assert (trusted["low"] <= tukey["low"]).all()
    if "trends" in case:
        close(of_y2(term.trends)[["estimate", "se", "p_value"]], case["trends"])


def test_the_follow_ups_of_a_term_are_those_of_car():
    result = fitted(UNBALANCED, "x + c + a*b")
    term, contrast = result.term("b"), result.contrast({"b1": 1, "b2": -0.5, "b3": -0.5}, term="b")
    close(contrast.tests[F_TEST], R["contrast"]["tests"])
    close(contrast.estimates, R["contrast"]["estimates"])
    close(line(term.pairs, group="b1", other="b3")[F_TEST[1:]], R["pair"]["tests"][0][1:])
    close(term.trend_tests.loc["linear", F_TEST], R["linear"]["tests"][0])
    close(result.term("b", within={"a": "a2"}).tests[F_TEST], R["simple"]["tests"])
    close(term.univariate.loc[["y3"], ["f", "df1", "p_value"]], R["univariate"])
    close(term.axes["eigenvalue"], R["eigenvalues"])
    first = term.coefficients["axis_1"]
    close(first / first.iloc[0], np.divide(R["first_axis"], R["first_axis"][0]))
    close(first @ term.within @ first, term.error_df)
    same_frame(term.tests, result.effects.loc["b"])
    close(of_y2(fitted(UNBALANCED, "a*x + b").term("x:a").slopes)[["slope", "se"]], R["slopes"])


def test_rows_are_checked_by_their_residuals():
    close(fitted(UNBALANCED, "a*x + b").check_rows().distances, list(R["distances"]))
    slipped = BLOCKS.assign(y1=BLOCKS["y1"] + 9 * (BLOCKS.index == 7))
    outliers = pt.manova(slipped, terms=MODEL, variables="y1").check_rows().outliers
    assert list(outliers.index) == [7]
    close(outliers["p_value"], [2 * stats.t.sf(R["studentized"], 32)])


def test_levels_that_are_numbers_space_the_trends():
    doses = BLOCKS.assign(b=BLOCKS["b"].map({"b1": 0, "b2": 1, "b3": 2, "b4": 10}))
    result = fitted(doses, MODEL)
    noted(result, "taken_as_factor", names=["b"])
    centred = doses["b"] - doses["b"].mean()
    slope = centred @ doses["y2"] / (centred @ centred)
    close(
        line(result.term("b").trends, variable="y2", trend="linear")["estimate"],
        slope * np.linalg.norm(centred.unique()),
    )


@pytest.mark.parametrize("block", [lambda x: x, lambda x: pd.Categorical(x.str[1].astype(int))])
def test_a_covariate_that_is_a_label_is_a_factor(block):
    rows = BLOCKS.assign(block=block(BLOCKS["block"]))
    result = pt.manova(rows, ["a", "b"], variables=Y, covariates="block")
    same_frame(result.effects, fitted(BLOCKS, MODEL).effects)
    alone = pt.manova(rows, "a", variables=Y, covariates="block")
    same_frame(alone.tests, alone.effects.loc["a"])
    same_frame(alone.pairs, alone.term("a").pairs)
    assert list(alone.adjusted_means.index) == ["a1", "a2", "a3"]


def test_the_terms_tell_measurements_from_factors():
    result = pt.manova(UNBALANCED, terms="x + a", variables=Y)
    noted(result, "taken_as_covariate", names=["x"])
    same_frame(result.effects, pt.manova(UNBALANCED, "a", variables=Y, covariates="x").effects)
    for name, term in result.all_terms.items():
        same_frame(term.tests, result.effects.loc[name])


def test_names_with_spaces_go_in_backticks():
    rows = BLOCKS.rename(columns={"a": "soil type", "block": "block-no (1)"})
    result = fitted(rows, "`block-no (1)` + `Soil type`*b")
    close(result.effects, fitted(BLOCKS, MODEL).effects)
    assert result.term("b:soil type").name == "soil type:b"


def test_a_saturated_design_proposes_terms_that_work():
    rows = BLOCKS.rename(columns={"a": "soil type"})
    with refused("saturated_design", terms="block + `soil type`*b"):
        pt.manova(rows, ["soil type", "b", "block"], variables=Y)
    with refused("saturated_design", terms="a + b"):
        pt.manova(BLOCKS[:12], ["a", "b"], variables=Y)
    with refused("too_many_terms", used=4):
        fitted(BLOCKS[BLOCKS["b"] < "b3"][:6], "a + b")


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ("a + blok", "misspelled_name"),
        ("a + log(x)", "term_is_no_column"),
        ("a + {x + 1}", "term_is_no_column"),
        ("a + 2:b", "term_is_no_column"),
        ("y1 ~ a", "bad_terms"),
        ("a +", "bad_terms"),
        ("(a", "bad_terms"),
        ("`a", "bad_terms"),
        ("a**b", "bad_terms"),
        ("", "bad_terms"),
        ("a - 1", "terms_need_intercept"),
        ("a + x:y1", "product_of_covariates"),
        ("*".join("abcdefghijklmnopqrstuvw"), "too_large_a_model"),
        ("(a + b + block)**60", "too_large_a_model"),
    ],
)
def test_bad_terms_are_refused(terms, code):
    with refused(code):
        pt.manova(BLOCKS, terms=terms)


def test_what_cannot_be_estimated_is_named():
    with refused("inestimable_term", name="a"):
        fitted(ROWS["nested"], "a + b")
    with refused("type_3_needs_all_cells", name="b"):
        fitted(HOLED, "a*b", ss_type=3)
    with refused("inestimable_means", names=["a2"]):
        fitted(HOLED, "a*b").contrast("a1", term="a")
    with refused("terms_explain_all", name="y3"):
        fitted(BLOCKS.assign(y3=BLOCKS["a"].str[1].astype(int) + BLOCKS["b"].str[1].astype(int) / 3), MODEL)
    with refused("unknown_name", name="a:block", noun="term"):
        fitted(BLOCKS, MODEL).term("a:block")
    with refused("not_with_terms", name="select"):
        fitted(BLOCKS, MODEL).select()


def test_nested_levels_may_have_their_own_names_or_share_them():
    same_frame(*(fitted(ROWS[name], "c + a/b", ss_type=3).effects for name in ("nested", "holed")))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 47), st.sampled_from([MODEL, "x + a + b", "a*x + b"]))
def test_order_batches_and_units_change_nothing(seed, cut, terms):
    wanted = fitted(BLOCKS, terms)
    shuffled = BLOCKS.sample(frac=1, random_state=seed)
    same_model(fitted(iter(pieces(shuffled, cut)), terms), wanted)
    rescaled = shuffled.assign(y1=shuffled["y1"] * 1e6, y2=shuffled["y2"] + 1e6, x=shuffled["x"] * 1e-3 + 1e3)
    same_frame(fitted(rescaled, terms).effects, wanted.effects, 1e-6)


def test_summaries_and_saved_files_give_the_same(tmp_path):
    wanted = fitted(BLOCKS, MODEL, ss_type=3)
    summary = sum(pt.summarize(part, ["block", "a", "b"]) for part in pieces(BLOCKS, 17))
    same_model(fitted(summary, MODEL, ss_type=3), wanted)
    wanted.save(tmp_path / "model.partita")
    same_model(pt.load(tmp_path / "model.partita"), wanted)
    with refused("term_not_summarized", names=["block"]):
        fitted(pt.summarize(BLOCKS, ["a", "b"]), MODEL)


def test_frequencies_are_repeated_rows_and_even_weights_are_none():
    counted = UNBALANCED.assign(count=1 + np.arange(len(UNBALANCED)) % 3, w=7.5)
    repeated = counted.loc[counted.index.repeat(counted["count"])]
    same_model(fitted(counted, "x + a + b", frequency="count"), fitted(repeated, "x + a + b"))
    same_model(fitted(counted, "x + a + b", weights="w"), fitted(counted, "x + a + b"))
    means = (fitted(counted, "a + b", **{role: "count"}).term("b").means for role in ("weights", "frequency"))
    same_frame(*means)


def test_a_lost_plot_is_a_dropped_row():
    result = fitted(BLOCKS.assign(y1=BLOCKS["y1"].mask(BLOCKS.index == 5)), MODEL)
    same_model(result, fitted(BLOCKS.drop(5), MODEL))
    assert "rows_dropped" in codes(result)
    with refused("terms_need_complete_rows"):
        fitted(BLOCKS.assign(y1=BLOCKS["y1"].mask(BLOCKS.index == 5)), MODEL, incomplete="use")


def test_copies_within_a_unit_add_no_evidence():
    once = BLOCKS.assign(plot=[f"plot {k}" for k in range(48)])
    many = fitted(pd.concat([once] * 20), MODEL, unit="plot").effects
    close(many["p_verdict"], fitted(BLOCKS, MODEL).effects["p_verdict"], rtol=1e-6)
    assert many.loc[("block", "wilks"), "p_value"] < 1e-6 < 0.01 < many.loc[("block", "wilks"), "p_verdict"]


def test_a_factor_within_few_units_gets_the_paired_test():
    rows = BLOCKS[BLOCKS["a"] != "a3"]
    by_unit = rows.pivot_table("y2", "block", "a")
    verdicts = pt.manova(rows, terms="a + b", variables=Y, unit="block").term("a").univariate["p_verdict"]
    close(verdicts["y2"], stats.ttest_rel(by_unit["a1"], by_unit["a2"]).pvalue)


def test_combinations_of_the_variables_are_tested_like_columns():
    weights = np.array([[1.0, 0], [-1, 1], [0, -1]])
    steps = BLOCKS.assign(u=BLOCKS["y1"] - BLOCKS["y2"], v=BLOCKS["y2"] - BLOCKS["y3"])
    combined, direct = (
        TermModel.of(pt.summarize(steps, ["block", "a", "b"], variables=names), MODEL) for names in (Y, ["u", "v"])
    )
    combined = combined.combined(weights)
    for term in (INTERCEPT, *direct.terms):
        same_frame(combined.tests(combined.hypothesis(term)), direct.tests(direct.hypothesis(term)))


def test_logarithms_give_geometric_marginal_means():
    logged = fitted(BLOCKS.assign(**{name: np.log(BLOCKS[name]) for name in Y}), MODEL).term("b")
    term = fitted(BLOCKS, MODEL, scale="log").term("b")
    close(term.marginal_means[["mean", "low", "high"]], np.exp(logged.marginal_means[["mean", "low", "high"]]))
    close(term.differences["ratio"], np.exp(logged.differences["difference"]))


def test_analyze_describes_the_groups_and_tests_the_terms():
    rows = BLOCKS.assign(block=BLOCKS["block"].mask(BLOCKS.index == 3))
    for data in (BLOCKS, rows):
        result = pt.analyze(data, "a", terms=MODEL, variables=Y)
        same_frame(result.manova.effects, fitted(data, MODEL).effects)
        plain = pt.analyze(data, "a", variables=Y)
        same_frame(result.description.numeric_by_group, plain.description.numeric_by_group)
        same_frame(result.discriminant.axes, plain.discriminant.axes)
    assert pt.analyze(BLOCKS, terms=MODEL, variables=Y).schema.by == ("a", "b")


@pytest.mark.parametrize(("data", "terms"), [("blocks", MODEL), ("holed", "a*b"), ("unbalanced", "a*x + b")])
def test_every_output_speaks_of_the_terms(data, terms, tmp_path):
    result = fitted(ROWS[data], terms)
    result.to_excel(tmp_path / "terms.xlsx")
    sheets = pd.read_excel(tmp_path / "terms.xlsx", sheet_name=None, engine="openpyxl")
    assert max(map(len, sheets.values())) < 100
    assert set(result.by_term.univariate["term"]) == set(result.all_terms)
    assert "<svg" in result.including(*result.all_terms.values()).to_html()


def test_an_interaction_plot_joins_the_marginal_means():
    result = fitted(BLOCKS, MODEL)
    ax = result.plot("interaction", variables="y2")
    close([one.get_ydata() for one in ax.lines], result.term("a:b").means["y2"].to_numpy().reshape(3, 4))


def test_the_command_takes_terms(tmp_path, capsys):
    BLOCKS.to_csv(path := tmp_path / "rows.csv", index=False)
    options = ["--terms", MODEL, "--ss-type", 3, "--exclude", "x", "--term", "b", "--contrast", "b1=1,b2=-1"]
    command("manova", path, *options, "--json", "--plot", tmp_path / "b.png", "--plot-term", "b", "--plot-kind", "he")
    found = json.loads(capsys.readouterr().out)
    wanted = fitted(BLOCKS, MODEL, ss_type=3)
    close(found["term"]["tests"]["wilks"]["f"], wanted.effects.loc[("b", "wilks"), "f"], rtol=1e-6)
    close(found["contrast"]["tests"]["wilks"]["f"], wanted.term("b").pairs["f"][0], rtol=1e-6)


def test_numbered_blocks_among_the_covariates_are_a_factor():
    rows = BLOCKS.assign(block=pd.factorize(BLOCKS["block"])[0] + 1)
    options = {"by": ["a", "b"], "covariates": "block", "variables": Y}
    result = pt.manova(rows, **options)
    close(result.effects[F_TEST], fitted(BLOCKS, MODEL).effects[F_TEST])
    assert "taken_as_block" in codes(result)
    assert pt.manova(rows, **options, numeric="block").term("block").is_slope


@pytest.mark.parametrize(
    ("values", "is_slope"),
    [
        (np.random.default_rng(0).integers(18, 80, 120), True),
        (np.random.default_rng(0).integers(100, 250, 120) * 25, True),
        (np.random.default_rng(0).integers(1, 26, 120), False),
        (np.arange(120) // 4 + 101, False),
    ],
    ids=["ages", "grams", "codes from 1", "even codes"],
)
def test_many_whole_numbers_are_a_covariate_unless_they_look_like_codes(values, is_slope):
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(120, 3)), columns=Y).assign(a=["p", "q"] * 60, z=values)
    assert pt.manova(rows, terms="a + z").term("z").is_slope == is_slope


def false_claims(rows, n_variables, runs, **options):
    """Level 0 of `a` is three times as wide as the others, and no mean differs."""
    random, claims = np.random.default_rng(0), 0
    for _ in range(runs):
        values = random.normal(size=(len(rows), n_variables)) * np.where(rows[["a"]] == 0, 3, 1)
        table = rows.join(pd.DataFrame(values).add_prefix("y"))
        claims += pt.manova(table, terms="a + b", **options).term("a").differs
    return claims


def test_a_few_wide_units_do_not_pass_for_an_effect_on_many_variables():
    levels = np.repeat([0, 1, 2], [8, 32, 32])
    rows = pd.DataFrame({"a": levels.repeat(2), "b": [0, 1] * 72, "plot": np.arange(72).repeat(2)})
    assert false_claims(rows, 15, 20, unit="plot") <= stats.binom.ppf(0.99, 20, 0.05)


def test_a_few_wide_rows_do_not_pass_for_an_effect_on_many_variables():
    rows = pd.DataFrame({"a": np.repeat([0, 1, 2], [4, 24, 24]), "b": [0, 1, 2, 3] * 13})
    assert false_claims(rows, 15, 60) <= stats.binom.ppf(0.99, 60, 0.05)


DOSES = BLOCKS.assign(b=BLOCKS["b"].map({"b1": 0.5, "b2": 1, "b3": 2, "b4": 4}))


@pytest.mark.parametrize(("one", "two"), [(1, 2), (1.0, 2.0), ("1", "2"), ("1.00", np.float32(2))])
def test_levels_that_are_numbers_are_matched_by_value(one, two):
    result, named = fitted(DOSES, MODEL), fitted(BLOCKS, MODEL)
    same_frame(result.contrast({one: 1, two: -1}, term="b").tests, named.contrast({"b2": 1, "b3": -1}, term="b").tests)
    same_frame(result.term("a", within={"b": one}).tests, named.term("a", within={"b": "b2"}).tests)
    same_frame(result.contrast(f"a1 / {one}", term="a:b").tests, named.contrast("a1 / b2", term="a:b").tests)
    with refused("unknown_name", name="3"):
        result.contrast(3, term="b")


def test_the_command_matches_levels_by_value(tmp_path, capsys):
    DOSES.to_csv(path := tmp_path / "rows.csv", index=False)
    command("manova", path, "--terms", MODEL, "--exclude", "x", "--term", "b", "--contrast", "1=1,2=-1", "--json")
    found = json.loads(capsys.readouterr().out)["contrast"]["tests"]["wilks"]["f"]
    close(found, line(fitted(BLOCKS, MODEL).term("b").pairs, group="b2", other="b3")["f"], rtol=1e-6)
