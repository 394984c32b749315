"""Rules that assign a row to a group. Rows are measured from the grand mean; results are groups × rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.decomposition import Whitening, log_of
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names


def plain_priors(priors: Any) -> Any:
    """The user's priors, in a form that cannot change and can be saved."""
    if priors is None or isinstance(priors, str):
        return priors
    return tuple(priors.items() if isinstance(priors, Mapping | pd.Series) else priors)


def checked_priors(priors: Any, groups: "pd.Index[Any]", sizes: Array) -> Array:
    """Probabilities in the order of the groups, from a word, numbers, or (group, number) pairs."""
    if priors is None or isinstance(priors, str):
        priors = np.ones(len(groups)) if priors == "equal" else sizes
    elif all(isinstance(prior, tuple) for prior in priors):
        names = Names(groups, "group")
        given = {names.position(group): prior for group, prior in priors}
        priors = [given.get(k, np.nan) for k in range(len(groups))]
    values = np.asarray(priors, dtype=float)
    if values.shape != (len(groups),) or not (values.min() >= 0 and 0 < values.sum() < np.inf):
        raise DataError("bad_priors", groups=groups)
    return np.asarray(values / values.sum())


def posteriors(log_densities: Array) -> Array:
    """Bayes' rule, in place."""
    log_densities -= log_densities.max(axis=0)
    np.exp(log_densities, out=log_densities)
    log_densities /= log_densities.sum(axis=0)
    return log_densities


def squared_distances(scores: Array, centroids: Array) -> Array:
    """From each centroid to each column of scores, by differences so that no digits cancel."""
    return np.array([np.square(scores - centroid[:, None]).sum(axis=0) for centroid in centroids])


@dataclass(frozen=True)
class LinearRule:
    """Normal groups with one covariance. Only the canonical axes bear on which centroid is nearest."""

    coefficients: Array
    centroids: Array
    priors: Array

    def log_densities(self, rows: Array) -> Array:
        """ln (prior × density), up to a term that is the same for all groups."""
        return self.log_densities_and_scores(rows, self.coefficients[:, :0])[0]

    def log_densities_and_scores(self, rows: Array, directions: Array) -> tuple[Array, Array]:
        """With the rows' scores along further directions, which cost little in the same product."""
        log_priors = log_of(self.priors)[:, None]
        lengths = np.square(self.centroids).sum(axis=1, keepdims=True)
        if lengths.max() > 1e4:
            distances = squared_distances(scores(self.coefficients, rows), self.centroids)
            return log_priors - distances / 2, scores(directions, rows)
        both = np.vstack([self.centroids @ self.coefficients.T, directions.T]) @ rows.T
        both[: len(lengths)] += log_priors - lengths / 2
        return both[: len(lengths)], both[len(lengths) :]


@dataclass(frozen=True)
class QuadraticRule:
    """Normal groups, each with its own covariance, on the variables that are `kept`."""

    kept: Array
    means: Array
    factors: list[Whitening]
    priors: Array

    def log_densities(self, rows: Array) -> Array:
        rows = rows if len(self.kept) == rows.shape[1] else rows[:, self.kept]
        penalties = np.empty((len(self.means), len(rows)))
        for penalty, mean, factor in zip(penalties, self.means, self.factors, strict=True):
            gaps = (rows - mean) @ factor.inverse_root
            penalty[:] = np.einsum("ij,ij->i", gaps, gaps) + factor.log_determinant
        return np.asarray(log_of(self.priors)[:, None] - penalties / 2)

    def log_densities_and_scores(self, rows: Array, directions: Array) -> tuple[Array, Array]:
        return self.log_densities(rows), scores(directions, rows)


Rule: TypeAlias = LinearRule | QuadraticRule


def scores(coefficients: Array, rows: Array) -> Array:
    return np.asarray(coefficients.T @ rows.T)


def probabilities(rule: Rule, rows: Array) -> Array:
    return posteriors(rule.log_densities(rows))


def most_probable(log_densities: Array) -> Array:
    """The first of the best groups. `argmax` is several times slower along this axis."""
    countdown = np.arange(len(log_densities), dtype=np.min_scalar_type(len(log_densities)))[::-1, None]
    return np.asarray(countdown[0, 0] - ((log_densities == log_densities.max(axis=0)) * countdown).max(axis=0))
