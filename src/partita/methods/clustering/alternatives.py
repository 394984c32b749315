"""How each number of clusters would do, and the number to take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.store.archive import Record

_SAVED = ("within_share", "null_within_share", "islands", "smallest_share")
# In the logarithm of the tightness, a further cluster must add this much; or the most, just after a steep rise.
_WORTHWHILE, _AFTER_STEEP_RISE = 0.03, 0.05
_WORTHWHILE_PAST_GAPS, _WORTHWHILE_AMONG_EQUALS, _EVEN = 0.08, 0.2, 1.4
# A pause in the rise counts as its end only at this share of the greatest height; or the lower, where gaps part all.
_HIGH_ENOUGH, _HIGH_ENOUGH_WITH_GAPS = 0.55, 0.35
# Splitting off a lump of equal answers seldom takes more than this from the inertia within clusters.
_LUMP = 0.25


@dataclass(frozen=True)
class Alternatives:
    """Each array has a figure for 2 clusters, for 3, and so on."""

    within_share: Array
    null_within_share: Array
    islands: Array
    smallest_share: Array
    _resampled: Callable[[], Array]
    """Gives the least stability of each, which takes longer than all the rest."""

    @cached_property
    def least_stability(self) -> Array:
        return self._resampled()

    @property
    def counts(self) -> Array:
        return np.arange(2, len(self.within_share) + 2)

    @property
    def tightness(self) -> Array:
        """By what share the inertia within the clusters falls short of that within slices of one cloud."""
        # Single precision cannot tell smaller shares from 0.
        return np.asarray(1 - self.within_share.clip(1e-5) / self.null_within_share.clip(1e-5))

    def best_k(self, unevenness: Array, is_continuous: bool) -> int:
        """The first k after which the tightness stops rising, and no fewer than gaps part from each other.

        `unevenness` is the inertia per row of the widest cluster, relative to that of the narrowest.
        """
        height, is_parted = -np.log1p(-self.tightness), self.islands == self.counts
        rise, reached = np.diff(height, append=height[-1]), ratio(height, height.max(), 1.0)
        worthwhile = (np.diff(height, prepend=0) / 3).clip(_WORTHWHILE, _AFTER_STEEP_RISE)
        stops = (rise < worthwhile) & (reached >= _HIGH_ENOUGH)
        stops |= is_parted & (rise < _WORTHWHILE_PAST_GAPS) & (reached >= _HIGH_ENOUGH_WITH_GAPS)
        if not is_continuous:
            is_parted &= self.within_share < (1 - _LUMP) * np.append(1, self.within_share[:-1])
            # Lumps go on raising the tightness, so its greatest height is no yardstick for a pause after real gaps.
            stops |= is_parted & (rise < _WORTHWHILE_PAST_GAPS)
        # Long or flat clusters gain from being sliced, though no further gap ever shows. One that really holds
        # several is also wider than the others, or gains more from being cut than all the cuts before.
        among_equals = height.clip(_WORTHWHILE_PAST_GAPS, _WORTHWHILE_AMONG_EQUALS)
        needed = np.where(unevenness < _EVEN, among_equals, _WORTHWHILE_PAST_GAPS)
        stops |= is_parted & (self.counts == self.islands.max()) & (rise < needed)
        stops &= self.counts >= self.counts[is_parted].max(initial=0)
        return int(self.counts[stops].min(initial=self.counts[-1]))

    def table(self) -> pd.DataFrame:
        names = (*_SAVED[:2], "tightness", *_SAVED[2:], "least_stability")
        return pd.DataFrame({name: getattr(self, name) for name in names}, pd.Index(self.counts, name="k"))

    def record(self) -> Record:
        return {name: getattr(self, name) for name in (*_SAVED, "least_stability")}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(**{name: record[name] for name in _SAVED}, _resampled=record["least_stability"].copy)
