"""Rows that skipped the very items that part two clusters. They are placed between the two, and must build no third."""

import numpy as np

from partita.methods.clustering.partitioning import Partition, Wishes, partitioned
from partita.methods.factors.factors import Factors
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, nearest, two_nearest

# Fewer rows than this share build no cluster anyway.
_FEW = 0.02


def partitioned_by_answers(
    factors: Factors, points: Points, inputs: Points, wishes: Wishes
) -> tuple[Partition, Array, float]:
    """The partition, each point's cluster, and the share of the rows that did not help to find the clusters."""
    partition, clusters = partitioned(points, factors.one_cloud(inputs), wishes)
    is_undecided = _is_undecided(factors, points, inputs, partition)
    share = float(np.average(is_undecided, weights=points.frequency))
    if not _FEW < share < 0.5:
        return partition, clusters, 0.0
    decided = ~is_undecided
    partition, own = partitioned(points.among(decided), factors.one_cloud(inputs.among(decided)), wishes)
    clusters = nearest(*_stretched(points, partition))
    clusters[decided] = own
    return partition, clusters, share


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
