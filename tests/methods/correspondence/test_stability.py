"""The bootstrap of a map."""

import numpy as np
from scipy import stats

import partita as pt
from tests.helpers import close, same_frame


def test_bootstrap_ellipses_match_the_multinomial_variance():
    result = pt.ca(pt.datasets.caith())
    ellipses = result.bootstrap(4000).ellipses
    standard, profile = (
        result.columns.standard_coordinates.to_numpy()[:, :2],
        result.rows.profiles.loc["dark"].to_numpy(),
    )
    covariance = (
        standard.T @ (np.diag(profile) - np.outer(profile, profile)) @ standard / result.observed.loc["dark"].sum()
    )
    radii = np.sqrt(np.linalg.eigvalsh(covariance) * stats.chi2.ppf(0.95, 2))
    close(ellipses.loc["row", "dark"][["minor_radius", "major_radius"]], radii, rtol=0.05)
    same_frame(result.bootstrap(50).ellipses, result.bootstrap(50).ellipses, rtol=0)


def test_a_point_with_few_counts_gets_no_ellipse():
    ellipses = pt.ca(np.array([[50, 30, 20], [20, 50, 30], [30, 20, 50], [2, 0, 0]])).bootstrap().ellipses
    assert ellipses["major_radius"].isna().tolist() == [False] * 3 + [True] + [False] * 3
    assert not ellipses.loc[("row", 3), "excludes_centre"]
