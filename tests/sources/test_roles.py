"""Which columns are variables, and which are set aside."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import noted, printed, wilks


@pytest.mark.parametrize("values", [0.1, [0.1, np.nan] * 75, np.nan, [0.3, 0.1 + 0.2] * 75])
def test_constant_or_empty_column_is_set_aside_and_costs_no_rows(iris, values):
    result = pt.analyze(iris.assign(k=values), "Species")
    printed(wilks(result.manova), "0.0234386")
    noted(result, "set_aside", names=["k"])
    assert "k" not in result.description.numeric["variable"].tolist()
    assert result.roles.loc["k", "role"] == "set aside"


@pytest.mark.parametrize(
    "column",
    [
        np.arange(150),
        np.random.default_rng(0).permutation(400)[:150] + 1000.0,
        np.tile(np.arange(1, 51), 3),
        [f"flower {i}" for i in range(150)],
        pd.date_range("2020-01-01", periods=150),
        ["2020-01-31", "2020-02-29"] * 75,
    ],
)
def test_identifiers_and_dates_are_set_aside_unless_named(iris, column):
    frame = iris.assign(tag=column)
    result = pt.analyze(frame, "Species")
    printed(wilks(result.manova), "0.0234386")
    noted(result, "set_aside", names=["tag"])
    assert pt.describe(frame, "Species", variables=["tag"]).roles.loc["tag", "role"] != "set aside"


def test_distinct_whole_measurements_are_kept(iris):
    incomes = np.random.default_rng(0).integers(10_000, 900_000, 150)
    assert pt.manova(iris.assign(income=incomes), "Species").n_variables == 5


def test_an_identifier_with_repeats(iris):
    result = pt.manova(iris.assign(sample_id=np.arange(150) // 2), "Species")
    assert (result.n_variables, result.schema.unit) == (4, "sample_id")


def test_counted_rows_are_not_identifiers():
    frame = {"g": ["a"] * 15 + ["b"] * 15, "children": [*range(1, 16)] * 2, "f": [*range(30, 0, -1)]}
    assert pt.manova(frame, "g", frequency="f").n == 465


def test_identifiers_stay_out_of_summaries(iris):
    frame = iris.assign(email=[f"person{i}@example.org" for i in range(150)], f=1)
    for summary in (pt.summarize(frame, frequency="f"), pt.summarize(frame.astype({"email": "category"}))):
        assert "email" in summary.schema.set_aside


def test_row_names_that_look_like_fractions_are_no_variable(tmp_path):
    iris = pt.datasets.iris()
    iris.set_axis([f"{1978 + row // 50}.{row}" for row in range(150)]).to_csv(path := tmp_path / "iris.csv")
    assert pt.manova(path, "Species").variables.tolist() == iris.columns[:4].tolist()
