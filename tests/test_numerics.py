"""Tails against mpmath and exact fractions; decompositions against LAPACK and algebra."""

import math

import mpmath
import numpy as np
import pytest
from scipy import linalg, sparse, stats

import partita as pt
from partita.inference.multiplicity import benjamini_hochberg, holm
from partita.inference.small_cells import moment_matched_p, monte_carlo_p
from partita.numerics.decomposition import whitening
from partita.numerics.hypergeometric import one_sided_test
from partita.numerics.tails import log_chi2_tail, log_f_tail
from tests.helpers import close

mpmath.mp.dps = 50


@pytest.mark.parametrize(("chi2", "df"), [(3, 2), (1200, 1), (1400, 8), (146308, 56), (2e4, 1e4), (1e9, 15)])
def test_chi2_tail(chi2, df):
    close(log_chi2_tail(chi2, df), mpmath.log(mpmath.gammainc(df / 2, chi2 / 2, regularized=True)), rtol=1e-12)


@pytest.mark.parametrize(
    ("f", "df1", "df2"), [(2, 3, 20), (616, 10, 668), (1e8, 2, 147), (50, 140, 6e4), (1e300, 1, 4)]
)
def test_f_tail(f, df1, df2):
    x = mpmath.mpf(df2) / (df2 + mpmath.mpf(f) * df1)
    close(log_f_tail(f, df1, df2), mpmath.log(mpmath.betainc(df2 / 2, df1 / 2, 0, x, regularized=True)), rtol=1e-12)


def test_hypergeometric_tails_equal_exact_fractions():
    random = np.random.default_rng(0)
    tables = np.concatenate([random.integers(0, top, (60, 4)) for top in (3, 25, 700)])
    a, b, c, d = tables[tables.sum(axis=1) > 0].T
    got, _ = one_sided_test(a, a + b, a + c, a + b + c + d)
    for log_tail, (count, size, marked, total) in zip(
        got, np.transpose([a, a + b, a + c, a + b + c + d]).tolist(), strict=True
    ):
        counts = range(count, size + 1) if count * total > size * marked else range(count + 1)
        ways = sum(math.comb(marked, k) * math.comb(total - marked, size - k) for k in counts)
        close(log_tail, mpmath.log(mpmath.mpf(ways) / math.comb(total, size)), rtol=1e-13, atol=1e-13)


def test_hypergeometric_tail_of_large_counts():
    count, size, marked, total = 30_003_000, 10**8, 3 * 10**8, 10**9
    term = mpmath.binomial(marked, count) * mpmath.binomial(total - marked, size - count) / mpmath.binomial(total, size)
    tail = 0
    for k in range(count, count + 45_000):
        tail += term
        term *= mpmath.mpf((marked - k) * (size - k)) / ((k + 1) * (total - marked - size + k + 1))
    close(one_sided_test(count, size, marked, total)[0], mpmath.log(tail), rtol=1e-11)


def test_adjustments():
    p = np.random.default_rng(0).random(50).round(1) ** 3
    close(benjamini_hochberg(np.append(p, np.nan)), [*stats.false_discovery_control(p), np.nan])
    close(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_monte_carlo_p_of_the_tea_tasting_table():
    margins = np.array([4.0, 4.0])
    assert monte_carlo_p(2.0, margins, margins, seed=0) == pytest.approx(34 / 70, abs=0.03)


def test_moment_matching_comes_near_simulation():
    rows, columns = np.array([50.0, 120, 230]), np.tile([1.0, 2, 3, 4], 40)
    assert moment_matched_p(350, rows, columns) == pytest.approx(monte_carlo_p(350, rows, columns, 0), abs=0.02)


def test_rank_rule_keeps_the_earlier_variables_at_any_scale():
    x = np.random.default_rng(0).normal(size=(50, 9))
    x[:, 2], x[:, 5], x[:, 8] = x[:, 0] + x[:, 1], 0, x[:, 3] - x[:, 7]
    x *= np.logspace(-9, 9, 9)
    assert whitening(x.T @ x).kept.tolist() == [0, 1, 3, 4, 6, 7]


def exact_eigenvalues(table):
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return linalg.svdvals((table - expected) / np.sqrt(expected * table.sum())) ** 2


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(900, 400), (400, 900), (3000, 120)])
def test_large_tables_are_solved_exactly(shape, container):
    table = np.random.default_rng(0).poisson(0.5, shape)
    result = pt.ca(container(table), n_axes=5)
    wanted = exact_eigenvalues(table)
    close(result.axes["eigenvalue"], wanted[:5], rtol=1e-12, atol=0)
    close(result.total_inertia, wanted.sum(), rtol=1e-12)
    close(result.columns.profiles.to_numpy() @ result.rows.standard_coordinates, result.columns.coordinates)
    close(pt.ca(container(table), n_axes=2).rows.coordinates, result.rows.coordinates.iloc[:, :2], atol=1e-10)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_repeated_eigenvalues_are_all_found(container):
    block = np.random.default_rng(0).poisson(0.5, (150, 110))
    table = np.kron(np.eye(4) * 5 + 1, block)
    close(pt.ca(container(table), n_axes=9).axes["eigenvalue"], exact_eigenvalues(table)[:9])
    ring = linalg.circulant(np.pad([5, 3, 1], (0, 397)))
    close(pt.ca(container(ring), n_axes=4).axes["eigenvalue"], exact_eigenvalues(ring)[:4])


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("n_groups", [3, 400])
def test_far_apart_groups_lose_no_digits(layout, n_groups):
    random = np.random.default_rng(0)
    groups = random.integers(n_groups, size=60_000)
    near = random.integers(-(2**12), 2**12, (60_000, 3)) / 2**10
    result = pt.manova(layout(near + 1e8 + 1e6 * groups[:, None]), groups)
    centred = near - np.array([near[groups == k].mean(axis=0) for k in range(n_groups)])[groups]
    close(result.within, centred.T @ centred, rtol=1e-14, atol=1e-9)
