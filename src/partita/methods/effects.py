"""Type II tests of crossed factors and covariates, from the means of the cells."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from partita.methods.complete_rows import CompleteRows
from partita.methods.scatter import Scatter
from partita.numerics import Array
from partita.numerics.decomposition import whitening
from partita.summary.batch import unite
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import named


def effects(rows: CompleteRows) -> pd.DataFrame:
    """Each term is tested after all terms that do not contain it, against the full model's error."""
    tested = dict(_hypotheses(rows, rows.tested))
    described = tested if rows.described is rows.tested else dict(_hypotheses(rows, rows.described))
    # A term that empty cells leave no freedom to has no test.
    tables = {name: rows.test(root, described[name]) for name, root in tested.items() if len(root)}
    if not tables:
        raise DataError(
            f"{named(rows.schema.by)} divide the rows in the same way, so their effects cannot be told apart."
        )
    return pd.concat(tables, names=["effect"])


def _hypotheses(rows: CompleteRows, scatter: Scatter) -> Iterator[tuple[str, Array]]:
    """Each term's name, and M with as many lines as it has degrees of freedom, for which H = MᵀM."""
    yield from zip(rows.covariates, scatter.covariate_roots[:, None], strict=True)
    factors = rows.schema.by
    if len(factors) == 1:
        yield factors[0], scatter.hypothesis_root
        return
    limits.CROSSED_CELLS.check(len(rows.cells) * 2 ** max(len(factors) - 3, 0), "The design")
    terms = [term for size in range(1, len(factors) + 1) for term in combinations(range(len(factors)), size)]
    root_sizes, n_covariates = np.sqrt(scatter.sizes)[:, None], scatter.leverage.shape[1]

    def columns(term: tuple[int, ...]) -> Array:
        labels, (codes,) = unite([[tuple(cell[f] for f in term) for cell in rows.cells]])
        return np.pad(root_sizes * (codes[:, None] == np.arange(len(labels))), ((0, n_covariates), (0, 0)))

    # Least squares on the rows equals least squares on one line a cell, and one a covariate for the rest.
    covariates = np.vstack([root_sizes * scatter.leverage, np.eye(n_covariates)])
    responses = np.pad(root_sizes * scatter.deviations, ((0, n_covariates), (0, 0)))
    for term in terms:
        before = [columns(()), covariates, *(columns(other) for other in terms if not set(term) <= set(other))]
        design = np.hstack([*before, columns(term)])
        factor = whitening(design.T @ design)
        is_own = factor.kept >= sum(block.shape[1] for block in before)
        yield ":".join(factors[f] for f in term), factor.whiten(responses.T @ design).T[is_own]
