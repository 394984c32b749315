"""The kind of frame or array changes nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import partita as pt
from tests.helpers import close, mixed, same_analysis, same_frame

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


def test_groups_crossed_as_pandas_would(penguins):
    wanted = pt.manova(penguins, ["species", "sex"]).means
    for by in ([penguins["species"], penguins["sex"]], pd.MultiIndex.from_frame(penguins[["species", "sex"]])):
        same_frame(pt.manova(penguins, by).means, wanted)
