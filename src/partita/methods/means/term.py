"""The follow-ups of one term of a MANOVA: on which variables, between which levels, and along which axes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference import intervals, linear_estimates
from partita.inference.laws import ChiSquareTest, FTest
from partita.inference.linear import LinearHypothesis, PooledHypothesis
from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.original_units import with_ratios
from partita.methods.means import formula
from partita.methods.means.contrast import Contrast, TermContrast, contrast_weights
from partita.methods.means.flat import by_variable
from partita.methods.means.group_pairs import as_its_intervals
from partita.methods.means.levels import TRENDS, Levels, are_amounts
from partita.methods.means.model import FollowUp
from partita.methods.means.term_axes import TermAxes
from partita.methods.means.term_model import TermModel
from partita.methods.result import cached_table
from partita.numerics import Array
from partita.vocabulary import limits, options
from partita.vocabulary.amounts import amounts
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Label, Schema


@dataclass(frozen=True, eq=False, repr=False)
class TermResult(FollowUp):
    """One term of a MANOVA, judged against the error of the whole model."""

    columns: tuple[str, ...]
    """The factors and the covariate that it crosses."""
    alpha: float
    _levels: Levels
    _hypothesis: LinearHypothesis

    key = "term"

    @classmethod
    def of(cls, model: TermModel, term: formula.Term, alpha: float, within: Mapping[Any, Any] | None = None) -> Self:
        levels, hypothesis = Levels.of(model, term, within or {}), model.hypothesis(term)
        if within:
            columns = model.coding.columns(term, levels.points)
            hypothesis = levels.hypothesis(columns[:, (columns != 0).any(axis=0)].T)
        return cls(model.cells, term, alpha, levels, hypothesis)

    @classmethod
    def of_groups(cls, model: TermModel, alpha: float) -> Self:
        """All terms but the covariates at once, with the groups as its levels."""
        factors = tuple(name for name in formula.columns_of(model.terms) if name in model.cells.schema.by)
        factors = tuple(name for name in model.cells.schema.by if name in factors and name not in model.blocks)
        return cls(model.cells, factors, alpha, Levels(model, factors, {}), model.overall)

    @property
    def exported(self) -> tuple[str, ...]:
        slopes = ("slopes",) if self.factors else ("slopes", "tested_slopes")
        levels = slopes if self.is_slope else ("marginal_means", "pairs", "differences", "centroids")
        trends = ("trend_tests", "trends") if self.has_trends else ()
        return ("name", "verdict", "tests", "univariate", *levels, *trends, "axes", "coefficients", "structure_within")

    @property
    def _terms(self) -> TermModel:
        return self._levels.model

    @cached_property
    def _pooled(self) -> PooledHypothesis:
        return self._terms.textbook.of(self._hypothesis)

    @cached_property
    def _weights(self) -> Array:
        return self._hypothesis(self._terms.textbook.described)

    @cached_property
    def schema(self) -> Schema:
        """Its groups are the term's levels."""
        return replace(self._model.schema, by=self.factors or self._model.schema.by)

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*super().notes, *self._model.sampling.notes)

    @property
    def ss_type(self) -> int:
        return self._terms.ss_type

    @property
    def model_terms(self) -> list[Self]:
        """All the terms of its model."""
        return [self.of(self._terms, term, self.alpha) for term in self._terms.testable]

    @property
    def name(self) -> str:
        return formula.name_of(self.columns)

    @property
    def is_interaction(self) -> bool:
        return len(self.columns) - len(self.nested_in) > 1

    @property
    def nested_in(self) -> tuple[str, ...]:
        """Those of its factors that another one is nested in, as `a` is in `a/b`."""
        parents = {x for name in self.factors for x in self._terms.coding.with_parents([name]) if x != name}
        return tuple(name for name in self.factors if name in parents)

    @property
    def factors(self) -> tuple[str, ...]:
        return self._levels.factors

    @property
    def held(self) -> dict[str, Label]:
        """The level that each factor of `within` is held at."""
        return {name: self._terms.coding.levels[name][k] for name, k in self._levels.held.items()}

    @property
    def tested_at_zero(self) -> dict[str, float]:
        """The covariates that are 0 in its tests, each with the mean at which its marginal means hold it."""
        return {} if self.held else self._terms.tested_at_zero(self.columns)

    @property
    def variables(self) -> "pd.Index[str]":
        return self._model.variables

    @property
    def n_variables(self) -> int:
        return self._pooled.rank

    @property
    def is_slope(self) -> bool:
        return self._levels.slope_of is not None

    @property
    def is_block(self) -> bool:
        """Whether it is a factor that was given as a covariate."""
        return self.name in self._terms.blocks

    @cached_property
    def verdict(self) -> FTest | None:
        """The test that the finding rests on. None if every variable helped to build the groups."""
        if self._terms.is_one_way and self.factors:
            return self._model.verdicts.overall
        return self._terms.verdict(self._hypothesis)

    @property
    def differs(self) -> bool:
        """Whether the verdict finds an effect, at the level `alpha`."""
        return self.verdict is not None and self.verdict.p_value < self.alpha

    @cached_table
    def tests(self) -> pd.DataFrame:
        """Wilks, Pillai, Hotelling–Lawley and Roy."""
        return self._pooled.test_groups(p_verdict=self.verdict.p_value if self.verdict else np.nan)

    @property
    def bartlett(self) -> ChiSquareTest:
        return self._pooled.bartlett(self.alpha)

    @cached_property
    def effect_interval(self) -> tuple[float, float]:
        """Confidence limits for Wilks' partial η², at the level 1 − alpha."""
        low, high = self._pooled.effect_interval(self.alpha, self._terms.verdicts.inflation(self._weights))
        return low if self.differs else 0.0, high

    @cached_table
    def univariate(self) -> pd.DataFrame:
        """The term's test on each variable by itself. η² is partial."""
        verdicts = np.exp(self._terms.verdicts.each(self._weights).log_p)
        adjusted = {"p_verdict": verdicts, "p_adjusted": benjamini_hochberg(verdicts)}
        return pd.DataFrame(self._pooled.test_variables() | adjusted, self.variables)

    @property
    def tested_variables(self) -> "pd.Index[str]":
        return self.variables[self._terms.verdicts.is_free]

    @property
    def clear_variables(self) -> "pd.Index[str]":
        """Those on which the term has a clear effect, each taken by itself, strongest first."""
        table = self.univariate.iloc[np.argsort(-self.univariate["eta2"].to_numpy().round(12), stable=True)]
        return table.index[table["p_adjusted"] < self.alpha]

    @cached_table
    def within(self) -> pd.DataFrame:
        """E: the sums of squares and products of the model's error."""
        return pd.DataFrame(self._pooled.described.within, self.variables, self.variables.rename(None))

    @cached_table
    def between(self) -> pd.DataFrame:
        """H: those of the term."""
        return pd.DataFrame(self._pooled.described.between, self.variables, self.variables.rename(None))

    @property
    def within_sd(self) -> "pd.Series[float]":
        return pd.Series(self._pooled.described.within_sd, self.variables)

    @property
    def error_df(self) -> float:
        return self._pooled.described.df_within

    @property
    def error_scale(self) -> float:
        """What `within` is multiplied by, for its ellipse on two variables to hold 68 % of the residuals."""
        return intervals.error_scale(self._pooled)

    @cached_table
    def grand_mean(self) -> "pd.Series[float]":
        centre = self._model.original_units.means(self._pooled.described.centre)
        return pd.Series(centre, self.variables, name="mean")

    @property
    def _means(self) -> Levels:
        if self.is_slope:
            raise DataError("term_has_no_levels", name=self.name)
        return self._levels

    @property
    def levels_without_mean(self) -> "pd.Index[Any]":
        """Those whose marginal mean needs an empty cell. The term's test covers them, but its pairs do not."""
        return self._levels.index[:0] if self.is_slope else self._levels.index.delete(self._levels.estimable)

    @cached_table
    def levels(self) -> pd.DataFrame:
        """For each line of `means`, its level of each factor."""
        return self._means.labels.set_axis(self._means.index.rename("group"))

    @cached_table
    def counts(self) -> "pd.Series[Any]":
        return pd.Series(self._means.counts, self._means.index, name="n")

    @cached_property
    def _estimates(self) -> dict[str, Array]:
        """Levels × variables."""
        levels, verdicts = self._levels, self._terms.verdicts
        if not len(levels.estimable):
            raise DataError("inestimable_means", names=levels.index)
        estimate = linear_estimates.tested_estimates if self.is_slope else linear_estimates.estimates
        weights, found = levels.weights[levels.estimable], {}
        is_lacking = (np.abs(weights[:, : len(self._model.cells)]) > 1e-9) @ self._model.lacking
        for name, values in estimate(verdicts, weights, self.alpha).items():
            found[name] = np.full((len(levels.index), len(self.variables)), np.nan)
            found[name][levels.estimable] = np.where(is_lacking, np.nan, values)
        return found

    @cached_table
    def means(self) -> pd.DataFrame:
        """The marginal means, as levels × variables. With a `scale`, geometric means in the original units."""
        index = self._means.index
        return pd.DataFrame(self._model.original_units.means(self._estimates["estimate"]), index, self.variables)

    @cached_table
    def marginal_means(self) -> pd.DataFrame:
        """The model's mean at each level: over the other factors' levels equally, and at the covariates' means."""
        units, own, means = self._model.original_units, self._estimates, self.means.to_numpy()
        low, high = units.limits(own["estimate"], own["low"], own["high"], self._pooled.described.within)
        se = np.where(units.is_scaled, np.nan, own["se"]) if units.applies else own["se"]
        n = np.broadcast_to(self._levels.counts[:, None], means.shape)
        columns = {"n": n, "mean": means, "se": se, "df": own["df"], "low": low, "high": high}
        return by_variable(self.variables, {"group": self._levels.index}, columns)

    @cached_table
    def slopes(self) -> pd.DataFrame:
        """The covariate's slope on each variable, as it is analysed; in an interaction, at each level."""
        self._require_slope()
        return self._slope_table(self._estimates)

    @cached_table
    def tested_slopes(self) -> pd.DataFrame:
        """The slopes that the term's tests are about. In `a*x`, type II gives `x` the slope that `a + x` has."""
        self._require_slope()
        if self.factors:
            return self.slopes
        weights = self._terms.as_slope(self._weights, self.columns[0])
        return self._slope_table(linear_estimates.tested_estimates(self._terms.verdicts, weights, self.alpha))

    def _require_slope(self) -> None:
        if not self.is_slope:
            raise DataError("term_has_no_slopes", name=self.name)

    def _slope_table(self, columns: dict[str, Array]) -> pd.DataFrame:
        table = by_variable(self.variables, {"group": self._levels.index} if self.factors else {}, columns)
        # An interval must not rule out a slope of 0 that the verdict allows.
        zero = pd.Series(np.where(table["p_verdict"] >= self.alpha, 0, np.nan))
        return table.rename(columns={"estimate": "slope"}).assign(
            low=table["low"].clip(upper=zero),
            high=table["high"].clip(lower=zero),
            p_adjusted=benjamini_hochberg(table["p_verdict"].to_numpy()),
        )

    @property
    def n_pairs(self) -> int:
        return 0 if self.is_slope else len(self._levels.estimable) * (len(self._levels.estimable) - 1) // 2

    def _pairs(self) -> tuple[dict[str, Any], Array]:
        limits.PAIRS_OF_A_TERM.check(self.n_pairs)
        (first, second), index, weights = self._means.pairs, self._levels.index, self._levels.weights
        return {"group": index[first], "other": index[second]}, weights[first] - weights[second]

    @cached_table
    def pairs(self) -> pd.DataFrame:
        """Each pair of levels: its Mahalanobis distance, Hotelling's test, and the verdict, adjusted for all pairs."""
        names, weights = self._pairs()
        table = pd.DataFrame(names | linear_estimates.pairs(self._terms.verdicts, weights))
        return as_its_intervals(table, lambda: self.differences, len(self.variables))

    @cached_table
    def clear_pairs(self) -> "pd.Series[bool] | None":
        """Which lines of `pairs` show a difference; None if the verdict finds no effect."""
        return self.pairs["p_adjusted"] < self.alpha if self.differs else None

    @cached_table
    def differences(self) -> pd.DataFrame:
        """For each variable, simultaneous intervals for `group` less `other`, whatever the spreads."""
        names, weights = self._pairs()
        columns = linear_estimates.differences(self._terms.verdicts, weights, len(self._levels.estimable), self.alpha)
        return with_ratios(by_variable(self.variables, names, columns), self.schema.transform)

    @cached_table
    def tukey(self) -> pd.DataFrame:
        """The textbook's intervals, which assume one variance."""
        names, weights = self._pairs()
        columns = linear_estimates.tukey(self._terms.textbook, weights, len(self._levels.estimable), self.alpha)
        return with_ratios(by_variable(self.variables, names, columns), self.schema.transform)

    @public
    def contrast(self, contrast: options.Contrast) -> Contrast:
        """Test a comparison of the term's marginal means that was chosen before seeing the data.

        Example:
            >>> manova = pt.manova(pt.datasets.penguins(), terms="sex + species", exclude="year")
            >>> manova.term("species").contrast({"Adelie": 1, "Chinstrap": -1}).differs
            True
        """
        weights = contrast_weights(self._means.index, contrast)
        return TermContrast(
            self._model, weights, self.alpha, self._levels, self._levels.hypothesis(weights), self.schema
        )

    @property
    def has_trends(self) -> bool:
        """Whether the levels are three or more and have an order: as numbers, as amounts, or as a scale."""
        if self.is_slope or len(self.factors) != 1 or not 2 < len(self._levels.estimable) == len(self._levels.index):
            return False
        return bool(amounts(self._levels.index.tolist())) or self.factors[0] in self.schema.orders

    @property
    def is_graded(self) -> bool:
        """Whether its trends mean something: the levels are amounts or have a declared order, and are no blocks."""
        if not self.has_trends or self.is_block:
            return False
        return self.factors[0] in self.schema.orders or are_amounts(self.factors[0], self._levels.index.tolist())

    @property
    def _polynomials(self) -> Array:
        if self.is_slope or len(self.factors) != 1 or len(self._levels.index) < 3:
            raise DataError("no_trends", name=self.name)
        return self._levels.polynomials

    @cached_table
    def trend_tests(self) -> pd.DataFrame:
        """Wilks' test of the linear, quadratic and cubic trend over the levels, on all variables."""
        tests = [self._terms.tests(self._levels.hypothesis(line[None])).iloc[0] for line in self._polynomials]
        return pd.DataFrame(tests, pd.Index(TRENDS[: len(tests)], name="trend"))

    @cached_table
    def trends(self) -> pd.DataFrame:
        """The same trends on each variable as it is analysed. A positive linear one rises along the levels."""
        weights = self._levels.combination(self._polynomials)
        columns = linear_estimates.tested_estimates(self._terms.verdicts, weights, self.alpha)
        table = by_variable(self.variables, {"trend": pd.Index(TRENDS[: len(weights)])}, columns)
        return table.assign(p_adjusted=benjamini_hochberg(table["p_verdict"].to_numpy()))

    @cached_property
    def _axes(self) -> TermAxes:
        return TermAxes(self._terms, self._pooled, self._weights)

    @cached_table
    def axes(self) -> pd.DataFrame:
        """The term's own discriminant axes: each one's strength, and the test that it and all later ones are null."""
        return self._axes.table(self.verdict)

    @cached_table
    def coefficients(self) -> pd.DataFrame:
        """Each variable's weight in the score of each axis. The error's variance along an axis is 1."""
        return self._axes.coefficients()

    @cached_table
    def structure_within(self) -> pd.DataFrame:
        """The correlations of the variables' residuals with the axes."""
        return self._axes.structure()

    @cached_table
    def centroids(self) -> pd.DataFrame:
        """The score of each level's marginal mean."""
        return self._axes.scores(self._means.index, self._estimates["estimate"])
