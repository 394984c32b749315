"""Canonical discriminant analysis: along which axes do the groups differ?"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.counted_tails import ROWS_FOR_A_TAIL
from partita.inference.intervals import mean_errors
from partita.inference.laws import FTest
from partita.inference.scatter import Scatter
from partita.inference.typicality import TailShares
from partita.methods.discriminant import rules
from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.discriminant.held_out import held_out_map
from partita.methods.discriminant.leave_one_out import LeaveOneOut
from partita.methods.discriminant.leave_units_out import LeaveUnitsOut
from partita.methods.discriminant.membership import Membership
from partita.methods.discriminant.shrinkage import intensity, own_factors, shrunk
from partita.methods.means.model import Basis, MeansModel, axis_strengths
from partita.methods.result import SummaryModel, axis_names, cached_table, option
from partita.methods.scores import GroupScores, projected
from partita.numerics import Array
from partita.numerics.decomposition import log_of, ratio
from partita.numerics.threads import blas_for
from partita.rows.reader import GroupedRows, Measured, Reader, Scorer, all_rows
from partita.rows.sample import Sample
from partita.store.archive import Record
from partita.summary.parts.moments import GroupMoments
from partita.vocabulary import limits, options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import CULPRIT, TYPICALITY, Schema

_TESTS = ("wilks", "chi2", "df", "p_value", "log10_p", "f", "df1", "df2", "f_p_value", "f_log10_p", "p_verdict")


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantResult(SummaryModel):
    """Along which axes do the groups differ, and where does a new row belong?"""

    alpha: float = option(0.05)
    n_axes: int | None = option(None)
    _given_priors: Any = option(None, "priors")
    covariance: str = option("pooled")
    _given_shrinkage: Any = option(None, "shrinkage")
    incomplete: str = option("drop")
    active: tuple[str, ...] = option(())
    _known_model: MeansModel | None = field(default=None, kw_only=True)
    """That of a MANOVA of the same summary, so that nothing is computed twice."""
    _saved_tails: Sequence[TailShares] = field(default=(), kw_only=True)

    key = "discriminant"
    needs = (GroupMoments.with_products,)
    exported = (
        *("n", "axes", "centroids", "coefficients", "intercept", "standardized_coefficients", "structure_total"),
        *("structure_within", "structure_between", "priors", "covariance", "shrinkage", "classification_functions"),
    )

    def __post_init__(self) -> None:
        with blas_for(self._work):
            self._model.require_full_model(self._scatter if self.shrinkage else None)
            _ = self._rule  # Wrong priors are refused now, not on first use.

    @cached_property
    def _model(self) -> MeansModel:
        return self._known_model or MeansModel.of(self._summary, self.incomplete, (), self.active)

    @cached_property
    def shrinkage(self) -> float:
        """How far the covariance is drawn toward its diagonal, from 0 to 1."""
        if self._given_shrinkage != "auto":
            return float(self._given_shrinkage or 0)
        tested = self._model.pooled.sized
        return intensity(tested, tested.df_within / (1 if self.covariance == "pooled" else len(tested.sizes)))

    @cached_property
    def _scatter(self) -> Scatter:
        return shrunk(self._model.pooled.discriminating, self.shrinkage)

    @cached_property
    def _priors(self) -> Array:
        return rules.checked_priors(self._given_priors, self._model.groups, self._model.pooled.described.sizes)

    @cached_property
    def _all_coefficients(self) -> Array:
        return self._model.axis_coefficients(self._scatter)

    @property
    def _coefficients(self) -> Array:
        return self._all_coefficients[:, : self.n_axes]

    @cached_property
    def _rule(self) -> rules.Rule:
        scatter, gamma = self._scatter, self.shrinkage
        if self.covariance == "pooled":
            return rules.LinearRule(self._all_coefficients, scatter.deviations @ self._all_coefficients, self._priors)
        kept = scatter.whitening.kept
        factors = own_factors(self._model.pooled.described, self._model.pooled.sized.covariances, kept, gamma)
        if any(is_singular := [factor.rank < len(kept) for factor in factors]):
            raise DataError("singular_group", names=self._model.groups[is_singular])
        return rules.QuadraticRule(kept, scatter.deviations[:, kept], factors, self._priors)

    @property
    def schema(self) -> Schema:
        return self._model.schema

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        if self.shrinkage:
            return (*super().notes, *self._model.size_notes(), Note("shrunk", gamma=self.shrinkage))
        return (*super().notes, *self._model.test_notes())

    @property
    def n(self) -> int:
        return self._model.n

    @property
    def verdict(self) -> FTest | None:
        """The test that the groups differ at all, as in a MANOVA. With shrinkage or active variables there is none."""
        return None if self.shrinkage or self._model.active else self._model.verdicts.of_axes

    @property
    def n_possible_axes(self) -> int:
        """How many axes there are, whatever `n_axes` keeps."""
        return len(self._scatter.roots)

    @property
    def n_clear_axes(self) -> int:
        """How many of them the tests support. The verdict speaks for the first."""
        return int(np.count_nonzero(self._tests["p_verdict"] < self.alpha))

    @property
    def clear_variables(self) -> "pd.Index[str]":
        """Those on which the groups clearly differ, each taken by itself, strongest first."""
        return self._model.clear_variables(self.alpha)

    @cached_table
    def means(self) -> pd.DataFrame:
        return self._model.by_group(self._model.original_units.means(self._model.means))

    @property
    def basis(self) -> Basis:
        """How many rows and groups the verdict rests on, and whether the gaps differ by group."""
        return self._model.basis

    @cached_property
    def _tests(self) -> dict[str, Any]:
        if self.shrinkage:
            return dict.fromkeys(_TESTS, np.nan)
        tests = self._model.pooled.test_axes()
        return tests | {"p_verdict": self._model.verdicts.axes(tests["p_value"])}

    @cached_table
    def axes(self) -> pd.DataFrame:
        """Each axis's strength, and the test that it and all later axes are null."""
        roots = self._scatter.roots
        columns = axis_strengths(roots) | self._tests
        return pd.DataFrame(columns, axis_names(len(roots))).iloc[: self.n_axes]

    @cached_table
    def coefficients(self) -> pd.DataFrame:
        """Scores are rows × coefficients + intercept."""
        return self._by_variable(self._coefficients)

    @cached_table
    def intercept(self) -> "pd.Series[float]":
        return pd.Series(-self._scatter.centre @ self._coefficients, self.axes.index, name="intercept")

    @cached_table
    def standardized_coefficients(self) -> pd.DataFrame:
        """Coefficients per pooled within-group standard deviation."""
        scatter = self._scatter
        return self._by_variable(self._coefficients * scatter.within_sd[:, None])

    @cached_table
    def centroids(self) -> pd.DataFrame:
        """Each group's mean score."""
        return pd.DataFrame(self._scatter.deviations @ self._coefficients, self._model.groups, self.axes.index)

    @cached_table
    def priors(self) -> "pd.Series[float]":
        return pd.Series(self._priors, self._model.groups, name="prior")

    @cached_table
    def classification_functions(self) -> pd.DataFrame | None:
        """Fisher's: a row goes to the group whose function is largest. None for the quadratic rule."""
        if self.covariance != "pooled":
            return None
        scatter = self._scatter
        means = scatter.whitening.whiten(scatter.centre + scatter.deviations) * np.sqrt(scatter.df_within)
        slopes = self._model.as_log_contrasts(scatter.whitening.coefficients(means.T) * np.sqrt(scatter.df_within))
        constants = log_of(self._priors) - np.square(means).sum(axis=1) / 2
        terms = pd.Index([*self._model.variables, "(constant)"], name="variable")
        return pd.DataFrame(np.vstack([slopes, constants]), terms, self._model.groups)

    @cached_table
    def structure_total(self) -> pd.DataFrame:
        """Correlations of the variables with the axes, over all rows."""
        return self._correlations(self._model.pooled.described.within + self._scatter.between)

    @cached_table
    def structure_within(self) -> pd.DataFrame:
        """The same correlations, within groups."""
        return self._correlations(self._model.pooled.described.within)

    @cached_table
    def structure_between(self) -> pd.DataFrame:
        """The same correlations, between the group means weighted by size."""
        return self._correlations(self._scatter.between)

    @public
    def transform(self, rows: options.NewRows) -> Any:
        """The scores of rows on the axes.

        Example:
            >>> iris = pt.datasets.iris()
            >>> pt.discriminant(iris, by="Species").transform(iris).shape
            (150, 2)
        """
        return self._reader.score(self._scorer(partial(rules.scores, self._coefficients), self.axes.index), rows)

    @public
    def predict_proba(self, rows: options.NewRows) -> Any:
        """Each row's posterior probability of each group.

        Example:
            >>> rule = pt.discriminant(pt.datasets.iris(), by="Species")
            >>> rule.predict_proba([5.1, 3.5, 1.4, 0.2]).round(2).to_numpy().tolist()
            [[1.0, 0.0, 0.0]]
        """
        return self._reader.score(self._scorer(partial(rules.probabilities, self._rule), self._model.groups), rows)

    @public
    def predict(self, rows: options.NewRows, *, reject: options.Reject = None) -> Any:
        """Each row's most probable group. Without `reject`, a warning tells of rows that lie far from all groups.

        Example:
            >>> rule = pt.discriminant(pt.datasets.iris(), by="Species")
            >>> rule.predict([5.1, 3.5, 1.4, 0.2]).tolist()
            ['setosa']
            >>> rule.predict([[5.1, 3.5, 1.4, 0.2], [5.1, 35, 1.4, 0.2]], reject=0.01).isna().tolist()
            [False, True]
        """
        return self._reader.score(replace(self._chooser(reject), outputs=pd.Index([self.schema.by_name])), rows)

    @public
    def typicality(self, rows: options.NewRows) -> Any:
        """For each row and group, the share of the group's members that lie at least as far from its mean.

        Unlike posterior probabilities, these can all be small. About one true member in a hundred falls under 0.01.

        Example:
            >>> rule = pt.discriminant(pt.datasets.iris(), by="Species")
            >>> rule.typicality([[5.1, 3.5, 1.4, 0.2], [5.1, 35, 1.4, 0.2]]).round(2).to_numpy().tolist()
            [[0.98, 0.0, 0.0], [0.0, 0.0, 0.0]]
        """
        return self._reader.score(self._whole_scorer(self._counted_membership.typicality, self._model.groups), rows)

    @public
    def departures(self, rows: options.NewRows) -> Any:
        """What makes a row atypical of its most probable group: each variable's signed part of the distance.

        They are in standard deviations, so a member's are seldom beyond ±3. Where the fit saw no spread, they are ±inf.

        Example:
            >>> rule = pt.discriminant(pt.datasets.iris(), by="Species")
            >>> rule.departures([5.1, 35, 1.4, 0.2]).abs().idxmax(axis=1).tolist()
            ['Sepal.Width']
        """
        return self._reader.score(self._whole_scorer(self._membership.departures, self._all_variables), rows)

    def scorers(self) -> list[Scorer]:
        return self.rejecting_scorers(None)

    def rejecting_scorers(self, reject: float | None) -> list[Scorer]:
        """What `partita.predict` adds to each row."""
        names, membership = pd.Index([f"p_{group}" for group in self._model.groups]), self._counted_membership
        scorers = [
            self._chooser(reject),
            self._scorer(partial(rules.probabilities, self._rule), names),
            self._whole_scorer(membership.best_typicality, pd.Index([TYPICALITY])),
        ]
        if reject is None:
            return scorers
        blamer = self._whole_scorer(partial(membership.culprits, reject), pd.Index([CULPRIT]))
        return [*scorers, replace(blamer, choices=self._all_variables)]

    def _chooser(self, reject: float | None) -> Scorer:
        compute = self._membership.watched if reject is None else partial(self._counted_membership.accepted, reject)
        scorer = self._whole_scorer(compute, pd.Index(["predicted"]))
        return replace(scorer, choices=self._model.groups, watched=scorer.numeric if reject is None else ())

    @cached_property
    def _constants(self) -> dict[str, float]:
        """The columns that were set aside for having one value. A row with another is like none that the fit saw."""
        moments, names = self._summary.moments.available, self._summary.schema.numeric
        values = moments.centred(moments.tally.weight)[0]
        is_constant = moments.is_constant() & (moments.tally.count.sum(axis=0) > 1)
        return {names[j]: values[j] for j in np.flatnonzero(is_constant) if names[j] not in self.schema.numeric}

    @property
    def _all_variables(self) -> "pd.Index[str]":
        return pd.Index([*self.schema.numeric, *self._constants], name="variable")

    @cached_property
    def _membership(self) -> Membership:
        constants, choices = np.array([*self._constants.values()]), (self.shrinkage > 0, self.covariance != "pooled")
        is_part = self._model.variables.isin(self.schema.transform.parts)
        columns = pd.Index(self._summary.schema.numeric).get_indexer(self._model.variables)
        moments = self._summary.moments.available.without_products().of_groups(self._model.present)
        return Membership(
            self._model.pooled, self._scatter, self._rule, constants, *choices, is_part, moments.of_variables(columns)
        )

    @cached_property
    def _tails(self) -> Sequence[TailShares]:
        """The rows are read again only when a typicality is first needed, or the rule is stored."""
        if not self._reader.can_reread:
            return self._saved_tails
        if self._model.uses_all_values:
            return self._tails_of_complete_rows()
        if not self._membership.can_count:
            return ()
        count = partial(self._membership.count, units=self._model.unit_means())
        if (shares := self._reader.add_up(self._model.fit, count)) is None:
            warnings.warn(DataWarning("rows_not_counted"), stacklevel=2)
            return ()
        return self._membership.tails_of(shares)

    def _tails_of_complete_rows(self) -> Sequence[TailShares]:
        """Tails are on a scale that suits groups of any size, so those of a fit on fewer rows carry over."""
        counts = self._summary.moments.complete.tally.count[self._model.present, 0]
        if not counts.all() or counts.sum() < ROWS_FOR_A_TAIL:
            return ()
        try:
            complete = replace(self, incomplete="drop", _known_model=None)
        except DataError:
            return ()
        return complete._tails

    @cached_property
    def _counted_membership(self) -> Membership:
        return replace(self._membership, tails=self._tails) if self._tails else self._membership

    def _contents(self) -> Record:
        return super()._contents() | ({"tails": [one.record() for one in self._tails]} if self._tails else {})

    @classmethod
    def from_record(cls, record: Record, results: Mapping[str, Any], reader: Reader) -> Self:
        rule = super().from_record(record, results, reader)
        return replace(rule, _saved_tails=[TailShares(**one) for one in record["tails"]]) if "tails" in record else rule

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has no rows to count."""
        tails = self._tails
        return vars(self) | {"_saved_tails": tails}

    @public
    def cross_validate(self, data: options.FittedRows = None) -> CrossValidation:
        """Classify each fitted row by the rule made without it, the priors and the shrinkage held fixed.

        With a `unit`, the rule is made without any row of that unit.

        Example:
            >>> pt.discriminant(pt.datasets.iris(), by="Species").cross_validate().accuracy
            0.98
        """
        if self._model.uses_all_values:
            return replace(self, incomplete="drop", _known_model=None).cross_validate(data)
        pooled, n_groups = self._model.pooled, len(self._model.groups)
        limits.POSTERIORS.check(max(self.n, n_groups) * n_groups)
        choices = self._priors, self.covariance == "pooled", self.shrinkage
        if self.schema.unit:
            limits.REFITTED_CELLS.check(self.n * len(self.schema.numeric), self.schema.unit)
            index, rows = all_rows(self._reader, self._model.fit, data)
            log_densities, n_folds = LeaveUnitsOut(pooled, *choices).log_densities(rows)
            posteriors = rules.posteriors(log_densities)
            return CrossValidation(self._model, index, rows.groups, rows.frequency, rows.weights, posteriors, n_folds)
        rule = LeaveOneOut(pooled.described, pooled.sized.sizes, *choices)
        limits.REFIT_STEPS.check(self.n * rule.work_per_row())

        def classify(rows: GroupedRows) -> Measured:
            log_densities = rule.log_densities(rows.values, rows.groups, rows.weights * pooled.weight_scale)
            return Measured([rows.groups, rows.frequency, rows.weights, rules.posteriors(log_densities)])

        index, (by_row, _) = self._reader.measure(self._model.fit, data, classify)
        groups, frequency, weights, posteriors = by_row
        return CrossValidation(self._model, index, groups, frequency, weights, posteriors)

    def scores_by_group(self) -> GroupScores:
        """What a plot of the groups needs. Where only the pooled scatter was kept, every group is given that.

        With shrinkage the scores are cross-validated, which needs the rows.
        """
        if self.shrinkage:
            return self._held_out
        tested, coefficients = self._model.pooled.sized, self._coefficients
        if tested.by_group is None:
            covariances = np.broadcast_to(np.eye(len(self.axes)), (len(tested.sizes), len(self.axes), len(self.axes)))
        else:
            covariances = coefficients.T @ tested.covariances @ coefficients
        model = self._model
        errors = mean_errors(model.pooled, model.estimates, model.present, self.standardized_coefficients.to_numpy())
        return GroupScores(self.axes, self.centroids, tested.sizes, covariances, self._sample, self.n, errors=errors)

    @cached_property
    def _sample(self) -> Sample | None:
        if self._model.uses_all_values:
            return None
        return self._reader.sample_groups(self._model.fit, partial(projected, self._coefficients))

    @cached_property
    def _held_out(self) -> GroupScores:
        model = self._model
        if model.uses_all_values:
            # Only complete rows have scores, so they are held out from a fit of their own.
            if self._summary.moments.complete.tally.count[model.present].min() < 3:
                raise DataError("map_needs_complete_rows")
            model = MeansModel.of(self._summary, "drop")
        return held_out_map(model, self._reader, self.shrinkage, self.axes, self.centroids)

    def _scorer(self, compute: Callable[[Array], Array], outputs: "pd.Index[Any]") -> Scorer:
        layout, schema = self._summary.schema.numeric, self.schema
        scorer = Scorer(schema.numeric, self._scatter.centre, compute, outputs, array_layout=layout, steps=schema.steps)
        return replace(scorer, transform=schema.transform)

    def _whole_scorer(self, compute: Callable[[Array], Array], outputs: "pd.Index[Any]") -> Scorer:
        """Of the constant columns too, where new rows have them."""
        scorer, constants = self._scorer(compute, outputs), self._membership.constants
        centre = np.append(scorer.centre, constants)
        return replace(scorer, numeric=tuple(self._all_variables), centre=centre, n_optional=len(constants))

    def _correlations(self, scatter: Array) -> pd.DataFrame:
        covariances = scatter @ self._coefficients
        variances = np.outer(scatter.diagonal(), (covariances * self._coefficients).sum(axis=0))
        return self._by_variable(np.clip(ratio(covariances, np.sqrt(np.maximum(variances, 0))), -1, 1))

    def _by_variable(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self._model.variables, axis_names(values.shape[1]))
