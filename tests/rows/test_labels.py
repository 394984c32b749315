"""Labels as people type them."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import including, mixed, noted, printed, refused, says, wilks


def test_labels_are_kept_as_typed(write):
    path = write("g,code,flag,x\n" + "01,01,T,1.5\n1,1,F,2.5\n001,001,T,4\n" * 3)
    result = pt.describe(path, "g")
    assert set(result.counts.index) == {"01", "1", "001"}
    assert set(result.levels["level"]) == {"01", "1", "001", "T", "F"}


def test_spellings_of_one_label_merge(iris):
    frame = iris.replace("virginica", "é")
    frame.loc[[0, 1, 2, 149], "Species"] = ["Setosa", "setosa ", "SETOSA", unicodedata.normalize("NFD", "é")]
    result = pt.manova(frame, "Species")
    assert result.counts.to_dict() == {"setosa": 50, "versicolor": 50, "é": 50}
    merged = noted(result, "spellings_merged", name="Species").parameters["names"]
    assert any(says(one, "spelled_as", spellings=including("SETOSA"), label="setosa") for one in merged)


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AaBb", "aabb", "AABB"]])
def test_short_codes_stay_apart(iris, codes):
    result = pt.manova(iris.iloc[:, :4], np.repeat(codes, 50))
    printed(wilks(result), "0.0234386")
    noted(result, "codes_kept_apart", names=including(codes[0]))


def test_a_full_stop_or_wide_letters_make_no_new_group(iris):
    iris.loc[[0, 1], "Species"] = ["setosa.", "ｓｅｔｏｓａ"]
    assert pt.manova(iris, "Species").counts.tolist() == [50, 50, 50]


def test_coded_groups_are_categorical(iris):
    result = pt.manova(iris.assign(Species=iris["Species"].factorize()[0]), "Species")
    printed(wilks(result), "0.0234386")
    assert result.counts.to_dict() == {0: 50, 1: 50, 2: 50}


def test_a_whole_number_measurement_is_no_grouping_unless_declared(penguins):
    with refused("measurement_as_groups", name="body_mass_g", count=94):
        pt.describe(penguins, "body_mass_g")
    assert len(pt.describe(penguins, "body_mass_g", categorical="body_mass_g").counts) == 94


def test_one_level_unused_levels_booleans_and_order():
    order = ["low", "never", "medium", "high"]
    frame = mixed(0).assign(
        same="x", flag=[True, False] * 60, size=pd.Categorical(["high", "low", "medium"] * 40, order, ordered=True)
    )
    result = pt.describe(frame, "g")
    noted(result, "set_aside", names=["same"], reason="one_level")
    levels = result.levels.groupby("variable")["level"].agg(list)
    assert "same" not in levels
    assert (levels["size"], levels["flag"]) == (["low", "medium", "high"], [False, True])
    assert pt.describe(frame, "size").counts.index.tolist() == ["low", "medium", "high"]
