"""The description of one axis: what the summary says of it, completed by a second pass over the rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from partita.inference.single_means import for_verdicts
from partita.methods.description.ties import ByLevel, Correlation, Ties
from partita.methods.factors.joint import Joint
from partita.methods.factors.rereading import reread
from partita.numerics import Array
from partita.rows.reader import Reader, Scorer
from partita.summary.moments import Moments
from partita.summary.tally import Tally
from partita.vocabulary.schema import Schema


def levels_on_axis(joint: Joint, variables: Iterable[str], with_axis: Array, eigenvalue: float) -> dict[str, ByLevel]:
    """The moments of the scores at each level. `with_axis` is their covariance with every column."""
    found: dict[str, ByLevel] = {}
    for name in variables:
        columns = np.flatnonzero([variable == name for variable, _ in joint.columns])
        tally, shares = Tally(joint.levels.layers[:, columns - joint.n_numeric, None]), joint.means[columns]
        means = (with_axis[columns] / shares)[:, None]
        # The summary has the variance within levels only as a whole, which is all that the textbook uses.
        squares = tally.weight * max(eigenvalue - shares @ means[:, 0] ** 2, 0)
        found[name] = [joint.columns[j][1] for j in columns], Moments(tally, means, 0 * means, squares)
    return found


class FittedAxis(NamedTuple):
    position: int
    schema: Schema
    n: int
    active: tuple[str, ...]
    correlations: dict[str, Correlation]
    by_level: dict[str, ByLevel]
    is_exact: bool
    """A fit on rows with gaps only estimates the figures that the rows' scores give, which then replace its own."""

    def ties(self, reader: Reader, scorer: Scorer, alpha: float) -> Ties:
        correlations, by_level = self.correlations, self.by_level
        sums = reread(reader, scorer, self.schema, self.position, correlations, by_level, is_exact=self.is_exact)
        powers, own, scored = sums or (None, {}, {})
        if not self.is_exact:
            correlations = correlations | scored
            by_level = by_level | {name: (by_level[name][0], moments) for name, moments in own.items()}
        estimates = {name: for_verdicts(moments, own.get(name)) for name, (_, moments) in by_level.items()}
        title = f"axis {self.position + 1}"
        return Ties(title, self.schema, self.n, correlations, by_level, self.active, alpha, powers, None, estimates)
