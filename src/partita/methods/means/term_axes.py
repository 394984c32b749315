"""The discriminant axes of one term: the directions along which its effect is largest against the model's error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.laws import FTest
from partita.inference.linear import PooledHypothesis
from partita.methods.means.model import axis_strengths
from partita.methods.means.term_model import TermModel
from partita.methods.result import axis_names
from partita.numerics import Array
from partita.numerics.decomposition import ratio


@dataclass(frozen=True)
class TermAxes:
    model: TermModel
    pooled: PooledHypothesis
    weights: Array
    """The term's hypothesis, on the model's lines."""

    def table(self, verdict: FTest | None) -> pd.DataFrame:
        """`verdict` is that of the whole term."""
        roots, tests = self.pooled.described.roots, self.pooled.test_axes()
        verdicts = {"p_verdict": self._verdicts(verdict, tests["p_value"])}
        return pd.DataFrame(axis_strengths(roots) | tests | verdicts, axis_names(len(roots)))

    def _verdicts(self, verdict: FTest | None, textbook: Array) -> Array:
        """A later axis takes the verdict on what the earlier ones leave of the variables and of the hypothesis."""
        if not (verdict and self.model.verdicts.is_free.all()):
            return np.full(len(textbook), np.nan)
        whitening, verdicts = self.pooled.described.whitening, [verdict.p_value]
        left, _, right = np.linalg.svd(whitening.whiten(self.pooled.described.between_root))
        for h in range(1, len(textbook)):
            rest = self.model.combined(whitening.coefficients(right[h:].T))
            # Past an axis that may be chance there is nothing to find, so the work is spared.
            tested = rest.verdicts.together(left[:, h:].T @ self.weights) if verdicts[-1] < 0.5 else None
            verdicts.append(max(verdicts[-1], textbook[h], tested.as_one().p_value if tested else 0))
        return np.array(verdicts)

    @cached_property
    def _coefficients(self) -> Array:
        return self.model.cells.axis_coefficients(self.pooled.described)

    def coefficients(self) -> pd.DataFrame:
        return _by_axis(self._coefficients, self.model.cells.variables)

    def structure(self) -> pd.DataFrame:
        scatter = self.pooled.described
        values = ratio(scatter.within @ self._coefficients, scatter.df_within * scatter.within_sd[:, None])
        return _by_axis(values, self.model.cells.variables)

    def scores(self, index: "pd.Index[Any]", means: Array) -> pd.DataFrame:
        return _by_axis((means - self.pooled.described.centre) @ self._coefficients, index)


def _by_axis(values: Array, index: "pd.Index[Any]") -> pd.DataFrame:
    return pd.DataFrame(values, index, axis_names(values.shape[1]))
