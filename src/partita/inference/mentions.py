"""The χ² of a table in which each respondent may be counted several times."""

import numpy as np

from partita.numerics import Array


def rao_scott(counts: Array, together: Array) -> tuple[float, float]:
    """The mean that Pearson's χ² has when all rows share one profile, and Satterthwaite's degrees of freedom.

    `together` is Σ w² y y′ over the respondents of each row. This is the second-order correction of Rao and Scott
    (1981), with each respondent as a cluster of answers.
    """
    totals, profile = counts.sum(axis=1), counts.sum(axis=0) / counts.sum()
    mass = totals / totals.sum()
    # A respondent's answers, less the share of them that the common profile expects, in the χ² metric.
    residual = (np.eye(len(profile)) - profile[:, None]) / np.sqrt(profile)[:, None]
    effects = residual @ together @ residual.T / totals[:, None, None]
    mean = (1 - mass) @ np.einsum("gjj->g", effects)
    half_variance = (1 - 2 * mass) @ np.einsum("gjk,gjk->g", effects, effects)
    half_variance += np.sum(np.tensordot(mass, effects, 1) ** 2)
    return (float(mean), float(mean**2 / half_variance)) if mean > 1e-12 else (np.nan, np.nan)
