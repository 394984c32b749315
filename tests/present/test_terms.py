"""What is said of terms must hold for the figures in their tables."""

import re

import pandas as pd
import pytest

import partita as pt
from partita.present.formats import figure
from partita.present.report import report_of
from partita.present.sections import all_findings
from tests.helpers import close, noted
from tests.methods.means.test_terms import BLOCKS, MODEL, UNBALANCED, Y, fitted


def test_a_range_of_means_names_the_level_that_it_leaves_out():
    rows = BLOCKS.assign(y1=BLOCKS["y1"] + 20 * BLOCKS["b"].str[1].astype(int)).query("a != 'a1' or b != 'b4'")
    result = fitted(rows, "a*b")
    term, report = result.term("b"), report_of(result)
    assert list(term.levels_without_mean) == ["b4"]
    assert term.means["y1"].idxmax() == "b3"
    assert not len(fitted(rows, "a + b").term("b").levels_without_mean)
    ranges = [text for text in (*report.points, *report.results) if "b1" in text and "b3" in text]
    assert len(ranges) == 2
    for text in (*ranges, " ".join(all_findings(result)), " ".join(all_findings(term))):
        assert "b4" in text


def test_repeated_measures_count_only_the_pairs_that_have_means():
    term = pt.manova(BLOCKS.query("a != 'a1' or b != 'b4'"), terms="a*b", repeated="y{time}").term("b")
    lacking, pairs = all_findings(term)
    assert "b4" in lacking
    assert re.findall(r"\d+", pairs)[-1] == "3"


def test_the_joint_effect_size_comes_before_any_variable_is_named():
    term = fitted(BLOCKS.assign(y1=BLOCKS["y1"] + 20 * (BLOCKS["b"] == "b1")), MODEL).term("b")
    before, after = all_findings(term)[0].split(figure(term.effect_interval[0], 2), 1)
    assert not any(name in before for name in Y)
    assert [name for name in Y if name in after] == sorted(term.clear_variables)


def test_type_3_says_that_it_tests_a_factor_where_the_covariate_is_0():
    rows = UNBALANCED.assign(x=UNBALANCED["x"] + 50)
    result = fitted(rows, "a*x + b", ss_type=3)
    assert {name: x.tested_at_zero for name, x in result.all_terms.items() if x.tested_at_zero} == {
        "a": {"x": pytest.approx(rows["x"].mean())}
    }
    for report in map(report_of, (result, result.term("a"))):
        for text in (report.opening[0], report.sections[0].findings, report.results):
            assert "x = 0" in str(text)
    assert not fitted(rows, "a*x + b").term("a").tested_at_zero
    assert not result.term("a", within={"b": "b1"}).tested_at_zero
    centred = fitted(rows.assign(x=rows["x"] - rows["x"].mean()), "a*x + b", ss_type=3)
    assert not centred.term("a").tested_at_zero
    close(centred.term("a").means, result.term("a").means)


@pytest.mark.parametrize(
    ("name", "levels", "options", "is_graded"),
    [
        ("diet", [1, 2, 3, 4], {}, False),
        ("herd", [101, 205, 310, 417], {}, False),
        ("Site", [10, 20, 30, 40], {}, False),
        ("area", ["1 North", "2 East", "3 South", "4 West"], {}, False),
        ("dose", [0, 50, 100, 150], {"covariates": "dose", "categorical": "dose"}, False),
        ("week_of_trial", [1, 2, 3, 4], {}, True),
        ("nitrogen", [0, 50, 100, 150], {}, True),
        ("salt", [0.5, 1, 2, 4], {}, True),
        ("layer", ["0-10", "11-30", "31-60", "61-90"], {}, True),
        ("stage", pd.Categorical([1, 2, 3, 4], ordered=True), {}, True),
    ],
)
def test_trends_are_claimed_only_over_amounts(name, levels, options, is_graded):
    step = BLOCKS["b"].str[1].astype(int) - 1
    rows = BLOCKS.assign(y1=BLOCKS["y1"] + 20 * step, **{name: pd.Series(levels).array[step.to_numpy()]})
    result = pt.manova(rows, terms=f"a + {name}", variables=Y, **options)
    term = result.term(name)
    assert term.is_graded == is_graded == (result.by_term.trends is not None)
    assert term.trend_tests.loc["linear", "p_verdict"] < 0.001
    # The verdict and the pairs come first.
    assert (len(all_findings(term)) > 2 - term.is_block) == is_graded


@pytest.mark.parametrize(("terms", "ss_type"), [("x + a + b", 2), ("a*x + b", 2), ("a*x + b", 3)])
def test_the_printed_slopes_are_those_that_the_finding_tests(terms, ss_type):
    result = fitted(UNBALANCED, terms, ss_type=ss_type)
    term, tests = result.term("x"), ["p_verdict", "p_adjusted"]
    (printed,) = (x.frame for x in report_of(term).sections[0].listings if "slope" in x.frame)
    close(printed[tests], term.univariate[tests])
    close(printed["slope"], (fitted(UNBALANCED, "x + a + b") if ss_type == 2 else result).term("x").slopes["slope"])


def test_a_slope_that_is_not_clear_has_0_in_its_interval():
    usual = fitted(UNBALANCED, "a*x + b").term("a:x").slopes
    for p in usual["p_verdict"][usual["p_verdict"].between(0.001, 0.4)]:
        slopes = fitted(UNBALANCED, "a*x + b", alpha=0.999 * p).term("a:x").slopes
        unclear = slopes[slopes["p_verdict"] >= p]
        assert (unclear["low"] * unclear["high"] <= 0).all()


def test_an_f_that_is_scaled_for_units_is_not_quoted():
    rows = BLOCKS.assign(plot=BLOCKS["block"] + BLOCKS["a"])
    plain, in_units = fitted(rows, MODEL), fitted(rows, MODEL, unit="plot")
    assert (plain.term("a").tests.loc["wilks", "df2"], in_units.term("a").tests.loc["wilks", "df2"]) == (62, 18)
    noted(in_units.term("a"), "design", df=11)
    for result in (plain, in_units):
        assert result.term("a").is_scaled_for_design == (result is in_units)
        for part in (result, result.term("b"), result.contrast("b1", term="b")):
            assert ("F(" in " ".join(report_of(part).results)) == (result is plain)


def test_a_term_alone_has_the_methods_of_its_model_once():
    result = fitted(BLOCKS, MODEL, ss_type=3)
    (alone,) = report_of(result.term("b")).methods
    assert all(name in alone for name in ("block", "a × b", "III", *Y))
    assert report_of(result.including(result.term("b"))).methods.count(alone) == 1


@pytest.mark.parametrize(("scale", "column"), [(None, "difference"), ("log", "ratio")])
def test_a_term_of_repeated_measures_has_methods_and_results(scale, column):
    term = pt.manova(pt.datasets.iris(), "Species", repeated="{part}.Length", scale=scale).term("Species:part")
    report = report_of(term)
    assert len(report.methods) == 1 + bool(scale)
    assert all(figure(value, 3) in report.results[0] for value in term.differences[column])


def test_on_one_variable_the_pairs_agree_with_their_intervals():
    rows = BLOCKS.assign(y1=BLOCKS["y1"] + BLOCKS["b"].str[1].astype(int))
    for result in (pt.manova(rows, "b", variables="y1"), pt.manova(rows, terms=MODEL, variables="y1").term("b")):
        is_apart = result.differences["low"] * result.differences["high"] > 0
        assert 0 < is_apart.sum() < len(is_apart)
        assert result.clear_pairs.tolist() == is_apart.tolist()
