"""The model of the between factors, fitted to the scores of each within term."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.criteria import untested
from partita.inference.linear_verdict import LinearVerdicts
from partita.inference.occasion_skew import OccasionSkew
from partita.inference.profiles import any_verdict, trace_verdict
from partita.inference.sphericity import mauchly, split_plot
from partita.methods.means.estimability import require_estimable
from partita.methods.means.formula import Term, name_of
from partita.methods.means.term_model import INTERCEPT, TermModel
from partita.methods.requirements import require_groups
from partita.numerics import Array
from partita.summary.occasions import Occasions
from partita.summary.parts.occasion_moments import OccasionMoments
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError

# A score whose spread is below this share of its variable's size holds only rounding.
_ROUNDING = 1e-14


class Effect(NamedTuple):
    between: Term
    within: Term

    @property
    def name(self) -> str:
        return name_of((*self.between, *self.within))


@dataclass(frozen=True)
class RepeatedModel:
    occasions: Occasions
    whole: TermModel
    """Of all the scores."""
    is_stated: bool

    @classmethod
    def of(
        cls, scores: Summary, occasions: Occasions, terms: str | None, ss_type: int, covariates: tuple[str, ...]
    ) -> Self:
        """A score that never varies is kept, since the means of the occasions need it."""
        if scores.moments.complete.is_constant()[: len(occasions.score_names)].all():
            raise DataError("nothing_is_repeated", factors=occasions.factors, why="")
        model = TermModel.of(scores, terms, ss_type, covariates)
        if len(scores.groups) == 1:
            own = tuple(term for term in model.terms if not model.coding.factors(term))
            model = replace(model, coding=replace(model.coding, terms=own))
        return cls(occasions, _of_scores(model, occasions, np.arange(len(occasions.score_names))), terms is not None)

    def require_groups(self) -> None:
        require_groups(self.whole.cells.cells, self.whole.cells.schema, "one_complete_group")
        require_estimable(self.whole, is_stated=self.is_stated)

    @cached_property
    def effects(self) -> list[Effect]:
        """In car's order. That all values are 0 on average is of no interest."""
        between = (INTERCEPT, *self.whole.testable)
        return [Effect(x, within) for within in self.occasions.terms for x in between if x or within]

    @cached_property
    def error(self) -> Array:
        """The scores' sums of squares and products about the model."""
        return np.asarray(self.whole.textbook.sized.error.within * self._varies * self._varies[:, None])

    @property
    def df(self) -> float:
        return self.whole.textbook.sized.error.df_within

    @cached_property
    def _varies(self) -> Array:
        error, n_occasions = self.whole.textbook.sized.error, len(self.occasions)
        sizes = np.square(self.whole.cells.means).reshape(-1, len(self.occasions.variables), n_occasions).sum(axis=2)
        noise = _ROUNDING**2 * error.n * sizes.max(axis=0).repeat(n_occasions)
        return np.asarray(error.within.diagonal() > np.maximum(noise, error.noise))

    def varying(self, within: Term) -> list[Array]:
        """For each variable, the term's scores that the model leaves some error."""
        return [own[self._varies[own]] for own in self.occasions.positions(within)]

    def are_fixed(self, weights: Array) -> Array:
        """For each variable, then each weighted sum of its scores: whether it has no error, as a baseline of 0."""
        blocks = (self.error[own, own] for own in self.occasions.profiles)
        return np.concatenate(
            [(weights @ x * weights).sum(axis=1) <= 1e-12 * weights**2 @ x.diagonal() for x in blocks]
        )

    def _of(self, positions: Array) -> TermModel:
        key = tuple(positions.tolist())
        if key not in self._models:
            self._models[key] = _of_scores(self.whole, self.occasions, positions)
        return self._models[key]

    @cached_property
    def _models(self) -> dict[tuple[int, ...], TermModel]:
        return {}

    def has_multivariate_test(self, within: Term) -> bool:
        """Not where some contrast is left with no error, though the hypothesis may differ on it."""
        scores = np.concatenate(self.varying(within))
        if not scores.size:
            return False
        error = self._of(scores).textbook.sized.error
        return not error.redundant.size or (error.whitening.rank < self.df - 1e-9 and not error.separating().size)

    def tests(self, effect: Effect) -> pd.DataFrame:
        """The four criteria, on the scores of all variables together."""
        p_verdict = self._verdict(effect)
        if not self.has_multivariate_test(effect.within):
            return untested(p_verdict=p_verdict)
        model = self._of(np.concatenate(self.varying(effect.within)))
        return model.textbook.of(model.hypothesis(effect.between)).test_groups(p_verdict=p_verdict)

    def direction(self, effect: Effect) -> Array:
        scores = np.concatenate(self.varying(effect.within))
        return self._of(scores).direction(effect.between) if scores.size else np.zeros(0)

    def _verdict(self, effect: Effect) -> float:
        """With one score for each variable, it is that of an ordinary MANOVA of those scores."""
        scores = self.varying(effect.within)
        is_plain = self.occasions.positions(effect.within).shape[1] == 1
        if is_plain and len(scores) > 1 and self.has_multivariate_test(effect.within):
            return self._ordinary(np.concatenate(scores), effect.between)
        return any_verdict(self.verdicts[effect])

    def _ordinary(self, scores: Array, term: Term) -> float:
        verdicts, weights = self._problem(scores, term)
        tested = verdicts.together(weights)
        return tested.as_one().p_value if tested else np.nan

    def _problem(self, scores: Array, term: Term) -> tuple[LinearVerdicts, Array]:
        model = self._of(scores)
        weights = model.hypothesis(term)(model.textbook.described)
        return self._for(model.verdicts, np.eye(len(self.error))[:, scores], weights), weights

    def verdicts_on(self, sums: Array, weights: Array) -> LinearVerdicts:
        """Of some weighted sums of the scores, a column each, for these weights on the model's lines."""
        return self._for(self.whole.combined(sums).verdicts, sums, weights)

    def _for(self, verdicts: LinearVerdicts, sums: Array, weights: Array) -> LinearVerdicts:
        """Where groups are compared, their skews largely cancel. A mean that is tested against 0 has all of its own."""
        if self._skew is None or not verdicts.textbook.described.lines.constant_in(weights).any():
            return verdicts
        return replace(verdicts, implied_skewness=self._skew.of_sums(sums))

    @cached_property
    def _skew(self) -> OccasionSkew | None:
        cells = self.whole.cells
        if (part := cells.summary.part(OccasionMoments)) is None:
            return None
        values = part.complete.of_groups(cells.present).of_variables(np.arange(len(self.error)))
        return OccasionSkew.of(self.whole.verdicts, values, self.occasions.basis)

    @cached_property
    def verdicts(self) -> dict[Effect, list[float]]:
        """For each variable by itself."""
        return {x: [self._of_variable(scores, x.between) for scores in self.varying(x.within)] for x in self.effects}

    def _of_variable(self, scores: Array, term: Term) -> float:
        # The sums that let a spread follow a covariate serve one score at a time.
        if len(scores) < 2 or self.whole.covariate_of(term):
            return any_verdict([self._ordinary(one, term) for one in scores[:, None]])
        return trace_verdict(*self._problem(scores, term))

    def split_plot(self, effect: Effect) -> list[dict[str, float]]:
        """For each variable."""
        fit = self.whole.textbook.sized
        root = fit.lines.estimate(self.whole.hypothesis(effect.between)(fit))
        return [
            split_plot(np.square(root[:, own]).sum(), self.error[np.ix_(own, own)], len(root), self.df)
            for own in self.occasions.positions(effect.within)
        ]

    def mauchly(self, within: Term) -> list[dict[str, float]]:
        """For each variable."""
        errors = (self.error[np.ix_(own, own)] for own in self.occasions.positions(within))
        return [mauchly(error, self.df, len(self.occasions)) for error in errors]


def _of_scores(model: TermModel, occasions: Occasions, positions: Array) -> TermModel:
    cells, names = model.cells, (occasions.score_names[j] for j in positions)
    return replace(model, cells=replace(cells, schema=replace(cells.schema, numeric=(*names, *cells.covariates))))
