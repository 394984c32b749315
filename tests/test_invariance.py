"""Row order, batching, merging, units and the kind of frame change nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from partita.summary import moments
from tests.helpers import close, mixed, pieces, same_analysis, same_frame

seeds = st.integers(0, 10_000)
gaps = st.sampled_from([0.0, 0.1])
weights = st.sampled_from([{}, {"weights": "w"}, {"frequency": "f"}, {"weights": "w", "frequency": "f"}])


def weighted(seed, gaps):
    random = np.random.default_rng(seed)
    return mixed(seed, gaps=gaps).assign(w=random.lognormal(0, 0.5, 120), f=random.integers(0, 4, 120))


VARIABLES = {"variables": ["x", "y", "z", "colour", "answer"]}


@given(seeds, gaps, weights)
def test_row_order(seed, gaps, weights):
    frame = weighted(seed, gaps)
    shuffled = frame.sample(frac=1, random_state=seed)
    same_analysis(pt.analyze(shuffled, "g", **weights, **VARIABLES), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, gaps, weights, st.lists(st.integers(0, 120), max_size=4))
def test_batching(seed, gaps, weights, cuts):
    frame = weighted(seed, gaps).sort_values("g")
    batches = iter(pieces(frame, *sorted(cuts)))
    same_analysis(pt.analyze(batches, "g", **weights, **VARIABLES), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, gaps, weights, st.integers(10, 110))
def test_merging(seed, gaps, weights, cut):
    frame = weighted(seed, gaps).sort_values("g")
    first, second = (pt.summarize(part, "g", **weights, **VARIABLES) for part in pieces(frame, cut))
    same_analysis(pt.analyze(second + first), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_units(seed, powers):
    frame = mixed(seed)
    changed = frame.assign(**{name: (frame[name] + 100) * 10.0**p for name, p in zip("xyz", powers, strict=True)})
    ours, theirs = pt.analyze(changed, "g"), pt.analyze(frame, "g")
    same_frame(ours.manova.tests, theirs.manova.tests)
    same_frame(ours.discriminant.transform(changed), theirs.discriminant.transform(frame))
    close(ours.description.numeric_by_group["v_test"], theirs.description.numeric_by_group["v_test"], atol=1e-10)


@given(seeds, gaps)
def test_frequency_is_the_expanded_table(seed, gaps):
    frame = weighted(seed, gaps)
    expanded = frame.loc[frame.index.repeat(frame["f"])]
    for options in (VARIABLES, VARIABLES | {"weights": "w"}):
        same_analysis(pt.analyze(frame, "g", frequency="f", **options), pt.analyze(expanded, "g", **options))


@given(seeds, gaps, st.sampled_from([1e-6, 1 / 8, 3, 1e9]))
def test_scale_of_weights(seed, gaps, scale):
    frame = weighted(seed, gaps)
    scaled = pt.analyze(frame.assign(w=frame["w"] * scale), "g", weights="w", **VARIABLES)
    same_analysis(scaled, pt.analyze(frame, "g", weights="w", **VARIABLES))
    same_analysis(pt.analyze(frame.assign(w=scale), "g", weights="w", **VARIABLES), pt.analyze(frame, "g", **VARIABLES))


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


CONTAINERS = {
    "object": lambda frame: frame.astype({"g": object, "colour": object}),
    "category": lambda frame: frame.astype({"g": "category", "colour": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "indexed": lambda frame: frame.set_index("g"),
    "dict": lambda frame: frame.to_dict("list"),
    "arrow": pa.Table.from_pandas,
    "polars": pl.from_pandas,
    "polars categorical": lambda frame: pl.from_pandas(frame).with_columns(pl.col("g", "colour").cast(pl.Categorical)),
}


@pytest.mark.parametrize("n_rows", [120, 40_000])
@pytest.mark.parametrize("container", CONTAINERS)
def test_kind_of_frame(container, n_rows):
    frame = mixed(0, n_rows, gaps=0.05)
    same_analysis(pt.analyze(CONTAINERS[container](frame), "g"), pt.analyze(frame, "g"))


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.ndarray.tolist])
def test_arrays(layout, iris):
    values = iris.iloc[:, :4].to_numpy()
    result = pt.discriminant(layout(values), iris["Species"].tolist())
    close(result.transform(values), pt.discriminant(iris, "Species").transform(iris))
    close(
        pt.manova(layout(values), iris["Species"], variables=[3, 1]).means,
        iris.groupby("Species").mean().iloc[:, [3, 1]],
    )


def test_labels_given_as_a_series_are_aligned_and_not_analysed(iris):
    coded = iris.assign(Species=iris["Species"].factorize()[0])
    same_frame(pt.manova(coded, coded["Species"][::-1]).tests, pt.manova(iris, "Species").tests)


def test_pooled_scatter_equals_the_sum_over_groups(monkeypatch):
    frame = mixed(0, 40_000, n_groups=30, gaps=0.05)
    wanted = pt.manova(frame, "g")
    monkeypatch.setattr(moments, "AFFORDABLE_SCATTER", 200)
    pooled = pt.manova(frame.sort_values("g"), "g")
    same_frame(pooled.tests, wanted.tests)
    with pytest.raises(pt.DataError, match="only the sum"):
        _ = pooled.within_by_group


def test_inputs_and_results_cannot_be_changed_through_each_other(iris):
    values = np.ascontiguousarray(iris.iloc[:, :4])
    result = pt.manova(values, iris["Species"])
    close(values, iris.iloc[:, :4], rtol=0, atol=0)
    table = result.tests
    table.iloc[0, 0] = 9
    assert result.tests.iloc[0, 0] < 1
    with pytest.raises(AttributeError):
        result.alpha = 0.5
