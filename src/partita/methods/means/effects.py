"""The test of each covariate, factor and interaction."""

import pandas as pd

from partita.methods.means.formula import name_of
from partita.methods.means.term_model import TermModel
from partita.vocabulary.errors import DataError


def effects(model: TermModel) -> pd.DataFrame:
    if model.is_one_way:
        tests = _of_one_factor(model)
    else:
        tests = {name_of(term): model.tests(model.hypothesis(term)) for term in model.testable}
    if not tests:
        raise DataError("confounded_factors", names=model.cells.schema.by)
    return pd.concat(tests, names=["effect"])


def _of_one_factor(model: TermModel) -> dict[str, pd.DataFrame]:
    """Its groups may be far too many to be given a column each."""
    cells, tests = model.cells, {}
    for j, name in enumerate(cells.covariates):
        test = cells.pooled.test(lambda scatter, j=j: scatter.covariate_roots[[j]])  # type: ignore[misc]
        assert test is not None
        sandwich = cells.sandwiches[j] if cells.verdicts.overall and cells.sandwiches else None
        tests[name] = test.assign(
            p_verdict=cells.verdicts.slope(j, sandwich) if cells.verdicts.overall else float("nan")
        )
    return tests | {cells.schema.by[0]: cells.pooled.test_groups(p_verdict=cells.verdicts.p_value)}
