"""Scores of some rows on axes that were fitted without them.

With many variables, axes separate the rows that they were fitted to, even in random groups, but no other rows.
"""

import numpy as np
import pandas as pd
from scipy import linalg

from partita.inference.intervals import mean_errors
from partita.inference.pooled import Pooled
from partita.inference.scatter import Scatter
from partita.methods.discriminant.folds import folds, without
from partita.methods.discriminant.shrinkage import shrunk
from partita.methods.means.model import MeansModel
from partita.methods.scores import GroupScores
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE
from partita.numerics.runs import Runs
from partita.numerics.threads import serial_blas
from partita.rows.reader import GroupedRows, Reader
from partita.summary.gathering import complete_moments
from partita.summary.moments import Detail
from partita.vocabulary.errors import DataError

# Each group has a covariance over the axes, and groups can be many.
_MOST_AXES = 20


def held_out_map(
    model: MeansModel, reader: Reader, gamma: float, axes: pd.DataFrame, fitted: pd.DataFrame
) -> GroupScores:
    """The plotted rows' held-out scores, with centroids and spreads of their own in place of the `fitted` ones."""
    sample = reader.sample_groups(model.fit, _whole_rows)
    if sample is None:
        raise DataError("map_needs_rows")
    axes, fitted = axes.iloc[:_MOST_AXES], fitted.iloc[:, :_MOST_AXES]
    frequency, weights, units = sample.scores[:, :3].T
    rows = GroupedRows(sample.scores[:, 3:], sample.groups, frequency, weights, units if model.schema.unit else None)
    # Heavy rows are the likeliest to be drawn, and their weight must not count twice.
    drawn, pooled = (
        rows._replace(weights=weights / sample.chances(frequency, weights, model.pooled.counts)),
        model.pooled,
    )
    if model.schema.unit and frequency.sum() < model.n:
        # The rows that were not drawn cannot be held out with their units, so they stay out of every fit.
        pooled = _pooled(drawn, len(fitted))
        rows = drawn._replace(values=rows.values - pooled.described.centre)
    # Over many small solves, BLAS's threads mostly wait for each other.
    with serial_blas():
        scores = _held_out_scores(pooled, gamma, fitted.to_numpy(), rows)

    of_scores = _pooled(drawn._replace(values=scores), len(fitted))
    shown, centroids = of_scores.tested, pd.DataFrame(of_scores.moments.means, fitted.index, fitted.columns)
    # Each fold has its own coefficients, so all variables count alike.
    errors = mean_errors(model.pooled, model.estimates, model.present, np.ones((len(model.variables), len(axes))))
    sample = sample._replace(scores=scores)
    return GroupScores(axes, centroids, shown.sizes, shown.covariances, sample, model.n, True, errors)


def _whole_rows(rows: GroupedRows) -> Array:
    # A float holds 53 bits of a unit's key.
    units = np.zeros(len(rows.groups)) if rows.units is None else rows.units >> 11
    return np.column_stack([rows.frequency, rows.weights, units, rows.values])


def _pooled(rows: GroupedRows, n_groups: int) -> Pooled:
    runs, order = Runs.sorting(rows.groups, n_groups)
    layers = rows.frequency * rows.weights ** np.arange(4)[:, None]
    moments = complete_moments(rows.values[order], runs, layers[:, order], Detail.BY_GROUP, for_tests=False)
    assert moments is not None
    return Pooled(moments)


def _held_out_scores(pooled: Pooled, gamma: float, centroids: Array, rows: GroupedRows) -> Array:
    """`rows` are some of the fitted rows. Each fold of them is scored by the fit to all the other fitted rows."""
    fold_of, scores = folds(rows), np.empty((len(rows.groups), centroids.shape[1]))
    for fold in np.unique(fold_of):
        held = fold_of == fold
        rest = without(pooled.described, rows.among(held), pooled.weight_scale)
        scores[held] = rows.values[held] @ _aligned_coefficients(shrunk(rest, gamma), centroids)
    return scores


def _aligned_coefficients(scatter: Scatter, centroids: Array) -> Array:
    """A fold's own axes, each pair turned within its plane so that its groups face the same way as `centroids`.

    Those have seen the held-out rows. If they also chose the plane, it would be one where chance parts these rows.
    """
    roots, directions = (part[..., : centroids.shape[1]] for part in scatter.canonical)
    coefficients = np.zeros((len(scatter.centre), centroids.shape[1]))
    coefficients[:, : len(roots)] = scatter.whitening.coefficients(directions * (roots > RANK_TOLERANCE))
    agreement = (scatter.deviations @ coefficients).T * scatter.sizes @ centroids
    turns = [linalg.polar(agreement[h : h + 2, h : h + 2])[0] for h in range(0, len(agreement), 2)]
    return np.asarray(coefficients @ linalg.block_diag(*turns) * np.sqrt(scatter.df_within))
