"""Variables that add up to a round total on every row, as percentages do. The sums of products show them."""

import numpy as np

from partita.numerics import Array
from partita.summary.moments import Moments
from partita.summary.parts.wholes import SLACK
from partita.summary.summary import Summary
from partita.vocabulary.notes import Note

_TOTALS = (100.0, 1.0, 1e6)
_FEWEST_ROWS, _MOST_SEARCHED = 8, 200
# The sum of parts varies this much less than that of independent variables would.
_CANCELLED = 0.02


def closure_notes(summary: Summary, variables: tuple[str, ...]) -> list[Note]:
    """The advice to use log-ratios, if some of these variables are the parts of a whole."""
    schema, moments = summary.schema, summary.moments.complete
    if schema.transform.names or moments.products is None or moments.tally.count.sum() < _FEWEST_ROWS:
        return []
    wanted, weight = set(variables).difference(schema.dates, schema.steps), moments.tally.weight
    means, deviations = moments.centred(weight)
    variances = (moments.squares + weight * deviations**2).sum(axis=0) / weight.sum()
    # The indicators of a category add up to 1 as well, but hold only 0 and 1.
    is_indicator = np.isclose(variances, means * (1 - means), rtol=1e-9, atol=0)
    may_be_part = np.array([name in wanted for name in schema.numeric], dtype=bool)
    may_be_part &= (means > 0) & (variances > 0)
    for total in _TOTALS:
        is_within = (variances < means * (total - means)) & ~(is_indicator & (total == 1))
        own = np.flatnonzero(may_be_part & is_within)
        if len(own) > 1 and means[own].sum() >= (1 - SLACK) * total:
            is_part = _parts(means[own] / total, _covariance(moments, deviations, own) / total**2)
            if names := [schema.numeric[j] for j in own[is_part]]:
                others = [name for name in variables if name not in names]
                leaving = Note("leaving_out", names=others) if others else ""
                return [Note("looks_like_parts", names=names, total=total, others=leaving)]
    return []


def _covariance(moments: Moments, deviations: Array, own: Array) -> Array:
    weight = moments.tally.weight
    between = (weight * deviations[:, own]).T @ deviations[:, own]
    return np.asarray((moments.within[np.ix_(own, own)] + between) / weight.sum())


def _parts(means: Array, covariance: Array) -> Array:
    """Which variables add up to 1: all of them, or those that a regression of the constant on them picks out."""
    choices = [np.ones(len(means), dtype=bool)]
    if len(means) <= _MOST_SEARCHED:
        squares = covariance + np.outer(means, means)
        choices.append(_improved(np.linalg.lstsq(squares, means)[0] > 0.5, squares, means))

    def miss(is_part: Array) -> float:
        return float(is_part @ covariance @ is_part + (is_part @ means - 1) ** 2)

    # Trace parts are lost in the rounding of the others, so all are preferred unless fewer fit much better.
    for is_part in choices[int(miss(choices[0]) > 4 * miss(choices[-1]) + 1e-12) :]:
        variance, apart = is_part @ covariance @ is_part, is_part @ covariance.diagonal()
        if is_part.sum() > 1 and miss(is_part) <= SLACK**2 and variance <= _CANCELLED * apart:
            return is_part
    return np.zeros(len(means), dtype=bool)


def _improved(is_part: Array, squares: Array, means: Array) -> Array:
    """One variable at a time joins or leaves, while that brings the sum nearer to 1."""
    for _ in means:
        changes = np.where(is_part, -2, 2) * (squares @ is_part - means) + squares.diagonal()
        if changes.min() >= 0:
            break
        is_part[changes.argmin()] ^= True
    return is_part
