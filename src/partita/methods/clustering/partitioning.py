"""From the scores of rows to their clusters: the axes, the number of clusters, Ward's cut and the k-means after it."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from partita.inference.structure import Separation, Structure
from partita.methods.clustering.alternatives import Alternatives
from partita.methods.clustering.search import MOST_CLUSTERS, Rows, Search
from partita.methods.clustering.view import USUAL_AXES, View, showing_gaps, standing_out
from partita.numerics import Array
from partita.numerics.one_cloud import Cloud
from partita.numerics.partitions import Points, centres_of, consolidated, nearest, stability, without_gaps
from partita.numerics.threads import serial_blas
from partita.numerics.ward import cut, ward
from partita.store.archive import Record
from partita.vocabulary.errors import DataError

# Hennig's mark for the Jaccard overlap.
STABLE = 0.75
SAMPLED_ROWS = 20_000
"""A sample of this many rows is enough for `partitioned`."""
_CHECKED_ROWS, _SEARCHED_AXES, _BRANCHES = 1500, 20, 40
# Up to so many different rows are the leaves of Ward's tree: if it only starts k-means, and if it has the last word.
_LEAVES, _EXACT_LEAVES = 400, 2000
_ARRAYS = ("centres", "covariances", "merges", "leaf_clusters", "stability")


@dataclass(frozen=True)
class Wishes:
    """The user's options. What is None is chosen from the rows."""

    k: int | None
    n_axes: int | None
    consolidate: bool
    seed: int
    hcpc: bool = False

    @property
    def searched_axes(self) -> int:
        """How many axes to score the rows on. The partition keeps the first `Partition.n_axes` of them."""
        return self.n_axes or (USUAL_AXES if self.hcpc else max(_SEARCHED_AXES, self.k or 0))

    @property
    def follows_tree(self) -> bool:
        return self.hcpc or not self.consolidate


@dataclass(frozen=True)
class Partition:
    """What a clustering keeps of its rows: nothing about any one of them."""

    centres: Array
    covariances: Array
    merges: Array
    """The top of Ward's tree, in scipy's linkage format."""
    leaf_clusters: Array
    stability: Array
    structure: Structure
    stretches: Array
    """What each axis is multiplied by when distances are measured."""
    alternatives: Alternatives | None
    """Absent from a file that was saved without them."""
    seeming_islands: int = 0
    """The most that any cut showed, whether or not the verdict counts them. It is not saved."""

    @property
    def n_axes(self) -> int:
        return int(self.centres.shape[1])

    def record(self) -> Record:
        record = {name: getattr(self, name) for name in (*_ARRAYS, "stretches")} | {"structure": asdict(self.structure)}
        return record | ({"alternatives": self.alternatives.record()} if self.alternatives else {})

    @classmethod
    def from_record(cls, record: Record) -> Self:
        test, alternatives = record["structure"], record.get("alternatives")
        return cls(
            **{name: record[name] for name in _ARRAYS},
            structure=Structure(**test | {name: tuple(test.get(name, ())) for name in ("islands", "too_small")}),
            stretches=record.get("stretches", np.ones(record["centres"].shape[1])),
            alternatives=Alternatives.from_record(alternatives) if alternatives else None,
        )


def partitioned(points: Points, cloud: Cloud, wishes: Wishes) -> tuple[Partition, Array]:
    """The partition, and each point's cluster, counted from 0. `cloud` draws rows like these, but without clusters.

    The user's seed reaches only the resamples of the stability, so it cannot change the clusters or the verdict.
    """
    with serial_blas():
        rows = Rows(points, cloud, max(_CHECKED_ROWS, 20 * (wishes.k or 0)))
        search, alternatives, test = _searched(rows, wishes)
        k = wishes.k or (search.hcpc_k() if wishes.hcpc or test.separation is Separation.SLICES else test.k)
        labels, leaf_clusters = _clusters(search, k, wishes)
        centres = centres_of(search.points, labels)[0]
        if k == test.k:
            test = search.with_islands(test, centres)
        else:
            own = search.with_islands(search.structure(k, is_band=test.is_band), centres)
            # Cutting real clusters further makes no more of them real, and cutting too few can hide them.
            is_overcut = test.k < min(k, MOST_CLUSTERS)
            shows_better = test.separation is not Separation.SLICES and (
                is_overcut or own.separation is Separation.SLICES
            )
            test = test if shows_better else own
        judged = search.as_judged(alternatives, test)
        stabilities = stability(search.sample, centres, wishes.seed)

    plain = rows.points._replace(values=rows.points.values[:, : centres.shape[1]] * rows.unit)
    covariances = np.array([plain.among(labels == c).covariance() for c in range(k)])
    top, top_clusters = _top_of_tree(search, leaf_clusters, k)
    top[:, 2] *= rows.unit**2
    parts = (centres_of(plain, labels)[0], covariances, top, top_clusters, stabilities, test)
    return Partition(*parts, search.view.stretches, judged, int(alternatives.islands.max())), labels[rows.places]


def _searched(rows: Rows, wishes: Wishes) -> tuple[Search, Alternatives, Structure]:
    """The search on enough axes, and the evidence for the number of clusters that shows best there."""
    k, points, cloud, available = wishes.k or 2, rows.points, rows.cloud, rows.points.values.shape[1]

    def searched(view: View) -> tuple[Search, Alternatives, Structure]:
        search = Search(rows, view, k, _EXACT_LEAVES if wishes.follows_tree else _LEAVES)
        if search.n_distinct < k:
            raise DataError("too_few_different_rows", count=search.n_distinct, k=k)
        return search, (alternatives := search.alternatives(wishes.seed)), search.best_structure(alternatives)

    if wishes.n_axes or wishes.hcpc or len(points.values) < k:
        return searched(View.plain(available))
    if k > MOST_CLUSTERS:
        return searched(View.plain(min(available, k - 1)))
    view = View.plain(n_axes := standing_out(points.covariance().diagonal()))
    if cloud.is_continuous:
        view = showing_gaps(rows.sample, n_axes, rows.most_clusters, may_stretch=wishes.consolidate)
    found = _, _, test = searched(view)
    # k centres can span k − 1 axes, and one more may show a further cluster. Those that gaps already part need no more.
    is_settled = test.separation is Separation.SLICES or (cloud.is_continuous and len(set(test.islands)) == test.k)
    if is_settled or len(view.stretches) >= min(test.k - 1, available) or (view.stretches != 1).any():
        return found
    wider = searched(View.plain(min(test.k, available), view.lead))
    return found if wider[2].separation is Separation.SLICES else wider


def _clusters(search: Search, k: int, wishes: Wishes) -> tuple[Array, Array]:
    """The cluster of each point and of each leaf of the tree. Clusters are numbered along the first axis."""
    leaf_clusters = cut(search.merges, k)
    labels = leaf_clusters[search.leaves]
    if not wishes.follows_tree and not (start := search.centres(k))[1]:
        other = without_gaps(nearest(search.points.values, start[0]))
        if other.max() + 1 == k:
            labels, leaf_clusters = other, nearest(search.leaf_points.values, start[0])
    labels = consolidated(search.points, labels) if wishes.consolidate else labels
    number = np.argsort(np.lexsort(centres_of(search.points, labels)[0].round(9).T[::-1]))
    return number[labels], number[leaf_clusters]


def _top_of_tree(search: Search, leaf_clusters: Array, k: int) -> tuple[Array, Array]:
    """Its last merges, and the cluster that holds most of each branch."""
    branches = cut(search.merges, count := min(search.n_distinct, max(_BRANCHES, k)))
    votes = np.bincount(branches * k + leaf_clusters, search.leaf_points.mass, count * k).reshape(count, k)
    return ward(*centres_of(search.leaf_points, branches)), votes.argmax(axis=1)
