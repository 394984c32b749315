"""Multivariate analysis of variance: do the groups' means differ?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from partita.inference import intervals
from partita.inference.laws import ChiSquareTest, FTest
from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.original_units import scatter_of
from partita.inference.pooled import Pooled
from partita.inference.separate import BoxTest, Separate
from partita.inference.single_means import wald_tests
from partita.methods.distributions import Distributions
from partita.methods.means.by_term import ByTerm
from partita.methods.means.contrast import Contrast
from partita.methods.means.effects import effects
from partita.methods.means.estimability import require_testable
from partita.methods.means.flat import by_variable
from partita.methods.means.formula import name_of
from partita.methods.means.group_pairs import GroupPairs
from partita.methods.means.model import Basis, MeansModel
from partita.methods.means.row_checks import PermutationTest, RowChecks
from partita.methods.means.selection import THRESHOLD, Selection, unique_contributions
from partita.methods.means.term import TermResult
from partita.methods.means.term_model import TermModel
from partita.methods.result import SummaryModel, cached_table, option
from partita.methods.robustness.robustness import Fits, Repeatable
from partita.numerics import Array
from partita.numerics.threads import blas_for
from partita.summary.parts.moments import GroupMoments
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Schema

T = TypeVar("T")
_EXPORTED_PAIRS = 5000


def _of_the_model(of_cells: Callable[["ManovaResult"], T]) -> Callable[["ManovaResult"], T]:
    """Where the terms are not simply a mean for each cell, the attribute comes from their model and its error."""

    @wraps(of_cells)
    def build(result: "ManovaResult") -> T:
        return getattr(result._fitted_groups, of_cells.__name__) if result.is_reduced else of_cells(result)

    return build


@dataclass(frozen=True, eq=False, repr=False)
class ManovaResult(SummaryModel, Repeatable):
    """Do the groups' means differ?"""

    alpha: float = option(0.05)
    covariates: tuple[str, ...] = option(())
    incomplete: str = option("drop")
    active: tuple[str, ...] = option(())
    terms: str | None = option(None)
    ss_type: int = option(2)

    key = "manova"
    needs = (GroupMoments.with_products,)

    def __post_init__(self) -> None:
        with blas_for(self._work):
            require_testable(self._term_model, is_stated=self.terms is not None)

    @property
    def exported(self) -> tuple[str, ...]:
        if self.is_reduced or self.terms is not None:
            return ("n", "n_variables", "effects", "by_term", "verdict", "tests", "counts", "means", "within")
        where_they_apply = {
            "effects": self.has_effects,
            "by_term": self.has_terms,
            "adjusted_means": self.covariates,
            "mean_intervals": self.schema.transform.names,
            "pairs": self.n_pairs <= _EXPORTED_PAIRS,
            **dict.fromkeys(
                ["differences", "tukey", "games_howell"], self.n_pairs * len(self.variables) <= _EXPORTED_PAIRS
            ),
        }
        return (
            *("n", "n_variables", "verdict", "effect_interval", "tests", "bartlett", "univariate", "counts", "means"),
            *("grand_mean", "total", "within", "between", "within_by_group", "unique_contributions", "box_m"),
            *("johansen", *(name for name, applies in where_they_apply.items() if applies)),
        )

    @cached_property
    def _term_model(self) -> TermModel:
        return TermModel.of(self._summary, self.terms, self.ss_type, self.covariates, self.incomplete, self.active)

    @property
    def _model(self) -> MeansModel:
        return self._term_model.cells

    @cached_property
    def _fitted_groups(self) -> TermResult:
        return TermResult.of_groups(self._term_model, self.alpha)

    def _refuse_terms(self, name: str) -> None:
        if self.is_reduced:
            raise DataError("not_with_terms", name=name)

    @property
    def _pooled(self) -> Pooled:
        return self._model.pooled

    @property
    def _pairs(self) -> GroupPairs:
        return GroupPairs(self._model, self.alpha)

    @property
    def schema(self) -> Schema:
        return self._model.schema

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        model = self._term_model
        shared = [
            x for x in self._model.covariates if sum(x in term for term in model.terms) == 1 and (x,) in model.terms
        ]
        adjusted = note_on("adjusted", shared) + note_on("adjusted_for_factor", model.blocks)
        return (
            *super().notes,
            *adjusted,
            *self._model.test_notes(model.textbook.sized.error if self.is_reduced else None),
        )

    @property
    def n(self) -> int:
        """The number of rows behind the textbook's tables."""
        return self._model.n

    @property
    def variables(self) -> "pd.Index[str]":
        return self._model.variables

    @property
    def adjusted_for(self) -> tuple[str, ...]:
        """The covariates, as the data name them."""
        return (*self._term_model.blocks, *self._model.covariates)

    @property
    @_of_the_model
    def n_variables(self) -> int:
        """The number of dimensions that the variables span."""
        return self._pooled.rank

    @property
    @_of_the_model
    def n_pairs(self) -> int:
        return len(self._pairs)

    @cached_table
    def counts(self) -> "pd.Series[Any]":
        return pd.Series(self._pooled.counts.astype(np.int64), self._model.groups, name="n")

    @cached_table
    def shares(self) -> "pd.Series[float]":
        """Each group's share of the total weight."""
        return pd.Series(self._pooled.described.sizes / self.n, self._model.groups, name="share")

    @cached_table
    def means(self) -> pd.DataFrame:
        """With a `scale`, geometric means in the original units."""
        return self._model.by_group(self._model.original_units.means(self._model.means))

    @cached_table
    def mean_margins(self) -> pd.DataFrame:
        """Half the width of the confidence interval of each of `means`, on the scale that is analysed."""
        margins = intervals.plotted_margins(self._model.estimates, self.alpha)
        return self._model.by_group(margins[self._model.present, : len(self.variables)])

    @cached_table
    def mean_intervals(self) -> pd.DataFrame:
        """A line for each variable and group: the `mean`, from `low` to `high`, in the original units."""
        model, margins, p = self._model, self.mean_margins.to_numpy(), len(self.variables)
        scatter = scatter_of(self._pooled.moments)
        scatter = None if scatter is None else scatter[..., :p, :p]
        low, high = model.original_units.limits(model.means, model.means - margins, model.means + margins, scatter)
        figures = {"mean": self.means.to_numpy(), "low": low, "high": high}
        return by_variable(self.variables, {"group": model.groups}, figures)

    @cached_table
    def adjusted_means(self) -> pd.DataFrame:
        """The groups' means at the overall mean of the covariates; with `terms`, as the model fits them."""
        if self.is_reduced:
            return self._fitted_groups.means
        means = self._pooled.described.centre + self._pooled.described.deviations
        return self._model.by_group(self._model.original_units.means(means))

    @cached_table
    def grand_mean(self) -> "pd.Series[float]":
        return pd.Series(self._model.original_units.means(self._pooled.described.centre), self.variables, name="mean")

    @cached_table
    @_of_the_model
    def within(self) -> pd.DataFrame:
        """W: sums of squares and products about each group's own mean."""
        return pd.DataFrame(self._pooled.described.within, self.variables, self.variables.rename(None), copy=False)

    @cached_table
    @_of_the_model
    def between(self) -> pd.DataFrame:
        """B: the scatter of the group means about the grand mean."""
        return pd.DataFrame(self._pooled.described.between, self.variables, self.variables.rename(None), copy=False)

    @cached_table
    def total(self) -> pd.DataFrame:
        """T = W + B."""
        return self.within + self.between

    @property
    @_of_the_model
    def within_sd(self) -> "pd.Series[float]":
        """Each variable's standard deviation within groups."""
        return pd.Series(self._pooled.described.within_sd, self.variables)

    @property
    @_of_the_model
    def error_scale(self) -> float:
        """What `within` is multiplied by, for its ellipse on two variables to hold 68 % of a group's rows."""
        return intervals.error_scale(self._pooled)

    @cached_table
    def within_by_group(self) -> pd.DataFrame:
        """Each group's own scatter matrix, stacked: `.loc[group]` gives one."""
        if (stack := self._pooled.described.by_group) is None:
            raise DataError("only_pooled_scatter")
        index = pd.MultiIndex.from_product([self._model.groups, self.variables])
        return pd.DataFrame(stack.reshape(len(index), -1), index, self.variables)

    @cached_table
    @_of_the_model
    def tests(self) -> pd.DataFrame:
        """Wilks, Pillai, Hotelling–Lawley and Roy. Roy's F is an upper bound."""
        return self._pooled.test_groups(p_verdict=self._model.verdicts.p_value)

    @cached_property
    @_of_the_model
    def bartlett(self) -> ChiSquareTest:
        """Bartlett's χ² for Wilks' Λ, on p(K − 1) degrees of freedom."""
        return self._pooled.bartlett(self.alpha)

    @cached_table
    @_of_the_model
    def univariate(self) -> pd.DataFrame:
        """Each variable's own analysis of variance, on the same rows as `tests`."""
        model, columns = self._model, self._pooled.test_variables()
        if model.sampling.is_survey and not self.covariates:
            columns |= wald_tests(model.estimates)
        verdicts = model.verdicts.variables
        return pd.DataFrame(
            columns | {"p_verdict": verdicts, "p_adjusted": benjamini_hochberg(verdicts)}, self.variables
        )

    @property
    @_of_the_model
    def verdict(self) -> FTest | None:
        """The test that the finding rests on. None if every variable helped to build the groups."""
        return self._model.verdicts.overall

    @property
    @_of_the_model
    def differs(self) -> bool:
        """Whether the verdict finds a difference, at the level `alpha`."""
        return self._model.verdicts.p_value < self.alpha

    @property
    @_of_the_model
    def tested_variables(self) -> "pd.Index[str]":
        """Those that did not help to build the groups."""
        return self.variables[self._model.verdicts.is_free]

    @property
    @_of_the_model
    def clear_variables(self) -> "pd.Index[str]":
        """Those on which the groups clearly differ, each taken by itself, strongest first."""
        return self._model.clear_variables(self.alpha)

    @property
    def basis(self) -> Basis:
        """How many rows and groups the verdict rests on, and whether the gaps differ by group."""
        return self._model.basis

    @property
    @_of_the_model
    def effect_interval(self) -> tuple[float, float]:
        """Confidence limits for Wilks' effect size, at the level 1 − alpha."""
        return self._model.verdicts.effect_interval(self.alpha)

    @property
    def _fits(self) -> Fits:
        return Fits(None, self)

    @cached_property
    def _separate(self) -> Separate:
        is_judged_by_size = self.is_reduced or self._pooled.tested.stack is not None
        if is_judged_by_size and (is_small := self._pooled.counts <= self.n_variables).any():
            raise DataError("no_own_covariance", names=self._model.groups[is_small])
        separate = Separate.of(self._pooled)
        if not separate.is_own.all():
            raise DataError("no_own_covariance", names=self._model.groups[~separate.is_own])
        return separate

    @cached_property
    def box_m(self) -> BoxTest:
        """Box's test that the groups share one covariance."""
        return self._separate.box_m(self.alpha)

    @cached_property
    def johansen(self) -> FTest:
        """Johansen's (Welch–James) test of the means, which does not assume one covariance."""
        self._refuse_terms("johansen")
        self._model.refuse_covariates("johansen_with_covariates")
        return self._separate.johansen()

    @cached_table
    @_of_the_model
    def pairs(self) -> pd.DataFrame:
        """Each pair's Mahalanobis distance, Hotelling's test, and the verdict, adjusted for all pairs."""
        return self._pairs.tests()

    @cached_table
    @_of_the_model
    def clear_pairs(self) -> "pd.Series[bool] | None":
        """Which lines of `pairs` show a difference; None if the verdict finds none."""
        return self.pairs["p_adjusted"] < self.alpha if self.differs else None

    @cached_table
    @_of_the_model
    def differences(self) -> pd.DataFrame:
        """For each variable, simultaneous intervals for `group` less `other`, whatever the skew and the spreads."""
        return self._pairs.differences()

    @cached_table
    @_of_the_model
    def tukey(self) -> pd.DataFrame:
        """The textbook's intervals, which assume one variance."""
        return self._pairs.tukey()

    @cached_table
    def games_howell(self) -> pd.DataFrame:
        """The same, with each group's own variance."""
        self._refuse_terms("games_howell")
        return self._pairs.games_howell()

    @cached_table
    def unique_contributions(self) -> pd.DataFrame:
        """What each variable adds to all the others: partial Wilks' Λ, F to remove, and tolerance."""
        self._refuse_terms("unique_contributions")
        return unique_contributions(self._model)

    @property
    def has_effects(self) -> bool:
        """Whether the design has several terms: crossed factors, or covariates."""
        return len(self.schema.by) > 1 or bool(self.covariates)

    @cached_table
    def effects(self) -> pd.DataFrame:
        """The tests of each covariate, factor and interaction: `.loc["a:b"]` is a table like `tests`."""
        return effects(self._term_model)

    @cached_table
    def clear_effects(self) -> "pd.Series[bool]":
        """Which terms have an effect."""
        return self.effects["p_verdict"].xs("wilks", level="test") < self.alpha

    @property
    def has_terms(self) -> bool:
        """Whether the findings are about terms, and not about one set of groups."""
        model = self._term_model
        try:
            # Columns of `by` that repeat each other, or that make too many cells, only name the groups.
            return model.is_reduced or (
                not model.is_one_way and all(x in model.testable for x in model.terms if len(x) == 1)
            )
        except DataError:
            return False

    @property
    def is_reduced(self) -> bool:
        """Whether the model is anything but a mean for each cell, with slopes that all cells share."""
        return self._term_model.is_reduced

    @cached_property
    def all_terms(self) -> dict[str, TermResult]:
        """The follow-ups of each line of `effects`."""
        model = self._term_model
        return {name_of(term): TermResult.of(model, term, self.alpha) for term in model.testable}

    @cached_property
    def by_term(self) -> ByTerm:
        """The main tables of all the terms, stacked."""
        return ByTerm(tuple(self.all_terms.values()))

    @public
    def term(self, term: options.TermName, *, within: options.AtLevels = None) -> TermResult:
        """The follow-ups of one term: its tests, marginal means, pairs, trends, axes and plots.

        Example:
            >>> manova = pt.manova(pt.datasets.penguins(), terms="species*sex", exclude="year")
            >>> manova.term("sex", within={"species": "Gentoo"}).clear_variables[0]
            'body_mass_g'
        """
        found = self._term_model.find(term)
        return TermResult.of(self._term_model, found, self.alpha, within) if within else self.all_terms[name_of(found)]

    @public
    def marginal_means(self, term: options.TermName) -> pd.DataFrame:
        """The model's mean at each level of a term: over the other factors' levels equally, as emmeans gives it.

        Example:
            >>> manova = pt.manova(pt.datasets.penguins(), terms="species + sex", variables="body_mass_g")
            >>> manova.marginal_means("sex")["mean"].round().tolist()
            [3841.0, 4508.0]
        """
        return self.term(term).marginal_means

    @public
    def contrast(self, contrast: options.Contrast, *, term: options.OfTerm = None) -> Contrast:
        """Test a comparison of the groups, or of a term's levels, that was chosen before seeing the data.

        Example:
            >>> manova = pt.manova(pt.datasets.iris(), by="Species")
            >>> manova.contrast({"versicolor": 1, "virginica": -1}).differs
            True
        """
        if term is not None or self.is_reduced:
            return (self._fitted_groups if term is None else self.term(term)).contrast(contrast)
        return Contrast.of(self._model, contrast, self.alpha)

    @public
    def select(
        self,
        direction: options.Direction = "stepwise",
        *,
        enter: options.Enter = THRESHOLD,
        remove: options.Remove = THRESHOLD,
    ) -> Selection:
        """Choose variables step by step, by what each adds to Wilks' Λ.

        Example:
            >>> pt.manova(pt.datasets.pottery(), by="Site").select("forward", enter=0.01).variables
            ('Fe', 'Ca')
        """
        self._refuse_terms("select")
        # Both may be set for all directions alike. The idle one alone is a mix-up.
        if direction == "forward" and enter == THRESHOLD != remove:
            raise DataError("unused_option", option="remove", subject="forward_selection")
        if direction == "backward" and remove == THRESHOLD != enter:
            raise DataError("unused_option", option="enter", subject="backward_selection")
        return Selection(self._model, direction, enter, remove)

    @public
    def check_rows(self, data: options.FittedRows = None) -> RowChecks:
        """Test the rows for normality, and find those that lie too far out.

        Example:
            >>> len(pt.manova(pt.datasets.iris(), by="Species").check_rows().outliers)
            0
        """
        return RowChecks.of(self._term_model, self._reader, data, self.alpha)

    @public
    def permutation_test(
        self, data: options.FittedRows = None, *, permutations: options.Permutations = 9999, seed: options.Seed = 0
    ) -> PermutationTest:
        """Test Wilks' Λ without assuming normality. With a `unit`, whole units move, or rows within their units.

        Example:
            >>> pt.manova(pt.datasets.pottery(), by="Site").permutation_test(permutations=999).p_value
            0.001
        """
        self._refuse_terms("permutation_test")
        return PermutationTest.of(self._model.of_complete_rows, self._reader, data, permutations, seed)

    def distributions(self, variables: Sequence[str], groups: Array) -> Distributions:
        """What a plot of boxes needs, for the groups at these positions in `counts`."""
        return Distributions.of(self._summary, self._reader, variables, self._model.present[groups])
