"""The covariance of numeric variables and of the indicators of levels, side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.summary.moments import Moments, combine_moments
from partita.summary.parts.burt import Burt
from partita.summary.parts.supplements import JointSums
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Joint:
    columns: list[tuple[str, Label]]
    """Each numeric variable with None, then each level with its variable."""
    means: Array
    """A level's mean is its share of the rows."""
    covariance: Array
    is_constant: Array
    """For each numeric variable."""
    rows: Tally
    """All of them, as one group."""
    numbers: Tally
    """The rows that have each numeric variable."""
    levels: Tally

    @classmethod
    def of(cls, sums: JointSums, summary: Summary) -> Self:
        """Over complete rows. `summary` gives the labels."""
        schema, moments = summary.schema, of_all_groups(sums.moments)
        rows, columns = moments.tally, [(name, None) for name in sums.numeric]
        total, numbers = rows.weight.item(), Tally(rows.layers[:, 0].repeat(len(columns), axis=1))
        means, covariance, is_constant = moments.means[0], moments.within / total, moments.is_constant()
        if not schema.categorical:
            return cls(columns, means, covariance, is_constant, rows, numbers, Tally(rows.layers[:, 0, :0]))
        burt = burt_of(sums.burt)
        levels = [(name, x) for name, labels in zip(schema.categorical, summary.levels, strict=True) for x in labels]
        present = np.flatnonzero(burt.tally.count)
        burt = burt.of_columns(present, np.arange(len(columns)))
        shares = burt.tally.weight / total
        # Each variable's levels cover every row once.
        mixed = (burt.sums - np.outer(shares, burt.sums.sum(axis=0) / len(schema.categorical))) / total
        covariance = np.block([[covariance, mixed.T], [mixed, burt.weights / total - np.outer(shares, shares)]])
        columns += [levels[j] for j in present]
        return cls(columns, np.concatenate([means, shares]), covariance, is_constant, rows, numbers, burt.tally)

    @property
    def variances(self) -> Array:
        return self.covariance.diagonal()

    @property
    def n_numeric(self) -> int:
        return len(self.is_constant)


def of_all_groups(moments: Moments) -> Moments:
    return combine_moments([moments], [np.zeros(len(moments.origin), dtype=np.intp)], 1)


def burt_of(part: Burt | None) -> Burt:
    if part is None:
        raise DataError("summary_does_not_cross")
    return part
