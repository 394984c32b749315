"""Whether a slope is 0, when the spread about the line may follow the variable that it is a slope on."""

from typing import Any, NamedTuple

import numpy as np

from partita.inference.markers import TILT, beyond_chance
from partita.inference.scatter import Scatter
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail
from partita.summary.moments import Moments
from partita.summary.parts.slopes import SlopeSums

# Without the sums that would measure it, an estimate is taken to vary so many times more than the textbook assumes.
ASSUMED_INFLATION = 10
# The line bends toward the rows of most leverage, and so hides their spread. This value was set by simulation.
_HIDDEN = 4


class Sandwich(NamedTuple):
    """What the rows say of the error of a slope."""

    inflation: Array
    """Its variance, over the textbook's."""
    leverage: Array
    """Σl², where l is each row's share of the scatter of the variable that it is a slope on."""
    df1: Any = 1
    """How many of the variables that are tested together carry the error."""

    def log_p(self, f: Any, df: Any) -> Array:
        """From the textbook's F and its degrees of freedom for the error. The variance rests on 1 / Σl² rows."""
        leverage, excess = np.minimum(self.leverage, 1), 1 - 1 / np.maximum(self.inflation, 1)
        f = ratio(f * (1 - leverage) ** (_HIDDEN * excess), np.maximum(self.inflation, 1e-3))
        return log_f_tail(f, self.df1, np.minimum(df, ratio(1, leverage, np.inf)))


def less_skew(f: Any, skewness: Array, size: float) -> Array:
    """A slope's F, less what these variables' skew may hide. Only the rows at one end fall short, hence the half."""
    short = np.abs(np.nan_to_num(beyond_chance(skewness, size))).mean(axis=-1) / np.sqrt(size)
    return np.asarray(f / (1 + TILT / 2 * short * np.sqrt(np.minimum(f, 1e300))))


def sandwiches(part: SlopeSums | None, complete: Moments, free: Array, covariates: Array) -> list[Sandwich] | None:
    """For each covariate's slopes within groups; None if the sums are lacking, or the complete rows too few.

    `free` and `covariates` are positions among the summary's numeric variables.
    """
    if part is None or part.sums is None or not np.isin(covariates, part.covariates).all():
        return None
    used, has_rows = np.concatenate([free, covariates]), np.flatnonzero(complete.tally.count[:, 0])
    sizes = effective_size(complete.tally)[:, 0]
    if sizes.sum() - len(has_rows) < len(used) + 1:
        return None
    whole = Scatter.of(complete.of_variables(used).of_groups(has_rows), sizes[has_rows])
    if whole.whitening.rank < len(used):
        return None
    own = [part.covariates.tolist().index(j) for j in covariates]
    sums = part.about_means(complete, ratio(sizes, complete.tally.weight[:, 0], 0.0) ** 2)[np.ix_(own, used, own, used)]
    if not np.isfinite(sums).all():
        return None
    scatter, scale = whole.adjusted(len(covariates)), part.scale[used, None]
    # These are weights on the scaled variables: for the residuals, and for what each covariate adds to the others.
    residuals, whitener = scatter.residual * scale, scatter.whitening.inverse_root
    root = whole.of_variables(np.arange(len(free), len(used))).whitening.inverse_root
    added = root @ (root / np.linalg.norm(root, axis=1, keepdims=True)).T * scale[len(free) :]
    found = []
    for x in added.T:
        products = np.einsum("a,aibj,b->ij", x, sums, x)
        leverage = x @ products[len(free) :, len(free) :] @ x * scatter.n / (scatter.n - len(has_rows))
        spreads = residuals.T @ products @ residuals * scatter.n / max(1 - leverage, 1e-3)
        white = whitener.T @ spreads @ whitener
        # With many variables, the whitening itself shrinks the few widest rows, so each variable is also taken alone.
        inflation = max(white.diagonal().mean(), (spreads.diagonal() / scatter.within.diagonal()).mean())
        df1 = np.clip(ratio(white.trace() ** 2, np.square(white).sum(), 1.0), 1, len(free))
        found.append(Sandwich(inflation, leverage, df1))
    return found
