"""The covariance of numeric variables and of the indicators of levels, side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.summary.moments import Moments, combine_moments
from partita.summary.parts.supplements import JointSums
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Joint:
    moments: Moments
    """Of the numeric variables, over all complete rows as one group."""
    columns: list[tuple[str, Label]]
    """Each numeric variable with None, then each level with its variable."""
    levels: Tally
    covariance: Array

    @classmethod
    def of(cls, sums: JointSums, summary: Summary) -> Self:
        """`summary` gives the labels."""
        schema, burt = summary.schema, sums.burt
        moments = combine_moments([sums.moments], [np.zeros(len(summary.groups), dtype=np.intp)], 1)
        total, columns = moments.tally.weight.item(), [(name, None) for name in sums.numeric]
        if not schema.categorical:
            return cls(moments, columns, Tally(moments.tally.layers[:, 0, :0]), moments.within / total)
        if burt is None:
            raise DataError("summary_does_not_cross")
        levels = [(name, x) for name, labels in zip(schema.categorical, summary.levels, strict=True) for x in labels]
        present = np.flatnonzero(burt.tally.count)
        burt = burt.of_columns(present, np.arange(len(columns)))
        shares = burt.tally.weight / total
        # Each variable's levels cover every row once.
        mixed = (burt.sums - np.outer(shares, burt.sums.sum(axis=0) / len(schema.categorical))) / total
        covariance = np.block(
            [[moments.within / total, mixed.T], [mixed, burt.weights / total - np.outer(shares, shares)]]
        )
        return cls(moments, columns + [levels[j] for j in present], burt.tally, covariance)

    @property
    def n_numeric(self) -> int:
        return int(self.moments.origin.shape[1])

    @property
    def means(self) -> Array:
        """A level's mean is its share of the rows."""
        return np.concatenate([self.moments.means[0], self.levels.weight / self.moments.tally.weight.item()])
