"""PCA, MCA and FAMD results as users get them: able to score rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from partita.api.sampling import sample_rows
from partita.api.scoring import Scorer, score
from partita.api.second_pass import Origin
from partita.methods.factors import Factors
from partita.methods.famd import Famd
from partita.methods.mca import Mca
from partita.methods.pca import Pca
from partita.numerics import Array
from partita.numerics.one_cloud import Margin, OneCloud
from partita.summary.labels import LabelIndex
from partita.vocabulary.schema import ROW_NAMES

_NAMED_ROWS = 300


@dataclass(frozen=True, eq=False, repr=False)
class ScoringFactors(Factors):
    _origin: Origin = field(default=Origin(), kw_only=True)

    def transform(self, rows: Any) -> Any:
        """The scores of rows on the axes."""
        return score(self._scorer, rows, self._origin.reading)

    @cached_property
    def _level_scores(self) -> dict[str, tuple[list[Any], Array, Array]]:
        """For each active categorical variable: its levels, their shares, and what each adds to a row's scores."""
        joint, coefficients = self._joint, np.zeros((len(self._joint.columns), len(self.axes)))
        coefficients[self._active] = self._coefficients
        found = {}
        for name in (name for name in self.active if name in self.schema.categorical):
            own = [j for j, (variable, _) in enumerate(joint.columns) if variable == name]
            shares = joint.means[own]
            found[name] = [joint.columns[j][1] for j in own], shares, coefficients[own] - shares @ coefficients[own]
        return found

    @cached_property
    def _scorer(self) -> Scorer:
        numeric = self._active[self._active < self._joint.n_numeric]
        levels = self._level_scores
        compute = partial(_scores, self._coefficients[: len(numeric)], [added for _, _, added in levels.values()])
        return Scorer(
            [self._joint.columns[j][0] for j in numeric],
            self._joint.means[numeric],
            compute,
            self.axes.index,
            {name: LabelIndex(labels) for name, (labels, _, _) in levels.items()},
            array_layout=self._summary.schema.numeric if not levels else (),
            row_names=next((name for name, reason in self.schema.set_aside.items() if reason == ROW_NAMES), None),
        )

    def _one_cloud(self, margins: Iterable[Margin]) -> OneCloud:
        numeric = self._active[self._active < self._joint.n_numeric]
        shares = [shares for _, shares, _ in self._level_scores.values()]
        return OneCloud.of(self._joint.covariance[np.ix_(numeric, numeric)], margins, shares, len(self.axes))

    @cached_property
    def _sample(self) -> pd.DataFrame | None:
        """Rows to plot, read when first needed. A few keep their labels."""
        source = self._origin.source
        if source is None or not source.repeatable:
            return None
        if source.n_rows is not None and source.n_rows <= _NAMED_ROWS:
            return score(self._scorer, source, warns=False).dropna()  # type: ignore[no-any-return]
        return self._scorer.frame(sample_rows(source, self._scorer, self.schema).T)


def _scores(coefficients: Array, level_scores: list[Array], numbers: Array, *levels: Array) -> Array:
    if not levels:
        return np.asarray(np.dot(coefficients.T, numbers.T))
    scores = np.dot(numbers, coefficients)
    for added, codes in zip(level_scores, levels, strict=True):
        scores += added.take(codes, axis=0)
    return np.asarray(scores.T)


@dataclass(frozen=True, eq=False, repr=False)
class PcaResult(ScoringFactors, Pca):
    """The main directions in which numeric variables vary."""


@dataclass(frozen=True, eq=False, repr=False)
class McaResult(ScoringFactors, Mca):
    """The main directions in which categorical variables go together."""


@dataclass(frozen=True, eq=False, repr=False)
class FamdResult(ScoringFactors, Famd):
    """The main directions of numeric and categorical variables together."""
