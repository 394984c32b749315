"""For variables that are never negative: how many times the rest's mean a group has, and how often it has any."""

from collections.abc import Collection

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary
from partita.summary.tally import others

COLUMNS = ("fold_change", "nonzero_share", "rest_nonzero_share")


def abundance(summary: Summary, variables: Collection[str]) -> dict[str, Array]:
    """Columns of groups × these variables, with NaN for dates, logarithms and variables with a negative value.

    There are no columns if that leaves no variable.
    """
    if (zeros := summary.part(Zeros)) is None:
        return {}
    names, no_amounts = summary.schema.numeric, {*summary.schema.dates, *summary.schema.transform.names}
    kept = np.flatnonzero(list(map(variables.__contains__, names)))
    applies = ~(zeros.has_negative | np.array(list(map(no_amounts.__contains__, names)), dtype=bool))[kept]
    if not applies.any():
        return {}
    moments = summary.moments.available.of_variables(kept)
    weight, means = moments.tally.weight, moments.means
    rest_weight, nonzero = others(weight), np.maximum(weight - zeros.weight[:, kept], 0) * (means > 0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        fold_change = np.where(weight > 0, means, np.nan) / ratio(others(weight * means), rest_weight)
    figures = fold_change, ratio(nonzero, weight), ratio(others(nonzero), rest_weight)
    return {name: np.where(applies, values, np.nan) for name, values in zip(COLUMNS, figures, strict=True)}
