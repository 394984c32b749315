"""From rows, dense or sparse, to their Gram matrix under one of scipy's distances."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from partita.inference.design import dense
from partita.numerics import Array
from partita.numerics.decomposition import ratio, whitening
from partita.numerics.gram import Gram, bands, is_sparse
from partita.numerics.threads import in_parallel
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError

PRECOMPUTED = "precomputed"
ON_PRESENCE = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
ON_AMOUNTS = ("braycurtis", "jensenshannon")
_NOT_FOR_ZEROS = (*ON_AMOUNTS, "cosine", "dice", "jaccard", "sokalsneath")
_OTHERS = ("canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean", "hamming", "mahalanobis")
_KNOWN = (*sorted([*ON_PRESENCE, *ON_AMOUNTS, *_OTHERS, "minkowski", "seuclidean", "sqeuclidean"]), PRECOMPUTED)
# The names that vegan and scikit-learn use. scipy's Minkowski distance has the power 2 unless it is told another.
_SYNONYMS = {"bray": "braycurtis", "manhattan": "cityblock", "minkowski": "euclidean", "matching": "hamming"}

Place = Callable[[int], str]
"""How a message cites a row."""


def distance_named(name: str) -> str:
    key = "".join(filter(str.isalnum, name.casefold()))
    if (key := _SYNONYMS.get(key, key)) not in _KNOWN:
        raise DataError("unknown_distance", name=name, known=_KNOWN)
    return key


def refuse_undefined(values: Any, distance: str, names: Sequence[str], place: Place) -> None:
    """To drop the empty rows could hide the very difference that is looked for, so the user must decide."""
    if distance in ON_AMOUNTS and (is_negative := dense(values.min(axis=0)).ravel() < 0).any():
        raise DataError("negative_amounts", distance=distance, name=names[int(is_negative.argmax())])
    if distance in (*_NOT_FOR_ZEROS, "correlation"):
        low, high = (dense(ends).ravel() for ends in (values.min(axis=1), values.max(axis=1)))
        code = "distance_of_flat_rows" if distance == "correlation" else "distance_of_empty_rows"
        if (rows := np.flatnonzero((low == high) & ((high == 0) | (distance == "correlation")))).size:
            raise DataError(code, distance=distance, count=len(rows), places=map(place, rows.tolist()))


def variances(values: Any) -> Array:
    """Of each column; exactly 0 for a constant one."""
    varies = dense(values.max(axis=0)).ravel() > dense(values.min(axis=0)).ravel()
    if not is_sparse(values):
        return np.asarray(values.var(axis=0, ddof=1) * varies)
    (n, p), means = values.shape, values.mean(axis=0)
    stored = np.bincount(values.indices, (values.data - means[values.indices]) ** 2, p)
    return np.asarray((stored + (n - np.bincount(values.indices, minlength=p)) * means**2) * varies / (n - 1))


def gram_of(values: Any, distance: str, place: Place) -> Gram:
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        if distance in ("euclidean", "seuclidean", "mahalanobis"):
            gram = Gram.of_points(_as_points(values, distance))
        else:
            distances = values if distance == PRECOMPUTED else _distances(values, distance)
            if not (is_finite := np.isfinite(distances)).all():
                raise DataError("distance_undefined", distance=distance, place=place(is_finite.sum(axis=1).argmin()))
            # Rows in the same proportions must not be parted by rounding.
            if distance in ("cosine", "correlation", "jensenshannon") and distances.max() < 1e-14:
                raise DataError("rows_all_alike")
            gram = Gram.of_distances(distances)
    # The verdict squares these squares again.
    if not gram.total < 1e140 or 0 < gram.total < 1e-130:
        raise DataError("distance_undefined", distance=distance, place=place(int(gram.products.diagonal().argmax())))
    if not gram.total > 0:
        raise DataError("rows_all_alike")
    return gram


def _as_points(values: Any, distance: str) -> Any:
    # Centring keeps the digits of values that lie far from 0, but fills the matrix.
    values = _densified(values) if distance == "mahalanobis" or _is_better_dense(values) else values
    if distance == "euclidean":
        return values
    scaled = values @ sparse.diags_array(ratio(1, np.sqrt(variances(values)), 0.0))
    if distance == "seuclidean":
        return scaled
    n, p = values.shape
    if p >= n - 1:
        raise DataError("mahalanobis_needs_rows", variables=p, n=n)
    scaled -= scaled.mean(axis=0)
    return whitening(scaled.T @ scaled / (n - 1)).whiten(scaled)


def _is_better_dense(values: Any) -> bool:
    cells = values.shape[0] * values.shape[1]
    return not is_sparse(values) or bool(cells <= min(10 * values.nnz, limits.DISTANT_CELLS.most))


def _densified(values: Any) -> Array:
    limits.DISTANT_CELLS.check(values.shape[0] * values.shape[1])
    return np.ascontiguousarray(dense(values))


def _distances(values: Any, distance: str) -> Array:
    """Each band of rows is measured against itself and the later rows, on a thread of its own."""
    n, measure = values.shape[0], _measure(values, distance)
    distances = np.empty((n, n))

    def fill(band: slice) -> None:
        later = slice(band.start, None)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            block = measure(band, later)
        distances[band, later], distances[later, band] = block, block.T

    list(in_parallel(fill, bands(n, 64)))
    np.fill_diagonal(distances, 0)
    return distances


def _measure(values: Any, distance: str) -> Callable[[slice, slice], Array]:
    """Products of matrices serve where they can, since they are much faster and keep a sparse matrix sparse."""
    if distance in ("cosine", "correlation", "jaccard"):
        values = _densified(values) if _is_better_dense(values) else values
        values = (values != 0).astype(float) if distance == "jaccard" else values
        if distance == "correlation":
            values = _densified(values)
            values = values - values.mean(axis=1, keepdims=True)
        squares = (values * values).sum(axis=1)

        def from_products(rows: slice, others: slice) -> Array:
            products, own = dense(values[others] @ values[rows].T).T, squares[rows, None]
            scale = own + squares[others] - products if distance == "jaccard" else own**0.5 * squares[others] ** 0.5
            return np.asarray(1 - products / scale)

        return from_products
    if distance in ("cityblock", "braycurtis"):
        summed, totals = _absolute_differences(values), values.sum(axis=1)
        if distance == "cityblock":
            return summed
        return lambda rows, others: summed(rows, others) / (totals[rows, None] + totals[others])
    return _by_scipy(values != 0 if distance in ON_PRESENCE else values, distance)


def _absolute_differences(values: Any) -> Callable[[slice, slice], Array]:
    if _is_better_dense(values):
        return _by_scipy(values, "cityblock")
    from sklearn.metrics.pairwise import manhattan_distances

    limits.DISTANCE_STEPS.check(values.shape[0] * values.nnz)
    return lambda rows, others: manhattan_distances(values[rows], values[others])


def _by_scipy(values: Any, distance: Any) -> Callable[[slice, slice], Array]:
    from scipy.spatial.distance import cdist

    n, p = values.shape
    limits.DISTANCE_STEPS.check(n * (n - 1) // 2 * p)
    values = _densified(values)
    return lambda rows, others: cdist(values[rows], values[others], distance)
