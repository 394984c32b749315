"""Decompositions against LAPACK and algebra."""

import numpy as np
import pytest
from scipy import linalg, sparse

import partita as pt
from partita.numerics.decomposition import whitening
from tests.helpers import close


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
