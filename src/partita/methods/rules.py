"""Rules that assign a row to a group. Rows are measured from the grand mean; results are groups × rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.decomposition import Whitening
from partita.vocabulary.errors import DataError, require_choice
from partita.vocabulary.names import Names
from partita.vocabulary.phrases import named


def log_of(priors: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(priors))


def checked_priors(priors: Any, groups: "pd.Index[Any]", sizes: Array) -> Array:
    """Probabilities in the order of the groups."""
    if priors is None or isinstance(priors, str):
        require_choice("priors", priors or "proportional", "proportional", "equal")
        priors = np.ones(len(groups)) if priors == "equal" else sizes
    elif isinstance(priors, Mapping | pd.Series):
        names = Names(groups, "group")
        given = {names.position(group): prior for group, prior in priors.items()}
        priors = [given.get(k, np.nan) for k in range(len(groups))]
    values = np.asarray(priors, dtype=float)
    if values.shape != (len(groups),) or not (values.min() >= 0 and 0 < values.sum() < np.inf):
        raise DataError(f"`priors` needs a number, 0 or more, for each of the groups {named(groups)}.")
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
        log_priors = log_of(self.priors)[:, None]
        lengths = np.square(self.centroids).sum(axis=1, keepdims=True)
        if lengths.max() > 1e4:
            return np.asarray(log_priors - squared_distances(self.coefficients.T @ rows.T, self.centroids) / 2)
        linear = (self.centroids @ self.coefficients.T) @ rows.T
        linear += log_priors - lengths / 2
        return np.asarray(linear)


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


Rule: TypeAlias = LinearRule | QuadraticRule
