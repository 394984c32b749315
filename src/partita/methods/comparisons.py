"""Which groups differ: pairs, contrasts, and intervals for each variable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.complete_rows import CompleteRows, OnRows
from partita.methods.result import table
from partita.methods.scatter import Scatter
from partita.numerics import Array
from partita.numerics.decomposition import ratio, whitening
from partita.numerics.multiplicity import holm
from partita.numerics.tails import log_f_tail, p_columns
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names


def _pair_positions(rows: CompleteRows, lines_each: int, limit: limits.Limit) -> tuple[Array, Array]:
    n_groups = len(rows.groups)
    limit.check(n_groups * (n_groups - 1) // 2 * lines_each, "The table of all pairs of groups")
    first, second = np.triu_indices(n_groups, 1)
    return first, second


def _gaps(points: Array) -> Array:
    from scipy.spatial.distance import pdist

    return pdist(points, "sqeuclidean")


def _variance_factors(scatter: Scatter, first: Array, second: Array) -> Array:
    """The variance of each difference of means, in units of one row's."""
    return np.asarray(1 / scatter.sizes[first] + 1 / scatter.sizes[second] + _gaps(scatter.leverage))


def pairs(rows: CompleteRows) -> pd.DataFrame:
    """Mahalanobis distances and Hotelling's T², with the covariance pooled over all groups."""
    first, second = _pair_positions(rows, 1, limits.PAIRS)
    described, tested = (_gaps(s.whitening.whiten(s.deviations)) * s.df_within for s in (rows.described, rows.tested))
    p, v = rows.tested.whitening.rank, rows.tested.df_within
    t2 = tested / _variance_factors(rows.tested, first, second)
    f = t2 * (v - p + 1) / (p * v)
    tests = {"t2": t2, "f": f, "df1": p, "df2": v - p + 1, **p_columns(log_f_tail(f, p, v - p + 1))}
    keys = {"group": rows.groups[first], "other": rows.groups[second]}
    distances = {"distance": np.sqrt(described), "squared_distance": described}
    return pd.DataFrame(keys | distances | tests).assign(p_adjusted=lambda table: holm(table["p_value"].to_numpy()))


def contrast_matrix(groups: "pd.Index[Any]", contrast: Any) -> Array:
    """One line of weights per contrast. A group's name sets it against the mean of the others."""
    names = Names(groups, "group")
    lines = []
    for one in contrast if isinstance(contrast, Sequence) and not isinstance(contrast, str) else [contrast]:
        line = np.full(len(groups), 0.0 if isinstance(one, Mapping | pd.Series) else -1 / (len(groups) - 1))
        for group, weight in one.items() if isinstance(one, Mapping | pd.Series) else [(one, 1)]:
            line[names.position(group)] = weight
        if not line.any() or not abs(line.sum()) <= 1e-9 * np.abs(line).sum():
            raise DataError(
                f"The weights of a contrast must add up to 0 and not all be 0; these add up to {line.sum():g}."
            )
        lines.append(line)
    if not lines:
        raise DataError("Give a contrast: a group, or weights such as {'a': 1, 'b': -1}.")
    return np.array(lines)


def contrast_root(scatter: Scatter, weights: Array) -> Array:
    """M with H = MᵀM = (C m)ᵀ (C V Cᵀ)⁻¹ (C m), V being the variance of the means m."""
    leverage = weights @ scatter.leverage
    variance = weights / scatter.sizes @ weights.T + leverage @ leverage.T
    return whitening(variance).whiten((weights @ scatter.deviations).T).T


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(OnRows):
    _weights: Array
    alpha: float

    key = "contrast"
    exported = ("weights", "estimates", "tests")

    @table
    def weights(self) -> pd.DataFrame:
        return pd.DataFrame(self._weights, pd.RangeIndex(1, len(self._weights) + 1, name="contrast"), self._rows.groups)

    @table
    def estimates(self) -> pd.DataFrame:
        """The weighted sum of the groups' means, for each variable."""
        return pd.DataFrame(self._weights @ self._rows.described.deviations, self.weights.index, self._rows.variables)

    @table
    def tests(self) -> pd.DataFrame:
        rows = self._rows
        return rows.test(contrast_root(rows.tested, self._weights), contrast_root(rows.described, self._weights))


def tukey(rows: CompleteRows, alpha: float) -> pd.DataFrame:
    """Tukey–Kramer: one variance for all groups."""
    first, second = _pair_positions(rows, len(rows.variables), limits.INTERVALS)
    tested = rows.tested
    variance = np.outer(_variance_factors(tested, first, second), tested.within.diagonal() / tested.df_within)
    return _intervals(rows, first, second, variance, np.full(variance.shape, tested.df_within), alpha)


def games_howell(rows: CompleteRows, alpha: float) -> pd.DataFrame:
    """Each group's own variance, with Welch's degrees of freedom."""
    rows.refuse_covariates("Games–Howell intervals")
    first, second = _pair_positions(rows, len(rows.variables), limits.INTERVALS)
    df = rows.tested.sizes[:, None] - 1
    of_mean = ratio(rows.moments.squares / rows.moments.tally.weight, df)
    variance, fourth = of_mean[first] + of_mean[second], ratio(of_mean**2, df)
    return _intervals(rows, first, second, variance, ratio(variance**2, fourth[first] + fourth[second]), alpha)


def _intervals(
    rows: CompleteRows, first: Array, second: Array, variance: Array, df: Array, alpha: float
) -> pd.DataFrame:
    from partita.numerics.studentized_range import range_critical_value, range_tail

    n_groups, n_variables = rows.tested.deviations.shape
    difference, unit = rows.tested.deviations[first] - rows.tested.deviations[second], np.sqrt(variance / 2)
    margin = range_critical_value(alpha, n_groups, df) * unit
    figures = {
        "difference": difference,
        "low": difference - margin,
        "high": difference + margin,
        "df": df,
        "p_adjusted": range_tail(ratio(np.abs(difference), unit), n_groups, df),
    }
    keys = {
        "variable": rows.variables.repeat(len(first)),
        "group": rows.groups[np.tile(first, n_variables)],
        "other": rows.groups[np.tile(second, n_variables)],
    }
    return pd.DataFrame(keys | {name: values.T.ravel() for name, values in figures.items()})
