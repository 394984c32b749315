"""Which test of the groups' means to trust, and what else may then be claimed."""

from typing import Literal, NamedTuple

import numpy as np

from partita.inference.laws import FTest
from partita.inference.pooled import Pooled
from partita.inference.separate import SIMULATED_CELLS, Separate
from partita.vocabulary.notes import Note

# Groups whose sizes are within this ratio count as balanced.
_BALANCED = 1.1
# With fewer rows per variable in some group, Johansen's F rejects too often.
_ROWS_PER_VARIABLE = 6


class Verdict(NamedTuple):
    test: FTest
    spreads_differ: bool = False
    """So much that the tests which assume equal spreads cannot be relied on."""
    notes: tuple[Note, ...] = ()

    def finds_difference(self, alpha: float) -> bool:
        return self.test.p_value < alpha

    def trusts_single_means(self, alpha: float) -> bool:
        """Where unequal spreads explain what the usual tests see, it must not be taken for a gap in means."""
        return not self.spreads_differ or self.finds_difference(alpha)

    def trusts_pairs(self, alpha: float) -> bool:
        return not self.spreads_differ and self.finds_difference(alpha)


def verdict(pooled: Pooled) -> Verdict:
    """Wilks' Λ loses its level when spreads differ, and badly if sizes differ too."""
    sizes, usual = pooled.tested.sizes, pooled.wilks
    is_balanced = sizes.max() <= _BALANCED * sizes.min()
    can_compare = pooled.tested.by_group is not None and np.count_nonzero(pooled.counts > pooled.rank + 3) > 1
    separate = Separate.of(pooled, spare_rows=3) if can_compare else None
    if separate is None or separate.is_own.sum() < 2:
        return Verdict(usual, notes=() if is_balanced else (Note("spreads_unchecked"),))
    if separate.box_m(0.05).p_value >= 0.05:
        return Verdict(usual)
    if pooled.n_covariates:
        return Verdict(usual, not is_balanced, (Note("spreads_differ_with_covariates"),))
    robust, code = separate.johansen(), "spreads_differ"
    is_doubtful = (separate.df + 1).min() < _ROWS_PER_VARIABLE * pooled.rank and robust.p_value < 0.5
    if is_doubtful and separate.covariances.size <= SIMULATED_CELLS // 10:
        robust, code = separate.simulated(robust), "spreads_differ_simulated"
    if is_balanced and max(robust.p_value, usual.p_value) <= 0.005:
        return Verdict(usual)
    return Verdict(robust, True, (Note(code),))


def interval_method(pooled: Pooled) -> Literal["tukey", "games_howell"]:
    """Games–Howell needs some rows in every group, and cannot allow for covariates."""
    return "tukey" if pooled.n_covariates or pooled.counts.min() < 6 else "games_howell"
