"""PCA from the rows, against the SVD of the dense data and against the PCA of the scatter matrix."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import partita as pt
from partita.methods.factors.wide_pca import WidePca
from partita.vocabulary import limits
from tests.helpers import close, noted, refused, same_frame, signs, warned
from tests.sources.test_matrix_sources import annotated


def rows(n_rows, width):
    random = np.random.default_rng(0)
    values = random.poisson(random.lognormal(-1.5, 1, (4, width))[np.arange(n_rows) % 4]).astype(float)
    values[:, 0], values[:, 1] = 1e8 + random.normal(size=n_rows), 7
    return values


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("container", "shape"), [(np.asarray, (40, 9000)), (sparse.csc_array, (40, 900)), (sparse.csr_array, (700, 520))]
)
def test_against_the_svd(container, shape, standardize, tmp_path):
    values, weights = rows(*shape), np.arange(shape[0]) % 5
    result = pt.pca(container(values), n_axes=5, standardize=standardize, weights=weights)
    assert isinstance(result, WidePca)
    shares = weights / weights.sum()
    centred = (values - values[1])[:, np.ptp(values[weights > 0], axis=0) > 0]
    centred -= shares @ centred
    centred /= np.sqrt(shares @ centred**2) if standardize else 1
    _, singular, right = np.linalg.svd(centred * np.sqrt(shares)[:, None], full_matrices=False)
    close(result.axes["eigenvalue"], singular[:5] ** 2)
    close(result.total_inertia, (singular**2).sum())
    flips = signs(result.variables.coordinates, right[:5].T)
    close(result.variables.coordinates * flips, right[:5].T * singular[:5], atol=1e-8)
    result.save(tmp_path / "pca")
    for model in (result, pt.load(tmp_path / "pca")):
        for new in (values, sparse.coo_array(values)):
            close(model.transform(new) * flips, centred @ right[:5].T, atol=1e-7)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_every_table_is_that_of_the_scatter_matrix(container, monkeypatch, tmp_path):
    values, random = rows(30, 510), np.random.default_rng(1)
    values[3, 5] = np.nan
    obs = pd.DataFrame({"type": np.resize(["a", "b", "B ", None], 30), "age": random.normal(size=30), "f": [1, 2] * 15})
    data = annotated(container(values), obs.assign(dose=np.where(np.arange(30) % 6, random.normal(size=30), np.nan)))
    options = {"supplementary": ["type", "age", "dose"], "frequency": "f", "incomplete": "drop"}
    pt.pca(data, **options).save(tmp_path / "pca")
    ours, loaded = pt.pca(data, **options), pt.load(tmp_path / "pca")
    monkeypatch.setattr(limits, "MOST_VARIABLES_FOR_SCATTER", 1000)
    theirs = pt.pca(data, **options)
    assert [type(x) for x in (ours, loaded, theirs)] == [WidePca, WidePca, pt.PcaResult]
    for result in (ours, loaded):
        assert (result.n, set(result.notes)) == (theirs.n, set(theirs.notes))
        same_frame(result.axes, theirs.axes, rtol=1e-7)
        same_frame(result.axis_ties, theirs.axis_ties, rtol=1e-6)
        for cloud in ("variables", "supplementary_variables", "supplementary_levels"):
            for table in ("coordinates", "cos2"):
                same_frame(*(getattr(getattr(x, cloud), table) for x in (result, theirs)), rtol=1e-6)
    same_frame(ours.describe_axis(1).levels, theirs.describe_axis(1).levels, rtol=1e-6)
    with warned("unscored_rows", count=1):
        assert ours.transform(data).isna().all(axis=1).tolist() == (np.arange(30) == 3).tolist()


def test_repeated_rows_give_no_empty_axes():
    assert len(pt.pca(sparse.csr_array(np.tile(rows(5, 600), (3, 1)))).axes) == 4


def test_gaps_in_thousands_of_sparse_variables_are_refused():
    values = rows(12, 2600)
    values[2, 9] = np.nan
    with refused("gaps_in_wide_rows"):
        pt.pca(sparse.csr_array(values), incomplete="use")


def test_gaps_in_very_wide_rows():
    values = rows(12, 8100)
    values[2, 9] = np.nan
    noted(pt.pca(values), "rows_dropped", count=1)
    with refused("gaps_in_wide_rows"):
        pt.pca(values, incomplete="use")


def test_clusters_on_the_axes():
    result = pt.pca(sparse.csr_array(rows(48, 510)), n_axes=3)
    assert pt.cluster(result, 4).clusters["n"].tolist() == [12] * 4
    with refused("no_such_axis"):
        pt.cluster(result, 4, n_axes=5)


def test_a_few_gaps_cost_no_scatter_matrix():
    values = rows(30, 2000)
    values[3, 5] = np.nan
    matrix = sparse.csr_array(values)
    tracemalloc.start()
    result = pt.pca(matrix, n_axes=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2
    noted(result, "rows_dropped", count=1)
    close(result.axes.to_numpy(), pt.pca(np.delete(values, 3, axis=0), n_axes=3).axes.to_numpy())
