"""The verdict of `analyze` where the variables outnumber the rows."""

import json
import tracemalloc
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import partita as pt
from calibration.distances import Scene, of_analyze
from partita.inference.permanova import Trial
from partita.inference.wide import all_variables
from partita.numerics import gram
from partita.present.survival import unasked_checks
from partita.present.trust import doubts
from partita.rows.reader import GroupedRows
from tests.helpers import close, noted, refused

GROUPS = np.repeat(["a", "b"], [14, 8])


def table(width, shift=0.0, spread=1.0, seed=0):
    values = np.random.default_rng(seed).normal(size=(len(GROUPS), width))
    values[GROUPS == "b"] = values[GROUPS == "b"] * spread + shift
    return values


@pytest.mark.parametrize("width", [60, 600])
def test_many_small_differences(width, tmp_path):
    result = pt.analyze(table(width, 0.5), GROUPS)
    assert (result.manova, result.verdict.differs, result.verdict.n_variables) == (None, True, width)
    assert json.loads(result.to_json())["wide"]["p_value"] == result.verdict.p_value
    result.save(tmp_path / "wide.partita")
    assert pt.load(tmp_path / "wide.partita").wide == result.wide


def test_a_summary_gets_simess_test():
    values = table(60)
    values[GROUPS == "b", 7] += 4
    result = pt.analyze(pt.summarize(values, GROUPS))
    # The difference is so large that the variable's own verdict is the stricter test.
    close(result.wide.p_value, stats.false_discovery_control(result.description.numeric["p_verdict"]).min())
    close(result.wide.p_value, pt.analyze(values, GROUPS).wide.p_any_variable)
    assert result.wide.differs
    noted(result, "verdict_without_rows")


@pytest.mark.parametrize("width", [5, 8100])
def test_sparse_rows_and_summaries_of_any_width(width):
    values = np.maximum(table(width, 0.5), 0)
    dense, others = pt.analyze(values, GROUPS), pt.analyze(sparse.csr_array(values), GROUPS)
    close(others.verdict.p_value, dense.verdict.p_value)
    alone = dense.wide.p_any_variable if dense.wide else dense.verdict.p_value
    close(pt.analyze(pt.summarize(values, GROUPS)).verdict.p_value, alone)


def test_weights_get_it_too():
    result = pt.analyze(table(60, 3), GROUPS, weights=1 + np.arange(22) % 2)
    assert (result.wide.differs, result.wide.p_all_variables) == (True, None)


@settings(max_examples=5)
@given(st.permutations(range(22)), st.integers(0, 100))
def test_units_and_row_order_change_nothing(order, seed):
    values, scales = table(40, 0.2), np.random.default_rng(seed).lognormal(0, 5, 40)
    values[3, 5] = np.nan
    other = pt.analyze(((values + 7) * scales)[order], GROUPS[order])
    close(astuple(other.wide), astuple(pt.analyze(values, GROUPS).wide), 1e-6)


def test_a_more_spread_group_is_no_difference():
    assert sum(pt.analyze(table(100, spread=3, seed=seed), GROUPS).wide.differs for seed in range(20)) <= 2


def test_active_variables_are_not_tested():
    values = table(60)
    values[GROUPS == "b", :2] += 9
    assert pt.analyze(values, GROUPS).wide.differs
    assert not pt.analyze(values, GROUPS, active=["x0", "x1"]).wide.differs


def test_no_scatter_matrix_is_built():
    values = table(2000)
    tracemalloc.start()
    result = pt.analyze(values, GROUPS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.wide
    assert peak < 8 * 2000**2


def test_shrinkage_still_gets_its_axes():
    result = pt.analyze(table(520, 0.5), GROUPS, shrinkage=0.5)
    assert result.discriminant
    assert result.wide.differs


def test_with_a_manova_the_verdict_is_its_own(iris):
    result = pt.analyze(iris, "Species")
    assert (result.wide, result.verdict) == (None, result.manova.verdict)


@pytest.mark.parametrize("method", [pt.manova, pt.discriminant])
def test_the_other_methods_point_to_permanova(method):
    with pytest.raises(pt.DataError, match="permanova"):
        method(table(60), GROUPS)


@pytest.mark.parametrize(
    ("scene", "is_real"),
    [
        (Scene("70 % zeros", 2000, (10, 10), 2), False),
        (Scene("70 % zeros", 600, (10, 10), 4), False),
        (Scene("70 % zeros", 600, (10, 10), shift=0.4, share=0.3), True),
        (Scene("90 % zeros", 600, (30, 30), shift=0.1), True),
    ],
    ids=str,
)
def test_fewer_amounts_are_a_difference_unless_they_are_larger(scene, is_real):
    random = np.random.default_rng(0)
    assert [of_analyze(scene, random)["From rows"] for _ in range(5)] == [is_real] * 5


def test_only_the_markers_are_checked_for_robustness():
    values = table(60)
    with refused("robustness_needs_markers"):
        pt.analyze(values, GROUPS).robustness()
    values[GROUPS == "b", 7] += 9
    assert set(pt.analyze(values, GROUPS).robustness().findings["variable"]) == {"x7"}


def test_robustness_makes_no_report_slow_or_dense():
    values = np.maximum(table(30, 1), 0)
    assert unasked_checks(pt.describe(values, GROUPS))
    assert not unasked_checks(pt.describe(table(501, 1), GROUPS))
    with refused("robustness_of_sparse_rows"):
        pt.describe(sparse.csr_array(values), GROUPS).robustness()
    with refused("too_many_to_repeat"):
        pt.describe(table(8001), GROUPS).robustness()


def test_trust_follows_the_verdict():
    values = table(60)
    values[GROUPS == "b", 7] += 9
    result = pt.analyze(values, GROUPS)
    clear = doubts(result.description, None, result.wide)
    assert not clear.grave
    assert doubts(result.description, None, replace(result.wide, p_value=0.4, differs=False)).grave


def test_sparse_rows_are_dense_only_a_block_at_a_time(monkeypatch):
    counts = sparse.random_array((300, 10_000), density=0.01, format="csr", rng=np.random.default_rng(0))
    groups = np.arange(300) % 2
    trial = Trial.of(GroupedRows(counts, groups, np.ones(300), np.ones(300)), 99, 0)
    wanted = all_variables(counts.toarray(), trial)
    monkeypatch.setattr(gram, "_CELLS_IN_A_BLOCK", 2**16)
    tracemalloc.start()
    got = all_variables(counts, trial)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    close(tuple(got), tuple(wanted))
    assert peak < 8 * 300 * 10_000 / 3


@pytest.mark.parametrize(("size", "is_permuted"), [(3, False), (4, False), (5, True)])
def test_too_few_groupings_leave_the_verdict_to_the_variables(size, is_permuted):
    values = np.random.default_rng(4).normal(size=(2 * size, 600))
    values[:size] += 100
    verdict = pt.analyze(values, np.arange(2 * size) // size).verdict
    assert verdict.differs
    assert (verdict.p_all_variables is not None) == is_permuted
