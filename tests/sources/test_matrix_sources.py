"""Sparse matrices, AnnData and very wide frames give the figures of the same table read a column at a time."""

import json
import tracemalloc
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import partita as pt
from partita.methods.description import slabs
from partita.present.portraits import portraits, sitters
from partita.summary import sparse_sums
from partita.vocabulary import limits
from tests.helpers import close, noted, refused, same_frame

TABLES = ["numeric", "numeric_by_group", "ranges_by_group", "markers"]
FORMATS = ["csr_array", "csc_matrix", "coo_array", "lil_matrix", "dok_array", "bsr_array"]


def counts(seed, n_rows=60, width=9):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(n_rows) % 3)
    rates = random.lognormal(-0.7, 1, (3, width))
    return random.poisson(rates[groups]), np.array(list("abc"))[groups]


def annotated(matrix, obs, names=None):
    names = pd.Index(names or [f"gene{j}" for j in range(matrix.shape[1])])
    return SimpleNamespace(X=matrix, obs=obs, var_names=names, obs_names=obs.index)


def same_description(got, wanted, rtol=1e-8):
    for name in TABLES:
        keys = [key for key in ("group", "variable", "range") if key in getattr(wanted, name)]
        same_frame(*(getattr(one, name).sort_values(keys, ignore_index=True) for one in (got, wanted)), rtol=rtol)


@settings(max_examples=20)
@given(
    st.integers(0, 10_000),
    st.sampled_from(FORMATS),
    st.sampled_from(["int", "float32", "signed", "gaps"]),
    st.sampled_from([(), ("weights",), ("frequency",), ("weights", "frequency"), ("unit",), ("weights", "strata")]),
)
def test_sparse_rows_give_the_figures_of_dense_ones(seed, form, kind, roles):
    (values, groups), random = counts(seed), np.random.default_rng(seed)
    if kind != "int":
        values = (values * random.uniform(-1 if kind == "signed" else 0.1, 2, values.shape)).astype("f4")
        values[:, 0] += 50
    if kind == "gaps":
        values[random.random(values.shape) < 0.05], values[7] = np.nan, np.nan
    groups = np.where(random.random(60) < 0.05, None, groups)
    given = {"weights": random.lognormal(0, 1, 60), "frequency": random.integers(0, 4, 60)}
    given |= {"unit": np.arange(60) // 3, "strata": np.arange(60) % 2}
    options, matrix = {role: given[role] for role in roles}, getattr(sparse, form)(values)
    wanted = pt.describe(values, groups, **options)
    same_description(pt.describe(matrix, groups, **options), wanted)
    same_description(pt.describe(pt.summarize(matrix, groups, **options)), wanted)
    same_frame(*(pt.tabulate(data, groups, **options).numeric for data in (matrix, values)), rtol=1e-8)


def test_groups_that_span_tiles(monkeypatch):
    monkeypatch.setattr(sparse_sums, "_ENTRIES_IN_A_TILE", 50)
    values, groups = counts(1)
    values = values + np.eye(9)[0] * 1e6
    same_description(pt.describe(sparse.csr_array(values), groups), pt.describe(values, groups))


@pytest.mark.parametrize("weights", [None, np.arange(60) % 4 + 1])
def test_tests_in_slabs(weights, monkeypatch):
    values, groups = counts(12, 60, 2100)
    values = np.where(np.arange(values.size).reshape(values.shape) % 997, values, np.nan)
    wanted = pt.describe(sparse.csr_array(values), groups, weights=weights)
    assert len(wanted.markers) * len(wanted.numeric)
    monkeypatch.setattr(slabs, "_CELLS_IN_A_SLAB", 1)
    same_description(pt.describe(sparse.csr_array(values), groups, weights=weights), wanted)


@pytest.mark.parametrize("role", ["unit", "strata"])
def test_many_variables_under_a_design_are_tested_as_a_few_are(role):
    values, groups = counts(13, 60, 120)
    design = {role: np.arange(60) // 5, "weights": np.arange(60) % 4 + 1}
    few = pt.describe(values[:, :30], groups, **design).numeric.set_index("variable")
    many = pt.describe(sparse.csr_array(values), groups, **design).numeric.set_index("variable")
    same_frame(*(table.loc[few.index].drop(columns="p_adjusted") for table in (many, few)))


def test_duplicates_add_up_and_stored_zeros_are_zeros():
    values, groups = counts(2)
    halves = np.hstack([values - 1.0, np.ones(values.shape)])
    matrix = sparse.csr_array((halves.ravel(), np.tile(np.arange(9), 120), np.arange(61) * 18), shape=(60, 9))
    same_description(pt.describe(matrix, groups), pt.describe(values, groups))
    same_frame(*(pt.tabulate(data, groups).numeric for data in (matrix, values)))
    assert np.array_equal(matrix.data, halves.ravel())


@pytest.mark.parametrize("n_zeros", [0, 1])
def test_a_nearly_full_column_far_from_zero_keeps_its_digits(n_zeros):
    column = 1e9 + np.random.default_rng(0).normal(size=40)
    column[:n_zeros], weights = 0, np.arange(1.0, 41)
    matrix, groups = sparse.csr_array(np.column_stack([column, np.arange(40) % 5 == 0])), np.arange(40) // 20
    table = pt.describe(matrix, groups, weights=weights).numeric_by_group.query("variable == 'x0'")
    for k, sd in enumerate(table["sd"]):
        x, w = (np.array(list(map(Fraction, part[groups == k]))) for part in (column, weights))
        close(sd**2, w @ (x - w @ x / w.sum()) ** 2 / w.sum(), rtol=1e-12)


@pytest.mark.parametrize("container", [sparse.csr_array, np.asarray, pd.DataFrame])
def test_fold_change_and_shares(container):
    values, groups = counts(3)
    values, weights = np.column_stack([values, groups == "a", np.arange(60) - 58.5]), np.arange(60) % 4 + 1
    result = pt.describe(container(values), groups, weights=weights)
    table = result.numeric_by_group
    for group, own in table.groupby("group"):
        sides = [groups == group, groups != group]
        means, shares = ([np.average(x[s], 0, weights[s])[:9] for s in sides] for x in (values, values != 0))
        close(own["fold_change"][:9], means[0] / means[1])
        close(own[["nonzero_share", "rest_nonzero_share"]][:9].T, shares)
    assert table["fold_change"][9::11].tolist() == [np.inf, 0, 0]
    assert table["fold_change"][10::11].isna().all()
    markers = result.markers[result.markers["level"].isna()].merge(table, on=["group", "variable"])
    assert len(markers)
    close(markers["nonzero_share_x"], markers["nonzero_share_y"])


def test_signed_data_have_no_fold_change():
    assert "fold_change" not in pt.describe(np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2).markers


@pytest.mark.parametrize("container", [sparse.csc_matrix, np.asfortranarray])
def test_annotated_data(container):
    values, groups = counts(4)
    obs = pd.DataFrame({"type": groups, "w": np.arange(60) % 3 + 1.0, "donor": np.arange(60) // 4, "batch": "u"})
    obs = obs.assign(batch=np.where(np.arange(60) % 2, "u", "v"), depth=values.sum(axis=1) + 0.5).rename(
        "cell{}".format
    )
    data = annotated(container(values), obs)
    frame = pd.DataFrame(values, obs.index, data.var_names).join(obs)
    roles = {"weights": "w", "unit": "donor"}
    same_description(pt.describe(data, "type", **roles), pt.describe(frame, "type", exclude="batch,depth", **roles))
    chosen = {"variables": ["gene3", "depth", "batch", "gene1"], "unit": "donor"}
    same_description(pt.describe(data, "type", **chosen), pt.describe(frame, "type", **chosen))
    same_frame(*(pt.tabulate(x, ["type", "batch"], variables="gene2,depth", **roles).numeric for x in (data, frame)))
    ours, theirs = pt.pca(data, supplementary="type"), pt.pca(frame[[*data.var_names, "type"]], supplementary="type")
    same_frame(ours.transform(data), theirs.transform(frame))
    same_frame(ours.supplementary_levels.coordinates, theirs.supplementary_levels.coordinates)


def test_a_frame_of_sparse_columns():
    values, groups = counts(5)
    frame = pd.DataFrame(values).add_prefix("word")
    data = frame.astype(pd.SparseDtype(int, 0)).assign(author=groups)
    result = pt.describe(data, "author")
    assert result._reader.is_sparse
    same_description(result, pt.describe(frame, groups))
    close(pt.manova(data, "author").tests["statistic"], pt.manova(frame, groups).tests["statistic"])


def test_codes_for_missing_values():
    values, groups = counts(6)
    values[::7, 2] = -9
    same_description(*(pt.describe(x, groups, missing_values=-9) for x in (sparse.csr_array(values), values)))


def test_bad_input():
    values, groups = counts(7)
    matrix, obs = sparse.csr_array(values.astype(float)), pd.DataFrame({"type": groups})
    with refused("zero_as_missing_in_sparse"):
        pt.describe(matrix, groups, missing_values=0)
    with refused("wrong_length"):
        pt.describe(matrix, groups[1:])
    with refused("not_a_matrix"):
        pt.describe(matrix * 1j, groups)
    with refused("matrix_and_labels_differ"):
        pt.describe(annotated(matrix[1:], obs), "type")
    with refused("repeated_variables", names=["a"]):
        pt.describe(annotated(matrix[:, :2], obs, ["a", "a"]), "type")
    with refused("by_needed"):
        pt.describe(annotated(matrix, obs))
    with refused("too_many_variables"):
        pt.describe(sparse.csr_array((60, 10**7)), groups)
    with refused("no_variable_to_describe"):
        pt.describe(0 * matrix, groups)
    for data in (matrix, annotated(matrix, obs)):
        with refused("needs_dense_rows"):
            pt.manova(data, groups)
    matrix.data[0] = np.inf
    with refused("infinite_value", name=f"x{matrix.indices[0]}"):
        pt.describe(matrix, groups)


def test_a_wide_frame_keeps_its_identifier_and_its_categories():
    values, groups = counts(8, 30, 8100)
    frame = pd.DataFrame(values + 0.0).add_prefix("v").assign(g=groups, sex=["f", "m"] * 15)
    frame.insert(4000, "sample_id", np.arange(30.0))
    result, some = pt.describe(frame, "g"), ["v0", "v77", "v8099"]
    noted(result, "set_aside", names=["sample_id"])
    assert result.schema.categorical == ("sex",)
    ours = result.numeric_by_group.query("variable in @some").reset_index(drop=True)
    same_frame(*(x.drop(columns="p_adjusted") for x in (ours, pt.describe(frame[some], groups).numeric_by_group)))
    with refused("too_many_variables"):
        pt.manova(frame, "g")


def test_summaries_of_many_sparse_variables_add_up(tmp_path):
    values, groups = counts(9, 60, 2100)
    matrix = sparse.csr_array(values)
    pt.summarize(matrix[:25], groups[:25]).save(tmp_path / "first")
    total = pt.load(tmp_path / "first") + pt.summarize(matrix[25:], groups[25:])
    same_frame(pt.describe(total).numeric_by_group, pt.describe(matrix, groups).numeric_by_group, rtol=1e-7)
    for method in (pt.manova, pt.pca):
        with refused("summary_has_no_scatter"):
            method(total)


@pytest.mark.parametrize("method", ["describe", "tabulate", "summarize", "pca"])
def test_a_huge_matrix_is_never_made_dense(method):
    random, shape = np.random.default_rng(0), (100_000, 10_000)
    places = random.integers(0, shape[0], 100_000), random.integers(0, shape[1], 100_000)
    matrix, groups = sparse.coo_array((random.lognormal(0, 2, 100_000), places), shape=shape), np.arange(shape[0]) % 2
    tracemalloc.start()
    try:
        if method == "pca":
            assert pt.pca(matrix, n_axes=2, standardize=False).transform(matrix).shape == (shape[0], 2)
        else:
            assert getattr(pt, method)(matrix, groups).n == shape[0]
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_the_dot_plot_shows_the_table():
    values, groups = counts(10, 90, 30)
    result = pt.describe(sparse.csr_array(np.column_stack([values, np.arange(90) - 1])), groups)
    ax = result.plot("dots", variables=["x4", "x2"])
    (marks,), cells = ax.collections, result.numeric_by_group.set_index(["group", "variable"])
    shown = cells.loc[[("abc"[int(x)], ["x4", "x2"][int(y)]) for x, y in marks.get_offsets()]]
    close(marks.get_sizes() / marks.get_sizes().max(), shown["nonzero_share"] / shown["nonzero_share"].max())
    close(marks.get_array(), np.log2(shown["fold_change"].clip(1 / 8, 8)))
    with refused("negative_in_dot_plot", names=["x30"]):
        result.plot("dots", variables="x30")


def test_a_wide_description_is_printed_written_and_saved(tmp_path, monkeypatch):
    values, groups = counts(11, 90, 8100)
    result = pt.describe(sparse.csr_array(values), groups)
    assert result.markers["variable"][0] in str(result)
    assert len(result.to_html()) < 2e6
    monkeypatch.setattr(limits, "MOST_JSON_CELLS", result.numeric_by_group.size)
    exported = json.loads(result.to_json())
    assert (len(exported["markers"]), type(exported["numeric_by_group"])) == (len(result.markers), str)
    result.save(tmp_path / "saved")
    same_frame(pt.load(tmp_path / "saved").markers, result.markers)


def test_logarithms_have_no_fold_change():
    values, groups = counts(0)
    table = pt.describe(values + 20, groups, scale={"x0": "log"}).numeric_by_group
    assert table["fold_change"].isna().tolist() == (table["variable"] == "x0").tolist()
    with refused("scale_of_sparse_rows"):
        pt.describe(sparse.csr_array(values), groups, scale="log", zero_as=0.5)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_bins_of_many_rows_count_the_zeros(weighted):
    random = np.random.default_rng(0)
    groups, weights = np.arange(30_000) % 3, 1 + random.random(30_000) * weighted
    frame = pd.DataFrame(random.lognormal(size=(30_000, 4)) * (random.random((30_000, 4)) < 0.4), columns=list("abcd"))
    frame.loc[:99, "b"], frame.loc[:99, "c"], frame.loc[20_000, "d"] = -0.0, np.nan, -1e-300
    table = pt.describe(frame, groups, weights=weights if weighted else None).numeric_by_group
    nonzero, present = (x.mul(weights, axis=0).groupby(groups).sum() for x in (frame > 0, frame.notna()))
    shares = table.pivot(index="group", columns="variable", values="nonzero_share")
    close(shares[list("abc")].to_numpy(), (nonzero / present)[list("abc")].to_numpy())
    assert shares["d"].isna().all()


def test_a_portrait_shows_what_a_group_has():
    values = (np.random.default_rng(0).random((300, 25)) < 0.1) * np.random.default_rng(1).integers(1, 5, (300, 25))
    values[:, 0] = 0
    values[:30, 0], values[0, 0] = 1, 500
    result = pt.describe(values, np.repeat(list("abc"), 100))
    first = portraits(result, sitters(result), 3, 5, 40)[0].markers[0]
    assert (first.value, first.overall, first.v_test > 0) == ("30%", "10%", True)
    assert "may_be_codes" not in [note.code for note in result.notes]


def test_a_word_may_also_name_a_column_of_obs():
    values, groups = counts(7)
    obs = pd.DataFrame({"author": groups, "year": 1900 + np.arange(len(groups))})
    result = pt.describe(annotated(sparse.csr_array(values[:, :3]), obs, ["a", "author", "year"]), "author")
    names = ["a", "author (var)", "year (var)"]
    same_description(result, pt.describe(pd.DataFrame(values[:, :3], columns=names), groups, numeric=names))
    noted(result, "variables_renamed", names=["author", "year"])


def test_units_with_equal_totals_have_no_variance_however_they_are_summed():
    groups, units = np.arange(60) % 3, np.arange(60) % 12
    values = np.random.default_rng(4).poisson(0.3, (60, 800))[:, [308, 311, 793]].astype(float)
    totals = pd.DataFrame(values).groupby([groups, units]).sum()
    assert (totals.groupby(level=0).nunique() == 1).any().all()
    wanted = pt.describe(values, groups, unit=units).numeric["p_verdict"]
    for same in (sparse.csr_array(values), values + 1, values * 0.1 + 100):
        close(pt.describe(same, groups, unit=units).numeric["p_verdict"], wanted, rtol=1e-8)


@pytest.mark.parametrize("form", ["coo", "csr"])
def test_entries_of_one_cell_add_up_beyond_their_type(form):
    values, columns = np.array([100, 100, 5, 6], "int8"), [0, 0, 0, 0]
    places = (([0, 0, 1, 12], columns),) if form == "coo" else (columns, [0, 2, *[3] * 11, *[4] * 8])
    matrix = getattr(sparse, f"{form}_array")((values, *places), shape=(20, 1))
    close(pt.describe(matrix, np.repeat(["a", "b"], 10)).numeric_by_group["mean"], [20.5, 0.6])
    assert matrix.nnz == 4
