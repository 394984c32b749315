"""No option is ignored or misread, and a wrong one never gives one of Python's own errors."""

import inspect
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.vocabulary import options
from tests.api.calls import FRAME, PUBLIC, results, working_call
from tests.helpers import PENGUINS, TABLE, command, refused, same_frame

ODD_VALUES = [object(), -1, float("nan"), "odd", b"odd", [None], [[1], [2]], {"a": None}, {1, 2}, np.ones((2, 2))]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_odd_values_give_only_data_errors(name):
    function, arguments = working_call(name)
    function(**arguments)
    faults = []
    for option in inspect.signature(function).parameters:
        for value in ODD_VALUES:
            try:
                with suppress(pt.DataError):
                    function(**arguments | {option: value})
            except Exception as error:
                faults.append(f"{option}={value!r}: {error!r}")
    assert not faults, "\n".join(faults)
    with refused("unknown_option", name="odd"):
        function(**arguments, odd=1)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("pca", "standardize", "no"),
        ("describe", "mid_p", 1),
        ("describe", "missing", "Drop"),
        ("discriminant", "n_axes", True),
        ("discriminant", "n_axes", 1.5),
        ("manova", "alpha", "0.05"),
        ("ca", "seed", -1),
    ],
)
def test_a_value_of_the_wrong_kind_is_not_reinterpreted(name, option, value):
    function, arguments = working_call(name)
    with refused("wrong_kind", option=option):
        function(**arguments, **{option: value})


def test_an_unknown_option_is_also_a_type_error():
    with refused("unknown_option", function="read", name="weights"):
        pt.read(PENGUINS, weights="year")
    with pytest.raises(TypeError):
        pt.read(PENGUINS, weights="year")


READING = {"sheet": 1, "header": 1, "encoding": "utf-8", "separator": ",", "decimal": ".", "missing_values": "?"}
READING |= {"below_limit": 0.5, "scale": "log", "zero_as": 0.1}


@pytest.mark.parametrize("option", options.ReadOptions.__annotations__)
def test_a_summary_has_already_been_read(option):
    for method in (pt.manova, pt.discriminant, pt.describe, pt.analyze, pt.pca):
        with refused("unused_option", option=option, subject="a_summary"):
            method(results()["Summary"], **{option: READING[option]})


@pytest.mark.parametrize("option", ["supplementary", *options.Options.__annotations__])
def test_the_table_of_a_map_has_already_been_chosen(option):
    with refused("unused_option", option=option, subject="a_map"):
        pt.cluster(results()["Correspondence"], **{option: (READING | {"captions": {"x": "y"}}).get(option, "x")})


def test_options_of_other_formats():
    FRAME.to_parquet("rows.parquet")
    for data, option, subject in [
        (PENGUINS, "sheet", "this_format"),
        ("rows.parquet", "separator", "this_format"),
        (FRAME, "sheet", "a_frame"),
        (FRAME, "encoding", "a_frame"),
    ]:
        with refused("unused_option", option=option, subject=subject):
            pt.pca(data, **{option: READING[option]})
    with refused("unused_option", option="separator", subject="a_frame"):
        pt.ca(TABLE, separator=",")


@pytest.mark.parametrize(
    ("flags", "code", "option"),
    [
        (["--sheet", "2"], "unused_option", "sheet"),
        (["--seed", "2"], "option_needs_option", "seed"),
        (["--plot-kind", "means"], "option_needs_option", "plot_kind"),
        (["--plot-axes", "1", "2"], "option_needs_option", "plot_axes"),
        (["--plot", "a.png", "--plot-kind", "means", "--plot-axes", "1", "2"], "unused_option", "axes"),
    ],
)
def test_flags_that_would_do_nothing(run, tmp_path, flags, code, option):
    arguments = ["manova", PENGUINS, "--by", "species", *flags]
    assert run(*arguments)[:2] == (2, "")
    with refused(code, option=option):
        command(*arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("option", "value"), [("ellipses", "rows"), ("variables", "x"), ("groups", "a")])
def test_an_option_that_a_plot_lacks(option, value):
    with refused("unused_option", option=option, subject="this_plot"):
        results()["Correspondence"].plot(**{option: value})


def test_options_given_in_fitting_do_not_stand_in_the_way_of_new_rows():
    FRAME.to_csv("rows.csv", sep=":", decimal=",", encoding="utf-16", index=False)
    FRAME.to_excel("rows.xlsx", sheet_name="Data", index=False)
    FRAME.to_parquet("rows.parquet")
    wanted = results()["DiscriminantResult"].predict_proba(FRAME)
    for rule in (
        pt.discriminant("rows.csv", "g", separator=":", decimal=",", encoding="utf-16"),
        pt.discriminant("rows.xlsx", "g", sheet="Data"),
    ):
        for rows in (FRAME, "rows.parquet"):
            same_frame(rule.predict_proba(rows), wanted)
        same_frame(rule.cross_validate(FRAME).posteriors, rule.cross_validate().posteriors)
        assert pt.predict(rule, FRAME, "scored.csv") == len(pd.read_csv("scored.csv")) == len(FRAME)


def test_options_that_another_choice_makes_idle(penguins):
    for call, option in [
        (lambda: results()["ManovaResult"].select("forward", remove=0.5), "remove"),
        (lambda: results()["ManovaResult"].select("backward", enter=0.5), "enter"),
        (lambda: pt.ca(TABLE, missing="drop"), "missing"),
        (lambda: pt.ca(penguins, "species", "island", blank_as_zero=True), "blank_as_zero"),
    ]:
        with refused("unused_option", option=option):
            call()
    with pytest.raises(pt.DataError):
        pt.analyze(penguins[["species", "island"]], "species", n_axes=1)


def test_the_command_names_its_own_flags(run):
    assert "--bootstrap" in run("ca", PENGUINS, "--rows", "species", "--columns", "island", "--bootstrap", "0")[2]


@pytest.mark.parametrize("code", [1e30, -1e-5])
def test_a_missing_code_with_an_exponent(iris, code):
    assert pt.manova(iris.replace(5.1, code), "Species", missing_values=code).n == (iris != 5.1).all(axis=1).sum()


def test_errors_can_be_made_from_any_sentence():
    assert str(pt.DataError("My {own} words")) == str(pt.DataWarning("My {own} words")) == "My {own} words"
