"""Rows that hold no clusters: the data's correlations, and each variable's own law with a single peak."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from partita.numerics import Array
from partita.numerics.decomposition import principal_axes, ratio, whitening

# Up to this many values, a variable is a scale or a code, and its law is kept as it is.
_FEW_VALUES = 12
_KNOTS = 41


@dataclass(frozen=True)
class Margin:
    """A quantile function."""

    levels: Array
    values: Array

    @classmethod
    def of(cls, values: Array, frequency: Array | None) -> Self:
        if frequency is None:
            values, below = np.sort(values), np.arange(1.0, len(values) + 1)
        else:
            order = np.argsort(values)
            values, below = values[order], frequency[order].cumsum()
        (steps,) = np.diff(values).nonzero()
        if len(steps) < _FEW_VALUES:
            return cls(np.repeat(below[steps] / below[-1], 2), values[np.column_stack([steps, steps + 1]).ravel()])
        # Knots at even normal scores reach far into the tails.
        levels = special.ndtr(np.linspace(-1, 1, _KNOTS) * -special.ndtri(0.5 / below[-1]))
        quantiles, widths = values[np.searchsorted(below, levels * below[-1])], np.diff(levels)
        slopes = _valley(np.diff(quantiles) / widths, widths)
        return cls(levels, quantiles[0] + np.concatenate([[0], (slopes * widths).cumsum()]))


def _valley(slopes: Array, widths: Array) -> Array:
    """The nearest slopes that fall and then rise, as those of a law with one peak do. Gaps are filled in."""
    from scipy.optimize import isotonic_regression

    def fit(bottom: int) -> Array:
        falling = isotonic_regression(slopes[:bottom], weights=widths[:bottom], increasing=False).x
        return np.concatenate([falling, isotonic_regression(slopes[bottom:], weights=widths[bottom:]).x])

    return min(map(fit, range(1, len(slopes), 2)), key=lambda fitted: float(widths @ (fitted - slopes) ** 2))


@dataclass(frozen=True)
class OneCloud:
    """Draws numbers through a Gaussian copula, and levels independently."""

    root: Array
    margins: list[Margin]
    shares: list[Array]
    """Of the levels of each categorical variable."""
    n_axes: int

    @classmethod
    def of(cls, covariance: Array, margins: Iterable[Margin], shares: list[Array], n_axes: int) -> Self:
        sd = np.sqrt(covariance.diagonal())
        correlation = covariance / sd / sd[:, None]
        root = whitening(correlation).root(correlation) if sd.size else correlation
        return cls(root, list(margins), shares, n_axes)

    def __call__(self, n_rows: int, random: np.random.Generator) -> Array:
        """Scores on the sample's own axes: choosing axes makes any sample look a little clustered."""
        numbers = special.ndtr(random.standard_normal((n_rows, len(self.root))) @ self.root)
        for column, margin in zip(numbers.T, self.margins, strict=True):
            column[:] = np.interp(column, margin.levels, margin.values - margin.values[0])
        blocks = [ratio(numbers - numbers.mean(axis=0), numbers.std(axis=0), 0.0)]
        for shares in self.shares:
            indicators = random.choice(len(shares), (n_rows, 1), p=shares / shares.sum()) == np.arange(len(shares))
            blocks.append(ratio(indicators - indicators.mean(axis=0), np.sqrt(indicators.mean(axis=0)), 0.0))
        table = np.hstack(blocks)
        return np.asarray(table @ principal_axes(table, self.n_axes)[1])
