"""A model of terms, such as blocks and two crossed factors, fitted to the summary of the cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from partita.inference.laws import FTest
from partita.inference.linear import LeastSquares, LinearHypothesis, Lines, Textbook, added_by
from partita.inference.linear_verdict import ROWS_FOR_OWN_SPREAD, LinearVerdicts, are_large
from partita.inference.scatter import Scatter
from partita.methods.means import formula
from partita.methods.means.coding import Coding
from partita.methods.means.formula import Term
from partita.methods.means.model import MeansModel
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.summary import Summary
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names

INTERCEPT: Term = ()
# In standard deviations: what rounding may leave of a centred covariate's mean.
_CENTRED = 1e-3


@dataclass(frozen=True)
class TermModel:
    """Every term is tested against the model's own error, which holds whatever the terms leave out."""

    cells: MeansModel
    coding: Coding
    ss_type: int
    blocks: tuple[str, ...]
    """The factors that were given as covariates."""
    combinations: Array | None = None
    """Variables × the weighted sums of them that are tested in their place."""

    @classmethod
    def of(
        cls,
        summary: Summary,
        terms: str | None = None,
        ss_type: int = 2,
        covariates: Sequence[str] = (),
        incomplete: str = "drop",
        active: tuple[str, ...] = (),
    ) -> "TermModel":
        """Without `terms`, the factors are fully crossed. A covariate that the terms lack is added to them."""
        schema = summary.schema
        columns = Names(schema.known)
        covariates = columns.find_all(covariates)
        blocks, numbers = tuple(x for x in covariates if x in schema.by), [x for x in covariates if x not in schema.by]
        if terms is None:
            factors = [name for name in schema.by if name not in blocks]
            limits.FORMULA_PRODUCTS.check(2 ** len(factors))
            stated = formula.crossing(factors)
        else:
            stated = [tuple(map(columns.find, term)) for term in formula.parse(terms)]
        named = formula.columns_of(stated)
        if strays := [name for name in named if name not in (*schema.by, *covariates)]:
            raise DataError("term_not_summarized", names=strays)
        if products := [term for term in stated if len(set(term) - set(schema.by)) > 1]:
            raise DataError("product_of_covariates", name=formula.name_of(products[0]))
        if schema.by and not set(named) - set(covariates):
            raise DataError("no_groups_in_terms")
        all_terms = formula.in_order([*((name,) for name in covariates if name not in named), *stated])

        def fitted(incomplete: str) -> "TermModel":
            cells = MeansModel.of(summary, incomplete, tuple(numbers), active)
            return cls(cells, Coding.of(all_terms, cells.cells, schema), ss_type, blocks)

        model = fitted(incomplete)
        if incomplete == "drop" or summary.moments.incomplete is None or model._may_use_all_values:
            return model
        if incomplete == "use":
            raise DataError("terms_need_complete_rows", rows=ROWS_FOR_OWN_SPREAD)
        return fitted("drop")

    def combined(self, weights: Array) -> Self:
        """The same model of some weighted sums of the variables, a column of weights each."""
        return replace(self, combinations=self._combinations @ weights)

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.coding.terms

    @property
    def error(self) -> Scatter:
        """Its `within` is the error's sums of squares and products, and `df_within` their degrees of freedom."""
        return self.textbook.described.error

    @cached_property
    def is_reduced(self) -> bool:
        """Whether it is anything but a mean for each cell, with slopes that all cells share."""
        factors = set(self.coding.levels)
        if self._slopes_vary or any(set(term) == factors for term in self.terms) or not factors:
            return self._slopes_vary
        limits.MODEL_LINES.check(self.coding.n_cells)
        columns = np.hstack([self.coding.of_cells[x] for x in self._all_terms if not self.covariate_of(x)])
        return len(added_by(columns, columns[:, :0])) < self.coding.n_cells

    @property
    def is_one_way(self) -> bool:
        return len(self.coding.levels) == 1 and not self.is_reduced

    @cached_property
    def testable(self) -> tuple[Term, ...]:
        """Without the terms that empty cells leave no freedom to."""
        return tuple(term for term in self.terms if self.df(self.hypothesis(term)))

    def covariate_of(self, term: Term) -> str | None:
        return next((name for name in term if name in self.cells.covariates), None)

    def hypothesis(self, term: Term) -> LinearHypothesis:
        """Type II tests a term after those that do not contain it, and type III after all others."""
        others = [other for other in self._all_terms if other != term]
        return self.after([term], [other for other in others if self.ss_type == 3 or not set(term) < set(other)])

    def tested_at_zero(self, term: Term) -> dict[str, float]:
        """Type III tests factors where a covariate that they interact with is 0. The means of those not centred."""
        if self.ss_type == 2 or self.covariate_of(term):
            return {}
        crossed = {self.covariate_of(other) for other in self.terms if set(term) < set(other)}
        lines = self.textbook.described.lines
        spreads = np.linalg.norm(lines.regressors[:, 1:], axis=0) / np.sqrt(lines.scatter.n)
        each = zip(self.cells.covariates, lines.covariate_means.tolist(), spreads, strict=True)
        return {name: mean for name, mean, spread in each if name in crossed and abs(mean) > _CENTRED * spread}

    @property
    def overall(self) -> LinearHypothesis:
        """That the groups have no effect of any kind, once the covariates are allowed for."""
        given = {*self.blocks, *self.cells.covariates}
        before = [term for term in self._all_terms if given.issuperset(term)]
        return self.after([term for term in self.terms if term not in before], before)

    def after(self, terms: Sequence[Term], before: Sequence[Term]) -> LinearHypothesis:
        return partial(self._added, tuple(terms), tuple(before))

    def df(self, hypothesis: LinearHypothesis) -> int:
        return len(hypothesis(self.textbook.sized))

    def root(self, hypothesis: LinearHypothesis) -> Array:
        """M, with a line for each degree of freedom, for which the hypothesis's scatter is MᵀM."""
        return self.textbook.of(hypothesis).described.between_root

    def direction(self, term: Term) -> Array:
        """The term's `root` in the errors' standard deviations, whose lines mean the same on any scale of the rows."""
        return ratio(self.root(self.hypothesis(term)), self.error.within_sd, 0.0)

    def find(self, wanted: object) -> Term:
        """An interaction's columns may come in any order."""
        names = [formula.name_of(term) for term in self.terms]
        if str(wanted) not in names:
            parts = wanted if isinstance(wanted, tuple) else str(wanted).replace("`", "").split(":")
            columns = Names(formula.columns_of(self.terms), "term")
            found = {columns.find(part) for part in parts}
            wanted = next((formula.name_of(term) for term in self.terms if set(term) == found), None) or wanted
        if str(wanted) not in names:
            raise DataError("unknown_name", name=str(wanted), noun="term", known=names)
        if (term := self.terms[names.index(str(wanted))]) not in self.testable:
            raise DataError("inestimable_term", name=wanted)
        return term

    def tests(self, hypothesis: LinearHypothesis) -> pd.DataFrame:
        """The four criteria, and the verdict."""
        verdict = self.verdict(hypothesis)
        return self.textbook.of(hypothesis).test_groups(p_verdict=verdict.p_value if verdict else np.nan)

    def verdict(self, hypothesis: LinearHypothesis) -> FTest | None:
        """None if every variable helped to build the groups."""
        tested = self.verdicts.together(hypothesis(self.textbook.described))
        return tested and tested.as_one()

    def marginal_weights(self, factors: Term, fit: LeastSquares, slope_of: str | None = None) -> Array:
        """For the mean at each point of the factors' grid, over all others' levels and at the covariates' means.

        With `slope_of`, for that covariate's slope in place of the mean.
        """
        points = []
        for term in self._all_terms:
            name, at = self.covariate_of(term), 1.0
            if slope_of:
                at = float(name == slope_of)
            elif name:
                at = 0.0 if self._is_centred(term, self._all_terms) else fit.lines.covariate_means[self._place(name)]
            points.append(self.coding.averaged(term, factors) * at)
        return fit.weights_for(np.hstack(points))

    def as_slope(self, weights: Array, covariate: str) -> Array:
        """The weights of a test of the covariate, scaled to give its slope: 1, on the covariate itself."""
        values = self.textbook.described.lines.regressors[:, 1 + self._place(covariate)]
        return np.asarray(weights / (weights @ values))

    def residuals(self, values: Array, cells: Array) -> Array:
        """Of centred rows of the variables and the covariates, given the position of each one's cell."""
        fit, (variables, covariates) = self.textbook.described, np.split(values, [len(self.cells.variables)], axis=1)
        roots = fit.lines.regressors[cells, :1]
        within = covariates - fit.lines.regressors[cells, 1:] / roots
        fitted = (fit.lines.responses - fit.residuals)[cells] / roots
        return np.asarray(variables - fitted - np.einsum("rc,rcp->rp", within, self.slopes[cells]))

    @cached_property
    def textbook(self) -> Textbook:
        pooled, n_covariates = self.cells.pooled, len(self.cells.covariates)
        limits.MODEL_LINES.check(self.coding.n_cells * (1 + n_covariates * self.is_reduced))
        if not self.is_reduced:
            limits.CROSSED_CELLS.check(self.coding.n_cells * 2 ** max(len(self.coding.levels) - 3, 0))

        def fit(scatter: Scatter) -> LeastSquares:
            lines = Lines.of(scatter, n_covariates, by_cell=self.is_reduced)
            lines = lines if self.combinations is None else lines.combined(self.combinations)
            design = self._design(lines, self._all_terms, self._all_terms)
            limits.MODEL_WORK.check(design.size * design.shape[1] * (len(self.terms) + 1))
            return LeastSquares(lines, design)

        sized, tally = fit(pooled.unadjusted), pooled.moments.tally
        described = (
            fit(Scatter.of(pooled.moments, tally.weight[:, 0] * pooled.weight_scale)) if tally.is_weighted else sized
        )
        return Textbook(described, sized, pooled, pooled.sized.residual @ self._combinations)

    @cached_property
    def verdicts(self) -> LinearVerdicts:
        cells, sandwiches = self.cells.verdicts, None
        if self.cells.covariates and self.combinations is None and cells.is_free.any():
            sandwiches = self.cells.sandwiches
        coding = self.coding
        codes = (coding.codes(coding.with_parents([name]), coding.cells) for name in coding.levels)
        factors = [np.unique(own, return_inverse=True)[1] for own in codes] or [np.zeros(1, dtype=np.intp)]
        return LinearVerdicts(
            self.textbook, cells, self._combinations, self.slopes, factors, self.is_reduced, sandwiches
        )

    @cached_property
    def slopes(self) -> Array:
        """Cells × covariates × variables."""
        coefficients, start = self.textbook.described.coefficients, 0
        slopes = np.zeros((self.coding.n_cells, len(self.cells.covariates), coefficients.shape[1]))
        for term, columns in self.coding.of_cells.items():
            if name := self.covariate_of(term):
                slopes[:, self._place(name)] += columns @ coefficients[start : start + columns.shape[1]]
            start += columns.shape[1]
        return slopes

    @property
    def _all_terms(self) -> tuple[Term, ...]:
        return (INTERCEPT, *self.terms)

    @property
    def _combinations(self) -> Array:
        return np.eye(len(self.cells.variables)) if self.combinations is None else self.combinations

    @property
    def _slopes_vary(self) -> bool:
        return any(self.covariate_of(term) and len(term) > 1 for term in self.terms)

    @property
    def _may_use_all_values(self) -> bool:
        """Residuals need whole rows."""
        if not self.is_reduced or self.cells.covariates:
            return not self.is_reduced
        return self.cells.summary.moments.available.tally.count.min() > 1 and are_large(self.cells.verdicts)

    def _place(self, covariate: str) -> int:
        return self.cells.covariates.index(covariate)

    def _is_centred(self, term: Term, among: Sequence[Term]) -> bool:
        """Centring a covariate saves digits, and changes nothing where the rest of its term is in the model.

        The intercept alone is changed by it, and is thus tested at the covariates' means.
        """
        return self.coding.factors(term) in (INTERCEPT, *among)

    def _design(self, lines: Lines, terms: Sequence[Term], among: Sequence[Term]) -> Array:
        blocks = [np.zeros((len(lines.cells), 0))]
        for term in terms:
            values = lines.regressors[:, 0]
            if name := self.covariate_of(term):
                shift = 0 if self._is_centred(term, among) else lines.covariate_means[self._place(name)]
                values = lines.regressors[:, 1 + self._place(name)] + shift * values
            blocks.append(self.coding.of_cells[term][lines.cells] * values[:, None])
        return np.hstack(blocks)

    def _added(self, terms: tuple[Term, ...], before: tuple[Term, ...], fit: LeastSquares) -> Array:
        key = terms, before, fit is self.textbook.sized
        if key not in self._known:
            columns = self._design(fit.lines, terms, (*before, *terms))
            self._known[key] = added_by(columns, self._design(fit.lines, before, before))
        return self._known[key]

    @cached_property
    def _known(self) -> dict[object, Array]:
        return {}
