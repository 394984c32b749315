"""Sparse rows with many variables, against scanpy."""

import numpy as np
import pandas as pd
from scipy import sparse

import partita as pt
from benchmarks.harness import case, memory, race
from benchmarks.shapes import shape


def cells(n_rows, width, in_a_row, n_groups):
    """Logs of counts, as an AnnData. Each row has an entry in each stretch of columns, and each group its own genes."""
    from anndata import AnnData

    random = np.random.default_rng(0)
    groups, stretch = random.integers(0, n_groups, n_rows), width // in_a_row
    places = random.integers(0, stretch, (n_rows, in_a_row), dtype=np.int32)
    places[:, :20] = np.where(random.random((n_rows, 20)) < 0.5, groups[:, None] % stretch, places[:, :20])
    columns = (places + stretch * np.arange(in_a_row, dtype=np.int32)).ravel()
    values = np.log1p(random.geometric(0.5, columns.size), dtype=np.float32)
    matrix = sparse.csr_matrix((values, columns, np.arange(n_rows + 1) * in_a_row), shape=(n_rows, width))
    obs = pd.DataFrame({"type": pd.Categorical(groups).rename_categories("type {}".format)}).rename("cell{}".format)
    return AnnData(matrix, obs, pd.DataFrame(index=[f"gene{j}" for j in range(width)]))


@case
def sparse_markers():
    import scanpy

    data = cells(*shape(50_000, 20_000, 500, 20))

    def ours():
        return pt.describe(data, "type").markers

    def theirs():
        scanpy.tl.rank_genes_groups(data, "type", method="t-test")

    def check(markers, _):
        # The tests differ, but both must put each group's own genes first.
        for group, own in markers.groupby("group"):
            assert set(own["variable"][:20]) == set(data.uns["rank_genes_groups"]["names"][group][:20])

    race("markers, sparse 50k × 20k, 25M entries, 20 groups", "scanpy's t-test", ours, theirs, 15, check=check)
    memory("the same", ours, 500)
