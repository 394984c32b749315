"""Anderson's permutation test on distances, the verdict that guards it, its pairs, and the test of dispersion."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from partita.inference.centroids import centroid_p
from partita.inference.dealing import Dealing
from partita.inference.design import summing
from partita.inference.laws import f_test
from partita.inference.multiplicity import benjamini_hochberg, holm
from partita.inference.permutations import Exchange, exchange
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.gram import Gram
from partita.rows.reader import GroupedRows

# Below this share of the total, a sum of squares is only rounding.
_ROUNDING = 1e-13


class DistanceTest(NamedTuple):
    between: float
    within: float
    r2: float
    f: float
    df1: int
    df2: int
    p_value: float
    p_verdict: float
    permutations: int
    is_exact: bool
    """Every possible grouping was tried."""
    least_p: float
    """What the clearest of differences would get."""

    def is_at_floor(self, p: float) -> bool:
        """Whether no random grouping was as extreme, so that this p-value is only a bound."""
        return not self.is_exact and p <= self.least_p


def _codes(keys: Array) -> Array:
    return np.asarray(np.unique(keys, return_inverse=True)[1])


@dataclass(frozen=True)
class Trial:
    """The rows' groups, and how they are permuted."""

    groups: Array
    blocks: Array
    """Rows or units trade their groups only inside a block."""
    units: Array | None
    """Each row's unit, if whole units trade."""
    exchanged: Exchange
    permutations: int
    seed: int

    @classmethod
    def of(cls, rows: GroupedRows, permutations: int, seed: int) -> Self | None:
        """None if nothing may be exchanged."""
        if (what := exchange(rows)) is None:
            return None
        blocks = rows.units if what == "rows within units" else rows.strata
        units = _codes(rows.units) if what == "units" and rows.units is not None else None
        return cls(rows.groups, _codes(0 * rows.groups if blocks is None else blocks), units, what, permutations, seed)

    def among(self, rows: Array) -> Self:
        units = None if self.units is None else _codes(self.units[rows])
        return replace(self, groups=_codes(self.groups[rows]), blocks=_codes(self.blocks[rows]), units=units)

    def test(self, gram: Gram, slack: float = 1) -> DistanceTest:
        """The verdict is the larger of two p-values.

        Permutations of the Behrens–Fisher statistic are exact where all groups follow one law, however skewed. The
        test of the centroids holds where their spreads differ.
        """
        sizes, total = np.bincount(self.groups), gram.total
        between = float((gram.squared_sums(self.groups[None]) / sizes).sum())
        within = total - between if total - between > _ROUNDING * total else 0.0
        df1, df2 = len(sizes) - 1, len(gram) - len(sizes)
        f = float(ratio(between * df2, within * df1, np.inf if df2 and between > 0 else np.nan))

        # The verdict counts each unit once, and sets aside what the blocks explain.
        first = np.arange(len(gram)) if self.units is None else np.unique(self.units, return_index=True)[1]
        dealing = Dealing(self.groups[first], self.blocks[first], self.permutations, self.seed)
        items = gram if self.units is None else gram.centroids(self.units)
        items = items.within(dealing.blocks) if dealing.blocks.any() else items
        tried = dealing.count, dealing.is_exact, dealing.least_p
        if not total > 0:
            return DistanceTest(0.0, 0.0, 0.0, np.nan, df1, df2, 1.0, 1.0, *tried)
        p_value, p_verdict = dealing.p_values(self._statistics(gram, items))
        are_units = self.exchanged == "rows within units"
        guard = centroid_p(items, dealing.groups, dealing.blocks, are_units=are_units, slack=slack)
        p_verdict = max(p_verdict, guard) if items.total > _ROUNDING * total / len(gram) else 1.0
        return DistanceTest(between, within, between / total, f, df1, df2, float(p_value), float(p_verdict), *tried)

    def _statistics(self, gram: Gram, items: Gram) -> Callable[[Array], Array]:
        """R², which orders groupings as F does, and the Behrens–Fisher statistic."""
        summed = gram if self.units is None else gram.combined(summing(self.units, len(items)))
        rows_in_item = np.ones(len(gram)) if self.units is None else np.bincount(self.units)

        def statistics(groupings: Array) -> Array:
            squares = summed.squared_sums(groupings)
            sizes = np.bincount(groupings[0]) if self.units is None else _sums_by_group(groupings, rows_in_item)
            own = squares if items is summed else items.squared_sums(groupings)
            return np.column_stack([(squares / sizes).sum(axis=1) / gram.total, _behrens_fisher(items, groupings, own)])

        return statistics

    def pairs(self, gram: Gram, alpha: float) -> dict[str, Any]:
        """Each pair is tested on its own rows. `at_floor` is that of the verdict."""
        n_groups, sizes = self.groups.max() + 1, np.bincount(self.groups)
        pairs = list(combinations(range(n_groups), 2))
        members = (np.flatnonzero(np.isin(self.groups, pair)) for pair in pairs)
        tests = [self.test(gram)] if n_groups == 2 else [self.among(rows).test(gram.among(rows)) for rows in members]
        columns = {name: np.array([getattr(x, name) for x in tests]) for name in ("r2", "f", "p_value", "p_verdict")}
        squares = [test.between * (1 / sizes[k] + 1 / sizes[m]) for test, (k, m) in zip(tests, pairs, strict=True)]
        adjust = holm if pair_adjustment(n_groups, self.permutations, alpha) == "holm" else benjamini_hochberg
        return {
            "distance": np.sqrt(np.maximum(squares, 0)),
            **columns,
            "p_adjusted": adjust(columns["p_verdict"]),
            "at_floor": np.array([x.is_at_floor(x.p_verdict) for x in tests]),
        }

    def dispersion(self, gram: Gram) -> dict[str, Any]:
        """The analysis of variance of each row's distance to its group's centroid, and its verdict."""
        squares, sizes = gram.squares_to_centroids(self.groups), np.bincount(self.groups)
        distances = np.sqrt(squares * (squares > _ROUNDING * gram.total / len(gram)))
        means = np.bincount(self.groups, distances) / sizes
        within, between = np.square(distances - means[self.groups]).sum(), sizes @ (means - distances.mean()) ** 2
        df1, df2 = len(sizes) - 1, len(gram) - len(sizes)
        textbook = f_test(ratio(between * df2, within * df1 * (within > _ROUNDING * between)), df1, df2)

        # A small group lies closer to its own centroid than to the true one. Two rows are always equally far from it.
        rows, p_verdict, at_floor = np.flatnonzero(sizes[self.groups] > 2), np.nan, False
        if np.count_nonzero(sizes > 2) > 1:
            unbiased = distances[rows] * np.sqrt(ratio(sizes, sizes - 1))[self.groups[rows]]
            unbiased *= np.ptp(unbiased) > 1e-9 * unbiased.max()
            test = self.among(rows).test(Gram.of_points(unbiased[:, None]))
            p_verdict, at_floor = test.p_verdict, test.is_at_floor(test.p_verdict)
        figures = {"f": float(textbook["f"]), "df1": df1, "df2": df2, "p_value": float(textbook["p_value"])}
        return figures | {"p_verdict": p_verdict, "at_floor": at_floor, "distances": means}


def pair_adjustment(n_groups: int, permutations: int, alpha: float) -> str:
    """Holm's, unless the pairs are so many that the least p-value of the permutations could hardly pass it."""
    n_pairs = n_groups * (n_groups - 1) // 2
    return "holm" if n_pairs / (1 + permutations) <= alpha / 2 else "benjamini_hochberg"


def _sums_by_group(groupings: Array, values: Array) -> Array:
    n_groups = int(groupings[0].max()) + 1
    places = groupings + n_groups * np.arange(len(groupings))[:, None]
    return np.bincount(places.ravel(), np.tile(values, len(groupings))).reshape(-1, n_groups)


def _behrens_fisher(gram: Gram, groupings: Array, squared_sums: Array) -> Array:
    """The share of the sum of squares between the groups, in itself plus what their own spreads would make it."""
    sizes = np.bincount(groupings[0])
    between = squared_sums / sizes
    within = _sums_by_group(groupings, gram.products.diagonal()) - between
    pooled = ratio(within.sum(axis=1, keepdims=True), len(gram) - len(sizes), 0.0)
    expected = np.maximum(np.where(sizes > 1, ratio(within, sizes - 1), pooled), 0) @ (1 - sizes / len(gram))
    between = np.maximum(between.sum(axis=1), 0)
    return ratio(between, between + expected, 0.0)
