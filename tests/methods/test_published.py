"""Figures printed by SAS, Stata, SPSS and textbooks, to their last digit."""

from functools import cache

import numpy as np
import pandas as pd

import partita as pt
from tests.helpers import SHARED, needs_shared, printed, signs, wilks

INPUTS = {"pottery": "pottery", "skulls": "skulls", "crops": "crops", "iris": "iris_mm", "jobs": "jobs"}
SAS_NAMES = {"statistic": "value", "df1": "df_num", "df2": "df_den", "p_value": "p"}


@cache
def fit(case):
    rows = pd.read_csv(SHARED / "published" / f"{INPUTS[case.split('_')[-1]]}.csv")
    return rows, pt.manova(rows, rows.columns[0]), pt.discriminant(rows, rows.columns[0])


def sd(scatter, df):
    return pd.Series(np.sqrt(np.diag(scatter) / df), scatter.index)


def core_tables(rows, m, d):
    """Our results under the names that the other programs print."""
    n_groups, total_sd = len(m.counts), sd(m.total, m.n - 1)
    axes = d.axes.set_axis(range(1, len(d.axes) + 1)).drop(columns="p_value")
    axes = axes.rename(columns=SAS_NAMES | {"wilks": "likelihood_ratio", "f_p_value": "p", "share": "proportion"})
    axes = axes.assign(root=axes["eigenvalue"], corr=axes["canonical_correlation"], squared=axes["correlation_ratio"])
    axes["approx_se"] = (1 - axes["squared"]) / np.sqrt(m.n - 1)
    by_axis = {
        "structure_total": d.structure_total,
        "structure_between": d.structure_between,
        "structure_within": d.structure_within,
        "coef_std_total": d.coefficients.mul(total_sd, axis=0),
        "coef_std_within": d.standardized_coefficients,
        "coef_raw": d.coefficients,
        "class_means": d.centroids,
    }
    variables = pd.DataFrame(
        {
            "mean": m.grand_mean,
            "sd": total_sd,
            "total_sd": total_sd,
            "pooled_sd": sd(m.within, m.n - n_groups),
            "between_sd": sd(m.between, m.n * (n_groups - 1) / n_groups),
            "r_squared": m.univariate["eta2"],
        }
    )
    return {
        **{name: table.rename(columns=lambda axis: axis.replace("axis_", "Can")) for name, table in by_axis.items()},
        **dict.fromkeys(["roots", "functions", "canonical_correlation", "dimension_tests"], axes),
        **dict.fromkeys(["univariate", "descriptives"], variables),
        "E": m.within,
        "H": m.between,
        "between_sscp": m.between,
        "total_sscp": m.total,
        "tests": m.tests.rename(columns=SAS_NAMES),
        "vectors_VtEV_1": (d.coefficients / np.sqrt(m.n - n_groups)).set_axis(axes.index, axis=1),
    }


def further_tables(rows, m):
    """Built only for the data sets that have them."""
    quadratic = lambda: pt.discriminant(rows, rows.columns[0], priors="equal", covariance="separate")  # noqa: E731

    def between_groups(column):
        one_way = m.pairs.pivot(index="group", columns="other", values=column).reindex(
            index=m.counts.index, columns=m.counts.index
        )
        return one_way.fillna(0) + one_way.T.fillna(0)

    def log_determinants():
        covariances = {group: m.within_by_group.loc[group] / (n - 1) for group, n in m.counts.items()}
        covariances["pooled"] = m.within / (m.n - len(m.counts))
        return pd.DataFrame({"value": {name: np.linalg.slogdet(matrix)[1] for name, matrix in covariances.items()}})

    return {
        "contrast_llanederyn_vs_rest_tests": lambda: m.contrast("Llanederyn").tests.rename(columns=SAS_NAMES),
        "squared_distance": lambda: between_groups("squared_distance"),
        "distance_f_4_144": lambda: between_groups("f"),
        "log_det_covariance": log_determinants,
        "box_m": lambda: pd.DataFrame([vars(m.box_m)], ["test"]),
        "qda_posterior_resubstitution_equal_priors": lambda: quadratic().predict_proba(rows).set_axis(rows.index + 1),
        "qda_posterior_leave_one_out_equal_priors": lambda: (
            quadratic().cross_validate().posteriors.set_axis(rows.index + 1)
        ),
    }


@needs_shared
def test_printed_figures():
    values = pd.read_csv(SHARED / "published" / "values.csv", dtype=str, keep_default_na=False)
    # SAS gives McKeon's F for Hotelling–Lawley where R and we give Pillai and Samson's.
    is_mckeon = (values["table"] == "tests") & (values["row"] == "hotelling_lawley") & (values["column"] != "value")
    checked = 0
    for (case, name), figures in values[(values["recomputed"] == "yes") & ~is_mckeon].groupby(["case", "table"]):
        rows, m, d = fit(case)
        further = further_tables(rows, m)
        ours = (further[name]() if name in further else core_tables(rows, m, d)[name]).rename(index=str, columns=str)
        if name == "vectors_VtEV_1":
            figures = figures.rename(columns={"row": "column", "column": "row"})
        if name == "vectors_VtEV_1" or ours.columns[0] == "Can1":
            theirs = figures.pivot(index="row", columns="column", values="printed").astype(float)
            ours = ours * signs(ours, theirs.loc[ours.index, ours.columns])
        for figure in figures.itertuples():
            printed(ours.loc[figure.row, figure.column], figure.printed)
        checked += len(figures)
    assert checked == 694


def test_textbook_figures(pottery):
    result = pt.manova(pottery, "Site")
    printed(wilks(result), "0.01230091")
    printed(result.bartlett.chi2, "90.16069")
    printed(result.bartlett.p_value, "9.26e-13")
    assert result.bartlett.df == 15
    axes = pt.discriminant(pt.datasets.iris_uci(), "Species").axes
    for got, text in zip(
        axes[["wilks", "chi2"]].to_numpy().flat, ["0.023525", "545.58", "0.7827", "35.64"], strict=True
    ):
        printed(got, text)
    assert axes["df"].tolist() == [8, 3]
    printed(pt.ca(pt.datasets.studies()).axes["eigenvalue"].iloc[1], "0.04936")
