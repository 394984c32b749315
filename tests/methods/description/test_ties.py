"""The ties of a numeric column."""

import pytest

import partita as pt
from tests.helpers import close, line, mixed, pieces, refused, same_frame


def test_one_pass_gives_the_pairwise_figures_of_pandas():
    frame = mixed(0, 20_000, gaps=0.2)
    ties = pt.describe_column(iter(pieces(frame, 5000, 5001, 12_000)), "y")
    assert ties.n == frame["y"].count()
    for name in "xz":
        wanted = [frame["y"].corr(frame[name]), len(frame[["y", name]].dropna())]
        close(line(ties.numeric, variable=name)[["correlation", "n"]], wanted)
    present = frame.dropna(subset="y")
    for name in ("colour", "answer", "g"):
        by_level = present["y"].groupby(present[name].fillna("(missing)"))
        close(line(ties.categorical, variable=name)["eta2"], by_level.transform("mean").var() / present["y"].var())
        for level, values in by_level:
            close(line(ties.levels, variable=name, level=level)[["mean", "n"]], [values.mean(), len(values)])


def test_frequency_is_the_expanded_table():
    frame = mixed(0, gaps=0.1).assign(f=[0, 1, 2] * 40)
    counted = pt.describe_column(frame, "x", frequency="f")
    expanded = pt.describe_column(frame.loc[frame.index.repeat(frame["f"])], "x", exclude="f")
    for name in ("numeric", "categorical", "levels"):
        same_frame(getattr(counted, name), getattr(expanded, name))


@pytest.mark.parametrize(("value", "code"), [(1.5, "target_is_constant"), (float("inf"), "infinite_value")])
def test_a_column_that_nothing_can_be_tied_to(iris, value, code):
    with refused(code, name="k"):
        pt.describe_column(iris.assign(k=value), "k")
