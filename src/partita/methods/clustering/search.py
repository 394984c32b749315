"""The clusters that the rows have in one view, for each number of them, and the checks on those."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from partita.inference.bands import is_band, is_chain, is_level_between_gaps
from partita.inference.gaps import GAP, NEARLY_EMPTY, Bar, all_apart, has_gap_in, islands, too_small
from partita.inference.structure import Comparison, Separation, Structure
from partita.methods.clustering.alternatives import Alternatives
from partita.methods.clustering.view import View
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.k_means import Clouds
from partita.numerics.one_cloud import Cloud
from partita.numerics.partitions import Points, centres_of, nearest, one_of_each, reduction, stability
from partita.numerics.ward import cut, ward

MOST_CLUSTERS = 15
_MOST_BY_HCPC, _MEASURED_ROWS, _MOST_COPIES = 10, 10_000, 16
# Another start replaces Ward's only if it leaves this much less inertia, so that the clusters usually follow the tree.
_CLEARLY_BETTER = 0.005
# Relative to the slices of one cloud, a finer cut must leave under this much of the inertia to overrule a coarser one.
_CLEARLY_TIGHTER = 0.85
# Smaller clusters than this follow chance, and no curve.
_ROWS_PER_LINK = 6


class Rows:
    """The different rows on all the axes, and what the checks make of them."""

    def __init__(self, points: Points, cloud: Cloud, checked_rows: int) -> None:
        distinct, self.places = points.distinct()
        # In any units, the squares must fit single precision. A power of two changes no digit.
        self.unit = 2.0 ** np.frexp(np.abs(distinct.values).max())[1]
        self.points, self.cloud = distinct._replace(values=distinct.values / self.unit), cloud
        as_weights = Points(self.points.values, np.ones(len(distinct.values)), distinct.mass)
        self.evidence = as_weights if cloud.counts_are_weights else self.points
        self.sample = self.evidence.sample(checked_rows, np.random.default_rng(0))
        self.most_clusters = int(np.clip(round(len(self.sample.values) / 2), 2, MOST_CLUSTERS))

    @cached_property
    def _listed(self) -> tuple[Points, Array | None]:
        """Some rows, with a row that repeats listed as often, and their measurements.

        A row is split into copies, which are spread over its step of rounding, so that no one draw decides.
        """
        positions = self.evidence._replace(values=np.arange(len(self.evidence.values)))
        listed = positions.sample(_MEASURED_ROWS, np.random.default_rng(0)).values
        listed = listed.repeat(copies := min(_MEASURED_ROWS // len(listed), _MOST_COPIES))
        rows = self.evidence.among(listed)._replace(frequency=np.full(len(listed), 1 / copies))
        return rows, self.cloud.measurements(one_of_each(self.places)[listed])

    def is_gap_measured(self, view: View, centres: Array, bar: Bar) -> bool:
        """Whether a gap between these clusters is more than that between lumps of equal answers or rounded numbers."""
        rows, measured = self._listed
        return measured is None or (measured.size > 0 and has_gap_in(measured, view.of_points(rows), centres, bar))


class Search:
    """Ward's tree of the rows as `view` shows them. The other numbers of clusters are judged on their sample."""

    def __init__(self, rows: Rows, view: View, k: int, most_leaves: int) -> None:
        self._rows, self.view = rows, view
        self.points, self.sample = view.of_points(rows.points), view.of_points(rows.sample)
        size = len(self.points.values)
        self.leaves = np.arange(size) if size <= most_leaves else reduction(self.points, k, np.random.default_rng(0))
        centres, masses = centres_of(self.points, self.leaves)
        self.leaf_points, self.merges = Points(centres, np.ones(len(masses)), masses), ward(centres, masses)
        self.n_distinct = 1 + int(np.count_nonzero(self.merges[:, 2] > 1e-14 * self.merges[:, 2].sum()))
        self.most = min(rows.most_clusters, self.n_distinct)
        self._checked, self._found = Clouds.of(self.sample.values, self.sample.mass), dict[int, tuple[Array, bool]]()

    def _with_later_axes(self, points: Points) -> Points:
        """Lumps of equal answers would show gaps on those, so only measurements get them."""
        later = points.values[:, len(self.view.stretches) :] if self._rows.cloud.is_continuous else points.values[:, :0]
        return points._replace(values=np.hstack([self.view.of(points.values), later]))

    @property
    def _evidence(self) -> Points:
        return self._rows.evidence._replace(values=self.points.values)

    @cached_property
    def _whole(self) -> Points:
        return self._with_later_axes(self._rows.evidence)

    @cached_property
    def _whole_sample(self) -> Points:
        return self._with_later_axes(self._rows.sample)

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self.sample, self._rows.cloud)

    @cached_property
    def _seeds(self) -> Array:
        return self._checked.seeds(self.most, 3, np.random.default_rng(0))

    def centres(self, k: int) -> tuple[Array, bool]:
        """What k-means finds in the sample, and whether it started from the cut of Ward's tree."""
        if k not in self._found:
            self._found[k] = self._best_start(k)
        return self._found[k]

    def _best_start(self, k: int) -> tuple[Array, bool]:
        (own,), (within,) = self._checked.solved(centres_of(self.leaf_points, cut(self.merges, k))[0][None, None])
        if k > self.most:
            return own, True
        (other,), (less,) = self._checked.solved(self._seeds[:, :, :k])
        is_better = less < (1 - _CLEARLY_BETTER) * within - 1e-5 * self._comparison.inertia
        best = (other, False) if is_better else (own, True)
        if (
            (lead := self.view.lead) is not None
            and len(lead) == k
            and not all_apart(islands(self._whole_sample, best[0]))
        ):
            (led,), _ = self._checked.solved(self.view.of(lead)[None, None])
            return (led, False) if all_apart(islands(self._whole_sample, led)) else best
        return best

    @cached_property
    def _sizes_and_inertias(self) -> list[tuple[Array, Array]]:
        """For each number of clusters, their shares of the sample and of its inertia."""
        values, shares, found = self.sample.values, self.sample.mass / self.sample.mass.sum(), []
        for centres in self._cuts:
            labels = nearest(values, centres)
            inertias = shares * np.square(values - centres[labels]).sum(axis=1) / self._comparison.inertia
            found.append((np.bincount(labels, shares, len(centres)), np.bincount(labels, inertias, len(centres))))
        return found

    @property
    def _cuts(self) -> list[Array]:
        return [self.centres(k)[0] for k in range(2, self.most + 1)]

    def alternatives(self, seed: int) -> Alternatives:
        smallest, within = np.array([(sizes.min(), inertias.sum()) for sizes, inertias in self._sizes_and_inertias]).T
        n_islands = np.array([islands(self._whole_sample, centres).max() + 1 for centres in self._cuts], dtype=np.int64)
        resampled = partial(_least_stability, self.sample, self._cuts, seed)
        return Alternatives(within, self._comparison.null_shares(self.most), n_islands, smallest, resampled)

    def structure(self, k: int, *, is_band: bool = False) -> Structure:
        return self.with_islands(replace(self._comparison.test(k), is_band=is_band), self.centres(k)[0])

    def with_islands(self, test: Structure, centres: Array, *, are_real: bool = False) -> Structure:
        """On all the rows, so that a rare cluster shows its gap too."""
        are_real |= test.separation is not Separation.SLICES
        apart = self._islands(self._whole, centres, NEARLY_EMPTY if test.is_band else GAP, are_real=are_real)
        small = too_small(self._evidence, centres, apart)
        return replace(test, islands=tuple(apart.tolist()), too_small=tuple(small.tolist()))

    def _islands(self, rows: Points, centres: Array, bar: Bar, *, are_real: bool) -> Array:
        """Unless the clusters are known to be real, a gap between lumps does not count."""
        apart = islands(rows, centres, bar)
        return apart if are_real or not apart.any() else apart * self._rows.is_gap_measured(self.view, centres, bar)

    def as_judged(self, alternatives: Alternatives, verdict: Structure) -> Alternatives:
        """With only the gaps that count by the rules of the verdict."""
        counts, bar = alternatives.islands.copy(), NEARLY_EMPTY if verdict.is_band else GAP
        if verdict.separation is Separation.SLICES:
            counts[:] = 1
        elif verdict.is_band or not (verdict.is_clear or self._rows.cloud.is_continuous):
            for j in np.flatnonzero(counts > 1):
                counts[j] = 1 + self._islands(self._whole_sample, self._cuts[j], bar, are_real=False).max()
        counts[alternatives.counts == verdict.k] = len(set(verdict.islands))
        return replace(alternatives, islands=counts)

    def best_structure(self, alternatives: Alternatives) -> Structure:
        best = self._most_distinct(alternatives)
        if best.separation is not Separation.SLICES and self._is_band(alternatives, best):
            best = best.of_band()
        is_sliced = best.separation is Separation.SLICES
        # A band beside an island is cut no finer than it takes to set the island apart.
        has_band = best.is_band or (not is_sliced and is_level_between_gaps(self._evidence, self.centres(best.k)[0]))
        if (is_sliced or has_band) and (k := self._k_of_empty_gaps(alternatives)):
            return self.structure(k, is_band=has_band)
        return best

    def _k_of_empty_gaps(self, alternatives: Alternatives) -> int | None:
        """The first cut with the most gaps that are nearly empty. A coarse one can join an island to part of a band."""
        n_gaps = {
            k: self._islands(self._whole_sample, self.centres(k)[0], NEARLY_EMPTY, are_real=False).max()
            for k in alternatives.counts[alternatives.islands > 1].tolist()
        }
        return max(n_gaps, key=n_gaps.__getitem__) if any(n_gaps.values()) else None

    def _is_band(self, alternatives: Alternatives, best: Structure) -> bool:
        """The simulated clouds are straight, so a bend must be told by the tightest cut that follows it."""
        rows, counts = self._evidence, alternatives.counts
        own, left = self.centres(best.k)[0], 1 - alternatives.tightness
        is_finer = (counts > best.k) & (counts * _ROWS_PER_LINK <= len(self.sample.values))
        is_finer &= left < _CLEARLY_TIGHTER * left[best.k - 2]
        finer = (self.centres(count)[0] for count in counts[is_finer][left[is_finer].argsort()].tolist())
        chain = next((centres for centres in finer if is_chain(rows, centres)), own)
        return is_band(rows, own, chain, has_gap=best.separation is Separation.SEPARATE)

    def _most_distinct(self, alternatives: Alternatives) -> Structure:
        """That of the best number of clusters. If those are slices, two other numbers get a try."""
        spreads = [ratio(inertias, sizes, 0.0) for sizes, inertias in self._sizes_and_inertias]
        unevenness = np.array([ratio(own.max(), own.min(), np.inf) for own in spreads])
        best = self.structure(alternatives.best_k(unevenness, self._rows.cloud.is_continuous))
        if best.separation is not Separation.SLICES:
            return best
        # Among the first few: the tightest, and the one with the most gaps.
        others = [int(alternatives.counts[one[:4].argmax()]) for one in (alternatives.tightness, alternatives.islands)]
        for other in map(self.structure, dict.fromkeys(k for k in others if k != best.k)):
            if other.separation is not Separation.SLICES:
                best = self.with_islands(best, self.centres(best.k)[0], are_real=True)
                return best if len(set(best.islands)) == best.k else other
        return best

    def hcpc_k(self) -> int:
        """From 3 to 10, the cut that lowers the inertia within clusters most, relative to the cut before."""
        if (most := min(_MOST_BY_HCPC, self.most)) < 3:
            return 2
        total = np.trace(self.points.covariance())
        within = np.maximum(total - np.cumsum(self.merges[::-1, 2][: most - 1]), 1e-14 * total)
        return 3 + int((within[1:] / within[:-1]).argmin())


def _least_stability(sample: Points, cuts: list[Array], seed: int) -> Array:
    return np.array([stability(sample, centres, seed).min() for centres in cuts])
