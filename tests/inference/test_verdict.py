"""The verdict on the means holds its level when spreads differ, and findings follow it."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.present.findings import description_finding
from partita.present.formats import p_equals
from partita.present.sections import all_findings
from tests.helpers import close, frozen

NEXT = frozen("next")


def test_johansen_on_one_variable_is_welch(complete):
    test = pt.manova(complete, "species", variables="bill_depth_mm").johansen
    close([test.f, test.df1, test.df2, test.p_value], NEXT["welch"], atol=0)


@pytest.mark.parametrize("n_variables", [4, 10])
def test_the_verdict_holds_its_level_where_wilks_fails(n_variables):
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 60, 30])
    spread, rejected = np.where(groups == 2, 3, 1)[:, None], []
    for _ in range(2000):
        result = pt.manova(random.normal(size=(290, n_variables)) * spread, groups)
        rejected.append([result.verdict.p_value < 0.05, result.tests["p_value"].iloc[0] < 0.05])
        if rejected[-1] == [False, True] and len(rejected) < 20:
            assert not result.differs
            assert p_equals(result.verdict.p_value) in all_findings(result)[0]
    verdict_rate, wilks_rate = np.mean(rejected, axis=0)
    print(f"{n_variables} variables: verdict {verdict_rate:.1%}, Wilks {wilks_rate:.1%}")
    assert 0.035 <= verdict_rate <= 0.065
    assert wilks_rate > 0.3


def unequal_spreads(seed, sizes, sds, n_variables=4):
    random, groups = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    values = random.normal(size=(len(groups), n_variables)) * np.array(sds)[groups, None]
    return pd.DataFrame(values).add_prefix("x").assign(g=groups)


@pytest.mark.parametrize(("sizes", "sds"), [((200, 60, 30, 4), (1, 1, 3, 1)), ((30,) * 6, (1, 1, 1, 1, 1, 3))])
def test_the_verdict_is_not_too_quick_with_a_tiny_group_or_equal_sizes(sizes, sds):
    rate = np.mean([pt.manova(unequal_spreads(seed, sizes, sds), "g").verdict.p_value < 0.05 for seed in range(1500)])
    assert rate <= 0.065


def test_no_sentence_contradicts_the_verdict():
    frame = unequal_spreads(0, (200, 60, 30), (1, 1, 3))
    result = pt.analyze(frame, "g")
    assert result.description.numeric["p_adjusted"].min() < 0.05 < result.manova.verdict.p_value
    assert result.manova.spreads_differ
    assert not result.claims().variables["is_clear"].any()
    assert description_finding(result.description, result.claims()) in all_findings(result)
    crossed = pt.manova(frame.assign(h=np.arange(290) % 2), ["g", "h"])
    assert crossed.clear_effects is None
    assert "g:h" not in " ".join(all_findings(crossed))
