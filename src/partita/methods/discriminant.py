"""Canonical discriminant analysis: along which axes do the groups differ?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.assumptions import Verdict, verdict
from partita.methods.complete_rows import CompleteRows
from partita.methods.criteria import bartlett_chi2, rao_f
from partita.methods.result import Model, axis_names, table
from partita.methods.rules import LinearRule, QuadraticRule, Rule, checked_priors, log_of
from partita.methods.scatter import Scatter
from partita.methods.shrinkage import intensity, shrunk, target
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, ratio, whitening
from partita.numerics.tails import log_chi2_tail, log_f_tail, p_columns
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, require_alpha, require_choice, require_count
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Discriminant(Model):
    _summary: Summary
    alpha: float = 0.05
    n_axes: int | None = None
    _given_priors: Any = None
    covariance: str = "pooled"
    _given_shrinkage: Any = None

    exported = (
        "n",
        "axes",
        "centroids",
        "coefficients",
        "intercept",
        "standardized_coefficients",
        "structure_total",
        "structure_within",
        "structure_between",
        "priors",
        "covariance",
        "shrinkage",
        "classification_functions",
    )

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        require_count("n_axes", self.n_axes)
        require_choice("covariance", self.covariance, "pooled", "separate")
        self._rows.require_full_model(self._scatter if self.shrinkage else None)
        assert self._rule is not None

    @cached_property
    def _rows(self) -> CompleteRows:
        return CompleteRows.of(self._summary)

    @cached_property
    def shrinkage(self) -> float:
        """How far the covariance is drawn toward its diagonal, from 0 to 1."""
        tested = self._rows.tested
        df = tested.df_within / (1 if self.covariance == "pooled" else len(tested.sizes))
        return intensity(self._given_shrinkage, tested, df)

    @cached_property
    def _scatter(self) -> Scatter:
        return shrunk(self._rows.described, self.shrinkage)

    @cached_property
    def _priors(self) -> Array:
        return checked_priors(self._given_priors, self._rows.groups, self._rows.described.sizes)

    @cached_property
    def _verdict(self) -> Verdict | None:
        return None if self.shrinkage else verdict(self._rows)

    @cached_property
    def _all_coefficients(self) -> Array:
        """Scaled for a pooled within-group variance of 1, and signed by the within-group correlations."""
        scatter = self._scatter
        weights = scatter.whitening.coefficients(scatter.canonical[1]) * np.sqrt(scatter.df_within)
        loadings = ratio(scatter.within @ weights, np.sqrt(scatter.within.diagonal())[:, None], 0.0)
        return np.asarray(weights * axis_signs(loadings, self._rows.schema.numeric))

    @property
    def _coefficients(self) -> Array:
        return self._all_coefficients[:, : self.n_axes]

    @cached_property
    def _score_covariances(self) -> Array:
        """Each group's own covariance of the scores; the pooled one, the identity, where only that was kept."""
        tested, n_axes = self._rows.tested, self._coefficients.shape[1]
        if tested.by_group is None:
            return np.broadcast_to(np.eye(n_axes), (len(tested.sizes), n_axes, n_axes))
        return ratio(self._coefficients.T @ tested.by_group @ self._coefficients, tested.sizes[:, None, None] - 1, 0.0)

    @cached_property
    def _rule(self) -> Rule:
        scatter, tested = self._scatter, self._rows.tested
        if self.covariance == "pooled":
            return LinearRule(self._all_coefficients, scatter.deviations @ self._all_coefficients, self._priors)
        kept = scatter.whitening.kept
        own = ratio(self._rows.own_scatter(tested)[:, kept[:, None], kept], tested.sizes[:, None, None] - 1, 0.0)
        pooled = target(self._rows.described)[kept] / scatter.df_within
        factors = [
            whitening((1 - self.shrinkage) * covariance + self.shrinkage * np.diag(pooled), pooled)
            for covariance in own
        ]
        if singular := [
            group for group, factor in zip(self._rows.groups, factors, strict=True) if factor.rank < len(kept)
        ]:
            raise DataError(
                f"The group {named(singular, 3)} has too few rows, or too little spread, for a covariance of its own. "
                "Set `shrinkage`, or leave `covariance` pooled."
            )
        return QuadraticRule(kept, scatter.deviations[:, kept], factors, self._priors)

    @property
    def schema(self) -> Schema:
        return self._rows.schema

    @cached_property
    def notes(self) -> tuple[str, ...]:
        if self._verdict is not None:
            return (*super().notes, *self._rows.rank_notes(), *self._rows.notes(), *self._verdict.notes)
        withheld = (
            f"The covariance was shrunk by {self.shrinkage:.3g}, so the classical tests are withheld. "
            "Axes fitted to many variables flatter the separation: judge it by `cross_validate`."
        )
        return (*super().notes, *self._rows.notes(), withheld)

    @property
    def n(self) -> int:
        return int(self._rows.counts.sum())

    @table
    def axes(self) -> pd.DataFrame:
        """Each axis's strength, and the test that it and all later axes are null."""
        return self._all_axes.iloc[: self.n_axes]

    @cached_property
    def _all_axes(self) -> pd.DataFrame:
        roots = self._scatter.roots
        share = ratio(roots, roots.sum(), 0.0)
        strength = {
            "eigenvalue": roots,
            "correlation_ratio": roots / (1 + roots),
            "canonical_correlation": np.sqrt(roots / (1 + roots)),
            "share": share,
            "cumulative_share": share.cumsum(),
        }
        return pd.DataFrame(strength | self._axis_tests(), axis_names(len(roots)))

    def _axis_tests(self) -> dict[str, Any]:
        if self.shrinkage:
            return dict.fromkeys(
                ["wilks", "chi2", "df", "p_value", "log10_p", "f", "df1", "df2", "f_p_value", "f_log10_p"], np.nan
            )
        tested = self._rows.tested
        p, q, v, h = tested.whitening.rank, tested.df_between, tested.df_within, np.arange(len(tested.roots))
        log_wilks = -np.log1p(tested.roots)[::-1].cumsum()[::-1]
        chi2, df = bartlett_chi2(log_wilks, p, q, v), (p - h) * (q - h)
        f, df1, df2 = rao_f(log_wilks, p - h, q - h, v)
        rao = {"f": f, "df1": df1, "df2": df2} | {f"f_{k}": x for k, x in p_columns(log_f_tail(f, df1, df2)).items()}
        return {"wilks": np.exp(log_wilks), "chi2": chi2, "df": df, **p_columns(log_chi2_tail(chi2, df)), **rao}

    @table
    def coefficients(self) -> pd.DataFrame:
        """Scores are rows × coefficients + intercept."""
        return self._by_variable(self._coefficients)

    @table
    def intercept(self) -> "pd.Series[float]":
        return pd.Series(-self._scatter.centre @ self._coefficients, self.axes.index, name="intercept")

    @table
    def standardized_coefficients(self) -> pd.DataFrame:
        """Coefficients per pooled within-group standard deviation."""
        scatter = self._scatter
        return self._by_variable(self._coefficients * np.sqrt(scatter.within.diagonal() / scatter.df_within)[:, None])

    @table
    def centroids(self) -> pd.DataFrame:
        """Each group's mean score."""
        return pd.DataFrame(self._scatter.deviations @ self._coefficients, self._rows.groups, self.axes.index)

    @table
    def priors(self) -> "pd.Series[float]":
        return pd.Series(self._priors, self._rows.groups, name="prior")

    @table
    def classification_functions(self) -> pd.DataFrame | None:
        """Fisher's: a row goes to the group whose function is largest. None for the quadratic rule."""
        if self.covariance != "pooled":
            return None
        scatter = self._scatter
        means = scatter.whitening.whiten(self._rows.moments.means) * np.sqrt(scatter.df_within)
        slopes = scatter.whitening.coefficients(means.T) * np.sqrt(scatter.df_within)
        constants = log_of(self._priors) - np.square(means).sum(axis=1) / 2
        return pd.DataFrame(
            np.vstack([slopes, constants]),
            pd.Index([*self._rows.variables, "(constant)"], name="variable"),
            self._rows.groups,
        )

    @table
    def structure_total(self) -> pd.DataFrame:
        """Correlations of the variables with the axes, over all rows."""
        return self._correlations(self._rows.described.within + self._scatter.between)

    @table
    def structure_within(self) -> pd.DataFrame:
        """The same correlations, within groups."""
        return self._correlations(self._rows.described.within)

    @table
    def structure_between(self) -> pd.DataFrame:
        """The same correlations, between the group means weighted by size."""
        return self._correlations(self._scatter.between)

    def _correlations(self, scatter: Array) -> pd.DataFrame:
        covariances = scatter @ self._coefficients
        variances = np.outer(scatter.diagonal(), (covariances * self._coefficients).sum(axis=0))
        return self._by_variable(np.clip(ratio(covariances, np.sqrt(np.maximum(variances, 0))), -1, 1))

    def _by_variable(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self._rows.variables, axis_names(values.shape[1]))
