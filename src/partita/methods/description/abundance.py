"""For variables that are never negative: how many times the rest's mean a group has, and how often it has any."""

import numpy as np

from partita.numerics import Array
from partita.numerics.blocks import in_blocks
from partita.numerics.decomposition import ratio
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary
from partita.summary.tally import others

COLUMNS = ("fold_change", "nonzero_share", "rest_nonzero_share")


def are_amounts(summary: Summary) -> Array:
    """For each numeric variable, whether its zeros are known, and it is no date or logarithm and never negative."""
    names, no_amounts = summary.schema.numeric, {*summary.schema.dates, *summary.schema.transform.names}
    if (zeros := summary.part(Zeros)) is None:
        return np.zeros(len(names), dtype=bool)
    is_other = np.array([name in no_amounts for name in names], dtype=bool) if no_amounts else False
    return np.asarray(~(zeros.has_negative | is_other))


def abundance(summary: Summary, kept: Array) -> dict[str, Array]:
    """Columns of groups × the variables at these positions, with NaN for those that are no amounts.

    There are no columns if that leaves no variable.
    """
    zeros, applies = summary.part(Zeros), are_amounts(summary)[kept]
    if zeros is None or not applies.any():
        return {}

    def of_block(block: slice) -> dict[str, Array]:
        moments = summary.moments.available.of_variables(kept[block])
        weight, means = moments.tally.weight, moments.means
        nonzero = np.maximum(weight - zeros.weight.take(kept[block], axis=1), 0) * (means > 0)
        rest_weight = others(weight)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            fold_change = np.where(weight > 0, means, np.nan) / ratio(others(weight * means), rest_weight)
        figures = fold_change, ratio(nonzero, weight), ratio(others(nonzero), rest_weight)
        for values in figures:
            values[:, ~applies[block]] = np.nan
        return dict(zip(COLUMNS, figures, strict=True))

    return in_blocks(of_block, len(summary.groups), len(kept))
