"""Labels such as '0.25 mg' are ordered and spaced as the amounts that they are."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.vocabulary.amounts import amounts
from tests.helpers import close

EXACT = {
    ("0.25 mg", "0.5 mg", "1 mg", "10 mg"): [0.25, 0.5, 1, 10],
    ("0", "500 µg", "1 mg", "1,000 mg"): [0, 0.5, 1, 1000],
    ("30 min", "1 h", "2 hours", "1 day"): [0.5, 1, 2, 24],
    ("6 months", "1 year", "2 years"): [0.5, 1, 2],
    ("-80 C", "-20 C", "4 C"): [-80, -20, 4],
    ("0,125 mM", "0,5 mM", "1 M"): [0.125, 0.5, 1000],
    ("0,5 mg", "1,125 mg", "2,5 mg"): [0.5, 1.125, 2.5],
    (".125 mg/m2", ".5 mg/m2", "1 mg/m2"): [0.125, 0.5, 1],
    ("-5 C", "0 C", "+20 C"): [-5, 0, 20],
    ("placebo", "250 mcg", "0.5 mg", "2 mg"): [0, 0.25, 0.5, 2],
    ("$500", "$2k", "$80k"): [0.5, 2, 80],
}


def rows_at(labels, values):
    x = np.repeat(values, 8)
    y = 10 * x / np.ptp(x) + np.random.default_rng(0).normal(size=len(x))
    return pd.DataFrame({"given": np.repeat(labels, 8), "x": x, "y": y, "id": np.tile(range(8), len(labels))})[::-1]


@pytest.mark.parametrize(("labels", "values"), EXACT.items())
def test_amounts_have_the_trends_of_their_numbers(labels, values):
    rows = rows_at(labels, values)
    term, wanted = (pt.manova(rows, terms=name, variables="y").term(name) for name in ("given", "x"))
    assert (tuple(term.means.index), term.is_graded) == (labels, True)
    close(term.trends["estimate"], wanted.trends["estimate"])
    term, wanted = (pt.manova(rows, unit="id", repeated=name, variables="y").term(name) for name in ("given", "x"))
    close(term.trends["estimate"], wanted.trends["estimate"])


@pytest.mark.parametrize(
    "labels",
    [
        ("<18", "18-64", "65+"),
        ("<1 year", "1-4", "15+"),
        ("-20 to -10", "-10 to 0", "0 to 10"),
        ("<$10k", "$10k-$50k", ">$50k"),
    ],
)
def test_ranges_are_in_order_and_evenly_spaced(labels):
    rows = rows_at(labels, [1, 2, 3])
    term, wanted = (pt.manova(rows, terms=name, variables="y").term(name) for name in ("given", "x"))
    assert tuple(term.means.index) == labels
    close(term.trends["estimate"], wanted.trends["estimate"])


def test_dots_can_mark_thousands():
    labels = ("500 mg", "1.000 mg", "2.000 mg")
    assert tuple(pt.manova(rows_at(labels, [1, 2, 4]), "given", variables="y", decimal=",").means.index) == labels


def test_a_word_among_amounts_leaves_them_in_order():
    labels = ("0.25 mg", "0.5 mg", "1 mg", "control")
    term = pt.manova(rows_at(labels, [1, 2, 3, 4]), terms="given", variables="y").term("given")
    assert (tuple(term.means.index), term.is_graded) == (labels, False)


@pytest.mark.parametrize(
    "labels",
    [
        *[("1 mg", "2 h", "3 mg"), ("1.1", "1.2", "1.10"), ("1a", "1b", "2a"), ("60 min", "1 h", "2 h")],
        *[("11-2019", "12-2019", "01-2020"), ("28-01", "05-02", "12-02"), ("2-AG", "3-AG", "5-AG")],
    ],
)
def test_other_labels_that_begin_with_numbers_claim_no_trend(labels):
    assert amounts(labels) is None
    assert not pt.manova(rows_at(labels, [1, 2, 3]), terms="given", variables="y").term("given").is_graded


def test_years_that_count_up_from_zero_are_a_covariate():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"g": random.integers(2, size=400), "x": random.integers(40, size=400), "y": random.random(400)}
    )
    assert not pt.manova(rows, terms="g + x").term("x").is_slope
    assert pt.manova(rows.rename(columns={"x": "yrs_service"}), terms="g + yrs_service").term("yrs_service").is_slope
