"""Variables that add up to a round total on every row, as percentages do. The sums of products show them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.summary.parts.wholes import SLACK
from partita.summary.summary import Summary
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Schema

_TOTALS = (100.0, 1.0, 1e6)
_FEWEST_ROWS, _GLANCED_ROWS, _MOST_SEARCHED = 8, 500, 200
# A mean square that is only the rounding of arithmetic.
_EXACT = 1e-15
# The sum of parts varies this much less than that of independent variables would.
_CANCELLED = 0.02
# Another choice of parts is ruled out if its log likelihood is lower by this much.
_RULED_OUT = 6


class _Whole(NamedTuple):
    total: float
    parts: Array
    doubtful: Array
    """The variables that the sums can neither count among the parts nor rule out, such as traces lost in rounding."""


def closure_notes(summary: Summary, variables: tuple[str, ...]) -> list[Note]:
    """The advice to use log-ratios, if some of these variables are the parts of a whole."""
    schema, moments = summary.schema, summary.moments.complete
    n, weight = moments.tally.count.sum(), moments.tally.weight
    if moments.products is None or n < _FEWEST_ROWS or not (own := _candidates(schema, variables)):
        return []
    means, deviations = (x[..., own] for x in moments.centred(weight))
    covariance = (weight * deviations).T @ deviations
    covariance += moments.within if len(own) == len(schema.numeric) else moments.within[np.ix_(own, own)]
    covariance /= weight.sum()
    if (whole := _whole(means, covariance, n)) is None:
        return []
    parts, doubtful = ([schema.numeric[own[j]] for j in found] for found in whole[1:])
    if len(parts) < 2 or means[whole.parts].sum() < 0.9 * whole.total:
        return [Note("may_be_parts", names=[x for x in variables if x in (*parts, *doubtful)], total=whole.total)]
    others = [name for name in variables if name not in (*parts, *doubtful)]
    perhaps = Note("perhaps_parts", names=doubtful) if doubtful else ""
    leaving = Note("leaving_out", names=others) if others else ""
    return [Note("looks_like_parts", names=parts, total=whole.total, perhaps=perhaps, others=leaving)]


def may_hold_parts(schema: Schema, column: Callable[[str], Array]) -> bool:
    """Whether a few rows suggest a whole, so that a method with no other use for the products should sum them."""
    own = _candidates(schema, schema.numeric)
    if not 1 < len(own) <= _MOST_SEARCHED:
        return False
    values = np.array([column(schema.numeric[j])[:_GLANCED_ROWS] for j in own], dtype=float)
    values = values[:, (np.abs(values) < 1e100).all(axis=0)]
    n = values.shape[1]
    return n >= _FEWEST_ROWS and _whole(values.mean(axis=1), np.cov(values, bias=True), n) is not None


def _candidates(schema: Schema, variables: tuple[str, ...]) -> list[int]:
    wanted = set(variables).difference(schema.dates, schema.steps)
    return [] if schema.transform.names else [j for j, name in enumerate(schema.numeric) if name in wanted]


def _whole(means: Array, covariance: Array, n: float) -> _Whole | None:
    variances = covariance.diagonal()
    # The indicators of a category add up to 1 as well, but hold only 0 and 1.
    is_indicator = np.isclose(variances, means * (1 - means), rtol=1e-9, atol=0)
    for total in _TOTALS:
        is_within = (variances > 0) & (variances < means * (total - means)) & ~(is_indicator & (total == 1))
        own = np.flatnonzero(is_within)
        if len(own) > 1 and means[own].sum() >= (1 - SLACK) * total:
            sums = _Sums(means[own] / total, covariance[np.ix_(own, own)] / total**2)
            if sums.is_whole(is_part := sums.best()):
                is_doubtful = sums.doubtful(is_part, n)
                return _Whole(total, own[is_part & ~is_doubtful], own[is_doubtful])
    return None


class _Sums(NamedTuple):
    """How near to 1 the sums of some of the variables come."""

    means: Array
    covariance: Array

    def miss(self, is_part: Array) -> float:
        """The mean square of the sum's gap to 1."""
        return float(is_part @ self.covariance @ is_part + (is_part @ self.means - 1) ** 2)

    def is_whole(self, is_part: Array) -> bool:
        variance, apart = is_part @ self.covariance @ is_part, is_part @ self.covariance.diagonal()
        return bool(is_part.sum() > 1 and self.miss(is_part) <= SLACK**2 and variance <= _CANCELLED * apart)

    def best(self) -> Array:
        """Searched from all the variables, and from those that a regression of the constant on them picks out."""
        every = np.ones(len(self.means), dtype=bool)
        if len(every) > _MOST_SEARCHED:
            return every
        squares = self.covariance + np.outer(self.means, self.means)
        slopes = np.linalg.lstsq(squares, self.means)[0]
        # No choice of variables does better than the regression, so most data end here.
        if 1 - slopes @ self.means > SLACK**2:
            return every
        return min(map(self._improved, (every, slopes > 0.5)), key=self.miss)

    def doubtful(self, is_part: Array, n: float) -> Array:
        """Those that could join or leave, alone or with one other, and leave the sums about as good."""
        if len(is_part) > _MOST_SEARCHED:
            return np.zeros(len(is_part), dtype=bool)
        # A search among many choices finds a good one by chance, which costs as a regression's coefficients do.
        bound = np.exp(2 * _RULED_OUT / max(n - len(is_part) / 2, 2))
        variances, misses = self._changed(is_part)
        variance, miss = max(is_part @ self.covariance @ is_part, _EXACT), max(self.miss(is_part), _EXACT)
        # A laboratory's totals may run a little low or high throughout, so a small shift alone rules nothing out.
        is_rival = (misses <= bound * miss) | ((variances <= bound * variance) & (misses <= 4 * miss))
        return np.asarray(is_rival.any(axis=1))

    def _changed(self, is_part: Array) -> tuple[Array, Array]:
        """The sum's variance and miss if two variables each join or leave; on the diagonal, if one does."""
        signs, is_pair = np.where(is_part, -1, 1), 1 - np.eye(len(is_part))
        added = 2 * signs * (self.covariance @ is_part) + self.covariance.diagonal()
        together = 2 * np.outer(signs, signs) * self.covariance
        variances = is_part @ self.covariance @ is_part + added[:, None] + is_pair * (added + together)
        gaps = is_part @ self.means - 1 + (signs * self.means)[:, None] + is_pair * signs * self.means
        return variances, variances + gaps**2

    def _improved(self, is_part: Array) -> Array:
        is_part = is_part.copy()
        for _ in self.means:
            misses = self._changed(is_part)[1]
            if misses.min() >= self.miss(is_part) - _EXACT:
                break
            is_part[np.unique(np.unravel_index(misses.argmin(), misses.shape))] ^= True
        return is_part
