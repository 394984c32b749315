"""Rules that assign a row to a group. Rows are measured from the grand mean; results are groups × rows."""

from dataclasses import dataclass

import numpy as np

from partita.numerics import Array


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
        with np.errstate(divide="ignore"):
            log_priors = np.log(self.priors)[:, None]
        lengths = np.square(self.centroids).sum(axis=1, keepdims=True)
        if lengths.max() > 1e4:
            return np.asarray(log_priors - squared_distances(self.coefficients.T @ rows.T, self.centroids) / 2)
        linear = (self.centroids @ self.coefficients.T) @ rows.T
        linear += log_priors - lengths / 2
        return np.asarray(linear)
