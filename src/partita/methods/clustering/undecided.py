"""Rows that skipped the very items that part two clusters. They are placed between the two, and must build no third."""

from contextlib import suppress

import numpy as np

from partita.inference.structure import Separation
from partita.methods.clustering.partitioning import Partition, Wishes, partitioned
from partita.methods.factors.factors import Factors
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, nearest, two_nearest
from partita.vocabulary.errors import DataError

# Fewer rows than this share build no cluster anyway.
_FEW = 0.02
_FEWEST_COMPLETE = 0.2


def partitioned_by_answers(
    factors: Factors, points: Points, inputs: Points, wishes: Wishes
) -> tuple[Partition, Array, float]:
    """The partition, each point's cluster, and the share of the rows that did not help to find the clusters."""

    def found_among(rows: Array) -> tuple[Partition, Array]:
        return partitioned(points.among(rows), factors.one_cloud(inputs.among(rows)), wishes)

    partition, clusters = partitioned(points, factors.one_cloud(inputs), wishes)
    judge, is_complete = partition, np.isnan(inputs.values).sum(axis=1) == 0
    # Undecided rows can also fill in the gap between two clusters, which then shows among the complete rows alone.
    if (
        wishes.k is None
        and _shows_further_gaps(partition)
        and _FEWEST_COMPLETE < _share(is_complete, points) < 1 - _FEW
    ):
        # The complete rows may be too much alike to be cut.
        with suppress(DataError):
            judge = max(partition, found_among(is_complete)[0], key=_n_real)
    is_undecided = _is_undecided(factors, points, inputs, judge)
    if not _FEW < (share := _share(is_undecided, points)) < 0.5:
        return partition, clusters, 0.0
    partition, own = found_among(~is_undecided)
    clusters = nearest(*_stretched(points, partition))
    clusters[~is_undecided] = own
    return partition, clusters, share


def _share(is_counted: Array, points: Points) -> float:
    return float(np.average(is_counted, weights=points.frequency))


def _shows_further_gaps(partition: Partition) -> bool:
    return partition.seeming_islands > _n_real(partition)


def _n_real(partition: Partition) -> int:
    return 1 if partition.structure.separation is Separation.SLICES else len(partition.centres)


def _is_undecided(factors: Factors, points: Points, inputs: Points, partition: Partition) -> Array:
    """Whether the items that a row lacks carry most of the distance between its two nearest centres."""
    is_gap, is_undecided = np.isnan(inputs.values), np.zeros(len(points.values), dtype=bool)
    if (gapped := np.flatnonzero(is_gap.any(axis=1))).size:
        values, centres = _stretched(points.among(gapped), partition)
        pairs, pair_of_row = np.unique(np.sort(two_nearest(values, centres)), axis=0, return_inverse=True)
        carried = factors.scoring.reliance((centres[pairs[:, 0]] - centres[pairs[:, -1]]) * partition.stretches)
        shares = ratio(carried, carried.sum(axis=1, keepdims=True), 0.0)
        is_undecided[gapped] = np.vecdot(is_gap[gapped], shares[pair_of_row.ravel()]) > 0.5
    return is_undecided


def _stretched(points: Points, partition: Partition) -> tuple[Array, Array]:
    return points.values[:, : partition.n_axes] * partition.stretches, partition.centres * partition.stretches
