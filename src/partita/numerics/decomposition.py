"""The one rank rule, the one sign rule, and the one decomposition that every factor method uses."""

import operator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg

from partita.numerics import Array
from partita.numerics.threads import WORKERS, blas_for, in_parallel, serial_blas

RANK_TOLERANCE = 1e-10
"""A variable is redundant when those before it leave less than this share of its variance."""

_TIE = 1e-7
_DIRECT_WORK = 20_000_000
_DIRECT_GRAM = 300
_LARGE_FACTOR = 200


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Array:
    """top / bottom, and `otherwise` where the bottom is not positive."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=float)
    return np.asarray(np.divide(top, bottom, out=quotient, where=np.asarray(bottom) > 0))


def log_of(p: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(p))


def _solve_lower(factor: Array, right: Array, *, transposed: bool = False) -> Array:
    # `solve_triangular` wakes BLAS's threads even for tiny systems, and they then spin through the next pass.
    if not right.size:
        return np.zeros(right.shape)
    return np.asarray(linalg.blas.dtrsm(1.0, factor, right, lower=1, trans_a=int(transposed)))


@dataclass(frozen=True)
class Whitening:
    """The Cholesky factor of a scatter matrix S, on the variables that are not redundant."""

    kept: Array
    factor: Array
    size: int

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def log_determinant(self) -> float:
        return float(2 * np.log(self.factor.diagonal()).sum())

    @cached_property
    def inverse_root(self) -> Array:
        """R with RRᵀ = S⁻¹."""
        if self.rank == self.size > _LARGE_FACTOR:
            # A third of the work and of the memory.
            return np.asarray(linalg.lapack.dtrtri(self.factor, lower=True)[0].T)
        return self.coefficients(np.eye(self.rank))

    def whiten(self, rows: Array) -> Array:
        """Rows in coordinates where S is the identity."""
        return _solve_lower(self.factor, rows[:, self.kept].T).T

    def root(self, scatter: Array) -> Array:
        """R with RᵀR = S, and as few lines as its rank."""
        return self.whiten(scatter).T

    def coefficients(self, directions: Array) -> Array:
        """Whitened directions as weights on the original variables; redundant ones get 0."""
        weights = np.zeros((self.size, directions.shape[1]))
        weights[self.kept] = _solve_lower(self.factor, directions, transposed=True)
        return weights


def whitening(scatter: Array, scale: Array | None = None) -> Whitening:
    """Factor a scatter matrix on the correlation scale, passing over each variable that adds nothing.

    `scale` holds the sums of squares that residuals are compared with; by default, the diagonal.
    """
    sd = np.sqrt(np.maximum(scatter.diagonal() if scale is None else scale, 0))
    inverse_sd = ratio(1.0, sd, 0.0)
    kept = np.arange(len(sd))
    if (factor := _regular_factor(_rescaled(scatter, inverse_sd))) is None:
        kept, factor = _independent(_rescaled(scatter, inverse_sd))
    factor *= sd[kept, None]
    return Whitening(kept, factor, len(sd))


def square_root(scatter: Array) -> Array:
    """R with RᵀR = S, and as few lines as its rank."""
    found = whitening(scatter)
    return found.factor.T if found.rank == found.size else found.root(scatter)


def _rescaled(scatter: Array, scales: Array) -> Array:
    """A new matrix, in LAPACK's order."""
    matrix = np.multiply(scatter, scales[:, None], order="F")
    matrix *= scales
    return np.asarray(matrix)


def _regular_factor(correlation: Array) -> Array | None:
    """The Cholesky factor, in the matrix's own memory. None if a variable is redundant."""
    if not correlation.size:
        return correlation
    factor, failed = linalg.lapack.dpotrf(correlation, lower=True, overwrite_a=True)
    return factor if not failed and factor.diagonal().min() ** 2 > RANK_TOLERANCE else None


def _independent(correlation: Array) -> tuple[Array, Array]:
    """Positions of the variables not explained by earlier ones, found by halving the matrix, and their Cholesky factor.

    The factor is put together from the halves. To find it afresh could fail where a variable was only just kept.
    """
    if len(correlation) == 1 or not (correlation.diagonal() > RANK_TOLERANCE).any():
        kept = np.flatnonzero(correlation.diagonal() > RANK_TOLERANCE)
        return kept, np.sqrt(correlation[np.ix_(kept, kept)])
    if (factor := _regular_factor(correlation.copy(order="F"))) is not None:
        return np.arange(len(correlation)), factor
    half = len(correlation) // 2
    first, factor = _independent(correlation[:half, :half])
    explained = _solve_lower(factor, correlation[first, half:])
    second, rest = _independent(correlation[half:, half:] - explained.T @ explained)
    whole = np.block([[factor, np.zeros((len(first), len(second)))], [explained[:, second].T, rest]])
    return np.concatenate([first, half + second]), whole


def axis_signs(loadings: Array, labels: Any = None) -> Array:
    """±1 per axis, to make its largest loading positive. Of tied loadings, the first label in text order wins."""
    size = np.abs(loadings)
    signs = np.ones(loadings.shape[1])
    for axis, tied in enumerate((size >= size.max(axis=0, initial=0) * (1 - _TIE)).T):
        leader = min(np.flatnonzero(tied), key=lambda row: str(row if labels is None else labels[row]))
        signs[axis] = -1 if loadings[leader, axis] < 0 else 1
    return signs


@dataclass(frozen=True)
class Deflated:
    """The matrix S − LRᵀ, never formed. S is sparse, and L and R hold singular vectors of S whose value is 1."""

    cells: Any
    left: Any
    right: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape  # type: ignore[no-any-return]

    @property
    def T(self) -> "Deflated":
        return Deflated(self.cells.T, self.right, self.left)

    def __matmul__(self, x: Array) -> Array:
        return np.asarray(self.cells @ x - self.left @ (self.right.T @ x))

    def gram(self) -> Any:
        """SᵀS − RRᵀ as an operator, each thread taking a band of rows."""
        from scipy.sparse.linalg import LinearOperator

        cells, right_t = self.cells.tocsr(), self.right.T
        edges = np.searchsorted(cells.indptr, np.linspace(0, cells.nnz, 1 + min(WORKERS, 1 + cells.nnz // 300_000)))
        bands = [(band := cells[start:stop], band.T) for start, stop in pairwise(edges)]

        # One pool for all the products; its threads end when the operator is dropped.
        pool = ThreadPoolExecutor(len(bands))

        def product(x: Array) -> Any:
            return sum(pool.map(lambda band: band[1] @ (band[0] @ x), bands)) - self.right @ (right_t @ x)

        return LinearOperator((self.shape[1],) * 2, product, matmat=product, dtype=float)


def principal_axes(matrix: Any, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of AᵀA and their unit eigenvectors, to rounding error.

    A is an array, an operator or `Deflated`. Large ones are first reduced to the leading subspace of
    their short side, so that the figures always come from an SVD and small eigenvalues keep their digits.
    """
    short, long = sorted(matrix.shape)
    if isinstance(matrix, np.ndarray) and (long * short**2 <= _DIRECT_WORK or 2 * count > short):
        with blas_for(long * short**2):
            _, singular, right = np.linalg.svd(matrix, full_matrices=False)
        return singular[:count] ** 2, right[:count].T
    is_tall = matrix.shape[0] >= matrix.shape[1]
    tall = matrix if is_tall else matrix.T
    basis = leading_subspace(_gram(tall), count)
    with serial_blas():
        left, singular, right = np.linalg.svd(tall @ basis, full_matrices=False)
    return singular**2, basis @ right.T if is_tall else left


def _gram(tall: Any) -> Any:
    if isinstance(tall, Deflated):
        return tall.gram()
    if tall.shape[1] > 2000 or not isinstance(tall, np.ndarray):
        return tall.T @ tall
    return reduce(operator.iadd, in_parallel(lambda rows: rows.T @ rows, np.array_split(tall, WORKERS)))


def leading_subspace(gram: Any, count: int) -> Array:
    """Eigenvectors of the `count` largest eigenvalues of a positive semi-definite matrix, largest first."""
    size = gram.shape[0]
    if size <= _DIRECT_GRAM or 20 * count > size:
        if not isinstance(gram, np.ndarray):
            gram = np.hstack([gram @ np.eye(size, min(16, size - start), -start) for start in range(0, size, 16)])
        vectors: Array = linalg.eigh(gram, subset_by_index=(size - count, size - 1), check_finite=False)[1]
        return vectors[:, ::-1]
    from partita.numerics.lanczos import leading_eigenvectors

    with serial_blas():
        return leading_eigenvectors(gram, count)
