"""Do groups of points share their centroid? A test that holds under unequal spreads, in any number of dimensions.

The sum of squares between the groups is set against its own expectation, from each group's spread (Brown and
Forsythe; Anderson and others, 2017). Its degrees of freedom match its variance, as Chen and Qin estimate it,
and then its skewness.
"""

import numpy as np

from partita.inference.design import summing
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.gram import Gram, averaging
from partita.numerics.tails import log_f_tail

# A cell's own shape counts as far as its degrees of freedom outweigh these.
_PRIOR_DF = 20
_MANY_BLOCKS = 30
# Fewer blocks have too few ways to be signed, and more have no need of it.
_FLIPPED_BLOCKS = range(8, 15)
_POINTS_FOR_SKEWNESS = 300
# Both were set by simulation.
_LIFT, _TILT = 2.0, 1.0


def centroid_p(gram: Gram, groups: Array, blocks: Array, *, are_units: bool = False, slack: float = 1) -> float:
    """The groups are compared inside the blocks, and each point is measured from the centroid of its block.

    The points of one block need not be independent if `are_units`. `slack` multiplies the expectation.
    """
    _, first, cells = np.unique(blocks * (groups.max() + 1) + groups, return_index=True, return_inverse=True)
    sizes, is_mixed = np.bincount(cells), np.bincount(blocks[first]) > 1
    if not is_mixed.any():
        return 1.0
    if is_mixed.sum() > 1 and (are_units or is_mixed.sum() >= _MANY_BLOCKS or np.median(sizes) < 2):
        # Each block makes its own comparison of the groups, and these must average to nothing.
        contrasts, by_block = _contrasts(groups, blocks, np.ones(len(groups))), summing(blocks, len(is_mixed))[is_mixed]
        weighted = contrasts @ contrasts.T
        weighted *= gram.products
        comparisons = Gram(weighted).combined(by_block)
        p = _p_value(comparisons, np.zeros(len(comparisons), dtype=np.intp), np.ones((1, 1)), slack)
        return max(p, _flipped_p(comparisons)) if len(comparisons) in _FLIPPED_BLOCKS else p
    contrasts = _contrasts(groups[first], blocks[first], sizes)
    return _p_value(gram, cells, contrasts @ contrasts.T, slack)


def _flipped_p(gram: Gram) -> float:
    """The share of all the ways to give the points signs in which their sum is at least as long."""
    signs = 1 - 2 * (np.arange(2 ** (len(gram) - 1))[:, None] >> np.arange(len(gram)) & 1)
    squares = np.einsum("ij,ij->i", signs @ gram.products, signs)
    return float(np.mean(squares >= squares[0] - 1e-9 * abs(squares[0])))


def _contrasts(groups: Array, blocks: Array, sizes: Array) -> Array:
    """An orthonormal basis of the differences between groups that the blocks leave, for cells of these sizes."""
    marks = np.eye(groups.max() + 1)[groups]
    shares = summing(blocks, blocks.max() + 1) @ (marks * sizes[:, None]) / np.bincount(blocks, sizes)[:, None]
    basis, singular, _ = np.linalg.svd((marks - shares[blocks]) * np.sqrt(sizes)[:, None], full_matrices=False)
    return np.asarray(basis[:, singular > 1e-8])


def _p_value(gram: Gram, cells: Array, projection: Array, slack: float) -> float:
    """Of the hypothesis that `projection` leaves nothing of the cells' centroids, each times the root of its size."""
    sizes = np.bincount(cells).astype(float)
    df, shares = sizes - 1, projection.diagonal()
    between = np.sqrt(sizes) @ (projection * gram.combined(averaging(cells)).products) @ np.sqrt(sizes)
    spreads, overlaps, lengths = _spreads(gram, cells)
    expected = shares @ spreads
    if not expected > 1e-13 * abs(between):
        return 0.0 if between > 0 and df.any() else 1.0
    of_between = (projection**2 * overlaps).sum()
    of_expected = shares**2 @ (overlaps.diagonal() / np.where(df > 0, df, df.sum()))
    # The square of an estimate is too large by its variance.
    square = max(expected**2 - 2 * of_expected, expected**2 / 3)
    f = max(between, 0) / (shares @ _cautious(gram, cells, projection, spreads, lengths) * slack)
    df1, df2 = square / of_between, square / of_expected
    # One strong direction among many weak ones gives a longer tail than the variance shows.
    fewer = np.array([1, min(_df_of_skewness(gram, cells, projection, spreads) / df1, 1)])
    return float(np.exp(log_f_tail(np.maximum(1 + (f - 1) / np.sqrt(fewer), 0), df1 * fewer, df2 * fewer).max()))


def _df_of_skewness(gram: Gram, cells: Array, projection: Array, spreads: Array) -> float:
    """Those of the χ² law that is as skewed as the sum of squares between the groups. Some of the points suffice."""
    step = -(-len(cells) // _POINTS_FOR_SKEWNESS)
    ranks = np.argsort(np.argsort(cells, kind="stable")) - (np.cumsum(sizes := np.bincount(cells)) - sizes)[cells]
    rows = np.flatnonzero((ranks % step == 0) | (ranks < min(20, 2 * _POINTS_FOR_SKEWNESS // len(sizes))))
    cells, n = cells[rows], np.bincount(cells[rows])[cells[rows]]
    products = Gram(gram.products[np.ix_(rows, rows)]).within(cells).products
    # Centring alone makes the points of one cell oppose each other, and Székely and Rizzo's centring undoes that.
    own = ratio(products.diagonal() - ratio(np.bincount(cells, products.diagonal())[cells], 2 * n - 2, 0.0), n - 2, 0.0)
    products += (cells[:, None] == cells) * (own[:, None] + own)
    products *= (cells[:, None] != cells) | (n > 2)
    np.fill_diagonal(products, 0)
    own_shapes = _skew(products * projection[np.ix_(cells, cells)] * np.outer(n**-0.5, n**-0.5))
    # A few points that happen to miss the strong direction look both tight and round, so the others' shape counts too.
    scales = np.sqrt(np.outer(spreads, spreads))
    one_shape = _skew(ratio(products, scales[np.ix_(cells, cells)], 0.0)) * _skew(projection * scales)
    return float(ratio(1, max(own_shapes, one_shape) ** 2, np.inf))


def _skew(matrix: Array) -> float:
    """Σλ³ / (Σλ²)^1.5 for its eigenvalues, and at least 0."""
    matrix = matrix * ratio(1, np.linalg.norm(matrix), 0.0)
    return max(float(np.vdot(matrix @ matrix, matrix)), 0)


def _cautious(gram: Gram, cells: Array, projection: Array, spreads: Array, lengths: Array) -> Array:
    """A few skewed points that miss their long tail look both tighter than they are and out of place."""
    n, means = np.bincount(cells), averaging(cells)
    pooled = ratio((n - 1) @ spreads, (n - 1).sum(), 0.0)
    relative = ratio(lengths, (means @ lengths)[cells], 1.0)
    # The variance of a cell's spread, over its square.
    doubt = ratio(np.square(relative - 1).sum(), np.maximum(n - 2, 0).sum() * (n - 1), 1.0)
    lifted = spreads + np.maximum(pooled - spreads, 0) * np.minimum(_LIFT * doubt, 1)

    # The skewness is a direction. A centroid that falls short along it would have come with a larger spread.
    cubes = ratio(relative - 1, np.sqrt(spreads)[cells], 0.0) / len(cells)
    along = np.sqrt(n) * (means @ (gram.products @ cubes))
    shortfalls = -(projection @ along) / np.sqrt(n)
    return np.asarray(lifted + _TILT * np.sqrt(lifted) * np.maximum(shortfalls, 0))


def _spreads(gram: Gram, cells: Array) -> tuple[Array, Array, Array]:
    """The trace of each cell's covariance, that of the product of each two, and each residual's squared length."""
    n = np.bincount(cells).astype(float)
    df, by_cell = n - 1, summing(cells, len(n))
    squares, own = np.zeros((len(n), len(n))), np.empty(len(cells))
    for band, lines in gram.residuals(cells):
        own[band] = lines[:, band].diagonal()
        np.add.at(squares, cells[band], (by_cell @ np.square(lines).T).T)
    pooled = ratio(own.sum(), df.sum(), 0.0)
    spreads = np.where(df > 0, np.maximum(ratio(by_cell @ own, df, 0.0), 0), pooled)

    # Himeno and Yamada's estimate of tr Σ² is unbiased whatever the law. It needs four points.
    overlaps, evidence = ratio(squares, np.outer(df, df), 0.0), np.outer(df, df)
    terms = df * (n - 2) * overlaps.diagonal() + spreads**2 - n * ratio(by_cell @ own**2, df, 0.0)
    np.fill_diagonal(overlaps, np.maximum(ratio(df * terms, n * (n - 2) * (n - 3), 0.0), 0))
    np.fill_diagonal(evidence, np.maximum(n * (n - 3) / 2, 0))

    # A shape is 1 over the number of dimensions. Few points can show it far too small, and so borrow the usual one.
    scales = np.outer(spreads, spreads)
    shapes, evidence = ratio(overlaps, scales, 0.0), evidence * (scales > 1e-20 * scales.max())
    usual = float(ratio((evidence * shapes).sum(), evidence.sum(), 1.0)) or 1.0
    blended = (evidence * shapes + _PRIOR_DF * usual) / (evidence + _PRIOR_DF)
    return spreads, scales * np.maximum(blended, shapes * (evidence > 0)), own
