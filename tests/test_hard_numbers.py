"""Numeric data on which other tools go wrong."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import close, line, mixed, noted, printed, same_frame, wilks

AB = list("aaabbb")


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e7), (1e-4, 0), ([1e-9, 1e9, 1, 1], 0)])
def test_units_and_offsets(iris, scale, shift):
    printed(wilks(pt.manova(iris.iloc[:, :4] * scale + shift, iris["Species"])), "0.0234386")


def test_coded_groups_are_categorical(iris):
    result = pt.manova(iris.assign(Species=iris["Species"].factorize()[0]), "Species")
    printed(wilks(result), "0.0234386")
    assert result.counts.to_dict() == {0: 50, 1: 50, 2: 50}


def test_percentages_that_sum_to_100():
    frame = pd.DataFrame({"g": AB, "a": [10, 20, 15, 40, 50, 42], "b": [30, 25, 40, 20, 25, 10]})
    result = pt.manova(frame.assign(c=100 - frame["a"] - frame["b"]), "g")
    assert result.n_variables == 2
    printed(wilks(result), "0.0641648")
    printed(result.tests["p_value"].iloc[0], "0.0162535")
    noted(result, "'c'", "rank 2")


def test_collinear_columns_leave_the_scores_alone(iris):
    wide = iris.assign(twice=2 * iris["Sepal.Width"], both=iris["Petal.Length"] - iris["Sepal.Length"])
    same_frame(
        pt.discriminant(wide, "Species").predict_proba(wide), pt.discriminant(iris, "Species").predict_proba(iris)
    )


@pytest.mark.parametrize("values", [0.1, [0.1, np.nan] * 75, np.nan, [0.3, 0.1 + 0.2] * 75])
def test_constant_or_empty_column_is_set_aside_and_costs_no_rows(iris, values):
    result = pt.analyze(iris.assign(k=values), "Species")
    printed(wilks(result.manova), "0.0234386")
    noted(result, "Set aside", "'k'")
    assert "k" not in result.description.numeric["variable"].tolist()
    assert result.roles.loc["k", "role"] == "set aside"


def test_identical_means():
    result = pt.analyze({"g": AB, "x": [1, 2, 3, 1, 2, 3], "y": [1, 3, 2, 2, 1, 3]}, "g")
    assert (wilks(result.manova), result.manova.tests["p_value"].min()) == (1, 1)
    assert "no clear evidence" in str(result)


def test_a_column_that_separates_the_groups():
    frame = {"g": AB, "k": [0, 0, 0, 1, 1, 1], "x": [1, 2, 3, 1.5, 2, 3]}
    with pytest.raises(pt.DataError, match="'k' alone separates"):
        pt.manova(frame, "g")
    result = pt.analyze(frame, "g")
    assert (result.manova, result.discriminant) == (None, None)
    assert line(result.description.numeric, variable="k")["eta2"] == 1
    noted(result, "No MANOVA", "'k'")
    assert "η² = 1.0" in str(result)


def test_a_combination_that_separates_the_groups(iris):
    shifted = iris["Sepal.Width"] + 0.1 * (iris["Species"] == "setosa")
    with pytest.raises(pt.DataError, match=r"'k' together with 'Sepal\.Width' separates"):
        pt.discriminant(iris.assign(k=shifted), "Species")


def test_more_variables_than_rows():
    with pytest.raises(pt.DataError, match=r"too few rows.*fewer `variables`"):
        pt.manova(np.random.default_rng(0).normal(size=(6, 8)), AB)


@pytest.mark.parametrize("method", [pt.manova, pt.discriminant, pt.describe, pt.analyze])
@pytest.mark.parametrize(
    ("spoil", "by", "message"),
    [
        (lambda frame: frame.head(50), "Species", "only one group"),
        (lambda frame: frame.head(0), "Species", "no rows"),
        (lambda frame: frame[["Species"]], "Species", "no numeric variable|No variable"),
        (lambda frame: frame.replace(4.9, np.inf), "Species", "'Sepal.Length' holds an infinite"),
        (lambda frame: frame.replace(4.9, 1e200), "Species", "too large"),
        (lambda frame: frame, "Spceies", "Did you mean 'Species'"),
        (lambda frame: frame, ["a", "b"] * 5, "10 values, but the data have 150"),
        (lambda frame: frame, "Sepal.Length", "looks like a measurement"),
        (lambda frame: frame.assign(Species=None), "Species", "missing on every row"),
        (lambda frame: frame.set_axis([*"aabc", "Species"], axis=1), "Species", "More than one column"),
        (lambda frame: 3, "Species", "Cannot read data of type int"),
    ],
)
def test_refusals(iris, method, spoil, by, message):
    with pytest.raises(pt.DataError, match=message):
        method(spoil(iris), by)


def test_a_whole_number_measurement_is_no_grouping_unless_declared(penguins):
    with pytest.raises(pt.DataError, match="looks like a measurement"):
        pt.describe(penguins, "body_mass_g")
    assert len(pt.describe(penguins, "body_mass_g", categorical="body_mass_g").counts) == 94


def test_a_group_of_one_row(iris):
    result = pt.analyze(iris.head(101), "Species")
    assert result.manova.counts["virginica"] == 1
    noted(result, "one row", "'virginica'")


def test_penguins(penguins):
    result = pt.analyze(penguins, "species")
    assert result.manova.n == 342
    noted(result.manova, "2 rows")
    noted(result, "'year'", "`categorical`")
    printed(line(result.description.numeric_by_group, group="Gentoo", variable="flipper_length_mm")["v_test"], "16.04")
    assert pt.describe(penguins, "species", categorical="year").roles.loc["year", "role"] == "categorical"


def test_missing_values_do_not_count_in_a_v_test():
    result = pt.describe({"g": ["a"] * 6 + ["b"] * 6, "x": [9, *[None] * 5, 1, 2, 3, 4, 5, 6]}, "g")
    printed(result.numeric_by_group["v_test"][0], "1.89")
    printed(result.numeric_by_group["p_value"][0], "0.058")


def test_a_variable_absent_from_one_group():
    frame = mixed(0)
    frame.loc[frame["g"] == "group 0", "x"] = np.nan
    result, without = pt.analyze(frame, "g"), pt.analyze(frame[frame["g"] != "group 0"], "g")
    assert line(result.description.numeric, variable="x")["df1"] == 1
    same_frame(result.manova.tests, without.manova.tests)
    noted(result, "No complete row", "'group 0'")


def test_a_lone_outlying_group():
    result = pt.describe({"g": [*AB, "c"], "x": [1, 2, 3, 1, 2, 3, 50]}, "g")
    printed(result.numeric["eta2"][0], "0.998")
    printed(result.numeric["p_value"][0], "4e-6")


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
    noted(result, "Set aside 'tag'")
    assert pt.describe(frame, "Species", variables=["tag"]).roles.loc["tag", "role"] != "set aside"


def test_distinct_whole_measurements_are_kept(iris):
    incomes = np.random.default_rng(0).integers(10_000, 900_000, 150)
    assert pt.manova(iris.assign(income=incomes), "Species").n_variables == 5


@pytest.mark.parametrize("weight", [1 / 8, 1, 100])
def test_equal_weights(weight):
    result = pt.describe({"g": list("aaaabbbb"), "x": [3, 4, 5, 6, 1, 2, 3, 4]}, "g", weights=[weight] * 8)
    printed(result.numeric_by_group["v_test"][0], "1.76")


@pytest.mark.parametrize(
    ("role", "value"), [("weights", -1), ("weights", np.nan), ("frequency", -1), ("frequency", 1.5)]
)
def test_bad_weights(iris, role, value):
    with pytest.raises(pt.DataError, match=f"`{role}` column 'w' .* row 149"):
        pt.manova(iris.assign(w=[1] * 149 + [value]), "Species", **{role: "w"})


def test_rows_without_group_or_weight_are_counted(iris):
    extra = pd.concat([iris.assign(w=1), iris.head(2).assign(Species=None, w=1), iris.head(3).assign(w=0)])
    result = pt.manova(extra, "Species", weights="w")
    printed(wilks(result), "0.0234386")
    noted(result, "2 rows with no 'Species'")
    noted(result, "3 rows with a weight of 0")


def test_new_rows_with_gaps_or_in_another_order(iris):
    result = pt.discriminant(iris, "Species")
    rows = iris.iloc[[0, 70, 140], ::-1].copy()
    close(result.transform(rows), result.transform(iris).iloc[[0, 70, 140]])
    rows.loc[70, "Petal.Width"] = np.nan
    with pytest.warns(pt.DataWarning, match="row 70, where 'Petal.Width' is missing"):
        predicted = result.predict(rows)
    assert predicted.isna().tolist() == [False, True, False]
    assert result.predict([5.1, 3.5, 1.4, 0.2]).tolist() == ["setosa"]
    with pytest.raises(pt.DataError, match=r"no column 'Petal\.Width'"):
        result.transform(rows.drop(columns="Petal.Width"))


def test_an_identifier_with_repeats(iris):
    printed(wilks(pt.manova(iris.assign(sample_id=np.arange(150) // 2), "Species")), "0.0234386")


def test_counted_rows_are_not_identifiers():
    frame = {"g": ["a"] * 15 + ["b"] * 15, "children": [*range(1, 16)] * 2, "f": [*range(30, 0, -1)]}
    assert pt.manova(frame, "g", frequency="f").n == 465


def test_groups_crossed_as_pandas_would(penguins):
    wanted = pt.manova(penguins, ["species", "sex"]).means
    for by in ([penguins["species"], penguins["sex"]], pd.MultiIndex.from_frame(penguins[["species", "sex"]])):
        same_frame(pt.manova(penguins, by).means, wanted)


def test_new_rows_keep_the_fits_missing_codes(iris):
    iris.iloc[3, 0] = -99
    with pytest.warns(pt.DataWarning, match="row 3"):
        assert pd.isna(pt.discriminant(iris, "Species", missing_values=-99).predict(iris)[3])


def test_too_few_rows_names_the_column_that_cost_them(iris):
    with pytest.raises(pt.DataError, match=r"too few rows.*'rare'"):
        pt.manova(iris.assign(rare=pd.Series({0: 1.5, 60: 2.5})), "Species")
