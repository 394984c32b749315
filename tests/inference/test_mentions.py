"""The test of a table in which a respondent may be counted several times."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg

import partita as pt
from tests.helpers import close


def corrected(ticks, groups, weights=None):
    frame = pd.DataFrame(ticks).add_prefix("a")
    return pt.ca(frame.assign(g=groups), "g", "q", multiple={"q": frame.columns}, weights=weights).test


def test_the_moments_are_those_of_the_quadratic_form():
    random = np.random.default_rng(0)
    ticks, groups, weights = random.random((90, 4)) < 0.4, np.arange(90) % 5 % 3, random.uniform(1, 4, 90)
    answers = [(ticks * weights[:, None])[groups == g] for g in range(3)]
    table = np.array([one.sum(axis=0) for one in answers])
    totals, profile = table.sum(axis=1), table.sum(axis=0) / table.sum()
    expected = np.outer(totals, profile)
    terms = [(one - np.outer(one.sum(axis=1), profile)) / np.sqrt(e) for one, e in zip(answers, expected, strict=True)]
    centring = np.kron(np.eye(3) - np.sqrt(np.outer(totals, totals)) / totals.sum(), np.eye(4))
    roots = linalg.eigvalsh(centring @ linalg.block_diag(*(one.T @ one for one in terms)) @ centring)
    test, df = corrected(ticks, groups, weights), roots.sum() ** 2 / (roots**2).sum()
    close([test.df, test.chi2], [df, ((table - expected) ** 2 / expected).sum() * df / roots.sum()])


def draw(random, n_rows, shared, shares):
    """Answers that come in two blocks, with this much in common within a block."""
    common = random.normal(size=(n_rows, 2))[:, np.arange(len(shares)) % 2]
    return np.sqrt(shared) * common + np.sqrt(1 - shared) * random.normal(size=common.shape) < shares


@pytest.mark.parametrize("shared", [0, 0.9])
def test_the_level(shared):
    random = np.random.default_rng(11)
    tests = [
        corrected(draw(random, 200, shared, np.linspace(-1, 0, 6)), random.integers(3, size=200)) for _ in range(300)
    ]
    assert 0.015 < np.mean([test.p_verdict < 0.05 for test in tests]) < 0.085
