"""PCA, MCA and FAMD against answers frozen from FactoMineR and ca by frozen/factors.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from tests.helpers import because, close, frozen, line, mixed, noted, pieces, printed, refused, same_frame, signs

R = frozen("factors")
SIZES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
CATEGORIES = ["species", "island", "sex", "year"]
WEIGHTS = 1 + np.arange(1, 334) % 5


FITS = {
    "pca": lambda rows: pt.pca(
        rows, variables=SIZES[:3], supplementary=["species", SIZES[3]], weights=WEIGHTS, n_axes=3
    ),
    "covariance_pca": lambda rows: pt.pca(
        rows, variables=SIZES[:3], supplementary=["species", SIZES[3]], weights=WEIGHTS, standardize=False
    ),
    "mca": lambda rows: pt.mca(
        rows, variables=CATEGORIES[:3], supplementary=["year", SIZES[3]], categorical="year", weights=WEIGHTS, n_axes=3
    ),
    "famd": lambda rows: pt.famd(rows, exclude="year", n_axes=3),
}


@pytest.mark.parametrize("name", FITS)
def test_against_factominer(complete, name):
    result, r = FITS[name](complete), R[name]
    close(result.axes["eigenvalue"], r["eigenvalues"])
    scores = result.transform(complete.head())
    flip = signs(scores, r["scores"])
    close(scores * flip, r["scores"])
    for cloud in r.keys() - {"eigenvalues", "scores"}:
        ours = getattr(result, cloud)
        figures = {"coord": ours.coordinates * flip, "cos2": ours.cos2, "contrib": 100 * ours.contributions}
        for figure, wanted in r[cloud].items():
            close(figures[figure], wanted, rtol=1e-8)


def test_specific_mca(complete):
    result = pt.mca(complete, variables=CATEGORIES, passive_levels=["island=Torgersen", "2007"], n_axes=3)
    close(result.axes["eigenvalue"], R["specific"]["eigenvalues"])
    close(100 * result.levels.contributions, R["specific"]["levels"]["contrib"])
    assert result.supplementary_levels.labels.tolist() == ["island=Torgersen", "year=2007"]
    assert pt.mca(complete, min_share=0.15).supplementary_levels.labels.tolist() == ["island=Torgersen"]


def test_corrected_shares(complete):
    axes = pt.mca(complete, variables=CATEGORIES, n_axes=2).axes
    close(axes["greenacre_share"], R["greenacre"][:2])
    excess = np.clip(np.array(R["burt_eigenvalues"]) - 1 / 4, 0, None) ** 2
    close(axes["benzecri_share"], excess[:2] / excess.sum())


def test_describing_an_axis_and_a_column(complete):
    result = FITS["famd"](complete)
    close(result.axis_ties, R["ties"])
    axis, column = result.describe_axis(2), pt.describe_column(complete, "body_mass_g")
    for name, r in R["dimdesc"]["r"].items():
        close(abs(line(axis.numeric, variable=name)["correlation"]), abs(r))
    for name, p in R["dimdesc"]["p"].items():
        close(line(axis.categorical, variable=name)["p_value"], p, atol=0)
    assert axis.levels["p_adjusted"].isna().all()
    for name, r in R["condes"]["r"].items():
        close(line(column.numeric, variable=name)[["correlation", "p_value"]], [r, R["condes"]["p"][name]], atol=0)
    for name, eta2 in R["condes"]["eta2"].items():
        close(line(column.categorical, variable=name)["eta2"], eta2)
    by_scores = pt.describe_column(complete.assign(score=result.transform(complete)["axis_2"]), "score")
    close(axis.levels["v_test"], by_scores.levels["v_test"])


def test_a_large_offset_costs_nothing(iris):
    printed(pt.pca(iris.iloc[:, :4] + 1e8, standardize=False).axes["eigenvalue"].iloc[0] * 150 / 149, "4.228242")
    close(pt.famd(iris.assign(**(iris.iloc[:, :4] + 1e8))).axes, pt.famd(iris).axes, rtol=1e-6)


def test_gaps_in_a_supplementary_number_leave_the_axes_alone():
    frame = mixed(0)
    frame.loc[::3, "z"] = np.nan
    result = pt.famd(frame, supplementary="z")
    same_frame(result.axes, pt.famd(frame, exclude="z").axes)
    close(result.supplementary_variables.coordinates.loc["z"], result.transform(frame).corrwith(frame["z"]))
    noted(result, "placed_where_present", names=["z"])


def test_missing_values_are_said_and_never_imputed(penguins, complete):
    noted(pt.pca(penguins), "rows_dropped", count=2)
    assert "sex=(missing)" in pt.mca(penguins).levels.labels
    dropped = pt.mca(penguins, missing="drop")
    same_frame(dropped.levels.coordinates, pt.mca(complete).levels.coordinates)
    noted(dropped, "rows_without_category", count=11)


@given(st.integers(0, 1000), st.integers(10, 110), st.sampled_from([pt.pca, pt.mca, pt.famd]))
def test_row_order_merging_and_frequency_change_nothing(seed, cut, method):
    frame = mixed(seed, gaps=0.05).assign(f=np.arange(120) % 3)
    wanted = method(frame.loc[frame.index.repeat(frame["f"])], exclude="f")
    parts = pieces(frame.sort_values("colour"), cut)
    merged = sum(pt.summarize(part, frequency="f", categorical=["colour", "answer", "g"]) for part in parts)
    for result in (method(merged), method(iter(parts), frequency="f")):
        same_frame(result.axes, wanted.axes, rtol=1e-8)
        same_frame(result.transform(frame.dropna()), wanted.transform(frame.dropna()), rtol=1e-7)


def test_packed_counts_give_the_ca_of_the_indicator_matrix():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {f"q{j}": random.integers(size, size=60_000) for j, size in enumerate([2, 3, 4, 300, 5, 2, 7])}
    )
    result = pt.mca(frame, variables=list(frame), n_axes=3)
    indicator = pd.get_dummies(frame.astype("category"), sparse=True, dtype=int)
    close(result.axes["eigenvalue"], pt.ca(indicator, n_axes=3).axes["eigenvalue"])
    close(result.transform(frame).var(ddof=0), result.axes["eigenvalue"])


def test_more_variables_than_rows():
    values = np.random.default_rng(0).normal(size=(6, 40))
    close(pt.pca(values).axes["eigenvalue"], np.linalg.eigvalsh(np.corrcoef(values.T))[::-1][:5])


@pytest.mark.parametrize(
    ("call", "code", "culprit"),
    [
        (lambda rows: pt.mca(rows[SIZES]), "no_variable_for_axes", {"why": because("not_categorical", *SIZES)}),
        (
            lambda rows: pt.pca(rows[CATEGORIES[:3]]),
            "no_variable_for_axes",
            {"why": because("not_numeric", *CATEGORIES[:3])},
        ),
        (lambda rows: pt.pca(rows.head(1)), "no_variable_for_axes", {"why": because("constant", *SIZES)}),
        (lambda rows: pt.mca(pt.summarize(rows, "species")), "summary_does_not_cross", {}),
        (lambda rows: pt.describe_column(rows, "sex"), "target_is_categorical", {"name": "sex"}),
    ],
)
def test_refusals(complete, call, code, culprit):
    with refused(code, **culprit):
        call(complete)
