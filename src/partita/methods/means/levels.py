"""The levels of a term, and the weights that give their marginal means."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.linear import LeastSquares, LinearHypothesis, orthonormal
from partita.methods.means.coding import Points
from partita.methods.means.formula import Term, names_a_block
from partita.methods.means.term_model import TermModel
from partita.numerics import Array
from partita.rows.labels import group_name
from partita.summary.occasions import polynomials
from partita.vocabulary.amounts import exact_values
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names

TRENDS = ("linear", "quadratic", "cubic")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_CODE_WORDS = re.compile(
    r"id|no|nr|code|block|batch|rep|plate|site|plot|field|farm|station|lab|cent(er|re)|school|region|subject|patient"
)
_AMOUNT_WORDS = re.compile(
    r"(dos(e|age)|conc(entration)?|rate|time|min(ute)?|hour|day|week|month|y(ea)?r|visit|age|temp(erature)?|depth|ph"
    r"|score)s?"
)


def names_an_amount(factor: str) -> bool:
    return any(_AMOUNT_WORDS.fullmatch(word.lower()) for word in _WORD.findall(factor)) and not _names_a_code(factor)


def _names_a_code(factor: str) -> bool:
    return any(_CODE_WORDS.fullmatch(word.lower()) for word in _WORD.findall(factor)[-1:]) or names_a_block(factor)


def are_amounts(factor: str, labels: Sequence[object]) -> bool:
    """Whether levels that begin with numbers measure something. Whole ones may only name their levels."""
    if _names_a_code(factor):
        return False
    if names_an_amount(factor) or not (numbers := exact_values(labels)):
        return True
    return any(x % 1 for x in numbers) or math.gcd(*map(int, numbers)) > 1 or not str(labels[-1])[-1].isdigit()


@dataclass(frozen=True)
class Levels:
    """Every combination of some factors' levels, perhaps at one level of each of some others."""

    model: TermModel
    factors: Term
    held: Mapping[str, int]
    slope_of: str | None = None

    @classmethod
    def of(cls, model: TermModel, term: Term, within: Mapping[Any, Any]) -> Self:
        coding, held = model.coding, {}
        for factor, level in within.items():
            if (name := Names(coding.levels, "factor").find(factor)) in term:
                raise DataError("level_of_own_term", name=name)
            held[name] = Names(coding.levels[name], "level").position(level)
        return cls(model, coding.factors(term), held, model.covariate_of(term))

    @cached_property
    def _crossed(self) -> Term:
        return self.model.coding.with_parents([*self.factors, *self.held])

    @cached_property
    def _grid(self) -> tuple[Points, Array]:
        points, shares = self.model.coding.grid(self._crossed)
        is_held = np.ones(len(shares), dtype=bool)
        for name, level in self.held.items():
            is_held &= points[name] == level
        return points, np.flatnonzero(is_held)

    @cached_property
    def points(self) -> Points:
        points, kept = self._grid
        return {name: codes[kept] for name, codes in points.items()}

    @cached_property
    def labels(self) -> pd.DataFrame:
        """A column for each factor."""
        levels, shown = self.model.coding.levels, [name for name in self._crossed if name not in self.held]
        return pd.DataFrame({name: [levels[name][k] for k in self.points[name]] for name in shown})

    @cached_property
    def index(self) -> "pd.Index[Any]":
        if not self.factors:
            return pd.Index(["all"], name="group")
        names = [group_name(x if len(x) > 1 else x[0]) for x in self.labels.itertuples(index=False, name=None)]
        index: pd.Index[Any] = pd.Index(names, name=" × ".join(self.labels.columns))
        return index

    @cached_property
    def counts(self) -> Array:
        coding = self.model.coding
        of_cells, own = coding.codes(self._crossed, coding.cells), coding.codes(self._crossed, self.points)
        return np.asarray((own[:, None] == of_cells) @ self.model.cells.pooled.counts).astype(np.int64)

    def weights_in(self, fit: LeastSquares) -> Array:
        """Levels × the fit's lines, with NaN for a level whose mean the data do not determine."""
        if (is_sized := fit is self.model.textbook.sized) not in self._known:
            self._known[is_sized] = self.model.marginal_weights(self._crossed, fit, self.slope_of)[self._grid[1]]
        return self._known[is_sized]

    @cached_property
    def _known(self) -> dict[bool, Array]:
        return {}

    @property
    def weights(self) -> Array:
        return self.weights_in(self.model.textbook.described)

    @cached_property
    def estimable(self) -> Array:
        return np.flatnonzero(~np.isnan(self.weights).any(axis=1))

    def combination(self, matrix: Array, fit: LeastSquares | None = None) -> Array:
        """The weights for some weighted sums of the levels' means."""
        weights = self.weights if fit is None else self.weights_in(fit)
        if (is_lacking := np.isnan(weights).any(axis=1) & (matrix != 0).any(axis=0)).any():
            raise DataError("inestimable_means", names=self.index[is_lacking])
        return np.asarray(matrix @ np.nan_to_num(weights))

    def hypothesis(self, matrix: Array) -> LinearHypothesis:
        """That these weighted sums are all 0."""
        self.combination(matrix)
        return lambda fit: orthonormal(self.combination(matrix, fit))

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        if len(self.estimable) < 2:
            raise DataError("inestimable_means", names=self.index.delete(self.estimable))
        first, second = self.estimable[np.array(np.triu_indices(len(self.estimable), 1))]
        return first, second

    @property
    def polynomials(self) -> Array:
        """Trends × levels, as R's `contr.poly` gives them. Levels that are amounts are spaced as those amounts."""
        return polynomials(tuple(self.index.tolist()), len(TRENDS)).T[1:]
