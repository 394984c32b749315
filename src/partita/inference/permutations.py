"""Wilks' Λ under many permutations of the rows. T does not change, so only the groups' sums are recomputed."""

import numpy as np
from scipy import sparse

from partita.inference.laws import simulated_p
from partita.numerics import Array
from partita.numerics.threads import in_parallel


def permutation_p(wilks: float, values: Array, sizes: Array, count: int, seed: int) -> float:
    return simulated_p(int((_permuted_wilks(values, sizes, count, seed) <= wilks * (1 + 1e-9) + 1e-13).sum()), count)


def _permuted_wilks(values: Array, sizes: Array, count: int, seed: int) -> Array:
    """`values` are centred and of full rank."""
    # Sorted, so that the order in which the rows came does not matter; then rotated so that T is the identity.
    values = np.ascontiguousarray(np.linalg.qr(values[np.lexsort(values.T.astype(np.float32))])[0])
    n_rows, n_groups = len(values), len(sizes)
    at_once = max(1, 2**18 // n_rows)

    def some(start: int) -> Array:
        many = min(at_once, count - start)
        dealt = np.random.default_rng([seed, start]).permuted(np.tile(np.arange(n_rows), (many, 1)), axis=1)
        edges = np.concatenate([[0], np.tile(sizes, many).cumsum()])
        sums = sparse.csr_array((np.ones(dealt.size), dealt.ravel(), edges), shape=(many * n_groups, n_rows)) @ values
        root = sums.reshape(many, n_groups, -1) / np.sqrt(sizes)[:, None]
        between = root @ root.mT if n_groups < values.shape[1] else root.mT @ root
        return np.asarray(np.linalg.det(np.eye(between.shape[1]) - between))

    return np.concatenate(list(in_parallel(some, range(0, count, at_once))))
