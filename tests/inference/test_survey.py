"""Under weights, strata and units, `se` and `p_value` are those of R's survey package."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.inference.means import Means
from partita.rows.units import digests, texts_of
from tests.helpers import close, frozen, line, noted

ROWS, CASES = pd.DataFrame(frozen("survey")["rows"]), frozen("survey")["cases"]
BY_GROUP, TEST = ["se", "design_effect", "p_value"], ["f", "df1", "df2", "p_value"]
every_case = pytest.mark.parametrize("case", CASES)


@cache
def described(case):
    variables = [*CASES[case]["numeric"], *CASES[case]["categorical"]]
    return pt.describe(ROWS, **CASES[case]["options"], variables=variables, missing="drop")


def same_groups(table, wanted):
    table = table.set_index(table["group"].astype(str))
    close(table.loc[list(wanted), BY_GROUP], list(wanted.values()), atol=1e-15)


@every_case
def test_means(case):
    result = described(case)
    for name, wanted in CASES[case]["numeric"].items():
        close(line(result.numeric, variable=name)[TEST], wanted["test"], atol=0)
        same_groups(result.numeric_by_group.query("variable == @name"), wanted["groups"])


@every_case
def test_levels(case):
    table = described(case).levels_by_group
    for name, wanted in CASES[case]["categorical"].items():
        for level, groups in wanted["levels"].items():
            same_groups(table[(table["variable"] == name) & (table["level"] == level)], groups)


@every_case
def test_tables(case):
    for name, wanted in CASES[case]["categorical"].items():
        close(line(described(case).categorical, variable=name)[TEST], wanted["test"], atol=0)
    as_level = pt.describe(ROWS, **CASES[case]["options"], variables="answer").categorical
    close(as_level[TEST].iloc[0], CASES[case]["missing_as_level"], atol=0)


@every_case
def test_the_covariance_behind_the_verdict(case):
    verdicts = pt.manova(ROWS, **CASES[case]["options"], variables=["x", "z"])._model.verdicts
    means = Means.of_all_variables(verdicts.estimates, verdicts.choose(verdicts.moments), verdicts.choose)
    _, n_groups, p = means.values.shape
    joint = np.einsum("kl,kij->kilj", np.eye(n_groups), means.of_rows[0]) if means.joint is None else means.joint[0]
    root = np.sqrt(np.broadcast_to(verdicts.estimates.errors.own.factor, (n_groups, p))).T.ravel()
    close(joint.transpose(1, 0, 3, 2).reshape(root.size, -1) / np.outer(root, root), CASES[case]["covariance"])


def test_saved_summaries_can_still_match_their_units():
    assert digests(texts_of([12, 12.0, " 12", "école"])).tolist() == [10954113860689551365] * 3 + [6062034401260576388]


@pytest.mark.parametrize("form", ["{}", "{}.0", " {:03}"])
def test_units_and_strata_match_however_a_file_writes_them(form, write):
    written = ROWS.assign(**{name: ROWS[name].map(form.format) for name in ("stratum", "unit")})
    sites = ROWS[::2], write(written[1::2].to_csv(index=False))
    result = pt.describe(sum(pt.summarize(site, **CASES["both"]["options"], variables="x") for site in sites))
    noted(result, "design", df=22 - 5)
    close(result.numeric[TEST].iloc[0], CASES["both"]["numeric"]["x"]["test"])


@pytest.mark.parametrize("by", ["arm", "phase"])
def test_occasions_that_every_unit_has_do_not_differ_by_group(by):
    rows = pd.MultiIndex.from_product(
        [range(16), ["pre", "post", "late"], list("vwxyz")], names=["id", "phase", "hour"]
    )
    rows = rows.to_frame(index=False).assign(arm=np.repeat(["a", "b", "c"], [75, 60, 105]))
    close(pt.describe(rows, by, unit="id").categorical["p_verdict"], [1, 1])
