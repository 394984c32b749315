"""Results as users get them: a method's result, with the steps that need rows again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from partita.api.scoring import Scorer, score
from partita.api.second_pass import Origin, Rereading, Sample, sample_scores
from partita.methods.discriminant import Discriminant
from partita.methods.manova import Manova
from partita.methods.rules import LinearRule, posteriors
from partita.numerics import Array


@dataclass(frozen=True, eq=False, repr=False)
class ManovaResult(Manova):
    """Do the groups' means differ?"""


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantResult(Discriminant):
    """Along which axes do the groups differ, and where does a new row belong?"""

    _origin: Origin = field(default=Origin(), kw_only=True)

    @cached_property
    def _sample(self) -> Sample | None:
        """Rows to plot, read when first needed."""
        if not self._origin.can_reread:
            return None
        rereading = Rereading(self.schema, self._rows.cells, self._scatter.centre)
        return sample_scores(self._origin.open(None, self.schema), rereading, self._coefficients, self._rows.counts)

    def transform(self, rows: Any) -> Any:
        """The scores of rows on the axes."""
        return score(self._scorer(partial(_project, self._coefficients), self.axes.index), rows, self._origin.reading)

    def predict_proba(self, rows: Any) -> Any:
        """Each row's posterior probability of each group."""
        return score(self._scorer(partial(_posteriors, self._rule), self._rows.groups), rows, self._origin.reading)

    def predict(self, rows: Any) -> Any:
        """Each row's most probable group."""
        scorer = self._scorer(partial(_most_probable, self._rule), pd.Index([self.schema.by_name]), self._rows.groups)
        return score(scorer, rows, self._origin.reading).iloc[:, 0]

    def _scorer(
        self, compute: Callable[[Array], Array], outputs: "pd.Index[Any]", choices: "pd.Index[Any] | None" = None
    ) -> Scorer:
        layout = self._summary.schema.numeric
        return Scorer(self.schema.numeric, self._scatter.centre, compute, outputs, (), choices, layout)


def _project(coefficients: Array, rows: Array) -> Array:
    return np.asarray(coefficients.T @ rows.T)


def _posteriors(rule: LinearRule, rows: Array) -> Array:
    return posteriors(rule.log_densities(rows))


def _most_probable(rule: LinearRule, rows: Array) -> Array:
    return np.asarray(rule.log_densities(rows).argmax(axis=0)[None].astype(float))
