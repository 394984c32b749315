"""Whether a row belongs to any group at all. Rows are measured from the grand mean, with the constant columns last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from partita.inference.counted_tails import Component, LeftOut, UnitMeans
from partita.inference.distances import Spreads, distance_laws
from partita.inference.pooled import Pooled
from partita.inference.scatter import Scatter
from partita.inference.skewed_tails import heaviness
from partita.inference.typicality import MISFIT_LEVELS, DistanceLaw, TailShares
from partita.methods.discriminant.rules import Rule, most_probable
from partita.methods.discriminant.shrinkage import intensity
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE
from partita.rows.reader import GroupedRows
from partita.summary.moments import Moments

# An exact relation is broken by this many standard deviations, or by this share of a value: more than rounding gives.
_BREAK, _ROUNDING = 1e-3, 1e-6
# No row is warned of unless its mean square, over all directions, is above _FAR. To keep `predict` fast, a large
# batch has that measured only for the rows whose mean square along a few directions is above _SUSPECT.
_FAR, _SUSPECT, _GLANCED_DIRECTIONS, _LITTLE_WORK = 5.0, 4.0, 4, 200_000
_LEAST_SHRINKAGE = 0.01
# Past this, to count the rows would make saving slow, and the file large.
_MOST_COUNTED_GROUPS = 1000


@dataclass(frozen=True)
class Membership:
    pooled: Pooled
    fitted: Scatter
    """The scatter that the rule uses, which may be shrunk."""
    rule: Rule
    constants: Array
    """The values of the columns that never varied."""
    is_shrunk: bool
    is_separate: bool
    is_part: Array
    """Which of the fitted variables are centred log-ratios."""
    moments: Moments
    """Of each fitted variable wherever it is present. They tell how skewed the groups are."""
    tails: Sequence[TailShares] = ()
    """Each group's, if the fitted rows were counted and are not normal."""

    @property
    def _width(self) -> int:
        return len(self.fitted.centre)

    @cached_property
    def _means(self) -> Array:
        return np.pad(self.pooled.described.deviations, [(0, 0), (0, len(self.constants))])

    @cached_property
    def _has_true_relations(self) -> bool:
        """Among too few rows, some variables follow from the others by chance."""
        counts = self.pooled.counts
        return not self.is_shrunk or bool(2 * self.pooled.rank <= counts.sum() - len(counts))

    @cached_property
    def _varying(self) -> Array:
        return np.flatnonzero(self.pooled.sized.within.diagonal() > self.pooled.sized.noise)

    @cached_property
    def _free(self) -> Array:
        return self.pooled.sized.whitening.kept if self._has_true_relations else self._varying

    @cached_property
    def _kept(self) -> Array:
        """A shrunk distance takes redundant variables too, or it would depend on which of them came last."""
        is_redundant = len(self._free) < len(self._varying)
        return self._varying if is_redundant and Spreads.of(self.pooled, self._free).has_few_rows else self._free

    @cached_property
    def _relations(self) -> tuple[Array, Array]:
        """The variables that are fixed within groups, and the weights that give their breaks, in tolerances."""
        scatter, values = self.pooled.sized, np.append(self.fitted.centre, self.constants)
        fixed = np.setdiff1d(np.arange(len(values)), self._free)
        weights, varying = np.zeros((len(values), len(fixed))), fixed[fixed < self._width]
        if self._has_true_relations:
            weights[: self._width, : len(varying)] = -scatter.regression(varying)
        weights[fixed, np.arange(len(fixed))] = 1
        sds = np.pad(scatter.within_sd, (0, len(self.constants)))
        rounding = np.where(sds > 0, RANK_TOLERANCE, _ROUNDING) * (np.abs(values) + np.abs(self._means).max(axis=0))
        return fixed, weights / np.maximum(_BREAK * sds + rounding, 1e-100)[fixed]

    @cached_property
    def _spreads(self) -> Spreads:
        return Spreads.of(self.pooled, self._kept)

    @cached_property
    def _normal_laws(self) -> list[DistanceLaw]:
        spreads, gamma = self._spreads, 0.0
        if spreads.has_few_rows:
            gamma = max(intensity(self.pooled.sized, spreads.dfs.sum()), _LEAST_SHRINKAGE)
        return distance_laws(spreads, borrows=self.is_shrunk or not self.is_separate, gamma=gamma)

    @cached_property
    def _laws(self) -> list[DistanceLaw]:
        if not self._kept.size:
            return [DistanceLaw(np.zeros((0, 0)), 1.0, 1, 1)] * len(self._means)
        if self.tails:
            return [law._replace(counted=own) for law, own in zip(self._normal_laws, self.tails, strict=True)]
        return [law._replace(heaviness=own) for law, own in zip(self._normal_laws, self._skews, strict=True)]

    @cached_property
    def _skews(self) -> Array:
        return heaviness(self.moments, self._kept, self._spreads.sizes, self._spreads.pooled)

    def tails_of(self, shares: Array) -> list[TailShares]:
        """From the sum of `count` over the fitted rows. Normal groups need none."""
        return self._left_out.tails(shares) if self._skews.any() or self._left_out.are_long(shares) else []

    @cached_property
    def _left_out(self) -> LeftOut:
        return LeftOut.of(self._normal_laws, self._spreads)

    @property
    def can_count(self) -> bool:
        return bool(len(self._means) <= _MOST_COUNTED_GROUPS and self._kept.size and self._left_out.groups.size)

    def count(self, rows: GroupedRows, units: UnitMeans | None = None) -> Array:
        """How far some fitted rows lie from their groups when each is left out, with its unit if it has one."""
        spare = self._left_out.groups
        order = np.argsort(rows.groups, kind="stable")
        rows = rows.among(order[np.isin(rows.groups[order], spare)])
        groups, gaps, lines = rows.groups, rows.values, spare.searchsorted(rows.groups)
        gaps -= self._means[groups, : self._width]
        shares = rows.weights / self.pooled.moments.tally.weight[groups, 0]

        def part(gaps: Array, shares: Array) -> Component:
            gaps = gaps if len(self._kept) == self._width else gaps[:, self._kept]
            each = zip(spare, np.split(gaps, groups.searchsorted(spare[1:])), strict=True)
            return Component(gaps, np.vstack([own @ self._normal_laws[group].root for group, own in each]), shares)

        if units is None or rows.units is None:
            return self._left_out.count(lines, part(gaps, shares), None, rows.frequency)
        means, whole = units.of_rows(rows.units, groups, gaps, shares)
        return self._left_out.count(lines, part(means, whole), part(gaps - means, shares), rows.frequency)

    def _distances(self, rows: Array, groups: slice = slice(None)) -> Iterator[tuple[DistanceLaw, Array]]:
        """Each group's law, and the rows' squared distances from it: infinite for a row that breaks a relation."""
        relations, root, scores = self._relations[1], None, rows
        values, breaks = rows if len(self._kept) == rows.shape[1] else rows[:, self._kept], np.dot(rows, relations)
        for law, mean in zip(self._laws[groups], self._means[groups], strict=True):
            if law.root is not root:
                root, scores = law.root, np.dot(law.root.T, values.T)
            gaps = scores - (mean[self._kept] @ law.root)[:, None]
            distances = np.einsum("ij,ij->j", gaps, gaps)
            is_broken = (np.abs(breaks - mean @ relations) > 1).any(axis=1)
            distances[is_broken | np.isnan(distances)] = np.inf
            yield law, distances

    def typicality(self, rows: Array) -> Array:
        """Groups × rows."""
        return np.array([law.at(distances) for law, distances in self._distances(rows)])

    def best_typicality(self, rows: Array) -> Array:
        return np.asarray(self.typicality(rows).max(axis=0, keepdims=True))

    def _fits_none(self, reject: float, rows: Array, likeliest: Array) -> Array:
        """Most rows fit their most probable group, and need not be measured against the others."""

        def are_out(some: Array, groups: slice) -> Array:
            laws = self._distances(rows[some], groups)
            return np.asarray(np.all([distances > law.limit(reject) for law, distances in laws], axis=0))

        is_out = np.zeros(len(rows), dtype=bool)
        for group in np.flatnonzero(np.bincount(likeliest)).tolist():
            own = np.flatnonzero(likeliest == group)
            is_out[own] = are_out(own, slice(group, group + 1))
        is_out[is_out] = are_out(np.flatnonzero(is_out), slice(None))
        return is_out

    def _most_probable(self, rows: Array) -> Array:
        return most_probable(self.rule.log_densities(rows[:, : self._width]))

    def accepted(self, reject: float, rows: Array) -> Array:
        """The most probable group, or −1 for a row that fits none."""
        groups = self._most_probable(rows)
        return np.where(self._fits_none(reject, rows, groups), -1.0, groups)[None]

    def departures(self, rows: Array) -> Array:
        """Variables × rows: Garthwaite and Koch's split of each row's distance from its most probable group."""
        groups, found = self._most_probable(rows), np.zeros(rows.shape[::-1])
        gaps, (fixed, relations) = rows - self._means[groups], self._relations
        for group in np.unique(groups) if self._kept.size else ():
            own = np.flatnonzero(groups == group)
            found[np.ix_(self._sharing, own)] = (gaps[np.ix_(own, self._kept)] @ self._split(group)).T
        breaks = (gaps @ relations).T
        found[fixed] = np.where(np.abs(breaks) > 1, np.copysign(np.inf, breaks), found[fixed])
        return found

    @cached_property
    def _sharing(self) -> Array:
        """The variables that share a distance. The part that follows from the others can be the odd one too."""
        return np.union1d(self._kept, np.flatnonzero(self.is_part)) if self.is_part.any() else self._kept

    @cached_property
    def _splits(self) -> dict[int, Array]:
        return {}

    def _split(self, group: int) -> Array:
        """Of all the ways to make the variables uncorrelated, the one that leaves each most like itself."""
        if group not in self._splits:
            law = self._laws[group]
            sds, root = self.pooled.sized.within_sd, np.zeros((self._width, law.root.shape[1]))
            root[self._kept] = sds[self._kept, None] * law.root
            if len(self._sharing) > len(self._kept):
                # No standardized row has any length along this direction, since its log-ratios add up to 0.
                null = sds * self.is_part
                root -= np.outer(null, null @ root) / (null @ null)
            turn = linalg.polar(root[self._sharing])[0]
            self._splits[group] = law.root @ turn.T * np.sqrt(len(self._kept) / law.scale)
        return self._splits[group]

    def culprits(self, reject: float, rows: Array) -> Array:
        """For a row that fits no group, the variable that departs most; otherwise −1."""
        found, is_out = np.full((1, len(rows)), -1.0), self.accepted(reject, rows)[0] < 0
        found[0, is_out] = np.abs(self.departures(rows[is_out])).argmax(axis=0)
        return found

    @cached_property
    def _glance(self) -> tuple[Array, Array]:
        """A few directions along which a member's sum of squares is about 1, and the groups' means along them."""
        factor = self.fitted.whitening
        count = min(factor.rank, _GLANCED_DIRECTIONS)
        turn = np.linalg.qr(np.random.default_rng(0).standard_normal((factor.rank, count)))[0]
        directions = factor.coefficients(turn) * np.sqrt(self.fitted.df_within / count)
        return directions, directions.T @ self.pooled.described.deviations.T

    def watched(self, rows: Array) -> Array:
        """Three lines: the most probable group, and for a row far from all, a cautious typicality and its culprit."""
        found, (directions, centres) = np.ones((3, len(rows))), self._glance
        log_densities, gaps = self.rule.log_densities_and_scores(rows[:, : self._width], directions)
        found[0] = groups = most_probable(log_densities).astype(np.intp)
        for line, centre in zip(gaps, centres, strict=True):
            line -= centre.take(groups, mode="clip")  # This mode skips the checks of bounds.
        is_few = len(rows) * self._width**2 <= _LITTLE_WORK
        suspects = np.flatnonzero((np.einsum("ij,ij->j", gaps, gaps) > _SUSPECT) | is_few)
        far = suspects[self._mean_squares(rows[suspects] - self._means[groups[suspects]]) > _FAR]
        if (relations := self._relations[1]).size:
            breaks = np.dot(rows, relations) - (self._means @ relations).take(groups, axis=0)
            far = np.union1d(far, np.flatnonzero(np.abs(breaks) > 1) // breaks.shape[1])
        if len(far):
            shares = np.max([law.with_heavy_tails(distances) for law, distances in self._distances(rows[far])], axis=0)
            found[1, far], misfits = shares, far[shares < MISFIT_LEVELS[0]]
            found[2, misfits] = np.abs(self.departures(rows[misfits])).argmax(axis=0)
        return found

    def _mean_squares(self, gaps: Array) -> Array:
        """Under the pooled covariance, which spares most batches the groups' own laws."""
        scores = np.dot(gaps[:, : self._width], self.fitted.whitening.inverse_root)
        return np.asarray(np.square(scores).mean(axis=1) * self.fitted.df_within)
