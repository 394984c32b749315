"""What the rows of each group say of their own mean, with no assumption that weights are unrelated to values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from partita.inference.sizes import kish
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.powers import shifted
from partita.summary.tally import Tally, others

# Below this share of the terms that it is the difference of, a sum is only rounding.
CANCELLED = 1e-13


def small_sample_factor(h2: Array, h3: Array) -> Array:
    """What makes Σh²d² unbiased, from Σh² and Σh³ for the shares h of the weight. Without weights, n/(n − 1)."""
    return ratio(h2, np.where(h2 < 1 - 1e-12, h2 - 2 * h3 + h2**2, 0), 0.0)


@dataclass(frozen=True)
class Sides:
    """Groups × variables. Below, d is a row's deviation from its own side's mean, and h its share of the weight."""

    count: Array
    weight: Array
    deviation: Array
    """Each mean, less the overall mean."""
    second: list[Array]
    """Σw²dʲ, for j ≤ 2."""
    third: list[Array]
    """Σw³dʲ, for j ≤ 3. The last is NaN if the summary does not hold it."""
    overall: Array | float = np.nan
    """The overall mean of numeric variables."""
    unseen: Array | None = None
    """What values that the sample missed may add to the variance of each mean."""

    @classmethod
    def of(cls, moments: Moments) -> Self:
        tally, squares = moments.tally, moments.squares
        if moments.higher is not None:
            second, third = moments.powers
        else:
            # Without the sums, the weights can only be taken as unrelated to the values.
            scale = ratio(tally.power(2), tally.weight, 0.0)
            second = [tally.power(2), 0 * squares, scale * squares]
            third = [*(scale * sums for sums in second), np.nan * squares]
        # Rounding must neither give a constant group a variance, nor part two groups that hold the same constant.
        varies = squares > tally.weight * (2 * np.finfo(float).eps * moments.origin) ** 2
        exact = replace(moments, origin=np.where(varies, moments.origin, moments.means), offset=moments.offset * varies)
        second = [second[0], second[1] * varies, np.maximum(second[2], 0) * varies]
        overall, deviation = exact.centred(tally.weight)
        return cls(tally.count, tally.weight, deviation, second, third, overall)

    @classmethod
    def of_shares(cls, marked: Tally, everyone: Tally) -> Self:
        """The variable is 1 on the marked rows, and 0 on the others."""
        share = ratio(marked.weight, everyone.weight, 0.0)
        overall = ratio(marked.weight.sum(axis=0), everyone.weight.sum(axis=0), 0.0)

        def sums(a: int) -> list[Array]:
            ones, zeros = marked.power(a), np.maximum(everyone.power(a) - marked.power(a), 0)
            return [everyone.power(a), *(ones * (1 - share) ** j + zeros * (-share) ** j for j in range(1, a + 1))]

        with np.errstate(invalid="ignore"):
            return cls(everyone.count, everyone.weight, (share - overall) * (everyone.count > 0), sums(2), sums(3))

    @cached_property
    def rest(self) -> Self:
        """For each group, all the other rows."""
        weight = others(self.weight)
        deviation = ratio(others(self.weight * self.deviation), weight, 0.0)
        with np.errstate(over="ignore", invalid="ignore"):
            second, third = (shifted(list(map(others, sums)), -deviation) for sums in self.about_overall)
            # Where the other rows are all alike, only rounding is left of these sums, and its skewness is huge.
            second[2] = second[2] * (second[2] > CANCELLED * second[0] * deviation**2)
            third[3] = np.where(np.abs(third[3]) < CANCELLED * third[0] * np.abs(deviation) ** 3, 0, third[3])
        unseen = None if self.unseen is None else ratio(others(self.unseen * self.weight**2), weight**2, 0.0)
        return type(self)(others(self.count), weight, deviation, second, third, unseen=unseen)

    @cached_property
    def about_overall(self) -> tuple[list[Array], list[Array]]:
        """`second` and `third`, measured from the overall mean."""
        return shifted(self.second, self.deviation), shifted(self.third, self.deviation)

    @cached_property
    def size(self) -> Array:
        """How many rows they count for: 1/Σh²."""
        return np.asarray(kish(self.weight, self.second[0]))

    @cached_property
    def h2(self) -> Array:
        return ratio(1.0, self.size, 0.0)

    @cached_property
    def h3(self) -> Array:
        """Where Σw³ is unknown or has overflowed, it is taken to be that of even weights."""
        with np.errstate(over="ignore", invalid="ignore"):
            h3 = ratio(self.third[0], self.weight**3)
        return np.where(np.isfinite(h3) & (h3 > 0), h3, self.h2**2)

    @cached_property
    def scatter(self) -> Array:
        """Σh²d², with what is `unseen`."""
        seen = ratio(self.second[2], self.weight**2, 0.0)
        return seen if self.unseen is None else seen + ratio(self.unseen, self.factor, 0.0)

    @cached_property
    def factor(self) -> Array:
        return small_sample_factor(self.h2, self.h3)

    @cached_property
    def variance(self) -> Array:
        """Of the mean, if the rows are independent. Without weights, s²/n."""
        return np.asarray(self.factor * self.scatter)

    @cached_property
    def skewness(self) -> Array:
        """NaN where it is unknown."""
        n = self.count
        with np.errstate(over="ignore", invalid="ignore"):
            cubes = ratio(self.third[3], self.third[0]) * ratio(np.sqrt(n * (n - 1)), n - 2, 0.0)
            skewness = ratio(cubes, ratio(self.second[2], self.second[0], 0.0) ** 1.5)
        return np.where(self.second[2] > 0, np.where(np.isfinite(skewness), skewness, np.nan), 0)
