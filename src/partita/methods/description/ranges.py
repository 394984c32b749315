"""The tests of the ranges of numeric variables, and which of them say something that a mean does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.sampling import Sampling
from partita.inference.shares import LevelTables
from partita.methods.description.cuts import Cuts, Kind
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.summary import Summary
from partita.summary.tally import Tally, others

# Ranges are tested at this part of the level, so that they add few false markers and cost the means no power.
SHARE_OF_ALPHA = 0.2
_LEAST_RATIO_OF_SDS = 1.1


@dataclass(frozen=True)
class RangeTests:
    """Its arrays are groups × ranges, or have a value for each range."""

    cuts: Cuts
    summary: Summary
    sampling: Sampling
    active: Sequence[str]
    alpha: float
    mid_p: bool

    @cached_property
    def kinds(self) -> Array:
        return np.array([one.kind for one in self.cuts.ranges], dtype=str)

    @cached_property
    def _variable_of(self) -> Array:
        position = {name: j for j, name in enumerate(self.summary.schema.numeric)}
        return np.array([position[one.variable] for one in self.cuts.ranges], dtype=np.intp)

    @cached_property
    def _design_effects(self) -> Array | None:
        """The summary does not hold the ranges by unit, so their counts are deflated instead."""
        if not self.sampling.layout:
            return None
        effects = np.ones((len(self.summary.groups), len(self.kinds)))
        if (is_gap := self.kinds == Kind.MISSING).any():
            gaps = self.sampling.gaps(self.summary, self._variable_of[is_gap])
            effects[:, is_gap] = np.maximum(gaps.design_effects, gaps.pooled_design_effects).clip(1)
        if not is_gap.all():
            tails = self.sampling.tail_effects(self.summary.moments, lambda moments: moments.available)
            effects[:, ~is_gap] = tails[:, self._variable_of[~is_gap]]
        return effects

    @cached_property
    def _columns(self) -> dict[str, Array]:
        layers = self.cuts.tally.layers
        cells, widths = Tally(layers.reshape(*layers.shape[:2], -1)), [2] * len(self.kinds)
        tables = LevelTables(cells, widths, self.sampling, design_effects=self._design_effects)
        return {name: values[..., ::2] for name, values in tables.levels_by_group(self.mid_p, self.alpha).items()}

    @cached_property
    def _listed(self) -> Array:
        return np.flatnonzero(self.kinds != Kind.FAR)

    @property
    def keys(self) -> "dict[str, pd.Index[Any]]":
        """What tells the table's ranges apart."""
        levels = [one.level for one in self.cuts.ranges]
        ranges = [self.cuts.ranges[j] for j in self._listed]
        return {
            "variable": pd.Index([one.variable for one in ranges], dtype=str),
            "level": pd.Index([levels[j] or f"{levels[j - 2]} or {levels[j - 1]}" for j in self._listed], dtype=str),
            "range": pd.Index([one.kind.value for one in ranges], dtype=str),
            "at_least": pd.Index([one.at_least for one in ranges], dtype=float),
            "at_most": pd.Index([one.at_most for one in ranges], dtype=float),
        }

    @property
    def columns(self) -> dict[str, Array]:
        columns = self._columns | {"p_adjusted": self._p_adjusted}
        return {name: values[..., self._listed] for name, values in columns.items()}

    @cached_property
    def _p_adjusted(self) -> Array:
        """Single tails are adjusted apart: any shift makes them clear, which would ease the way for the others."""
        p, is_tested = self._columns["p_verdict"], ~self._is_among(self.active)
        adjusted = np.full(p.shape, np.nan)
        for family in ([Kind.TAILS, Kind.ZERO, Kind.MISSING], [Kind.LOWEST, Kind.HIGHEST], [Kind.FAR]):
            own = np.isin(self.kinds, family) & is_tested
            n_unlisted = len(p) * self.cuts.n_unlisted if Kind.ZERO in family else 0
            among = int(np.count_nonzero(~np.isnan(p[:, own]))) + n_unlisted if n_unlisted else None
            adjusted[:, own] = benjamini_hochberg(p[:, own].ravel(), among).reshape(len(p), -1)
        return np.asarray(np.minimum(adjusted / SHARE_OF_ALPHA, 1))

    def _is_among(self, variables: Iterable[str]) -> Array:
        names = set(variables)
        return np.array([one.variable in names for one in self.cuts.ranges], dtype=bool)

    def are_markers(self, marking_means: Iterable[str], *, with_heaps: bool) -> Array:
        """Groups × the table's ranges, given the variables whose mean marks some group.

        Where most variables have a heap of zeros, such a heap is no news beside the mean.
        """
        may_spread = Kind.TAILS in self.kinds and self._wider_or_tighter.any()
        if not (may_spread or np.isin(self.kinds, [Kind.ZERO, Kind.MISSING]).any()):
            return np.zeros((len(self.summary.groups), len(self._listed)), dtype=bool)
        is_heap = np.array([one.is_heap and (with_heaps or not one.is_floor) for one in self.cuts.ranges], dtype=bool)
        is_floor = np.array([one.is_floor for one in self.cuts.ranges], dtype=bool)
        is_news = (self.kinds == Kind.MISSING) | is_heap | (is_floor & ~self._is_among(marking_means))
        is_news = np.tile(is_news, (len(self._p_adjusted), 1))
        is_news[:, self.kinds == Kind.TAILS] = may_spread and self._differ_in_spread()
        return np.asarray(is_news & (self._p_adjusted < self.alpha))[:, self._listed]

    def _differ_in_spread(self) -> Array:
        """A shift fills one tail and empties the other, and leaves a group in the middle with neither.

        So both tails must lean one way, and so must the distances from each group's own median, and its sd.
        """
        tails = np.flatnonzero(self.kinds == Kind.TAILS)
        lowest, highest, far = tails - 2, tails - 1, tails + 1
        leanings = np.sign(self._columns["effect_size"].round(9))
        by_sd = self._wider_or_tighter[:, self._variable_of[tails]]
        agree = [leanings[:, own] == by_sd for own in (lowest, highest, far)]
        return np.asarray(np.all(agree, axis=0) & (by_sd != 0) & (self._p_adjusted[:, far] < self.alpha))

    @cached_property
    def _wider_or_tighter(self) -> Array:
        """Groups × variables: 1 where a group's sd is well above that within the other groups, −1 where below."""
        squares, weight = self.summary.moments.available.squares, self.summary.moments.available.tally.weight
        with np.errstate(divide="ignore", invalid="ignore"):
            sds = np.sqrt(ratio(squares, weight) / ratio(others(squares), others(weight)))
        return np.asarray((sds > _LEAST_RATIO_OF_SDS).astype(int) - (sds < 1 / _LEAST_RATIO_OF_SDS))
