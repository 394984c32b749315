"""The groupings that a permutation test sets against the observed one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from partita.inference.laws import simulated_p
from partita.numerics import Array
from partita.numerics.threads import in_parallel

# Only so few groupings are worth listing in full.
_MOST_LISTED = 5000


@dataclass(frozen=True)
class Dealing:
    """Items, which are rows or units, trade their groups inside each block."""

    groups: Array
    blocks: Array
    permutations: int
    seed: int

    @cached_property
    def _n_groupings(self) -> float:
        cells = np.unique(self.blocks * (self.groups.max() + 1) + self.groups, return_counts=True)[1]
        log_count = special.gammaln(np.bincount(self.blocks) + 1).sum() - special.gammaln(cells + 1).sum()
        return round(math.exp(log_count)) if log_count < 20 else math.inf

    @property
    def is_exact(self) -> bool:
        """Whether every possible grouping is tried."""
        return self._n_groupings <= min(self.permutations + 1, _MOST_LISTED)

    @property
    def count(self) -> int:
        """How many groupings are tried, besides the observed one."""
        return int(self._n_groupings) - 1 if self.is_exact else self.permutations

    @property
    def least_p(self) -> float:
        """Groups with as many items in each block can swap their names, and the statistics stay the same."""
        if not self.is_exact:
            return 1 / (1 + self.permutations)
        sizes = np.zeros((self.groups.max() + 1, self.blocks.max() + 1))
        np.add.at(sizes, (self.groups, self.blocks), 1)
        twins = np.unique(sizes[sizes.any(axis=1)], axis=0, return_counts=True)[1]
        return math.prod(map(math.factorial, twins)) / self._n_groupings

    def p_values(self, statistics: Callable[[Array], Array]) -> Array:
        """`statistics` gives groupings × statistics, each of about size 1, and large where the groups differ."""
        observed = statistics(self.groups[None])[0]
        # Rounding must not part a grouping from its equals.
        least = observed * (1 - 1e-9 * np.sign(observed)) - 1e-12
        at_once = max(128, 2**17 // len(self.groups))
        listed = self._all() if self.is_exact else None

        def as_extreme(start: int) -> Array:
            many, random = min(at_once, self.count - start), np.random.default_rng([self.seed, start])
            groupings = self._drawn(many, random) if listed is None else listed[start : start + many]
            return np.asarray((statistics(groupings) >= least).sum(axis=0))

        counts = sum(in_parallel(as_extreme, range(0, self.count, at_once)), np.zeros(len(least), dtype=int))
        return np.array([simulated_p(count, self.count) for count in counts.tolist()])

    def _drawn(self, many: int, random: np.random.Generator) -> Array:
        labels = self.groups[np.lexsort([self.groups, self.blocks])].astype(np.int16)
        if not self.blocks.any():
            return random.permuted(np.tile(labels, (many, 1)), axis=1)
        dealt = np.empty((many, len(labels)), dtype=labels.dtype)
        np.put_along_axis(dealt, np.argsort(self.blocks + random.random(dealt.shape), axis=1), labels, axis=1)
        return dealt

    def _all(self) -> Array:
        """Every grouping but the observed one. They are few, so drawing soon finds them all."""
        random, observed = np.random.default_rng(0), self.groups.astype(np.int16).tobytes()
        found = {observed}
        while len(found) <= self.count:
            found.update(map(bytes, self._drawn(self.count, random)))
        return np.frombuffer(b"".join(found - {observed}), dtype=np.int16).reshape(-1, len(self.groups))
