"""A chosen comparison of the groups, or of the levels of a term."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.linear import LinearHypothesis
from partita.inference.scatter import Scatter
from partita.methods.means.levels import Levels
from partita.methods.means.model import FollowUp, MeansModel
from partita.methods.result import cached_table
from partita.numerics import Array
from partita.numerics.decomposition import whitening
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.schema import Schema


def contrast_weights(groups: "pd.Index[Any]", contrast: Any) -> Array:
    """A group's name sets it against the mean of the others."""
    names, n_groups, lines = Names(groups, "group"), len(groups), []
    is_several = isinstance(contrast, Iterable) and not isinstance(contrast, str | Mapping | pd.Series)
    for one in contrast if is_several else [contrast]:
        has_weights = isinstance(one, Mapping | pd.Series)
        line = np.full(n_groups, 0.0 if has_weights else -1 / (n_groups - 1))
        for group, weight in one.items() if has_weights else [(one, 1)]:
            line[names.position(group)] = weight
        if not line.any() or not abs(line.sum()) <= 1e-9 * np.abs(line).sum():
            raise DataError("bad_contrast", total=line.sum())
        lines.append(line)
    if not lines:
        raise DataError("no_contrast")
    return np.array(lines)


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(FollowUp):
    """The test that some weighted sums of the groups' means are all 0."""

    _weights: Array
    alpha: float

    key = "contrast"
    exported = ("weights", "estimates", "tests")

    @classmethod
    def of(cls, model: MeansModel, contrast: Any, alpha: float) -> Self:
        return cls(model, contrast_weights(model.groups, contrast), alpha)

    @property
    def _compared(self) -> "pd.Index[Any]":
        return self._model.groups

    def _sums(self) -> Array:
        sums: Array = self._weights @ self._model.pooled.described.deviations
        sums[(self._weights != 0) @ self._model.lacking] = np.nan
        return sums

    @cached_table
    def weights(self) -> pd.DataFrame:
        return pd.DataFrame(self._weights, pd.RangeIndex(1, len(self._weights) + 1, name="contrast"), self._compared)

    @cached_table
    def estimates(self) -> pd.DataFrame:
        """The weighted sum of the means, for each variable. With a `scale`, its exponential: a ratio."""
        return pd.DataFrame(self._model.original_units.ratios(self._sums()), self.weights.index, self._model.variables)

    @cached_table
    def tests(self) -> pd.DataFrame:
        tests = self._model.pooled.test(self._root)
        assert tests is not None
        return tests.assign(p_verdict=self._model.verdicts.hypothesis(self._root))

    @property
    def within_sd(self) -> "pd.Series[float]":
        """Each variable's standard deviation within groups."""
        return pd.Series(self._model.pooled.described.within_sd, self._model.variables)

    @property
    def differs(self) -> bool:
        """Whether the verdict finds a difference, at the level `alpha`."""
        return bool(self.tests["p_verdict"].iloc[0] < self.alpha)

    def _root(self, scatter: Scatter) -> Array:
        """M with MᵀM = (C m)ᵀ (C V Cᵀ)⁻¹ (C m), V being the variance of the means m."""
        leverage = self._weights @ scatter.leverage
        variance = self._weights / scatter.sizes @ self._weights.T + leverage @ leverage.T
        return whitening(variance).whiten((self._weights @ scatter.deviations).T).T


@dataclass(frozen=True, eq=False, repr=False)
class TermContrast(Contrast):
    """The test that some weighted sums of a term's marginal means are all 0."""

    _levels: Levels
    _hypothesis: LinearHypothesis
    _schema: Schema

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def _compared(self) -> "pd.Index[Any]":
        return self._levels.index

    def _sums(self) -> Array:
        return self._levels.model.textbook.described.lines.estimate(self._levels.combination(self._weights))

    @cached_table
    def tests(self) -> pd.DataFrame:
        return self._levels.model.tests(self._hypothesis)

    @property
    def within_sd(self) -> "pd.Series[float]":
        return pd.Series(self._levels.model.error.within_sd, self._model.variables)
