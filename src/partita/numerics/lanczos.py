"""Leading eigenvectors of a large matrix known through its products, repeated eigenvalues included."""

import inspect
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from partita.numerics import Array


def leading_eigenvectors(gram: Any, count: int) -> Array:
    """Lanczos iteration run to convergence, from fixed starting vectors.

    One run can miss copies of a repeated eigenvalue, so what is left of the matrix is searched from
    another start, until nothing in it exceeds the last eigenvalue kept.
    """
    starts = np.random.default_rng(0)
    size = gram.shape[0]
    # From scipy 1.17 restarts are random unless seeded; before, ARPACK had a seed of its own.
    seeded: dict[str, Any] = {"rng": starts} if "rng" in inspect.signature(eigsh).parameters else {}

    def solve(matrix: Any, wanted: int, tolerance: float) -> tuple[Array, Array]:
        start, width = starts.standard_normal(size), max(3 * wanted, 12)
        values, vectors = eigsh(matrix, wanted, which="LA", v0=start, ncv=width, tol=tolerance, **seeded)
        return values, vectors

    values, vectors = solve(gram, count, 1e-14)
    while True:
        rest = _deflated(gram, values, vectors)
        least = np.argmin(values)
        if solve(rest, 1, 1e-3)[0][0] <= values[least] + 1e-12 * values.max():
            return vectors[:, np.argsort(-values)]
        values[[least]], vectors[:, [least]] = solve(rest, 1, 1e-14)


def _deflated(gram: Any, values: Array, vectors: Array) -> Any:
    def product(x: Array) -> Any:
        return gram @ x - vectors @ (values * (x @ vectors))

    return LinearOperator(gram.shape, matvec=product, dtype=float)
