"""Rounding."""

import re

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.present.columns import formatted_column
from partita.present.formats import contrasted, figure, p_equals, percent, probability, shortened, without_exponents
from partita.present.sections import sections
from tests.helpers import mixed


def test_rounding():
    assert contrasted(1e7 + 5.006, 1e7 + 5.843) == ("10,000,005.0", "10,000,005.8")
    assert [percent(x) for x in (0, 0.0004, 0.5, 0.997)] == ["0%", "0.04%", "50%", "99.7%"]
    assert [probability(0.0312), probability(3e-7), probability(0, -359.297)] == ["0.031", "3.0e-7", "5.0e-360"]


def test_a_simulated_p_value_at_its_floor_is_a_bound():
    assert [p_equals(1 / 2000, at_floor=True), p_equals(0.0312)] == ["p ≤ 0.0005", "p = 0.031"]
    names = ["p_value", "p_monte_carlo", "p_verdict", "p_adjusted"]
    frame = pd.DataFrame(dict.fromkeys(names, (0.005, 0.005, np.nan))).assign(at_floor=[True, False, True])
    textbook, *simulated = (formatted_column(frame, frame.iloc[:, j], has_statistics=True) for j in range(4))
    assert textbook == ["0.005", "0.005", "–"]
    assert simulated == [["≤0.005", "0.005", "–"]] * 3


def test_findings_show_the_floor(iris):
    sparse, weak = pt.ca(9 * np.eye(4, dtype=int)), pt.ca(3 * np.eye(2, dtype=int))
    assert (sparse.test.at_floor, weak.test.at_floor, pt.ca(90 * np.eye(4)).test.at_floor) == (True, False, False)
    real, random = (pt.manova(iris.iloc[:, :4], by) for by in (iris["Species"], np.arange(150) % 2))
    real, random = real.permutation_test(permutations=999), random.permutation_test(permutations=999)
    assert (real.at_floor, random.at_floor) == (True, False)
    assert "≤ 0.0005" in str(sparse)
    assert "≤ 0.001" in str(real)
    assert "≤" not in f"{weak}{random}"


def test_rounding_noise_adds_no_decimals():
    frame = pd.DataFrame({"f": [1.456222734017, 1.456222734017 + 4e-15], "means": [1e7 + 0.01, 1e7 + 0.02]})
    assert formatted_column(frame, frame.iloc[:, 0], has_statistics=True) == ["1.456", "1.456"]
    assert len(set(formatted_column(frame, frame.iloc[:, 1], has_statistics=False))) == 2
    assert contrasted(0.3, 0.1 + 0.2) == ("0.300", "0.300")


def figures(result):
    tables = [listing.cells(500) for section in sections(result, True) for listing in section.listings]
    columns = [own for x in tables for own, are_figures in zip(x.columns, x.are_figures, strict=True) if are_figures]
    return [text for column in columns for text in column]


def test_near_equal_statistics_keep_four_digits():
    frame = pd.DataFrame({"f": [2285.896988906, 2285.896989, 2285.9]})
    assert formatted_column(frame, frame.iloc[:, 0], has_statistics=True) == ["2,286"] * 3


def test_a_gap_gets_digits_only_if_it_is_large_for_its_variable():
    means = pd.DataFrame({"x": [5000.000001, 5000.000004]})
    assert formatted_column(means, means.iloc[:, 0], has_statistics=False, scale=10) == ["5,000"] * 2
    assert formatted_column(means, means.iloc[:, 0], has_statistics=False, scale=1e-5) == [
        "5,000.0000010",
        "5,000.0000040",
    ]
    assert contrasted(5000.000001, 5000.000004, 10) == ("5,000", "5,000")
    assert contrasted(5000.000001, 5000.000004, 1e-5) == ("5,000.000001", "5,000.000004")
    assert (contrasted(8e-13, -3e-13, 2.5), contrasted(8e-13, -3e-13, 1e-12)) == (("0", "0"), ("8.00e-13", "-3.00e-13"))
    assert figure(-0.0) == "0"


@pytest.mark.parametrize(
    "analysis",
    [
        lambda rows: pt.analyze(rows, "g"),
        lambda rows: pt.manova(rows[["g", "y"]], "g"),
        lambda rows: pt.manova(rows, "g").contrast("group 0"),
        lambda rows: pt.describe_column(rows, "y"),
        lambda rows: pt.ca(np.outer([10, 30, 70], [1, 3, 7])),
    ],
)
def test_rounding_noise_prints_as_zero(analysis):
    rows = mixed(0)
    rows["x"] = 3000 * (rows["x"] - rows["x"].mean())
    rows["y"] = 700 * (rows["y"] - rows.groupby("g")["y"].transform("mean"))
    rows["z"] -= rows["z"].mean()
    shown = figures(analysis(rows))
    assert [text for text in shown if re.search(r"e-(09|[1-9]\d)|\.\d{8}|^-0$", text)] == []
    assert "0" in shown


def test_tiny_units_keep_their_digits():
    rows = mixed(0).assign(x=lambda rows: rows["x"] * 1e-15)
    shown = figures(pt.analyze(rows, "g"))
    # In the MANOVA's means and in the description's.
    assert [shown.count(f"{mean:.3e}") for mean in rows.groupby("g")["x"].mean()] == [2, 2, 2]


def test_only_the_terminal_prints_the_exponent_of_a_p_value(iris):
    result = pt.manova(iris, "Species")
    assert "1.4e-112" in str(result)
    for page in (result.to_html(), result._repr_html_()):
        assert not re.search(r"\de-\d", re.sub("<svg.*?</svg>", "", page, flags=re.DOTALL))
    small = [p_equals(3e-7), p_equals(0, -359.3), p_equals(0), p_equals(0.0005, at_floor=True)]
    assert {without_exponents(f"({text}).") for text in small} == {"(p < 0.001)."}
    assert without_exponents(p_equals(0.002)) == "p = 0.002"


@pytest.mark.parametrize("most", [8, 20, 28, 40])
def test_shortened_labels_stay_distinct(most):
    question = "How satisfied were you with the {} that we offered you {} during your last stay at our hotel?"
    labels = [question.format(what, when) for what in ("food", "rooms", "room service") for when in ("early", "late")]
    short = shortened([*labels, "a" * 60, "a" * 61, "age"], most)
    assert len(set(short.values())) == 9
    assert max(map(len, short.values())) <= most
    assert short["age"] == "age"
