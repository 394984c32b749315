"""What is said of terms must hold for the figures in their tables."""

import re

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.present.formats import figure
from partita.present.report import report_of
from partita.present.sections import all_findings
from tests.helpers import close, codes, noted, same_frame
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
