"""Correspondence analysis against answers frozen from R by frozen/core.R, and on hard tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

import partita as pt
from tests.helpers import TABLE, M, close, frozen, noted, printed, refused, same_frame, signs

CORE = frozen("core")
seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("caith", {}),
        ("holidays", {"supplementary_rows": ["Salariés", "Autres actif"], "supplementary_columns": "divers"}),
    ],
)
def test_ca(name, options, as_sparse):
    r, table = CORE["ca"][name], getattr(pt.datasets, name)()
    if as_sparse:
        table = pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(table), table.index, table.columns)
    result = pt.ca(table, **options)
    close(result.axes["eigenvalue"], r["eigenvalues"])
    flip = signs(result.rows.coordinates, r["rows"]["coord"])
    clouds = [result.rows, result.columns, result.supplementary_rows, result.supplementary_columns]
    for cloud, theirs in zip(clouds, [r["rows"], r["columns"], r["extra_rows"], r["extra_columns"]], strict=True):
        assert (cloud is None) == (not theirs)
        if theirs:
            close(cloud.coordinates * flip, theirs["coord"])
            close(cloud.cos2, theirs["cos2"])
            close(100 * cloud.contributions, theirs.get("contrib", 0))


def test_pearson_test():
    result = pt.ca(pt.datasets.caith())
    close([result.test.chi2, result.test.p_value], [CORE["pearson"]["chi2"], CORE["pearson"]["p"]], atol=0)
    close(result.residuals, CORE["pearson"]["residuals"])


def test_m():
    result = pt.ca(M, n_axes=1)
    printed(result.axes["eigenvalue"].iloc[0], "0.4467795")
    printed(result.total_inertia, "0.65325707")


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_independent_table(container):
    result = pt.ca(container(np.outer([10, 20, 30], [1, 2, 3, 7])))
    assert (len(result.axes), result.test.p_value, result.test.df) == (0, 1, 6)
    assert not result.is_associated
    assert str(result)


def test_two_rows():
    result = pt.ca(pt.datasets.jobs())
    close(result.rows.cos2, [[1], [1]])
    assert "100%" in str(result)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_disconnected_blocks(container):
    result = pt.ca(container(linalg.block_diag(M, M, 2 * M, [[7]])))
    close(result.axes["eigenvalue"].iloc[:6], [1, 1, 1, *[pt.ca(M).axes["eigenvalue"].iloc[0]] * 3])
    standard = result.columns.standard_coordinates.to_numpy()
    close(standard.T * result.columns.mass.to_numpy() @ standard, np.eye(9))
    noted(result, "disconnected_blocks", count=4)


def test_percentages_get_a_map_and_no_verdict():
    shares = (100 * TABLE.div(TABLE.sum(axis=1), axis=0)).round(1)
    result = pt.ca(shares.assign(all=100))
    assert (len(result.axes), len(result.columns)) == (2, 3)
    assert np.isnan(result.test.p_value)
    noted(result, "not_counts")
    assert not result.has_verdict
    assert "p = " not in str(result)


def test_whole_percentages_get_no_verdict():
    result = pt.ca([[50, 30, 21], [40, 35, 25], [30, 30, 40]])
    assert not result.has_verdict
    assert "p = " not in str(result)
    noted(result, "may_be_percentages")


def test_chi2_distances_are_distances_on_the_full_map():
    for table in (M, sparse.csr_array(M)):
        rows = pt.ca(table).rows
        points = rows.coordinates.to_numpy()
        close(rows.distances, np.linalg.norm(points[:, None] - points, axis=2))


def test_a_huge_sparse_table_is_never_made_dense():
    random = np.random.default_rng(0)
    cells = (random.integers(60_000, size=300_000), random.integers(30_000, size=300_000))
    result = pt.ca(sparse.coo_array((np.ones(300_000), cells)), n_axes=2)
    assert len(result.axes) == 2
    with refused("too_large_if_dense"):
        _ = result.expected


@given(seeds)
def test_ca_of_a_permuted_table(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.poisson(9, (6, 5)), list("abcdef"), list("vwxyz"))
    permuted = pt.ca(table.iloc[random.permutation(6), random.permutation(5)])
    same_frame(permuted.rows.coordinates.sort_index(), pt.ca(table).rows.coordinates)


def test_tied_signs_follow_the_labels():
    table = pd.DataFrame([[30, 10], [10, 30]], ["a", "b"], ["x", "y"])
    for arranged in (table, table.iloc[::-1, ::-1]):
        assert pt.ca(arranged).columns.coordinates.loc["x", "axis_1"] > 0


def test_axis_guide():
    result = pt.ca(pt.datasets.caith())
    close(result.axis_guide["chi2"], result.n * result.axes["eigenvalue"][::-1].cumsum()[::-1])
    assert result.axis_guide["df"].tolist() == [12, 6, 2]
    assert result.axis_guide["above_average"].tolist() == [True, False, False]
